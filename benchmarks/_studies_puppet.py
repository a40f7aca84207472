"""The puppet against the `modern_robotics` package: the same motion, and how much sooner?"""

import json
import statistics
import time
from collections.abc import Callable
from typing import Any

import modern_robotics as mr
import numpy as np

from hrc_cell.mechanisms.puppet import load_chain, puppet
from hrc_cell.mechanisms.puppet.integrators import INTEGRATORS
from hrc_cell.mechanisms.puppet.robots import TEXTBOOK, load_marionette
from hrc_cell.studies.puppet.cases import Case

ROUNDS, OURS_PER_ROUND = 3, 20


def by_the_book(*arguments: Any) -> tuple[np.ndarray, np.ndarray]:
    """The assignment's own recipe, from the arguments of `puppet`: ForwardDynamics, EulerStep."""
    q, rate, g, Mlist, Slist, Glist, t, dt, damping, stiffness, end, rest_length = arguments
    home, rows = np.linalg.multi_dot([np.eye(4), *Mlist]), [(np.array(q), np.array(rate))]
    for _ in range(round(t / dt)):
        (q, rate), wrench = rows[-1], np.zeros(6)
        if stiffness:
            tool = mr.FKinSpace(home, Slist, q)
            length = np.linalg.norm(way := end - tool[:3, 3])
            # The wrench is the one that the tool applies, in its own frame.
            wrench[3:] = -stiffness * (length - rest_length) * tool[:3, :3].T @ way / length
        acceleration = mr.ForwardDynamics(q, rate, -damping * rate, g, wrench, Mlist, Glist, Slist)
        rows.append(mr.EulerStep(q, rate, acceleration, dt))
    positions, rates = zip(*rows, strict=True)
    return np.array(positions), np.array(rates)


def _timed(simulate: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[float, np.ndarray]:
    began = time.process_time()
    positions, _ = simulate(*arguments)
    return time.process_time() - began, positions


def _compared(arguments: tuple[Any, ...]) -> dict[str, float]:
    """Whole calls, in turns. Ours includes its checks, its model and its account of the energy."""
    theirs, ours = [], []
    for _ in range(ROUNDS):
        theirs.append(_timed(by_the_book, arguments))
        ours += [_timed(puppet, arguments) for _ in range(OURS_PER_ROUND)]
    slow, fast = (statistics.median(seconds for seconds, _ in runs) for runs in (theirs, ours))
    return {
        "error_rad": float(np.abs(ours[0][1] - theirs[0][1]).max()),
        "ours_ms": round(1e3 * fast, 3),
        "modern_robotics_ms": round(1e3 * slow, 1),
        "speedup": round(slow / fast, 1),
    }


def measure() -> dict[str, Any]:
    """1 s at dt 0.01 with Euler. The headlines are those of the worse case."""
    chain, rest, g = load_chain(TEXTBOOK), np.zeros(6), np.array([0.0, 0.0, -9.81])
    up, end = np.array([0.0, -1.0, 0.0, 0.0, 0.0, 0.0]), np.array([0.0, 0.0, 1.0])
    cases = {
        "falling": _compared((rest, rest, g, *chain, 1.0, 0.01, 0.0, 0.0, end, 0.0)),
        "spring_and_damping": _compared((up, rest, g, *chain, 1.0, 0.01, 1.0, 50.0, end, 0.2)),
    }
    marionette = load_marionette(TEXTBOOK)
    falls = {name: Case(integrator=name).run(marionette) for name in INTEGRATORS}
    return {
        "puppet_error_rad": max(case["error_rad"] for case in cases.values()),
        "puppet_speedup": min(case["speedup"] for case in cases.values()),
        "puppet_cases": cases,
        "puppet_energy_error_percent": {
            name: {
                "of_the_energy_in_play": 100 * run.energy_error,
                "of_the_total": 100 * float(np.abs(run.errors).max() / run.expected[0]),
            }
            for name, run in falls.items()
        },
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
