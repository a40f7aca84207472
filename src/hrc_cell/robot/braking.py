"""How hard an arm brakes along its path, and so how long that takes."""

from hrc_cell.robot.limits import JointLimits
from hrc_cell.robot.trajectory import LIMIT_SLACK

BRAKING_SHARE = 0.95
"""Of each joint's acceleration limit: what braking adds to the path's own acceleration."""
SHORTEST_STOP = 0.08
"""s: the pace never falls from 1 to 0 faster than this, however slowly the arm moves."""
BRAKING_FACTOR = 2.0
"""While braking, a joint may use this many times its acceleration limit."""
SPEED_SLACK = 1.01
"""The gate lets a joint pass its share of the speed limit by this factor."""


def braking_time(limits: JointLimits, dt: float, speed_scale: float = 1.0) -> float:
    """The longest that any trajectory within `limits` takes to brake to rest, in s.

    `speed_scale` is the share of their speed limits that the joints keep to when braking begins.
    """
    slowest = float((limits.velocity / limits.acceleration).max())
    # The last cycle counts in full, however little of the pace is left for it.
    from_full_speed = _time_per_pace(slowest, dt) + dt
    if speed_scale >= 1.0:
        return from_full_speed
    # The gate judges a cycle's mean speed, and half a cycle at twice the limit may add to that.
    first = SPEED_SLACK * speed_scale * slowest + dt
    return min(_worst_stop(first, LIMIT_SLACK * slowest, dt) + dt, from_full_speed)


def _time_per_pace(steepness: float, dt: float) -> float:
    """The inverse of the rate at which a follower lowers its pace.

    `steepness` is the greatest ratio of a joint's slope to its acceleration limit, in s.
    """
    return max((steepness + 2 * dt) / BRAKING_SHARE, SHORTEST_STOP)


def _worst_stop(steepness: float, steepest: float, dt: float) -> float:
    """Brake as a follower does, from a pace of 1, on a path that speeds up as hard as it may.

    No accepted path takes longer. Its steepness grows by at most the trajectory's time that passes,
    and never beyond `steepest`. So if neither its pace nor its steepness is above ours in one
    cycle, its pace falls at least as far, less of its time passes, and the same holds in the next.

    Nor does a steeper path that has the same speed at a pace p below 1. Divide its pace by p and
    multiply its steepness by p: it then starts as ours does, the steepness grows p^2 times as fast,
    and the pace falls at least as fast as `_time_per_pace` says.
    """
    pace, time = 1.0, 0.0
    while (fall := dt / _time_per_pace(min(steepness, steepest), dt)) < pace:
        steepness += LIMIT_SLACK * (pace - fall / 2) * dt
        pace, time = pace - fall, time + dt
    return time + dt * pace / fall
