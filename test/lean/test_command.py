"""`hrc demo lean`, its files, and the manual's examples."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

from hrc_cell.cli.main import main
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.lean.scenario import Scenario
from hrc_cell.recording.motion import load_motion
from hrc_cell.resources import config_dir
from hrc_cell.settings import group_of
from hrc_cell.studies.lean import load_plan, load_scene, save_plan
from pages import DOCS, blocks, write_files

pytestmark = pytest.mark.xdist_group("lean")


@pytest.fixture
def wall(tmp_path, monkeypatch):
    write_files("lean.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    return Path("lab/wall.yaml")


@pytest.fixture
def lean(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["hrc", "demo", "lean", *map(str, words), "--json"])
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, json.loads(capsys.readouterr().out)

    return run


def test_the_manual_s_plan_is_stored_checked_and_shown(wall, lean):
    exec(*blocks("lean.md", "python"), {})
    status, result = lean(wall, "--plan", "plan.json")
    assert (status, result["leans"]) == (0, ["left_palm on wall"])
    assert result["postures_held"] == result["postures"]
    folder = Path(result["folder"])
    assert len(load_motion(folder / "motion.npz").sketches) == result["samples"]
    assert len((folder / "samples.csv").read_text().splitlines()) == result["samples"] + 1
    assert "left_palm onto wall" in (folder / "report.html").read_text()


def test_a_plan_for_a_scene_that_has_changed_fails(wall, lean):
    wall.write_text(wall.read_text().replace("[1.42, -0.25, 1.2]", "[0.15, -0.25, 0.9]"))
    status, result = lean(wall)
    assert (status, result["changes_of_contact"]) == (0, 0)
    wall.write_text(wall.read_text().replace("[0.15, -0.25, 0.9]", "[0.16, -0.25, 0.9]"))
    status, result = lean(wall, "--plan", Path(result["folder"], "plan.json"))
    assert (status, result["problems"]) == (1, ["right_hand ends 10.00 mm from the target"])
    assert not Path(result["folder"], "plan.json").exists()


def test_a_maker_s_fine_mesh_with_no_mass_is_drawn_and_said_to_be_unchecked(wall, lean):
    trimesh.creation.icosphere(7, 0.1).export("lab/hat.stl")
    hat = """<link name="hat">
        <visual><geometry><mesh filename="hat.stl"/></geometry></visual></link>
        <joint name="hat" type="fixed"><parent link="head"/><child link="hat"/></joint></robot>"""
    urdf = (config_dir() / "lean" / "humanoid.urdf").read_text()
    Path("lab/mine.urdf").write_text(urdf.replace("</robot>", hat))
    text = wall.read_text().replace("urdf: humanoid", "urdf: mine.urdf")
    wall.write_text(text.replace("[1.42, -0.25, 1.2]", "[0.15, -0.25, 0.9]"))
    status, result = lean(wall)
    assert (status, result["unchecked_links"]) == (0, ["hat"])
    assert "pass through things: hat" in Path(result["folder"], "report.html").read_text()


def test_an_impossible_goal_exits_with_3(wall, lean):
    wall.write_text(wall.read_text() + "planner: {patience: 5}\n")
    status, result = lean(wall, "--feet-only")
    assert (status, 0.01 < result["nearest_m"] < 0.5, Path("runs").exists()) == (3, True, False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "newer release"),
        ("link: right_hand", "link: rigth_hand", "the nearest is 'right_hand'"),
        ("solid: wall", "solid: wal", "the nearest is 'wall'"),
        ("left_knee: 0.6", "left_knee: 35", "within the joint's limits"),
        ("size: [0.14, 0.08]", "size: [0.14, 0.08], radius: 0.1", "either a rectangle"),
        ("patches: [left_foot, right_foot]", "patches: [left_foot]", "right_foot starts on floor"),
        ("urdf: humanoid", "urdf: mine.urdf", "cannot read"),
        ("[0.05, 0, -0.07]", "[0.05, 0, -0.068]", r"2.00 mm inside .* \[0.05, 0.0, -0.07\]"),
        ("[0.05, 0, -0.07]", "[0.05, 0, -0.08]", r"10.00 mm outside .* \[0.05, 0.0, -0.07\]"),
        ("[0.8, 1, 0.1]", "[0.8, 1]", "a box has the 'size'"),
    ],
)
def test_a_bad_scenario_is_explained(wall, old, new, message):
    wall.write_text(wall.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        load_scene(wall)


def test_a_plan_s_file(scene_of, plan_of, tmp_path):
    scene, plan, path = scene_of("quadruped"), plan_of("quadruped"), tmp_path / "plan.json"
    save_plan(path, plan)
    data = json.loads(text := path.read_text())
    data["joints"].reverse()
    for stage in data["stages"]:
        stage["path"] = [row[:7] + row[:6:-1] for row in stage["path"]]
    path.write_text(json.dumps(data))
    for stored, stage in zip(load_plan(path, scene).stages, plan.stages, strict=True):
        np.testing.assert_allclose(stored.path, stage.path, atol=1e-9)
    damages = {
        "not valid JSON": text[:-100],
        "newer release": text.replace('"version": 1', '"version": 2'),
        "not those of the robot": text.replace('"neck"', '"nose"'),
        "no surface": text.replace('"kerb"', '"curb"'),
        "needs xyz": text.replace('"path": [[', '"path": [[0, ', 1),
        "finite": re.sub(r'"path": \[\[[^,]*', '"path": [[NaN', text, count=1),
    }
    for message, damaged in damages.items():
        path.write_text(damaged)
        with pytest.raises(InputError, match=message):
            load_plan(path, scene)


def test_the_manual_names_every_key():
    def keys(group):
        for name, field in group.model_fields.items():
            inner = group_of(field.annotation)
            yield from [name, *(keys(inner) if inner else ())]

    page = (DOCS / "lean.md").read_text()
    assert [key for key in keys(Scenario) if not re.search(rf"\b{key}[`:.]", page)] == []
