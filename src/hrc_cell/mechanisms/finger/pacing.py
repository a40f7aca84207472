"""How short a step a finger needs.

The scheme is stable at any step for linear springs, but it predicts each step with no contact. In
that prediction the whole pull swings the free phalanges, even while they rest on the ball. Beyond
about a radian, its equations and the correction's have several solutions, and Newton's method
converges on a wrong one as readily as on the right one. So convergence proves nothing there.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.finger.anatomy import Anatomy
from hrc_cell.mechanisms.finger.scenario import SHORTEST_STEP
from hrc_cell.robot.frames import Array

_MOST_SWING = 1.0
"""rad"""


def steps_to_try(anatomy: Anatomy, inertia: Array) -> Iterator[float]:
    """Of the scenario's step, its half, its fifth, its tenth and so on, those that suit the hinges.

    `inertia` is the mass matrix of one straight finger.
    """
    scenario = anatomy.scenario
    for parts in (digit * 10**power for power in count() for digit in (1, 2, 5)):
        step = float(f"{scenario.step / parts:.12g}") if parts > 1 else scenario.step
        if step < SHORTEST_STEP or round(scenario.duration / step) > scenario.most_steps:
            raise RefusedError(
                f"This finger is so quick that it needs a step of {step:g} s or less, but a run of "
                f"it has at most {scenario.most_steps} steps, of at least {SHORTEST_STEP:g} s. "
                "Give the hinges more 'damping', or pull less or more slowly, or shorten "
                "'duration'."
            )
        if _swing(anatomy, inertia, step) <= _MOST_SWING:
            yield step


def could_tunnel(anatomy: Anatomy, turns: Array, rise: float) -> bool:
    """Whether a step with these turns of the hinges could take a block past a solid's middle."""
    scenario = anatomy.scenario
    stride = (np.abs(turns) @ anatomy.reaches).max() + abs(rise)
    return not stride <= min(scenario.ball.radius, scenario.finger.thickness / 2)


def _swing(anatomy: Anatomy, inertia: Array, step: float) -> float:
    """Of a free finger's quickest mode in a step, under the whole pull at its longest arm, rad."""
    pull = max(abs(force) for _, force in anatomy.scenario.cable.pull)
    roots = np.sqrt(pull * anatomy.guide_radii)
    resistance = inertia + np.diag(step * anatomy.damping + step**2 / 2 * anatomy.stiffness)
    modes = np.linalg.eigvalsh(roots[:, None] * np.linalg.inv(resistance) * roots)
    return step**2 / 2 * float(modes[-1])
