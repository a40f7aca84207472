"""What the group knows of the floor: where it may drive, and how much room there is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell import polygons
from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import Transport
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.payload import Obstacles
from hrc_cell.mechanisms.transport.cycles import surrounding
from hrc_cell.mechanisms.transport.plane import CELL, Field, stamp
from hrc_cell.mechanisms.transport.searches import Course, rooms
from hrc_cell.safety.layout.reach import Reach, along

DOORSTEP = 0.1
"""m by which a station that is not to be entered is grown, as the heartbeat's balls stick out."""
_BEYOND, _BORDER = 0.4, 0.2
"""m of room beyond what a robot needs that a chart tells apart, and m of it round the floor."""
NO_DISCS = np.zeros((0, 3))


def transport_of(cell: Cell) -> Transport:
    """Raises `InputError` if the cell has no mobile robots."""
    if (settings := cell.settings.transport) is None:
        raise InputError("this cell has no mobile robots. Give the cell file a 'transport' group.")
    return settings


@dataclass(frozen=True, eq=False)
class Site:
    """All that stands still."""

    settings: Transport
    fixtures: Sequence[Array]
    """Their outlines."""
    stations: Mapping[str, Array]
    """In the cell file's order."""
    reach: Array = field(default_factory=lambda: NO_DISCS)
    """The arms', as rows of x, y and radius. The robots enter it only within a station."""

    @classmethod
    def of(cls, cell: Cell) -> Self:
        """From a cell file."""
        settings, reach = transport_of(cell), Reach(cell)
        low = [b for b in cell.settings.blocks if b.heights()[0] < settings.height]
        stations = {station.name: np.array(station.area) for station in cell.settings.stations}
        discs = np.column_stack([reach.centres[:, :2], reach.radii])
        return cls(settings, [block.footprint() for block in low], stations, discs)

    def stations_near(self, points: ArrayLike, distance: float) -> frozenset[str]:
        """Those within that distance of any of the points."""
        return frozenset(
            name
            for name, area in self.stations.items()
            if (polygons.signed_distance(area, points) < distance).any()
        )

    def chart(self, entered: frozenset[str] = frozenset()) -> "Chart":
        """For moves that enter no stations but those."""
        if entered not in self._charts:
            closed = [area for name, area in self.stations.items() if name not in entered]
            chart = replace(self.bare, field=_copied(self.bare.field))
            for area in closed:
                stamp(chart.field, area, DOORSTEP, chart.far, 1.0)
            grid = chart.grid()
            for x, y, radius in self.reach:
                gaps = np.hypot(grid[..., 0] - x, grid[..., 1] - y) - radius
                near = gaps < chart.far
                for name in entered:
                    depth = -polygons.signed_distance(self.stations[name], grid[near])
                    gaps[near] = np.maximum(gaps[near], depth)
                np.minimum(chart.field.values, gaps, out=chart.field.values)
            discs = NO_DISCS if entered else self.reach
            self._charts[entered] = chart.outlined(closed, discs)
        return self._charts[entered]

    @cached_property
    def _charts(self) -> dict[frozenset[str], "Chart"]:
        return {}

    @cached_property
    def bare(self) -> "Chart":
        """The fixtures and the floor's edge alone."""
        floor, settings = self.settings.floor, self.settings
        low, size = floor.min(axis=0) - _BORDER, np.ptp(floor, axis=0) + 2 * _BORDER
        far = settings.lifter.radius + settings.driving.clearance + _BEYOND
        empty = Field(np.full((size / CELL).astype(int) + 2, far), float(low[0]), float(low[1]))
        stamp(empty, floor, 0.0, 2 * _BORDER, -1.0)
        walls = tuple(np.stack(polygons.edges(floor), axis=1))
        return Chart(settings, empty, far, walls, NO_DISCS, np.zeros((0, 5))).plus(self.fixtures)


@dataclass(frozen=True, eq=False)
class Chart:
    """Obstacles, as a field of distances, as shapes, and as the ellipses that surround them."""

    settings: Transport
    field: Field
    far: float
    outlines: tuple[Array, ...]
    discs: Array
    ellipses: Array

    @property
    def obstacles(self) -> Obstacles:
        """For the placing of robots."""
        return Obstacles(self.outlines, self.discs)

    def plus(self, outlines: Iterable[Array] = (), discs: Array = NO_DISCS) -> Self:
        """With those too."""
        outlines, more = [np.array(one, float, order="C") for one in outlines], _copied(self.field)
        for corners in outlines:
            stamp(more, corners, 0.0, self.far, 1.0)
        for disc in discs:
            stamp(more, np.array([disc[:2]]), float(disc[2]), self.far, 1.0)
        return replace(self, field=more).outlined(outlines, discs)

    def outlined(self, outlines: Sequence[Array], discs: Array) -> Self:
        """With the shapes of what its field has already."""
        circles = np.column_stack([discs, discs[:, 2], np.zeros(len(discs))])
        ellipses = np.vstack([self.ellipses, *map(surrounding, outlines), circles])
        discs = np.vstack([self.discs, discs])
        return replace(self, outlines=(*self.outlines, *outlines), discs=discs, ellipses=ellipses)

    def grid(self) -> Array:
        """The x and y of each sample."""
        values, x, y = self.field
        return np.asarray(CELL * np.moveaxis(np.indices(values.shape), 0, -1) + [x, y])

    def course(self, ends: ArrayLike, others: ArrayLike = ()) -> Course:
        """For a route from the first of those points to the last, past standing robots."""
        radius, clearance = self.settings.lifter.radius, self.settings.driving.clearance
        points = np.array(ends, float).reshape(-1, 2)
        standing, gaps = np.array(others, float).reshape(-1, 2), np.zeros(len(points))
        course = Course(self.field, standing, NO_DISCS, float(radius), float(clearance))
        rooms(course, points, gaps)
        return course._replace(ends=np.column_stack([points, gaps]))

    def room(self, points: ArrayLike, others: ArrayLike = ()) -> Array:
        """The gap round a robot at each point."""
        return self.course(points, others).ends[:, 2]


def rim_of(outline: Array, spacing: float) -> Array:
    """Points round a polygon, with its corners."""
    return np.unique(along(*polygons.edges(outline), spacing).round(9), axis=0)


def placed(pose: Array, points: Array) -> Array:
    """Points of a body that has that pose, in the world."""
    c, s = np.cos(pose[2]), np.sin(pose[2])
    return np.asarray(points @ np.array([[c, s], [-s, c]]) + pose[:2])


def fitted(local: Array, world: Array) -> Array:
    """The pose that takes a body's points nearest to those."""
    (a, b), (c, d) = (local - local.mean(axis=0)).T @ (world - world.mean(axis=0))
    turned = np.array([0.0, 0.0, np.arctan2(b - c, a + d)])
    return np.array([*(world - placed(turned, local)).mean(axis=0), turned[2]])


def _copied(original: Field) -> Field:
    return original._replace(values=original.values.copy())
