"""The map of stable settings for our arms, and the servo's step, in the lock-step simulation.

A simulated hand leads the follower into a wall of 1e5 N/m and presses on, over a link with 5 % loss
and a jitter of a tenth of its round trip. The simulator's ground truth judges.
"""

import itertools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hrc_cell.cell.teleop import Coupling, Side
from hrc_cell.sim.hand import STIFFNESS
from hrc_cell.sim.operator import Gesture, down, joy_for
from hrc_cell.sim.teleop_cells import GAP, teleop_cell
from hrc_cell.sim.teleop_rig import TeleopRig
from hrc_cell.teleop.stable import doubts
from hrc_cell.teleop.words import PERIOD, Flaws

PAIRS = (("iiwa14", "ur10e"), ("ur10e", "iiwa14"), ("yumi", "yumi"))
ROUND_TRIPS = (0.0, 0.4, 1.0)
GAINS = (
    *itertools.product((500.0, 1000.0, 2000.0, 4000.0), (80.0,)),
    (1000.0, 30.0),
    (4000.0, 30.0),
)
"""The coupling's stiffness, and each arm's damping. Those of turning keep the defaults' ratio."""
OTHER_GRIPS, _PRESS = (150.0, 2000.0), 12.0
"""N/m of a soft and a stiff grip, which are tried with the defaults, and the N that they press."""
SPEEDS = (0.01, 0.03, 0.05, 0.1)
"""The follower's `max_speed`, for the first blow."""
_DEPTH, _APPROACH, _HOLD, _JUDGED = 0.06, 2.5, 4.0, 2.0
_RIPPLE, _SWAY = 0.1, 0.002
"""A stable force varies by less than this share of its mean, and the leader by less than this."""


class Case(NamedTuple):
    """One run."""

    leader: str
    follower: str
    round_trip: float
    stiffness: float
    damping: float
    grip: float = STIFFNESS


def run(case: Case, steps: dict[str, list[float]] | None = None) -> dict[str, Any]:
    """Its figures. `steps` collects the CPU time of each servo's steps."""
    stiffness, damping = np.array(Coupling().stiffness), np.array(Side().damping)
    cell = teleop_cell(
        case.leader,
        case.follower,
        jitter=0.1,
        coupling={"stiffness": (stiffness * case.stiffness / stiffness[0]).tolist()},
        sides={"damping": (damping * case.damping / damping[0]).tolist()},
    )
    rig = TeleopRig(cell, Flaws(case.round_trip, case.round_trip / 10, 0.05), case.grip)
    depth = _DEPTH if case.grip == STIFFNESS else GAP + _PRESS * (1 / case.grip + 1 / stiffness[0])
    refusal = rig.engage()
    for robot in rig.offline.robots if steps is not None else ():
        _time(robot.servo, steps.setdefault(robot.cell.robot.name, []))
    rig.perform([Gesture("", seconds, down(depth)) for seconds in (_APPROACH, _HOLD)])
    trace, last = rig.trace, slice(-round(_JUDGED / PERIOD), None)
    force, ending = trace.force[last], refusal or rig.leader.reason
    ripple, sway = (
        _about_its_trend(force).std(),
        np.ptp(_about_its_trend(trace.leader[last]), axis=0).max(),
    )
    steady = force.min() > 0 and ripple < _RIPPLE * force.mean() and sway < _SWAY
    return case._asdict() | {
        "stable": bool(steady and not ending),
        "allowed": not doubts(cell.settings.teleop, case.round_trip),
        "ending": ending,
        "force_n": round(float(force.mean()), 2),
        "hand_n": round(float(-trace.hand[last, 2].mean()), 2),
        "ripple_n": round(float(ripple), 3),
        "sway_mm": round(1e3 * float(sway), 2),
        "peak_n": round(rig.peak, 1),
    }


def first_blow(follower: str, speed: float) -> dict[str, Any]:
    """A gamepad's stick is held right down, from 50 mm above the wall."""
    cell = teleop_cell("gamepad", follower, sides={"max_speed": speed})
    rig, sticks = TeleopRig(cell), np.zeros(3)
    pad = rig.settings.gamepad
    rig.work = lambda now: rig.inputs.take_joy(now, *joy_for(pad, sticks, [pad.deadman_button]))
    refusal, tool = rig.engage(), rig.arms["follower"].tool
    start, sticks[2] = tool.position[2], 1.0
    rig.run(10.0, lambda: tool.position[2] > start + 0.05 - GAP)
    sticks[2] = -1.0
    rig.run(10.0, lambda: rig.peak)
    rig.run(1.0)
    return {"peak_n": round(rig.peak), "ending": refusal or rig.leader.reason}


