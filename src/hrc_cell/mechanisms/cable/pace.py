"""A quintic move whose own time can be slowed, so that it stops and goes on along its line."""

import math
from typing import TypeVar

from hrc_cell.robot.frames import Array

T = TypeVar("T", float, Array)
PEAK_SPEED, PEAK_ACCELERATION = 15 / 8, 10 / math.sqrt(3)
"""Of a quintic over a way and a time of 1."""
STEEPEST = 1.5
"""The pace changes by at most this in one braking time."""
_SLICE = 0.0025


def quintic(u: T) -> tuple[T, T, T]:
    """From 0 to 1 with no speed or acceleration at either end; and its two derivatives."""
    return u**3 * (10 - 15 * u + 6 * u**2), 30 * (u * (1 - u)) ** 2, 60 * u * (1 - u) * (1 - 2 * u)


class Pace:
    """The pace is 1 as planned and 0 at a stand. Its rate is continuous, and so is the tension."""

    def __init__(self, duration: float, braking_time: float) -> None:
        self._duration, self._steepest = duration, STEEPEST / braking_time
        self._jerk = 3 * self._steepest / braking_time
        self.time = self.pace = self._rate = 0.0
        """`time` is the plan's."""

    @property
    def arrived(self) -> bool:
        """Whether the plan has run out."""
        return self.time >= self._duration

    @property
    def stands(self) -> bool:
        """At the end, or on the way."""
        return self.arrived or self.pace == 0.0

    def halt(self) -> None:
        """At once: the brakes hold."""
        self.pace = self._rate = 0.0

    def advance(self, wanted: float, dt: float) -> None:
        """Towards the pace that is wanted."""
        if self.time == 0.0:  # A quintic sets out from rest at any pace.
            self.pace = wanted
        slices = math.ceil(dt / _SLICE) if self.pace != wanted or self._rate else 0
        before = self.pace
        for _ in range(slices):
            self._approach(wanted, dt / slices)
        self.time = min(self.time + dt * (before + self.pace) / 2, self._duration)

    def fraction(self, ahead: float = 0.0) -> float:
        """Of the way, that much later in the plan's time."""
        return quintic(min((self.time + ahead) / self._duration, 1.0))[0]

    def motion(self) -> tuple[float, float, float]:
        """The fraction of the way, and its first and second derivative in real time."""
        fraction, speed, acceleration = quintic(self.time / self._duration)
        rate = self.pace / self._duration
        return fraction, speed * rate, acceleration * rate**2 + speed * self._rate / self._duration

    def _approach(self, wanted: float, dt: float) -> None:
        gap, most = wanted - self.pace, self._jerk * dt
        rate = math.copysign(min(self._steepest, math.sqrt(2 * self._jerk * abs(gap))), gap)
        self._rate += min(max(rate - self._rate, -most), most)
        self.pace += self._rate * dt
        if (wanted - self.pace) * gap <= 0 and abs(self._rate) < 8 * most:
            self.pace, self._rate = wanted, 0.0
        elif not 0.0 < self.pace < 1.0:
            self.pace, self._rate = min(max(self.pace, 0.0), 1.0), 0.0
