"""The servo's part of a cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hrc_cell.control.arm import ArmSetup
from hrc_cell.robot.limits import JointLimits

if TYPE_CHECKING:
    from hrc_cell.cell.safety import Station
    from hrc_cell.robot.envelope import Envelope
    from hrc_cell.safety.zones import Zones
    from hrc_cell.servo.reservation import Sharing
    from hrc_cell.servo.room.rules import Rules

BATCH_PERIOD = 0.01
"""s: how often steps are handed to the controller node, and so the rate of joint_states."""


@dataclass(frozen=True)
class ServoConfig:
    """What the core needs to know; the cell file's `servo` group describes the times."""

    limits: JointLimits
    period: float
    lease: float
    longest_gap: float
    following_error: float
    following_lag: float
    room: "Rules"
    urdf: str = ""
    """Of the cell. It is needed only if permits can limit the links' speed or close stations."""
    stations: Sequence["Station"] = ()
    arms: Sequence[ArmSetup] = ()
    stream_timeout: float = 0.1
    sharing: "Sharing | None" = None
    """If other robots share the cell."""
    teleop: Callable[[], None] | None = None
    """If an arm is one side of a teleoperation: loads its compiled code."""

    @property
    def batch_steps(self) -> int:
        """The steps of one `BATCH_PERIOD`."""
        return max(1, int(BATCH_PERIOD / self.period + 1e-9))

    def geometry(self) -> tuple["Envelope | None", "Zones | None"]:
        """A new model of the arm and of the stations, where the cell needs them."""
        if not self.urdf:
            return None, None
        from hrc_cell.robot.envelope import Envelope
        from hrc_cell.safety.zones import Zones

        envelope = Envelope(self.urdf, self.limits)
        return envelope, Zones(envelope, self.stations) if self.stations else None
