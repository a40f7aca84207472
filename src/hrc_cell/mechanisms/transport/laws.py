"""The compiled laws that all legs steer by. `g` is the group's record, and `r` one robot's."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import LAG
from hrc_cell.compiling import Record
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.plane import clamped, wrapped

CREEP = 0.02
"""m/s: the law's V_d at a target."""
AIM = 0.2
"""m ahead at which a robot aims to be back on its line."""
ARRIVED, ALIGNED = 0.004, 0.02
"""m and rad that count as there."""


@part
def paper_speed(g: Record, distance: float, top: float) -> float:
    """The first line of the paper's equation 1."""
    return float(top - (top - CREEP) * math.exp(-((distance / g.sigma) ** 2)))


@part
def stoppable(distance: float, braking: float) -> float:
    """The speed from which a lagging base stops within a distance."""
    lag = 1.6 * LAG
    return braking * (math.sqrt(lag * lag + 2 * max(distance, 0.0) / braking) - lag)


@part
def turning(g: Record, error: float, allowed: float) -> float:
    """The k theta of equation 1, where the wheels can still stop the turn in time."""
    most = math.sqrt(abs(error) * 1.2 * g.wheel_acceleration / g.track)
    return float(clamped(g.gain * error, min(most, allowed * g.speed / g.radius)))


@part
def follow(g: Record, r: Record, speed: float, way: float, aside: float, allowed: float) -> None:
    """Drive at a signed speed along a line of heading `way`, which is `aside` to the right."""
    error = wrapped(way - math.atan(aside / AIM) * clamped(speed / CREEP, 1.0) - r.theta)
    r.speed, r.turn = speed * max(1 - (error / 0.5) ** 2, 0.0), turning(g, error, allowed)


@part
def in_lane(r: Record) -> tuple[float, float]:
    """How far its lane's point is ahead of it, and how far it is to the lane's left."""
    x, y, c, n = r.x - r.lane_x, r.y - r.lane_y, math.cos(r.heading), math.sin(r.heading)
    return -x * c - y * n, y * c - x * n


@part
def limit_wheels(g: Record, speed: float, turn: float, command: Array, dt: float) -> None:
    """Change a command towards a wish. Both wheels are scaled alike, which keeps the curve."""
    scale = min(g.wheel_speed / max(abs(speed) + abs(turn) * g.track / 2, 1e-12), 1.0)
    faster, tighter = scale * speed - command[s.SPEED], scale * turn - command[s.TURN]
    change = abs(faster) + abs(tighter) * g.track / 2
    if change <= g.wheel_acceleration * dt:
        command[s.SPEED], command[s.TURN] = scale * speed, scale * turn
    else:
        command[s.SPEED] += faster * g.wheel_acceleration * dt / change
        command[s.TURN] += tighter * g.wheel_acceleration * dt / change


@part
def end_leg(g: Record, outcome: int, culprit: int) -> None:
    """The first outcome stands."""
    if g.outcome == s.RUNNING:
        g.outcome, g.culprit = outcome, culprit
