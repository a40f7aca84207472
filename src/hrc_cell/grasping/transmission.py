"""From a hand's joints to the object that it holds: the hand Jacobian, and the two ellipsoids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.grasping.grasp import NEGLIGIBLE, Grasp
from hrc_cell.grasping.measures import singular_values
from hrc_cell.passivity.checks import matrix, vector
from hrc_cell.robot.frames import Array


class Ellipsoid(NamedTuple):
    """Its half axes are the columns of `axes`, times `radii`. A radius can be 0, or infinite."""

    axes: Array
    radii: Array

    def reach(self, direction: ArrayLike) -> float:
        """From its centre to its surface, along that direction."""
        parts = self.axes.T @ vector("direction", direction, len(self.radii))
        if not (size := np.linalg.norm(parts)):
            raise InputError("The direction is zero. Give one that points somewhere.")
        used = np.abs(parts) > NEGLIGIBLE * size
        with np.errstate(divide="ignore"):
            return float(size / np.linalg.norm(parts[used] / self.radii[used]))


class Dexterity(NamedTuple):
    """How good the hand's posture is for its grasp."""

    least_singular_value: float
    """Of H. At 0 the hand cannot move the object in some direction."""
    manipulability: float
    """sqrt(det(H H^T)), to which the velocity ellipsoid's volume is proportional."""
    condition_number: float
    """H's greatest singular value over its least: 1 is best, and it can be infinite."""


class Transmission:
    """For each contact, `jacobians` has the twist of the finger there for each joint's speed.

    Each has a column for every joint of the hand. Its rows are in the grasp's axes, the linear part
    first: 6 in space, and 3 in the plane.
    """

    def __init__(self, grasp: Grasp, jacobians: Sequence[ArrayLike]) -> None:
        if len(jacobians) != len(grasp.contacts):
            raise InputError(f"Give a Jacobian for each of the {len(grasp.contacts)} contacts.")
        joints = matrix("A Jacobian", jacobians[0], len(grasp.map)).shape[1]
        self.hand_jacobian: Array = np.vstack(
            [
                contact.basis.T @ matrix("A Jacobian", jacobian, len(grasp.map), joints)
                for contact, jacobian in zip(grasp.contacts, jacobians, strict=True)
            ]
        )
        """J_h. Contacts that hold have J_h qdot = G^T twist, and forces f need torques J_h^T f."""
        weighted = grasp.weights[:, None] * grasp.map / grasp.force_weights
        self._scaled = np.linalg.pinv(weighted.T, rtol=NEGLIGIBLE) @ (
            self.hand_jacobian / grasp.force_weights[:, None]
        )
        self.matrix: Array = grasp.weights[:, None] * self._scaled
        """H, from the joints' speeds to the object's twist."""

    @property
    def velocity_ellipsoid(self) -> Ellipsoid:
        """The twists from joint speeds of norm 1, with turn rates times `grasp.length`."""
        return Ellipsoid(np.linalg.svd(self._scaled)[0], singular_values(self._scaled))

    @property
    def force_ellipsoid(self) -> Ellipsoid:
        """The wrenches from torques of norm 1, with torques over `grasp.length`."""
        axes, radii = self.velocity_ellipsoid
        with np.errstate(divide="ignore"):
            return Ellipsoid(axes, 1 / radii)

    @property
    def dexterity(self) -> Dexterity:
        """From the velocity ellipsoid."""
        radii = self.velocity_ellipsoid.radii
        least = float(radii[-1])
        return Dexterity(least, float(radii.prod()), float(radii[0]) / least if least else np.inf)

    def compatibility(
        self, *, wrenches: Sequence[ArrayLike] = (), twists: Sequence[ArrayLike] = ()
    ) -> float:
        """With a task that needs force along those directions, and speed along these.

        It is the sum of the squared ratios of transmission, in the ellipsoids' units.
        """
        ratios = [*map(self.force_ellipsoid.reach, wrenches)]
        ratios += map(self.velocity_ellipsoid.reach, twists)
        return float(np.square(ratios).sum())

    @staticmethod
    def joint_deviation(q: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> float:
        """0 with every joint in the middle of its range, and 1 with every joint at an end."""
        at = vector("q", q)
        low, high = vector("lower", lower, len(at)), vector("upper", upper, len(at))
        if not (high > low).all():
            raise InputError("Each joint's upper limit must be above its lower one.")
        return float(np.mean(((2 * at - low - high) / (high - low)) ** 2))
