"""The simulated scanners. Compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport.compiling import part, simulating
from hrc_cell.mechanisms.transport.plane import length
from hrc_cell.mechanisms.transport.world import normal


@part
def _cast(
    b: Record,
    rays: Array,
    ranges: Array,
    start_x: float,
    start_y: float,
    end_x: float,
    end_y: float,
) -> None:
    """Only the beams between a segment's ends are tried. They go all round, from behind."""
    c, n, count = math.cos(b.theta), math.sin(b.theta), len(ranges)
    x, y = c * (start_x - b.x) + n * (start_y - b.y), c * (start_y - b.y) - n * (start_x - b.x)
    u, v = c * (end_x - b.x) + n * (end_y - b.y), c * (end_y - b.y) - n * (end_x - b.x)
    if x * v - y * u <= 0:  # It is seen from behind.
        return
    first = math.ceil((math.atan2(y, x) / (2 * math.pi) + 0.5) * count)
    last = math.floor((math.atan2(v, u) / (2 * math.pi) + 0.5) * count)
    for beam in range(first, last + 1 + (count if y > 0 > v else 0)):
        k = beam - count if beam >= count else beam
        ranges[k] = min(ranges[k], (x * v - y * u) / (rays[k, 0] * (v - y) - rays[k, 1] * (u - x)))


@simulating
def scan(
    world: Records,
    bases: Records,
    shapes: tuple[Array, Array, Array, Array],
    i: int,
    rays: Array,
    ranges: Array,
    farthest: float,
) -> None:
    """From a base's centre, under a payload that is raised. Walls have the floor on their left."""
    w, b, (walls, _, outline, pool) = world[0], bases[i], shapes
    for k in range(len(ranges)):
        ranges[k] = math.inf
    for k in range(len(walls)):
        _cast(b, rays, ranges, walls[k, 0], walls[k, 1], walls[k, 2], walls[k, 3])
    for k in range(len(outline) if w.exists and w.z < w.platform / 2 else 0):
        _cast(b, rays, ranges, outline[k, 0], outline[k, 1], outline[k - 1, 0], outline[k - 1, 1])
    c, n = math.cos(b.theta), math.sin(b.theta)
    for j in range(len(bases)):
        x, y = bases[j].x - b.x, bases[j].y - b.y
        if j == i or bases[j].gone or length(x, y) <= w.radius:
            continue
        x, y, per = c * x + n * y, c * y - n * x, len(ranges) / (2 * math.pi)
        middle, half = (math.atan2(y, x) + math.pi) * per, math.asin(w.radius / length(x, y)) * per
        for beam in range(math.ceil(middle - half), math.floor(middle + half) + 1):
            k = beam % len(ranges)
            ahead, aside = x * rays[k, 0] + y * rays[k, 1], x * rays[k, 1] - y * rays[k, 0]
            ranges[k] = min(ranges[k], ahead - math.sqrt(max(w.radius**2 - aside**2, 0.0)))
    for k in range(len(ranges)):
        ranges[k] += w.range_error * normal(w, pool) if ranges[k] < farthest else math.inf
