"""The time of a whole step, collision detection included, for the humanoid on its planks."""

import math
import time
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from _contact_twin import depth, twin
from hrc_cell.mechanisms.contact import Load, Solver, Step
from hrc_cell.robot.frames import Array
from hrc_cell.studies.contact import build, load_scenario
from hrc_cell.studies.contact.building import Scene

LOADED = 0.1
"""N: a contact that presses with less does not count."""
CASES = {
    "at_rest": (0.0, 0.0),
    "pushed": (150.0, 12.0),
    "sliding": (0.0, 0.0),
    "dragged": (450.0, 6.0),
    "dropped": (0.0, 0.0),
}
"""The size (N) of a level force on the pelvis, and how fast its direction turns (rad/s)."""
THROWN = (0.0, 1.2, 0.0), (0.0, 0.0, 2.0)
"""The velocity and spin in the world with which `sliding` starts. It ends before friction wins."""


def _scene(case: str) -> Scene:
    scenario = load_scenario("humanoid").model_copy(update={"pushes": []})
    if case == "dropped":
        robot = scenario.robots[0]
        pose = robot.pose.model_copy(update={"xyz": (0, 0, 0.35), "rpy": (0.2, -1.37, 0)})
        robots = [robot.model_copy(update={"pose": pose})]
        scenario = scenario.model_copy(update={"robots": robots, "duration": 0.6})
    if case != "sliding":
        return build(scenario)
    scene = build(scenario.model_copy(update={"duration": 0.2}))
    scene.v[:6] = (THROWN @ pin.XYZQUATToSE3(scene.world.start[:7]).rotation).ravel()
    return scene


def _push(case: str, t: float) -> Array:
    size, rate = CASES[case]
    size *= min(1.0, t / 0.2)
    return np.array([size * math.cos(rate * t), size * math.sin(rate * t), 0.0])


def _times(seconds: list[float]) -> dict[str, float]:
    values = 1e3 * np.percentile(seconds, [50, 99, 100])
    return dict(zip(("median_ms", "p99_ms", "most_ms"), values.tolist(), strict=True))


def _counts(step: Step) -> tuple[int, int]:
    """Of the loaded contacts, and of those that use all their friction of 0.5."""
    forces, normals = step.contacts.forces, step.contacts.normals
    pressing = (forces * normals).sum(axis=1)
    loaded, rubbing = pressing > LOADED, np.linalg.norm(np.cross(forces, normals), axis=1)
    return int(loaded.sum()), int((loaded & (rubbing > 0.4999 * pressing)).sum())


def _ours(case: str, scheme: str) -> dict[str, Any]:
    scene = _scene(case)
    scenario = scene.scenario

    def forces(t: float, q: Array, v: Array) -> Load:
        load = scene.forces(t, q, v)
        if CASES[case][0]:
            load.force[:3] += _push(case, t) @ pin.XYZQUATToSE3(q[:7]).rotation
        return load

    solver = Solver(scene.world, scenario.step, forces, scheme=scheme, tolerance=scenario.tolerance)
    solver.run(0.3)  # Compiles. The timed steps start with no guess of the forces.
    solver.reset(scene.world.start, scene.v)
    steps, seconds = [], []
    for _ in range(round(scenario.duration / scenario.step)):
        began = time.thread_time()
        steps.append(solver.step())
        seconds.append(time.thread_time() - began)
    loaded, on_cone = zip(*map(_counts, steps), strict=True)
    many = [spent for spent, count in zip(seconds, loaded, strict=True) if count >= 67]
    return _times(seconds) | {
        "steps": len(steps),
        "unconverged_steps": sum(not s.converged for s in steps),
        "split_steps": sum(s.parts > 1 for s in steps),
        "residual": max(s.residual for s in steps),
        "penetration_m": max(s.penetration for s in steps),
        "least_loaded_contacts": min(loaded),
        "median_loaded_contacts": float(np.median(loaded)),
        "median_contacts_on_their_cone": float(np.median(on_cone)),
        "steps_with_67_loaded": len(many),
        "their_median_ms": _times(many)["median_ms"] if many else None,
        "moved_m": float(np.linalg.norm(steps[-1].q[:3] - scene.world.start[:3])),
    }


def _mujoco(case: str) -> dict[str, Any]:
    scene = _scene(case)
    (model, data), seconds, deepest = twin(scene), [], 0.0
    for _ in range(round(scene.scenario.duration / scene.scenario.step)):
        data.qfrc_applied[:3], began = _push(case, data.time), time.thread_time()
        mujoco.mj_step(model, data)
        seconds.append(time.thread_time() - began)
        deepest = max(deepest, depth(data))
    moved = float(np.linalg.norm(data.qpos[:3] - scene.world.start[:3]))
    return _times(seconds) | {"penetration_m": deepest, "moved_m": moved}


def measure() -> dict[str, Any]:
    """The first keys are the worse of sticking and of sliding, with 67 loaded in every step."""
    cases = {
        case: {
            "alpha": _ours(case, "alpha"),
            "moreau": _ours(case, "moreau"),
            "mujoco": _mujoco(case),
        }
        for case in CASES
    }
    many = [cases[case]["alpha"] for case in ("pushed", "sliding")]
    ours = [case["alpha"] for case in cases.values()]
    return {
        "humanoid_step_ms": max(case["median_ms"] for case in many),
        "humanoid_step_p99_ms": max(case["p99_ms"] for case in many),
        "humanoid_contacts": min(case["least_loaded_contacts"] for case in many),
        "humanoid_residual": max(case["residual"] for case in ours),
        "humanoid_unconverged_steps": sum(case["unconverged_steps"] for case in ours),
        "humanoid": cases,
    }
