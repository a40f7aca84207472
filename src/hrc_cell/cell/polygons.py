"""Plane geometry for fields, mats and stations. A polygon is its corners in order, not closed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def edges(polygon: ArrayLike) -> tuple[Array, Array]:
    """The start and the end of each edge."""
    corners = np.asarray(polygon, float)
    return corners, np.roll(corners, -1, axis=0)


def signed_area(polygon: ArrayLike) -> float:
    """Positive if the corners go round anticlockwise."""
    start, end = edges(polygon)
    return float(_cross(start, end).sum() / 2)


def contains(polygon: ArrayLike, points: ArrayLike) -> NDArray[np.bool_]:
    """For each of the (N, 2) points, whether it is inside."""
    start, end = edges(polygon)
    x, y = np.asarray(points, float).reshape(-1, 2).T[:, :, None]
    straddles = (start[:, 1] > y) != (end[:, 1] > y)
    side = (end[:, 0] - start[:, 0]) * (y - start[:, 1]) - (end[:, 1] - start[:, 1]) * (
        x - start[:, 0]
    )
    return np.asarray((straddles & ((side > 0) == (end[:, 1] > start[:, 1]))).sum(axis=1) % 2 == 1)


def distance_to_segments(start: Array, end: Array, points: ArrayLike) -> Array:
    """(points, segments): from each point to each segment."""
    offset, along = np.asarray(points, float).reshape(-1, 1, 2) - start, end - start
    share = (offset * along).sum(axis=2) / np.maximum((along * along).sum(axis=1), 1e-18)
    return np.asarray(np.linalg.norm(offset - share.clip(0, 1)[..., None] * along, axis=2))


def signed_distance(polygon: ArrayLike, points: ArrayLike) -> Array:
    """From each point to the outline; negative inside."""
    gap = distance_to_segments(*edges(polygon), points).min(axis=1)
    return np.asarray(np.where(contains(polygon, points), -gap, gap))


def segments_cross(a_start: Array, a_end: Array, b_start: Array, b_end: Array) -> NDArray[np.bool_]:
    """(A, B): whether each of the segments a properly crosses each of the segments b."""
    a, b = (a_end - a_start)[:, None], (b_end - b_start)[None]
    offset = b_start[None] - a_start[:, None]
    splits_b = _cross(a, offset) * _cross(a, offset + b) < 0
    return np.asarray(splits_b & (_cross(b, offset) * _cross(b, offset - a) < 0))


def overlap(one: Array, other: Array) -> bool:
    """Whether two polygons meet."""
    pairs = (one, other), (other, one)
    reaches = any(signed_distance(outer, inner).min() <= 0 for outer, inner in pairs)
    return reaches or bool(segments_cross(*edges(one), *edges(other)).any())


def is_convex(polygon: ArrayLike) -> bool:
    """Whether a simple polygon turns only one way."""
    start, end = edges(polygon)
    turns = _cross(end - start, np.roll(end - start, -1, axis=0))
    return bool((turns >= -1e-12).all() or (turns <= 1e-12).all())


def convex_hull(points: Array) -> Array:
    """The corners of the smallest convex polygon round the points, anticlockwise."""
    ordered = np.unique(points.round(9), axis=0)
    hull: list[Array] = []
    for run in (ordered, ordered[::-1]):  # The lower side, then the upper.
        side: list[Array] = []
        for point in run:
            while len(side) > 1 and _cross(side[-1] - side[-2], point - side[-2]) <= 0:
                side.pop()
            side.append(point)
        hull += side[:-1]
    return np.array(hull)


def half_planes(convex: ArrayLike) -> tuple[Array, Array]:
    """Outward unit normals n and offsets d: a point p is inside where every n . p <= d."""
    start, end = edges(convex)
    normals = (end - start)[:, ::-1] * [1, -1] * np.sign(signed_area(convex))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return normals, (normals * start).sum(axis=1)


def _cross(a: Array, b: Array) -> Array:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])
