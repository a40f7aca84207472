"""Fingertips against planes, spheres, cylinders and boxes.

A fingertip is all within a radius of its bone. A convex solid's signed distance is convex along
that bone, so halving finds the deepest point, whichever face, edge or corner is nearest to it.

Once the bone itself is inside, the nearest face would change by leaps, and the far side would pull
the finger through. So each pair remembers the last plane that parted the two, and that plane stands
for the solid until the bone is out again.
"""

import math

from hrc_cell.mechanisms.hand.compiling import compiled, part
from hrc_cell.robot.frames import Array

KINDS = ("plane", "sphere", "cylinder", "box")
DEPTH, NORMAL, POINT, FOUND = 0, slice(1, 4), slice(4, 7), 7
"""What is found for a pair, in the world. The normal is the way in which the finger is pushed."""
_PLANE, _SPHERE, _CYLINDER = range(3)
_HALVINGS = 40
Vector = tuple[float, float, float]
Distance = tuple[float, float, float, float]
"""With the unit vector along which it grows."""


@part
def _beyond(x: float, y: float, z: float) -> Distance:
    """From the corner in which all three are negative: by a face, an edge or the vertex."""
    a, b, c = max(x, 0.0), max(y, 0.0), max(z, 0.0)
    length = math.sqrt(a * a + b * b + c * c)
    if length > 0:
        return length, a / length, b / length, c / length
    if x >= y and x >= z:
        return x, 1.0, 0.0, 0.0
    return (y, 0.0, 1.0, 0.0) if y >= z else (z, 0.0, 0.0, 1.0)


@part
def _distance(solid: Array, start: Vector, way: Vector, share: float) -> Distance:
    """`solid` is its kind, and its half sizes."""
    x, y, z = start[0] + share * way[0], start[1] + share * way[1], start[2] + share * way[2]
    if solid[0] == _PLANE:
        return z, 0.0, 0.0, 1.0
    if solid[0] == _SPHERE:
        length = math.sqrt(x * x + y * y + z * z)
        if length == 0:
            return -solid[1], 0.0, 0.0, 1.0
        return length - solid[1], x / length, y / length, z / length
    if solid[0] == _CYLINDER:
        length = math.hypot(x, y)
        gap, out, _, up = _beyond(length - solid[1], -math.inf, abs(z) - solid[2])
        c, s = (x / length, y / length) if length > 0 else (1.0, 0.0)
        return gap, out * c, out * s, math.copysign(up, z)
    gap, a, b, c = _beyond(abs(x) - solid[1], abs(y) - solid[2], abs(z) - solid[3])
    return gap, math.copysign(a, x), math.copysign(b, y), math.copysign(c, z)


@part
def _slope(found: Distance, way: Vector) -> float:
    return found[1] * way[0] + found[2] * way[1] + found[3] * way[2]


@part
def _deepest(solid: Array, start: Vector, way: Vector) -> float:
    """As a share of the bone."""
    if _slope(_distance(solid, start, way, 1.0), way) <= 0:
        return 1.0
    if _slope(_distance(solid, start, way, 0.0), way) >= 0:
        return 0.0
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if _slope(_distance(solid, start, way, middle), way) > 0:
            high = middle
        else:
            low = middle
    return low


@part
def _local(pose: Array, point: Array) -> Vector:
    x, y, z = point[0] - pose[0, 3], point[1] - pose[1, 3], point[2] - pose[2, 3]
    return (
        pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z,
        pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z,
        pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z,
    )


@compiled
def touch(
    bones: Array, radii: Array, solids: Array, poses: Array, planes: Array, found: Array
) -> None:
    """Sets `found` for each fingertip and solid. A depth below 0 is a gap.

    `bones` has the two ends of each. `planes` is their memory, which begins as zeros.
    """
    for finger in range(len(bones)):
        for number in range(len(solids)):
            pose, plane, out = poses[number], planes[finger, number], found[finger, number]
            a, b = _local(pose, bones[finger, 0]), _local(pose, bones[finger, 1])
            way = b[0] - a[0], b[1] - a[1], b[2] - a[2]
            share = _deepest(solids[number], a, way)
            nearest = _distance(solids[number], a, way, share)
            if nearest[0] > 1e-9:
                plane[1], plane[2], plane[3] = nearest[1:]
                plane[0] = _slope(nearest, a) + share * _slope(nearest, way) - nearest[0]
            elif plane[1] or plane[2] or plane[3]:
                parting = 0.0, plane[1], plane[2], plane[3]
                share = 1.0 if _slope(parting, way) <= 0 else 0.0
                gap = _slope(parting, a) + share * _slope(parting, way) - plane[0]
                nearest = gap, plane[1], plane[2], plane[3]
            out[DEPTH] = radii[finger] - nearest[0]
            for axis in range(3):
                normal = _slope(nearest, (pose[axis, 0], pose[axis, 1], pose[axis, 2]))
                at = (1 - share) * bones[finger, 0, axis] + share * bones[finger, 1, axis]
                out[1 + axis], out[4 + axis] = normal, at - nearest[0] * normal


@compiled
def press(found: Array, stiffnesses: Array, about: Array, forces: Array, wrench: Array) -> float:
    """By Hooke's law, sets each fingertip's force and their wrench. Returns the springs' energy."""
    forces[:], wrench[:], energy = 0.0, 0.0, 0.0
    for finger in range(found.shape[0]):
        for number in range(found.shape[1]):
            pair = found[finger, number]
            push = stiffnesses[number] * max(pair[DEPTH], 0.0)
            energy += push * pair[DEPTH] / 2
            for axis in range(3):
                after, last = (axis + 1) % 3, (axis + 2) % 3
                forces[finger, axis] += push * pair[1 + axis]
                wrench[axis] += push * pair[1 + axis]
                wrench[3 + axis] += push * (pair[4 + after] - about[after]) * pair[1 + last]
                wrench[3 + axis] -= push * (pair[4 + last] - about[last]) * pair[1 + after]
    return energy
