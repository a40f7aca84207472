"""A time-domain passivity observer and controller, for a force that has no model of its energy.

The reserve E is the work that the hand has done at the leader's port, the held wrench times the
measured motion, plus what an active source declares. A wrench passes up to the force of a spring of
`STIFFEST` that holds what E will be after one more step like the last: F^2 = 2 K (E + F d). So the
controller acts before the reserve is overdrawn, and never divides by a velocity.
"""

import math

import numpy as np

from hrc_cell.control.state import Stateful
from hrc_cell.robot.frames import Array

RESERVE = 0.005
"""J with which a session begins, and that are kept beyond what is stored."""
STIFFEST = 2e4
"""N/m"""
_IN_DEBT = 0.5
"""N that may resist a motion, and so pay back what an unforeseen turn has overdrawn."""
_LEVER = 0.1


class Guard(Stateful):
    """For one session."""

    def __init__(self, dt: float) -> None:
        self._dt, self._begun = dt, False
        self._position, self._wrench = np.zeros(3), np.zeros(6)
        self.reserve = RESERVE
        """J that may still be given out."""

    def passed(
        self, position: Array, twist: Array, wrench: Array, stored: float, supplied: float = 0.0
    ) -> Array:
        """As much of `wrench` as is paid for. It is taken to be held until the next call.

        `stored` bounds the energy that the source could rightly give back, so that a calm hour
        cannot pay for a wild second. `supplied` is what it has put in on purpose since the last.
        """
        moved = np.concatenate([(position - self._position) * self._begun, twist[3:] * self._dt])
        size = math.hypot(*wrench[:3].tolist(), *(wrench[3:] / _LEVER).tolist())
        most = RESERVE + 2 * stored + size**2 / (2 * STIFFEST)
        self.reserve = min(self.reserve + supplied - float(self._wrench @ moved), most)
        if size:
            rise = -STIFFEST * float(wrench @ moved) / size
            square = rise**2 + 2 * STIFFEST * self.reserve
            allowed = rise + math.sqrt(square) if square > 0 else min(rise, _IN_DEBT)
            wrench = wrench * min(max(allowed, 0.0) / size, 1.0)
        self._position, self._wrench, self._begun = position.copy(), wrench, True
        return wrench
