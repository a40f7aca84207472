"""The Cartesian modes in closed loop, judged by the simulator's ground truth."""

import json
import sys
from itertools import permutations

import numpy as np
import pinocchio as pin
import pytest
from numba.core.dispatcher import Dispatcher

from cells import changed, move, walk
from forces import SKEWED, STEEL, Bench
from hrc_cell.control.requests import FollowSurface, Mode, MoveUntilContact
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import transform
from hrc_cell.servo.core import ServoCore
from hrc_cell.servo.requests import Cancel, Progress, Retune, Target
from hrc_cell.sim.force_rig import below
from hrc_cell.sim.people import VISITOR

DOWN = [0, 0, -10, 0, 0, 0]


def difference(before, after):
    return np.r_[after[:3, 3] - before[:3, 3], pin.log3(after[:3, :3] @ before[:3, :3].T)]


@pytest.mark.parametrize("robot", ["ur10e", "kr6", "iiwa14", "yumi"])
def test_a_twist_moves_the_tool_point_straight(robot):
    arm, twist = Bench(robot, tool=SKEWED).mode("twist"), np.array([3, -2, 4, 10, -5, 8]) / 100
    start = arm.pose
    arm.run(1.0, twist=twist).run(0.6, twist=0 * twist)
    assert difference(start, arm.pose) == pytest.approx(twist, abs=5e-4)
    assert arm.is_smooth()


def test_a_pose_is_reached_without_overshoot_and_a_far_one_is_refused():
    arm = Bench(tool=SKEWED).mode("pose")
    goal = arm.pose @ transform((0.05, 0.02, -0.03), (0.2, 0, 0.1))
    arm.run(1.8, pose=goal)
    assert difference(goal, arm.pose) == pytest.approx(np.zeros(6), abs=5e-5)
    assert np.diff(np.linalg.norm(arm.places - goal[:3, 3], axis=1)).max() < 5e-6
    arm.run(0.4, pose=goal @ transform((0.2, 0, 0)))
    assert "0.200 m" in arm.ending
    assert difference(goal, arm.pose) == pytest.approx(np.zeros(6), abs=5e-5)


@pytest.mark.parametrize(
    ("mode", "settings", "stream"),
    [
        ("twist", {}, {"twist": [0.05, 0, 0, 0, 0, 0]}),
        ("pose", {}, {"pose": transform((0.02, 0, 0))}),
        ("admittance", {}, {"wrench": DOWN}),
        ("hybrid", {"force_axes": ["z"]}, {"wrench": DOWN}),
    ],
)
def test_a_silent_stream_ends_its_mode_and_does_not_come_back(mode, settings, stream):
    arm = Bench().mode(mode, **settings)
    stream = {key: arm.pose @ value if key == "pose" else value for key, value in stream.items()}
    assert arm.run(0.4, **stream).motion.pace == 1.0
    arm.run(0.1)
    assert arm.ending or arm.motion.pace == 0.0
    assert "came for 100 ms" in arm.run(0.2).ending
    assert arm.stands(**stream)
    assert arm.is_smooth()


def test_a_target_that_is_not_finite_stops_the_arm():
    arm = Bench().mode("twist").run(0.2, twist=[0.05, 0, 0, 0, 0, 0])
    arm.cell.send(Target(arm.goal, "twist", [float("nan")] * 6))
    assert "not finite" in arm.run(0.2).ending
    assert arm.is_smooth()


def test_it_stops_short_of_a_singularity_on_its_line_and_backs_out():
    arm = Bench().mode("twist", max_speed=0.25, max_travel=2).run(4.5, twist=[0.25, 0, 0, 0, 0, 0])
    assert "singularity" in arm.motion.note
    assert arm.motion.pace < 0.02
    assert np.ptp(arm.places, axis=0)[1:].max() < 1e-3
    reach = arm.pose[0, 3]
    arm.run(0.6, twist=[-0.05, 0, 0, 0, 0, 0])
    assert reach - arm.pose[0, 3] > 0.015
    assert arm.is_smooth()


