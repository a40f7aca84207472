"""One contact: its frame, what it transmits, and its friction cone.

A contact's force is given in its own frame: along the tangents, along the normal, and for a soft
contact the torque about the normal. A wrench is (fx, fy, fz, tx, ty, tz) in space, and (fx, fy, t)
in the plane.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.passivity.checks import positive, vector
from hrc_cell.robot.frames import Array, cross_matrix

_ROUNDING = 1e-9


class Contact:
    """At `position` (m) on an object, whose `normal` there points inwards. Two or three axes.

    With no `friction` it only pushes. With `torsion` it is soft: that is the torque about the
    normal that it can bear for each newton of normal force, in m.
    """

    def __init__(
        self, position: ArrayLike, normal: ArrayLike, friction: float = 0.5, torsion: float = 0.0
    ) -> None:
        self.position = vector("A contact's position", position)
        if (axes := len(self.position)) not in (2, 3):
            raise InputError(f"A contact's position has 2 or 3 coordinates, not {axes}.")
        direction = vector("A contact's normal", normal, axes)
        self.normal: Array = direction / positive("A normal's length", math.hypot(*direction))
        self.friction = positive("friction", friction, or_zero=True)
        self.torsion = positive("torsion", torsion, or_zero=True)
        if self.torsion and (axes == 2 or not self.friction):
            raise InputError("A soft contact needs three axes and friction. Leave 'torsion' out.")

    @property
    def basis(self) -> Array:
        """From its force to the wrench at `position`, in the object's axes.

        That is the wrench basis B, turned: 6 x 3 for a point with friction, and 6 x 4 if soft.
        """
        axes = len(self.normal)
        forces = np.array([*(self._tangents() if self.friction else ()), self.normal]).T
        basis = np.zeros((3 * axes - 3, forces.shape[1] + bool(self.torsion)))
        basis[:axes, : forces.shape[1]] = forces
        if self.torsion:
            basis[3:, 3] = self.normal
        return basis

    def map_to(self, centre: Array) -> Array:
        """From its force to the wrench at `centre`."""
        lever, wrenches = self.position - centre, self.basis
        if len(lever) == 2:
            wrenches[2] += lever[0] * wrenches[1] - lever[1] * wrenches[0]
        else:
            wrenches[3:] += cross_matrix(lever) @ wrenches[:3]
        return wrenches

    def cone(self, edges: int = 16) -> Array:
        """Columns of forces that push with 1 N, and span a pyramid just inside its friction cone.

        In the plane they are the cone's own two edges.
        """
        if not self.friction:
            return np.ones((1, 1))
        if len(self.normal) == 2:
            return np.array([[-self.friction, self.friction], [1.0, 1.0]])
        turns = np.arange(edges) * math.tau / edges
        rim = np.array([self.friction * np.cos(turns), self.friction * np.sin(turns), [1] * edges])
        if not self.torsion:
            return rim
        twisting = np.array([[0, 0], [0, 0], [1, 1], [-self.torsion, self.torsion]])
        return np.hstack([np.vstack([rim, np.zeros(edges)]), twisting])

    def holds(self, force: ArrayLike) -> bool:
        """Whether a force is in its cone: |tangential| / friction + |torque| / torsion <= normal.

        Sliding and twisting share one patch's friction, and this sum is the cautious form of that.
        """
        parts = vector("A contact's force", force, self.basis.shape[1])
        at = len(self.normal) - 1 if self.friction else 0
        needed = math.hypot(*parts[:at]) / self.friction if self.friction else 0.0
        needed += abs(parts[3]) / self.torsion if self.torsion else 0.0
        return bool(needed <= parts[at] + _ROUNDING * max(needed, 1.0))

    def _tangents(self) -> list[Array]:
        """With the normal last, they make a right-handed frame."""
        if len(self.normal) == 2:
            return [np.array([self.normal[1], -self.normal[0]])]
        first = cross_matrix(self.normal)[:, np.abs(self.normal).argmin()]
        first /= np.linalg.norm(first)
        return [first, cross_matrix(self.normal) @ first]
