"""Whole transports in random cluttered halls, beside the paper's plain limit cycles.

No scene is left out. The seeds that were used to tune and to find faults are below `FIRST_SEED`.
"""

import math
import time
from collections import Counter
from typing import Any

import numba
import numpy as np

from _live import note
from hrc_cell.compiling import records
from hrc_cell.errors import HrcError
from hrc_cell.mechanisms.transport import LockStep, Order, Site, cycles, hauling, laws, state
from hrc_cell.mechanisms.transport.pilot import PERIOD
from hrc_cell.mechanisms.transport.plane import clamped, wrapped
from hrc_cell.mechanisms.transport.simulator import Simulator
from hrc_cell.studies.transport.scenes import scene

SCENES, FIRST_SEED = 500, 200_000
_HOME, _THERE, _TIME_LIMIT, _STRIDE = 0.05, 0.03, 90.0, 0.05
"""m from home and from a target that count as there; s for the baseline; m of its steps."""


@numba.njit
def _plain_law(group, ellipses, targets, memories, sensed, command) -> bool:  # noqa: ANN001
    """The paper's equation 1 on its set point, with our gains and limits. Says if all are there.

    The last ellipses are the robots'. Like ours, a robot turns before it drives.
    """
    g, there, first = group[0], True, len(ellipses) - len(targets)
    for i in range(len(targets)):
        ellipses[first + i, 0], ellipses[first + i, 1] = sensed[i, 0], sensed[i, 1]
    for i in range(len(targets)):
        x, y, speed, turn = sensed[i, 0], sensed[i, 1], 0.0, 0.0
        left = math.hypot(targets[i, 0] - x, targets[i, 1] - y)
        if left > _THERE:
            heading = cycles.reaching(ellipses, x, y, targets[i], g.radius, memories[i])
            rate = wrapped(heading - memories[i, 3]) / PERIOD
            memories[i, 3], error, there = heading, wrapped(heading - sensed[i, 2]), False
            memories[i, 4] += 0.2 * (clamped(rate, 2.0) - memories[i, 4])
            speed = laws.paper_speed(g, left, g.speed) * max(1 - (error / 0.5) ** 2, 0.0)
            turn = memories[i, 4] + clamped(g.gain * error, g.speed / g.radius)
        laws.limit_wheels(g, speed, turn, command[i], PERIOD)
    return there


def _plain_approach(site: Site, ellipses: Any, targets: Any) -> str:
    settings, simulator = site.settings, Simulator(site.settings, site.fixtures)
    radius, track = settings.lifter.radius, settings.lifter.track
    group = records(state.GROUP, **settings.driving.model_dump(), radius=radius, track=track)
    ellipses = np.vstack([ellipses, np.tile([0, 0, radius, radius, 0], (len(targets), 1))])
    ellipses[:, 2:4] += radius + 2 * settings.driving.clearance
    memories = np.tile([-1.0, 0, 0, 0, 0], (len(targets), 1))
    collisions = simulator.world["collisions"]
    while simulator.time < _TIME_LIMIT and not collisions[0]:
        simulator.commanded.fill(simulator.time)
        simulator.advance(PERIOD)
        if _plain_law(group, ellipses, targets, memories, simulator.sensed, simulator.command):
            return "arrived"
    return "collided" if collisions[0] else "stuck"


@numba.njit
def _plain_way(ellipses, goal, poses) -> int:  # noqa: ANN001
    memory = np.array([-1.0, 0, 0])
    for k in range(len(poses) - 1):
        x, y = poses[k, 0], poses[k, 1]
        if math.hypot(goal[0] - x, goal[1] - y) < _STRIDE:
            return k + 1
        heading = cycles.set_point(ellipses, x, y, goal[0], goal[1], memory)
        poses[k + 1, 0] = x + _STRIDE * math.cos(heading)
        poses[k + 1, 1] = y + _STRIDE * math.sin(heading)
    return len(poses)


