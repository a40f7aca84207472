"""How short a step a finger needs: contacts are found only at the ends of steps."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.finger.anatomy import Anatomy
from hrc_cell.mechanisms.finger.scenario import SHORTEST_STEP, Scenario
from hrc_cell.robot.frames import Array


def steps_to_try(scenario: Scenario) -> Iterator[float]:
    """The scenario's step, its half, its fifth, its tenth and so on."""
    for parts in (digit * 10**power for power in count() for digit in (1, 2, 5)):
        step = float(f"{scenario.step / parts:.12g}") if parts > 1 else scenario.step
        if step < SHORTEST_STEP or round(scenario.duration / step) > scenario.most_steps:
            raise RefusedError(
                f"This finger is so quick that it needs a step of {step:g} s or less, but a run of "
                f"it has at most {scenario.most_steps} steps, of at least {SHORTEST_STEP:g} s. "
                "Give the hinges more 'damping', or pull less or more slowly, or shorten "
                "'duration'."
            )
        yield step


def could_tunnel(anatomy: Anatomy, turns: Array, rise: float) -> bool:
    """Whether a step with these turns of the hinges could take a block past a solid's middle."""
    scenario = anatomy.scenario
    stride = (np.abs(turns) @ anatomy.reaches).max() + abs(rise)
    return not stride <= min(scenario.ball.radius, scenario.finger.thickness / 2)
