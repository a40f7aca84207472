"""The shipped scenarios against their closed forms, with Moreau-Jean and MuJoCo beside them."""

import math
from typing import Any, NamedTuple

import mujoco
import numpy as np
import pinocchio as pin
from scipy.integrate import solve_ivp

from _contact_twin import depth, twin
from hrc_cell.robot.frames import Array
from hrc_cell.studies.contact import build, load_scenario
from hrc_cell.studies.contact.scenario import Scenario

ENGINES = ("alpha", "moreau", "mujoco", "mujoco_noslip")
G = 9.81


class Trace(NamedTuple):
    """Of free bodies: (steps, bodies, 3)."""

    t: Array
    places: Array
    speeds: Array
    spins: Array
    penetration: float
    unconverged: int


def _states(scenario: Scenario, engine: str) -> tuple[Array, Array, float, int]:
    scene = build(scenario)
    if engine in ("alpha", "moreau"):
        steps = scene.solver(engine).run(scenario.duration)
        q, v = np.array([s.q for s in steps]), np.array([s.v for s in steps])
        return q, v, max(s.penetration for s in steps), sum(not s.converged for s in steps)
    model, data = twin(scene, noslip=engine == "mujoco_noslip")
    rows = []
    for _ in range(round(scenario.duration / scenario.step)):
        mujoco.mj_step(model, data)
        rows.append((data.qpos.copy(), data.qvel.copy(), depth(data)))
    q, v, depths = map(np.array, zip(*rows, strict=True))
    return q, v, float(depths.max()), 0


def _trace(scenario: Scenario, engine: str) -> Trace:
    q, v, penetration, unconverged = _states(scenario, engine)
    speeds = np.linalg.norm(v.reshape(len(v), -1, 2, 3), axis=3)
    t = scenario.step * np.arange(1, len(q) + 1, dtype=np.float64)
    places = q.reshape(len(q), -1, 7)[..., :3]
    return Trace(t, places, speeds[..., 0], speeds[..., 1], penetration, unconverged)


def _off(value: float, exact: float) -> float:
    return 100 * abs(float(value) / exact - 1)


def _closed_forms(engine: str) -> dict[str, Any]:
    ball, slope, sphere = (_trace(load_scenario(n), engine) for n in ("ball", "slope", "sphere"))
    fall, e, heights = math.sqrt(2 * 0.5 / G), 0.7, ball.places[:, 0, 2] - 0.05
    angle, start = math.atan(0.5), [body.pose.xyz for body in load_scenario("slope").bodies]
    moved = np.linalg.norm(slope.places[-1] - start, axis=1)
    gain = G * (math.sin(angle) - 0.49 * math.cos(angle))
    rolls, slip = 2 / (7 * 0.1 * G), sphere.speeds[:, 0] - 0.05 * sphere.spins[:, 0]
    errors = {
        "ball_first_apex": _off(heights[ball.t > fall].max(), 0.5 * e**2),
        "ball_rest_time": _off(ball.t[ball.speeds[:, 0] > 1e-3][-1], fall * (1 + e) / (1 - e)),
        "slope_slide": _off(moved[1], gain * slope.t[-1] ** 2 / 2),
        "sphere_roll_time": _off(sphere.t[np.argmax(slip < 1e-3)], rolls),
        "sphere_roll_speed": _off(sphere.speeds[-1, 0], 5 / 7),
        "sphere_distance": _off(sphere.places[-1, 0, 0], (5 * sphere.t[-1] + rolls) / 7),
        "sphere_twist_time": _off(
            sphere.t[np.argmax(sphere.spins[:, 1] < 0.02)], 0.4 * 0.05**2 * 20 / (0.002 * G)
        ),
    }
    return {
        "error_percent": errors,
        "slope_creep_m": float(moved[0]),
        "ball_rest_speed": float(ball.speeds[-1, 0]),
        "penetration_m": max(one.penetration for one in (ball, slope, sphere)),
        "unconverged_steps": sum(one.unconverged for one in (ball, slope, sphere)),
    }


