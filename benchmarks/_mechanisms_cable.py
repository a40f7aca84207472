"""The paper's five cases under both laws, with five seeds of the sensors' errors."""

import gc
import time
from typing import Any

import numpy as np

from hrc_cell.cell.cable import CableRobot, CableSim
from hrc_cell.mechanisms.cable import LockStep, Rig, plan_move
from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.lockstep import warm_up
from hrc_cell.studies.cable import cases

SEEDS = range(5)
_BY_CASE = "tension_violations", "error_mm", "swing_ratio", "greatest_deviation_mm"
_IDEAL = CableSim(
    position_noise=0, angle_noise=0, tension_noise=0, tension_error=0, inertia_error=0, pose_delay=0
)


def measure() -> dict[str, Any]:
    """Counts are sums over all runs of the modified law, and the rest is the worst run's."""
    warm_up()
    gc.freeze()  # As every node does.
    comparisons = [cases.compare(seed, time.thread_time) for seed in SEEDS]
    gc.unfreeze()
    pairs = [pair for comparison in comparisons for pair in comparison.values()]
    steps = 1e6 * np.array([pair["modified"].step_times for pair in pairs])
    figures = cases.worst(comparisons)
    named = {
        key: figures.pop(key) for key in ("tension_violations", "tension_clips", "swing_ratio")
    }
    classical = [pair["classical"].figures for pair in pairs]
    ideal = cases.run_case(cases.CASES["move"], "classical", settings=CableRobot(sim=_IDEAL))
    unlimited = cases.run_case(
        cases.CASES["model"], "modified", settings=CableRobot(tension_rate=1e6)
    )
    return named | {
        "cable_error_mm": figures.pop("error_mm"),
        "cable_step_us": float(np.percentile(steps, 99, axis=1).max()),
        "cable_step_median_us": float(np.median(steps)),
        "cable_step_longest_us": float(steps.max()),
        "cable_steps_over_300_us": int((steps > 300).sum()),
        "cable_steps": steps.size,
        "cable_modified": figures,
        "cable_classical": {
            "least_swing_rad_s": min(one["swing_rad_s"] for one in classical),
            "greatest_swing_rad_s": max(one["swing_rad_s"] for one in classical),
            "swing_with_ideal_sensors_rad_s": ideal.figures["swing_rad_s"],
            "tension_violations": sum(one["tension_violations"] for one in classical),
            "error_mm": max(one["error_mm"] for one in classical),
        },
        "cable_tension_rate_with_no_limit_n_s": unlimited.figures["greatest_tension_rate_n_s"],
        "cable_stops": {
            cause: _stop(cause) for cause in ("permit", "pose_lost", "controller_dies")
        },
        "cable_cases": {
            name: {key: value for key, value in one.items() if key in _BY_CASE}
            for name in cases.CASES
            for one in [cases.worst([{name: comparison[name]} for comparison in comparisons])]
        },
    }


def _stop(cause: str) -> dict[str, float]:
    """Half way through the paper's move, made as fast as it may be."""
    loop = LockStep(rig := Rig.of(), cases.START)
    loop.run(0.5)
    trip, true = loop.pilot.start(plan_move(rig, cases.START, cases.TARGET)), loop.simulator
    loop.run(10, lambda: trip.pace.fraction() >= 0.5)
    began, state = loop.time, true.state.copy()
    loop.dead, true.mishap = cause == "controller_dies", cause * (cause == "pose_lost")
    loop.run(5, lambda: true.braked, allowed=float(cause != "permit"))
    taken = loop.time - began
    loop.run(3, allowed=0.0)
    way = loop.log().states[round(began / PERIOD) :, :3] - state[:3]
    return {
        "from_m_s": float(np.linalg.norm(state[3:6])),
        "until_braked_s": taken,
        "travel_mm": 1e3 * float(np.linalg.norm(way, axis=1).max()),
        "least_tension_n": true.extremes[0],
        "greatest_tension_n": true.extremes[1],
    }
