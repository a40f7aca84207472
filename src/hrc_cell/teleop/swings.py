"""Tells an oscillation from a hand's work."""

import numpy as np

from hrc_cell.control.state import Stateful
from hrc_cell.robot.frames import Array

_MEAN_TIME, _LONGEST_SWING, _SWINGS = 0.4, 0.35, 8
_SHORTEST_RINGING = 0.8
"""s. A tool that strikes something hard bounces for less."""


class Swings(Stateful):
    """Counts how often in a row a force has turned round quickly, by more than `amplitude`."""

    def __init__(self, amplitude: float, dt: float) -> None:
        self._squared, self._dt = amplitude**2, dt
        self._mean, self._side = np.zeros(6), np.zeros(6)
        self._since, self._lasted, self.count = 0.0, 0.0, 0

    def rings(self, force: Array) -> bool:
        """Take this cycle's."""
        deviation = force - self._mean
        self._mean += deviation * (self._dt / _MEAN_TIME)
        self._since += self._dt
        if deviation @ deviation > self._squared and deviation @ self._side <= 0:
            goes_on = self._since < _LONGEST_SWING
            self.count, self._lasted = (
                self.count * goes_on + 1,
                (self._lasted + self._since) * goes_on,
            )
            self._side, self._since = deviation, 0.0
        return self.count >= _SWINGS and self._lasted >= _SHORTEST_RINGING
