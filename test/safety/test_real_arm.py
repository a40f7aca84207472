"""What a real arm refuses. No driver runs here, so nothing is sent to any address."""

import shutil

import numpy as np
import pytest

from cells import changed, move, shipped
from hrc_cell.cell.load import cell_path, shipped_cells
from hrc_cell.errors import HrcError, InputError
from hrc_cell.launching.plan import plan
from hrc_cell.safety.real_arm import impostor
from hrc_cell.sim import devices
from hrc_cell.sim.offline import OfflineCell

REAL = {"driver": "rtde", "robot_ip": "127.0.0.9"}
TURNED = {"arms__0__base__rpy": [0, 0, 0.01]}
WIRED = "version: 1\narms: [{robot: ur10e}]\nsafety: {own_wiring: true}\n"


def nodes(cell, **arguments):
    return [node.executable for node in plan("cell", {"cell": str(cell), **arguments})]


def written(tmp_path, text):
    (path := tmp_path / "cell.yaml").write_text(text)
    return path


@pytest.mark.parametrize(
    "name",
    sorted(n for n in shipped_cells().keys() - {"two_arms", "hand"} if not n.startswith("teleop")),
)
def test_it_refuses_a_shipped_cell_and_a_copy_of_one(name, tmp_path):
    driver = {"kr6": "rsi", "yumi": "egm"}.get(shipped(name).arm.robot, "rtde")
    for cell in (name, cell_path(name), shutil.copy(cell_path(name), tmp_path / "mine.yaml")):
        with pytest.raises(InputError, match=f"shipped example cell {name}"):
            nodes(cell, **REAL | {"driver": driver})
    assert "sim" in nodes(name, driver=driver, stand_in="true")


def test_a_copy_with_other_times_is_still_the_example(tmp_path):
    tuned = changed("open_floor", safety__lease=0.11, safety__resume_delay=1.0).to_yaml()
    with pytest.raises(InputError, match="shipped example cell open_floor"):
        nodes(written(tmp_path, tuned), **REAL)


def test_it_starts_in_a_cell_of_ones_own_with_no_simulator(tmp_path):
    own = changed("open_floor", **TURNED).to_yaml()
    assert nodes(written(tmp_path, own), **REAL) == ["controller", "safety", "recorder"]


def test_it_refuses_a_layout_that_fails_the_check_unless_wiring_guards_it(tmp_path):
    slow = {"arms__0__servo__stopping_time": 5.0, **TURNED}
    with pytest.raises(InputError, match="fails 'hrc safety check'"):
        nodes(written(tmp_path, changed(**slow).to_yaml()), **REAL)
    assert nodes(written(tmp_path, changed(**slow, safety__own_wiring=True).to_yaml()), **REAL)


def test_a_cell_with_no_device_must_declare_its_wiring(tmp_path):
    assert nodes(written(tmp_path, WIRED), **REAL)
    with pytest.raises(InputError, match="own_wiring"):
        nodes(written(tmp_path, WIRED.replace("own_wiring: true", "")), **REAL)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"driver": "rtde"}, "has no default"),
        ({"robot_ip": "127.0.0.9"}, "the driver is sim"),
        ({**REAL, "stand_in": "true"}, "so is stand_in"),
        ({**REAL, "robot_ip": "robot.local"}, "IPv4 address"),
        ({**REAL, "robot_ip": "0.0.0.0"}, "one machine"),
        ({**REAL, "robot_ip": "255.255.255.255"}, "one machine"),
        ({**REAL, "full_speed": "maybe"}, "true or false"),
        ({**REAL, "use_sim_time": "true"}, "unknown launch argument"),
    ],
)
def test_arguments_that_leave_a_doubt_are_refused(tmp_path, arguments, words):
    with pytest.raises(InputError, match=words):
        nodes(written(tmp_path, WIRED), **arguments)


def real(**changes):
    """The interlock and the gate of a real arm, in front of the simulator."""
    return OfflineCell(changed("open_floor", arms__0__driver="rtde", **changes))


def test_the_simulators_signals_never_free_it():
    with pytest.raises(HrcError, match="no simulated or replayed input"):
        real().reset(3.0)


@pytest.mark.parametrize("full_speed", [False, True])
def test_it_keeps_to_250_mm_a_second_until_it_is_told_otherwise(monkeypatch, full_speed):
    monkeypatch.setattr(devices, "SOURCE", "plc")
    offline = real(arms__0__full_speed=full_speed)
    offline.reset()
    offline.run(0.6)
    assert ("full_speed" in offline.interlock.decision.reason) != full_speed
    home, speeds = offline.cell.robot.home, []
    goal = offline.start(move(offline.cell.robot.joints, home + np.eye(6)[0] / 2, times=[1.0]))
    assert offline.run(
        6.0, lambda: speeds.append(offline.physics.truth().tool_speed) or offline.ended
    )
    assert offline.ended[goal] == ""
    assert 0.1 < max(speeds) <= (1.0 if full_speed else 0.25)
    assert (max(speeds) > 0.5) == full_speed


def test_simulators_and_players_are_known_by_their_names():
    for name in ("sim", "rosbag2_player", "hrc_player_17", "ros_gz_bridge"):
        assert name in impostor("scan", ["sick_safetyscanners2", name])
    assert impostor("scan", ["sick_safetyscanners2", "plc", "simatic_s7", "display"]) == ""
