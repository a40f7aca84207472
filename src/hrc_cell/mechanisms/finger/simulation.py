"""A finger scenario on the nonsmooth contact solver."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hrc_cell.mechanisms.contact import Solver, Step
from hrc_cell.mechanisms.finger.anatomy import Anatomy, Postures
from hrc_cell.mechanisms.finger.building import WEB, build, check_start
from hrc_cell.mechanisms.finger.loads import Loads
from hrc_cell.mechanisms.finger.pacing import could_tunnel, steps_to_try
from hrc_cell.mechanisms.finger.scenario import Scenario
from hrc_cell.robot.frames import Array

Scheme = Literal["alpha", "moreau"]
_TOLERANCE = 1e-11
"""m/s"""


class Touch(NamedTuple):
    """A contact that bears a force. The ball, if it is one of the two, is the second."""

    first: str
    second: str
    point: Array
    normal: Array
    """From the first to the second."""
    force: Array
    """On the second, in N: the step's impulse over its length."""


@dataclass(frozen=True)
class Run:
    """Every array has a row for the start and for each step. Vectors are in the world's axes."""

    anatomy: Anatomy
    """Its scenario has the step that was taken."""
    asked_step: float
    scheme: Scheme
    times: Array
    postures: Postures
    rates: Postures
    """The postures' velocities, just after any impact of the step."""
    ball_turns: Array
    """Quaternions, w last."""
    ball_spins: Array
    """rad/s, in the ball's own axes."""
    slider: Array
    slider_speed: Array
    pull: Array
    tension: Array
    """(N, fingers)"""
    slack: Array
    """(N, fingers): the length of cable to spare."""
    stops: Array
    """(N, fingers, phalanges): the torque of a closed notch on its hinge."""
    touches: list[list[Touch]]
    unconverged: list[float]
    """The times of the steps that did not reach the solver's tolerance."""
    split: int
    """How many steps converged only in parts. Their forces are those of the last part."""

    def time_at(self, row: int) -> float:
        """With no rounding error in its last digits."""
        return round(float(self.times[row]), 10)


def simulate(
    scenario: Scenario,
    scheme: Scheme = "alpha",
    progress: Callable[[float], None] = lambda _: None,
) -> Run:
    """Run it with the nonsmooth generalised-alpha scheme, or with Moreau and Jean's.

    A finger that is too quick for the scenario's step gets a shorter one, for the whole run.
    """
    check_start(Anatomy(scenario))
    steps, run = steps_to_try(scenario), None
    while run is None:
        paced = Anatomy(scenario.model_copy(update={"step": next(steps)}))
        run = _attempt(paced, scenario.step, scheme, progress)
    return run


def _attempt(
    anatomy: Anatomy, asked_step: float, scheme: Scheme, progress: Callable[[float], None]
) -> Run | None:
    """None as soon as a finger moves too far in one step."""
    scenario, (world, places) = anatomy.scenario, build(anatomy)
    hinges, slider, lift, ball = places
    loads = Loads(anatomy, places)
    solver = Solver(world, scenario.step, loads, scheme=scheme, tolerance=_TOLERANCE)
    names = [solid.name.removesuffix(WEB) for solid in world.solids]
    q = np.tile(world.start, (scenario.steps + 1, 1))
    v, stops = np.zeros((2, len(q), world.model.nv))
    times = np.arange(len(q), dtype=np.float64) * scenario.step
    touches: list[list[Touch]] = [[]]
    unconverged, split = [], 0
    for index in range(1, len(q)):
        step = solver.step()
        q[index], v[index], stops[index] = step.q, step.v, step.limit_forces
        moved = q[index] - q[index - 1]
        if could_tunnel(anatomy, moved[hinges], 0.0 if lift is None else moved[lift]):
            return None
        split += step.parts > 1
        touches.append(_touches(step, names))
        if not step.converged:
            unconverged.append(float(times[index]))
        progress(index / scenario.steps)
    turns, stretch = q[:, ball + 3 :], loads.stretch(q)
    lifts = (np.zeros(len(q)),) * 2 if lift is None else (q[:, lift], v[:, lift])
    return Run(
        anatomy,
        asked_step,
        scheme,
        times,
        Postures(q[:, hinges], lifts[0], q[:, ball : ball + 3]),
        Postures(v[:, hinges], lifts[1], _turned(turns, v[:, ball : ball + 3])),
        turns,
        v[:, ball + 3 :],
        q[:, slider],
        v[:, slider],
        np.array([loads.pull(t) for t in times]),
        loads.tension(stretch),
        np.maximum(-stretch, 0.0) * scenario.cable.slackens,
        stops[:, hinges],
        touches,
        unconverged,
        split,
    )


def _touches(step: Step, names: list[str]) -> list[Touch]:
    found, contacts = [], step.contacts
    for (one, other), point, normal, force in zip(
        contacts.solids, contacts.points, contacts.normals, contacts.forces, strict=True
    ):
        if force.any():  # The ball was added last.
            sign, first, second = (1, one, other) if one < other else (-1, other, one)
            found.append(Touch(names[first], names[second], point, sign * normal, sign * force))
    return found


def _turned(xyzw: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(xyzw[:, :3], vectors)
    return vectors + xyzw[:, 3:] * twice + np.cross(xyzw[:, :3], twice)
