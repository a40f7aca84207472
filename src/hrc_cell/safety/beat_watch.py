"""What the interlock makes of heartbeats, whether an arm or a feeder sends them."""

from hrc_cell.safety.protocol import Heartbeat

TIMEOUT = 0.5
"""s without a heartbeat before the interlock latches. The lease has stopped the robot by then."""


class BeatWatch:
    """Whether a robot is there, at rest and latched."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.beat: Heartbeat | None = None
        self.heard = 0.0
        """When that came."""
        self.acknowledged = (0, 0)
        """The servo and its latch count, as of the last reset."""
        self.stations = 0
        """A bit for each station that the robot is in."""

    def fault(self, now: float) -> str:
        """Why the robot cannot be given a permit, or an empty string."""
        if self.beat is None or now - self.heard > TIMEOUT:
            return f"the controller of {self.name} is silent"
        return self.beat.trouble and f"{self.name}: {self.beat.trouble}"

    def unrest(self, *, must_be_latched: bool) -> str:
        """Why the robot does not count as still, or an empty string."""
        still = self.beat and not self.beat.moving and (self.beat.latched or not must_be_latched)
        return "" if still else f"{self.name} is still stopping"

    def acknowledge(self) -> None:
        """A reset clears the latch that the servo has reported, and no later one."""
        if self.beat:
            self.acknowledged = (self.beat.servo_id, self.beat.latch_count)

    def new_latch(self) -> str:
        """Why the servo has latched by itself since the last reset, or an empty string."""
        if self.beat is None or (self.beat.servo_id, self.beat.latch_count) == self.acknowledged:
            return ""
        return f"{self.name}: {self.beat.reason or 'its servo has latched'}"
