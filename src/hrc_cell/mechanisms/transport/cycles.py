"""Elliptic limit cycles, after Hichri and Plapper, "Mobile Robots Target Reaching and Virtual
Structure Navigation Based on Limit-Cycle Method".

An ellipse is a row of x, y, both semi-axes, and the angle of the first.
"""  # noqa: D205

import math

import numpy as np

from hrc_cell.cell.polygons import Array, edges
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.plane import length

CIRCLED, SENSE, ENTERED = range(3)
"""A robot's memory: the ellipse that it follows or -1, its m, and whether it is past the gate."""
_GRAZING = 0.95
"""A line that gets no deeper into an ellipse than this level of its form passes it."""


def surrounding(corners: Array) -> Array:
    """The least ellipse round a polygon, of those shaped like the box along one of its sides."""
    start, end = edges(corners)
    angles = np.arctan2(*(end - start).T[::-1])
    axes = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
    local = np.einsum("abk,nb->kna", axes, corners)
    middles, halves = (local.max(1) + local.min(1)) / 2, np.maximum(np.ptp(local, axis=1) / 2, 1e-3)
    halves *= np.linalg.norm((local - middles[:, None]) / halves[:, None], axis=2).max(1)[:, None]
    best = int(halves.prod(axis=1).argmin())
    return np.array([*middles[best] @ axes[..., best], *halves[best], angles[best]])


@part
def cycle_heading(ellipse: Array, x: float, y: float, sense: float) -> float:
    """The paper's equations 2 to 6. A `sense` of 1 is clockwise, and -1 anticlockwise."""
    x, y, major, minor, angle = x - ellipse[0], y - ellipse[1], ellipse[2], ellipse[3], ellipse[4]
    a = (math.sin(angle) / minor) ** 2 + (math.cos(angle) / major) ** 2
    b = (math.cos(angle) / minor) ** 2 + (math.sin(angle) / major) ** 2
    c = (1 / major**2 - 1 / minor**2) * math.sin(2 * angle)
    inside = 1 - a * x * x - b * y * y - c * x * y
    rate_x = sense * (b * y + c * x / 2) + x * inside
    return math.atan2(-sense * (a * x + c * y / 2) + y * inside, rate_x)


@part
def _rounded(ellipse: Array, x: float, y: float) -> tuple[float, float]:
    """A vector, in the frame in which the ellipse is the unit circle."""
    c, s = math.cos(ellipse[4]), math.sin(ellipse[4])
    return (c * x + s * y) / ellipse[2], (c * y - s * x) / ellipse[3]


@part
def gate(ellipse: Array, target: Array) -> tuple[float, float]:
    """The paper's intermediate position: back from a target pose, on the ellipse that hides it."""
    back_x, back_y = -math.cos(target[2]), -math.sin(target[2])
    x, y = _rounded(ellipse, target[0] - ellipse[0], target[1] - ellipse[1])
    run_x, run_y = _rounded(ellipse, back_x, back_y)
    a, b, c = run_x * run_x + run_y * run_y, x * run_x + y * run_y, x * x + y * y - 1
    back = (math.sqrt(b * b - a * c) - b) / a if c < 0 else 0.0
    return target[0] + back * back_x, target[1] + back * back_y


@part
def set_point(
    ellipses: Array, x: float, y: float, aim_x: float, aim_y: float, memory: Array
) -> float:
    """The heading towards an aim, or along the cycle of the nearest ellipse that is in the way."""
    nearest, circled, sense = math.inf, -1, 0.0
    for k in range(len(ellipses)):
        at_x, at_y = _rounded(ellipses[k], x - ellipses[k, 0], y - ellipses[k, 1])
        run_x, run_y = _rounded(ellipses[k], aim_x - x, aim_y - y)
        run = max(length(run_x, run_y), 1e-9)
        ahead, aside = -(at_x * run_x + at_y * run_y) / run, (run_x * at_y - run_y * at_x) / run
        if 0 < ahead < run and aside * aside < _GRAZING:
            share = (ahead - math.sqrt(1 - aside * aside)) / run
            if share < nearest:
                nearest, circled, sense = share, k, 1.0 if aside >= 0 else -1.0
    # From one ellipse straight on to the next the sense stays, or it would swing between them.
    if memory[CIRCLED] < 0:
        memory[SENSE] = sense
    memory[CIRCLED] = circled
    if circled < 0:
        return math.atan2(aim_y - y, aim_x - x)
    return cycle_heading(ellipses[circled], x, y, memory[SENSE])


@part
def reaching(
    ellipses: Array, x: float, y: float, target: Array, near: float, memory: Array
) -> float:
    """The heading to a target pose by its gate, which counts as passed from `near` it.

    The first ellipse is the payload's, which may hide the target.
    """
    aim_x, aim_y = gate(ellipses[0], target)
    if length(aim_x - x, aim_y - y) < near:
        memory[ENTERED] = 1
    if memory[ENTERED]:
        return set_point(ellipses[1:], x, y, target[0], target[1], memory)
    return set_point(ellipses, x, y, aim_x, aim_y, memory)
