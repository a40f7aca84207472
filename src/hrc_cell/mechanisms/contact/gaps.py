"""Closed-form contact points of planes, boxes and capsules. A sphere is a capsule of no length.

Each function adds a row to `found` for every point of the pair whose gap is within `MARGIN`, and
returns the new count, which may exceed the room. Normals point from the first solid to the second.
"""

import math

from hrc_cell.compiling import Record, part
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

MARGIN = 1e-3
"""m. Only speeds things up: the correction looks for contacts again wherever it has moved to."""
POINT, NORMAL, GAP, RADIUS_A, RADIUS_B, PAIR, COLUMNS = 0, 3, 6, 7, 8, 9, 10
"""A contact's row. The radii lead from the surfaces to points whose speed is the gap's."""
_RIM_POINTS = 8


@part
def keep(found: Array, count: int, on_a: Vector, n: Vector, gap: float, a: float, b: float) -> int:
    """Add a point, if it is near. `a` and `b` are the radii."""
    if gap > MARGIN:
        return count
    if count < len(found):
        for k in range(3):
            found[count, POINT + k], found[count, NORMAL + k] = on_a[k] + 0.5 * gap * n[k], n[k]
        found[count, GAP], found[count, RADIUS_A], found[count, RADIUS_B] = gap, a, b
    return count + 1


@part
def _balls(found: Array, count: int, a: Vector, radius_a: float, b: Vector, radius_b: float) -> int:
    distance = length(minus(b, a))
    n = times(minus(b, a), 1 / distance) if distance > 1e-14 else (0.0, 0.0, 1.0)
    gap = distance - radius_a - radius_b
    return keep(found, count, along(a, n, radius_a), n, gap, radius_a, radius_b)


@part
def _on_plane(found: Array, count: int, plane: Record, centre: Vector, radius: float) -> int:
    n, height = column(plane.pose, 2), local(plane.pose, centre)[2]
    return keep(found, count, along(centre, n, -height), n, height - radius, 0.0, radius)


@part
def plane_corners(found: Array, count: int, a: Record, b: Record, corners: Array) -> int:
    """Anything that is the hull of corners, or of balls around them."""
    for index in range(int(b.first), int(b.last)):
        count = _on_plane(found, count, a, placed(b.pose, vector(corners[index], 0)), b.radius)
    return count


@part
def plane_cylinder(found: Array, count: int, a: Record, b: Record) -> int:
    """The lowest point of each rim, and a ring of points while the cylinder stands."""
    n, axis, radius = column(a.pose, 2), column(b.pose, 2), b.half[0]
    up = along(n, axis, -dot(n, axis))
    tilt = length(up)
    for end in (-b.half[2], b.half[2]):
        if tilt > 1e-7:
            rim = along(along(column(b.pose, 3), axis, end), up, -radius / tilt)
            count = _on_plane(found, count, a, along(rim, n, radius * tilt), radius * tilt)
        for k in range(_RIM_POINTS if tilt < 0.1 else 0):
            angle = 2 * math.pi * k / _RIM_POINTS
            rim = placed(b.pose, (radius * math.cos(angle), radius * math.sin(angle), end))
            count = _on_plane(found, count, a, rim, 0.0)
    return count


@part
def crossing(a: Vector, axis_a: Vector, b: Vector, axis_b: Vector) -> tuple[float, float]:
    """How far along each of two lines they are nearest. Infinite if they are parallel."""
    normal, apart = cross(axis_a, axis_b), minus(b, a)
    size = dot(normal, normal)
    if size < 1e-16:
        return math.inf, math.inf
    return dot(cross(apart, axis_b), normal) / size, dot(cross(apart, axis_a), normal) / size


@part
def _on_axis(capsule: Record, point: Vector) -> Vector:
    height = min(max(local(capsule.pose, point)[2], -capsule.half[2]), capsule.half[2])
    return placed(capsule.pose, (0.0, 0.0, height))


@part
def capsule_capsule(found: Array, count: int, a: Record, b: Record) -> int:
    """Each end against the other's axis, and where the axes cross."""
    for k in range(int(a.last - a.first)):
        end = placed(a.pose, (0.0, 0.0, (2 * k - 1) * a.half[2]))
        if a.half[2] == 0 or abs(local(b.pose, end)[2]) < b.half[2]:
            count = _balls(found, count, end, a.radius, _on_axis(b, end), b.radius)
    for k in range(int(b.last - b.first) if a.half[2] else 0):
        end = placed(b.pose, (0.0, 0.0, (2 * k - 1) * b.half[2]))
        count = _balls(found, count, _on_axis(a, end), a.radius, end, b.radius)
    s, t = crossing(column(a.pose, 3), column(a.pose, 2), column(b.pose, 3), column(b.pose, 2))
    if abs(s) < a.half[2] and abs(t) < b.half[2]:
        on_a, on_b = placed(a.pose, (0.0, 0.0, s)), placed(b.pose, (0.0, 0.0, t))
        count = _balls(found, count, on_a, a.radius, on_b, b.radius)
    return count


@part
def _box_ball(found: Array, count: int, box: Record, centre: Vector, radius: float) -> int:
    at = local(box.pose, centre)
    nearest, face, height = column(box.pose, 3), 0, -math.inf
    for k in range(3):
        nearest = along(nearest, column(box.pose, k), min(max(at[k], -box.half[k]), box.half[k]))
        if abs(at[k]) - box.half[k] > height:
            face, height = k, abs(at[k]) - box.half[k]
    if height > 1e-12:
        return _balls(found, count, nearest, 0.0, centre, radius)
    n = times(column(box.pose, face), math.copysign(1.0, at[face]))
    return keep(found, count, along(centre, n, -height), n, height - radius, 0.0, radius)


@part
def box_capsule(found: Array, count: int, a: Record, b: Record, corners: Array) -> int:
    """The capsule's ends against the box, and its axis against the corners and edges."""
    for index in range(int(b.first), int(b.last)):
        count = _box_ball(found, count, a, placed(b.pose, vector(corners[index], 0)), b.radius)
    for index in range(int(a.first), int(a.last) if b.half[2] else 0):
        corner = placed(a.pose, vector(corners[index], 0))
        if abs(local(b.pose, corner)[2]) < b.half[2]:
            count = _balls(found, count, corner, 0.0, _on_axis(b, corner), b.radius)
        for k in range(3):
            s, t = crossing(corner, column(a.pose, k), column(b.pose, 3), column(b.pose, 2))
            if corners[index, k] < 0 < s < 2 * a.half[k] and abs(t) < b.half[2]:
                on_a, on_b = along(corner, column(a.pose, k), s), placed(b.pose, (0.0, 0.0, t))
                count = _balls(found, count, on_a, 0.0, on_b, b.radius)
    return count
