"""How full a bin is, and where the next part goes."""

import numpy as np
from scipy import ndimage

from hrc_cell.cell.pick_place import Bin, Tray
from hrc_cell.robot.frames import Array, inverse

_CELL = 0.005
_OFF_THE_WALL = 0.006
"""m: nearer points may be the wall's."""
_WIDEST_HOLE = 5
"""Cells of a hole in the depth that its surroundings speak for."""
_DROP = 0.006
"""m between a part and the heap when it is let go."""
_LEVEL = 0.004
"""m within which two places count as equally low."""
_ELBOW_ROOM = (0.02, 0.01, 0.003)
"""m round a part that is set down in a tray: the most for which there is a place."""


class Heap:
    """The heights in a bin, in the bin's frame. What the camera has not seen counts as full."""

    def __init__(self, settings: Bin) -> None:
        self.bin = settings
        self.count = 0
        """Of the parts put in since it was empty; only a bin with a `capacity` goes by it."""
        self._half = np.array(settings.size[:2]) / 2
        shape = np.ceil(2 * self._half / _CELL).astype(int)
        self._centres = (np.indices(shape).T.swapaxes(0, 1) + 0.5 - shape / 2) * _CELL
        self._heights: Array | None = None

    def forget(self) -> None:
        """Somebody may have changed it."""
        self._heights = None

    def measure(self, points: Array, *, again: bool = False) -> None:
        """From a camera's points, in the world frame.

        What hides a place only makes it look higher, so seen `again` it keeps the lower height.
        """
        bin_T_world = inverse(self.bin.pose.matrix)
        points = points @ bin_T_world[:3, :3].T + bin_T_world[:3, 3]
        points = points[(np.abs(points[:, :2]) < self._half - _OFF_THE_WALL).all(axis=1)]
        heights = np.full(self._centres.shape[:2], -np.inf)
        cells = (points[:, :2] / _CELL + np.array(heights.shape) / 2).astype(int)
        np.maximum.at(heights, tuple(cells.T), points[:, 2].clip(0))
        around = ndimage.maximum_filter(heights, _WIDEST_HOLE)
        heights = np.where(np.isfinite(heights), heights, around)
        heights = np.where(np.isfinite(heights), heights, self.bin.size[2])
        earlier = self._heights if again and self._heights is not None else np.inf
        self._heights = np.minimum(heights, earlier)

    def place(self, low: Array, high: Array) -> Array | None:
        """For the tool point, whose load fills this box round it; None if there is no room."""
        rim = self.bin.size[2]
        if self.bin.capacity is not None:
            return (
                np.array([0, 0, rim + _DROP - low[2]]) if self.count < self.bin.capacity else None
            )
        if self._heights is None:
            return None
        reach = np.maximum(-low[:2], high[:2])
        room = self._half - np.maximum(reach + _OFF_THE_WALL, self.bin.margin)
        if (room < 0).any():
            return None
        under = ndimage.maximum_filter(self._heights, 2 * np.ceil(reach / _CELL).astype(int) + 1)
        under[(np.abs(self._centres) > np.maximum(room, _CELL / 2) + 1e-9).any(axis=2)] = np.inf
        at = np.unravel_index(np.argmax(under <= under.min() + _LEVEL), under.shape)
        if under[at] + (high[2] - low[2]) / 2 > rim:
            return None
        return np.array([*self._centres[at], under[at] + _DROP - low[2]])

    def add(self, place: Array, low: Array, high: Array) -> None:
        """A part has been let go there. It is taken to stay as high as it was held."""
        self.count += 1
        if self._heights is not None:
            offset = self._centres - place[:2]
            covered = ((offset >= low[:2] - _CELL / 2) & (offset <= high[:2] + _CELL / 2)).all(2)
            self._heights[covered] = np.maximum(self._heights[covered], place[2] + high[2] - _DROP)


class Floor(Heap):
    """A tray, in which a part is set down only where nothing lies."""

    def __init__(self, tray: Tray) -> None:
        size = (*tray.size, max(tray.height, 0.01))
        super().__init__(Bin(name=tray.name, takes=["*"], pose=tray.pose, size=size, margin=0))

    def place(self, low: Array, high: Array) -> Array | None:
        """Likewise."""
        for room in _ELBOW_ROOM:
            beside = np.array([room, room, 0])
            at = super().place(low - beside, high + beside)
            if at is not None and at[2] + low[2] < _DROP + _LEVEL:
                return at
        return None
