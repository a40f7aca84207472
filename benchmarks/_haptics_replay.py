"""The error of replay on strokes that were never recorded, beside a fitted linear spring.

`pad` is the simulator's stiffening pad, which a simulated UR10e probes through the client, with its
sensor's noise. `tissue` is viscous and has a lump, and is probed at 25 sites by an exact probe.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import trimesh

from hrc_cell.client import simulate
from hrc_cell.haptics.contacts import Recording, material_of, recording_of
from hrc_cell.haptics.feel import feel_of
from hrc_cell.haptics.replay import Replay
from hrc_cell.haptics.surface import surface_of
from hrc_cell.robot.frames import Array
from hrc_cell.scripting.haptics_probe import Prober, Probing
from hrc_cell.sim.haptics_tissue import DEPTH, Tissue, strokes
from hrc_cell.sim.workpieces import ToolLoads, Workpiece

DT, STROKES = 0.001, 20
SLAB = surface_of(np.array(trimesh.creation.box((0.2, 0.2, 0.04)).triangles) - (0, 0, 0.02))


def _fraction(forces: Array, truth: Array) -> float:
    return round(float(np.sqrt(((forces - truth) ** 2).sum() / (truth**2).sum())), 4)


def _errors(
    recording: Recording, truth_of: Callable[[Array], Array], span: float, *, velocity: bool
) -> dict[str, float]:
    """The RMS of the force vector's error, over that of the true force."""
    material, _ = material_of(recording, SLAB, velocity=velocity)
    deepest = min(site.interactions[:, 2].max() for site in material.sites)
    points = strokes(STROKES, min(deepest, DEPTH), span, DT, seed=2024)
    truth, errors = truth_of(points), {"samples": material.samples}
    for method in ("simplex", "rbf"):
        replay = Replay(SLAB, feel_of(material, method), np.eye(4), DT)
        errors[method] = _fraction(np.array([replay.step(point) for point in points]), truth)
    depths = (-recording.position[:, 2]).clip(0)
    spring = (-points[:, 2]).clip(0) * (depths @ recording.force[:, 2]) / (depths @ depths)
    errors["linear_spring"] = _fraction(np.outer(spring, (0, 0, 1)), truth)
    errors["linear_spring_normal_only"] = _fraction(spring, truth[:, 2])
    return errors


def pad() -> dict[str, float]:
    """The truth is the simulator's own contact, which the probe has met."""
    with simulate("haptics") as cell:
        prober = Prober(cell, cell.arm(), Probing())
        prober.run([], lambda *_: None)
        (settings,) = cell.settings.sim.workpieces
    pose = settings.pose.matrix

    def truth_of(points: Array) -> Array:
        body = SimpleNamespace(id=0, xpos=np.zeros(3), xmat=np.eye(3).ravel())
        data = SimpleNamespace(body=lambda _: body, xfrc_applied=np.zeros((1, 6)))
        loads, forces = ToolLoads(data, "", [Workpiece(settings, np.zeros(3))]), []
        for point in points:
            body.xpos = pose[:3, 3] + point
            loads.apply(DT)
            forces.append(loads.wrench[:3])
        return np.array(forces)

    recording = recording_of(prober.rows(), "the probe").seen_from(pose)
    return _errors(recording, truth_of, 0.02, velocity=False)


def tissue() -> dict[str, float]:
    """With the velocity in the interaction space."""
    slab, grid = Tissue(lump=0.5), np.linspace(-0.02, 0.02, 5).tolist()
    recording = slab.probed([(x, y) for x in grid for y in grid])
    return _errors(recording, lambda points: slab.forces(points, DT), 0.02, velocity=True)


def measure() -> dict[str, Any]:
    """The headline is the worse material's, with the default method."""
    cases = {"pad": pad(), "tissue": tissue()}
    return {
        "replay_error_fraction": max(case["simplex"] for case in cases.values()),
        "linear_spring_error_fraction": min(case["linear_spring"] for case in cases.values()),
        "replay": cases,
    }
