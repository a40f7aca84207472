"""The pace at which a trajectory keeps within what the permit allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hrc_cell.control.follower import PathFollower, pace_within
from hrc_cell.robot.braking import braking_time
from hrc_cell.robot.limits import JointLimits
from hrc_cell.servo.gate import Bounds

if TYPE_CHECKING:
    from hrc_cell.robot.envelope import Envelope

_SHARE = 0.95
"""Of a bound, where a speed is reckoned and not exact."""
_LEAST_GAP = 1e-3
"""s of a trajectory: this near to a closed station, it stops creeping closer."""


@dataclass
class Goal:
    """A trajectory in progress."""

    joints: Sequence[int]
    follower: PathFollower
    passages: Sequence[Sequence[float]]
    """As `Zones.passages` gives them."""
    dropped: str = ""
    """Why it is braking to end early."""
    slow: Sequence[Sequence[float]] = ()
    peaks: Sequence[float] = ()
    """Both as `Start` has them."""


class Pacer:
    """Aims below each bound by as much as the path could speed up before the pace can answer.

    A path whose peaks are known is never slowed further than those need.
    """

    def __init__(self, limits: JointLimits, dt: float, envelope: "Envelope | None") -> None:
        self._envelope = envelope
        self._speeds: list[float] = limits.velocity.tolist()
        self._accelerations: list[float] = limits.acceleration.tolist()
        self._braking_time = braking_time(limits, dt)
        self._dt = dt
        quickest = float((limits.acceleration / limits.velocity).max())
        self._link_acceleration = quickest * float(envelope.top_speeds.max()) if envelope else 0.0

    def pace(self, goal: Goal, bounds: Bounds, command: Sequence[float]) -> float:
        """For a goal whose robot stands at `command`."""
        if goal.dropped or bounds.speed_scale == 0.0:
            return 0.0
        pace, slopes = 1.0, zip(goal.joints, goal.follower.slope, strict=True)
        velocity = [0.0] * len(command)
        for joint, slope in slopes:
            velocity[joint] = slope
            if bounds.speed_scale < 1.0:
                limit = bounds.speed_scale * self._speeds[joint]
                pace = min(pace, pace_within(limit, abs(slope), self._accelerations[joint]))
        if bounds.link_speed and self._envelope:
            slope = self._envelope.fastest(command, velocity)
            limit = _SHARE * bounds.link_speed
            pace = min(pace, pace_within(limit, slope, self._link_acceleration))
        if goal.peaks and pace < 1.0:
            share, link = goal.peaks
            steady = min(bounds.speed_scale / share, (bounds.link_speed or math.inf) / link)
            pace = min(max(pace, _SHARE * steady), 1.0)
        time = goal.follower.time
        for begin, end, most in goal.slow:
            if time <= end and (gap := begin - time - 2 * self._dt) < self._braking_time:
                pace = min(pace, math.sqrt(most**2 + max(gap, 0.0) / self._braking_time))
        if (ahead := self.closed_ahead(goal, bounds)) is not None:
            # From a pace p, braking uses at most p^2 T / 2 of the trajectory's time.
            gap = ahead[1] - 2 * self._dt * goal.follower.pace
            pace = min(pace, math.sqrt(gap / self._braking_time) if gap > _LEAST_GAP else 0.0)
        return pace

    @staticmethod
    def closed_ahead(goal: Goal, bounds: Bounds) -> tuple[int, float] | None:
        """The next closed station on the goal's way, and the trajectory's time until it."""
        time, nearest = goal.follower.time, None
        for station, begin, end in goal.passages if bounds.closed_stations else ():
            closed = bounds.closed_stations >> int(station) & 1
            if closed and end >= time and (nearest is None or begin - time < nearest[1]):
                nearest = (int(station), begin - time)
        return nearest
