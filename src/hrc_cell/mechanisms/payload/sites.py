"""Where on an outline a robot can take hold, and which of those sites exclude each other."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrc_cell.cell.polygons import Array, contains, convex_hull, edges, half_planes
from hrc_cell.mechanisms.lifter.design import LifterDesign
from hrc_cell.mechanisms.payload.kernels import gaps
from hrc_cell.mechanisms.payload.terms import Obstacles, Stance, rows

SITES = 240
"""About so many are tried round an outline."""
_BULGE, _FALL = 0.002, math.tan(math.radians(10))
"""At a plate's ends, the side may stand this many m proud of it, or fall away at this slope."""
KEEP_OFF = 0.005
"""m from a plate to a restricted area. One drawn along a side may miss it by a rounding error."""
_ROUNDING = 1e-9
Mask = NDArray[np.bool_]
Allowed = Callable[[Array, Array], Mask]
"""From rows of contacts and of inward normals to whether a robot may take hold at each."""


class Sites(NamedTuple):
    """In order round the outline."""

    contacts: Array
    normals: Array
    runs: Array
    """From each contact back to its entry."""

    def where(self, chosen: Mask | NDArray[np.int64]) -> Self:
        """Only those."""
        return type(self)(self.contacts[chosen], self.normals[chosen], self.runs[chosen])

    def lanes(self, near: ArrayLike, far: ArrayLike) -> Array:
        """Segments along the lines of approach, between those distances from the contacts."""
        return np.hstack(
            [self.contacts - np.reshape(end, (-1, 1)) * self.normals for end in (near, far)]
        )

    def plates(self, width: float) -> Array:
        """As segments."""
        half = self.normals[:, ::-1] * [width / 2, -width / 2]
        return np.hstack([self.contacts - half, self.contacts + half])

    def stances(self, design: LifterDesign) -> tuple[Stance, ...]:
        """One for each."""
        return tuple(
            Stance(at, normal, *(at - back * normal for back in (run, design.reach, design.tucked)))
            for at, normal, run in zip(self.contacts, self.normals, self.runs, strict=True)
        )

    def clashes(self, design: LifterDesign) -> Mask:
        """For each pair, whether the lanes come too close, be it only under the payload."""
        lanes, lifter = self.lanes(design.tucked, self.runs), design.lifter
        return gaps(lanes, lanes) < 2 * lifter.radius + lifter.gap - _ROUNDING


class Surroundings(NamedTuple):
    """What keeps robots from parts of an outline."""

    restricted: Sequence[ArrayLike]
    unseen: ArrayLike
    obstacles: Obstacles
    allowed: Allowed | None

    def objections(
        self, design: LifterDesign, sites: Sites, *, standing: bool = False
    ) -> dict[str, Mask]:
        """By reason, the sites that are ruled out. Robots `standing` there need no approach."""
        lifter = design.lifter
        plates = sites.plates(lifter.plate_width)
        unseen = rows("The unseen stretches", self.unseen, 2).reshape(-1, 4)
        lanes = sites.lanes(design.tucked, design.reach if standing else sites.runs)
        room = lifter.radius + (0.0 if standing else lifter.gap) - _ROUNDING
        discs = rows("The discs", self.obstacles.discs, 3)
        blocked = (gaps(lanes, np.tile(discs[:, :2], 2)) < room + discs[:, 2]).any(axis=1)
        if self.allowed and not standing:
            blocked |= ~self.allowed(sites.contacts, sites.normals)
        return {
            "is restricted": _near(plates, self.restricted, KEEP_OFF),
            "has not been seen": np.asarray((gaps(plates, unseen) < lifter.gap).any(axis=1)),
            "is blocked by obstacles": blocked | _near(lanes, self.obstacles.polygons, room),
        }


