"""The permit as a lease: it expires a set time after the servo cycle that it echoes."""

from collections import deque
from typing import Any


class Lease:
    """Knows when recent cycles ran, and so when the newest permit runs out.

    Only the servo's monotonic clock counts. A permit that waited behind a frozen process echoes
    an old cycle, and is dead on arrival.
    """

    def __init__(self, duration: float) -> None:
        self.duration = duration
        self._cycle = -1
        self._times: deque[float] = deque()
        self._echoed = -1
        self._expiry: float | None = None

    def tick(self, cycle: int, now: float) -> None:
        """Note that `cycle`, the next in order, runs at `now`."""
        self._cycle = cycle
        self._times.append(now)
        while self._times[0] + self.duration <= now:
            self._times.popleft()

    def renew(self, cycle: int) -> bool:
        """Take a permit that echoes `cycle`. False if it is stale, out of order or invented."""
        age = self._cycle - cycle
        if cycle < self._echoed or not 0 <= age < len(self._times):
            return False
        self._echoed = cycle
        self._expiry = self._times[-1 - age] + self.duration
        return True

    def remaining(self, now: float) -> float:
        """Seconds until it runs out; zero when it has."""
        return 0.0 if self._expiry is None else max(self._expiry - now, 0.0)

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        return [self._cycle, list(self._times), self._echoed, self._expiry]

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        self._cycle, times, self._echoed, self._expiry = state
        self._times = deque(times)
