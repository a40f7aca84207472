"""Several contacts on one object: the grasp map, force closure, and the forces for a load."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag, null_space

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.grasping.contacts import Contact
from hrc_cell.passivity.checks import positive, vector, whole
from hrc_cell.robot.frames import Array

MOST_CONTACTS, MOST_EDGES = 16, 32
NEGLIGIBLE = 1e-8
"""A share of the greatest singular value, or of the contacts' whole force."""


class Grasp:
    """`centre` is the object's centre of mass, about which all wrenches are taken.

    Where forces and torques are compared, a torque is divided by `length`: by default the distance
    of the farthest contact from the centre. Give one of the object's own to compare its grasps.
    Each friction cone in space is a pyramid of `edges`, which errs on the safe side: with 16, by
    2 % of the friction at most.
    """

    def __init__(
        self,
        contacts: Sequence[Contact],
        centre: ArrayLike | None = None,
        *,
        length: float | None = None,
        edges: int = 16,
    ) -> None:
        self.contacts = tuple(contacts)
        whole("The number of contacts", len(self.contacts), 1, MOST_CONTACTS)
        self.positions = _positions(self.contacts)
        axes = self.positions.shape[1]
        self.centre = np.zeros(axes) if centre is None else vector("centre", centre, axes)
        farthest = float(np.linalg.norm(self.positions - self.centre, axis=1).max())
        self.length = (farthest or 1.0) if length is None else positive("length", length)
        maps = [contact.map_to(self.centre) for contact in self.contacts]
        self.map: Array = np.hstack(maps)
        """G: from all the contacts' forces to the wrench on the object."""
        self.weights: Array = np.where(np.arange(len(self.map)) < axes, 1.0, 1 / self.length)
        """Make a wrench's parts all forces."""
        self.force_weights: Array = np.concatenate(
            [np.where(np.arange(one.shape[1]) < 3, 1.0, 1 / self.length) for one in maps]
        )
        """Likewise for the contacts' forces, of which a soft one's fourth part is a torque."""
        self._cones = [one.cone(whole("edges", edges, 3, MOST_EDGES)) for one in self.contacts]

    @property
    def internal_forces(self) -> Array:
        """Columns of contact forces that only squeeze: a basis of the null space of G."""
        return np.asarray(null_space(self.weights[:, None] * self.map, NEGLIGIBLE))

    @cached_property
    def wrenches(self) -> Array:
        """A column for each edge of each cone, with torques divided by `length`."""
        return np.asarray(self.weights[:, None] * self.map @ block_diag(*self._cones))

    @cached_property
    def force_closure(self) -> bool:
        """Whether it can resist every wrench, if it squeezes hard enough.

        That is so if the edges span all wrenches, and cancel with each of them pushing.
        """
        from scipy.optimize import linprog

        rows, count = self.wrenches.shape
        if np.linalg.matrix_rank(self.wrenches, rtol=NEGLIGIBLE) < rows:
            return False
        # Each edge pushes with a common share, which is to be greatest, and with one of its own.
        shares = np.column_stack([self.wrenches.mean(axis=1), self.wrenches])
        best = linprog(
            -np.eye(count + 1)[0],
            A_eq=np.vstack([shares, np.ones(count + 1)]),
            b_eq=np.eye(rows + 1)[-1],
        )
        return bool(best.success and -(best.fun or 0.0) > 100 * NEGLIGIBLE)

    def forces(self, load: ArrayLike, *, least: float = 0.0) -> list[Array]:
        """Each contact's force, in its own frame, that balances a wrench such as the weight.

        The greatest normal force is as small as can be, and none is below `least` N. Raises
        `RefusedError` if the object would slip however hard it is held.
        """
        from scipy.optimize import linprog

        wanted = -self.weights * vector("load", load, len(self.map))
        least = positive("least", least, or_zero=True)
        unit = max(float(np.abs(wanted).max()), least) or 1.0
        normals = block_diag(*(np.ones(cone.shape[1]) for cone in self._cones))
        ones = np.ones((len(normals), 1))
        best = linprog(
            [1.0, *[1e-3] * normals.shape[1]],  # Among equals, the one with the least in all.
            A_ub=np.block([[-ones, normals], [0 * ones, -normals]]),
            b_ub=np.repeat([0.0, -least / unit], len(normals)),
            A_eq=np.column_stack([np.zeros(len(wanted)), self.wrenches]),
            b_eq=wanted / unit,
        )
        if not best.success or best.x is None:
            raise RefusedError(
                "these contacts cannot bear that load within their friction. "
                "Move them, or add a contact or friction."
            )
        ends = np.cumsum([cone.shape[1] for cone in self._cones])[:-1]
        shares = np.split(unit * np.maximum(best.x[1:], 0.0), ends)
        return [cone @ share for cone, share in zip(self._cones, shares, strict=True)]


def _positions(contacts: Sequence[object]) -> Array:
    positions = [one.position for one in contacts if isinstance(one, Contact)]
    if len(positions) < len(contacts) or len({len(one) for one in positions}) > 1:
        raise InputError("A grasp is a list of Contact, all in the plane or all in space.")
    return np.array(positions)
