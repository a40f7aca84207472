"""Where a motion that is played in a loop has got to."""

import math

import numpy as np
from numpy.typing import ArrayLike

_HOLD = 1.5
"""s for which the last moment stays, before the loop begins again."""


class Playback:
    """`time` is the motion's own, and `speed` how many of its seconds pass in one of ours."""

    def __init__(self, times: ArrayLike, speed: float) -> None:
        self.times = np.asarray(times, float)
        self.start, self.end = float(self.times[0]), float(self.times[-1])
        self.time, self.speed, self.playing = self.start, speed, True
        self._held = 0.0

    @property
    def row(self) -> int:
        """Of the latest moment that has come."""
        return int(np.searchsorted(self.times, self.time + 1e-9, side="right")) - 1

    def advance(self, dt: float) -> None:
        """By so many of our seconds."""
        if not self.playing:
            return
        if self.time < self.end:
            self.time = min(self.time + self.speed * dt, self.end)
        elif self._held < _HOLD:
            self._held += dt
        else:
            self.time, self._held = self.start, 0.0

    def seek(self, time: float) -> None:
        """Pause there, or at the nearer end. What is no number is ignored."""
        if math.isfinite(time):
            self.time, self.playing, self._held = min(max(time, self.start), self.end), False, 0.0

    def step(self, *, forward: bool) -> None:
        """Pause at the next time that has a moment, or at the one before."""
        now = self.times[self.row]
        later, earlier = self.times[self.times > now], self.times[self.times < now]
        self.seek(
            float(later.min(initial=self.end) if forward else earlier.max(initial=self.start))
        )
