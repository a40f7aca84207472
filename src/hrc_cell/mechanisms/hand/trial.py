"""A scripted session with the hand as the leader's partner: its stages, and its verdict."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hrc_cell.mechanisms.hand.anatomy import FINGERS
from hrc_cell.robot.frames import Array

PRESSING, CURLING, RESTING = "pressing", "curling the fingers", "resting"
_LEAST_FORCE, _MOST_MISMATCH, _MOST_LEFT = 0.2, 0.1, 0.05
"""N that count as a touch; the share by which the leader's force may differ; N that may remain."""


class Stage(NamedTuple):
    """In so many seconds the operator comes to aim `depth` m down, and to flex by `curl` rad."""

    name: str
    seconds: float
    depth: float
    curl: float = 0.0


STAGES = (
    Stage("lowering", 3.0, 0.045),
    Stage(PRESSING, 2.0, 0.045),
    Stage(CURLING, 1.5, 0.045, 0.06),
    Stage("opening them", 1.5, 0.045),
    Stage("leaving", 2.5, 0.0),
    Stage(RESTING, 1.0, 0.0),
)


class Trial(NamedTuple):
    """A row for each sample. Forces are in the world's axes."""

    times: Array
    stages: Sequence[str]
    forces: Array
    """On each fingertip."""
    felt: Array
    """On the leader."""
    work: Array
    """J that the leader's side has taken in."""
    ended: str
    """Why the session ended early, if it did."""


def judge(trial: Trial) -> dict[str, Any]:
    """The figures, with `completed` and a `message` that says why not."""
    if trial.ended:
        return {"completed": False, "message": f"The session ended early: {trial.ended}."}
    stages = np.array(trial.stages)
    pressing = np.flatnonzero(stages == PRESSING)
    steady = pressing[len(pressing) // 2 :]
    each, felt = trial.forces[steady].mean(axis=0), trial.felt[steady].mean(axis=0)
    sizes, total = np.linalg.norm(each, axis=1), float(np.linalg.norm(each.sum(axis=0)))
    left = float(np.linalg.norm(trial.felt[-1]))
    failures = {
        "A fingertip touched nothing.": sizes.min() < _LEAST_FORCE,
        "The leader did not feel the fingertips' force.": (
            np.linalg.norm(felt - each.sum(axis=0)) > _MOST_MISMATCH * total
        ),
        "A force remained after the hand had left.": left > _MOST_LEFT,
    }
    message = next((text for text, failed in failures.items() if failed), "")
    return {
        "completed": not message,
        "message": message,
        "fingertip_forces_n": dict(zip(FINGERS, sizes.round(2).tolist(), strict=True)),
        "fingertips_together_n": round(total, 2),
        "leader_force_n": round(float(np.linalg.norm(felt)), 2),
        "force_after_leaving_n": round(left, 3),
    }
