"""Settings, names, states, trajectories, and the stand-in's trajectory controller."""

import math
import re
from pathlib import Path as File

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BPoly

from cells import changed
from hrc_cell.cell.load import load_cell
from hrc_cell.drivers.datagrams import PacketError
from hrc_cell.drivers.hookup import hookup
from hrc_cell.drivers.kinds import examine
from hrc_cell.drivers.ros2_control import stream
from hrc_cell.drivers.ros2_control.graph import UNNAMED, Graph, Peer, obstacle, topics_of
from hrc_cell.drivers.ros2_control.messages import Path, Point, State
from hrc_cell.drivers.ros2_control.states import JointStates, SideTopics
from hrc_cell.errors import InputError
from hrc_cell.nodes import ros2_control_doctor as doctor
from hrc_cell.nodes.ros2_control_wire import BLENDING
from hrc_cell.sim.stand_ins.ros2_control.trajectories import TrajectoryController

ROOT = File(__file__).parents[2]
PAGE = (ROOT / "docs" / "arms" / "ros2_control.md").read_text()


def cell_with(robot="ur10e", *, stand_in=False, force=None, **settings):
    arm = {"driver": "ros2_control", "stand_in": stand_in, "force": force}
    arm["ros2_control"] = {"trajectory_topic": "/jtc/joint_trajectory"} | settings
    return changed("open_floor", robot=robot, **{f"arms__0__{k}": v for k, v in arm.items()})


CELL = cell_with()
NAMES, TOPICS = list(CELL.robot.joints), topics_of(hookup(CELL, "/cell"))
GOOD = State(100.0, NAMES, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [0.0] * 6)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"joints": {"elbow": "joint_3"}}, "nearest is 'elbow_joint'"),
        ({"joints": {"elbow_joint": "wrist_1_joint"}}, "two joints one name"),
        ({"trajectory_topic": None}, "no default for a real arm"),
        ({"joint_states_topic": "joint_states"}, "/cell/joint_states is this cell's own"),
        ({"joint_states_topic": "/cell/joint_states"}, "this cell's own"),
        ({"trajectory_topic": "arm/joint_trajectory"}, "this cell's own"),
        ({"force": {}, "wrench_topics": ["arm/wrench"]}, "this cell's own"),
        ({"force": {}}, "wrench_topics"),
        ({"joint_states_topic": "/sim/ros2_control_stand_in/states"}, "is a stand-in's"),
        ({"speed_topic": "/joint_states"}, "given twice"),
    ],
)
def test_settings_that_cannot_do_are_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        topics_of(hookup(cell_with(**settings), "/cell"))


def test_the_makers_joint_states_collide_with_those_of_a_cell_with_no_namespace():
    (finding,) = examine(hookup(CELL, "/"))
    assert finding.verdict == "failed"
    assert "namespace:=cell" in finding.fix


def test_the_doctor_asks_for_a_namespace_and_goes_on(monkeypatch):
    monkeypatch.setattr(doctor, "PATIENCE", 0.0)
    settings = {
        "trajectory_topic": "/nobody/joint_trajectory",
        "joint_states_topic": "/arm/wrench_raw",
    }
    topics, controller = doctor.examine(hookup(cell_with(**settings)))
    assert (topics.verdict, controller.verdict) == ("warning", "failed")


@pytest.mark.parametrize("namespace", ["/", "/lbr"])
def test_a_stand_in_takes_no_topic_of_the_settings(namespace):
    settings = {"wrench_topics": ["/w"], "speed_topic": "/s", "running_topic": "r"}
    topics = topics_of(hookup(cell_with(stand_in=True, force={}, **settings), namespace))
    own = f"{namespace.rstrip('/')}/ros2_control_stand_in/"
    assert [name.startswith(own) for name in (topics.trajectory, *topics.inputs)] == [True] * 5


def test_the_longest_times_are_counted_and_still_make_a_cell_file(tmp_path):
    cell = cell_with(lead=0.2, lag=0.24, period=0.0199)
    (path := tmp_path / "cell.yaml").write_text(cell.to_yaml())
    servo = load_cell(str(path)).arm.servo
    assert servo.driver_delay > servo.following_lag > 0.2 + 0.24


