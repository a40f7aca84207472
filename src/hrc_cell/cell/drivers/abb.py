"""What the `egm` and `rapid` groups of an arm share."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import field_validator

from hrc_cell.cell.drivers.base import DriverSettings, Port
from hrc_cell.errors import InputError
from hrc_cell.robot.description import Robot
from hrc_cell.settings import Number, setting

if TYPE_CHECKING:
    from hrc_cell.cell.arms import Arm

SIDES = ("left", "right")


class Abb(DriverSettings):
    """A YuMi's controller."""

    usual_robot: ClassVar[str] = "yumi"
    period: ClassVar[float]

    web_user: str = setting(
        "Default User",
        pattern=r"^[A-Za-z0-9][\w .-]{0,63}$",
        doc="For Robot Web Services. The password is the environment's HRC_ABB_PASSWORD.",
    )
    web_port: Port = setting(80, doc="Of Robot Web Services. On loopback, 80 stands for 8080.")
    web_timeout: Number = setting(
        2.0, unit="s", ge=0.1, le=60, doc="How long one of its answers may take."
    )
    torque_port: Port = setting(6513, doc="The TCP port in HrcTorques.mod.")
    torque_order: Literal["physical", "numbered"] = setting(
        "physical", doc="Whether GetMotorTorque counts the axes 1, 2, 7, 3, 4, 5, 6 or 1 to 7."
    )
    torque_scale: list[Number] | None = setting(
        None,
        min_length=7,
        max_length=7,
        doc="Joint torque for each Nm that GetMotorTorque gives, with its sign, from shoulder to "
        "wrist. A real arm needs it to sense force.",
    )

    @field_validator("torque_scale")
    @classmethod
    def _could_be_gears(cls, scale: list[float] | None) -> list[float] | None:
        if not all(0.01 <= abs(factor) <= 1000 for factor in scale or ()):
            raise ValueError("each factor should be from 0.01 to 1000, with either sign")
        return scale

    def adapt(self, robot: Robot, arm: "Arm") -> Robot:
        """The robot must have a YuMi's joints."""
        arms = {chain.name: len(chain.joints) for chain in robot.chains}
        if arms != dict.fromkeys(SIDES, 7) or len(robot.joints) != 14:
            raise InputError(
                f"it is for a YuMi, with the arms left and right of 7 joints each, and "
                f"{robot.name} is none. Use the robot yumi."
            )
        if arm.force is not None:
            if arm.wrench_source(robot) != "motor_torque":
                raise InputError("it reads only motor torques. Set 'force.source: motor_torque'.")
            if self.torque_scale is None and arm.robot_ip and not arm.simulated:
                raise InputError(
                    f"'force' needs '{arm.driver}.torque_scale' on a real arm; docs/arms/egm.md "
                    "says how to find it."
                )
        return replace(robot, period=self.period, torque_control=False)
