"""Fits a robot to its arm's settings. Errors speak of 'arms[0]', as if it were the only one."""

from dataclasses import replace

import numpy as np

from hrc_cell.cell.arms import Arm
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.robot.description import Robot


def at_home(arm: Arm, robot: Robot, source: str) -> Robot:
    """With the arm's `home`, if it has one."""
    if arm.home is None:
        return robot
    if problem := robot.limits.misfit(arm.home):
        raise InputError(f"{source}: 'arms[0].home' {problem}.")
    return replace(robot, home=np.array(arm.home, float))


def for_the_driver(settings: CellFile, robot: Robot, source: str) -> tuple[CellFile, Robot]:
    """The robot as its driver runs it, and the servo's times raised to what that driver needs."""
    arm = settings.arms[0]
    driver, servo = arm.driver_settings, arm.servo
    try:
        robot = driver.adapt(robot, arm)
    except InputError as error:
        raise InputError(f"{source}: the driver {arm.driver}: {error}") from error
    times = {
        "driver_delay": max(servo.driver_delay, driver.least_delay),
        "following_lag": max(servo.following_lag, driver.least_lag),
    }
    arm = arm.model_copy(update={"servo": servo.model_copy(update=times)})
    return settings.model_copy(update={"arms": [arm]}), robot


def check_force(arm: Arm, robot: Robot) -> None:
    """Raises `InputError` if the robot and its driver cannot sense force as the arm asks."""
    if arm.force is None:
        return
    if not arm.cartesian:
        raise InputError("'arms[0].force' needs 'arms[0].cartesian: true'. Leave one of them out.")
    if arm.force.source == "external_torque" and arm.driver not in ("sim", "fri"):
        raise InputError(
            f"'arms[0].force.source': the driver {arm.driver} reads no external torques. Use auto."
        )
    if arm.force.source in ("joint_torque", "external_torque") and robot.senses != "joint_torque":
        raise InputError(
            f"'arms[0].force.source': {robot.name} has no torque sensors in its joints. "
            "Use motor_torque or flange_sensor."
        )
    for joint in arm.force.dynamics.joints if arm.force.dynamics else ():
        if joint not in robot.joints:
            raise InputError(
                f"'arms[0].force.dynamics' is for a robot with the joint '{joint[:80]}', which "
                f"{robot.name} lacks. Run 'hrc identify friction' for this robot."
            )