@pytest.mark.parametrize("block", re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
def test_the_pages_settings_are_taken(block):
    (arm,) = yaml.safe_load(block)["arms"]
    cell = cell_with(arm["robot"].replace("irb1200.urdf", "kr6"), **arm["ros2_control"])
    assert topics_of(hookup(cell, "/cell")).trajectory.endswith("controller/joint_trajectory")


def test_the_shipped_parameters_turn_off_what_the_bridge_refuses():
    text = (ROOT / "config" / "controllers" / "ros2_control" / "streaming.yaml").read_text()
    (node,) = yaml.safe_load(text).values()
    assert node["ros__parameters"][BLENDING] is False


ROBOT, CONTROLLER = Peer("/joint_state_broadcaster", b"a"), Peer("/jtc", b"a")


@pytest.mark.parametrize(
    ("sources", "subscribers", "cause"),
    [
        ([], [CONTROLLER], "nobody publishes /joint_states"),
        ([ROBOT, Peer("/gripper", b"b")], [CONTROLLER], "2 publishers (/gripper, /joint_state_"),
        ([Peer(UNNAMED, b"a")], [CONTROLLER], "has not given its name"),
        ([Peer("/x/ros2_control_stand_in", b"a")], [CONTROLLER], "not the robot"),
        ([Peer("/rosbag2_player", b"a")], [CONTROLLER], "not the robot"),
        ([Peer("/hrc_123", b"a")], [CONTROLLER], "not the robot"),
        ([Peer("/other/controller", b"a")], [CONTROLLER], "not the robot"),
        ([Peer("/renamed", b"b")], [CONTROLLER], "one controller manager"),
        ([ROBOT], [Peer("/rosbag2_recorder", b"b")], "one controller manager"),
        ([ROBOT], [], "has no subscriber"),
    ],
)
def test_a_real_cell_takes_only_a_controller_manager(sources, subscribers, cause):
    graph = Graph({TOPICS.states: sources, TOPICS.trajectory: []}, subscribers)
    assert cause in obstacle(graph, TOPICS, simulated=False)


def test_a_recorder_may_listen_and_a_simulated_cell_takes_no_robot():
    subscribers = [Peer("/rosbag2_recorder", b"b"), CONTROLLER]
    graph = Graph({TOPICS.states: [ROBOT], TOPICS.trajectory: []}, subscribers)
    assert obstacle(graph, TOPICS, simulated=False) == ""
    assert "not the stand-in" in obstacle(graph, TOPICS, simulated=True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"stamp": 99.99}, "repeated"),
        ({"stamp": 99.98}, "out of order"),
        ({"stamp": 100.5}, "in the future"),
        ({"stamp": 99.995}, "stale by more than 80 ms"),
        ({"names": [*NAMES[:5], "wrist"]}, "lacks wrist_3_joint"),
        ({"names": [*NAMES, NAMES[0]], "position": [0.0] * 7}, "a joint twice"),
        ({"names": [*NAMES, *map(str, range(1000))]}, "more than 1000"),
        ({"position": [0.0] * 5}, "missing or not finite"),
        ({"position": [math.inf] * 6}, "missing or not finite"),
    ],
)
def test_a_bad_state_is_named_and_spoils_no_later_one(change, cause):
    states = JointStates(CELL, "/joint_states")
    states.take(100.0, GOOD._replace(stamp=99.99))
    with pytest.raises(PacketError, match=cause):
        states.take(100.079, GOOD._replace(**change))
    assert states.take(100.079, GOOD).position == GOOD.position


values = st.lists(st.floats(), max_size=8) | st.lists(st.floats(-7, 7), min_size=6, max_size=6)
names = st.permutations(NAMES) | st.lists(st.sampled_from([*NAMES, ""]), max_size=8)


@given(st.builds(State, st.floats() | st.just(100.0), names, values, values, values))
def test_any_state_is_refused_or_put_in_order(state):
    try:
        taken = JointStates(CELL, "/joint_states").take(100.0, state)
    except PacketError:
        return
    assert taken.position == [state.position[state.names.index(name)] for name in NAMES]
    assert len(taken.velocity) in (0, 6)
    assert np.isfinite([taken.stamp, *taken.position, *taken.velocity]).all()


@pytest.mark.parametrize("velocity", [[], [math.nan] * 7])
def test_shuffled_joints_are_taken_with_a_grippers_and_without_velocities(velocity):
    names, position = ["finger", *reversed(NAMES)], [9.0, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0]
    state = State(100.0, names, position, velocity, [])
    taken = JointStates(CELL, "/joint_states").take(100.0, state)
    assert (taken.position, len(taken.velocity)) == ([0.0, 0.1, 0.2, 0.3, 0.4, 0.5], 0)


def test_each_side_topic_must_be_there_sound_and_fresh():
    settings = {"wrench_topics": ["/w"], "speed_topic": "/s", "running_topic": "/r"}
    cell = cell_with(force={}, speed_unit="fraction", **settings)
    side = SideTopics(cell, topics_of(hookup(cell, "/cell")))
    assert "latched Bool" in side.halt(0.0)
    side.running = True
    side.take_wrench(0.0, 0, 0.0, [math.nan] * 6)
    assert "/w is not finite" in side.halt(0.0)
    side.take_wrench(0.0, 0, 0.0, [1.0] * 6)
    side.take_speed(0.0, 50.0)
    assert "check 'speed_unit'" in side.halt(0.0)
    side.take_speed(0.0, 0.5)
    assert (side.halt(0.0), side.speed, side.flange) == ("", 0.5, [1.0] * 6)
    assert "nothing fresh comes on /w" in side.halt(0.2)
    side.take_wrench(1.0, 0, 1.0, [1.0] * 6)
    assert "nothing fresh comes on /s" in side.halt(1.0)


