"""The simulated floor, compiled: bases, lifters, the payload, scanners, and the judge.

It shares no law and no chart with the controller. `w` is the world's record, and `b` a base's.
"""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, Records, layout
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part, simulating
from hrc_cell.mechanisms.transport.plane import clamped, length, to_outline, to_segment

WORLD = layout(
    "radius track platform stiffness friction traction braking watchdog pivot bar start_angle "
    "swing slip position_error heading_error range_error force_error "
    "time draw weight x y theta z landed exists slack touching "
    "collisions drops least_gap formation_error wheel_speed wheel_acceleration"
)
BASE = layout(
    "x y theta left right lift lag heard want_left want_right want_lift gain_left gain_right "
    "slip_left slip_right error_x error_y error_theta load_error dead mute gone slack touching "
    "press load shear plate_x plate_y facing_x facing_y bears under offset_x offset_y"
)
"""A `dead` base stands, and a `mute` one sends nothing. `slack` is how far it is free."""
Vector = tuple[float, float, float]
_FLOOR_FRICTION, _LIFTER_LAG, _WANDER, _LANDED, _FALL = 0.4, 0.05, 2.0, 0.999, 0.03
_PROJECTIONS, _WATCHED = 40, 0.15


@part
def _normal(w: Record, pool: Array) -> float:
    w.draw += 1
    return float(pool[int(w.draw) % len(pool)])


@part
def _wander(w: Record, pool: Array, value: float, sigma: float, dt: float) -> float:
    return value * (1 - dt / _WANDER) + sigma * math.sqrt(2 * dt / _WANDER) * _normal(w, pool)


@part
def _drive(w: Record, b: Record, pool: Array, dt: float) -> float:
    """Returns how far it has gone."""
    if b.dead or w.time - b.heard > w.watchdog:
        most = max(abs(b.want_left), abs(b.want_right), 1e-9)
        kept = max(1 - (4 if b.dead else 1) * w.braking * dt / most, 0.0)
        b.want_left, b.want_right, b.want_lift = kept * b.want_left, kept * b.want_right, b.lift
    share = 1 - math.exp(-dt / b.lag)
    more_left, more_right = share * (b.want_left - b.left), share * (b.want_right - b.right)
    b.left, b.right = b.left + more_left, b.right + more_right
    if not b.dead:
        w.wheel_speed = max(w.wheel_speed, abs(b.left), abs(b.right))
        w.wheel_acceleration = max(w.wheel_acceleration, abs(more_left) / dt, abs(more_right) / dt)
    b.lift += (1 - math.exp(-dt / _LIFTER_LAG)) * (b.want_lift - b.lift)
    b.slip_left = _wander(w, pool, b.slip_left, w.slip, dt)
    b.slip_right = _wander(w, pool, b.slip_right, w.slip, dt)
    left, right = b.left * (b.gain_left + b.slip_left), b.right * (b.gain_right + b.slip_right)
    gone, turn = (left + right) / 2 * dt, (right - left) / w.track * dt
    if b.press > w.traction and gone > 0 and not w.landed:
        gone = 0.0
    b.x, b.y = b.x + gone * math.cos(b.theta + turn / 2), b.y + gone * math.sin(b.theta + turn / 2)
    b.theta += turn
    return float(abs(gone))


@part
def _ray(x: float, y: float, c: float, n: float, start: Array, end: Array) -> float:
    """The distance along a unit vector to a segment."""
    run_x, run_y, to_x, to_y = end[0] - start[0], end[1] - start[1], start[0] - x, start[1] - y
    across = c * run_y - n * run_x
    distance, share = (to_x * run_y - to_y * run_x) / across, (to_x * n - to_y * c) / across
    return float(distance) if distance > 0 and 0 <= share <= 1 else math.inf


@part
def _plate(w: Record, b: Record) -> tuple[float, float]:
    angle = w.start_angle + b.lift * w.swing
    return w.pivot + w.bar * math.cos(angle), w.bar * (math.sin(angle) - math.sin(w.start_angle))


@part
def _press(w: Record, b: Record, outline: Array) -> None:
    c, n, gap = math.cos(b.theta), math.sin(b.theta), math.inf
    if w.exists and not b.gone and (b.lift < _LANDED or b.bears):
        for k in range(len(outline)):
            gap = min(
                gap,
                _ray(b.x - w.radius * c, b.y - w.radius * n, c, n, outline[k - 1], outline[k])
                - w.radius,
            )
    b.press = w.stiffness * max(_plate(w, b)[0] - gap, 0.0)
    b.bears, b.facing_x, b.facing_y = b.press > 0, c, n
    b.plate_x, b.plate_y = b.x + min(gap, 9) * c - w.x, b.y + min(gap, 9) * n - w.y


