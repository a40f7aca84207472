"""`hrc plan lift`, and its page of the manual."""

import json
import sys

import pytest

from hrc_cell.cli.main import main
from hrc_cell.grasping.grasp import MOST_CONTACTS
from hrc_cell.studies.lift.lift_file import MOST_ROBOTS, LiftFile
from hrc_cell.studies.lift.planning import plan_lift
from pages import blocks

BOX = "outline: [[0, 0], [1.2, 0], [1.2, 0.8], [0, 0.8]]"


@pytest.fixture
def hrc(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, text=None):
        if text:
            (tmp_path / words[0]).write_text(text)
        monkeypatch.setattr(sys, "argv", ["hrc", "plan", "lift", *words])
        with pytest.raises(SystemExit) as end:
            main()
        said = capsys.readouterr()
        return end.value.code, json.loads(said.out) if "--json" in words else said.out, said.err

    return run


def test_starting_from_the_papers_example(hrc, tmp_path):
    assert hrc("mine.yaml", "--new")[0] == 0
    assert hrc("mine.yaml", "--new")[0] == 2
    status, result, _ = hrc("mine.yaml", "--json", "--plot", "mine.png")
    assert status == 0
    assert result["lifter"]["ideal_capacity"] == 25 / 4
    assert all(check["agrees"] for check in result["checks"])
    assert result["least_robots"] == len(result["placing"]["robots"]) == 4
    assert result["placing"]["margin"] == pytest.approx(0.4)
    assert (tmp_path / "mine.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / result["report"]).read_text().count("<img") == 2


def test_the_concave_example_says_who_moves_where_after_a_failure(hrc, tmp_path):
    status, result, said = hrc("frame", "--json")
    assert (status, "Warning" in said) == (0, False)
    before = {one["robot"]: one["stand"] for one in result["placing"]["robots"]}
    page = (tmp_path / result["report"]).read_text()
    mended = [failure for failure in result["placing"]["failures"] if "moved" in failure]
    assert len(mended) >= 5
    for failure in mended:
        after = {one["robot"]: one["stand"] for one in failure["robots"]}
        assert before.keys() - after.keys() == {failure["robot"]}
        assert failure["moved"] == [n for n in after if after[n] != pytest.approx(before[n])]
        assert all(f"{n} to ({after[n][0]:z.3f} m" in page for n in failure["moved"])


def test_a_restricted_area_that_touches_no_side_is_pointed_out(hrc):
    areas = "[[[0, -1], [0.3, -1], [0.3, 0.1]], [[0.4, 0.1], [0.8, 0.1], [0.8, 0.3]]]"
    text = f"version: 1\npayload: {{mass: 5, mass_sigma: 1, {BOX}, restricted: {areas}}}"
    status, table, said = hrc("a.yaml", text=text)
    assert (status, said.count("Warning")) == (0, 1)
    assert "Restricted area 2 touches no side" in said
    assert "3 for 5 kg and 3 kg of doubt" in table
    assert "If it fails" in table


@pytest.mark.parametrize(
    ("mass", "reason"), [(300, "68 robots, and at most 16"), (50, "12 to 16 robots. With 12, room")]
)
def test_no_number_of_robots_will_do(mass, reason):
    payload = {"mass": mass, "outline": [[0, 0], [1.2, 0], [1.2, 0.8], [0, 0.8]]}
    assert reason in plan_lift(LiftFile(version=1, payload=payload)).layout.refusal


def test_more_robots_are_taken_than_the_mass_alone_needs(hrc):
    _, result, _ = hrc("a.yaml", "--json", text=f"version: 1\npayload: {{mass: 12, {BOX}}}")
    assert (result["least_robots"], len(result["placing"]["robots"])) == (3, 4)


def test_a_lifter_that_cannot_exist_writes_nothing(hrc, tmp_path):
    status, result, _ = hrc("a.yaml", "--json", text="version: 1\nlifter: {landing: 0.03}")
    assert status == 3
    assert "tips the robot" in result["error"]
    assert not (tmp_path / "runs").exists()


def test_a_payload_that_is_refused_keeps_the_design_and_its_name_stays_text(hrc, tmp_path):
    text = f"version: 1\npayload: {{mass: 30, robots: 4, {BOX}}}"
    status, result, said = hrc("<b>.yaml", "--json", text=text)
    assert (status, result["placing"], result["least_robots"]) == (3, None, 7)
    assert result["error"] in said
    page = (tmp_path / result["report"]).read_text()
    assert "at least 7 robots" in page
    assert "<b>.yaml" not in page


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version: 2", "newer release"),
        ("version: 1\nlifter: {radios: 1}", "'radius'"),
        ("version: 1\npayload: {mass: 1, robots: 4}", "needs an 'outline'"),
        ("version: 1\npayload: {mass: 1, outline: [[0, 0], [1, 1], [1, 0], [0, 2]]}", "crosses"),
    ],
)
def test_a_bad_file(hrc, text, words):
    status, _, said = hrc("a.yaml", text=text)
    assert status == 2
    assert words in said


def test_the_file_takes_as_many_robots_as_a_grasp():
    assert MOST_ROBOTS == MOST_CONTACTS


def test_the_manuals_examples(hrc):
    (text,), (program,) = blocks("lifting.md", "yaml"), blocks("lifting.md", "python")
    assert hrc("a.yaml", text=text)[0] == 0
    exec(program, names := {})
    assert len(names["anew"].stances) == 4
    assert names["anew"].capacity > names["load"].mass
