"""`hrc demo contact`, its scenarios, and the manual's examples."""

import json

import numpy as np
import pytest
import typer
import yaml

from hrc_cell.cli.demo_contact import contact
from hrc_cell.errors import InputError
from hrc_cell.recording.motion import load_motion
from hrc_cell.resources import config_dir, shipped_files
from hrc_cell.studies.contact import build, load_scenario
from hrc_cell.studies.contact.running import doubts, run, summary
from pages import blocks, write_files

BALL = {"name": "ball", "shape": "sphere", "size": [0.05], "mass": 1, "pose": {"xyz": [0, 0, 0.05]}}
FLOOR = {"name": "floor", "shape": "plane", "size": [1, 1]}
HINGE = {"at": [0, 0, 1], "axis": [0, 1, 0]}
ROBOT = {"name": "man", "urdf": str(config_dir() / "lean" / "humanoid.urdf")}


def written(folder, **keys):
    path, whole = folder / "mine.yaml", {"version": 1, "duration": 0.1, "fixed": [FLOOR]}
    path.write_text(yaml.safe_dump(whole | {"bodies": [BALL]} | keys))
    return str(path)


def test_the_manuals_python():
    (block,) = blocks("contact.md", "python")
    exec(block, {})


def test_the_manuals_scenario_gives_a_report_and_a_motion(tmp_path, capsys):
    write_files("contact.md", tmp_path)
    with pytest.raises(typer.Exit) as end:
        contact(str(tmp_path / "my/ramp.yaml"), step=0.005, out=tmp_path / "runs", as_json=True)
    result, (folder,) = json.loads(capsys.readouterr().out), (tmp_path / "runs").iterdir()
    assert end.value.exit_code == 0
    assert result["bodies"]["ball"]["end_m"][0] > 0.25
    assert result["penetration_m"] < 1e-11 < result["compared"]["penetration_m"]
    assert "A ball knocks a flap open" in (folder / "report.html").read_text()
    assert len((folder / "signals.csv").read_text().splitlines()) == 301
    assert {"ball", "flap"} < set(load_motion(folder / "motion.npz").sketches[-1].bodies)


@pytest.mark.parametrize("name", shipped_files("contact"))
def test_shipped_scenarios_start_with_nothing_sunk_in(name):
    steps = build(load_scenario(name)).solver().run(0.02)
    assert all(step.converged and step.penetration < 1e-8 for step in steps)


def test_the_linkage_stays_closed_as_it_strikes():
    scene = build(load_scenario("linkage").model_copy(update={"step": 0.005, "duration": 0.8}))
    figures = summary(scene, run(scene, "alpha"))
    assert figures["loop_error_m"] < 1e-10
    assert figures["bodies"]["block"]["moved_m"] > 0.05
    assert figures["unconverged_steps"] == 0


def test_the_humanoids_contacts_bear_its_weight_and_a_push():
    scene = build(load_scenario("humanoid"))
    last = scene.solver().run(0.5)[-1]
    forces = last.contacts.forces
    assert (forces[:, 2] > 0.1).sum() >= 67
    weight = 9.81 * sum(part.mass for part in scene.world.model.inertias[1:])
    assert forces.sum(axis=0) == pytest.approx([0, -150, weight], abs=0.5)
    assert np.linalg.norm(last.q[:3] - scene.world.start[:3]) < 1e-6


def test_a_jam_ends_the_run_with_status_1(tmp_path, capsys):
    press = BALL | {
        "joint": {"at": [0, 0, 0], "axis": [0, 0, 1], "kind": "prismatic", "speed": -0.1}
    }
    with pytest.raises(typer.Exit) as end:
        contact(written(tmp_path, bodies=[press]), compare=False, out=tmp_path, as_json=True)
    result = json.loads(capsys.readouterr().out)
    assert (end.value.exit_code, result["completed"], result["steps"]) == (1, False, 20)
    assert "did not converge" in next(tmp_path.glob("*/report.html")).read_text()


def test_a_body_that_could_pass_through_things_is_named(tmp_path):
    scene = build(load_scenario(written(tmp_path, bodies=[BALL | {"velocity": [0, 0, 80]}])))
    assert "'ball' moves 80 mm in a step" in doubts(scene, run(scene, "alpha"))[0]


@pytest.mark.parametrize(("step", "true"), [(0.0002, True), (0.002, False)])
def test_a_spin_that_bends_a_flight_is_named(tmp_path, step, true):
    ball = BALL | {"velocity": [1, 0, 0], "spin": [0, 0, 100]}
    keys = {"bodies": [ball], "fixed": [], "gravity": [0, 0, 0], "step": step}
    scene = build(load_scenario(written(tmp_path, **keys)))
    done = run(scene, "alpha")
    figures = summary(scene, done)["bodies"]["ball"]
    assert (abs(figures["end_m"][1]) < 1e-3) == true
    assert any("spins so fast" in doubt for doubt in doubts(scene, done)) != true


def test_the_distance_moved_counts_from_the_start(tmp_path):
    ball = BALL | {"velocity": [1, 0, 0], "surface": {"friction": 0}}
    scene = build(load_scenario(written(tmp_path, bodies=[ball], step=0.02)))
    assert summary(scene, run(scene, "alpha"))["bodies"]["ball"]["moved_m"] == pytest.approx(0.1)


def test_the_shipped_prism_has_enough_steps_on_each_edge():
    scenario = load_scenario("cylinders")
    assert all(2 * np.pi / 180 / (body.spin[1] * scenario.step) > 80 for body in scenario.bodies)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"version": 2}, "newer release"),
        ({"duration": 1000}, "100000 times"),
        ({"bodies": []}, "nothing moves"),
        ({"bodies": [BALL, BALL]}, "'ball' is taken"),
        ({"bodies": [BALL | {"size": [1, 2]}]}, r"size is \[radius\]"),
        ({"bodies": [BALL | {"pose": {}}]}, "overlap by 50 mm"),
        ({"bodies": [BALL | {"joint": HINGE | {"parent": "ball"}}]}, "do not lead"),
        ({"bodies": [BALL | {"joint": HINGE | {"axis": [0, 0, 0]}}]}, "not zero"),
        ({"bodies": [BALL | {"joint": HINGE, "spin": [0, 1, 0]}]}, "only a free body"),
        ({"pushes": [{"body": "bal", "force": [1, 0, 0]}]}, "nearest is 'ball'"),
        ({"loops": [{"between": ["ball", "ball"], "at": [0, 0, 0]}]}, "to itself"),
        ({"robots": [ROBOT | {"posture": {"left_kne": 1}}]}, "nearest is 'left_knee'"),
        ({"robots": [ROBOT | {"posture": {"left_knee": -1}}]}, "from 0 to"),
        ({"robots": [ROBOT | {"urdf": "none.urdf"}]}, "none.urdf"),
    ],
)
def test_bad_scenarios_are_refused_before_anything_is_written(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        contact(written(tmp_path, **keys), out=tmp_path / "runs")
    assert not (tmp_path / "runs").exists()