def _orders() -> dict[str, dict[str, float]]:
    """From the errors of the velocity and position at steps of 4 and 2 ms, against scipy's."""
    brick = {"shape": "box", "size": [0.4, 0.2, 0.1], "mass": 1}
    upper = {
        "name": "a",
        "pose": {"xyz": [0.2, 0, 0]},
        "joint": {"at": [0, 0, 0], "axis": [0, 1, 0]},
    }
    lower = {"name": "b", "pose": {"xyz": [0.6, 0, 0]}}
    lower["joint"] = {"parent": "a", "at": [0.4, 0, 0], "axis": [0, 1, 1]}
    cases = {
        "thrown_brick": [brick | {"name": "a", "velocity": [1, 0, 3], "spin": [1, 6, 2]}],
        "double_pendulum": [brick | upper, brick | lower],
    }
    orders: dict[str, dict[str, float]] = {engine: {} for engine in ENGINES[:3]}
    for name, bodies in cases.items():
        coarse = Scenario.model_validate({"version": 1, "duration": 0.6, "bodies": bodies})
        exact = _reference(coarse)
        for engine, found in orders.items():
            errors = []
            for step in (0.004, 0.002):
                q, v, *_ = _states(coarse.model_copy(update={"step": step}), engine)
                errors.append(np.linalg.norm(np.append(q[-1, :3], v[-1, -3:]) - exact))
            found[name] = math.log2(errors[0] / errors[1])
    return orders


def _reference(scenario: Scenario) -> Array:
    """What both engines write alike: a place and the body's own spin, or joints."""
    scene = build(scenario)
    model, data = scene.world.model, scene.world.model.createData()

    def rate(_: float, state: Array) -> Array:
        q, v = state[: model.nq], state[model.nq :]
        moving = v
        if model.nq == 7:
            turning = np.append(q[6] * v[3:] + np.cross(q[3:6], v[3:]), -q[3:6] @ v[3:]) / 2
            moving = np.append(pin.XYZQUATToSE3(q).rotation @ v[:3], turning)
        return np.append(moving, pin.aba(model, data, q, v, np.zeros(model.nv)))

    start, span = np.append(scene.world.start, scene.v), (0, scenario.duration)
    end = solve_ivp(rate, span, start, "DOP853", rtol=1e-11, atol=1e-11).y[:, -1]
    return np.append(end[: model.nq][:3], end[model.nq :][-3:])


def _cylinders(engine: str) -> dict[str, float]:
    """The error of the energy lost while all roll. At each edge, the spin keeps a known share."""
    scenario = load_scenario("cylinders").model_copy(update={"duration": 2.5})
    speed, rolling = scenario.bodies[2].velocity[0], scenario.bodies[2].surface.rolling
    trace, errors, radius = _trace(scenario, engine), {}, 0.1
    for index, edges in enumerate((18, 180)):
        turn, (x, _, z) = math.tau / edges, trace.places[-1, index]
        own = radius**2 * (2 + math.cos(turn)) / 6
        kept = (own + radius**2 * math.cos(turn)) / (own + radius**2)
        first = (own / radius**2 + 1) * speed**2 / 2
        drop = G * radius * (1 - math.cos(turn / 2))
        exact = first
        for _ in range(round(x / (2 * radius * math.sin(turn / 2)))):
            exact = (exact + drop) * kept**2 - drop
        energy = (trace.speeds[-1, index] ** 2 + own * trace.spins[-1, index] ** 2) / 2
        errors[f"edges_{edges}"] = _off(first - energy - G * (z - radius), first - exact)
    left = speed - G * rolling / (1.5 * radius) * scenario.duration
    errors["round"] = _off(speed**2 - trace.speeds[-1, 2] ** 2, speed**2 - left**2)
    return errors


def measure() -> dict[str, Any]:
    """`closed_form_error_percent` is the worst of the generalised-alpha scheme's."""
    forms, orders = {engine: _closed_forms(engine) for engine in ENGINES}, _orders()
    return {
        "closed_form_error_percent": max(forms["alpha"]["error_percent"].values()),
        "slope_creep_m": forms["alpha"]["slope_creep_m"],
        "smooth_order": min(orders["alpha"].values()),
        "closed_forms": forms,
        "orders": orders,
        "cylinders_loss_error_percent": {engine: _cylinders(engine) for engine in ENGINES[:2]},
    }
