"""What the carriers wish for in one cycle under the landed payload, compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.laws import (
    AIM,
    ALIGNED,
    ARRIVED,
    CREEP,
    end_leg,
    stoppable,
    turning,
)
from hrc_cell.mechanisms.transport.plane import along_screw, clamped, length, wrapped

_STEERING = 0.7
"""The share of its rate at which a carrier turns on the spot, since that shifts it sideways."""
_ALONG = 4.0
"""1/s on a carrier's error along its way."""


@part
def _place_on(screw: Array, share: float, r: Record) -> tuple[float, float, float, float, float]:
    """A carrier's error ahead and to the left, its heading, its signed travel, and its turret's."""
    x, y, turn = along_screw(screw, share)
    run_x, run_y = screw[3] - screw[5] * r.offset_y, screw[4] + screw[5] * r.offset_x
    travel = length(run_x, run_y)
    turret = wrapped(math.atan2(run_y, run_x) - r.heading) if travel > 1e-6 else 0.0
    if abs(turret) > math.pi / 2:  # Beyond that a load could tip it, so it drives backwards.
        turret, travel = wrapped(turret + math.pi), -travel
    c, n, way = math.cos(turn), math.sin(turn), turn + r.heading + turret
    x, y = r.x - x - c * r.offset_x + n * r.offset_y, r.y - y - n * r.offset_x - c * r.offset_y
    c, n = math.cos(way), math.sin(way)
    return x * c + y * n, y * c - x * n, way, travel, turret


@part
def carry(g: Record, robots: Records, screws: Array, dt: float, allowed: float) -> None:
    """The virtual structure is wherever on its screw it fits the robots best, so it has no lag."""
    screw, shift, weight = screws[int(g.segment)], 0.0, 1e-9
    for i in range(len(robots)):
        if robots[i].active:
            ahead, _, _, travel, _ = _place_on(screw, g.share, robots[i])
            shift, weight = shift + ahead * travel, weight + travel * travel
    whole = screw[6]
    g.share += shift / weight
    g.travelled = screw[7] + g.share * whole
    left, braking = (1 - g.share) * whole, 0.5 * g.wheel_acceleration
    wanted = min(allowed * g.carry_speed, stoppable(min(left, g.free - g.travelled), braking))
    wanted = 0.0 if g.steering or left < ARRIVED / 2 else wanted
    g.rate = min(max(wanted, g.rate - 1.7 * braking * dt), g.rate + 0.6 * braking * dt)
    aligned, g.error = True, 0.0
    for i in range(len(robots)):
        r = robots[i]
        if not r.active:
            continue
        ahead, aside, way, travel, turret = _place_on(screw, g.share, r)
        error = turret - wrapped(r.theta - way + turret)  # Never round by the back.
        speed = g.rate / whole * travel
        error -= math.atan(2 * aside / AIM) * clamped(speed / CREEP, 1.0)
        off = ahead * math.cos(r.theta - way) + aside * math.sin(r.theta - way)
        r.speed = speed - min(allowed * 4, 1.0) * _ALONG * off
        r.turn = g.rate / whole * screw[5] + turning(g, error, _STEERING * max(allowed, g.rate))
        r.progress = g.travelled - (abs(error) if g.steering else 0.0) + 4 * g.segment
        aligned &= abs(error) < ALIGNED
        g.error = max(g.error, length(ahead, aside))
        if length(ahead, aside) > g.formation_limit and length(ahead, aside) == g.error:
            g.culprit = i
    if g.error > g.formation_limit:
        end_leg(g, s.BROKEN, int(g.culprit))
    if g.steering and aligned:
        g.steering = 0
    elif not g.steering and left < ARRIVED / 2 and g.rate == 0:
        if g.segment == len(screws) - 1:
            end_leg(g, s.DONE, -1)
        else:
            g.segment, g.share, g.steering = g.segment + 1, 0.0, 1
