"""The contact support planner: the three shipped cases, varied scenes, and what is left out.

Every plan is judged by the verifier, and the shipped ones are held in the nonsmooth solver too.
"""

import math
import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np

from hrc_cell.mechanisms.lean import NoPlanError, Plan, verify
from hrc_cell.mechanisms.lean.constraints import Demand, Point
from hrc_cell.mechanisms.lean.postures import Aim, Generator, Posture, warm_up
from hrc_cell.mechanisms.lean.scenario import Scenario
from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.skeleton import BASE
from hrc_cell.robot.frames import transform
from hrc_cell.studies.lean import load_scene
from hrc_cell.studies.lean.trial import Trial, feet_only, hold_postures, props, timed_plan

CASES, VARIED, STARTS = ("can", "walk", "stairs"), 4, 30


def measure() -> dict[str, Any]:
    """`lean_plan_s` is the longest search in a shipped or varied scene, with a plan or without."""
    scenes = {name: load_scene(name) for name in CASES}
    warm_up(scenes["can"])
    cases = {name: _shipped(scene) for name, scene in scenes.items()}
    varied = [{"case": name, **_judged(scene)} for name, scene in varied_scenes(scenes, 1)]
    seconds = [one["plan_s"] for one in (*cases.values(), *varied)]
    beyond = scenes["can"].scenario.model_dump()
    beyond["goal"]["reach"]["target"] = (2.35, -0.1, 0.69)
    return {
        "lean_plan_s": max(seconds),
        "lean_plan_median_s": statistics.median(seconds),
        "lean_cases": cases,
        "lean_varied_verified": sum(one["found"] and not one["faults"] for one in varied),
        "lean_varied": varied,
        "lean_impossible": _judged(_changed(scenes["can"], beyond)),
        "lean_baseline_feet_only": _judged(feet_only(scenes["can"])),
        "lean_baseline_feet_anywhere_miss_m": nearest_on_feet(scenes["can"], STARTS),
        "lean_baseline_no_collisions": {
            name: _judged(scene, collisions=False) for name, scene in scenes.items()
        },
    }


def _changed(scene: Scene, settings: dict[str, Any]) -> Scene:
    return Scene(Scenario.model_validate(settings), scene.whole_tree)


def _shipped(scene: Scene) -> dict[str, Any]:
    plan, seconds = timed_plan(scene)
    if not isinstance(plan, Plan):
        return {"completed": False, "plan_s": seconds}
    facts = Trial(scene, plan, verify(scene, plan), hold_postures(scene, plan), seconds).summary()
    return {key: value for key, value in facts.items() if not key.startswith("feet_only")}


def _judged(scene: Scene, *, collisions: bool = True) -> dict[str, Any]:
    plan, seconds = timed_plan(scene, collisions=collisions)
    if isinstance(plan, NoPlanError):
        return {"found": False, "plan_s": seconds, "nearest_m": plan.nearest}
    verdict = verify(scene, plan)
    return {
        "found": True,
        "plan_s": seconds,
        "changes_of_contact": len(plan.stages) - 1,
        "leans": props(scene, plan),
        "faults": len(verdict.faults),
        "least_clearance_m": min(sample.clearance for sample in verdict.samples),
    }


def varied_scenes(scenes: dict[str, Scene], seed: int) -> Iterator[tuple[str, Scene]]:
    """Other tables, cans, pillars, goals, stairs and starts. None is known to be possible."""
    draw = np.random.default_rng(seed).uniform
    for name in CASES * VARIED:
        data = scenes[name].scenario.model_dump()
        solids = data["solids"]
        data["start"]["base"] = {
            "xyz": (draw(-0.1, 0.1), draw(-0.2, 0.2), 0.83),
            "rpy": (0, 0, draw(-0.4, 0.4)),
        }
        if name == "can":
            top, x, y = draw(0.55, 0.8), draw(1.88, 2.0), draw(-0.3, 0.3)
            solids["table"] = {"size": (1.5, 1.4, top), "pose": {"xyz": (1.65, 0, top / 2)}}
            solids["can"]["pose"] = {"xyz": (x, y, top + 0.06)}
            data["goal"]["reach"]["target"] = (x, y, top + 0.09)
        elif name == "walk":
            solids["pillar"]["pose"] = {"xyz": (draw(1, 1.4), draw(-0.3, 0.3), 0.75)}
            data["goal"]["stand"] = {
                "xyz": (draw(2.1, 2.6), draw(-0.6, 0.6), 0),
                "yaw": draw(-3, 3),
            }
        else:
            riser, tread = draw(0.1, 0.2), draw(0.26, 0.36)
            for count, step in enumerate(("step1", "step2", "step3", "landing"), 1):
                depth = 0.8 if step == "landing" else tread
                x, top = 0.5 + (count - 1) * tread + depth / 2, count * riser
                solids[step] = {"size": (depth, 1, top), "pose": {"xyz": (x, 0, top / 2)}}
            data["goal"]["stand"] = {"xyz": (x, 0, top)}
        yield name, _changed(scenes[name], data)


def nearest_on_feet(scene: Scene, starts: int) -> float:
    """The least miss of any posture on one foot or two, from random guesses and with no reserve.

    The feet slide to wherever helps, and no motion has to lead there.
    """
    generator, reach = Generator(scene), scene.scenario.goal.reach
    skeleton, random, least = generator.skeleton, np.random.default_rng(0), math.inf
    body, body_T_link = skeleton.links[reach.link]
    point = Point(body, body_T_link[:3] @ (*reach.point, 1), np.array(reach.target))
    for start in range(starts):
        q = np.concatenate([(0.6, 0, 0.8, random.uniform(-1, 1), 0, 0), scene.rest])
        q[BASE:] += random.normal(0, 0.3, len(scene.rest))
        sides = (("left_foot", 0.1), ("right_foot", -0.1))
        feet = [Contact(foot, "floor", transform((0.7, y, 0), (0, 0, q[3]))) for foot, y in sides]
        feet, posture = (feet, feet[:1], feet[1:])[start % 3], Posture(q, {})
        for ghosts in (skeleton.limb(body), *[()] * 5):
            demand = Demand(feet, sliding=frozenset(foot.patch for foot in feet), caution=0.0)
            aim = Aim(posture.q, np.zeros(len(q)), [point], rounds=20, ghosts=ghosts)
            if not (posture := generator.solve(generator.constraints(demand), posture, aim)):
                break
            feet = [generator.landed(posture, foot) for foot in feet]
            least = min(least, math.dist(skeleton.locate(posture.q, *point[:2]), point.target))
    return least
