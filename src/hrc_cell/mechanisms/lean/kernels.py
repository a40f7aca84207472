"""The posture generator's kinematics, statics and separations, each with its exact derivative.

Body i is moved by coordinate i, and comes after its parent; the world is -1. A screw is the twist
of a unit rate of one coordinate, at the world's origin, and with the linear part first.
"""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hrc_cell import compiling
from hrc_cell.control import algebra
from hrc_cell.control.algebra import Vector, cross, dot, plus
from hrc_cell.robot.frames import Array

Indices = NDArray[np.int64]
compiled = compiling.compiler(Path(__file__).parent, Path(algebra.__file__), only=["kernels"])
part = compiling.part
_PARALLEL = 0.02
"""Two edges whose angle has a smaller sine give no axis."""
_BETTER = 1e-9
"""m by which an axis must beat those before it, so that rounding does not choose."""


@part
def _three(rows: Array, row: int, start: int) -> Vector:
    return rows[row, start], rows[row, start + 1], rows[row, start + 2]


@part
def _column(poses: Array, pose: int, column: int) -> Vector:
    return poses[pose, 0, column], poses[pose, 1, column], poses[pose, 2, column]


@part
def _velocity(screws: Array, joint: int, point: Vector) -> Vector:
    return plus(_three(screws, joint, 0), 1.0, cross(_three(screws, joint, 3), point))


@compiled
def place(parents: Indices, terms: Array, axes: Array, q: Array) -> tuple[Array, Array]:
    """Each body's pose, and its screw. `terms` are `Joint.terms`; `axes` are local twists."""
    poses, screws, local = np.zeros((len(q), 4, 4)), np.zeros((len(q), 6)), np.zeros((4, 4))
    for i in range(len(q)):
        sine, versine = np.sin(q[i]), 1.0 - np.cos(q[i])
        for r in range(4):
            for c in range(4):
                local[r, c] = terms[i, 0, r, c] + sine * terms[i, 1, r, c]
                local[r, c] += versine * terms[i, 2, r, c] + q[i] * terms[i, 3, r, c]
        for r in range(4):
            for c in range(4):
                for k in range(4):
                    above = poses[parents[i], r, k] if parents[i] >= 0 else 1.0 * (r == k)
                    poses[i, r, c] += above * local[k, c]
        for r in range(3):
            for k in range(3):
                screws[i, r] += poses[i, r, k] * axes[i, k]
                screws[i, 3 + r] += poses[i, r, k] * axes[i, 3 + k]
        moment = cross(_column(poses, i, 3), _three(screws, i, 3))
        for r in range(3):
            screws[i, r] += moment[r]
    return poses, screws


@compiled
def jacobian(parents: Indices, screws: Array, body: int, point: Array) -> Array:
    """(6, n), in the world's axes, of the point of a body that is now at `point`."""
    rows = np.zeros((6, len(parents)))
    while body >= 0:
        velocity = _velocity(screws, body, (point[0], point[1], point[2]))
        for r in range(3):
            rows[r, body], rows[3 + r, body] = velocity[r], screws[body, 3 + r]
        body = parents[body]
    return rows


@compiled
def generalised(
    parents: Indices, screws: Array, bodies: Indices, points: Array, wrenches: Array
) -> tuple[Array, Array]:
    """The generalised force of wrenches that keep their direction, and its derivative by q."""
    total, slope = np.zeros(len(parents)), np.zeros((len(parents), len(parents)))
    for k in range(len(bodies)):
        point, force, moment = _three(points, k, 0), _three(wrenches, k, 0), _three(wrenches, k, 3)
        j = bodies[k]
        while j >= 0:
            velocity, axis = _velocity(screws, j, point), _three(screws, j, 3)
            total[j] += dot(velocity, force) + dot(axis, moment)
            of_force, of_moment = cross(velocity, force), cross(axis, moment)
            slope[j, j] += dot(axis, of_force)
            i = parents[j]
            while i >= 0:
                shared = dot(_three(screws, i, 3), of_force)
                slope[i, j] += shared
                slope[j, i] += shared + dot(_three(screws, i, 3), of_moment)
                i = parents[i]
            j = parents[j]
    return total, slope


