"""One control cycle of the whole group, compiled. `g` is its record, and `r` one robot's."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import LAG
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part, steering
from hrc_cell.mechanisms.transport.plane import along_screw, clamped, length, to_segment, wrapped

TOUCH = 5.0
"""N with which a plate rests on the payload."""
SCAN_SILENCES = 4
"""A scan may be so many times as old as a pose."""
SWING_RAMP = 0.4
"""s in which a lifter reaches its speed."""
_CREEP, _FEELING = 0.02, 0.04
"""m/s: the law's V_d at a target, and the speed at which a plate meets the payload."""
_AIM, _SETTLE, _PATIENCE = 0.2, 0.25, 4.0
"""m ahead at which a robot aims to be back on its line; s of rest that end a leg; s that a leg may
go without progress."""
_ARRIVED, _ALIGNED, _BEHIND, _OVERRUN, _GRAZE = 0.004, 0.02, 0.2, 0.12, 0.02
_STEERING = 0.7
"""The share of its rate at which a carrier turns on the spot, since that shifts it sideways."""
_LANDING = 0.9
"""The share of the swing from which the platforms may take weight off the plates."""
_ALONG, _FORCE, _SQUEEZING = 4.0, 2.5, 1.0
"""1/s on a carrier's error along its way, and on a plate's force; s for a change of the squeeze."""


@part
def paper_speed(g: Record, distance: float, top: float) -> float:
    """The first line of the paper's equation 1."""
    return float(top - (top - _CREEP) * math.exp(-((distance / g.sigma) ** 2)))


@part
def _stoppable(distance: float, braking: float) -> float:
    """The speed from which a lagging base stops within a distance."""
    lag = 1.6 * LAG
    return braking * (math.sqrt(lag * lag + 2 * max(distance, 0.0) / braking) - lag)


@part
def _turning(g: Record, error: float, allowed: float) -> float:
    """The k theta of equation 1, where the wheels can still stop the turn in time."""
    most = math.sqrt(abs(error) * 1.2 * g.wheel_acceleration / g.track)
    return float(clamped(g.gain * error, min(most, allowed * g.speed / g.radius)))


@part
def _follow(g: Record, r: Record, speed: float, way: float, aside: float, allowed: float) -> None:
    """Drive at a signed speed along a line of heading `way`, which is `aside` to the right."""
    error = wrapped(way - math.atan(aside / _AIM) * clamped(speed / _CREEP, 1.0) - r.theta)
    r.speed, r.turn = speed * max(1 - (error / 0.5) ** 2, 0.0), _turning(g, error, allowed)


@part
def _end(g: Record, outcome: int, culprit: int) -> None:
    if g.outcome == s.RUNNING:
        g.outcome, g.culprit = outcome, culprit


@part
def _route(
    g: Record, robots: Records, i: int, path: Array, needs: Array, dt: float, allowed: float
) -> None:
    r = robots[i]
    if r.arrived or r.end == 0:
        error = 0.0 if math.isnan(r.heading) else wrapped(r.heading - r.theta)
        r.progress, r.arrived = r.end, 2 if abs(error) < _ALIGNED or r.arrived == 2 else 1
        r.turn = _turning(g, error, allowed) if r.arrived == 1 else 0.0
        return
    last = round(r.end / r.spacing)
    k = min(int(r.progress / r.spacing), last - 1)
    share = r.progress / r.spacing - k
    x = r.x - path[k, 0] - share * (path[k + 1, 0] - path[k, 0])
    y = r.y - path[k, 1] - share * (path[k + 1, 1] - path[k, 1])
    way = path[k, 2] + share * (path[k + 1, 2] - path[k, 2])
    ahead, aside = x * math.cos(way) + y * math.sin(way), y * math.cos(way) - x * math.sin(way)
    gone = min(max(ahead, 0.0), r.end - r.progress)
    r.progress, r.behind = r.progress + gone, max(r.behind - 1.5 * gone, 0.0)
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
    speed = min(speed, _stoppable(room, 0.6 * g.wheel_acceleration)) if room > _ARRIVED else 0.0
    _follow(g, r, speed, way, aside, allowed)
    soon = min(int((r.progress + r.speed * LAG / 2) / r.spacing), last - 1)
    r.turn += r.speed * (path[soon + 1, 2] - path[soon, 2]) / r.spacing  # The law's omega_S.
    r.behind += r.speed * dt
    r.arrived = 1 if r.end - r.progress <= _ARRIVED else 0
    if abs(aside) > 0.6 * g.clearance or ahead < -g.clearance:
        _end(g, s.ASTRAY, i)
    if r.behind > _BEHIND:
        _end(g, s.STUCK, i)


