"""A time-domain passivity observer and controller, for a force that has no model of its energy.

The reserve E is the work that the hand has done at the leader's port, the held wrench times the
measured motion, plus what an active source declares. A wrench passes up to the force of a spring of
`STIFFEST` that holds what E will be after one more step like the last: F^2 = 2 K (E + F d). So the
controller acts before the reserve is overdrawn, and never divides by a velocity.
"""

import math
from operator import mul

from hrc_cell.control.state import Stateful
from hrc_cell.robot.frames import Array

RESERVE = 0.005
"""J with which a session begins, and that are kept beyond what is stored."""
STIFFEST = 2e4
"""N/m"""
_IN_DEBT = 0.5
"""N that may resist a motion, and so pay back what an unforeseen turn has overdrawn."""
_WRITE_OFF = 0.05
"""W of such a debt, or one stall of a device's driver would leave a wall away for good."""
_LEVER = 0.1


class Guard(Stateful):
    """For one session."""

    def __init__(self, dt: float) -> None:
        self._dt, self._position, self._wrench = dt, list[float](), [0.0] * 6
        self.reserve = RESERVE
        """J that may still be given out."""

    def passed(
        self, position: Array, twist: Array, wrench: Array, stored: float, supplied: float = 0.0
    ) -> Array:
        """As much of `wrench` as is paid for. It is taken to be held until the next call.

        `stored` bounds the energy that the source could rightly give back, so that a calm hour
        cannot pay for a wild second. `supplied` is what it has put in on purpose since the last.
        """
        here, wanted = position.tolist(), wrench.tolist()
        moved = [now - last for now, last in zip(here, self._position or here, strict=True)]
        moved += [rate * self._dt for rate in twist.tolist()[3:]]
        size = math.hypot(*wanted[:3], math.hypot(*wanted[3:]) / _LEVER)
        most = RESERVE + 2 * stored + size**2 / (2 * STIFFEST)
        self.reserve = min(self.reserve + supplied - sum(map(mul, self._wrench, moved)), most)
        if self.reserve < 0:
            self.reserve = min(self.reserve + _WRITE_OFF * self._dt, 0.0)
        if size:
            rise = -STIFFEST * sum(map(mul, wanted, moved)) / size
            square = rise**2 + 2 * STIFFEST * self.reserve
            allowed = rise + math.sqrt(square) if square > 0 else min(rise, _IN_DEBT)
            wrench = wrench if allowed >= size else wrench * (max(allowed, 0.0) / size)
        self._position, self._wrench = here, wrench.tolist()
        return wrench
