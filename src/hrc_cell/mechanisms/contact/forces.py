"""The smooth forces: Pinocchio's inertia and gravity, and the caller's springs and drives."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array

_NUDGE = 1e-7


class Load(NamedTuple):
    """A generalised force, with `-d force / dq` and `-d force / dv`.

    The two matrices may be approximate. One that is None is found by finite differences.
    """

    force: Array
    stiffness: Array | None = None
    damping: Array | None = None


Forces = Callable[[float, Array, Array], Load]
"""Of `t`, `q` and `v`. It is called at trial states too, so it must not keep any."""


class Servo:
    """`Forces` that pull every hinge and slide to a `target`: a `q`, or one for each time.

    The gains and `feedforward` are numbers, or have one value for each velocity.
    """

    def __init__(
        self,
        model: Any,
        stiffness: ArrayLike,
        damping: ArrayLike,
        target: Array | Callable[[float], Array],
        feedforward: ArrayLike = 0.0,
    ) -> None:
        driven, self._coordinates = np.zeros(model.nv), np.zeros(model.nv, np.int64)
        for joint in list(model.joints)[1:]:
            if joint.nq == 1:
                driven[joint.idx_v], self._coordinates[joint.idx_v] = 1.0, joint.idx_q
        self._stiffness = np.diag(driven * np.asarray(stiffness, float))
        self._damping = np.diag(driven * np.asarray(damping, float))
        self._target, self._feedforward = target, driven * np.asarray(feedforward, float)

    def __call__(self, t: float, q: Array, v: Array) -> Load:
        """The joints' torques and forces."""
        target = self._target(t) if callable(self._target) else self._target
        pull = self._stiffness @ (target - q)[self._coordinates] - self._damping @ v
        return Load(pull + self._feedforward, self._stiffness, self._damping)


class Dynamics:
    """The terms of `M(q) dv/dt = f(t, q, v)`."""

    def __init__(self, model: Any, forces: Forces | None) -> None:
        self.model, self._data, self._size = model, model.createData(), int(model.nv)
        none = Load(np.zeros(model.nv), *np.zeros((2, model.nv, model.nv)))
        self._forces = forces or (lambda *_: none)

    def mass(self, q: Array) -> Array:
        """`M`."""
        return np.array(pin.crba(self.model, self._data, q)).reshape(self._size, self._size)

    def needed(self, q: Array, v: Array, acceleration: Array) -> Array:
        """The force that gives this acceleration, against gravity."""
        return np.array(pin.rnea(self.model, self._data, q, v, acceleration))

    def needed_slopes(self, q: Array, v: Array, acceleration: Array) -> tuple[Array, Array]:
        """Its derivatives by `q` and by `v`."""
        by_q, by_v, _ = pin.computeRNEADerivatives(self.model, self._data, q, v, acceleration)
        return np.array(by_q).reshape(self._size, -1), np.array(by_v).reshape(self._size, -1)

    def applied(self, t: float, q: Array, v: Array) -> tuple[Array, Array, Array]:
        """The caller's force, stiffness and damping."""
        force, stiffness, damping = self._forces(t, q, v)
        if np.shape(force) != (self._size,):
            raise InputError(f"The forces have the shape {np.shape(force)}. Give {self._size}.")
        if stiffness is None:
            moved = [pin.integrate(self.model, q, step) for step in _NUDGE * np.eye(self._size)]
            stiffness = np.array([force - self._forces(t, at, v)[0] for at in moved]).T / _NUDGE
        if damping is None:
            faster = v + _NUDGE * np.eye(self._size)
            damping = np.array([force - self._forces(t, q, at)[0] for at in faster]).T / _NUDGE
        return force, stiffness, damping
