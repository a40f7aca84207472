"""The `rtde` group of an arm, and the file that `hrc robot calibration` writes."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from hrc_cell.cell.drivers.base import DriverSettings
from hrc_cell.cell.force import FlangeSensor, or_its_file
from hrc_cell.errors import InputError
from hrc_cell.robot.description import Robot
from hrc_cell.robot.ur_kinematics import Table, calibrated, nominal_table
from hrc_cell.settings import Number, Settings, setting

if TYPE_CHECKING:
    from hrc_cell.cell.arms import Arm

_Entry = Annotated[Number, Field(ge=-1e5, le=1e5)]
_Column = tuple[_Entry, _Entry, _Entry, _Entry, _Entry, _Entry]
_PERIODS = {"e": 0.002, "cb3": 0.008}


class Calibration(Settings):
    """One arm's own Denavit-Hartenberg table, as `hrc robot calibration` reads it."""

    version: Literal[1] = setting(doc="Version of this format: 1.")
    theta: _Column = setting(unit="rad", doc="For each joint from the base outwards, about z.")
    a: _Column = setting(unit="m", doc="Along x.")
    d: _Column = setting(unit="m", doc="Along z. Between parallel axes it can be hundreds.")
    alpha: _Column = setting(unit="rad", doc="About x.")

    @property
    def table(self) -> Table:
        """The figures."""
        return Table(self.theta, self.a, self.d, self.alpha)


CalibrationOrFile = Annotated[Calibration | None, or_its_file(Calibration, "calibration file")]


class Rtde(DriverSettings):
    """Universal Robots, through ur_rtde."""

    usual_robot: ClassVar[str] = "ur10e"

    series: Literal["auto", "e", "cb3"] = setting(
        "auto", doc="e runs at 500 Hz, cb3 at 125 Hz. `auto`: e if the robot has a flange sensor."
    )
    watchdog: Number = setting(
        0.1, unit="s", ge=0.06, le=0.2, doc="With no command for this long, the robot stops itself."
    )
    lookahead: Number = setting(
        0.03, unit="s", ge=0.03, le=0.2, doc="Of servoj. More is smoother, and lags more."
    )
    gain: Number = setting(2000.0, ge=100, le=2000, doc="Of servoj. Less is softer, and lags more.")
    calibration: CalibrationOrFile = setting(
        None, doc="A file from `hrc robot calibration`, or its content."
    )

    @property
    def least_delay(self) -> float:
        """An estimate of how long servoj takes to settle."""
        return 4 * self.lookahead

    @property
    def least_lag(self) -> float:
        """With room for the way there and back."""
        return 2 * self.lookahead + 0.04

    def series_of(self, robot: Robot) -> str:
        """Either e or cb3."""
        usual = "e" if robot.senses == "flange_sensor" else "cb3"
        return usual if self.series == "auto" else self.series

    def table(self, robot: Robot) -> Table:
        """The kinematics that the cell works with."""
        return self.calibration.table if self.calibration else nominal_table(robot.unprefixed)

    def adapt(self, robot: Robot, arm: "Arm") -> Robot:
        """With the controller's period, and the arm's own kinematics."""
        nominal_table(robot)  # Refuses a robot that is not built like a UR.
        series = self.series_of(robot)
        if arm.force:
            _check_force(arm, arm.wrench_source(robot), series)
        if self.calibration:
            robot = calibrated(robot, self.calibration.table)
        return replace(robot, period=_PERIODS[series], torque_control=False)


def _check_force(arm: "Arm", source: str, series: str) -> None:
    if series == "cb3":
        raise InputError("a CB3 arm has no force sensor. Leave out 'arms[0].force'.")
    if source != "flange_sensor":
        raise InputError("it reads no joint torques. Set 'arms[0].force.source' to flange_sensor.")
    if any(tool.sensor != FlangeSensor(compensated=tool.sensor.compensated) for tool in arm.tools):
        raise InputError(
            "it gives the built-in sensor's wrench on the tool, in the flange's frame. Leave "
            "'pose', 'reads' and 'coupling' out of the tool's 'sensor'."
        )
