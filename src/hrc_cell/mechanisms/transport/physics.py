"""One step of the simulated floor, compiled: the bases move, and their sensors are read."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.bearing import grip, ride
from hrc_cell.mechanisms.transport.compiling import part, simulating
from hrc_cell.mechanisms.transport.judging import judge
from hrc_cell.mechanisms.transport.plane import clamped
from hrc_cell.mechanisms.transport.world import normal, plate

_LIFTER_LAG, _WANDER = 0.05, 2.0


@part
def _wander(w: Record, pool: Array, value: float, sigma: float, dt: float) -> float:
    return value * (1 - dt / _WANDER) + sigma * math.sqrt(2 * dt / _WANDER) * normal(w, pool)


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
        ahead, height = plate(w, b) if b.lift < 1 - 1e-9 or b.want_lift < 1 else (0.0, 0.0)
        moved = max(moved, _drive(w, b, pool, dt))
        if ahead:
            moved = max(moved, abs(plate(w, b)[0] - ahead))
            if b.bears:
                rise, count = rise + plate(w, b)[1] - height, count + 1
    if w.landed:
        ride(w, bases)
    c, n = math.cos(w.theta), math.sin(w.theta)
    for k in range(len(local)):
        outline[k, 0] = w.x + c * local[k, 0] - n * local[k, 1]
        outline[k, 1] = w.y + n * local[k, 0] + c * local[k, 1]
    if not w.landed:
        grip(w, bases, outline, rise / max(count, 1))
    judge(w, bases, walls, outline, moved)
    for i in range(len(bases)):
        b = bases[i]
        b.error_x = _wander(w, pool, b.error_x, w.position_error, dt)
        b.error_y = _wander(w, pool, b.error_y, w.position_error, dt)
        b.error_theta = _wander(w, pool, b.error_theta, w.heading_error, dt)
        if b.mute:
            continue
        sensed[i, s.X] = b.x + b.error_x + w.position_error * normal(w, pool)
        sensed[i, s.Y] = b.y + b.error_y + w.position_error * normal(w, pool)
        sensed[i, s.HEADING] = b.theta + b.error_theta + w.heading_error * normal(w, pool)
        sensed[i, s.LIFT], sensed[i, s.PRESS] = b.lift, b.press + w.force_error * normal(w, pool)
        sensed[i, s.LOAD] = b.load + b.load_error + w.force_error * normal(w, pool) / 2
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
