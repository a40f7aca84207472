"""Energy as a function of the state, and the way from a state onto a level of that energy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.passivity.checks import matrix, numbers, symmetric, vector
from hrc_cell.robot.frames import Array

_MOST_MOVES = 400
_STRAIGHT = 0.995
"""The cosine of the most that a flux line may turn within one move."""


class Hamiltonian:
    """Any energy that is least at the state `rest`, with its gradient."""

    def __init__(
        self,
        energy: Callable[[Array], float],
        gradient: Callable[[Array], ArrayLike],
        rest: ArrayLike,
    ) -> None:
        self._energy, self._gradient, self.rest = energy, gradient, vector("rest", rest)
        self._least = self._value(self.rest)

    def energy(self, x: Array) -> float:
        """J above that at rest."""
        value = self._value(x)
        if value < self._least - 1e-12 * max(1.0, abs(self._least)):
            raise InputError(f"The energy at {x} is below that at rest; give its minimum as rest.")
        return max(value - self._least, 0.0)

    def gradient(self, x: Array) -> Array:
        """The efforts and flows of the stores."""
        return vector("The gradient", self._gradient(x.copy()), len(x))

    def check(self, x: Array) -> None:
        """Refuse a gradient that is not the energy's at `x`: the ports would show a false power."""
        energy, slopes = self.energy(x), self.gradient(x)
        for axis, nudge in enumerate(np.diag(1e-6 * np.maximum(np.abs(x), 1e-3))):
            rises = self.energy(x + nudge) - energy, energy - self.energy(x - nudge)
            rise = slopes[axis] * nudge[axis]
            slack = 1e-3 * abs(rise) + 1e-13 * max(1.0, energy + abs(self._least))
            if not min(rises) - slack <= rise <= max(rises) + slack:
                raise InputError(
                    f"Element {axis} of the gradient at {x} is {slopes[axis]:g}, but the energy's "
                    f"slope is {sum(rises) / (2 * nudge[axis]):g}; correct one of them."
                )

    def onto_level(self, trial: Array, level: float, *, straight: bool) -> Array | None:
        """Follow the flux line from `trial`, or else the straight line through it from rest.

        Gives None where the line ends before that level, as in a second minimum.
        """
        if level == 0:
            return self.rest.copy()
        x, above = trial, self.energy(trial) - level
        if above == 0:
            return x
        slope, share = self.gradient(x), 1.5
        for _ in range(_MOST_MOVES):
            way = trial - self.rest if straight else slope
            if (rate := float(way @ slope)) == 0:
                return None
            ahead = x - share * above / rate * way
            steep = self.gradient(ahead)
            turned = slope @ steep < _STRAIGHT * np.linalg.norm(slope) * np.linalg.norm(steep)
            if way @ steep * rate <= 0 or (turned and not straight):
                share /= 2
                continue
            left = self.energy(ahead) - level
            if left * above <= 0 or np.array_equal(ahead, x):
                return self._bisect(x, ahead, above, level)
            if abs(left) > abs(above):
                share /= 2
                continue
            x, above, slope, share = ahead, left, steep, min(2 * share, 1.5)
        return None

    def _value(self, x: Array) -> float:
        return float(vector("The energy", self._energy(x.copy()), 1)[0])

    def _bisect(self, near: Array, far: Array, above: float, level: float) -> Array:
        for _ in range(60):
            middle = (near + far) / 2
            left = self.energy(middle) - level
            if abs(left) <= 1e-12 * level:
                break
            near, far = (middle, far) if left * above > 0 else (near, middle)
        return middle


class Quadratic(Hamiltonian):
    """The energy x Q x / 2. `Q` is positive definite, or the vector on its diagonal."""

    def __init__(self, Q: ArrayLike) -> None:
        given = numbers("Q", Q)
        given = np.diag(vector("Q", given)) if given.ndim < 2 else given
        self.Q = Q = symmetric("Q", matrix("Q", given, len(given), len(given)))
        self.rates, vectors = np.linalg.eigh(Q)
        self.vectors = np.ascontiguousarray(vectors.T)
        if self.rates[0] <= 0:
            raise InputError(
                f"Q must be positive definite, but has the eigenvalue {self.rates[0]:g}; "
                "leave out states that store no energy."
            )
        super().__init__(lambda x: float(x @ Q @ x) / 2, lambda x: Q @ x, np.zeros(len(Q)))
