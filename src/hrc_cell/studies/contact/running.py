"""Runs a scene, and keeps its signals and some of its steps."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin
from threadpoolctl import threadpool_limits

from hrc_cell.errors import HrcError
from hrc_cell.mechanisms.contact import Step
from hrc_cell.mechanisms.contact.patches import core_of
from hrc_cell.robot.frames import Array
from hrc_cell.studies.contact.building import Scene

_MOMENTS, _HOPELESS = 200, 20
_WHOLE = ("t", "energy", "contacts", "penetration", "loop_error", "residual", "converged", "cpu")
_EACH = ("x", "y", "z", "speed", "spin", "contacts")
_MOST_TURN, _MOST_BEND = 0.3, 0.01
"""rad: a rolling body's turn in a step, and the false bend of a flight. Each costs about 1 %."""


class Run(NamedTuple):
    """`signals` are by name, with one value for each step. `energy` is kinetic and of height."""

    scheme: str
    signals: dict[str, Array]
    moments: list[Step]
    failure: str
    """Why it ended early, if it did."""


def run(scene: Scene, scheme: str, progress: Callable[[float], None] = lambda _: None) -> Run:
    """To the scenario's end, unless many steps in a row do not converge."""
    scenario, model = scene.scenario, scene.world.model
    count, data = round(scenario.duration / scenario.step), model.createData()
    kept = set(np.linspace(0, count - 1, _MOMENTS + 1).round().tolist())
    frames = [
        (scene.frames[name][0], scene.frames[name][1][:3, 3].copy()) for name in scene.followed
    ]
    carriers = np.array([solid.joint for solid in scene.world.solids], int)
    rows: list[list[float]] = []
    moments, failure, missed = [], "", 0
    with threadpool_limits(1), np.errstate(all="ignore"):
        solver = scene.solver(scheme)
        for index in range(count):
            began = time.thread_time()
            try:
                step = solver.step()
            except HrcError as error:
                if not rows:
                    raise
                failure = str(error)
                break
            cpu = time.thread_time() - began
            energy = pin.computeMechanicalEnergy(model, data, step.q, step.v)
            pin.forwardKinematics(model, data, step.q, step.v)
            apart = [data.oMi[a].act(p) - data.oMi[b].act(r) for a, p, b, r in scene.world.loops]
            row = [step.t, energy, len(step.contacts.gaps), step.penetration]
            row += [
                max(map(np.linalg.norm, apart), default=0.0),
                step.residual,
                step.converged,
                cpu,
            ]
            for joint, point in frames:
                twist = data.v[joint]
                speed = np.linalg.norm(pin.SE3(np.eye(3), point).actInv(twist).linear)
                row += [*data.oMi[joint].act(point), speed, np.linalg.norm(twist.angular)]
                row.append(np.count_nonzero(carriers[step.contacts.solids] == joint))
            rows.append(row)
            missed = 0 if step.converged else missed + 1
            if index in kept or missed == _HOPELESS:
                moments.append(step)
                progress(index / count)
            if missed == _HOPELESS:
                failure = f"It was stopped at {step.t:g} s, after {missed} such steps in a row."
                break
    names = [*_WHOLE, *(f"{name}.{signal}" for name in scene.followed for signal in _EACH)]
    return Run(scheme, dict(zip(names, np.array(rows, float).T, strict=True)), moments, failure)


def summary(scene: Scene, done: Run) -> dict[str, Any]:
    """Its figures, for JSON."""
    signals = done.signals
    missed = signals["t"][signals["converged"] == 0]
    bodies = {}
    for name in scene.followed:
        places = np.column_stack([signals[f"{name}.{axis}"] for axis in "xyz"])
        speed, spin = signals[f"{name}.speed"], signals[f"{name}.spin"]
        (moving,) = (np.maximum(speed, 0.01 * spin) > 100 * scene.scenario.tolerance).nonzero()
        rests = moving[-1] + 1 if len(moving) else 0
        bodies[name] = {
            "end_m": places[-1].tolist(),
            "moved_m": float(np.linalg.norm(places[-1] - scene.start_of(name))),
            "end_speed": float(speed[-1]),
            "end_spin": float(spin[-1]),
            "at_rest_from_s": float(signals["t"][rests]) if rests < len(speed) else None,
        }
    return {
        "scheme": done.scheme,
        "steps": len(signals["t"]),
        "unconverged_steps": len(missed),
        "first_unconverged_s": float(missed[0]) if len(missed) else None,
        "failure": done.failure,
        "residual": float(signals["residual"].max()),
        "penetration_m": float(signals["penetration"].max()),
        "loop_error_m": float(signals["loop_error"].max()),
        "most_contacts": int(signals["contacts"].max()),
        "median_step_ms": 1e3 * float(np.median(signals["cpu"])),
        "bodies": bodies,
    }


def doubts(scene: Scene, done: Run) -> list[str]:
    """Sentences on what makes the run untrustworthy."""
    found, figures = [], summary(scene, done)
    if figures["unconverged_steps"]:
        found.append(
            f"{figures['unconverged_steps']} of {figures['steps']} steps did not converge, the "
            f"first at {figures['first_unconverged_s']:g} s. Take a shorter 'step' or a wider "
            "'tolerance', and see that nothing is jammed."
        )
    found += filter(None, [done.failure])
    for body in scene.scenario.bodies:
        travel = done.signals[f"{body.name}.speed"].max() * scene.scenario.step
        if travel > core_of(body.placed).width:
            found.append(
                f"'{body.name}' moves {1e3 * travel:.3g} mm in a step, which is more than half its "
                "thickness, so it may pass through things. Take a shorter 'step'."
            )
        if not body.joint and _spins_too_fast(done, body.name, scene.scenario.step):
            found.append(
                f"'{body.name}' spins so fast that its path may be off by more than 1 %. "
                "Take a shorter 'step'."
            )
    return found


def _spins_too_fast(done: Run, name: str, step: float) -> bool:
    """On SE(3) the velocity turns within the body, and lags by about turn^3 / 8 in each step."""
    speed, spin, contacts = (done.signals[f"{name}.{key}"] for key in ("speed", "spin", "contacts"))
    turn = np.where(speed > 1e-3, step * spin, 0.0)
    lag = (speed * turn**3 / 8)[contacts == 0].sum()
    return bool(turn.max() > _MOST_TURN or lag > _MOST_BEND * speed.max())
