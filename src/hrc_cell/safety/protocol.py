"""What a servo and the interlock say to each other. The .msg files describe the fields."""

from collections.abc import Sequence
from typing import NamedTuple

SECOND_ISSUER = "permits have come from a second publisher"
ISSUER_MEMORY = 1.0
"""s after the issuer of permits changed during which no reset is taken."""


class Heartbeat(NamedTuple):
    """From a servo to the interlock."""

    arm: str
    servo_id: int
    cycle: int
    latch_count: int
    latched: bool
    moving: bool
    position: Sequence[float]
    reason: str = ""
    trouble: str = ""
    command: Sequence[float] = ()
    answered: int = 0
    held: Sequence[float] = ()
    wanted: Sequence[float] = ()
    parts: Sequence[float] = ()

    def logged(self) -> tuple[object, ...]:
        """Without the fields that only a feeder, or a cell with several robots, fills."""
        return tuple(self) if self.command or self.wanted else self[: self._fields.index("command")]


class Permit(NamedTuple):
    """The interlock's answer to a heartbeat."""

    issuer: int
    servo_id: int
    cycle: int
    acknowledged_latch: int
    latch: bool
    speed_scale: float
    link_speed: float = 0.0
    closed_stations: int = 0
    hand_guiding: bool = False
    reason: str = ""
    claim: Sequence[float] = ()
