"""The wrench from each source: frame, point, sign, weight, zeroing and faults."""

import math

import numpy as np
import pytest

from cells import move
from forces import SKEWED, Bench
from hrc_cell.control.translate import Translator
from hrc_cell.robot.frames import wrench_transform
from hrc_cell.sim.force_rig import below, bench

COUPLING = {"version": 1, "matrix": (np.eye(6) * 40 + np.arange(36).reshape(6, 6) % 5).tolist()}
MOUNT = {"xyz": (0.01, 0.0, 0.02), "rpy": (0, 0, 2.0)}
HEAVY = {"mass": 2.0, "centre": (0.05, -0.03, 0.08)}
QUIET = {"torque_noise": 1e-5, "motor_noise": 1e-5}


def turn_the_wrist(arm):
    robot = arm.cell.cell.robot
    arm.cell.start(
        move(robot.joints[3:6], robot.home[3:6] + np.array([0.7, -0.6, -0.9]), times=[1.2])
    )
    return arm.run(2.0)


@pytest.mark.parametrize(
    ("robot", "settings"),
    [
        ("ur10e", {}),
        ("ur10e", {"sensor": {"pose": MOUNT, "reads": "by_tool", "coupling": COUPLING}}),
        ("iiwa14", {}),
        ("iiwa14", {"observer": "newton_euler"}),
        ("yumi", {}),
        ("kr6", {"observer": "newton_euler"}),
    ],
)
def test_a_push_on_each_axis_reads_at_the_tool_point_in_its_axes(robot, settings):
    force = {key: settings[key] for key in settings.keys() & {"observer"}}
    tool = SKEWED | {key: settings[key] for key in settings.keys() & {"sensor"}}
    arm = Bench(robot, force=force, tool=tool, friction=0.0, force_sensor=QUIET)
    for push in np.diag([10, 10, 10, 1, 1, 1.0]):
        arm.tool.push[:] = (push.reshape(2, 3) @ arm.pose[:3, :3].T).ravel()
        seen = []
        arm.run(0.3).run(0.1, until=lambda: seen.append(arm.sensing.wrench))  # noqa: B023
        assert (np.mean(seen, axis=0) - push) * [1, 1, 1, 10, 10, 10] == pytest.approx(0, abs=0.3)


def test_the_flange_sensor_agrees_with_statics_by_hand():
    """The flange points down; a push along the world's x acts 0.1 m below it."""
    arm = Bench(force_sensor={"noise": 0.001, "bias": 0.0})
    arm.tool.push[0] = 10
    axes = arm.run(0.3).pose[:3, :3]
    force, torque = arm.sensing.raw.reshape(2, 3) @ axes.T
    assert force == pytest.approx([10, 0, -0.3 * 9.81], abs=0.02)
    assert torque == pytest.approx([0, -1, 0], abs=0.01)


def test_the_simulated_sensor_has_bias_drift_and_noise():
    def readings(**flaws):
        arm, seen = Bench(force_sensor={"noise": 0.001, "bias": 0.0, "drift": 0.0} | flaws), []
        arm.run(0.6, until=lambda: seen.append(arm.cell.reading.flange[:3]))
        return np.array(seen)

    ideal = readings()
    assert (readings(noise=0.2) - ideal).std() == pytest.approx(0.2, rel=0.1)
    biased = readings(bias=5.0) - ideal
    assert np.linalg.norm(biased.mean(axis=0)) > 1 > 100 * biased.std(axis=0).max()
    drifted = readings(drift=3.0) - ideal
    assert np.abs(drifted[-1] - drifted[0]) == pytest.approx(3.0 * 0.6 / 60, abs=0.005)


def test_a_target_wrench_is_turned_and_shifted_to_the_tool_point():
    cell = bench(tool=SKEWED)
    translator, q = Translator(cell, cell.limbs[0], "a"), cell.robot.home
    wrench = np.array([1.0, -2, 3, 0.4, 0.5, -0.6])
    on_flange = wrench_transform(cell.limbs[0].tool.tcp.matrix) @ wrench
    in_world = (wrench.reshape(2, 3) @ translator.tool_pose(q)[:3, :3].T).ravel()
    for frame, values in (("arm_tcp", wrench), ("a/tool0", on_flange), ("world", in_world)):
        assert translator.target("wrench", frame, values, q) == pytest.approx(in_world)


@pytest.mark.parametrize(
    ("robot", "tool"),
    [("ur10e", {}), ("ur10e", {"sensor": {"compensated": True, "pose": MOUNT}}), ("iiwa14", {})],
)
def test_a_known_weight_is_taken_out_once_in_any_orientation(robot, tool):
    arm = Bench(robot, tool=SKEWED | tool | {"payload": {"version": 1, **HEAVY}})
    assert turn_the_wrist(arm).sensing.resting < 0.5


def test_an_unknown_weight_is_not_zeroed_away():
    arm = turn_the_wrist(Bench(payload=HEAVY))
    assert "hrc identify payload" in arm.cell.zero()


def test_zeroing_takes_drift_away_and_is_refused_in_contact_and_in_motion():
    arm = Bench(force_sensor={"drift": 1.0, "bias": 10.0}).run(8.0)
    assert arm.sensing.resting > 0.15
    assert arm.cell.zero() == ""
    arm.tool.push[2] = 4
    assert "faster than a sensor drifts" in arm.run(3.0).cell.zero()
    arm.tool.push[2] = 0
    assert "at rest" in arm.run(0.5).mode("admittance").cell.zero()


def test_confidence_falls_towards_a_singularity_and_ends_a_force_mode():
    arm = Bench("iiwa14")
    assert arm.sensing.confidence == 1.0
    arm.cell.start(move(["lbr_A4"], [-0.02], times=[2]))
    seen = []
    arm.run(2.8, until=lambda: seen.append(arm.sensing.confidence))
    assert np.diff(seen).max() < 1e-3
    assert seen[-1] < 0.1
    assert np.isfinite(arm.sensing.wrench).all()
    assert arm.mode("admittance").run(0.1).ending
    assert arm.stands()


@pytest.mark.parametrize(
    ("signals", "words"), [((), "missing"), ([math.nan] * 6, "not finite"), (None, "frozen")]
)
def test_a_sensor_that_fails_latches_and_blocks_the_reset(signals, words):
    arm = Bench(workpieces=[below(0.05)]).mode("hybrid", force_axes=["z"])
    arm.run(0.3, wrench=[0, 0, -10, 0, 0, 0])
    stuck = arm.cell.reading.flange if signals is None else signals
    arm.cell.tamper = lambda reading: reading._replace(flange=stuck)
    arm.run(0.3, wrench=[0, 0, -10, 0, 0, 0])
    assert words in arm.cell.servo.reason
    assert words in arm.cell.servo.trouble
    assert arm.stands()


def test_the_cells_force_limit_stops_a_trajectory_and_lets_the_arm_back_out():
    arm = Bench(workpieces=[below(0.002)], force={"limit": 30})
    robot = arm.cell.cell.robot
    arm.cell.start(move(robot.joints[1:2], robot.home[1:2] + 0.03, times=[2]))
    arm.run(2.0)
    assert "above the cell's limit" in arm.cell.servo.reason
    assert 30 < arm.last(0.1).max() < 70
    arm.cell.reset()
    arm.goal = arm.cell.start(move(robot.joints, robot.home, times=[1]))
    assert arm.run(1.3).ending == ""
