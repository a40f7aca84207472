"""What the scanners see that no chart has, and how far the way ahead is free of it. Compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part, steering
from hrc_cell.mechanisms.transport.plane import Field, along_screw, length, room_at

EXPLAINED = 0.045
"""m from something known, within which an echo is taken for it."""
_ROBOT_BLUR, _NEAR, _STAND_OFF, _STEP = 0.08, 0.05, 0.1, 0.05
"""m: the same for a robot; how near a way may pass an echo; how far before that the robots stop."""
_NOISE = 0.005


@steering
def strays(
    group: Records,
    robots: Records,
    values: Array,
    i: int,
    rays: Array,
    ranges: Array,
    farthest: float,
    found: Array,
) -> int:
    """The echoes of robot i's scan that are on no obstacle of the field and on no robot."""
    g, r, count = group[0], robots[i], 0
    field, c, n = Field(values, g.field_x, g.field_y), math.cos(r.theta), math.sin(r.theta)
    for k in range(len(ranges)):
        if not g.radius < ranges[k] < farthest:
            continue
        x = r.x + ranges[k] * (c * rays[k, 0] - n * rays[k, 1])
        y = r.y + ranges[k] * (n * rays[k, 0] + c * rays[k, 1])
        known = room_at(field, x, y) < EXPLAINED
        for j in range(0 if known else len(robots)):
            near = length(x - robots[j].x, y - robots[j].y) < g.radius + _ROBOT_BLUR
            known |= near and robots[j].present > 0
        if not known and count < len(found):
            found[count, 0], found[count, 1], count = x, y, count + 1
    return count


@part
def _gap(points: Array, x: float, y: float) -> float:
    least = math.inf
    for k in range(len(points)):
        least = min(least, length(points[k, 0] - x, points[k, 1] - y))
    return least


@part
def _body_gap(points: Array, body: Array, x: float, y: float, turn: float) -> float:
    c, n, least = math.cos(turn), math.sin(turn), math.inf
    for k in range(len(body)):
        at_x, at_y = x + c * body[k, 0] - n * body[k, 1], y + n * body[k, 0] + c * body[k, 1]
        least = min(least, _gap(points, at_x, at_y) - body[k, 2])
    return least


@steering
def free_way(
    group: Records,
    robots: Records,
    i: int,
    plan: tuple[Array, Array, Array],
    body: Array,
    points: Array,
    ahead: float,
) -> float:
    """To what progress robot i's route, or the loaded group's way, is free of those points.

    What is too near already only bars a way that comes nearer.
    """
    g, r, path = group[0], robots[i], plan[0]
    if g.kind == s.ROUTE:
        least = min(g.radius + _NEAR, _gap(points, r.x, r.y) - _NOISE)
        first, last = int(r.progress / r.spacing) + 1, round(r.end / r.spacing)
        for k in range(first, min(first + int(ahead / r.spacing), last) + 1):
            if _gap(points, path[i, k, 0], path[i, k, 1]) < least:
                return float(k * r.spacing - _STAND_OFF)
        return math.inf
    screws, segment, least = plan[2], int(g.segment), _NEAR
    for n in range(int(ahead / _STEP)):
        gone = min(g.travelled + n * _STEP, screws[-1, 7])
        while segment < len(screws) - 1 and gone > screws[segment + 1, 7]:
            segment += 1
        x, y, turn = along_screw(screws[segment], (gone - screws[segment, 7]) / screws[segment, 6])
        gap = _body_gap(points, body, x, y, turn)
        least = min(least, gap - _NOISE) if n == 0 else least
        if gap < least:
            return float(gone - _STAND_OFF)
    return math.inf