@pytest.mark.parametrize(("period", "verdict"), [(0.002, "ok"), (0.04, "warning"), (0.1, "failed")])
def test_the_doctor_judges_the_rate(period, verdict):
    heard = [(t + 0.001, GOOD._replace(stamp=t)) for t in 100 + period * np.arange(10)]
    finding = doctor.judge_states(CELL, "/joint_states", heard)
    assert (finding.verdict, finding.found.split(",")[0]) == (verdict, f"{1 / period:.0f} Hz")


@given(st.integers(0, 2**32))
def test_every_trajectory_ends_within_the_limits_however_hard_the_gate_must_brake(seed):
    """Some joints run at their limits with just the room that the gate demands."""
    limits, dt, random = CELL.limits, CELL.robot.period, np.random.default_rng(seed)
    speed = random.uniform(-1, 1, 6) * limits.velocity
    ramp = np.cumsum(np.linspace(0, speed, 60) * dt, axis=0)
    room = speed * np.abs(speed) / (4 * limits.acceleration)
    last = np.where(speed > 0, limits.upper, limits.lower) - room
    commands = ramp - ramp[-1] + last * random.integers(0, 2, 6)
    flow = stream.Stream(CELL, 0, commands[0].tolist())
    assert all(flow.add(slot, q.tolist()) for slot, q in enumerate(commands[1:], 1))
    times, positions, speeds, *_ = zip(*flow.path(0.0).points, strict=True)
    curve = BPoly.from_derivatives(times, np.stack([positions, speeds], axis=1))
    at = np.linspace(times[0], times[-1], 400)
    assert not any(speeds[-1])
    assert (np.abs(curve(at, 2)) <= 2.05 * limits.acceleration).all()
    assert ((limits.lower - 1e-3 <= curve(at)) & (curve(at) <= limits.upper + 1e-3)).all()


def test_a_stream_takes_no_jump_and_no_gap_in_a_motion():
    flow = stream.Stream(CELL, 0, [0.0] * 6)
    assert not flow.add(1, [0.001] * 6)
    assert not flow.add(1, [math.nan] * 6)
    assert flow.add(5, [0.0005] * 6)
    assert not flow.add(5, [0.001] * 6)
    assert not flow.add(7, [0.001] * 6)


END = Point(1.0, [1.0, 2.0], [0.0, 0.0])
MEASURED = Point(0.0, [0.5, 0.5], [0.0, 0.0])


@pytest.mark.parametrize(
    ("path", "refusal"),
    [
        (Path(0.0, ["a"], [Point(1.0, [1.0])]), "its joints"),
        (Path(0.0, ["a", "c"], [END]), "its joints"),
        (Path(0.0, ["a", "b"], []), "no points"),
        (Path(0.0, ["a", "b"], [END._replace(velocity=[0.0, 1e-6])]), "not zero"),
        (Path(8.9, ["a", "b"], [END]), "in the past"),
        (Path(0.0, ["a", "b"], [END, END]), "do not rise"),
        (Path(0.0, ["a", "b"], [END._replace(position=[])]), "too few"),
        (Path(0.0, ["a", "b"], [END._replace(effort=[1.0, 1.0])]), "efforts"),
    ],
)
def test_the_stand_in_rejects_what_the_controller_does(path, refusal):
    controller = TrajectoryController("ab", [0.0, 0.0])
    assert refusal in controller.take(10.0, path)
    assert controller.sample(10.0, 0.5, MEASURED).tolist() == [0.0, 0.0]


@pytest.mark.parametrize("given_fields", [1, 2, 3])
def test_the_stand_in_joins_a_spline_at_the_time_of_its_stamp(given_fields):
    knots = np.random.default_rng(0).normal(size=(3, given_fields, 2))
    knots[-1, 1:] = 0.0
    points = [Point(t, *knot.tolist()) for t, knot in zip([0, 0.7, 2], knots, strict=True)]
    controller, curve = (
        TrajectoryController("ab", [0, 0]),
        BPoly.from_derivatives([0, 0.7, 2], knots),
    )
    assert controller.take(10.0, Path(9.6, ["b", "a"], points)) == ""
    for time in (0.4, 0.69, 1.5, 3.0):
        assert controller.sample(9.6 + time, 0.0, MEASURED)[::-1] == pytest.approx(
            curve(min(time, 2))
        )


def test_the_stand_in_goes_to_a_first_point_from_the_measured_joints():
    controller = TrajectoryController("ab", [0.0, 0.0])
    controller.take(10.0, Path(0.0, ["a", "b"], [END]))
    assert controller.sample(10.0, 0.5, MEASURED) == pytest.approx([0.75, 1.25])
