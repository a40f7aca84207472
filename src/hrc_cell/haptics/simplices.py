"""Compiled look-ups in the samples of one site. They keep nothing from one call to the next."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.compiling import compiler, part
from hrc_cell.robot.frames import Array

compiled = compiler(Path(__file__).parent, only=["simplices"])
Indices = NDArray[np.int32]
WIDTH = 0.3
"""Of a multiquadric, in the scaled space."""
_TRIED, _LONGEST_WALK, _MOST_ROUNDS = 200, 500, 40
_FAINT, _MOST_GAIN = 0.03, 2.0


class Field(NamedTuple):
    """The axes are two shifts along the surface, the depth, and perhaps its rate."""

    scale: Array
    """Makes each axis about 1 long. `points` and `centres` are scaled."""
    points: Array
    curve: Array
    """The mean force along the normal, at even steps of the scaled depth from 0 to 1."""
    rests: Array
    """Each sample's force less the curve's, and then the curve's."""
    simplices: Indices
    neighbours: Indices
    homes: Indices
    """For each point, a simplex that has it."""
    rim: Indices
    """The points of the convex hull."""
    centres: Array
    """Of radial basis functions; none for simplex interpolation."""
    weights: Array
    """Of those, of each axis, and of 1."""


@compiled
def add_force(field: Field, given: Array, share: float, force: Array) -> None:
    """Add that share of the force at an interaction, both in the contact's frame."""
    axes = len(field.scale)
    query = np.empty(axes)
    for axis in range(axes):
        query[axis] = given[axis] * field.scale[axis]
    mean = _on_curve(field.curve, query[2])
    corners, shares = np.zeros(axes + 1, np.int32), np.zeros(axes + 1)
    work, start = np.empty((axes + 2, axes + 3)), _near(field.points, query)
    if not _walk(field, query, field.homes[start], corners, shares, work):
        _on_hull(field, query, start, corners, shares, work)
    rest = np.zeros(4)
    if len(field.centres):
        _radial(field, corners, shares, rest)
    else:
        for corner in range(axes + 1):
            for axis in range(4):
                rest[axis] += shares[corner] * field.rests[corners[corner], axis]
    # A long simplex is a chord of the curve. This gain bends it back, and is 1 at a sample.
    gain = min(mean / max(rest[3], _FAINT * field.curve[-1]), _MOST_GAIN)
    force[0] += share * gain * rest[0]
    force[1] += share * gain * rest[1]
    force[2] += share * max(mean + gain * rest[2], 0.0)


@compiled
def reach(facets: Array, x: float, y: float, depth: float) -> float:
    """How far a hull extends from its axis in that direction, at that depth."""
    least = math.inf
    for facet in facets:
        outwards = facet[0] * x + facet[1] * y
        if outwards > 1e-9:
            least = min(least, -(facet[3] + facet[2] * depth) / outwards)
    return max(least, 0.0)


@part
def _on_curve(curve: Array, depth: float) -> float:
    place = min(max(depth, 0.0), 1.0) * (len(curve) - 1)
    knot = min(int(place), len(curve) - 2)
    return float(curve[knot] + (place - knot) * (curve[knot + 1] - curve[knot]))


