"""The soft finger: penetration, rest and speed, beside Moreau-Jean and MuJoCo, and against statics.

Closed-form distances that share no code with the solver judge every run, MuJoCo's too. Rest and
creep are taken over the last tenth of a run.
"""

import time
from contextlib import chdir
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import _contact_finger_mujoco as baseline
from hrc_cell.mechanisms.finger import load_scenario, simulate
from hrc_cell.mechanisms.finger.anatomy import Anatomy
from hrc_cell.mechanisms.finger.simulation import Scheme
from hrc_cell.resources import shipped_files
from hrc_cell.studies.finger.verdict import judge, last_part

_KEPT = ["ball", "penetration_m", "rest_speed", "rests_from_s", "imbalance_n"]
_KEPT += ["step_s", "split_steps", "unconverged_steps"]
_FINE_STEP = 1e-4


def exact(name: str, scheme: Scheme = "alpha", repeats: int = 1) -> dict[str, Any]:
    """The time is that of the whole of `simulate`, building and recording included."""
    scenario, spent = load_scenario(name), []
    for _ in range(repeats):
        began = time.process_time()
        run = simulate(scenario, scheme)
        spent.append(time.process_time() - began)
    verdict, ball = judge(run), last_part(run.postures.ball)
    summary = verdict.summary()
    result = {key: summary[key] for key in _KEPT} | {
        "ball_x_m": float(ball[-1, 0]),
        "rest_penetration_m": float(verdict.penetration[-1]),
        "creep_m": float(np.linalg.norm(ball - ball[0], axis=1).max()),
        "realtime_factor": scenario.duration / median(spent),
    }
    if verdict.pinches:
        errors = np.abs(np.divide(verdict.pinches[1], verdict.pinches[0]) - 1)
        result["static_posture_error"] = float(errors[:3].max())
        result["static_force_error"] = float(errors[3:].max())
    return result | ({"grasp": summary["grasp"]} if scenario.palm else {})


def in_mujoco(name: str, ball_x: float) -> dict[str, Any]:
    """At the same step, and at one a hundred times shorter."""
    anatomy = Anatomy(scenario := load_scenario(name))
    with TemporaryDirectory() as scratch, chdir(scratch):  # It logs its warnings to a file.
        return {
            "defaults": baseline.run(anatomy, scenario.step, baseline.Tuning(), ball_x),
            "tuned": baseline.stiffest(anatomy, scenario.step, ball_x),
            "tuned_fine_step": baseline.stiffest(anatomy, _FINE_STEP, ball_x),
        }


def measure() -> dict[str, Any]:
    """The headline figures are those of the scenario `paper`."""
    simulate(load_scenario("paper"))  # Compiles.
    runs = {
        name: exact(name, repeats=5 if name == "paper" else 1) for name in shipped_files("finger")
    }
    compared = ("paper", "friction")
    return {
        "penetration_m": runs["paper"]["penetration_m"],
        "rest_speed": runs["paper"]["rest_speed"],
        "finger_realtime_factor": runs["paper"]["realtime_factor"],
        "finger_scenarios": runs,
        "finger_moreau_jean": {name: exact(name, "moreau") for name in compared},
        "finger_mujoco": {name: in_mujoco(name, runs[name]["ball_x_m"]) for name in compared},
    }
