"""Closed-form contact points of two boxes, by separating axes. See `gaps`."""

import math

import numpy as np

from hrc_cell.compiling import Record, part
from hrc_cell.mechanisms.contact.gaps import MARGIN, crossing, keep
from hrc_cell.mechanisms.contact.vectors import (
    Vector,
    along,
    column,
    cross,
    dot,
    length,
    local,
    minus,
    placed,
    times,
    vector,
)
from hrc_cell.robot.frames import Array

_INSET = 2e-9
"""m, by which a face is trimmed, so that nothing trips over the seam of two flush boxes."""
_AS_FACE = 0.9995
"""Edges whose common normal has this cosine with a face's are treated as on that face."""


@part
def _apart(a: Record, b: Record, axis: Vector) -> tuple[float, Vector]:
    """The gap of two boxes along an axis, and that axis turned from `a` to `b`."""
    distance = dot(minus(column(b.pose, 3), column(a.pose, 3)), axis)
    gap = abs(distance)
    for k in range(3):
        gap -= a.half[k] * abs(dot(column(a.pose, k), axis))
        gap -= b.half[k] * abs(dot(column(b.pose, k), axis))
    return gap, times(axis, math.copysign(1.0, distance))


@part
def _furthest(box: Record, direction: Vector, free: int) -> Vector:
    """The middle of the edge along the axis `free` that is furthest that way; for -1, a corner."""
    point = column(box.pose, 3)
    for k in range(3):
        if k != free:
            axis = column(box.pose, k)
            point = along(point, axis, math.copysign(box.half[k], dot(axis, direction)))
    return point


@part
def _trimmed(polygon: Array, size: int, axis: int, sign: float, limit: float, out: Array) -> int:
    kept = 0
    for i in range(size):
        j = (i + 1) % size
        here, there = limit - sign * polygon[i, axis], limit - sign * polygon[j, axis]
        if here >= 0:
            for k in range(3):
                out[kept, k] = polygon[i, k]
            kept += 1
        if here * there < 0:
            for k in range(3):
                out[kept, k] = polygon[i, k] + (polygon[j, k] - polygon[i, k]) * here / (
                    here - there
                )
            kept += 1
    return kept


@part
def _patch(found: Array, count: int, a: Record, b: Record, face: int, n: Vector, flip: bool) -> int:
    """The nearest face of `b`, trimmed to a face of `a`, whose normal is `n`."""
    facing = 0
    for k in range(3):
        if abs(dot(column(b.pose, k), n)) > abs(dot(column(b.pose, facing), n)):
            facing = k
    axis, i, j = column(b.pose, facing), (facing + 1) % 3, (facing + 2) % 3
    centre = along(column(b.pose, 3), axis, -math.copysign(b.half[facing], dot(axis, n)))
    polygon, spare, size = np.empty((16, 3)), np.empty((16, 3)), 4
    for k in range(4):
        corner = along(centre, column(b.pose, i), b.half[i] if k < 2 else -b.half[i])
        corner = along(corner, column(b.pose, j), b.half[j] if 0 < k < 3 else -b.half[j])
        polygon[k, 0], polygon[k, 1], polygon[k, 2] = local(a.pose, corner)
    for k in ((face + 1) % 3, (face + 2) % 3):
        size = _trimmed(polygon, size, k, 1.0, a.half[k] - _INSET, spare)
        size = _trimmed(spare, size, k, -1.0, a.half[k] - _INSET, polygon)
    for k in range(size):
        point = placed(a.pose, vector(polygon[k], 0))
        gap = dot(minus(point, column(a.pose, 3)), n) - a.half[face]
        if flip:
            count = keep(found, count, point, times(n, -1.0), gap, 0.0, 0.0)
        else:
            count = keep(found, count, along(point, n, -gap), n, gap, 0.0, 0.0)
    return count


@part
def _axis(a: Record, b: Record, index: int) -> tuple[float, Vector]:
    """As `_apart`, along the normal of a face of `a` (to 2), of `b` (to 5), or of two edges."""
    if index < 6:
        return _apart(a, b, column(a.pose, index) if index < 3 else column(b.pose, index - 3))
    axis = cross(column(a.pose, index // 3 - 2), column(b.pose, index % 3))
    if length(axis) < 1e-6:
        return -math.inf, axis
    return _apart(a, b, times(axis, 1 / length(axis)))


@part
def _edges(a: Record, b: Record, index: int, n: Vector) -> tuple[Vector, bool]:
    """Where an edge of `a` is nearest to one of `b`, and whether that is within both."""
    i, j = index // 3 - 2, index % 3
    on_a, on_b = _furthest(a, n, i), _furthest(b, times(n, -1.0), j)
    s, t = crossing(on_a, column(a.pose, i), on_b, column(b.pose, j))
    point = along(on_a, column(a.pose, i), min(max(s, -a.half[i]), a.half[i]))
    return point, abs(s) <= a.half[i] and abs(t) <= b.half[j]


@part
def _widest(a: Record, b: Record) -> int:
    """The axis that separates them most, or -1 if they are far apart."""
    widest, face, edges = -math.inf, 0, 0
    for index in range(15):
        apart = _axis(a, b, index)[0]
        if apart > MARGIN:
            return -1
        if apart > widest + 1e-10:
            widest, edges = apart, index
            if index < 6:
                face = index
    common = _axis(a, b, edges)[1]
    if dot(common, _axis(a, b, face)[1]) >= _AS_FACE:
        return face
    return edges if widest < 0 or _edges(a, b, edges, common)[1] else face


@part
def over_face(box: Record, other: Record, plane: Record) -> bool:
    """Whether all of `other` is over one face. If so, `plane` is put there."""
    at, face, outside = local(box.pose, column(other.pose, 3)), 0, 0
    for k in range(3):
        reach = 0.0
        for j in range(3):
            reach += other.half[j] * abs(dot(column(box.pose, k), column(other.pose, j)))
        if abs(at[k]) + reach > box.half[k]:
            beyond = abs(at[k]) > box.half[k] and abs(at[k]) - reach > -box.half[k]
            face, outside = k, outside + (1 if beyond else 2)
    n = times(column(box.pose, face), math.copysign(1.0, at[face]))
    for k in range(3):
        plane.pose[k, 2], plane.pose[k, 3] = n[k], box.pose[k, 3] + box.half[face] * n[k]
    return outside == 1


@part
def box_box(found: Array, count: int, a: Record, b: Record, held: int) -> tuple[int, int]:
    """A patch on a face, or one point of two edges. Returns the axis too.

    Where corners meet, the best axis changes with every move. So one may be `held`, if it is not
    negative: any axis that separates the boxes keeps them apart.
    """
    index = held if held >= 0 and _axis(a, b, held)[0] > -math.inf else _widest(a, b)
    if index < 0:
        return count, index
    gap, n = _axis(a, b, index)
    if index >= 6:
        return keep(found, count, _edges(a, b, index, n)[0], n, gap, 0.0, 0.0), index
    before, flip = count, index > 2
    if flip:
        count = _patch(found, count, b, a, index - 3, times(n, -1.0), flip)
    else:
        count = _patch(found, count, a, b, index, n, flip)
    if count == before and (held >= 0 or gap < -2 * _INSET):
        on_b = along(_furthest(b, times(n, -1.0), -1), n, -gap)
        count = keep(found, count, _furthest(a, n, -1) if flip else on_b, n, gap, 0.0, 0.0)
    return count, index
