"""A scenario from end to end: planned against the clock, verified, and held."""

import time
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from hrc_cell.mechanisms.lean import NoPlanError, Plan, find_plan
from hrc_cell.mechanisms.lean.balance import balance
from hrc_cell.mechanisms.lean.holding import Hold, Holder
from hrc_cell.mechanisms.lean.scene import Scene
from hrc_cell.mechanisms.lean.verifier import Verdict
from hrc_cell.mechanisms.lean.witness import Witness


def timed_plan(scene: Scene, *, collisions: bool = True) -> tuple[Plan | NoPlanError, float]:
    """What the search gives within the scenario's time, and the seconds that it took."""
    began = time.monotonic()
    end = began + scene.scenario.planner.seconds
    outcome: Plan | NoPlanError
    try:
        outcome = find_plan(scene, collisions=collisions, stop=lambda: time.monotonic() > end)
    except NoPlanError as refusal:
        outcome = refusal
    return outcome, time.monotonic() - began


def feet_only(scene: Scene) -> Scene:
    """With no patches but those that the robot starts on."""
    robot = scene.scenario.robot
    robot = robot.model_copy(update={"patches": {name: robot.patches[name] for name in scene.feet}})
    return Scene(scene.scenario.model_copy(update={"robot": robot}), scene.whole_tree)


def props(scene: Scene, plan: Plan) -> list[str]:
    """What the plan leans with, and on what."""
    contacts = (contact for stage in plan.stages for contact in stage.contacts)
    used = (f"{one.patch} on {one.surface}" for one in contacts if one.patch not in scene.feet)
    return list(dict.fromkeys(used))


def hold_postures(scene: Scene, plan: Plan) -> list[Hold]:
    """Each of a verified plan's postures, with torques that load only its smaller set."""
    witness, holder, holds = Witness(scene), Holder(scene), []
    for configuration, contacts in plan.postures():
        witness.move(configuration)
        forces = balance(scene, witness, contacts)
        torques = forces.torques if forces else np.zeros(len(scene.joints))
        holds.append(holder.hold(configuration, torques))
    return holds


@dataclass(frozen=True, eq=False)
class Trial:
    """A plan, and what was found out about it. One with faults is not held."""

    scene: Scene
    plan: Plan
    verdict: Verdict
    holds: list[Hold]
    seconds: float | None = None
    """Of the search, unless the plan is a stored one."""
    unaided: Plan | NoPlanError | None = None
    """If the plan leans: what the search gives on the feet alone."""

    @cached_property
    def rows(self) -> list[int]:
        """Of the samples: the one of each posture, in the stage that carries it."""
        stages = self.plan.stages
        ends = np.cumsum([len(stage.path) for stage in stages]).tolist()
        shed = [len(a.contacts) > len(b.contacts) for a, b in pairwise(stages)]
        return [0, *(end - 1 + less for end, less in zip(ends, [*shed, False], strict=True))]

    @property
    def problems(self) -> list[str]:
        """The verifier's faults, and the postures that the solver did not hold."""
        fallen = [
            f"posture {number} ({event}) was not held: it moved by {1e3 * hold.drift:.1f} mm, with "
            f"{hold.torque_share:.0%} of a torque limit"
            + ("" if hold.converged else ", and the solver did not converge")
            for number, (event, hold) in enumerate(
                zip(self.plan.events(), self.holds, strict=False)
            )
            if not hold.held
        ]
        return self.verdict.faults + fallen

    @property
    def unchecked(self) -> list[str]:
        """Links that are drawn, but have no shape to keep clear."""
        links = self.scene.tree.links
        return [name for name, link in links.items() if link.visuals and not link.collisions]

    def summary(self) -> dict[str, Any]:
        """As plain data."""
        samples, holds = self.verdict.samples, self.holds
        reserves = [one.balance.reserve for one in samples if one.balance]
        unaided = self.unaided
        return {
            "completed": not self.problems,
            "plan_s": self.seconds,
            "search": self.plan.effort._asdict() if self.seconds is not None else None,
            "changes_of_contact": len(self.plan.stages) - 1,
            "leans": props(self.scene, self.plan),
            "samples": len(samples),
            "faults": len(self.verdict.faults),
            "unchecked_links": self.unchecked,
            "contact_error_m": max(one.contact_error for one in samples),
            "least_clearance_m": min(one.clearance for one in samples),
            "least_reserve": min(reserves) if len(reserves) == len(samples) else None,
            "postures": len(self.rows),
            "postures_held": sum(hold.held for hold in holds),
            "hold_drift_m": max((hold.drift for hold in holds), default=None),
            "hold_penetration_m": max((hold.penetration for hold in holds), default=None),
            "feet_only_found": unaided and isinstance(unaided, Plan),
            "feet_only_miss_m": unaided.nearest if isinstance(unaided, NoPlanError) else None,
            "problems": self.problems[:20],
        }