@part
def _solved(
    aa: float, ab: float, ac: float, bb: float, bc: float, cc: float, lack: Vector
) -> Vector:
    """Of a symmetric system."""
    ia, ib, ic = bb * cc - bc * bc, ac * bc - ab * cc, ab * bc - ac * bb
    size, mixed, (a, b, c) = aa * ia + ab * ib + ac * ic, ab * ac - aa * bc, lack
    second, third = (
        ib * a + (aa * cc - ac * ac) * b + mixed * c,
        ic * a + mixed * b + (aa * bb - ab * ab) * c,
    )
    return (ia * a + ib * b + ic * c) / size, second / size, third / size


@part
def _balance(w: Record, bases: Records) -> float:
    """The payload gives way on the plates, as on equal springs, until the forces on it balance.

    Returns the N and N m that were lacking.
    """
    count, xx, yy, xy, sum_x, sum_y, up = 1e-6, 1e-6, 1e-6, 0.0, 0.0, 0.0, w.weight
    tilt_x = tilt_y = push_x = push_y = twist = 0.0
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y, c, n = b.plate_x, b.plate_y, b.facing_x, b.facing_y
            count, sum_x, sum_y, xx, xy, yy = (
                count + 1,
                sum_x + x,
                sum_y + y,
                xx + x * x,
                xy + x * y,
                yy + y * y,
            )
            up, tilt_x, tilt_y = up - b.load, tilt_x - x * b.load, tilt_y - y * b.load
            along_x, along_y = c * b.press - n * b.shear, n * b.press + c * b.shear
            push_x, push_y, twist = (
                push_x + along_x,
                push_y + along_y,
                twist + x * along_y - y * along_x,
            )
    sink, lean_x, lean_y = _solved(count, sum_x, sum_y, xx, xy, yy, (up, tilt_x, tilt_y))
    go_x, go_y, turn = _solved(count, 0.0, -sum_y, count, sum_x, xx + yy, (push_x, push_y, twist))
    w.x, w.y, w.theta = (
        w.x + go_x / w.stiffness,
        w.y + go_y / w.stiffness,
        w.theta + turn / w.stiffness,
    )
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y = go_x - turn * b.plate_y, go_y + turn * b.plate_x
            b.load += sink + lean_x * b.plate_x + lean_y * b.plate_y
            b.press = max(b.press - x * b.facing_x - y * b.facing_y, 0.0)
            b.shear -= y * b.facing_x - x * b.facing_y
    return float(abs(up) + length(tilt_x, tilt_y) + length(push_x, push_y) + abs(twist))


@part
def _holds(w: Record, bases: Records) -> bool:
    """Whether forces within the plates' cones of friction balance the weight and the squeeze."""
    for n in range(_PROJECTIONS):
        lack = _balance(w, bases)
        for i in range(len(bases)):
            b = bases[i]
            kept = min(w.friction * b.press / max(length(b.load, b.shear), 1e-9), 1.0)
            b.load, b.shear = kept * b.load, kept * b.shear
        if n and lack < 0.01 * w.weight:
            return True
    return False


@part
def _grip(w: Record, bases: Records, outline: Array, rise: float) -> None:
    """The payload is on the floor or between the plates, whose mean height changed by `rise`."""
    push_x, push_y, height, ahead, lowest, count = 0.0, 0.0, 0.0, 0.0, 1.0, 0
    for i in range(len(bases)):
        b = bases[i]
        _press(w, b, outline)
        push_x, push_y = push_x + b.press * math.cos(b.theta), push_y + b.press * math.sin(b.theta)
        if b.bears:
            count, lowest = count + 1, min(lowest, b.lift)
            ahead, height = max(ahead, _plate(w, b)[0]), max(height, _plate(w, b)[1])
    under = w.platform if w.z > w.platform / 2 and 0 < ahead < w.radius else 0.0
    x, y, theta = w.x, w.y, w.theta
    if (w.z > 0 or rise > 1e-6) and count > 1 and _holds(w, bases):
        w.z = max(w.z + rise, under)
    else:
        w.drops += w.z > under + _FALL
        w.x, w.y, w.theta, w.z = x, y, theta, under
    for i in range(len(bases)):
        b = bases[i]
        if not b.bears or height < 1e-3 or (w.z == 0 and rise < -1e-6):
            b.load = b.shear = 0.0
        c, n = math.cos(w.theta), math.sin(w.theta)
        b.offset_x, b.offset_y = (
            c * (b.x - w.x) + n * (b.y - w.y),
            c * (b.y - w.y) - n * (b.x - w.x),
        )
    w.landed = under > 0 and lowest >= _LANDED
    excess = length(push_x, push_y) - _FLOOR_FRICTION * w.weight
    if w.z == 0 and count < 3 and excess > 0:
        slide = excess / w.stiffness / count / length(push_x, push_y)
        w.x, w.y = w.x + slide * push_x, w.y + slide * push_y


