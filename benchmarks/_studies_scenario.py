"""The shipped SCARA through the socket, beside the same physics with no socket and no log."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from hrc_cell.studies.scenario import Outcome, Scenario, load_scenario, run_scenario
from hrc_cell.studies.scenario.log import Log, read_log
from hrc_cell.studies.scenario.rig import Rig

REPEATS = 5
CONTROLLERS = {
    "python": ("scara.py", ""),
    "c": ("scara.c", "cc"),
    "octave": ("scara.m", "octave-cli"),
}


def _finished(outcome: Outcome) -> Outcome:
    if outcome.ending != "finished":
        raise RuntimeError(outcome.message)
    return outcome


def _without_socket(scenario: Scenario, log: Log) -> float:
    """The logged demands, given to the rig directly. It must end where the run did."""
    rig, motors = Rig(scenario), scenario.manipulator.motors()
    demands = np.column_stack([values for _, values in log.signals([m.label for m in motors])])
    began = time.perf_counter()
    for row in demands[:-1]:
        rig.demands[:] = row
        rig.advance()
        rig.read()
    took = time.perf_counter() - began
    if not np.array_equal(rig.data.qpos, log.rows[-1, log.header.positions :]):
        raise RuntimeError("the baseline did not repeat the run")
    return float(log.times[-1]) / took


def _grip(outcome: Outcome, start: float) -> dict[str, float]:
    figures = outcome.figures
    return {
        "lift_mm": round(1e3 * (figures["block.z.max"] - start), 1),
        "most_force_n": round(figures["FORCE1.max"], 2),
    }


def measure() -> dict[str, Any]:
    """Medians, by the wall clock. The headline is the Python controller's, with its log."""
    scenario, factors = load_scenario("scara"), {}
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        held = _finished(run_scenario(scenario, Path(folder)))
        whole = held.figures["time"] / (time.perf_counter() - began)
        log = read_log(Path(folder))
    for language, (program, tool) in CONTROLLERS.items():
        if not tool or shutil.which(tool):
            runs = [_finished(run_scenario(scenario, None, [program])) for _ in range(REPEATS)]
            factors[language] = round(statistics.median(run.realtime_factor for run in runs), 1)
    bare = statistics.median(_without_socket(scenario, log) for _ in range(REPEATS))
    deaf = _finished(run_scenario(load_scenario("scara", {"controller.slip_gain": 0})))
    start = float(log.signals(["block.z"])[0][1][0])
    return {
        "scara_realtime_factor": factors["python"],
        "scara_realtime_factor_without_socket": round(bare, 1),
        "scara": {
            "realtime_factor": factors,
            "realtime_factor_with_start_up": round(whole, 1),
            "period_s": scenario.period,
            "step_s": scenario.period / scenario.substeps,
            "with_slip_control": _grip(held, start),
            "without_slip_control": _grip(deaf, start),
        },
    }
