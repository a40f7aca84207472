"""The iiwa in torque control."""

import numpy as np
import pytest
from pinocchio import log3

from cells import changed, move
from forces import SKEWED, STEEL, Bench
from hrc_cell.control.translate import Translator
from hrc_cell.errors import InputError
from hrc_cell.resources import config_dir
from hrc_cell.robot.frames import transform
from hrc_cell.servo.requests import UseTorque
from hrc_cell.sim.force_rig import below


@pytest.fixture
def arm():
    return Bench("iiwa14", tool=SKEWED)


def test_impedance_has_its_stiffness_on_all_six_axes():
    arm = Bench("iiwa14", tool=SKEWED, friction=0.002)
    stiffness, push = np.array([800, 1500, 3000, 40, 60, 100]), np.array([20, -25, 30, 2, -2.5, 3])
    start = arm.mode("impedance", stiffness=stiffness.tolist()).pose
    arm.tool.push[:] = push
    end = arm.run(2.5).pose
    moved = np.r_[end[:3, 3] - start[:3, 3], log3(end[:3, :3] @ start[:3, :3].T)]
    assert moved == pytest.approx(push / stiffness, rel=0.1)
    assert arm.cell.servo.gate.torque


def test_the_elbow_gives_way_and_returns_without_moving_the_tool(arm):
    arm.mode("impedance", stiffness=[3000, 100], null_stiffness=20)
    robot, start = arm.cell.physics.controller, arm.pose
    jacobian = arm.motion.law.jacobian.copy()
    spare = np.linalg.svd(jacobian)[2][-1]
    home = robot.position
    elbow = robot.data.body("lbr_link_4")
    elbow.xfrc_applied[1] = 25
    arm.run(1.5)
    swung = abs((robot.position - home) @ spare)
    elbow.xfrc_applied[1] = 0
    assert swung > 0.05
    assert np.abs(arm.pose[:3, 3] - start[:3, 3]).max() < 0.006
    assert abs((arm.run(2.0).cell.physics.controller.position - home) @ spare) < 0.25 * swung


@pytest.mark.parametrize("delay", [0.002, 0.02])
def test_impedance_presses_on_steel_and_a_stop_takes_the_force_off(delay):
    arm = Bench("iiwa14", workpieces=[below(0.002, stiffness=STEEL)], delay=delay)
    goal = transform((0, 0, -0.012)) @ arm.pose
    arm.mode("impedance", stiffness=[2000, 100], max_speed=0.01).run(2.5, pose=goal)
    assert arm.last(0.5) == pytest.approx(20, abs=2)
    arm.intrude()
    arm.run(0.6, pose=goal)
    assert arm.stands(pose=goal)
    assert arm.last(0.2).max() < 5
    arm.intrude(False)
    assert arm.run(3.0, pose=goal).last(0.3) == pytest.approx(20, abs=2)


def test_a_latch_in_motion_damps_the_arm_and_holds_it(arm):
    arm.mode("impedance", max_speed=0.2).run(0.8, twist=[0, 0.2, 0, 0, 0, 0])
    at = arm.pose[1, 3]
    arm.cell.silenced.add("permits")
    assert "permit ran out" in arm.run(0.6, twist=[0, 0.2, 0, 0, 0, 0]).ending
    arm.tool.push[1] = 20
    assert arm.stands()
    assert arm.pose[1, 3] - at < 0.045
    arm.cell.silenced.clear()
    arm.cell.reset()


def test_a_hard_shove_cannot_make_the_joints_too_fast(arm):
    arm.mode("impedance", stiffness=[0, 0], max_travel=0.3)
    arm.tool.push[1], fastest = 90, []
    robot = arm.cell.physics.controller
    arm.run(
        2.0, until=lambda: fastest.append(np.abs(robot.velocity / arm.cell.cell.limits.velocity))
    )
    assert np.max(fastest) < 1.0
    assert arm.ending
    assert arm.stands()


@pytest.mark.parametrize("wrench", [[0, 60, 0, 0, 0, 0], [0, 0, 0, 0, 0, 8]])
def test_a_target_wrench_that_meets_nothing_does_not_fling_the_tool(arm, wrench):
    arm.mode("impedance", stiffness=[0, 0]).run(1.0, wrench=wrench)
    assert "speed limit" in arm.ending
    assert np.ptp(arm.places, axis=0).max() < 0.03
    assert arm.stands()


def test_a_target_wrench_presses_on_steel():
    arm = Bench("iiwa14", workpieces=[below(0.001, stiffness=STEEL)])
    assert arm.mode("impedance").run(1.5, wrench=[0, 0, -20, 0, 0, 0]).ending is None
    assert arm.last(0.3) == pytest.approx(20, abs=2)


def test_the_model_follows_a_trajectory_more_closely_than_the_lagging_servo():
    errors = {}
    for by_torque in (False, True):
        arm = Bench("iiwa14", mass_error=0.1)
        arm.cell.send(UseTorque(by_torque))
        robot, model, seen = arm.cell.physics.controller, arm.cell.cell.robot, []
        arm.goal = arm.cell.start(move(model.joints, model.home - 0.4, times=[1.5]))
        arm.run(2.0, until=lambda: seen.append(robot.position - arm.cell.servo.gate.position))  # noqa: B023
        errors[by_torque] = np.abs(seen).max()
        assert arm.ending == ""
        assert arm.stands()
        assert robot.position == pytest.approx(model.home - 0.4, abs=2e-4)
    assert errors[True] < errors[False] / 3


@pytest.mark.parametrize(("torque", "words"), [(np.nan, "nan"), (500, "500"), (15, "jump")])
def test_the_gate_refuses_a_wrong_torque(arm, torque, words):
    arm.mode("impedance").run(0.1)
    law = arm.motion._impedance
    law.step = lambda *_: law.torque.fill(torque)
    arm.run(0.05)
    assert "the gate refused" in arm.cell.servo.reason
    assert words in arm.cell.servo.reason
    assert arm.stands()


def test_two_arms_get_no_torque_mode(tmp_path):
    robots = config_dir() / "robots"
    text = (robots / "yumi.yaml").read_text().replace("urdf: ", f"urdf: {robots}/")
    (file := tmp_path / "two.yaml").write_text(f"{text}torque_control: true\n")
    cell = changed("force_bench", robot="yumi", arms__0__robot=str(file))
    for mode in ("impedance", "model_based"):
        with pytest.raises(InputError, match="one arm"):
            Translator(cell, cell.limbs[0]).check(mode)
