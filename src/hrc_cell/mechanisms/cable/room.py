"""What the platform and its cables keep clear of, and the stations that they enter."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell import polygons
from hrc_cell.cell.fixtures import Block
from hrc_cell.cell.load import Cell
from hrc_cell.mechanisms.cable.rig import BALLS_PER_CABLE, Rig
from hrc_cell.robot.frames import Array
from hrc_cell.safety.layout.reach import Reach

CABLE_BALLS = 4 * BALLS_PER_CABLE
_MOUNTED, _NEAR_ITS_MOUNT = 0.1, 0.6
"""m: a fixture this near an anchor carries it, and does not count for this much of its cable."""


class Room:
    """With no cell, there is only the floor and the outline of the anchors."""

    def __init__(self, rig: Rig, cell: Cell | None = None) -> None:
        self._rig, self._outline = rig, rig.settings.floor
        self._blocks = cell.settings.blocks if cell else []
        self._stations = [station.area for station in cell.settings.stations] if cell else []
        self._reach = Reach(cell) if cell else None

    def gaps(self, balls: Array) -> Iterator[tuple[str, Array]]:
        """For the (N, balls, 4) of N poses: each thing's name, and each ball's gap to it."""
        centres, radii = balls[..., :3], balls[..., 3]
        platform = np.arange(balls.shape[1]) >= CABLE_BALLS
        yield "the floor", np.where(platform, centres[..., 2] - radii, np.inf)
        inside = _depth(self._outline, centres) - radii
        yield "the outline of the anchors", np.where(platform, inside, np.inf)
        if self._reach:
            gap = self._reach.gap(centres)
            for area in self._stations:
                gap = np.maximum(gap, _depth(area, centres))
            yield "an arm's reach outside a station", gap - radii
        low, high = centres.min(axis=(0, 1)), centres.max(axis=(0, 1))
        near = radii.max() + self._rig.settings.clearance
        for block in self._blocks:
            middle = block.world_T_centre[:3, 3]
            if _distance(block, middle.clip(low, high)) > near + np.linalg.norm(block.size):
                continue
            gap = _distance(block, centres) - radii
            for cable in np.flatnonzero(_distance(block, self._rig.anchors) < _MOUNTED):
                own = np.arange(balls.shape[1]) // BALLS_PER_CABLE == cable
                along = np.linalg.norm(centres - self._rig.anchors[cable], axis=-1)
                gap[own & (along < _NEAR_ITS_MOUNT)] = np.inf
            yield f"the fixture '{block.name}'", gap

    def stations(self, balls: Array) -> NDArray[np.bool_]:
        """(N, stations): whether anything comes within the clearance of each."""
        reach = balls[..., 3] + self._rig.settings.clearance
        inside = [(_depth(area, balls) > -reach).any(axis=1) for area in self._stations]
        return np.array(inside, bool).reshape(-1, len(balls)).T


def part_of(ball: int) -> str:
    """In words."""
    return f"cable {ball // BALLS_PER_CABLE + 1}" if ball < CABLE_BALLS else "the platform"


def _depth(convex: object, points: Array) -> Array:
    """Inside, the distance to the outline. Outside it is negative, and errs towards zero."""
    normals, offsets = polygons.half_planes(np.asarray(convex))
    return np.asarray((offsets - points[..., :2] @ normals.T).min(axis=-1))


def _distance(block: Block, points: Array) -> Array:
    """Negative inside."""
    pose = block.world_T_centre
    beyond = np.abs((points - pose[:3, 3]) @ pose[:3, :3]) - np.divide(block.size, 2)
    return np.asarray(np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(axis=-1).clip(max=0))
