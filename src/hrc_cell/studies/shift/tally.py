"""From the interlock's states and the ends of cycles, to shares and cycle times.

A cycle seldom stays in one mode. With t_m seconds in mode m, in which the arm makes r_m workpieces
a second, each cycle says that sum(r_m t_m) = 1. The rates are the least-squares answer to all
cycles, on the condition that a more restricted mode is never the faster one.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

FULL_SPEED, SEPARATION, COLLABORATIVE, STOPPED = MODES = (
    "full_speed",
    "separation",
    "collaborative",
    "stopped",
)
MOVING = MODES[:3]
_BY_STATE = {
    "full_speed": FULL_SPEED,
    "separation": SEPARATION,
    "power_and_force": COLLABORATIVE,
    "monitored_stop": STOPPED,
}


class Cycle(NamedTuple):
    """From one finished workpiece to the next."""

    seconds: Mapping[str, float]
    """By mode."""
    workpieces: int = 1


class Measured(NamedTuple):
    """What a shift has shown."""

    seconds: dict[str, float]
    """In each mode."""
    workpieces: float
    """Made in that time; 0 if they were not counted."""
    rates: dict[str, float]
    """Workpieces a second in the modes that were seen; empty if the cycles do not part them."""
    misfit: float = 0.0
    """The root mean square of the share of a cycle that the rates do not explain."""

    @property
    def duration(self) -> float:
        """In s."""
        return sum(self.seconds.values())

    @property
    def shares(self) -> dict[str, float]:
        """Of the time, by mode."""
        return {mode: self.seconds[mode] / self.duration for mode in MODES}


def mode_of(state: str, closed_stations: Sequence[str]) -> str | None:
    """None for a state that is no production. A closed station restricts, as separation does."""
    mode = _BY_STATE.get(state)
    return SEPARATION if mode == FULL_SPEED and len(closed_stations) else mode


def measure(cycles: Sequence[Cycle], seconds: Mapping[str, float]) -> Measured:
    """`seconds` is the time to report on, which may end within the last cycle."""
    spent = {mode: float(seconds.get(mode, 0.0)) for mode in MODES}
    cycles = [cycle for cycle in cycles if any(cycle.seconds.get(mode) for mode in MOVING)]
    if not cycles:
        return Measured(spent, 0.0, {})
    seen = [mode for mode in MOVING if any(cycle.seconds.get(mode) for cycle in cycles)]
    times = np.array([[cycle.seconds.get(mode, 0.0) for mode in seen] for cycle in cycles])
    made = np.array([cycle.workpieces for cycle in cycles], float)
    # The unknowns are the steps in rate from each mode to the next slower one.
    steps = np.triu(np.ones((len(seen), len(seen))))
    weights = times.sum(axis=1) ** -0.5
    rates = steps @ nnls(times @ steps * weights[:, None], made * weights)[0]
    rates *= made.sum() / (times @ rates).sum()
    by_mode = dict(zip(seen, rates.tolist(), strict=True))
    workpieces = sum(rate * spent[mode] for mode, rate in by_mode.items())
    apart = np.linalg.matrix_rank(times / times.sum(axis=1)[:, None], tol=1e-3) == len(seen)
    misfit = float(np.sqrt(np.mean((times @ rates / made - 1) ** 2)))
    return Measured(spent, workpieces, by_mode if apart else {}, misfit)
