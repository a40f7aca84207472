"""The commands, on the manual's examples and on files that are wrong."""

import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from hrc_cell.cell.teleop import Teleop
from hrc_cell.cli.hand import app
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.hand import JOINTS
from hrc_cell.mechanisms.hand.partner import setup_of
from pages import blocks, write_files

PAGES = ("hand.md", "grasping.md")


@pytest.fixture
def hrc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in PAGES:
        write_files(page, tmp_path)

    def run(line):
        result = CliRunner().invoke(app, [*shlex.split(line), "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def table(name):
    return np.genfromtxt(name, delimiter=",", names=True)


def edited(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def test_the_manuals_commands(hrc):
    text = "".join(block for page in PAGES for block in blocks(page, "sh"))
    said = [hrc(line) for line in re.findall(r"^hrc hand (.*)", text, re.MULTILINE)]
    *_, trained, seen, run, grasp = said
    joints, again = table("joints.csv"), table("again.csv")
    assert joints["ring_dip"] == pytest.approx([0, 0.2, 0.75])
    assert np.array(again.tolist()) == pytest.approx(np.array(joints.tolist()), abs=0.02)
    assert table("torques.csv")["index_fz_n"][1] > 1
    assert table("forces.csv")[1].tolist()[1:3] == pytest.approx((4, 1.5))
    assert (trained["simulated"], seen["model_simulated"]) == (True, True)
    with Path("seen.csv").open() as file:
        assert [row["gesture"] for row in csv.DictReader(file)] == ["flat", "", "fist"]
    pressed = table(Path(run["folder"], "hand.csv"))["index_fz_n"][-1]
    assert run["moved_m"]["button"][2] == pytest.approx(-(pressed + 0.0981) / 200, rel=0.02)
    assert pressed > 0.3
    assert grasp["force_closure"]
    assert np.sum(grasp["contact_wrenches"], axis=0)[:3] == pytest.approx([0, 0, 2], abs=1e-6)


@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_python_prints_what_it_says(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"print.*  # (.*)", block)


def test_the_manuals_leader_starts_clear_of_its_solids():
    (group,) = (yaml.safe_load(b) for b in blocks("hand.md", "yaml") if b.startswith("teleop"))
    assert len(setup_of(Teleop(**group["teleop"]).world.hand).surroundings.poses) == 2


def test_degrees_and_the_first_descriptor_are_told_by_the_headings(hrc):
    names = "thumb_ip thumb_tmc_abd index_dip index_mcp_abd middle_dip ring_dip little_dip"
    header = [f"{name.upper()} (deg)" for name in names.split()] + ["little_mcp_abd"]
    Path("in.csv").write_text(f"Time series\n{';'.join(header)}\n0;0;22,5;0;0;0;0;0,1\n")
    assert hrc("reconstruct in.csv -o out.csv")["descriptor"] == 1
    assert table("out.csv").dtype.names == JOINTS
    assert table("out.csv")[["index_mcp", "ring_mcp_abd"]].tolist() == (0.785398, 0.1)


def test_a_gestures_name_stays_text(hrc):
    hrc("gestures simulate --each 10 -o in.csv")
    edited("in.csv", "fist,1", "=1+$x^$,0")
    edited("in.csv", ",1,", ",1.0,")
    assert hrc("gestures train in.csv -o model.yaml --picture model.png")["simulated"]
    assert hrc("gestures recognise model.yaml in.csv -o out.csv")["counts"]["=1+$x^$"] == 10
    assert "\n'=1+$x^$," in Path("out.csv").read_text()


GLOVE, BUTTON, PINCH = "logs/glove.csv", "scenes/button.yaml", "grasps/pinch.yaml"


@pytest.mark.parametrize(
    ("line", "change", "words"),
    [
        (f"tips {GLOVE} -o out.csv", (GLOVE, "ring_mcp", "rnig_mcp"), "ring_mcp is missing"),
        (f"tips {GLOVE} -o out.csv", (GLOVE, "t_s", "index_pip"), "index_pip would be ignored"),
        (f"tips {GLOVE} -o out.csv", (GLOVE, "1.5", "85"), "index_mcp_deg"),
        (f"torques {GLOVE} -o out.csv", (GLOVE, "t_s", "n"), "needs its times"),
        (f"torques {GLOVE} -o out.csv", (GLOVE, "\n0.5", "\n1.0"), "must rise"),
        (f"tips {GLOVE} -o {GLOVE} --overwrite", (), "given twice"),
        (f"urdf -o {GLOVE}", (), "exists"),
        ("urdf -o out.csv --length 185", (), "--length is 185"),
        (f"solve {GLOVE} -o out.csv", (), "no column index_x_m"),
        (f"gestures train {GLOVE} -o out.csv", (), "no column 'gesture'"),
        (f"gestures recognise {BUTTON} {GLOVE} -o out.csv", (BUTTON, "n: 1", "n: 2"), "newer"),
        (f"simulate {BUTTON} --duration nan", (), "lasts 0.01 to 120 s"),
        (f"simulate {BUTTON} --film out.avi", (), "MP4 or GIF"),
        (f"grasp {PINCH}", (PINCH, "[0, -1, 0]", "[0, 0, 0]"), r"contacts\[1\]"),
        (f"grasp {PINCH}", (PINCH, "-2, 0, 0, 0]", "-2]"), "needs 6 numbers"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(hrc, line, change, words):
    if change:
        edited(*change)
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    with pytest.raises(InputError, match=words):
        hrc(line)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_what_is_not_possible_is_refused(hrc):
    hrc(f"tips {GLOVE} -o tips.csv")
    with pytest.raises(RefusedError, match="in pose 1, the thumb cannot"):
        hrc("solve tips.csv --length 0.15 -o out.csv")
    edited(PINCH, ", torsion: 0.004", "")
    with pytest.raises(RefusedError, match="cannot bear"):
        hrc(f"grasp {PINCH}")
