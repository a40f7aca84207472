"""The manual's examples: Python is run, commands are parsed, and YAML is held to the schema."""

import re
import shlex
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import typer
import yaml
from pydantic import ValidationError

import commands_reference
import hrc_cell.client
from cells import shipped
from hrc_cell.cell.schema import CellFile
from hrc_cell.client import Pose, simulate
from hrc_cell.launching.arguments import LAUNCHES, parse_arguments
from hrc_cell.launching.setting_names import SettingNames
from hrc_cell.passivity import ChannelSettings, Side
from hrc_cell.robot.robot_file import RobotFile
from pages import DOCS, PAGES, blocks
from picking import blocks_model, content, written

COMMANDS = commands_reference.commands()
RUN_ELSEWHERE = {"client.md", "extending.md", "passivity.md", "running.md", "tutorial.md"}
RUN_ELSEWHERE |= {"grasping.md", "hand.md", "puppet.md", "scenarios.md", "sweeps.md"}
RUN_ELSEWHERE |= {"cable.md", "contact.md", "finger.md", "lean.md", "lifting.md"}
RUN_ELSEWHERE |= {"transport.md"}
NEED_MOVEIT = {"moveit.md"}
NO_CELL_FILES = {
    *NEED_MOVEIT,
    "contact.md",
    "economics.md",
    "finger.md",
    "grasping.md",
    "hand.md",
    "lean.md",
    "lifting.md",
    "ros-tools.md",
    "sweeps.md",
}
RUN_HERE = {"cameras.md", "channel.md", "commissioning.md", "force.md", "pick-place.md"}
RUN_HERE |= {"planning.md", "replay.md", "safety.md", "vision.md", "wire.md"}


def run(page, **names):
    for block in blocks(page, "python"):
        exec(block, names)
    return names


@pytest.fixture
def running(monkeypatch):
    """Makes `connect()` find that simulation."""
    return lambda cell: monkeypatch.setattr(hrc_cell.client, "connect", lambda: nullcontext(cell))


def test_no_page_has_python_that_is_not_run():
    with_python = {page for page in PAGES if blocks(page, "python")}
    assert with_python == RUN_HERE | RUN_ELSEWHERE | NEED_MOVEIT


def test_a_photograph():
    names = run("cameras.md")
    assert names["picture"].rgb.shape == (480, 640, 3)
    assert names["world_T_camera"].shape == (4, 4)


def test_a_side_of_the_channel():
    far = Side("follower", ChannelSettings(jitter=0.04))
    still = {"pose": np.eye(4), "twist": np.zeros(6), "dt": 0.001, "dead_man": True, "pedal": False}
    assert not run("channel.md", other_sides_packet=far.send(), **still)["wrench"].any()


def test_leave_to_touch(running):
    asked = []
    with simulate("wire_bench") as cell:
        running(cell)
        run("commissioning.md", input=asked.append)
    assert len(asked) == 1


def test_following_a_surface(running):
    with simulate("force_bench") as cell:
        running(cell)
        start = cell.arm().pose()
        run("force.md")
        assert np.linalg.norm((cell.arm().pose().xyz - start.xyz)[:2]) == pytest.approx(0.05, 0.1)


@pytest.mark.parametrize("page", ["vision.md", "pick-place.md"])
def test_picking(tmp_path, running, page):
    with simulate(written(tmp_path, content(trays=1)), model=blocks_model()) as cell:
        running(cell)
        arm, centre = cell.arm(), cell.settings.pick_place.trays[0].pose
        tray = Pose(centre.xyz, centre.rpy)
        cell.add_part("finished", tray.shifted(z=0.001))
        if page == "vision.md":
            arm.move(tray.offset((0, 0, 0.25), (np.pi, 0, 0)))
        run(page, cell=cell, arm=arm)
        (part,) = cell.parts()
        assert part.held_by if page == "vision.md" else abs(part.pose.xyz - tray.xyz).max() > 0.1


def test_proving_the_interlock(capsys):
    run("safety.md")
    stops = [line.split(" s: ") for line in capsys.readouterr().out.splitlines()]
    causes = ("emergency_stop is pressed", "scanner is blind", "scanner is stale", "stopped itself")
    for (seconds, reason), cause in zip(stops, causes, strict=True):
        assert (0 < float(seconds) < 0.6, cause in reason) == (True, True), stops


