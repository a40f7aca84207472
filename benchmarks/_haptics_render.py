"""The time of one whole step of the leader's partner: collision, look-up, guard and limits.

The object is a bumpy ball, read from its files as a launch does. Only steps in contact are counted.
They stick, slide, and go deeper and faster than any sample.
"""

import gc
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from scipy.interpolate import LinearNDInterpolator

from hrc_cell.cell.teleop import Teleop
from hrc_cell.haptics.material import Material, Site, save_material
from hrc_cell.robot.frames import Array
from hrc_cell.teleop.partners import make_partner, warm_up

SAMPLES, TRIANGLES, STEPS, RADIUS, DT = 10_000, 100_000, 20_000, 0.05, 0.001
CASES = {
    "simplex": (1, 3, "simplex"),
    "simplex_with_velocity": (1, 4, "simplex"),
    "rbf_with_velocity": (1, 4, "rbf"),
    "simplex_with_velocity_at_10_sites": (10, 4, "simplex"),
}


def _ball() -> trimesh.Trimesh:
    ball = trimesh.creation.uv_sphere(1.0, (160, 160))
    bumps = 1 + 0.02 * np.sin(9 * ball.vertices).prod(axis=1)
    return trimesh.Trimesh(RADIUS * bumps[:, None] * ball.vertices, ball.faces, process=False)


def _material(sites: int, axes: int) -> Material:
    random, count, made = np.random.default_rng(0), SAMPLES // sites, []
    for place in random.normal(size=(sites, 3)):
        depth, rate = random.uniform(0, 0.006, count), random.uniform(-0.03, 0.03, count)
        normal = 2e4 * depth**1.5 * (1 + 4 * rate * (axes > 3))
        shear = 0.3 * normal * np.sqrt(random.random(count)) * np.exp(7j * random.random(count))
        given = np.column_stack([-shear.real / 2e3, -shear.imag / 2e3, depth, rate])[:, :axes]
        forces = np.column_stack([shear.real, shear.imag, normal])
        made.append(Site(RADIUS * place / np.linalg.norm(place), given, forces))
    return Material(tuple(made), random.normal(0, 0.02, (1000, 2)))


def _way() -> Array:
    t = DT * np.arange(STEPS)
    round_it, up = 0.4 * t + 0.3 * np.sin(2.1 * t), 0.9 * np.sin(0.7 * t)
    radius = RADIUS - 0.003 + 0.005 * np.cos(9 * t)
    return radius[:, None] * np.column_stack(
        [np.cos(up) * np.cos(round_it), np.cos(up) * np.sin(round_it), np.sin(up)]
    )


def _percentiles(times: Any) -> dict[str, float]:
    values = np.percentile(times, [50, 99, 100]) / 1e3
    return dict(zip(("p50_us", "p99_us", "worst_us"), values.round(1).tolist(), strict=True))


def _case(folder: Path, sites: int, axes: int, method: str) -> dict[str, float]:
    save_material(folder / "ball.touch", _material(sites, axes))
    thing = {"name": "ball", "mesh": folder / "ball.stl", "scale": 1, "pose": {}, "method": method}
    objects = [thing | {"touch": folder / "ball.touch"}]
    settings = Teleop(leader={"device": "haptic"}, haptics={"objects": objects})
    began = time.perf_counter()
    warm_up(settings, "leader", DT)
    loading, partner = time.perf_counter() - began, make_partner(settings, "leader", DT)
    rotation, twist, times = np.eye(3), np.zeros(6), []
    gc.disable()  # As in the servo.
    for point in _way():
        used, began = time.thread_time_ns(), time.perf_counter_ns()
        wrench = partner.step(point, rotation, twist)
        took, used = time.perf_counter_ns() - began, time.thread_time_ns() - used
        times += [(took, used)] * bool(wrench.any())
    gc.enable()
    wall, cpu = map(_percentiles, np.transpose(times))
    return wall | {"cpu_p99_us": cpu["p99_us"], "steps": len(times), "load_s": round(loading, 1)}


def _baseline(ball: trimesh.Trimesh) -> dict[str, float]:
    """The look-up by SciPy, and in NumPy only the test of which triangles' planes were crossed."""
    (site,) = _material(1, 3).sites
    look_up = LinearNDInterpolator(site.interactions, site.forces, rescale=True)
    normals, times = np.array(ball.face_normals), []
    offsets, way = (normals * ball.triangles[:, 0]).sum(axis=1), _way()
    look_up(site.interactions[0])
    for index in range(1, 1000):
        began = time.perf_counter_ns()
        np.flatnonzero((normals @ way[index - 1] > offsets) & (normals @ way[index] < offsets))
        look_up(0.9 * site.interactions[index])
        times.append(time.perf_counter_ns() - began)
    return _percentiles(times)


def measure() -> dict[str, Any]:
    """The headline is the slowest case's."""
    ball = _ball()
    if len(ball.faces) < TRIANGLES:
        raise RuntimeError(f"the ball has only {len(ball.faces)} triangles")
    with tempfile.TemporaryDirectory() as name:
        ball.export(Path(name, "ball.stl"))
        cases = {key: _case(Path(name), *case) for key, case in CASES.items()}
    sizes = {"samples": SAMPLES, "triangles": len(ball.faces)}
    return {
        "render_p99_us": max(case["p99_us"] for case in cases.values()),
        "render": sizes | cases | {"scipy_and_numpy": _baseline(ball)},
    }
