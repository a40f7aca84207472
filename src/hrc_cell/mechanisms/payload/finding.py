"""Finding a payload in range scans: its outline, what is unseen, and where to look from next."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, signed_area
from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.payload.carving import Floor, carve
from hrc_cell.mechanisms.payload.fitting import fit_polygon
from hrc_cell.mechanisms.payload.terms import MOST_CORNERS, NOTHING, Obstacles, Scan, is_simple
from hrc_cell.passivity.checks import positive, vector

MOST_VIEWS = 4
_TARGETS, _STEPS, _CANDIDATES = 24, 40, 18
"""Points of what is unseen, samples along a line of sight, and places along the map's side."""
_AMBIGUOUS = 0.1
"""m by which the payload must be nearer to the given position than anything like it."""


class Sighting(NamedTuple):
    """What the scans so far show of a payload."""

    outline: Array
    """Anticlockwise. Where a side is unseen, it takes in the shadow that the payload may fill."""
    unseen: Array
    """(N, 2, 2): the stretches of the outline that no beam has touched."""
    views: Array
    """Rows of x, y and heading to look from next, the best first. Empty if none would help."""

    @property
    def complete(self) -> bool:
        """Whether it has been seen all round."""
        return not len(self.unseen)


def find_payload(
    scans: Sequence[Scan],
    near: ArrayLike,
    lifter: Lifter,
    *,
    known: Obstacles = NOTHING,
    noise: float = 0.01,
    within: float = 2.0,
    least_area: float = 0.1,
) -> Sighting:
    """The thing of `least_area` m^2 or more that is nearest to `near`, and not `known`.

    It must lie wholly `within` so many m of there. `noise` is the standard deviation in m of an
    echo's place, with the error of the poses. The views leave room for the robot of `lifter`.
    Raises `RefusedError` if the scans show no such thing, or two.
    """
    middle = vector("near", near, 2)
    noise = max(positive("noise", noise, or_zero=True), 0.002)
    floor = carve(scans, middle, positive("within", within), known, noise)
    rim = _rim(floor, middle, positive("least_area", least_area))
    reach = 3 * noise + 3 * floor.cell
    apart, index = KDTree(rim).query(floor.echoes, distance_upper_bound=reach)
    echoes, index = floor.echoes[np.isfinite(apart)], np.asarray(index)[np.isfinite(apart)]
    seen = np.asarray(KDTree(echoes).query(rim)[0] < 2 * (noise + floor.cell))
    order = np.argsort(np.concatenate([index, np.flatnonzero(~seen)]), kind="stable")
    points, blur = np.vstack([echoes, rim[~seen]])[order], noise + floor.cell
    outline = fit_polygon(points, noise if seen.all() else max(noise, floor.cell / 2), blur)
    if not is_simple(outline) or signed_area(outline) < 0:
        outline = _simplified(rim, floor.cell)
    unseen = np.stack([rim, np.roll(rim, -1, axis=0)], axis=1)[~seen]
    views = _views(floor, rim, seen, lifter) if len(unseen) else np.zeros((0, 3))
    return Sighting(outline, unseen, views)


def _rim(floor: Floor, near: Array, least_area: float) -> Array:
    """The cells round the piece of unfree floor that is the payload, anticlockwise."""
    contours, nesting = cv2.findContours(floor.solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    middle = ((near - floor.origin) / floor.cell).tolist()
    pieces = sorted(
        (max(-cv2.pointPolygonTest(contour, middle, True), 0.0) * floor.cell, number)
        for number, contour in enumerate(contours)
        if nesting[0, number, 3] < 0 and cv2.contourArea(contour) * floor.cell**2 >= least_area
    )
    where = f"({near[0]:.2f}, {near[1]:.2f})"
    if not pieces:
        raise RefusedError(
            f"the scans show no payload near {where}: nothing there covers {least_area:g} m^2, "
            "but for what is known."
        )
    rims = [floor.points(contours[number][:, 0]) for _, number in pieces[:2]]
    if len(pieces) > 1 and pieces[0][0] > 0 and pieces[1][0] - pieces[0][0] < _AMBIGUOUS:
        echoes = KDTree(floor.echoes)
        if all(np.median(echoes.query(rim)[0]) < 4 * floor.cell for rim in rims):
            raise RefusedError(
                f"two things are about as near to {where}, and either may be the payload. "
                "Give a position that is on it."
            )
    return rims[0] if signed_area(rims[0]) > 0 else rims[0][::-1]


def _simplified(rim: Array, cell: float) -> Array:
    """For a ragged shadow, in which fitted sides would cross."""
    cells = rim.astype(np.float32)
    for tolerance in (cell, 2 * cell):
        corners = np.asarray(cv2.approxPolyDP(cells, tolerance, True), float)[:, 0]
        if len(corners) <= MOST_CORNERS and is_simple(corners):
            return corners
    return np.asarray(cv2.convexHull(cells), float)[:, 0]


def _views(floor: Floor, rim: Array, seen: NDArray[np.bool_], lifter: Lifter) -> Array:
    """Greedily, the places that face most of what is unseen, above all next to what is seen."""
    hidden = np.flatnonzero(~seen)
    hidden = hidden[np.unique(np.linspace(0, len(hidden) - 1, _TARGETS).astype(int))]
    tangents = rim[(hidden + 3) % len(rim)] - rim[hidden - 3]
    outward = tangents[:, ::-1] * [1, -1] / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]
    targets, worth = rim[hidden] + 2 * floor.cell * outward, np.ones(len(hidden))
    if seen.any():
        worth /= 0.3 + KDTree(rim[seen]).query(rim[hidden])[0]

    places = _places(floor, lifter)
    sight = places[:, None] - targets
    distance = np.maximum(np.linalg.norm(sight, axis=2), 1e-9)
    quality = ((sight * outward).sum(axis=2) / distance).clip(0) / np.maximum(distance, 1.0)
    place, target = np.nonzero(quality > 0.05)
    shares = np.linspace(0, 1, _STEPS)[:, None] ** 1.5
    lines = targets[target, None] + shares * sight[place, target, None]
    gains = np.zeros_like(quality)
    gains[place, target] = quality[place, target] * floor.at(floor.free, lines).all(axis=1)

    views: list[tuple[float, ...]] = []
    while len(views) < MOST_VIEWS and (totals := gains @ worth).any():
        best = int(totals.argmax())
        x, y = (gains[best] * worth) @ -sight[best]
        views.append((*places[best], float(np.arctan2(y, x))))
        worth = np.where(gains[best] > 0, 0.0, worth)
    return np.array(views).reshape(-1, 3)


def _places(floor: Floor, lifter: Lifter) -> Array:
    """On a grid: where a robot fits and can drive to, and no scan has been taken yet."""
    walled = cv2.morphologyEx(floor.free, cv2.MORPH_CLOSE, np.ones((2, 2), np.uint8))
    room = cv2.distanceTransform(walled, cv2.DIST_L2, 5) * floor.cell
    regions = cv2.connectedComponents((room > lifter.radius).astype(np.uint8))[1]
    border = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    open_to = np.union1d(border, floor.at(regions, floor.sensors))
    along = np.linspace(0, len(room) - 1, _CANDIDATES + 2)[1:-1]
    places = floor.points(np.stack(np.meshgrid(along, along), axis=-1).reshape(-1, 2))
    fits = floor.at(room, places) > lifter.radius + 2 * lifter.gap
    fresh = KDTree(floor.sensors).query(places)[0] > lifter.radius
    return np.asarray(places[fits & fresh & np.isin(floor.at(regions, places), open_to)])
