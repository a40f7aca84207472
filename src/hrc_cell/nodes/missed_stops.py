"""A task that was frozen or cut off may have missed a whole stop, from the latch to the reset.

`safety/state` keeps only its latest message, but a heartbeat has the servo's count of its latches.
"""

import time
from typing import Any

MISSED = "it was stopped and reset while this process did not run, or was cut off"
_GAP = 0.5
"""s without a heartbeat in which a stop and a reset could go unseen."""
_STALE_BEATS = 3
"""After a gap, this many may still be from before it."""


def latch_of(beat: Any) -> tuple[int, int]:
    """It changes with every latch, and with a new servo."""
    return beat.servo_id, beat.latch_count


class MissedStops:
    """Follows the heartbeats of one robot."""

    def __init__(self) -> None:
        self._latch: tuple[int, int] | None = None
        self._stops, self._stale, self._gap = 0, 0, False
        self._heard = time.monotonic()

    @property
    def up_to_date(self) -> bool:
        """False from a gap in the heartbeats until fresh ones have come."""
        return not self._stale and time.monotonic() - self._heard < _GAP

    def take(self, beat: Any, stops: int) -> bool:
        """Whether there has been a stop that the listener's count of `stops` leaves out."""
        now, missed = time.monotonic(), False
        if now - self._heard > _GAP:
            self._stale, self._gap = _STALE_BEATS + 1, True
        self._heard, self._stale = now, max(self._stale - 1, 0)
        if not beat.latched and latch_of(beat) != self._latch:
            missed = bool(self._latch) and self._gap and stops == self._stops
            self._latch, self._stops, self._gap = latch_of(beat), stops + missed, False
        return missed
