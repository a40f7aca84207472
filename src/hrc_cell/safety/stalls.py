"""What was sent to a process that stalled can come long after it runs again."""

import math

BACKLOG = 4.0
"""s: within 3 s, DDS sends again what could not be delivered, be it a goal or a reset."""
_SHORTEST_STALL = 1.0
"""s: for this long, a socket holds all that comes."""


class StallWatch:
    """For a loop that turns several times a second. Times are monotonic."""

    def __init__(self) -> None:
        self._turned, self._until = math.inf, -math.inf

    def turn(self, now: float) -> None:
        """Call this in each turn."""
        if now - self._turned > _SHORTEST_STALL:
            self._until = now + BACKLOG
        self._turned = now

    def catches_up(self, now: float) -> bool:
        """Whether old requests may still come. Any thread may ask."""
        return now - self._turned > _SHORTEST_STALL or now < self._until
