"""`hrc demo finger`, its scenario files, and its page of the manual."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import typer

from hrc_cell.cli.demo_finger import finger
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.finger import Scenario, load_scenario, simulate
from hrc_cell.recording.motion import load_motion
from hrc_cell.resources import shipped_files
from hrc_cell.settings import group_of
from hrc_cell.studies.finger.verdict import judge
from pages import DOCS, blocks

pytestmark = pytest.mark.xdist_group("finger")


def edited(folder, name, *pairs):
    text = shipped_files("finger")[name].read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    (path := folder / "mine.yaml").write_text(text)
    return path


def test_a_run_that_misses_what_it_expects_fails_and_keeps_its_files(tmp_path, capsys):
    changes = [("step: 0.01", "step: 0.04"), ("expect: held", "expect: lost")]
    path = edited(tmp_path, "paper", *changes, ("title: Two", "title: <script>Two"))
    with pytest.raises(typer.Exit) as ended:
        finger(str(path), out=tmp_path, as_json=True)
    out, err = capsys.readouterr()
    folder = Path((result := json.loads(out))["folder"])
    assert (ended.value.exit_code, result["completed"], result["ball"]) == (1, False, "held")
    assert "'expect: lost'" in err
    page = (folder / "report.html").read_text()
    assert "<script>" not in page
    assert "Against statics" in page
    assert load_scenario(folder / "scenario.yaml") == load_scenario(path)
    assert json.loads((folder / "summary.json").read_text())["events"] == result["events"]
    signals = np.genfromtxt(folder / "signals.csv", delimiter=",", names=True)
    solved = result["statics"]["closed_form"]
    assert signals["ground_on_ball_n"][-1] == pytest.approx(solved["ground_n"], rel=1e-3)
    ball = load_motion(folder / "motion.npz").sketches[-1].bodies["ball"]
    assert ball.world_T_body[0, 3] == pytest.approx(solved["ball_x_m"], rel=1e-5)


def test_a_step_that_does_not_converge_fails_the_run():
    run = simulate(load_scenario("paper").model_copy(update={"duration": 0.1, "expect": None}))
    assert judge(run).summary()["completed"]
    (problem,) = judge(replace(run, unconverged=[0.05])).problems
    assert "did not converge, the first at 0.05 s" in problem


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("paper", "version: 1", "version: 2", "newer release"),
        ("paper", "cable_offset: 0.006", "cable_offset: 0.01", "must run inside"),
        ("paper", "[[0, 0], [2, 120]]", "[[2, 120]]", "must be [0, 0]"),
        ("paper", "[2, 120]", "[2, 120], [1, 0]", "must rise"),
        ("paper", "step: 0.01", "step: 1e-5", "60000 steps"),
        ("paper", "at: [0.015, 0]", "at: [0.01, 0]", "'phalanx 1' and 'ball' overlap by 1.46 mm"),
        ("long", "    - *next\n", "    - *next\n" * 50, "at most 48"),
        ("gripper", "height: 0.085", "height: 0.06", "palm's 'height'"),
        ("gripper", "radius: 0.0185", "radius: 0.005", "overlap"),
        ("gripper", "friction: 0.8", "fricton: 0.8", "nearest valid key is 'friction'"),
    ],
)
def test_a_bad_scenario_is_named_and_nothing_is_written(tmp_path, name, old, new, said):
    path = edited(tmp_path, name, (old, new))
    with pytest.raises(InputError, match=re.escape(said)):
        finger(str(path), out=tmp_path / "runs")
    assert not (tmp_path / "runs").exists()


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(InputError, match="friction, gripper, long, paper"):
        load_scenario("griper")


def test_the_manuals_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(*blocks("finger.md", "yaml"))
    exec(*blocks("finger.md", "python"), names := {})
    verdict = judge(names["run"])
    assert (verdict.outcome, verdict.problems) == ("held", [])
    assert names["rise"] == pytest.approx(0.03, abs=0.003)


def test_the_manual_has_every_key_and_scenario():
    def keys(group):
        for name, field in group.model_fields.items():
            yield name
            yield from keys(inner) if (inner := group_of(field.annotation)) else ()

    page = (DOCS / "finger.md").read_text()
    for name in (*keys(Scenario), *shipped_files("finger")):
        assert re.search(rf"[`.]{name}[`.]", page), name
