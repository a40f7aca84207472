"""The floor as a raster: where people can walk, stand and reach.

Every rounding favours the person: a gap of `PASSAGE` is always found, and a narrower one may be.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from hrc_cell.cell import polygons
from hrc_cell.cell.fixtures import Block
from hrc_cell.cell.polygons import Array
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.safety.distances import ARM_REACH, ROUNDING
from hrc_cell.safety.layout.reach import Reach

Mask = NDArray[np.bool_]

PASSAGE = 0.18
"""m: a person squeezes through a gap this wide, beside a fence or under it, and can stand in it."""
LOWEST_FENCE = 1.4
"""m: people climb over anything lower."""
_LOWEST_BENCH, _HEADROOM = 0.5, 1.0
_FINEST, _COARSEST, _CELLS, _LARGEST = 0.02, 0.05, 800, 80.0
_BORDER = 0.8
_WATERTIGHT = 0.75
"""Steps to each side of a line that no move between neighbouring cells jumps."""
_NEIGHBOURS = np.ones((3, 3), bool)


def is_fence(fixture: Block) -> bool:
    """Whether it closes a way: upright, down to the floor and too tall to climb."""
    bottom, top = fixture.heights()
    upright = float(np.abs(fixture.world_T_centre[2, :3]).max()) > 0.999
    return upright and bottom < PASSAGE and top >= LOWEST_FENCE - ROUNDING


def is_bench(fixture: Block) -> bool:
    """Whether nobody stands there, although somebody could get over it or under it."""
    bottom, top = fixture.heights()
    return not is_fence(fixture) and bottom < _HEADROOM and top >= _LOWEST_BENCH


@dataclass(frozen=True, eq=False)
class Barrier:
    """A device on the floor."""

    name: str
    corners: Array
    station: str = ""
    upright: bool = False
    """A curtain, as opposed to a mat or a scanner's field."""
    latches: bool = False


