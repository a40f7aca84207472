"""What a robot without a load wishes for in one cycle, compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import LAG
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.laws import (
    ALIGNED,
    ARRIVED,
    end_leg,
    follow,
    in_lane,
    paper_speed,
    stoppable,
    turning,
)
from hrc_cell.mechanisms.transport.plane import to_segment, wrapped

_GRAZE = 0.02
"""m from another robot at which a stop must end."""


@part
def drive_route(
    g: Record, robots: Records, i: int, path: Array, needs: Array, allowed: float
) -> None:
    """Along its path, as far as it has the right of way. At the end it turns to its heading."""
    r = robots[i]
    if r.arrived or r.end == 0:
        error = 0.0 if math.isnan(r.heading) else wrapped(r.heading - r.theta)
        r.progress, r.arrived = r.end, 2 if abs(error) < ALIGNED or r.arrived == 2 else 1
        r.turn = turning(g, error, allowed) if r.arrived == 1 else 0.0
        return
    last = round(r.end / r.spacing)
    k = min(int(r.progress / r.spacing), last - 1)
    share = r.progress / r.spacing - k
    x = r.x - path[k, 0] - share * (path[k + 1, 0] - path[k, 0])
    y = r.y - path[k, 1] - share * (path[k + 1, 1] - path[k, 1])
    way = path[k, 2] + share * (path[k + 1, 2] - path[k, 2])
    ahead, aside = x * math.cos(way) + y * math.sin(way), y * math.cos(way) - x * math.sin(way)
    r.progress += min(max(ahead, 0.0), r.end - r.progress)
    limit = min(r.end, r.free)
    for n in range(
        k + 1,
        min(k + int(g.speed / r.spacing * (1 + g.speed / g.wheel_acceleration)) + 3, last + 1),
    ):
        for j in range(len(robots)):
            if needs[n, j] > robots[j].progress + 1e-6:
                limit = min(limit, (n - 1) * r.spacing)
    room = limit - r.progress
    speed = min(paper_speed(g, room, allowed * g.speed), allowed * g.speed, path[k, 3])
    speed = min(speed, stoppable(room, 0.6 * g.wheel_acceleration)) if room > ARRIVED else 0.0
    follow(g, r, speed, way, aside, allowed)
    soon = min(int((r.progress + r.speed * LAG / 2) / r.spacing), last - 1)
    r.turn += r.speed * (path[soon + 1, 2] - path[soon, 2]) / r.spacing  # The law's omega_S.
    r.arrived = 1 if r.end - r.progress <= ARRIVED else 0
    if abs(aside) > 0.6 * g.clearance or ahead < -g.clearance:
        end_leg(g, s.ASTRAY, i)


@part
def drive_lane(g: Record, r: Record, allowed: float) -> None:
    """Straight to its lane's point, forwards or backwards."""
    left, aside = in_lane(r)
    r.progress, r.arrived = -abs(left), 2 if abs(left) < ARRIVED or r.arrived else 0
    if not r.arrived:
        speed = min(stoppable(abs(left), 0.6 * g.wheel_acceleration), allowed * g.carry_speed)
        follow(g, r, math.copysign(speed, left), r.heading, aside, allowed)


@part
def keep_apart(g: Record, robots: Records, i: int) -> None:
    """The last filter, which trusts no plan: brake if another robot is on the way to a stop."""
    r = robots[i]
    run = r.speed * (LAG + abs(r.speed) / (2 * g.wheel_acceleration))
    run_x, run_y = run * math.cos(r.theta), run * math.sin(r.theta)
    for j in range(len(robots)):
        x, y = robots[j].x - r.x, robots[j].y - r.y
        nearing = j != i and robots[j].present and x * run_x + y * run_y > 0
        if nearing and to_segment(x, y, run_x, run_y) < 2 * g.radius + _GRAZE:
            r.speed = 0.0
