"""Turns the commands that the gate has passed into trajectories that end at rest.

Each cycle gives one knot: half way between two commands, at the speed between them. The
controller's cubic splines through such knots are parabolas with exactly the accelerations that the
gate judged, and each trajectory agrees with the last up to where that one began to brake.

Knots have fixed times on the controller's clock, and a trajectory begins in the past. So the
controller never plans a way of its own from the measured joints, and a trajectory that comes late
is not played late.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from hrc_cell.cell.load import Cell
from hrc_cell.drivers.ros2_control.messages import Path, Point
from hrc_cell.drivers.ros2_control.states import AHEAD
from hrc_cell.robot.braking import BRAKING_FACTOR

DELIVERY = 0.005
"""s that a trajectory is given to reach the controller."""
_SLACK = 1.01
_SHORTEST_SEGMENT = 1e-4


class _Knot(NamedTuple):
    position: Sequence[float]
    velocity: Sequence[float]


class Stream:
    """Begins at rest. Whoever finds it broken drops it, and the last trajectory runs out."""

    def __init__(self, cell: Cell, slot: int, position: Sequence[float]) -> None:
        self.command, self.slot = position, slot
        """The last one."""
        self.deadline = math.inf
        """When the next trajectory must be on its way, or else the arm begins to brake."""
        self.ends = 0.0
        """When the last trajectory is over."""
        self._settings = settings = cell.arm.ros2_control
        self._period, self._lead = settings.period, settings.lead_cycles
        self._names, limits = settings.names(cell.robot), cell.robot.limits
        self._braking: list[float] = (BRAKING_FACTOR * limits.acceleration).tolist()
        self._ranges = list(zip(limits.lower.tolist(), limits.upper.tolist(), strict=True))
        self._rest = [0.0] * len(position)
        self._kept = kept = self._lead + math.ceil(AHEAD / self._period) + 2
        self._knots = deque([_Knot(position, self._rest)] * kept, kept)
        self._repeats = self._lead
        """For how many more cycles an arm at rest is sent its trajectory, in case one is lost."""
        self._recent_speed, self._fading = self._rest, math.exp(-self._period / settings.lag)

    def add(self, slot: int, command: Sequence[float]) -> bool:
        """False if that does not go on smoothly from the last command."""
        period, last = self._period, self._knots[-1]
        velocity = [(new - old) / period for new, old in zip(command, self.command, strict=True)]
        joints = zip(velocity, last.velocity, self._braking, strict=True)
        smooth = all(abs(new - old) <= _SLACK * most * period for new, old, most in joints)
        skipped = slot - self.slot - 1
        if not smooth or skipped < 0 or (skipped and any(last.velocity)):
            return False
        self._knots.extend([last] * min(skipped, self._kept))
        middle = [(new + old) / 2 for new, old in zip(command, self.command, strict=True)]
        self._knots.append(_Knot(middle, velocity))
        self.command, self.slot = command, slot
        if any(velocity) or any(last.velocity):
            self.deadline = min(self.deadline, self._time(slot - 1) - DELIVERY)
            self._repeats = self._lead
        return True

    def path(self, now: float) -> Path | None:
        """What to publish after `add`. An arm that has long been at rest is sent nothing."""
        if not self._repeats or now > self._time(self.slot):
            return None
        self._repeats -= 1
        points = [Point(index * self._period, *knot) for index, knot in enumerate(self._knots)]
        moving = any(points[-1].velocity)
        points += self._stop(points[-1]) if moving else []
        stamp = self._time(self.slot - self._kept + 1)
        self.deadline = self._time(self.slot) - DELIVERY if moving else math.inf
        self.ends = stamp + points[-1].time
        return Path(stamp, self._names, points)

    def stray(self, slot: int, measured: Sequence[float]) -> str:
        """The name of a joint that is off the trajectory, or empty. Call it once in each cycle."""
        settings = self._settings
        back = min(max(self.slot - slot + self._lead, 0), self._kept - 1)
        position, velocity = self._knots[-1 - back]
        self._recent_speed = [
            max(abs(speed), self._fading * recent)
            for speed, recent in zip(velocity, self._recent_speed, strict=True)
        ]
        joints = zip(self._names, measured, position, self._recent_speed, strict=True)
        for name, found, wanted, speed in joints:
            if abs(found - wanted) > settings.deviation + (settings.lag + self._period) * speed:
                return name
        return ""

    def _time(self, slot: int) -> float:
        return (slot + self._lead) * self._period

    def _stop(self, start: Point) -> list[Point]:
        """As the gate brakes: in a straight line, but for a joint that would pass its limit."""
        joints = list(zip(start.position, start.velocity, strict=True))
        quickest = [
            max(abs(v) / most, self._period)
            for v, most in zip(start.velocity, self._braking, strict=True)
        ]
        common = max(quickest)
        spans = [
            common if lower <= q + v * common / 2 <= upper else own
            for (q, v), own, (lower, upper) in zip(joints, quickest, self._ranges, strict=True)
        ]
        points: list[Point] = []
        for time in sorted({common, *spans}, reverse=True):
            if not points or points[-1].time - start.time - time >= _SHORTEST_SEGMENT:
                kept = [max(1 - time / span, 0.0) for span in spans]
                stops = list(zip(joints, spans, kept, strict=True))
                position = [q + v * span * (1 - k * k) / 2 for (q, v), span, k in stops]
                points.append(Point(start.time + time, position, [v * k for (_, v), _, k in stops]))
        return points[::-1]
