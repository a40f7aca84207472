"""Vectors as tuples, which compiled code keeps in registers."""

import math

from hrc_cell.compiling import part
from hrc_cell.robot.frames import Array

Vector = tuple[float, float, float]


@part
def vector(values: Array, first: int) -> Vector:
    """Three values in a row."""
    return values[first], values[first + 1], values[first + 2]


@part
def column(a_T_b: Array, index: int) -> Vector:
    """An axis of b, or for 3 its origin."""
    return a_T_b[0, index], a_T_b[1, index], a_T_b[2, index]


@part
def along(start: Vector, direction: Vector, distance: float) -> Vector:
    """`start + distance * direction`."""
    return (
        start[0] + distance * direction[0],
        start[1] + distance * direction[1],
        start[2] + distance * direction[2],
    )


@part
def minus(a: Vector, b: Vector) -> Vector:
    """`a - b`."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@part
def times(a: Vector, factor: float) -> Vector:
    """`factor * a`."""
    return factor * a[0], factor * a[1], factor * a[2]


@part
def dot(a: Vector, b: Vector) -> float:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@part
def cross(a: Vector, b: Vector) -> Vector:
    """The vector product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@part
def length(a: Vector) -> float:
    """The Euclidean norm."""
    return math.sqrt(dot(a, a))


@part
def across(unit: Vector) -> Vector:
    """A unit vector at right angles to this one."""
    other = cross(unit, (0.0, 1.0, 0.0) if abs(unit[1]) < 0.8 else (1.0, 0.0, 0.0))
    return times(other, 1 / length(other))


@part
def placed(a_T_b: Array, point: Vector) -> Vector:
    """A point of b, in a."""
    return (
        a_T_b[0, 0] * point[0] + a_T_b[0, 1] * point[1] + a_T_b[0, 2] * point[2] + a_T_b[0, 3],
        a_T_b[1, 0] * point[0] + a_T_b[1, 1] * point[1] + a_T_b[1, 2] * point[2] + a_T_b[1, 3],
        a_T_b[2, 0] * point[0] + a_T_b[2, 1] * point[1] + a_T_b[2, 2] * point[2] + a_T_b[2, 3],
    )


@part
def local(a_T_b: Array, point: Vector) -> Vector:
    """A point of a, in b."""
    x, y, z = point[0] - a_T_b[0, 3], point[1] - a_T_b[1, 3], point[2] - a_T_b[2, 3]
    return (
        a_T_b[0, 0] * x + a_T_b[1, 0] * y + a_T_b[2, 0] * z,
        a_T_b[0, 1] * x + a_T_b[1, 1] * y + a_T_b[2, 1] * z,
        a_T_b[0, 2] * x + a_T_b[1, 2] * y + a_T_b[2, 2] * z,
    )
