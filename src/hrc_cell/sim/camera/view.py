"""Which solid each pixel sees, and how far away."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hrc_cell.sim.camera import kernels
from hrc_cell.sim.camera.solids import SCENERY, Solids
from hrc_cell.vision.images import Intrinsics

_UNDISTORTING = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)


class Rays:
    """Through the centre of each pixel goes the ray (x, y, 1)."""

    def __init__(self, lens: Intrinsics) -> None:
        self.shape = lens.height, lens.width
        pixels = np.indices(self.shape, float)[::-1].reshape(2, -1).T
        self.step = 1 / float(lens.matrix[0, 0])
        """From one ray to the next."""
        rays = (pixels - lens.matrix[:2, 2]) / np.diag(lens.matrix)[:2]
        if lens.distortion.any():
            points = np.ascontiguousarray(pixels[:, None])
            rays = cv2.undistortPoints(points, lens.matrix, lens.distortion, criteria=_UNDISTORTING)
        self.x, self.y = np.ascontiguousarray(rays.reshape(-1, 2).T).reshape(2, *self.shape)
        self._spans = [
            (np.maximum.accumulate(v.max(axis)), np.minimum.accumulate(v.min(axis)[::-1])[::-1])
            for v, axis in ((self.x, 0), (self.y, 1))
        ]

    def windows(self, solids: Solids) -> NDArray[np.int64]:
        """For each solid, the first and the last but one of the columns, then rows, it may fill."""
        extents, corners = np.empty((len(solids.kinds), 4)), np.empty((8, 3))
        axes, centres = np.ascontiguousarray(solids.axes), np.ascontiguousarray(solids.centres)
        kernels.extents(axes, centres, corners, extents)
        return np.column_stack(
            [
                span.searchsorted(extents[:, 2 * axis + end])
                for axis, spans in enumerate(self._spans)
                for end, span in enumerate(spans)
            ]
        )

    def may_see(self, solids: Solids) -> NDArray[np.bool_]:
        """For each solid in the camera's frame."""
        return _has_pixels(self.windows(solids))


def _has_pixels(windows: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.asarray((windows[:, 0] < windows[:, 1]) & (windows[:, 2] < windows[:, 3]))


class View:
    """Of solids in the camera's frame."""

    def __init__(self, solids: Solids, rays: Rays) -> None:
        seen = _has_pixels(windows := rays.windows(solids))
        self.solids, self.rays, self._windows = solids.only(seen), rays, windows[seen]
        unit = np.linalg.inv(self.solids.axes)
        eyes = -np.einsum("nij,nj->ni", unit, self.solids.centres)
        self.table = np.column_stack([unit.reshape(-1, 9), eyes, self.solids.kinds])
        """For each solid: the matrix into its unit solid's frame, the eye there, and its kind."""
        self.depth, self.rows = self._cast(np.ones(len(self.table), bool))
        """`rows` has -1 where there is nothing, and `depth` infinity."""

    def owners(self) -> NDArray[np.int16]:
        """For each pixel, the index of its part or else `SCENERY`."""
        return np.append(self.solids.owners, SCENERY).astype(np.int16)[self.rows]

    def area_alone(self, part: int) -> int:
        """The pixels that a part would fill if there were nothing else."""
        return int(np.count_nonzero(self._cast(self.solids.owners == part)[1] >= 0))

    def _cast(self, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        rays = self.rays
        depth, rows = np.full(rays.shape, np.inf, np.float32), np.full(rays.shape, -1, np.int32)
        kernels.draw(self.table[chosen], self._windows[chosen], rays.x, rays.y, depth, rows)
        return depth, rows
