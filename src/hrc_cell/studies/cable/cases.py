"""The cases of Kumar et al.

Each moves from (2, 0.5, 1.5) to (2, 2, 1.5) in 10 s, and rests until 25 s. Each starts from the
equilibrium, turned by 2 degrees about each axis, with the brakes open.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hrc_cell.cell.cable import CableRobot
from hrc_cell.errors import HrcError
from hrc_cell.mechanisms.cable import LockStep, Rig, plan_move
from hrc_cell.mechanisms.cable.dynamics import POSITION, SPIN
from hrc_cell.mechanisms.cable.gains import Kind
from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.lockstep import Log
from hrc_cell.mechanisms.cable.pilot import Pilot
from hrc_cell.robot.frames import Array

START, TARGET, MOVE_TIME, END = (2.0, 0.5, 1.5), (2.0, 2.0, 1.5), 10.0, 25.0
SWING_FROM = 15.0
DISTURBANCE = math.radians(2.0)
_TRUE_MASS = 30.0


class Case(NamedTuple):
    """One row of the paper's results."""

    title: str
    loads: tuple[tuple[float, float], ...] = ()
    """The times at which the true mass changes, and what it then is."""
    model_mass: float = _TRUE_MASS


CASES = {
    "move": Case("The move, with 30 kg"),
    "a": Case("a: 25 kg from 1 s to 10 s", ((1.0, 25.0), (MOVE_TIME, 30.0))),
    "b": Case("b: 35 kg from 1 s to 10 s", ((1.0, 35.0), (MOVE_TIME, 30.0))),
    "c": Case("c: 25 kg from 10 s", ((MOVE_TIME, 25.0),)),
    "model": Case("A model of 25 kg under 30 kg", model_mass=25.0),
}


class Run(NamedTuple):
    """One law in one case."""

    log: Log
    figures: dict[str, Any]
    step_times: list[float]


LAWS: tuple[Kind, ...] = "classical", "modified"
Comparison = dict[str, dict[Kind, Run]]
"""By case and law."""


def run_case(
    case: Case,
    law: Kind,
    seed: int = 0,
    clock: Callable[[], float] = float,
    settings: CableRobot | None = None,
) -> Run:
    """`settings` replace the paper's robot, all but its masses."""
    settings = settings or CableRobot()
    sim = settings.sim.model_copy(update={"mass": _TRUE_MASS})
    settings = settings.model_copy(update={"sim": sim})
    loop = LockStep(Rig.of(settings), START, seed)
    rig = Rig.of(settings.model_copy(update={"mass": case.model_mass}))
    loop.pilot, loop.clock = Pilot(rig), clock
    move = plan_move(rig, START, TARGET, duration=MOVE_TIME, law=law)
    loop.simulator.let_go([DISTURBANCE] * 3)
    loop.run(1.0, lambda: not loop.pilot.trouble)  # The first pose takes its time.
    trip = loop.pilot.start(move, stay_live=True)
    for time, mass in (*case.loads, (END + PERIOD, None)):
        loop.run(time - loop.time)
        loop.simulator.mass = mass or loop.simulator.mass
    if trip.ending:  # Brakes would change every figure.
        raise HrcError(f"the {law} law did not finish the case '{case.title}': {trip.failure}")
    return Run(log := loop.log(), _figures(loop, log), loop.step_times)


def _figures(loop: LockStep, log: Log) -> dict[str, Any]:
    law, late = loop.pilot.law, log.times >= SWING_FROM - PERIOD / 2
    squares = np.square(log.states[:, SPIN]).sum(axis=1)
    errors = np.linalg.norm(log.states[:, POSITION] - TARGET, axis=1)
    least, greatest = loop.simulator.extremes
    live = log.demands.any(axis=1)
    return {
        "tension_violations": law.clipped + loop.simulator.violations,
        "tension_clips": law.clipped,
        "rate_limited_cycles": law.slowed,
        "least_tension_n": least,
        "greatest_tension_n": greatest,
        "greatest_tension_rate_n_s": _steepest(log.commands[live]),
        "greatest_demanded_rate_n_s": _steepest(log.demands[live]),
        "error_mm": 1e3 * float(errors[-1]),
        "greatest_late_error_mm": 1e3 * float(errors[late].max()),
        "greatest_deviation_mm": 1e3 * float(deviations(log).max()),
        "swing_rad_s": float(np.sqrt(squares[late].mean())),
        "first_swing_rad_s": float(np.sqrt(squares[log.times < 0.5].mean())),
        "mass_error_kg": float(np.abs(log.estimated_masses - log.masses)[late].mean()),
    }


def deviations(log: Log) -> Array:
    """The distances between the platform and its plan."""
    return np.asarray(np.linalg.norm(log.states[:, POSITION] - log.references[:, :3], axis=1))


def _steepest(tensions: Array) -> float:
    return float(np.abs(np.diff(tensions, axis=0)).max() / PERIOD)


def compare(
    seed: int = 0,
    clock: Callable[[], float] = float,
    show: Callable[[float], None] = lambda _: None,
) -> Comparison:
    """Both laws in every case."""
    runs: Comparison = {}
    for index, (name, case) in enumerate(CASES.items()):
        show(index / len(CASES))
        runs[name] = {law: run_case(case, law, seed, clock) for law in LAWS}
    show(1.0)
    return runs


def swing_ratio(runs: Mapping[Kind, Run]) -> float:
    """The modified law's swing over the classical law's."""
    return float(runs["modified"].figures["swing_rad_s"] / runs["classical"].figures["swing_rad_s"])


def worst(comparisons: Sequence[Comparison]) -> dict[str, float]:
    """The modified law's figures: counts are sums, and the rest the worst of all cases."""
    pairs = [pair for comparison in comparisons for pair in comparison.values()]
    figures = [pair["modified"].figures for pair in pairs]
    how = {key: sum if isinstance(value, int) else max for key, value in figures[0].items()}
    how["least_tension_n"] = min
    result = {key: pick(one[key] for one in figures) for key, pick in how.items()}
    return result | {"swing_ratio": max(map(swing_ratio, pairs))}