def sites_at(design: LifterDesign, outline: Array, along: Array) -> tuple[Sites, dict[str, Mask]]:
    """At those distances round an anticlockwise outline, with what its own shape rules out."""
    lifter = design.lifter
    contacts, normals = _points_at(outline, along)
    outward, offsets = half_planes(convex_hull(outline))
    # Beyond any one side of the hull by the robot's radius and the gap, it is clear of all.
    rate = -normals @ outward.T
    lacking = offsets + lifter.radius + lifter.gap - contacts @ outward.T
    leaving = np.where(rate > 1e-6, lacking / np.maximum(rate, 1e-6), np.inf).min(axis=1)
    sites = Sites(contacts, normals, np.maximum(leaving, design.reach + lifter.approach))

    half, uneven = lifter.plate_width / 2, np.zeros(len(along), bool)
    for shift in (-half, -half / 2, half / 2, half):
        depth = ((_points_at(outline, along + shift)[0] - contacts) * normals).sum(axis=1)
        uneven |= (depth < -_BULGE) | (depth > _FALL * abs(shift))

    # The body keeps `clearance_ahead` from the side until the payload is above the platform. From
    # then on only the lifter, which is as wide as its plate, is level with the payload.
    sides = np.hstack(edges(outline))
    nearest = lifter.radius + lifter.clearance_ahead
    tight = gaps(sites.lanes(nearest, nearest), sides).min(axis=1) < nearest - _BULGE
    driven = sites.lanes(max(design.reach, lifter.radius + lifter.gap), sites.runs)
    tight |= gaps(driven, sides).min(axis=1) < lifter.radius + lifter.gap - _BULGE
    tight |= gaps(sites.lanes(nearest, design.reach), sides).min(axis=1) < lifter.radius
    for ends in np.hsplit(sites.plates(lifter.plate_width), 2):
        flank = np.hstack([ends - 2 * _BULGE * normals, ends - nearest * normals])
        tight |= gaps(flank, sides).min(axis=1) == 0
    return sites, {"is too uneven for the plate": uneven, "leaves a robot no way in": tight}


def spread(outline: Array, plate_width: float, count: int = SITES) -> Array:
    """Distances round it. They take in each side's middle, and the plate flush with its ends."""
    lengths, starts = _lengths(outline)
    step, along = lengths.sum() / count, []
    for start, length in zip(starts, lengths, strict=True):
        room = max(length - plate_width, 0.0) / 2
        steps = math.ceil(room / step - _ROUNDING)
        along.append(start + length / 2 + room * np.arange(-steps, steps + 1) / max(steps, 1))
    return np.concatenate(along)


def touches(outline: ArrayLike, area: ArrayLike) -> bool:
    """Whether a restricted area is near enough to any side to keep a plate off it."""
    return bool(_near(np.hstack(edges(outline)), [area], KEEP_OFF).any())


def _lengths(outline: Array) -> tuple[Array, Array]:
    start, end = edges(outline)
    lengths = np.linalg.norm(end - start, axis=1)
    return lengths, np.cumsum(lengths) - lengths


def _points_at(outline: Array, along: Array) -> tuple[Array, Array]:
    (start, end), (lengths, starts) = edges(outline), _lengths(outline)
    along = along % lengths.sum()
    side = np.searchsorted(starts, along, side="right") - 1
    tangents = ((end - start) / lengths[:, None])[side]
    return start[side] + (along - starts[side])[:, None] * tangents, tangents[:, ::-1] * [-1.0, 1.0]


def _near(segments: Array, polygons: Sequence[ArrayLike], distance: float) -> Mask:
    near = np.zeros(len(segments), bool)
    ends = segments.reshape(-1, 2)
    low, high = ends.min(axis=0, initial=np.inf), ends.max(axis=0, initial=-np.inf)
    for polygon in polygons:
        corners = rows("A polygon", polygon, 2)
        below, above = corners < low - distance, corners > high + distance
        if (below.all(axis=0) | above.all(axis=0)).any():
            continue
        near |= gaps(segments, np.hstack(edges(corners))).min(axis=1) < distance
        near |= contains(corners, segments[:, :2])
    return near