def measure(size: float = 1.0) -> dict[str, Any]:
    """A `size` below 1 runs that share of the cases, the defaults first."""
    usual = Coupling().stiffness[0], Side().damping[0]
    cases = [Case(*pair, trip, *gains) for gains in GAINS for trip in ROUND_TRIPS for pair in PAIRS]
    cases.sort(key=lambda case: (case.stiffness, case.damping) != usual)
    steps: dict[tuple[str, str], dict[str, list[float]]] = {}
    rows = [
        run(case, steps.setdefault(case[:2], {}) if case[3:5] == usual else None)
        for case in cases[: max(round(size * len(cases)), 1)]
    ]
    others = itertools.product(PAIRS, ROUND_TRIPS, OTHER_GRIPS) if size >= 1 else ()
    grips = [run(Case(*pair, trip, *usual, grip)) for pair, trip, grip in others]
    return {
        "map": rows,
        "other_grips": grips,
        "unstable_allowed_cases": sum(row["allowed"] and not row["stable"] for row in rows + grips),
        "first_blow": {
            follower: {f"{speed:g} m/s": first_blow(follower, speed) for speed in SPEEDS}
            for _, follower in (PAIRS if size >= 1 else ())
        },
        "servo_step_us": {
            f"{robot}, in {pair[0]} leading {pair[1]}": {
                "median": round(1e6 * float(np.median(times))),
                "p99": round(1e6 * float(np.percentile(times, 99))),
            }
            for pair, robots in steps.items()
            for robot, times in robots.items()
            if times
        },
    }


def draw(rows: Sequence[dict[str, Any]], path: Path) -> None:
    """A panel for each pair. Each field has the force's ripple, or says that the arms let go."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    pairs = list(dict.fromkeys((row["leader"], row["follower"]) for row in rows))
    figure = Figure(figsize=(1.5 + 3.2 * len(pairs), 3.8), layout="constrained")
    figure.suptitle(
        "Simulated, on 1e5 N/m: ripple / first blow in N. Green is stable; bold is allowed"
    )
    panels = figure.subplots(1, len(pairs), sharey=True, squeeze=False)[0]
    for pair, panel in zip(pairs, panels, strict=True):
        for row in (row for row in rows if (row["leader"], row["follower"]) == pair):
            x, y = (
                ROUND_TRIPS.index(row["round_trip"]),
                GAINS.index((row["stiffness"], row["damping"])),
            )
            colour = "#b9e3b4" if row["stable"] else "#f3b6ae"
            panel.add_patch(Rectangle((x - 0.48, y - 0.46), 0.96, 0.92, color=colour))
            text = "let go" if row["ending"] else f"{row['ripple_n']:.2f} / {row['peak_n']:.0f}"
            weight = "bold" if row["allowed"] else "normal"
            panel.text(x, y, text, ha="center", va="center", fontsize=9, weight=weight)
        panel.set(title=" leads ".join(pair), xlabel="round trip (ms)")
        panel.set(xlim=(-0.5, len(ROUND_TRIPS) - 0.5), ylim=(len(GAINS) - 0.5, -0.5))
        panel.set_xticks(range(len(ROUND_TRIPS)), [f"{1e3 * trip:g}" for trip in ROUND_TRIPS])
        panel.set_yticks(range(len(GAINS)), [f"{k:g} N/m, {b:g} N s/m" for k, b in GAINS])
    figure.savefig(path, dpi=100)


def _about_its_trend(values: np.ndarray) -> np.ndarray:
    basis = np.vander(np.linspace(-1, 1, len(values)), 3)
    return values - basis @ np.linalg.lstsq(basis, values)[0]


def _time(servo: Any, times: list[float]) -> None:
    step = servo.step

    def timed(*arguments: Any) -> Any:
        began = time.thread_time()
        events = step(*arguments)
        times.append(time.thread_time() - began)
        return events

    servo.step = timed