class Floor:
    """One cell's floor. Masks are indexed by y, then x."""

    def __init__(self, settings: CellFile, reach: Reach) -> None:
        safety = settings.safety
        self.fences = [fixture for fixture in settings.blocks if is_fence(fixture)]
        self.barriers = [
            Barrier(c.name, np.array(c.line), c.station, upright=True, latches=c.can_stand_behind)
            for c in safety.curtains
        ] + [Barrier(mat.name, np.array(mat.area), mat.station) for mat in safety.mats]
        if safety.separation and safety.area:
            self.barriers.append(Barrier("safety.area", np.array(safety.area)))
        if safety.protective_field:
            field = np.array(safety.protective_field)
            self.barriers.append(Barrier("safety.protective_field", field))
        self._lay_out(settings, reach)
        self._radius = PASSAGE / 2 - 0.71 * self.step
        self.touch = PASSAGE / 2 + self.step
        """m from a person's cell to a thing that they stand against, at most."""
        self.gap = reach.gap(self.points)
        """m from each cell to the arm's reach."""
        outlines = [fence.footprint() for fence in self.fences]
        benches = [fixture.footprint() for fixture in settings.blocks if is_bench(fixture)]
        self.fenced = self.near(outlines, self._radius)
        """Where a fence is in a body's way; `benched` and `tripping` likewise."""
        self.benched = self.near(benches, self._radius)
        on_a_bench = self.near(benches, 0.0)
        self.tripping = {
            barrier: self.near([barrier.corners], self._radius) & (barrier.upright | ~on_a_bench)
            for barrier in self.barriers
        }
        self._fence_lines = self.near(outlines, _WATERTIGHT * self.step)
        self.border = np.ones(self.gap.shape, bool)
        self.border[1:-1, 1:-1] = False
        self.outside = flood(self.border, ~self.fenced & ~self.trips(self.barriers))
        """Where somebody gets to without tripping anything, over benches too."""
        self.stations = {s.name: self._station(s.name) for s in settings.stations}
        """Where somebody can stand who has tripped only that station's devices."""

    def trips(self, barriers: Iterable[Barrier]) -> Mask:
        """Where a body trips one of these."""
        found = np.zeros(self.gap.shape, bool)
        for barrier in barriers:
            found |= self.tripping[barrier]
        return found

    def near(self, outlines: Iterable[ArrayLike], distance: float) -> Mask:
        """The cells in, or within `distance` of, any of the polygons and lines."""
        found = np.zeros(self.points.shape[:2], bool)
        for outline in outlines:
            corners = np.asarray(outline, float)
            low = ((corners.min(axis=0) - distance - self.points[0, 0]) / self.step).clip(0)
            high = ((corners.max(axis=0) + distance - self.points[0, 0]) / self.step + 2).clip(0)
            window = np.s_[int(low[1]) : int(high[1]), int(low[0]) : int(high[0])]
            x, y = np.moveaxis(self.points[window], 2, 0)
            x, y = x[:1], y[:, :1]
            inside = np.zeros_like(found[window])
            for (ax, ay), (bx, by) in zip(*polygons.edges(corners), strict=True):
                dx, dy = bx - ax, by - ay
                inside ^= ((ay > y) != (by > y)) & ((dx * (y - ay) > dy * (x - ax)) == (dy > 0))
                share = (((x - ax) * dx + (y - ay) * dy) / max(dx**2 + dy**2, 1e-18)).clip(0, 1)
                squared = (x - ax - share * dx) ** 2 + (y - ay - share * dy) ** 2
                found[window] |= squared <= distance**2
            found[window] |= inside & (len(corners) > 2)
        return found

    def hands(self, station: str = "") -> Mask:
        """What somebody reaches from outside, or from a station and through its own curtains."""
        curtains = [barrier for barrier in self.barriers if barrier.upright]
        own = [curtain for curtain in curtains if station and curtain.station == station]
        standing = self.outside
        if station:
            before = self.outside & self.near([curtain.corners for curtain in own], self.touch)
            standing = self.stations[station] | before
        if not standing.any():
            return standing
        others = [curtain.corners for curtain in curtains if curtain not in own]
        stopped = self._fence_lines | self.near(others, _WATERTIGHT * self.step)
        length = (ARM_REACH + self.touch) / self.step
        allowed = ~stopped & (ndimage.distance_transform_edt(~standing) <= length)
        return ndimage.binary_dilation(standing, _NEIGHBOURS, int(length) + 1, allowed)

    def way_in(self) -> tuple[Array, Array]:
        """A way through `outside` from the border to the reach, and its narrowest point."""
        number = np.cumsum(self.outside).reshape(self.outside.shape) - 1
        room = np.asarray(ndimage.distance_transform_edt(self.outside))[self.outside]
        starts, ends, lengths = [], [], []
        for a, b, length in (
            (np.s_[:, :-1], np.s_[:, 1:], 1.0),
            (np.s_[:-1], np.s_[1:], 1.0),
            (np.s_[:-1, :-1], np.s_[1:, 1:], 2**0.5),
            (np.s_[:-1, 1:], np.s_[1:, :-1], 2**0.5),
        ):
            both = self.outside[a] & self.outside[b]
            starts.append(number[a][both])
            ends.append(number[b][both])
            lengths.append(length * (1 + 4 / room[ends[-1]]))  # Keeps to the middle of a gap.
        links = np.concatenate(lengths), (np.concatenate(starts), np.concatenate(ends))
        graph = sparse.csr_matrix(links, shape=(len(room), len(room)))
        first = int(self.gap[self.outside].argmin())
        (cost,), (previous,) = dijkstra(graph, False, [first], return_predecessors=True)
        exits = number[self.border & self.outside]
        way = [int(exits[cost[exits].argmin()])]
        while way[-1] != first:
            way.append(int(previous[way[-1]]))
        points = self.points[self.outside][way]
        end = int((self.gap[self.outside][way] <= 0).argmax()) + 1
        return points[:end], points[room[way][:end].argmin()]

    def _lay_out(self, settings: CellFile, reach: Reach) -> None:
        safety, span = settings.safety, (reach.radii + ARM_REACH)[:, None]
        corners = np.vstack(
            [reach.centres[:, :2] - span, reach.centres[:, :2] + span]
            + [fixture.footprint() for fixture in settings.blocks]
            + [f.floor + way for f in settings.feeders.values() for way in (-ARM_REACH, ARM_REACH)]
            + [barrier.corners for barrier in self.barriers]
            + [np.array(station.area) for station in settings.stations]
            + [np.array(field) for field in (safety.area, safety.warning_field) if field]
            + [np.array([scanner.pose.xyz[:2]]) for scanner in safety.scanners]
        )
        low, high = corners.min(axis=0) - _BORDER, corners.max(axis=0) + _BORDER
        if (extent := float((high - low).max())) > _LARGEST:
            raise InputError(
                f"the cell is {extent:.0f} m across, and the check covers {_LARGEST:g} m. Lengths "
                "are in metres; leave out fixtures that are far from the arm."
            )
        self.step = min(max(extent / _CELLS, _FINEST), _COARSEST)
        """m between cells."""
        axes = [np.arange(a, b + self.step, self.step) for a, b in zip(low, high, strict=True)]
        self.points: Array = np.stack(np.meshgrid(*axes), axis=2)
        """World x and y of each cell."""

    def _station(self, name: str) -> Mask:
        own = [barrier for barrier in self.barriers if barrier.station == name]
        limits = [b for b in self.barriers if b.upright or b.station != name]
        # A mat or a field that stops the whole cell keeps the arm from the person on it.
        free = ~(self.fenced | self.benched | self.trips(limits) | self.outside)
        return flood(self.near([barrier.corners for barrier in own], self.touch), free)


def flood(seeds: Mask, free: Mask) -> Mask:
    """The parts of `free` that hold a seed."""
    labels, _ = ndimage.label(free, _NEIGHBOURS)
    return np.isin(labels, np.unique(labels[seeds & free]))


def parts(mask: Mask) -> list[Mask]:
    """Its connected parts, the largest first, and no more than a person wants to read about."""
    labels, _ = ndimage.label(mask, _NEIGHBOURS)
    return [labels == label + 1 for label in np.argsort(-np.bincount(labels[mask])[1:])[:16]]
