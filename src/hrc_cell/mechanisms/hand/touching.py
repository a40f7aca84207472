"""The solids of a file, as the fingertips meet them and as they lie on a plane."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from hrc_cell.cell.hand import Solid
from hrc_cell.mechanisms.hand import distances
from hrc_cell.mechanisms.hand.anatomy import LASTS
from hrc_cell.mechanisms.hand.model import Hand
from hrc_cell.robot.frames import Array

_HALVES = {"plane": (), "sphere": (1,), "cylinder": (1, 0.5), "box": (0.5, 0.5, 0.5)}
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_CAPS, _THIRDS = np.array(list(product((-1, 1), np.radians([0, 120, 240])))).T
_ENDS = np.column_stack([LASTS, range(24, 29)])


def bones(frames: Array) -> Array:
    """5 x 2 x 3: the ends of each last bone, from `Hand.frames`."""
    return np.ascontiguousarray(frames[_ENDS, :3, 3])


class Surroundings:
    """It keeps no state: the caller holds the `planes`."""

    def __init__(self, hand: Hand, solids: Sequence[Solid]) -> None:
        self._radii, self._solids = hand.radii, np.zeros((len(solids), 4))
        for row, solid in zip(self._solids, solids, strict=True):
            row[0] = distances.KINDS.index(solid.shape)
            row[1 : 1 + len(solid.size)] = np.multiply(solid.size, _HALVES[solid.shape])
        self.poses: Array = np.array([solid.pose.matrix for solid in solids]).reshape(-1, 4, 4)
        self.stiffnesses: Array = np.array([solid.stiffness for solid in solids], float)
        self.tables = [number for number, solid in enumerate(solids) if solid.shape == "plane"]

    def rest(self, solid: int, plane: int, poses: Array) -> Array:
        """Rows as `touch` has them, for the points by which a solid can lie on a plane."""
        kind, half = distances.KINDS[int(self._solids[solid, 0])], self._solids[solid, 1:]
        normal = poses[plane, :3, 2]
        down = -normal @ poses[solid, :3, :3]
        if kind == "sphere":
            points = half[0] * down[None]
        elif kind == "box":
            points = half * _CORNERS
        else:  # Three on each rim, of which one is the lowest.
            turns = np.arctan2(down[1], down[0]) + _THIRDS
            rims = half[0] * np.cos(turns), half[0] * np.sin(turns), half[1] * _CAPS
            points = np.column_stack(rims)
        points = points @ poses[solid, :3, :3].T + poses[solid, :3, 3]
        depths = (poses[plane, :3, 3] - points) @ normal
        return np.column_stack([depths, np.tile(normal, (len(points), 1)), points])

    def planes(self) -> Array:
        """For a hand that has touched nothing yet."""
        return np.zeros((5, len(self._solids), 4))

    def touch(self, ends: Array, planes: Array, poses: Array | None = None) -> Array:
        """For each fingertip and solid, what `distances.touch` finds."""
        found = np.empty((5, len(self._solids), distances.FOUND))
        poses = self.poses if poses is None else poses
        distances.touch(ends, self._radii, self._solids, poses, planes, found)
        return found