@part
def _keep_apart(g: Record, robots: Records, i: int) -> None:
    """The last filter, which trusts no plan: brake if another robot is on the way to a stop."""
    r = robots[i]
    run = r.speed * (LAG + abs(r.speed) / (2 * g.wheel_acceleration))
    run_x, run_y = run * math.cos(r.theta), run * math.sin(r.theta)
    for j in range(len(robots)):
        x, y = robots[j].x - r.x, robots[j].y - r.y
        nearing = j != i and robots[j].present and x * run_x + y * run_y > 0
        if nearing and to_segment(x, y, run_x, run_y) < 2 * g.radius + _GRAZE:
            r.speed = 0.0


@part
def _in_lane(r: Record) -> tuple[float, float]:
    """How far its lane's point is ahead of it, and how far it is to the lane's left."""
    x, y, c, n = r.x - r.lane_x, r.y - r.lane_y, math.cos(r.heading), math.sin(r.heading)
    return -x * c - y * n, y * c - x * n


@part
def _lane(g: Record, r: Record, allowed: float) -> None:
    left, aside = _in_lane(r)
    r.progress, r.arrived = -abs(left), 2 if abs(left) < _ARRIVED or r.arrived else 0
    if not r.arrived:
        speed = min(_stoppable(abs(left), 0.6 * g.wheel_acceleration), allowed * g.carry_speed)
        _follow(g, r, math.copysign(speed, left), r.heading, aside, allowed)


@part
def _pressing(g: Record, r: Record, force: float) -> tuple[float, float]:
    """The force that it should press with now, and the speed that leads to it."""
    wanted = r.squeezed + g.ramp * (r.squeeze - r.squeezed)
    return wanted, clamped(_FORCE * (wanted - force) / g.plate_stiffness, _FEELING)


@part
def _squeeze(g: Record, robots: Records, sensed: Array, dt: float, allowed: float) -> None:
    """Nobody presses until all touch, or the first would push the payload away."""
    touching = True
    for i in range(len(robots)):
        r, force = robots[i], sensed[i, s.PRESS]
        if not r.active:
            continue
        (left, aside), (wanted, speed) = _in_lane(r), _pressing(g, r, force)
        if force < TOUCH / 3 and g.ramp == 0:
            far = _stoppable(left - 0.04, 0.6 * g.wheel_acceleration)
            speed, touching = min(max(far, _FEELING), g.carry_speed), False
        r.progress = g.ramp - left
        r.arrived = 2 if g.ramp >= 1 and abs(wanted - force) < 0.4 * TOUCH + 0.02 * wanted else 0
        _follow(g, r, allowed * speed, r.heading, aside if left > 0.1 else 0.0, allowed)
        if left < -_OVERRUN - r.squeeze / g.plate_stiffness:
            _end(g, s.UNTOUCHED, i)
    if touching:
        g.ramp = min(g.ramp + allowed * dt / _SQUEEZING, 1.0)


@part
def _swing(g: Record, dt: float, allowed: float) -> bool:
    """Move the lifters' share towards the goal, and say whether it is there."""
    left, top = g.goal - g.lift, 1 / (g.lift_time - SWING_RAMP)
    wanted = min(allowed * top, math.sqrt(abs(left) * top / SWING_RAMP))
    g.rate += clamped(math.copysign(wanted, left) - g.rate, dt * top / SWING_RAMP)
    if abs(g.rate * dt) >= abs(left):
        g.lift, g.rate = g.goal, 0.0
    g.lift += g.rate * dt
    return bool(g.lift == g.goal)


