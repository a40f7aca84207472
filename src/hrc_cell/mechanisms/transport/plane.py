"""Compiled geometry of the floor. A pose is x, y and heading; a twist is in the moving frame."""

import math
from typing import NamedTuple

from hrc_cell.cell.polygons import Array
from hrc_cell.mechanisms.transport.compiling import part, planning

CELL = 0.05
"""m between the samples of a `Field`."""


class Field(NamedTuple):
    """The distance to the nearest obstacle, negative inside one, on a grid indexed by x and y."""

    values: Array
    x: float
    y: float
    """Of the first sample."""


@part
def wrapped(angle: float) -> float:
    """From -pi to pi."""
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@part
def clamped(value: float, limit: float) -> float:
    """From -limit to limit."""
    return min(max(value, -limit), limit)


@part
def length(x: float, y: float) -> float:
    """Several times as fast as `math.hypot`."""
    return math.sqrt(x * x + y * y)


@part
def to_segment(x: float, y: float, run_x: float, run_y: float) -> float:
    """The distance from a point to the segment that runs from the origin."""
    share = (x * run_x + y * run_y) / max(run_x * run_x + run_y * run_y, 1e-18)
    share = min(max(share, 0.0), 1.0)
    return length(x - share * run_x, y - share * run_y)


@part
def to_outline(corners: Array, x: float, y: float) -> float:
    """The distance from a point to a polygon's outline, negative inside."""
    least, inside = math.inf, False
    for k in range(len(corners)):
        start_x, start_y, end_y = corners[k - 1, 0], corners[k - 1, 1], corners[k, 1]
        run_x, run_y = corners[k, 0] - start_x, end_y - start_y
        least = min(least, to_segment(x - start_x, y - start_y, run_x, run_y))
        if (start_y > y) != (end_y > y) and x < start_x + (y - start_y) * run_x / run_y:
            inside = not inside
    return -least if inside else least


@part
def room_at(field: Field, x: float, y: float) -> float:
    """The field's value there. There is no room beyond its edge."""
    values, u, v = field.values, (x - field.x) / CELL, (y - field.y) / CELL
    if not (0 <= u < values.shape[0] - 1 and 0 <= v < values.shape[1] - 1):
        return -1.0
    i, j = int(u), int(v)
    low = values[i, j] + (u - i) * (values[i + 1, j] - values[i, j])
    high = values[i, j + 1] + (u - i) * (values[i + 1, j + 1] - values[i, j + 1])
    return float(low + (v - j) * (high - low))


@part
def along_screw(screw: Array, share: float) -> tuple[float, float, float]:
    """The pose after a share of a screw, which is a pose and the twist that it follows for 1 s."""
    turn = screw[5] * share
    sine, versine = share, 0.0
    if abs(turn) > 1e-9:
        sine, versine = math.sin(turn) / screw[5], (1 - math.cos(turn)) / screw[5]
    x, y = sine * screw[3] - versine * screw[4], versine * screw[3] + sine * screw[4]
    c, s = math.cos(screw[2]), math.sin(screw[2])
    return screw[0] + c * x - s * y, screw[1] + s * x + c * y, screw[2] + turn


@part
def fastest(screw: Array, body: Array) -> float:
    """How far a screw takes the fastest of a body's points."""
    most = 1e-9
    for k in range(len(body)):
        most = max(most, length(screw[3] - screw[5] * body[k, 1], screw[4] + screw[5] * body[k, 0]))
    return most


@planning
def stamp(field: Field, corners: Array, grown: float, far: float, sign: float) -> None:
    """Add a `grown` polygon, or with a `sign` of -1 its outside, as far as `far` from it."""
    values = field.values
    low_x, low_y, high_x, high_y = math.inf, math.inf, -math.inf, -math.inf
    for k in range(len(corners)):
        low_x, high_x = min(low_x, corners[k, 0]), max(high_x, corners[k, 0])
        low_y, high_y = min(low_y, corners[k, 1]), max(high_y, corners[k, 1])
    beyond = far + grown
    first_i = max(int((low_x - beyond - field.x) / CELL), 0)
    first_j = max(int((low_y - beyond - field.y) / CELL), 0)
    for i in range(first_i, min(int((high_x + beyond - field.x) / CELL) + 2, values.shape[0])):
        for j in range(first_j, min(int((high_y + beyond - field.y) / CELL) + 2, values.shape[1])):
            gap = sign * to_outline(corners, field.x + CELL * i, field.y + CELL * j) - grown
            values[i, j] = min(values[i, j], gap)
