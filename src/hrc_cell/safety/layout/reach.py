"""Where the arm can be, in any pose."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from hrc_cell.cell import polygons
from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.robot.envelope import Envelope
from hrc_cell.safety.layout.findings import middle_of

FINE = 0.001
"""m between the points that stand for an outline."""


def along(start: Array, end: Array, spacing: float) -> Array:
    """Points on each of the segments, ends included, at most `spacing` apart."""
    counts = np.ceil(np.linalg.norm(end - start, axis=1) / spacing).astype(int) + 1
    return np.vstack([np.linspace(*segment) for segment in zip(start, end, counts, strict=True)])


class Reach:
    """Balls that hold every link and tool of every robot. They ignore joint ranges and fixtures."""

    def __init__(self, cell: Cell) -> None:
        envelopes = [Envelope(view.urdf, view.limits) for view in cell.views]
        self.moving_masses = [envelope.moving_mass for envelope in envelopes]
        balls = np.vstack([np.column_stack([e.pivots, e.reaches]) for e in envelopes])
        gaps = np.linalg.norm(balls[:, None, :3] - balls[None, :, :3], axis=2)
        kept: list[int] = []
        for index in np.argsort(-balls[:, 3]):
            if not any(gaps[index, k] + balls[index, 3] <= balls[k, 3] + 1e-12 for k in kept):
                kept.append(int(index))
        self.centres: Array = balls[kept, :3]
        self.radii: Array = balls[kept, 3]

    def gap(self, points: ArrayLike) -> Array:
        """From each point to the reach, negative inside: seen from above, or in space with a z."""
        at = np.asarray(points, float)
        gaps = [
            np.linalg.norm(at - centre[: at.shape[-1]], axis=-1) - radius
            for centre, radius in zip(self.centres, self.radii, strict=True)
        ]
        return np.asarray(np.min(gaps, axis=0))

    def gap_within(self, points: Array, area: ArrayLike | None) -> Array:
        """Like `gap`, to the part of the reach that is in an area, for points outside that part."""
        if area is None:
            return self.gap(points)
        return np.asarray(KDTree(self._rim(area)).query(points)[0])

    def nearest(self, points: Array, area: ArrayLike | None = None) -> tuple[Array, Array] | None:
        """The one of `points` that is nearest to the reach, and the point of the reach there.

        If an area is given, only the reach in it counts. None if there is none.
        """
        inside, rim = self.gap(points) <= 0, self._rim(area)
        if area is not None:
            inside &= polygons.contains(area, points)
        if inside.any():
            return middle_of(points[inside]), middle_of(points[inside])
        if not len(rim):
            return None
        gaps, partners = KDTree(rim).query(points)
        best = int(np.argmin(gaps))
        return points[best], rim[np.asarray(partners)[best]]

    def _outlines(self) -> list[Array]:
        circles = []
        for centre, radius in zip(self.centres, self.radii, strict=True):
            angles = np.linspace(0, 2 * np.pi, 4 * int(radius * np.pi / 2 / FINE + 1) + 1)
            circles.append(centre[:2] + radius * np.column_stack([np.cos(angles), np.sin(angles)]))
        return circles

    def _rim(self, area: ArrayLike | None) -> Array:
        rim = np.vstack(self._outlines())
        if area is None:
            return rim
        outline = along(*polygons.edges(area), FINE)
        return np.vstack([rim[polygons.contains(area, rim)], outline[self.gap(outline) <= 0]])