@part
def _near(points: Array, query: Array) -> int:
    """Where to begin: the nearest of a few."""
    least, found = math.inf, 0
    for index in range(0, len(points), 1 + len(points) // _TRIED):
        square = 0.0
        for axis in range(len(query)):
            square += (points[index, axis] - query[axis]) ** 2
        if square < least:
            least, found = square, index
    return found


@part
def _solve(rows: Array, size: int) -> bool:
    """Gauss and Jordan's, in place. Column `size` is the right side, and becomes the solution."""
    for column in range(size):
        pivot = column
        for row in range(column, size):
            if abs(rows[row, column]) > abs(rows[pivot, column]):
                pivot = row
        lead = rows[pivot, column]
        if not abs(lead) > 1e-15:
            return False
        for at in range(size + 1):
            rows[pivot, at], rows[column, at] = rows[column, at], rows[pivot, at] / lead
        for row in range(size):
            factor = rows[row, column] * (row != column)
            for at in range(size + 1):
                rows[row, at] -= factor * rows[column, at]
    return True


@part
def _walk(
    field: Field, query: Array, simplex: int, corners: Indices, shares: Array, rows: Array
) -> bool:
    """From simplex to simplex, to the one that holds the query. False if the hull ends first."""
    size = len(corners)
    for _ in range(_LONGEST_WALK):
        for corner in range(size):
            corners[corner], rows[size - 1, corner] = field.simplices[simplex, corner], 1.0
            for axis in range(size - 1):
                rows[axis, corner] = field.points[corners[corner], axis] - query[axis]
            rows[corner, size] = 1.0 * (corner == size - 1)
        if not _solve(rows, size):
            return False
        worst = 0
        for corner in range(size):
            shares[corner] = rows[corner, size]
            worst = corner if shares[corner] < shares[worst] else worst
        if shares[worst] > -1e-9:
            return True
        simplex = field.neighbours[simplex, worst]
        if simplex < 0:
            break
    return False


@part
def _on_hull(
    field: Field, query: Array, start: int, corners: Indices, shares: Array, rows: Array
) -> None:
    """The query's nearest neighbour in the hull, as shares of samples, by Wolfe's algorithm."""
    points, axes, count, away = field.points, len(query), 1, np.empty(len(query))
    shares[:] = 0.0
    corners[0], shares[0] = start, 1.0
    for _ in range(_MOST_ROUNDS):
        least, found = -1e-12, -1
        for axis in range(axes):
            away[axis] = -query[axis]
            for corner in range(count):
                away[axis] += shares[corner] * points[corners[corner], axis]
            least += away[axis] * (away[axis] + query[axis])
        for index in field.rim:
            along = 0.0
            for axis in range(axes):
                along += away[axis] * points[index, axis]
            if along < least:
                least, found = along, index
        if found < 0 or count > axes:
            return
        corners[count] = found
        count = _settle(points, query, count + 1, corners, shares, rows)
        if count == 0:
            return


@part
def _settle(
    points: Array, query: Array, count: int, corners: Indices, shares: Array, rows: Array
) -> int:
    """Move the shares to the nearest point that these corners span, and drop the idle ones."""
    while True:
        for one in range(count):
            for other in range(count):
                rows[one, other] = 0.0
                for axis in range(len(query)):
                    first = points[corners[one], axis] - query[axis]
                    rows[one, other] += first * (points[corners[other], axis] - query[axis])
            rows[one, count], rows[count, one], rows[one, count + 1] = 1.0, 1.0, 0.0
        rows[count, count], rows[count, count + 1] = 0.0, 1.0
        if not _solve(rows, count + 1):
            return 0
        step, dropped = 1.0, -1
        for one in range(count):
            wanted = rows[one, count + 1]
            if wanted < 0 and shares[one] < step * (shares[one] - wanted):
                step, dropped = shares[one] / (shares[one] - wanted), one
        for one in range(count):
            shares[one] += step * (rows[one, count + 1] - shares[one])
        if dropped < 0:
            return count
        count -= 1
        corners[dropped], shares[dropped] = corners[count], shares[count]
        shares[count] = 0.0


@part
def _radial(field: Field, corners: Indices, shares: Array, rest: Array) -> None:
    axes, count = len(field.scale), len(field.centres)
    at = np.zeros(axes)
    for corner in range(axes + 1):
        for axis in range(axes):
            at[axis] += shares[corner] * field.points[corners[corner], axis]
    for index in range(count + axes + 1):
        value = at[index - count] if count <= index < count + axes else 1.0
        if index < count:
            square = WIDTH**2
            for axis in range(axes):
                square += (at[axis] - field.centres[index, axis]) ** 2
            value = math.sqrt(square)
        for axis in range(3):
            rest[axis] += value * field.weights[index, axis]
    rest[3] = _on_curve(field.curve, at[2])