@part
def _best_axis(
    poses: Array, sizes: Array, a: int, b: int, enough: float
) -> tuple[float, int, Vector]:
    """The widest gap along a face's normal (0 to 5) or across two edges, directed from a to b."""
    between = plus(_column(poses, b, 3), -1.0, _column(poses, a, 3))
    widest, which, normal = -np.inf, 0, (0.0, 0.0, 1.0)
    for index in range(15):
        if index < 6:
            axis = _column(poses, a if index < 3 else b, index % 3)
        else:
            axis = cross(_column(poses, a, index // 3 - 2), _column(poses, b, index % 3))
        length = math.sqrt(dot(axis, axis))
        if length < _PARALLEL:
            continue
        scale = math.copysign(1 / length, dot(axis, between))
        axis = (scale * axis[0], scale * axis[1], scale * axis[2])
        gap = dot(axis, between)
        for k in range(3):
            gap -= sizes[a, k] * abs(dot(axis, _column(poses, a, k)))
            gap -= sizes[b, k] * abs(dot(axis, _column(poses, b, k)))
        if gap > widest + _BETTER:
            widest, which, normal = gap, index, axis
            if gap > enough:
                break
    return widest, which, normal


@part
def _corner(poses: Array, sizes: Array, box: int, signs: int, first: int, count: int) -> Vector:
    """Away from the centre along `count` axes: a corner for three, an edge's middle for two."""
    point = _column(poses, box, 3)
    for bit in range(count):
        k = (first + bit) % 3
        point = plus(point, sizes[box, k] * (2 * ((signs >> bit) & 1) - 1), _column(poses, box, k))
    return point


@part
def _witness(
    poses: Array, sizes: Array, a: int, b: int, which: int, normal: Vector, feature: int
) -> tuple[float, Vector]:
    """The gap of a corner from the face, or of one edge from another, and where it is measured."""
    if which < 6:
        face, other, sign = (a, b, 1.0) if which < 3 else (b, a, -1.0)
        point = _corner(poses, sizes, other, feature, 0, 3)
        height = sign * dot(normal, plus(point, -1.0, _column(poses, face, 3)))
        return height - sizes[face, which % 3], point
    i, j = which // 3 - 2, which % 3
    on_a = _corner(poses, sizes, a, feature, i + 1, 2)
    between = plus(_corner(poses, sizes, b, feature >> 2, j + 1, 2), -1.0, on_a)
    along_a, along_b = _column(poses, a, i), _column(poses, b, j)
    cosine = dot(along_a, along_b)
    travel = (dot(between, along_a) - cosine * dot(between, along_b)) / (1 - cosine * cosine)
    return dot(normal, between), plus(on_a, travel, along_a)


@compiled
def separations(
    parents: Indices,
    screws: Array,
    boxes: tuple[Indices, Array, Array],
    pairs: Indices,
    margins: Array,
    near: float,
    out: tuple[Array, Array, Indices],
) -> int:
    """Fill `out` with gaps beyond the margin, their gradients and their pairs. Returns how many.

    `boxes` are bodies, poses, and half sides with a radius of rounding. The distance of two boxes
    has kinks, but that of each corner from a separating face is smooth, as is that of two edges.
    So each of those that is within `near` of the margin is a constraint of its own.
    """
    (bodies, poses, sizes), (gaps, rows, owners), count = boxes, out, 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        margin = margins[pair] + sizes[a, 3] + sizes[b, 3]
        widest, which, normal = _best_axis(poses, sizes, a, b, margin + near)
        if widest > margin + near:
            continue
        for feature in range(8 if which < 6 else 16):
            gap, point = _witness(poses, sizes, a, b, which, normal, feature)
            if gap > min(margin, widest + near) + near + _BETTER or count == len(gaps):
                continue
            gaps[count], owners[count] = gap - margin, pair
            for j in range(len(parents)):
                rows[count, j] = 0.0
            for j, sign in ((bodies[a], -1.0), (bodies[b], 1.0)):
                body = j
                while body >= 0:
                    rows[count, body] += sign * dot(normal, _velocity(screws, body, point))
                    body = parents[body]
            count += 1
    return count