def test_it_stops_short_of_a_joints_limit_and_nothing_winds_up():
    arm = Bench("kr6").mode("twist", max_turn_rate=1.5, max_travel=2)
    arm.run(4.0, twist=[0, 0, 0, 0, 1.0, 0])
    assert "joint_a5 is near its limit" in arm.motion.note
    start = arm.pose
    arm.run(0.5, twist=[0, 0, 0, 0, -0.3, 0]).run(0.5, twist=[0] * 6)
    assert difference(start, arm.pose)[4] < -0.08
    assert arm.is_smooth()


def test_a_stream_stops_short_of_an_occupied_station():
    cell = changed("stations", arms__0__force={})
    arm = Bench(cell=cell).mode("twist", max_speed=0.25, max_travel=3)
    station = cell.settings.stations[0]
    place = np.mean(station.area, axis=0)
    arm.cell.devices.force({g.name: False for g in cell.settings.safety.guards if g.station})
    arm.run(4.0, twist=[*(0.25 * place / np.linalg.norm(place)), 0, 0, 0, 0])
    assert "which is occupied" in arm.motion.note
    assert arm.motion.pace < 0.1
    assert arm.is_smooth()


def test_a_stream_slows_and_pauses_for_a_person():
    arm = Bench(cell=changed("open_floor", arms__0__force={}))
    arm.mode("twist", max_speed=0.25, max_turn_rate=1.5)
    arm.cell.physics.walk(VISITOR, walk((4.9, 0), (2.0, 0), speed=1.2))
    arm.run(3.0, twist=lambda t: [0, 0.25 * np.cos(3 * t), 0, 0, 0, 1.4 * np.cos(3 * t)])
    assert "speed" in arm.notes
    assert arm.stands(twist=[0, 0.25, 0, 0, 0, 0])
    assert arm.ending is None
    assert arm.is_smooth()


@pytest.mark.parametrize("frame", ["world", "arm_tcp"])
def test_admittance_has_its_stiffness_along_and_about_each_axis_of_the_task_frame(frame):
    stiffness = np.array([1000, 2000, 4000, 30, 45, 60])
    arm = Bench(tool=SKEWED)
    offset = {"rpy": (0.3, 0.2, -0.6)}
    start = arm.pose
    axes = (start if frame == "arm_tcp" else np.eye(4))[:3, :3] @ transform(**offset)[:3, :3]
    arm.mode("admittance", frame_id=frame, offset=offset, stiffness=stiffness.tolist())
    push = np.array([8, -10, 12, 0.6, -0.7, 0.8])
    arm.tool.push[:] = (push.reshape(2, 3) @ axes.T).ravel()
    moved = (difference(start, arm.run(1.5).pose).reshape(2, 3) @ axes).ravel()
    assert moved == pytest.approx(push / stiffness, rel=0.06)
    arm.tool.push[:] = 0
    assert difference(start, arm.run(1.5).pose) == pytest.approx(np.zeros(6), abs=1e-4)


def test_admittance_has_its_mass_and_damping():
    arm = Bench().mode("admittance", mass=[40, 1], damping=[200, 5], stiffness=[0, 0])
    arm.tool.push[0] = 10
    speed = np.gradient(np.array(arm.run(1.6).places)[:, 0], arm.dt)
    assert speed[-50:].mean() == pytest.approx(10 / 200, rel=0.03)
    assert np.argmax(speed > 0.632 * 10 / 200) * arm.dt == pytest.approx(40 / 200 + 0.04, abs=0.02)


@pytest.mark.parametrize("delay", [0.002, 0.02])
def test_admittance_settles_on_steel(delay):
    arm = Bench(workpieces=[below(0.001, stiffness=STEEL)], delay=delay)
    arm.mode("admittance", stiffness=[0, 20], max_speed=0.008).run(3.0, wrench=DOWN)
    assert arm.last(1.0) == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize(("robot", "mode"), [("ur10e", "admittance"), ("iiwa14", "impedance")])
