"""A map of the floor from which scans carve what is free. What is left is solid, or unseen."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from hrc_cell.cell.polygons import Array, signed_distance
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.payload.terms import Obstacles, Scan, rows
from hrc_cell.passivity.checks import positive, vector

MOST_SCANS, MOST_BEAMS = 1000, 20_000
Image = NDArray[np.uint8]
_FINEST, _CELLS, _BORDER = 0.015, 400, 0.5
"""A cell's least size in m, the most along a side, and the share that is mapped beyond `within`."""
_BITS = 4
_WIDEST = np.radians(3.5)
"""Nothing is known of the floor between beams that are farther apart."""


class Floor(NamedTuple):
    """Images are indexed by y, then x."""

    origin: Array
    cell: float
    free: Image
    """Seen through by a scan, and no known obstacle."""
    solid: Image
    """Neither free nor known, near enough to the middle and more than a sliver; or an echo."""
    echoes: Array
    """Where beams ended, but for those on what is known."""
    sensors: Array

    def cells(self, points: Array) -> NDArray[np.int64]:
        """The column and the row of each, or of the nearest that the map has."""
        places = np.rint((points - self.origin) / self.cell).clip(0, len(self.free) - 1)
        return np.asarray(places, np.int64)

    def points(self, cells: ArrayLike) -> Array:
        """The middle of each."""
        return np.asarray(self.origin + self.cell * np.asarray(cells, float))

    def at(self, image: NDArray[Any], points: Array) -> NDArray[Any]:
        """The image's value under each."""
        cells = self.cells(points)
        return image[cells[..., 1], cells[..., 0]]


def carve(
    scans: Sequence[Scan], near: Array, within: float, known: Obstacles, noise: float
) -> Floor:
    """The floor round `near`."""
    if not 0 < len(scans) <= MOST_SCANS:
        raise InputError(f"Finding a payload takes 1 to {MOST_SCANS} scans, not {len(scans)}.")
    half = within * (1 + _BORDER)
    cell = max(_FINEST, 2 * half / _CELLS)
    origin, size = near - half, int(2 * half / cell) + 1
    free, taken, window = (np.zeros((size, size), np.uint8) for _ in range(3))

    def fixed(points: Array) -> NDArray[np.int32]:
        return np.asarray(np.rint((points - origin) / cell * 2**_BITS), np.int32)

    def disc(image: Image, centre: Array, radius: float) -> None:
        cv2.circle(image, fixed(centre).tolist(), round(radius / cell * 2**_BITS), 1, -1, 8, _BITS)

    slack, found, sensors = 4 * noise + cell, [], []
    for scan in scans:
        sensor, fan, echoes = _read(scan, near, half, noise)
        cv2.fillPoly(free, [fixed(fan)], 1, cv2.LINE_8, _BITS)
        echoes = echoes[np.linalg.norm(echoes - near, axis=1) < within]
        found.append(_off_discs(echoes, rows("A scan's others", scan.others, 3), slack))
        sensors.append(sensor)
    discs = rows("The discs", known.discs, 3)
    echoes = _off_discs(np.concatenate(found), discs, slack)
    for x, y, radius in discs[np.hypot(*(discs[:, :2] - near).T) < 2 * half + discs[:, 2]]:
        disc(taken, np.array([x, y]), radius + slack)
    for polygon in known.polygons:
        corners = rows("A polygon", polygon, 2)
        cv2.fillPoly(taken, [fixed(corners)], 1, cv2.LINE_8, _BITS)
        cv2.polylines(taken, [fixed(corners)], True, 1, round(2 * slack / cell), cv2.LINE_8, _BITS)
        beside = ((echoes > corners.min(0) - slack) & (echoes < corners.max(0) + slack)).all(axis=1)
        beside[beside] = signed_distance(corners, echoes[beside]) < slack
        echoes = echoes[~beside]
    disc(window, near, within)
    solid = cv2.morphologyEx(window & ~(free | taken), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    # A surface that one scan has seen stands, even if another lost its echoes there.
    pairs = np.stack([echoes[:-1], echoes[1:]], axis=1)
    pairs = pairs[np.linalg.norm(np.diff(echoes, axis=0), axis=1) < slack + 2 * cell]
    cv2.polylines(solid, list(fixed(pairs)), False, 1, 1, cv2.LINE_8, _BITS)
    return Floor(
        origin, cell, free & ~taken, np.asarray(solid, np.uint8), echoes, np.array(sensors)
    )


def _read(scan: Scan, near: Array, half: float, noise: float) -> tuple[Array, Array, Array]:
    """The sensor's place, the polygon that it saw to be free, and its echoes."""
    *place, heading = vector("A scan's pose", scan.pose, 3)
    sensor, limit = np.array(place), positive("A scan's max_range", scan.max_range)
    angles = rows("A scan's angles", np.reshape(scan.angles, (-1, 1)), 1)[:, 0]
    try:
        ranges = np.asarray(scan.ranges, float)
    except (TypeError, ValueError) as error:
        raise InputError("A scan's ranges must be numbers.") from error
    if ranges.shape != angles.shape or not 2 <= len(angles) <= MOST_BEAMS:
        raise InputError(f"A scan has 2 to {MOST_BEAMS} angles, and a range for each.")
    told = ranges > 0
    angles, ranges = heading + angles[told], ranges[told]
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    echoes = sensor + ranges[ranges < limit, None] * rays[ranges < limit]
    clear = (ranges - 2 * noise).clip(0, min(limit, float(np.hypot(*(sensor - near))) + 2 * half))
    # One or two beams that a dark or shiny spot has swallowed must not cut the payload in two.
    for extreme in (np.min, np.max):
        clear = extreme([np.roll(clear, shift) for shift in (-1, 0, 1)], axis=0)
    # Between two beams the floor is free as far as the shorter one, whatever lies behind an edge.
    apart = np.abs((np.roll(angles, -1) - angles + np.pi) % (2 * np.pi) - np.pi)
    depth = np.where(apart <= _WIDEST, np.minimum(clear, np.roll(clear, -1)), 0.0)
    wedges = depth[:, None, None] * np.stack([rays, np.roll(rays, -1, axis=0)], axis=1)
    return sensor, sensor + (wedges.reshape(-1, 2) if len(rays) else np.zeros((1, 2))), echoes


def _off_discs(points: Array, discs: Array, slack: float) -> Array:
    apart = np.linalg.norm(points[:, None] - discs[:, :2], axis=2)
    return np.asarray(points[(apart > discs[:, 2] + slack).all(axis=1)])