def _baseline(site: Site, plan: dict[str, Any]) -> tuple[str, str]:
    """It is told of every obstacle, is given our placing, and carries in perfect formation."""
    settings, body = site.settings, plan["body"]
    chart = site.bare.plus(map(np.array, settings.sim.unmapped))
    payload = cycles.surrounding(np.array(settings.sim.payload.outline))
    approach = _plain_approach(site, np.vstack([payload, chart.ellipses]), plan["targets"])
    ellipses = chart.ellipses.copy()
    ellipses[:, 2:4] += (np.hypot(*body[:, :2].T) + body[:, 2]).max() + settings.driving.clearance
    poses = np.tile(
        plan["start"], (int(2 * _TIME_LIMIT * settings.driving.carry_speed / _STRIDE), 1)
    )
    count = _plain_way(ellipses, plan["berth"], poses)
    if (hauling.rooms_of(chart, body, poses[:count]) < 0).any():
        return approach, "collided"
    return approach, "arrived" if count < len(poses) else "stuck"


def _transport(site: Site) -> dict[str, Any]:
    run, plan, message, carriers = LockStep(site), {}, "", 0
    mission, settings = run.mission, site.settings
    homes = np.array([(*robot.home, robot.heading) for robot in settings.robots])

    def permit() -> float:
        if not plan and mission.stage == "approaching":
            hold, targets = mission.hold, homes.copy()
            targets[hold.carriers] = hold.lanes(hold.entries)
            body = hold.body(settings.lifter.radius)
            plan.update(targets=targets, body=body, start=hold.pose.copy(), berth=hold.way[-1])
        return 1.0

    run.permit = permit
    try:
        carriers = len(mission.carry(Order()).carriers)
    except HrcError as error:
        message = str(error)
    truth = run.simulator.truth()
    at_home = (np.hypot(*(truth.robots[:, :2] - homes[:, :2]).T) < _HOME).all()
    delivered = truth.stands_in(site.stations[settings.station], run.simulator.local)
    unharmed = not (truth.verdict.collisions or truth.verdict.drops)
    return truth.verdict._asdict() | {
        "arrived": bool(delivered and at_home and unharmed and not message),
        "message": message,
        "carriers": carriers,
        "seconds": truth.time,
        "routes": mission.crew.kinds,
        "baseline": _baseline(site, plan) if plan else ("untried", "untried"),
    }


def measure(scenes: int = SCENES, first_seed: int = FIRST_SEED) -> dict[str, Any]:
    """Arrived: the payload stands in the station and all are home, with no contact and no drop."""
    runs, began = {}, time.process_time()
    for seed in range(first_seed, first_seed + scenes):
        if (seed - first_seed) % 50 == 0:
            note(f"transport: scene {seed - first_seed} of {scenes}")
        runs[seed] = _transport(site := scene(seed))

    def each(key: str) -> list[Any]:
        return [run[key] for run in runs.values()]

    tried = [stages for stages in each("baseline") if "untried" not in stages]
    driving, errors = site.settings.driving, 1e3 * np.array(each("formation_error"))
    return {
        "collisions": sum(each("collisions")),
        "arrived_fraction": float(np.mean(each("arrived"))),
        "formation_error_mm": float(errors.max()),
        "transport": {
            "scenes": scenes,
            "drops": sum(each("drops")),
            "least_gap_mm": 1e3 * min(each("least_gap")),
            "median_formation_error_mm": float(np.median(errors)),
            "wheel_speed_share": max(each("wheel_speed")) / driving.wheel_speed,
            "wheel_acceleration_share": max(each("wheel_acceleration"))
            / driving.wheel_acceleration,
            "median_mission_s": float(np.median(each("seconds"))),
            "longest_mission_s": max(each("seconds")),
            "carriers": {str(n): times for n, times in sorted(Counter(each("carriers")).items())},
            "routes": dict(Counter(kind for kinds in each("routes") for kind in kinds)),
            "not_arrived": {
                str(k): run["message"] for k, run in runs.items() if not run["arrived"]
            },
            "cpu_s": time.process_time() - began,
        },
        "transport_baseline": {
            "scenes": len(tried),
            "arrived_fraction": tried.count(("arrived", "arrived")) / max(len(tried), 1),
            "scenes_with_a_collision": sum("collided" in stages for stages in tried),
            "approach": dict(Counter(approach for approach, _ in tried)),
            "carrying": dict(Counter(carrying for _, carrying in tried)),
        },
    }