def test_a_large_resting_wrench_refuses_a_mode_that_would_move_by_it(robot, mode):
    arm = Bench(robot)
    arm.tool.push[0] = 6
    assert "resting wrench" in arm.run(0.3).mode(mode).ending
    assert arm.stands()


def test_an_untouched_tool_stays_put_through_a_minutes_drift():
    """The sensor drifts 20 times as fast as it usually does, for 3 s."""
    arm = Bench(force_sensor={"drift": 4.0}).mode("admittance", stiffness=[0, 0]).run(3.0)
    assert (arm.ending, arm.motion.pace) == (None, 1.0)
    assert np.ptp(arm.places, axis=0).max() < 1e-4


@pytest.mark.parametrize(
    "task", [MoveUntilContact(), FollowSurface(path=[(0.002, 0, 0)])], ids=["pressed", "lifted"]
)
def test_a_task_excuses_no_more_wrench_than_it_has_left(task):
    arm = Bench(workpieces=[below(0.001)])
    assert arm.finish(task) == ""
    arm.tool.push[0] = 15
    assert "resting wrench" in arm.run(0.3).mode("admittance").ending


def test_a_stop_does_not_give_way_to_a_weight_that_was_there_before():
    arm = Bench()
    arm.tool.push[2] = -6
    arm.run(0.5).mode("pose").cell.send(Cancel(arm.goal))
    assert arm.run(0.6).ending == "cancelled"
    assert np.ptp(arm.commands, axis=0).max() < 1e-6


def test_a_stop_still_gives_way_to_a_contact_on_top_of_that_weight():
    arm = Bench(workpieces=[below(0.001)])
    arm.tool.push[2] = -4
    arm.run(0.5).mode("twist", max_force=40).run(1.5, twist=[0, 0, -0.005, 0, 0, 0])
    assert "max_force" in arm.ending
    assert arm.last(0.1).max() < 10


def test_the_limits_hold_at_the_tool_point_when_the_task_frame_is_far_from_it():
    frame = {"frame_id": "arm_tcp", "offset": {"xyz": (0, 0, 1)}, "stiffness": [5000, 0]}
    arm = Bench().mode("admittance", max_travel=0.02, max_speed=0.05, **frame)
    arm.tool.push[0] = 10
    assert "max_travel" in arm.run(1.0).ending
    assert np.ptp(arm.places, axis=0).max() < 0.035
    assert np.abs(np.diff(arm.places, axis=0)).max() / arm.dt < 0.055


def test_a_mode_that_brakes_for_good_says_so():
    arm = Bench().mode("twist").run(0.3, twist=[0.1, 0, 0, 0, 0, 0])
    arm.run(0.5)
    assert [e.stage for e in arm.cell.events if isinstance(e, Progress)][-1] == "ending"


def test_gains_change_with_no_step():
    arm = Bench().mode("admittance", stiffness=[300, 20])
    arm.tool.push[0] = 15
    start = arm.pose[0, 3]
    arm.run(1.0)
    spec = arm.cell.translator().spec(
        Mode(mode="admittance", stiffness=[5000, 20]), arm.cell.cell.robot.home
    )
    arm.cell.send(Retune(arm.goal, spec))
    assert arm.run(2.0).pose[0, 3] - start == pytest.approx(15 / 5000, rel=0.1)
    assert arm.is_smooth()


def test_from_any_mode_to_any_other_the_arm_stays_where_it_is():
    arm = Bench("iiwa14")
    modes = {"pose": {}, "twist": {}, "admittance": {}, "impedance": {}}
    modes["hybrid"] = {"force_axes": ["z"]}
    for mode in [mode for pair in permutations(modes, 2) for mode in pair]:
        arm.mode(mode, **modes[mode]).run(0.1)
        assert arm.motion.pace == 1.0
        arm.cell.send(Cancel(arm.goal))
        assert arm.run(1, until=lambda: arm.ending).ending == "cancelled"
    assert np.ptp(arm.places, axis=0).max() < 2e-4
    assert arm.cell.servo.reason == ""