@part
def _ride(w: Record, bases: Records) -> None:
    """The landed payload goes where it fits its robots best. What is left, they slide under it."""
    x = y = u = v = dot = cross = count = 0.0
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y, u, v, count = x + b.x, y + b.y, u + b.offset_x, v + b.offset_y, count + 1
            dot, cross = (
                dot + b.offset_x * b.x + b.offset_y * b.y,
                cross + b.offset_x * b.y - b.offset_y * b.x,
            )
            w.landed = w.landed and b.lift >= _LANDED - 0.0002
    w.theta = math.atan2(cross - (u * y - v * x) / count, dot - (u * x + v * y) / count)
    c, n = math.cos(w.theta), math.sin(w.theta)
    w.x, w.y = (x - c * u + n * v) / count, (y - n * u - c * v) / count
    for i in range(len(bases)):
        b = bases[i]
        if b.bears:
            x, y = w.x + c * b.offset_x - n * b.offset_y, w.y + n * b.offset_x + c * b.offset_y
            w.formation_error = max(w.formation_error, length(b.x - x, b.y - y))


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
            if _ray(start[0], start[1], run_x, run_y, walls[n, :2], walls[n, 2:]) <= 1:
                return 0.0
    return least


@part
def _judge(w: Record, bases: Records, walls: Array, outline: Array, moved: float) -> None:
    """Count separate contacts. A gap is measured again before any motion can have closed it."""
    for i in range(len(bases)):
        b = bases[i]
        b.slack -= 2 * moved
        # A carrier is rightly under the raised payload, even if its plate lets go for a moment.
        b.under = w.z >= w.platform and (b.bears > 0 or b.under > 0)
        if b.gone or b.slack > 0:
            continue
        gap, (ahead, _) = _to_walls(walls, b.x, b.y) - w.radius, _plate(w, b)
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
        b.touching, b.slack, w.least_gap = gap <= 0, gap - _WATCHED, min(w.least_gap, gap)
    w.slack -= 3 * moved
    if w.landed and w.slack <= 0:
        gap = _payload_gap(walls, outline)
        w.collisions += gap <= 0 and not w.touching
        w.touching, w.slack, w.least_gap = gap <= 0, gap - 0.03, min(w.least_gap, gap)


@simulating
def advance(
    world: Records,
    bases: Records,
    shapes: tuple[Array, Array, Array, Array],
    sensed: Array,
    dt: float,
) -> None:
    """One step. `shapes` are the walls, the payload's outline in its frame and now, and noise."""
    w, (walls, local, outline, pool), moved, rise, count = world[0], shapes, 0.0, 0.0, 0
    w.time, w.draw = w.time + dt, (w.draw * 48271 + 11) % 2147483647
    for i in range(len(bases)):
        b = bases[i]
        ahead, height = _plate(w, b) if b.lift < 1 - 1e-9 or b.want_lift < 1 else (0.0, 0.0)
        moved = max(moved, _drive(w, b, pool, dt))
        if ahead:
            moved = max(moved, abs(_plate(w, b)[0] - ahead))
            if b.bears:
                rise, count = rise + _plate(w, b)[1] - height, count + 1
    if w.landed:
        _ride(w, bases)
    c, n = math.cos(w.theta), math.sin(w.theta)
    for k in range(len(local)):
        outline[k, 0] = w.x + c * local[k, 0] - n * local[k, 1]
        outline[k, 1] = w.y + n * local[k, 0] + c * local[k, 1]
    if not w.landed:
        _grip(w, bases, outline, rise / max(count, 1))
    _judge(w, bases, walls, outline, moved)
    for i in range(len(bases)):
        b = bases[i]
        b.error_x = _wander(w, pool, b.error_x, w.position_error, dt)
        b.error_y = _wander(w, pool, b.error_y, w.position_error, dt)
        b.error_theta = _wander(w, pool, b.error_theta, w.heading_error, dt)
        if b.mute:
            continue
        sensed[i, s.X] = b.x + b.error_x + w.position_error * _normal(w, pool)
        sensed[i, s.Y] = b.y + b.error_y + w.position_error * _normal(w, pool)
        sensed[i, s.HEADING] = b.theta + b.error_theta + w.heading_error * _normal(w, pool)
        sensed[i, s.LIFT], sensed[i, s.PRESS] = b.lift, b.press + w.force_error * _normal(w, pool)
        sensed[i, s.LOAD] = b.load + b.load_error + w.force_error * _normal(w, pool) / 2
        sensed[i, s.POSE_TIME] = sensed[i, s.LIFT_TIME] = sensed[i, s.SCAN_TIME] = w.time


@simulating
def obey(world: Records, bases: Records, command: Array, times: Array) -> None:
    """Give each base its latest command, which came at that time. It limits nothing."""
    w = world[0]
    for i in range(len(bases)):
        b = bases[i]
        if not b.dead and times[i] > b.heard:
            swing = command[i, s.TURN] * w.track / 2
            b.want_left, b.want_right = command[i, s.SPEED] - swing, command[i, s.SPEED] + swing
            b.want_lift, b.heard = 0.5 + clamped(command[i, s.RAISE] - 0.5, 0.5), times[i]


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
        ranges[k] += w.range_error * _normal(w, pool) if ranges[k] < farthest else math.inf
