"""How far the joints may be from their command, along a trajectory and at its end."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hrc_cell.servo.client import Step

GOAL_TOLERANCE = 0.002
"""rad: how near its last point a joint must come, unless the goal says otherwise."""
SETTLING_TIME = 1.0
"""s that it may take to get there, unless the goal says otherwise."""


@dataclass(frozen=True)
class Tolerances:
    """Greatest difference between command and measurement, by joint: position, then speed."""

    path: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    goal: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    settling_time: float = SETTLING_TIME

    def at_goal(self, names: Sequence[str]) -> dict[str, tuple[float, float]]:
        """For each of these joints, with the usual one where none is given."""
        return dict.fromkeys(names, (GOAL_TOLERANCE, math.inf)) | dict(self.goal)


def excess(step: Step, names: Sequence[str], allowed: Mapping[str, tuple[float, float]]) -> str:
    """Which joint is too far off, if any is. `names` are those of the whole robot."""
    for name, (position, speed) in allowed.items():
        joint = names.index(name)
        if not (error := abs(step.command[joint] - step.position[joint])) <= position:
            return f"{name} is {error:.4f} rad from its command, above {position:g}"
        if not (error := abs(step.command_velocity[joint] - step.velocity[joint])) <= speed:
            return f"{name} is {error:.4f} rad/s from its commanded speed, above {speed:g}"
    return ""