def test_planning(capsys):
    assert len(run("planning.md")["waypoints"].times) > 2
    assert capsys.readouterr().out == "None\n"


def test_bags_as_tests(tmp_path, monkeypatch):
    (tmp_path / "bags").mkdir()
    for name in ("near_miss", "shift"):
        (tmp_path / "bags" / name).symlink_to(Path(__file__).parent / "recording/bags/safety")
    monkeypatch.chdir(tmp_path)
    tests = [test for name, test in run("replay.md").items() if name.startswith("test_")]
    assert [test() for test in tests] == [None, None]


def test_planning_a_wire():
    assert run("wire.md")["plan"].min_clearance > 0


def command_lines(page):
    """Whole lines of shell blocks, and mentions in the text, which may leave things out."""
    text = "".join(blocks(page, "(?:sh|bash)")).replace("\\\n", " ")
    whole = re.findall(r"^(?:\./run|hrc|ros2 launch hrc_cell) .*", text, re.MULTILINE)
    mentions = re.findall(r"`((?:\./run|hrc) [a-z][^`]*)`", (DOCS / page).read_text())
    return [(line, True) for line in whole] + [(line, False) for line in mentions]


def check_command(line, whole):
    words = shlex.split(re.split(r" [|>&]", line)[0], comments=True)
    if words[:2] == ["ros2", "launch"]:
        words = ["hrc", "launch", words[3].removesuffix(".launch.py"), *words[4:]]
    if words[1] == "bench":
        check_benchmark(words[2:])
    elif words[1] != "test":
        check_hrc(words, whole)


def check_hrc(words, whole):
    said = " ".join(["hrc", *words[1:], ""])
    name = max((name for name in COMMANDS if said.startswith(f"{name} ")), key=len, default=None)
    if name is None:
        assert not whole or words[1:] == ["--version"]
        assert words[1].startswith("--") or any(name.startswith(said) for name in COMMANDS)
        return
    command, rest = COMMANDS[name], words[len(name.split()) :]
    flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
    assert {word.partition("=")[0] for word in rest if word.startswith("--")} <= {*flags, "--help"}
    if whole:
        command.make_context(name, rest.copy())
    if name == "hrc launch" and rest and rest[0].islower():
        given = parse_arguments(word for word in rest if ":=" in word)
        assert given.keys() <= {*LAUNCHES[rest[0]], *SettingNames(shipped().settings)}


def check_benchmark(words):
    if words and words[0].islower():
        source = (DOCS.parent / "benchmarks" / f"{words[0]}.py").read_text()
        if "run_parts" in source:
            source += (DOCS.parent / "benchmarks" / "_live.py").read_text()
        assert all(f'"{word}"' in source for word in words if word.startswith("--"))


@pytest.mark.parametrize("page", PAGES)
def test_commands_are_as_the_program_takes_them(page):
    for line, whole in command_lines(page):
        try:
            check_command(line, whole)
        except (AssertionError, typer.TyperException) as error:
            pytest.fail(f"{line}: {error}")


@pytest.mark.parametrize("line", ["hrc wire plam", "hrc status --jsno", "hrc launch cell x:=1"])
def test_a_wrong_command_would_be_noticed(line):
    with pytest.raises(AssertionError):
        check_command(line, whole=False)


@pytest.mark.parametrize("page", sorted({p for p in PAGES if blocks(p, "yaml")} - NO_CELL_FILES))
def test_yaml_has_known_keys_with_values_in_range(page):
    """An example is a part of a file, so it may lack keys, and name things that it leaves out."""
    for data in map(yaml.safe_load, blocks(page, "yaml")):
        if "gripper" in data:
            data = {"tools": [data]}  # noqa: PLW2901
        whole = {"arms": [data]} if "tools" in data else data
        problems = []
        try:
            (RobotFile if "urdf" in data else CellFile).model_validate(whole)
        except ValidationError as error:
            problems = error.errors()
        assert [one for one in problems if one["type"] not in {"missing", "value_error"}] == []
