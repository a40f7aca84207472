"""Vectors as tuples, and poses as xyz and xyzw, for compiled code. Turns are in the fixed axes."""

import math

from hrc_cell.compiling import part
from hrc_cell.robot.frames import Array

Vector = tuple[float, float, float]
ZERO = (0.0, 0.0, 0.0)
TINY = 1e-300
"""Added to a length that is divided by."""


@part
def get(values: Array) -> Vector:
    """The first three."""
    return values[0], values[1], values[2]


@part
def put(values: Array, vector: Vector) -> None:
    """The reverse of `get`."""
    values[0], values[1], values[2] = vector


@part
def plus(a: Vector, factor: float, b: Vector) -> Vector:
    """The sum a + factor b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@part
def times(factor: float, a: Vector) -> Vector:
    """The product."""
    return factor * a[0], factor * a[1], factor * a[2]


@part
def dot(a: Vector, b: Vector) -> float:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@part
def length(a: Vector) -> float:
    """The Euclidean norm."""
    return math.sqrt(dot(a, a))


@part
def within(a: Vector, most: float) -> Vector:
    """The vector, shortened if it is longer than `most`."""
    size = length(a)
    return times(most / size, a) if size > most else a


@part
def copy(pose: Array, source: Array) -> None:
    """Set a pose to another."""
    for index in range(7):
        pose[index] = source[index]


@part
def between(start: Array, end: Array, port: int) -> Vector:
    """The translation (port 0) or the shortest rotation vector (port 1) from a pose to another."""
    if port == 0:
        return end[0] - start[0], end[1] - start[1], end[2] - start[2]
    x, y, z, w = end[3], end[4], end[5], end[6]
    a, b, c, d = start[3], start[4], start[5], start[6]
    axis = (
        (d * x - w * a) + (z * b - y * c),
        (d * y - w * b) + (x * c - z * a),
        (d * z - w * c) + (y * a - x * b),
    )
    sine, cosine = length(axis), w * d + x * a + y * b + z * c
    if sine == 0:
        return ZERO
    return times(math.copysign(2 * math.atan2(sine, abs(cosine)) / sine, cosine), axis)


@part
def move(pose: Array, port: int, by: Vector) -> None:
    """The reverse of `between`, in place."""
    angle = length(by)
    if port == 0:
        put(pose, plus(get(pose), 1.0, by))
    elif angle > 0:
        (x, y, z), w = times(math.sin(angle / 2) / angle, by), math.cos(angle / 2)
        a, b, c, d = pose[3], pose[4], pose[5], pose[6]
        _orient(
            pose,
            w * a + d * x + y * c - z * b,
            w * b + d * y + z * a - x * c,
            w * c + d * z + x * b - y * a,
            w * d - x * a - y * b - z * c,
        )


@part
def read(pose: Array, m: Array) -> None:
    """Set a pose from a 4x4 transform."""
    pose[0], pose[1], pose[2] = m[0, 3], m[1, 3], m[2, 3]
    xx, yy, zz = m[0, 0], m[1, 1], m[2, 2]
    xy, xz, yz = m[0, 1] + m[1, 0], m[0, 2] + m[2, 0], m[1, 2] + m[2, 1]
    wx, wy, wz = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]
    if xx + yy + zz > 0:
        _orient(pose, wx, wy, wz, 1 + xx + yy + zz)
    elif xx >= yy and xx >= zz:
        _orient(pose, 1 + xx - yy - zz, xy, xz, wx)
    elif yy >= zz:
        _orient(pose, xy, 1 - xx + yy - zz, yz, wy)
    else:
        _orient(pose, xz, yz, 1 - xx - yy + zz, wz)


@part
def _orient(pose: Array, x: float, y: float, z: float, w: float) -> None:
    size = math.sqrt(x * x + y * y + z * z + w * w)
    pose[3], pose[4], pose[5], pose[6] = x / size, y / size, z / size, w / size
