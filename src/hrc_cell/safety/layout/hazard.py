"""All that people are kept from: the arms' reach, and the floor of each feeder up to its height."""

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell import polygons
from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.safety.layout.reach import FINE, Reach, along


class Hazard(Reach):
    """`centres` and `radii` remain those of the arms."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._prisms = [(one.floor, one.height) for one in cell.settings.feeders.values()]

    def gap(self, points: ArrayLike) -> Array:
        """As `Reach.gap`."""
        at, gaps = np.asarray(points, float), super().gap(points)
        for floor, height in self._prisms:
            gap = polygons.signed_distance(floor, at[..., :2]).reshape(at.shape[:-1])
            if at.shape[-1] == 3:
                above = at[..., 2] - height
                gap = np.where(above > 0, np.hypot(gap.clip(0), above), gap)
            gaps = np.minimum(gaps, gap)
        return gaps

    def _outlines(self) -> list[Array]:
        floors = [along(*polygons.edges(floor), FINE) for floor, _ in self._prisms]
        return super()._outlines() + floors