@pytest.mark.parametrize("mode", ["twist", "admittance", "impedance", "hybrid", "hand_guiding"])
def test_a_mode_begins_where_a_trajectory_ended_and_a_trajectory_where_it_ended(mode):
    arm = Bench("iiwa14")
    robot, settings = arm.cell.cell.robot, {"force_axes": ["z"] * (mode == "hybrid")}
    for change in (0.02, -0.02):
        before = arm.cell.servo.gate.position
        arm.goal = arm.cell.start(move(robot.joints, robot.home + change, times=[0.4]))
        assert arm.run(2 * arm.dt).commands[-1] == pytest.approx(before, abs=1e-4)
        assert arm.run(0.8).ending == ""
        arm.mode(mode, **settings).run(0.2).cell.send(Cancel(arm.goal))
        assert arm.run(1, until=lambda: arm.ending).ending == "cancelled"
        assert arm.cell.physics.controller.position == pytest.approx(robot.home + change, abs=5e-4)
    assert arm.cell.servo.reason == ""


def test_hybrid_holds_a_force_and_a_line_in_a_tilted_frame():
    tilt = (0.0, 0.4, 0.0)
    piece = below(0.002, stiffness=2e5) | {"pose": {"xyz": (0, 0, -0.002), "rpy": tilt}}
    arm = Bench(tool=SKEWED, workpieces=[piece]).mode(
        "hybrid", offset={"rpy": tilt}, force_axes=["z"]
    )
    x, _, z = transform(rpy=tilt)[:3, :3].T
    start, wrench = arm.pose, [*(-15 * z), 0, 0, 0]
    arm.run(1.0, wrench=wrench).run(2.0, wrench=wrench, twist=[*(0.02 * x), 0, 0, 0])
    assert arm.last(1.0) == pytest.approx(15, abs=0.75)
    assert difference(start, arm.pose)[:3] @ x == pytest.approx(0.039, abs=0.001)
    assert np.abs(difference(start, arm.pose)[3:]).max() < 1e-3
    assert 1e5 < arm.motion.law.stiffness < 4e5


def test_a_contact_that_rings_lowers_the_gains():
    """Nothing in the controller expects a sensor that is 60 ms late."""
    arm, late = Bench(workpieces=[below(0.001)]), []
    arm.cell.tamper = lambda now: late.append(now.flange) or now._replace(flange=late[-30:][0])
    arm.mode("hybrid", force_axes=["z"]).run(6.0, wrench=[0, 0, -20, 0, 0, 0])
    assert "rang" in arm.notes
    assert arm.last(1.0) == pytest.approx(20, abs=1)


def test_hand_guiding_needs_the_mode_and_the_enabling_switch():
    arm = Bench()
    arm.press("enabling_switch")
    arm.run(0.3)
    arm.tool.push[0] = 12
    assert arm.stands()
    arm.tool.push[0] = 0
    arm.press()
    arm.run(0.5).mode("hand_guiding", fixed_axes=["z"], max_speed=0.25)
    arm.tool.push[:3] = 12, 0, 12
    assert arm.stands()
    start = arm.pose
    arm.press("enabling_switch")
    arm.run(1.0)
    assert difference(start, arm.pose)[0] > 0.06
    assert abs(difference(start, arm.pose)[2]) < 1e-4
    arm.tool.push[:3] = -60, 0, 0
    assert np.abs(np.diff(arm.run(0.8).places, axis=0)).max() / arm.dt < 0.25
    arm.press()
    assert arm.run(0.4).stands()
    assert arm.is_smooth()


def test_a_tool_that_is_guided_into_steel_does_not_stay_jammed():
    arm = Bench(workpieces=[below(0.005, stiffness=STEEL)]).mode("hand_guiding")
    arm.press("enabling_switch")
    arm.run(0.3).tool.push[2] = -10
    assert "max_force" in arm.run(1.0).ending
    assert arm.last(0.1).max() < 15
    assert "gate" not in arm.cell.servo.reason


def test_the_enabling_switch_ends_any_other_mode():
    arm = Bench().mode("admittance")
    arm.press("enabling_switch")
    assert "guided by hand" in arm.run(0.3).ending