@part
def _hoist(g: Record, robots: Records, sensed: Array, dt: float, allowed: float) -> None:
    """The plates swing back as they rise, so the robots drive under the payload as fast."""
    pace, borne = allowed, 0.0
    for i in range(len(robots)):
        r = robots[i]
        borne += r.active * sensed[i, s.LOAD]
        if r.active and r.squeeze - sensed[i, s.PRESS] > 2 * TOUCH + 0.15 * r.squeeze:
            pace, g.culprit = 0.0, i
        if r.active and abs(sensed[i, s.LIFT] - g.lift) > 0.02 + 2 * LAG / g.lift_time:
            _end(g, s.STUCK, i)
    if g.weight > 0 and borne < g.weight and g.lift < _LANDING:
        _end(g, s.DROPPED, -1)
    there = _swing(g, dt, pace)
    speed = g.rate * g.swing * g.bar * math.sin(g.start_angle + g.lift * g.swing)
    for i in range(len(robots)):
        r = robots[i]
        if r.active:
            r.progress, r.arrived = -abs(g.goal - g.lift), 2 if there else 0
            more = allowed * _pressing(g, r, sensed[i, s.PRESS])[1]
            _follow(g, r, speed + more, r.heading, 0.0, allowed)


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
def _carry(g: Record, robots: Records, screws: Array, dt: float, allowed: float) -> None:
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
    wanted = min(allowed * g.carry_speed, _stoppable(min(left, g.free - g.travelled), braking))
    wanted = 0.0 if g.steering or left < _ARRIVED / 2 else wanted
    g.rate = min(max(wanted, g.rate - 1.7 * braking * dt), g.rate + 0.6 * braking * dt)
    aligned, g.error = True, 0.0
    for i in range(len(robots)):
        r = robots[i]
        if not r.active:
            continue
        ahead, aside, way, travel, turret = _place_on(screw, g.share, r)
        error = turret - wrapped(r.theta - way + turret)  # Never round by the back.
        speed = g.rate / whole * travel
        error -= math.atan(2 * aside / _AIM) * clamped(speed / _CREEP, 1.0)
        off = ahead * math.cos(r.theta - way) + aside * math.sin(r.theta - way)
        r.speed = speed - min(allowed * 4, 1.0) * _ALONG * off
        r.turn = g.rate / whole * screw[5] + _turning(g, error, _STEERING * max(allowed, g.rate))
        r.progress = g.travelled - (abs(error) if g.steering else 0.0) + 4 * g.segment
        aligned &= abs(error) < _ALIGNED
        g.error = max(g.error, length(ahead, aside))
        if length(ahead, aside) > g.formation_limit and length(ahead, aside) == g.error:
            g.culprit = i
    if g.error > g.formation_limit:
        _end(g, s.BROKEN, int(g.culprit))
    if g.steering and aligned:
        g.steering = 0
    elif not g.steering and left < _ARRIVED / 2 and g.rate == 0:
        if g.segment == len(screws) - 1:
            _end(g, s.DONE, -1)
        else:
            g.segment, g.share, g.steering = g.segment + 1, 0.0, 1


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
        _end(g, s.DONE, -1)
    elif blocked and g.idle > _PATIENCE / 4:
        _end(g, s.BLOCKED, -1)
    elif g.idle > _PATIENCE + math.pi * g.radius / g.speed + math.sqrt(
        g.track / g.wheel_acceleration
    ):
        _end(
            g,
            s.SLIPPING if g.kind == s.HOIST else s.STUCK,
            int(g.culprit) if g.kind >= s.HOIST else waiting,
        )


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
def _wish(
    g: Record,
    robots: Records,
    plan: tuple[Array, Array, Array],
    sensed: Array,
    dt: float,
    allowed: float,
) -> None:
    if g.kind == s.SQUEEZE:
        _squeeze(g, robots, sensed, dt, allowed)
    elif g.kind == s.HOIST:
        _hoist(g, robots, sensed, dt, allowed)
    elif g.kind == s.CARRY:
        _carry(g, robots, plan[2], dt, allowed)
    there = g.kind == s.SWING and _swing(g, dt, allowed)
    for i in range(len(robots)):
        r = robots[i]
        if not r.active:
            continue
        if g.kind == s.SWING:
            r.progress = -abs(g.goal - sensed[i, s.LIFT])
            r.arrived = 2 if there and r.progress > -0.01 else 0
        elif g.kind == s.ROUTE and allowed > 0:
            _route(g, robots, i, plan[0][i], plan[1][i], dt, allowed)
        elif g.kind == s.LANE:
            _lane(g, r, allowed)
        if g.kind < s.HOIST:
            _keep_apart(g, robots, i)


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
        _end(g, s.DONE, -1)
    if g.kind != s.REST and (allowed > 0 or g.moving):
        _wish(g, robots, plan, sensed, dt, allowed)
    if g.kind != s.REST and allowed > 0:
        _judge_progress(g, robots, dt, allowed)
    g.moving = g.rate != 0
    for i in range(len(robots)):
        r = robots[i]
        going = r.active and (allowed > 0 or g.rate != 0)
        limit_wheels(g, r.speed if going else 0.0, r.turn if going else 0.0, command[i], dt)
        more = clamped(g.lift - command[i, s.RAISE], 2 * dt / g.lift_time)
        onward = more * (g.goal - command[i, s.RAISE]) > 0 and (going or g.lift == g.goal)
        if r.active and g.kind in (s.SWING, s.HOIST) and onward:
            command[i, s.RAISE] += more
        if command[i, s.SPEED] != 0 or command[i, s.TURN] != 0:
            g.moving = 1
    g.still = 0.0 if g.moving else g.still + dt
    return bool(g.outcome != s.RUNNING and g.still >= _SETTLE)
