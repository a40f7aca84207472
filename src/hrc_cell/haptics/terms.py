"""What the teleop node tells a scene in each order, and what the scene reports."""

from collections.abc import Sequence
from typing import NamedTuple

FADE = 0.3
"""s in which a wall, a region or a guide comes and goes."""
METHODS = ("none", "driven", "pulled", "when_lost", "fixture", "correction")
CURRICULA = {
    "fading": ("driven", "pulled", "when_lost"),
    "full": ("driven",) * 3,
    "fixtures": ("fixture",) * 3,
    "correction": ("correction",) * 3,
}
"""The three stages of each way to teach. A test with no help follows them."""
PHASES = ("resting", "returning", "running", "completed", "timed_out")
RESTING, RETURNING, RUNNING, COMPLETED, TIMED_OUT = range(len(PHASES))
PLACES = 4
"""A scene's points for the views: the probe, and a lesson's start, guide and load."""


class Dials(NamedTuple):
    """They end each order's packet, so a servo logs them."""

    alpha_x: float = 0.0
    alpha_y: float = 0.0
    alpha_z: float = 0.0
    lifted: float = 0.0
    """A bit for each forbidden region that does not count now."""
    trial: float = 0.0
    """A new number begins a trial, and 0 ends it."""
    method: float = 0.0
    """An index into `METHODS`."""


class Readout(NamedTuple):
    """It ends each report's places. Forces are those before blending, in the follower's scale."""

    alpha_x: float = 0.0
    alpha_y: float = 0.0
    alpha_z: float = 0.0
    real_n: float = 0.0
    virtual_n: float = 0.0
    warning: float = -1.0
    """The index of a forbidden region."""
    trial: float = 0.0
    phase: float = RESTING
    time_s: float = 0.0
    distance_m: float = 0.0
    impulse_n_s: float = 0.0
    """The size of all the force on the leader, summed over the trial's time."""
    error_m: float = 0.0
    """From the path, as a root mean square."""


def towards(value: float, goal: float, step: float) -> float:
    """No more than a step nearer."""
    return min(max(float(goal), value - step), value + step)


def stages_of(curriculum: str, repeats: int) -> list[str]:
    """The method of each trial, with the test last."""
    return [*(method for method in CURRICULA[curriculum] for _ in range(repeats)), "none"]


class Result(NamedTuple):
    """The measures of one trial."""

    method: str
    completed: bool
    time_s: float
    distance_m: float
    impulse_n_s: float
    error_mm: float


def result_of(method: str, last: Readout) -> Result:
    """From the readout at its end."""
    measures = last.time_s, last.distance_m, last.impulse_n_s, 1e3 * last.error_m
    return Result(method, last.phase == COMPLETED, *(round(value, 3) for value in measures))


def summary_of(results: Sequence[Result]) -> dict[str, float]:
    """The report's measures of one trainee, whose last trial was the test."""
    *training, test = results
    return {
        "training_time_s": sum(trial.time_s for trial in training),
        "training_impulse_n_s": sum(trial.impulse_n_s for trial in training),
        **{f"test_{key}": float(value) for key, value in list(test._asdict().items())[1:]},
    }
