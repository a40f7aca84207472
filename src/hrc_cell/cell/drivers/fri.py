"""The `fri` group of an arm."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from hrc_cell.cell.drivers.base import DriverSettings, Port
from hrc_cell.errors import InputError
from hrc_cell.robot.description import Robot
from hrc_cell.settings import Count, Number, setting

if TYPE_CHECKING:
    from hrc_cell.cell.arms import Arm

JOINTS = 7
_MOST_SIGNALS = 10
_LONGEST_CYCLE = {"position": 0.01, "torque": 0.005}
_INERTIA = (4.5, 5.6, 2.1, 2.1, 0.9, 0.34, 0.32)
"""kg m^2 about each joint of the shipped iiwa 14 in its home pose, with the rotors."""
_SLOWEST_SPRING = 12.0
"""rad/s"""
Signal = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+\.[A-Za-z0-9_]+$", max_length=63)]
Stiffness = Annotated[Number, Field(gt=0, le=5000)]


class Fri(DriverSettings):
    """KUKA's Fast Robot Interface. The application on the cabinet must have the same values."""

    usual_robot: ClassVar[str] = "iiwa14"

    port: Port = setting(30200, doc="The UDP port on this machine that the cabinet sends to.")
    session: Literal["position", "torque"] = setting(
        "position", doc="The command mode. `impedance` and `model_based` need torque."
    )
    send_period: Number = setting(
        0.005, unit="s", ge=0.001, le=0.01, doc="Between the cabinet's messages, in whole ms."
    )
    multiplier: Count = setting(
        1, ge=1, le=10, doc="One message in this many is answered, and begins a cycle of the servo."
    )
    stiffness: list[Stiffness] = setting(
        [1700, 2000, 800, 800, 340, 130, 120],
        unit="N m/rad",
        min_length=JOINTS,
        max_length=JOINTS,
        doc="Of the cabinet's joint impedance in a torque session.",
    )
    damping: Number = setting(0.7, ge=0.5, le=1, doc="Its damping ratio.")
    inputs: list[Signal] = setting(
        [], max_length=_MOST_SIGNALS, doc="Those that the application registers, as Group.Name."
    )
    outputs: list[Signal] = setting([], max_length=_MOST_SIGNALS, doc="Likewise.")
    stand_in_version: Literal["v1", "v2.5", "v2.7"] = setting(
        "v1", doc="The FRI that the stand-in speaks. The driver answers in whichever it hears."
    )

    @property
    def period(self) -> float:
        """Of the servo, in s."""
        return round(self.send_period * self.multiplier, 3)

    @property
    def lags(self) -> list[float]:
        """The s by which each joint trails a moving set point, in a torque session."""
        return [2 * self.damping / rate + 2 * self.period for rate in self._rates()]

    @property
    def least_lag(self) -> float:
        """An arm that is stretched out, with a load, trails by more than `lags`."""
        return round(2 * max(self.lags), 2) if self.session == "torque" else 0.0

    @property
    def least_delay(self) -> float:
        """The springs take four time constants to settle."""
        settling = 4 / (self.damping * min(self._rates()))
        return round(0.1 + settling, 2) if self.session == "torque" else 0.0

    def adapt(self, robot: Robot, arm: "Arm") -> Robot:
        """It takes torques only in a torque session."""
        if len(robot.joints) != JOINTS or len(robot.chains) != 1:
            raise InputError(f"FRI drives one arm of seven joints, and {robot.name} is none.")
        if (source := arm.wrench_source(robot)) in ("flange_sensor", "motor_torque"):
            raise InputError(
                f"FRI carries no {source}. Set 'force.source' to external_torque or joint_torque."
            )
        torques = robot.torque_control and self.session == "torque"
        return replace(robot, period=self.period, torque_control=torques)

    def _rates(self) -> list[float]:
        return [math.sqrt(k / m) for k, m in zip(self.stiffness, _INERTIA, strict=True)]

    @model_validator(mode="after")
    def _suits_the_cabinet(self) -> Self:
        if abs(self.send_period - round(self.send_period, 3)) > 1e-9:
            raise ValueError("'send_period' should be a whole number of ms, such as 0.005")
        if self.period > (longest := _LONGEST_CYCLE[self.session]):
            raise ValueError(
                f"'send_period' times 'multiplier' should be at most {longest:g} s in a "
                f"{self.session} session"
            )
        if min(self._rates()) < _SLOWEST_SPRING:
            least = ", ".join(str(math.ceil(m * _SLOWEST_SPRING**2)) for m in _INERTIA)
            raise ValueError(f"'stiffness' should be at least [{least}], or it holds no position")
        signals = self.inputs + self.outputs
        if len(signals) > _MOST_SIGNALS or len(set(signals)) < len(signals):
            raise ValueError(f"FRI carries at most {_MOST_SIGNALS} signals, each named once")
        return self
