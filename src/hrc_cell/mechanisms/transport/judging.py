"""Counts the simulated contacts. Compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.plane import length, to_outline, to_segment
from hrc_cell.mechanisms.transport.world import plate, ray

_WATCHED = 0.15
"""m: a gap under this is measured in every step."""


@part
def _to_walls(walls: Array, x: float, y: float) -> float:
    least = math.inf
    for k in range(len(walls)):
        start_x, start_y = walls[k, 0], walls[k, 1]
        least = min(
            least,
            to_segment(x - start_x, y - start_y, walls[k, 2] - start_x, walls[k, 3] - start_y),
        )
    return least


@part
def _payload_gap(walls: Array, outline: Array) -> float:
    least = math.inf
    for k in range(len(outline)):
        start, run_x, run_y = (
            outline[k],
            outline[k - 1, 0] - outline[k, 0],
            outline[k - 1, 1] - outline[k, 1],
        )
        least = min(least, _to_walls(walls, start[0], start[1]))
        for n in range(len(walls)):
            least = min(
                least, to_segment(walls[n, 0] - start[0], walls[n, 1] - start[1], run_x, run_y)
            )
            if ray(start[0], start[1], run_x, run_y, walls[n, :2], walls[n, 2:]) <= 1:
                return 0.0
    return least


@part
def judge(w: Record, bases: Records, walls: Array, outline: Array, moved: float) -> None:
    """Count separate contacts. A gap is measured again before any motion can have closed it."""
    for i in range(len(bases)):
        b = bases[i]
        b.slack -= 2 * moved
        # A carrier is rightly under the raised payload, even if its plate lets go for a moment.
        b.under = w.z >= w.platform and (b.bears > 0 or b.under > 0)
        if (b.bears or b.under) and not w.landed:  # The payload may come down on it at any time.
            b.slack = 0.0
        if b.gone or b.slack > 0:
            continue
        gap, (ahead, _) = _to_walls(walls, b.x, b.y) - w.radius, plate(w, b)
        x, y = b.x + ahead * math.cos(b.theta), b.y + ahead * math.sin(b.theta)
        gap = min(gap, _to_walls(walls, x, y) if ahead > w.radius else math.inf)
        for j in range(len(bases)):
            if j != i and not bases[j].gone:
                gap = min(gap, length(b.x - bases[j].x, b.y - bases[j].y) - 2 * w.radius)
                gap = min(gap, length(x - bases[j].x, y - bases[j].y) - w.radius)
        if w.exists and not b.under:
            side = to_outline(outline, b.x, b.y) - w.radius
            gap = min(gap, side if side < 0 or not b.bears else math.inf)
        w.collisions += gap <= 0 and not b.touching
        b.touching, w.least_gap = gap <= 0, min(w.least_gap, gap)
        b.slack = 0.0 if (b.bears or b.under) and not w.landed else gap - _WATCHED
    w.slack -= 3 * moved
    if w.landed and w.slack <= 0:
        gap = _payload_gap(walls, outline)
        w.collisions += gap <= 0 and not w.touching
        w.touching, w.slack, w.least_gap = gap <= 0, gap - 0.03, min(w.least_gap, gap)
