"""A puppet that is stepped on and on, while the spring's end and the loads change."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import ODEintWarning, odeint

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.puppet.chain import numbers
from hrc_cell.mechanisms.puppet.dynamics import Dynamics, checked_loads
from hrc_cell.mechanisms.puppet.integrators import has_run_away
from hrc_cell.mechanisms.puppet.robots import Marionette
from hrc_cell.mechanisms.puppet.simulation import require_inertia
from hrc_cell.robot.frames import Array

_TOLERANCE, _MOST_STEPS = 1e-7, 500
_STIFFNESS_PER_MASS, _DAMPING_PER_INERTIA = 15.0, 4.0
"""1/s^2 and 1/s. With these an arm of any size follows within a second, and swings a little."""
_LEASH = 3.0
"""Times the arm's length: how far from the base the spring's end can be taken."""


class Knob(NamedTuple):
    """A setting, from 0 to `most`."""

    unit: str
    most: float


KNOBS = {
    "gravity": Knob("m/s\N{SUPERSCRIPT TWO}", 100.0),
    "stiffness": Knob("N/m", 1e6),
    "damping": Knob("N m s/rad", 1e5),
    "rest_length": Knob("m", 100.0),
}


def knob_value(name: str, given: object) -> float:
    """A number, or its text, for one of `KNOBS`."""
    try:
        value = float(str(given))
    except ValueError:
        value = -1.0
    if not 0 <= value <= KNOBS[name].most:
        unit, most = KNOBS[name]
        raise InputError(f"{name} is '{given!s:.80}'. Give a number from 0 to {most:g} {unit}.")
    return value


class LivePuppet:
    """It starts weightless and at rest, with the spring's end on its tool."""

    def __init__(self, marionette: Marionette) -> None:
        self.marionette, chain = marionette, marionette.chain
        self._dynamics = Dynamics(chain, checked_loads(np.zeros(3), 0, 0, np.zeros(3), 0))
        require_inertia(self._dynamics, marionette.bent)
        self.length = max(float(np.linalg.norm(chain.Mlist[:, :3, 3], axis=1).sum()), 0.1)
        """m along the arm: the scale of all that is drawn."""
        heaviest = self._dynamics.inertia(marionette.bent).max()
        self.settings = {
            "gravity": 0.0,
            "stiffness": float(f"{_STIFFNESS_PER_MASS * chain.Glist[:, 3, 3].sum():.2g}"),
            "damping": float(f"{_DAMPING_PER_INERTIA * heaviest:.2g}"),
            "rest_length": 0.0,
        }
        self.reset()

    def reset(self) -> None:
        """Back to the start. The settings stay."""
        start = self.marionette.bent
        self._state = np.array([*start, *np.zeros(len(start)), 0.0])
        self.moves, self.tool = self._dynamics.placed(start)
        self.spring_end = self.tool.copy()

    @property
    def positions(self) -> Array:
        """Rad or m."""
        return self._state[: self._dynamics.count]

    @property
    def rates(self) -> Array:
        """rad/s or m/s."""
        return self._state[self._dynamics.count : -1]

    @property
    def tension(self) -> float:
        """N. It is negative while the spring pushes."""
        stretch = float(np.linalg.norm(self.spring_end - self.tool)) - self.settings["rest_length"]
        return self.settings["stiffness"] * stretch

    def adjust(self, settings: Mapping[str, object]) -> None:
        """Change some of `KNOBS`: all of them, or none if one is wrong."""
        self.settings |= {name: knob_value(name, value) for name, value in settings.items()}

    def drag(self, place: ArrayLike) -> None:
        """Put the spring's end there, in the base's frame, or as near as it can go."""
        end = numbers("the spring's end", place, (3,))
        self.spring_end = end / max(1.0, float(np.linalg.norm(end)) / (_LEASH * self.length))

    def advance(self, dt: float) -> float | None:
        """The share of `dt` that a bounded effort covered. After a runaway: a reset, and None."""
        knobs = self.settings
        self._dynamics.load(
            checked_loads(
                (0.0, 0.0, -knobs["gravity"]),
                knobs["damping"],
                knobs["stiffness"],
                self.spring_end,
                knobs["rest_length"],
            )
        )
        # This is LSODA too. SciPy's class for it keeps its work arrays for ever, 3 kB a call.
        with warnings.catch_warnings(action="ignore", category=ODEintWarning):
            (_, state), report = odeint(
                self._dynamics.rate,
                self._state,
                (0.0, dt),
                rtol=_TOLERANCE,
                atol=_TOLERANCE,
                mxstep=_MOST_STEPS,
                full_output=True,
                tfirst=True,
            )
        if not (reached := float(report["tcur"][0])) > 0 or has_run_away(state):
            self.reset()
            return None
        self._state = np.append(state[:-1], 0.0)
        self.moves, self.tool = self._dynamics.placed(self.positions)
        return min(reached / dt, 1.0)
