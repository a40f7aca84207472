"""One control cycle of the whole group, compiled: from its leg's wishes to what is sent."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import LAG
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part, steering
from hrc_cell.mechanisms.transport.driving import drive_lane, drive_route, keep_apart
from hrc_cell.mechanisms.transport.formation import carry
from hrc_cell.mechanisms.transport.gripping import hoist, squeeze, swing
from hrc_cell.mechanisms.transport.laws import end_leg, limit_wheels
from hrc_cell.mechanisms.transport.plane import clamped, length, wrapped

SCAN_SILENCES = 4
"""A scan may be so many times as old as a pose."""
_SETTLE, _PATIENCE = 0.25, 4.0
"""s of rest that end a leg, and s that a leg may go without progress."""
_MOVED, _UNSEEN = 0.02, 0.05
"""m of a wheel that count as a motion, and m beyond its lag that it may be sent without one."""


@part
def _sense(g: Record, robots: Records, sensed: Array, command: Array, now: float) -> bool:
    """Bring the poses up to now, and find who is silent. Says whether all news is fresh."""
    fresh, g.late = True, -1
    for i in range(len(robots)):
        r, age = robots[i], now - sensed[i, s.POSE_TIME]
        gone, heading = min(age, g.silence) * command[i, s.SPEED], sensed[i, s.HEADING]
        r.x, r.y = (
            sensed[i, s.X] + gone * math.cos(heading),
            sensed[i, s.Y] + gone * math.sin(heading),
        )
        r.theta, r.speed, r.turn = heading + min(age, g.silence) * command[i, s.TURN], 0.0, 0.0
        age = max(
            age, (now - sensed[i, s.LIFT_TIME]) / 2, (now - sensed[i, s.SCAN_TIME]) / SCAN_SILENCES
        )
        if r.present:
            fresh &= age < 0.45 * g.silence
            g.late = i if age > g.silence else g.late
    return fresh


@part
def _obeys(g: Record, r: Record, sensed: Array, command: Array, now: float, dt: float) -> bool:
    """Whether a robot is seen to do what it is told. If its pose has frozen, it drives blind."""
    if g.kind in (s.SWING, s.HOIST):
        late = 2 * LAG + now - sensed[s.LIFT_TIME]
        return bool(abs(sensed[s.LIFT] - command[s.RAISE]) < 0.02 + late / g.lift_time)
    half, speed, turn = g.track / 2, command[s.SPEED], command[s.TURN]
    turned = abs(wrapped(r.theta - r.seen_theta))
    if length(r.x - r.seen_x, r.y - r.seen_y) + half * turned > _MOVED:
        r.seen_x, r.seen_y, r.seen_theta, r.sent, r.sent_turn = r.x, r.y, r.theta, 0.0, 0.0
    r.sent, r.sent_turn = r.sent + speed * dt, r.sent_turn + turn * dt
    lag = 1.5 * LAG * (abs(speed) + half * abs(turn))
    return bool(abs(r.sent) + half * abs(r.sent_turn) < _UNSEEN + lag)


@part
def _judge_progress(g: Record, robots: Records, dt: float, allowed: float) -> None:
    """End a leg when all have arrived, or when it gets no further."""
    progress, arrived, blocked, waiting = 0.0, True, g.free < g.travelled + 0.05, -1
    for i in range(len(robots)):
        r = robots[i]
        if r.active:
            progress, arrived = progress + r.progress + 0.1 * r.arrived, arrived and r.arrived == 2
            blocked |= r.free < r.progress + 0.05
            waiting = i if r.arrived < 2 and waiting < 0 else waiting
    g.idle += allowed * dt
    if progress > g.mark + 0.01:
        g.mark, g.idle = progress, 0.0
    if arrived:
        end_leg(g, s.DONE, -1)
    elif blocked and g.idle > _PATIENCE / 4:
        end_leg(g, s.BLOCKED, -1)
    elif g.idle > _PATIENCE + math.pi * g.radius / g.speed + math.sqrt(
        g.track / g.wheel_acceleration
    ):
        end_leg(
            g,
            s.SLIPPING if g.kind == s.HOIST else s.STUCK,
            int(g.culprit) if g.kind >= s.HOIST else waiting,
        )


@part
def _wish(
    g: Record,
    robots: Records,
    plan: tuple[Array, Array, Array],
    sensed: Array,
    dt: float,
    allowed: float,
) -> None:
    if g.kind == s.SQUEEZE:
        squeeze(g, robots, sensed, dt, allowed)
    elif g.kind == s.HOIST:
        hoist(g, robots, sensed, dt, allowed)
    elif g.kind == s.CARRY:
        carry(g, robots, plan[2], dt, allowed)
    there = g.kind == s.SWING and swing(g, dt, allowed)
    for i in range(len(robots)):
        r = robots[i]
        if not r.active:
            continue
        if g.kind == s.SWING:
            r.progress = -abs(g.goal - sensed[i, s.LIFT])
            r.arrived = 2 if there and r.progress > -0.01 else 0
        elif g.kind == s.ROUTE and allowed > 0:
            drive_route(g, robots, i, plan[0][i], plan[1][i], allowed)
        elif g.kind == s.LANE:
            drive_lane(g, r, allowed)
        if g.kind < s.HOIST:
            keep_apart(g, robots, i)


@steering
def step(
    group: Records,
    robots: Records,
    plan: tuple[Array, Array, Array],
    sensed: Array,
    command: Array,
    now: float,
    dt: float,
    allowed: float,
) -> bool:
    """Write the next `command`. Says whether the leg has ended, and all has come to rest.

    `plan` is the paths, their right of way, and the screws. `allowed` is the permit's share.
    """
    g = group[0]
    if not _sense(g, robots, sensed, command, now) or g.outcome != s.RUNNING:
        allowed = 0.0
    g.clock += dt
    if g.kind == s.REST and g.clock >= g.duration:
        end_leg(g, s.DONE, -1)
    if g.kind != s.REST and (allowed > 0 or g.moving):
        _wish(g, robots, plan, sensed, dt, allowed)
    if g.kind != s.REST and allowed > 0:
        _judge_progress(g, robots, dt, allowed)
    g.moving = g.rate != 0
    for i in range(len(robots)):
        r = robots[i]
        going = r.active and (allowed > 0 or g.rate != 0)
        if going and not _obeys(g, r, sensed[i], command[i], now, dt):
            end_leg(g, s.STUCK, i)
        limit_wheels(g, r.speed if going else 0.0, r.turn if going else 0.0, command[i], dt)
        more = clamped(g.lift - command[i, s.RAISE], 2 * dt / g.lift_time)
        onward = more * (g.goal - command[i, s.RAISE]) > 0
        if going and g.kind in (s.SWING, s.HOIST) and onward:
            command[i, s.RAISE] += more
        if command[i, s.SPEED] != 0 or command[i, s.TURN] != 0:
            g.moving = 1
    g.still = 0.0 if g.moving else g.still + dt
    return bool(g.outcome != s.RUNNING and g.still >= _SETTLE)
