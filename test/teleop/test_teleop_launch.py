"""What is started, and what is refused before anything is."""

import pytest

from hrc_cell.cell.load import load_cell
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.sim.teleop_cells import GAP, teleop_cell, tool_point


def names(launch="teleop", **arguments):
    return [node.name for node in plan(launch, arguments)]


def written(folder, cell, old="", new=""):
    (path := folder / "cell.yaml").write_text(cell.to_yaml().replace(old, new))
    return str(path)


@pytest.mark.parametrize("name", ["teleop_pair", "teleop_yumi"])
def test_a_shipped_follower_starts_above_its_plate(name):
    cell = load_cell(name)
    (plate,), arm = cell.settings.sim.workpieces, cell.settings.teleop.follower.arm
    assert tool_point(cell, arm) - plate.pose.xyz == pytest.approx([0, 0, GAP], abs=1e-3)


def test_only_the_teleop_launch_has_an_operator():
    assert names(round_trip_ms="400", loss="0.05")[:2] == ["teleop_operator", "teleop"]
    assert names("cell", cell="teleop_pair") == names(operator="false") == names()[1:]


def test_of_several_hosts_only_that_of_the_teleop_node_has_the_operator():
    assert "teleop_operator" in names(elsewhere="safety")
    assert names(here="safety") == ["safety"]


def test_a_device_can_be_on_a_host_of_its_own(tmp_path):
    cell = written(tmp_path, teleop_cell("gamepad"))
    assert names(cell=cell, side="leader") == ["teleop"]
    assert names(cell=cell, side="follower")[:2] == ["teleop", "controller"]
    with pytest.raises(InputError, match="both sides in its own cell"):
        names(cell=cell, side="leader", operator="true")


def test_a_real_arm_gets_no_script_and_no_flawed_link(tmp_path):
    cell = written(tmp_path, teleop_cell("gamepad"), "name: bench", "name: my_bench")
    real = {"cell": cell, "driver": "rtde", "robot_ip": "127.0.0.1"}
    assert "teleop_operator" not in names(**real)
    for extra, words in (({"operator": "true"}, "only simulated"), ({"loss": "0.1"}, "is real")):
        with pytest.raises(InputError, match=words):
            names(**real, **extra)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"cell": "force_bench"}, "no 'teleop' group"),
        ({"loss": "5%"}, "a number from 0 to 0.5"),
        ({"round_trip_ms": "nan"}, "a number from 0 to 2000"),
        ({"round_trip_ms": "400", "jitter_ms": "200"}, "teleop.jitter"),
        ({"round_trip_ms": "1800"}, "teleop.max_round_trip"),
        ({"side": "leader"}, "a cell file with its own side"),
        ({"cell": "teleop_world", "round_trip_ms": "10"}, "has no link"),
    ],
)
def test_wrong_arguments(arguments, words):
    with pytest.raises(InputError, match=words):
        names(**arguments)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("arm: follow", "arm: folow", "no arm 'folow'. Choose from lead, follow"),
        ("arm: follow", "arm: lead", "cannot follow itself"),
        ("control: auto", "control: torque", "'teleop.follower': ur10e takes no torque"),
    ],
)
def test_wrong_cell_files(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        names(cell=written(tmp_path, teleop_cell(), old, new))
