"""What the carriers wish for in one cycle while they press, raise or lower, compiled."""

import math

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import LAG
from hrc_cell.compiling import Record, Records
from hrc_cell.mechanisms.transport import state as s
from hrc_cell.mechanisms.transport.compiling import part
from hrc_cell.mechanisms.transport.laws import end_leg, follow, in_lane, stoppable
from hrc_cell.mechanisms.transport.plane import clamped

TOUCH = 5.0
"""N with which a plate rests on the payload."""
SWING_RAMP = 0.4
"""s in which a lifter reaches its speed."""
_FEELING, _OVERRUN = 0.04, 0.12
"""m/s at which a plate meets the payload, and m beyond its outline to which it is sought."""
_LANDING = 0.9
"""The share of the swing from which the platforms may take weight off the plates."""
_FORCE, _SQUEEZING = 2.5, 1.0
"""1/s on the error of a plate's force, and s for a change of the squeeze."""


@part
def _pressing(g: Record, r: Record, force: float) -> tuple[float, float]:
    """The force that it should press with now, and the speed that leads to it."""
    wanted = r.squeezed + g.ramp * (r.squeeze - r.squeezed)
    return wanted, clamped(_FORCE * (wanted - force) / g.plate_stiffness, _FEELING)


@part
def squeeze(g: Record, robots: Records, sensed: Array, dt: float, allowed: float) -> None:
    """Nobody presses until all touch, or the first would push the payload away."""
    touching = True
    for i in range(len(robots)):
        r, force = robots[i], sensed[i, s.PRESS]
        if not r.active:
            continue
        (left, aside), (wanted, speed) = in_lane(r), _pressing(g, r, force)
        if force < TOUCH / 3 and g.ramp == 0:
            far = stoppable(left - 0.04, 0.6 * g.wheel_acceleration)
            speed, touching = min(max(far, _FEELING), g.carry_speed), False
        r.progress = g.ramp - left
        r.arrived = 2 if g.ramp >= 1 and abs(wanted - force) < 0.4 * TOUCH + 0.02 * wanted else 0
        follow(g, r, allowed * speed, r.heading, aside if left > 0.1 else 0.0, allowed)
        if left < -_OVERRUN - r.squeeze / g.plate_stiffness:
            end_leg(g, s.UNTOUCHED, i)
    if touching:
        g.ramp = min(g.ramp + allowed * dt / _SQUEEZING, 1.0)


@part
def swing(g: Record, dt: float, allowed: float) -> bool:
    """Move the lifters' share towards the goal, and say whether it is there."""
    left, top = g.goal - g.lift, 1 / (g.lift_time - SWING_RAMP)
    wanted = min(allowed * top, math.sqrt(abs(left) * top / SWING_RAMP))
    g.rate += clamped(math.copysign(wanted, left) - g.rate, dt * top / SWING_RAMP)
    if abs(g.rate * dt) >= abs(left):
        g.lift, g.rate = g.goal, 0.0
    g.lift += g.rate * dt
    return bool(g.lift == g.goal)


@part
def hoist(g: Record, robots: Records, sensed: Array, dt: float, allowed: float) -> None:
    """The plates swing back as they rise, so the robots drive under the payload as fast."""
    pace, borne = allowed, 0.0
    for i in range(len(robots)):
        r = robots[i]
        borne += r.active * sensed[i, s.LOAD]
        if r.active and r.squeeze - sensed[i, s.PRESS] > 2 * TOUCH + 0.15 * r.squeeze:
            pace, g.culprit = 0.0, i
        if r.active and abs(sensed[i, s.LIFT] - g.lift) > 0.02 + 2 * LAG / g.lift_time:
            end_leg(g, s.STUCK, i)
    if g.weight > 0 and borne < g.weight and g.lift < _LANDING:
        end_leg(g, s.DROPPED, -1)
    there = swing(g, dt, pace)
    speed = g.rate * g.swing * g.bar * math.sin(g.start_angle + g.lift * g.swing)
    for i in range(len(robots)):
        r = robots[i]
        if r.active:
            r.progress, r.arrived = -abs(g.goal - g.lift), 2 if there else 0
            more = allowed * _pressing(g, r, sensed[i, s.PRESS])[1]
            follow(g, r, speed + more, r.heading, 0.0, allowed)
