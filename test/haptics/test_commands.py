"""`hrc haptics`, from an arm that probes to a touch file; and one live cell."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from typer.testing import CliRunner

from bag_files import header, make, their_bag
from cells import changed
from hrc_cell.cell.load import build_cell, load_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.cli.haptics import app
from hrc_cell.errors import HrcError, InputError
from hrc_cell.haptics.contacts import COLUMNS, read_recording
from hrc_cell.haptics.material import load_material
from hrc_cell.nodes.haptics_client import SceneClient
from hrc_cell.nodes.haptics_script import attend
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.recording import kinds
from hrc_cell.sim.haptics_tissue import Tissue
from hrc_cell.tabular import write_numbers
from live import PATIENCE, launched, patient, until_it_holds

TOP = np.array([0.9006, 0, 1.1878])


def hrc(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def said(*arguments):
    result = hrc(*arguments, "--json")
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)


def test_an_arm_probes_a_pad_which_is_then_registered_and_imported(tmp_path):
    cell, csv, touch = tmp_path / "cell.yaml", tmp_path / "pad.csv", tmp_path / "pad.touch"
    misplaced = changed("haptics", teleop__haptics__objects__0__pose__xyz=(0.9006, 0, 1.178))
    cell.write_text(misplaced.to_yaml())
    quick = "--directions", 3, "--levels", 1, "--speed", 0.015
    assert said("probe", csv, "--simulate", cell, *quick)["simulated"]
    recording = read_recording(csv)
    assert 9 < recording.force[:, 2].max() < 12
    assert recording.position[-1] == pytest.approx(recording.position[0], abs=1e-3)
    assert "register" in str(hrc("import", csv, touch, "--cell", cell).exception)
    assert said("register", csv, "--cell", cell, "--save")["undetermined"] == 5
    (pad,) = load_cell(str(cell)).settings.teleop.haptics.objects
    assert pad.pose.xyz == pytest.approx((0.9006, 0, 1.1728), abs=4e-4)
    assert said("import", csv, touch, "--cell", cell)["deepest_mm"] == pytest.approx(6.2, abs=0.5)
    assert "exists" in str(hrc("import", csv, touch, "--cell", cell).exception)


def test_a_probing_that_fails_keeps_what_it_has(tmp_path):
    result = hrc("probe", tmp_path / "air.csv", "--simulate", "haptics", "--max-travel", 0.005)
    assert isinstance(result.exception, HrcError)
    assert len(read_recording(tmp_path / "air.csv").time) > 10


def test_a_probe_stops_at_a_slope_that_rises_towards_the_next_site(tmp_path):
    slope = {"sim__workpieces__0__size": (0.3, 0.3), "sim__workpieces__0__pose__rpy": (0, -0.6, 0)}
    (cell := tmp_path / "cell.yaml").write_text(changed("haptics", **slope).to_yaml())
    grid = "--columns", 2, "--rows", 2, "--spacing", 0.1
    result = hrc("probe", tmp_path / "a.csv", "--simulate", cell, "--may-touch", "bench", *grid)
    assert "on its way to the next site" in str(result.exception)
    assert np.linalg.norm(read_recording(tmp_path / "a.csv").force[-1]) < 4


def test_a_hard_object_is_only_touched_from_a_taught_pose_and_is_no_material(tmp_path):
    cell, csv = tmp_path / "cell.yaml", tmp_path / "hard.csv"
    cell.write_text(changed("haptics", sim__workpieces__0__padding=None).to_yaml())
    assert said("probe", csv, "--simulate", cell, "--pose", "home")["hard_sites"] == 1
    assert read_recording(csv).force[:, 2].max() < 20
    assert "so hard a thing" in str(hrc("import", csv, tmp_path / "a", "--cell", cell).exception)


def test_marks_that_lack_a_column_are_not_taken_for_plain_points(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "x_m,y_m,z_m,object_x_m,object_y_m\n" + "1,0,1,0,0\n" * 3
    )
    assert "column is missing" in str(hrc("register", path, "--cell", "haptics").exception)
    path.write_text("0.9,0,1.19\n0.91,0,1.19\n0.9,0.01,1.19\n")
    assert said("register", path, "--cell", "haptics")["undetermined"] == 3


def test_a_bag_and_a_csv_in_mm_give_the_same_material(tmp_path):
    time, position, force = (values[::2] for values in Tissue().probed([(0.0, 0.0)]))
    position, messages = position + TOP, []
    for at, (x, y, z), (a, b, c) in zip(time, position, force, strict=True):
        pose = {"position": {"x": x, "y": y, "z": z}, "orientation": {"x": 1.0}}
        fixed, tool = (header(at) | {"frame_id": frame} for frame in ("world", "arm_tcp"))
        wrench = make(kinds.WRENCH, header=tool, wrench={"force": {"x": a, "y": -b, "z": -c}})
        messages += [("/arm/pose", at, make(kinds.POSE, header=fixed, pose=pose))]
        messages += [("/arm/wrench", at, wrench)]
    bag, csv = their_bag(tmp_path / "bag", messages), tmp_path / "mm.csv"
    names = [name.replace("_m", "_mm") for name in COLUMNS]
    write_numbers(csv, names, np.column_stack([time, 1e3 * position, -force]))
    said("import", bag, tmp_path / "a.touch", "--cell", "haptics")
    said("import", csv, tmp_path / "b.touch", "--cell", "haptics", "--on-object")
    (first,), (second,) = (load_material(tmp_path / f"{name}.touch").sites for name in "ab")
    assert first.forces.max(axis=0) == pytest.approx(second.forces.max(axis=0), abs=0.05)
    missing = hrc("import", bag, tmp_path / "c.touch", "--cell", "haptics", "--arm", "left")
    assert "no left/pose" in str(missing.exception)


def test_a_simulated_lesson_says_that_it_is(tmp_path):
    cell = changed(
        "haptics_maze", teleop__haptics__lesson__rooms=2, teleop__leader__device_rate=100
    )
    (path := tmp_path / "cell.yaml").write_text(cell.to_yaml())
    assert hrc("lesson", "--simulate", path).stdout.startswith("Simulated")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["alpha", 1.5], "from 0 to 1"),
        (["alpha", "nan"], "from 0 to 1"),
        (["alpha", 0, 1], "or three"),
        (["lesson", "--guidance", "all"], "with --simulate"),
        (["lesson", "--simulate", "haptics"], "haptics_maze"),
        (["probe", "a.csv", "--force", 500], "at most 100"),
        (["record", "a.csv", "--seconds", 0], "above 0"),
        (["register", "a.csv", "--cell", "haptics", "--object", "pod"], "--object pad"),
        (["register", "a.csv", "--cell", "haptics", "--save"], "shipped"),
    ],
)
def test_bad_input_is_named_before_anything_starts(arguments, message):
    error = hrc(*arguments).exception
    assert isinstance(error, InputError)
    assert message in str(error)


def test_a_live_trial_is_recorded_as_a_path(tmp_path):
    slow = {"teleop__haptics__lesson__rooms": 2, "teleop__input_timeout": 0.5}
    data = patient(changed("haptics_maze", **slow).settings.model_dump())
    cell = build_cell(CellFile(**data), "test")
    with launched(tmp_path, cell) as live, ThreadPoolExecutor() as pool:
        namespace, script = live.client.node.get_namespace(), Script(live.client, cell)
        script.wait_for("recorder", PATIENCE)
        script.get_ready()
        scene = SceneClient(live.client)
        with pytest.raises(HrcError, match="not engaged"):
            scene.require_lesson()
        record = "record", tmp_path / "way.csv", "--namespace", namespace, "--overwrite", "--json"
        assert "is 0 m long" in str(hrc(*record, "--arm", "arm", "--seconds", 0.3).exception)
        count = partial(live.client.node.count_subscribers, "teleop/leader/state")

        def afresh():
            script.each_tick, script.offset[:] = lambda: None, 0.0
            script.wait(0.5)
            script.get_ready()

        def teach(listeners):
            try:
                live.until(lambda: count() > listeners or script.leader.state == "idle")
                live.client.wait(lambda: False, "", 1.5)  # For the teleop node to find it too.
                return scene.trial("driven", lambda: None)
            finally:
                live.client.trigger("teleop/release")

        def attempt():
            """The script shares this process, so any stall of it lets go of the dead-man switch."""
            try:
                script.engage()
                trial = pool.submit(teach, count())
                trainee = pool.submit(attend, script, cell.settings.teleop.haptics.lesson, 0)
                recorded = hrc(*record)
                trainee.result()
                return trial.result(), json.loads(recorded.stdout)
            except HrcError:
                return None

        trial, path = until_it_holds(afresh, attempt)
        assert trial.completed
        assert path["length_m"] == pytest.approx(trial.distance_m, abs=0.015)