@pytest.mark.parametrize(
    ("robot", "request_", "words"),
    [
        ("ur10e", {"mode": "impedance"}, "takes no torque"),
        ("yumi", {"mode": "admittance"}, "hrc identify friction"),
        ("ur10e", {"mode": "pose", "frame_id": "wrld"}, "the nearest is 'world'"),
        ("ur10e", {"mode": "pose", "frame_id": "forearm_link"}, "neither fixed"),
        ("ur10e", {"mode": "pose", "stiffness": [1, 1]}, "no use for 'stiffness'"),
        ("ur10e", {"mode": "hybrid"}, "force_axes"),
        ("ur10e", {"mode": "admittance", "damping": [0, 0]}, "at least 20"),
        ("iiwa14", {"mode": "impedance", "stiffness": [1e4, 10]}, "at most 3000"),
    ],
)
def test_a_mode_that_the_arm_cannot_have_is_refused(robot, request_, words):
    with pytest.raises(InputError, match=words):
        Bench(robot).mode(**request_)


@pytest.mark.parametrize("mode", ["admittance", "impedance", "hybrid"])
def test_a_logged_state_goes_on_exactly(mode):
    arm = Bench("iiwa14", workpieces=[below(0.001)])
    arm.mode(mode, force_axes=["z"] * (mode == "hybrid")).run(0.6, wrench=DOWN)
    servo, copy = arm.cell.servo, ServoCore(arm.cell.servo.config, 1)
    copy.restore(json.loads(json.dumps(servo.state(), allow_nan=False)), {})
    step = servo.step

    def both(*inputs):
        events = step(*inputs)
        assert copy.step(*inputs) == events
        assert [*copy.gate.position, *copy.gate.torque] == pytest.approx(
            [*servo.gate.position, *servo.gate.torque], abs=1e-9
        )
        return events

    servo.step = both
    assert arm.run(0.3, wrench=DOWN).run(0.6).ending


@pytest.mark.parametrize("servo", ["model_based", "cascade"])
@pytest.mark.parametrize("robot", ["ur10e", "kr6", "iiwa14", "yumi"])
def test_both_joint_servos_follow_a_trajectory(robot, servo):
    arm = Bench(robot, joint_servo=servo)
    model = arm.cell.cell.robot
    arm.goal = arm.cell.start(move(model.joints, model.home - 0.2, times=[1.0]))
    assert arm.run(1.6).ending == ""
    assert arm.cell.physics.controller.position == pytest.approx(model.home - 0.2, abs=2e-4)


def test_nothing_is_compiled_once_the_servo_runs():
    arm = Bench("iiwa14", workpieces=[below(0.001)])
    modules = [module for name, module in sys.modules.items() if "hrc_cell.control." in name]
    laws = [law for m in modules for law in vars(m).values() if isinstance(law, Dispatcher)]
    before = [len(law.signatures) for law in laws]
    for mode in ("impedance", "admittance", "hybrid"):
        arm.mode(mode, force_axes=["z"] * (mode == "hybrid")).run(0.4, wrench=DOWN, pose=arm.pose)
        assert arm.run(0.6).ending
    assert [len(law.signatures) for law in laws] == before
    assert sum(before) >= 10


@pytest.mark.parametrize("axis", range(6))
def test_a_target_wrench_moves_a_free_tool_its_own_way(axis):
    arm, wrench = Bench(tool=SKEWED), np.diag([10, 10, 10, 1, 1, 1.0])[axis]
    start = arm.pose
    moved = difference(start, arm.mode("admittance").run(0.4, wrench=wrench).pose)
    assert moved[axis] > 0.005
    assert np.abs(np.delete(moved, axis)).max() < 0.1 * moved[axis]


def test_a_target_wrench_in_an_unknown_frame_is_refused():
    with pytest.raises(InputError, match="no frame 'nowhere'"):
        Bench().mode("admittance").run(0.1, frame="nowhere", wrench=DOWN)
