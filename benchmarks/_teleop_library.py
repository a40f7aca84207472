"""The figures of the passivity library. None is a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import _teleop_library_runs as runs
from _teleop_library_runs import DT, MASS, STIFFNESS
from hrc_cell.passivity import Wall, World
from hrc_cell.passivity.levels import LEAPS
from hrc_cell.robot.frames import Array

DELAYS_MS = (0, 1, 2, 4)
PERIODS_MS = tuple(range(2, 13))
STIFFNESSES = (10, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000)
MASSES = (8, 1, 0.5, 0.33, 0.25, 0.2, 0.167, 0.143, 0.125, 0.111, 0.1)
CASES = ((400, 11), (800, 8))
"""Of Figure 6.5: N/m, and the mass's period in ms."""
SMOOTH, BOUNDED = 2 * runs.NEEDED_FORCE, 100.0
"""N in the coupling over the motion's last period: without chatter, and without diverging."""
_GRID, _STIFFEST, _DIVERGED = 1.02, 1e5, 100.0


def _error(rows: Array, owed: Array | float = 0.0) -> float:
    """The greatest change of the energy, computed here from the states, over that at first."""
    energy = STIFFNESS * rows[:, 0] ** 2 / 2 + rows[:, 1] ** 2 / (2 * MASS) - owed
    return float(np.abs(energy / energy[0] - 1).max())


def mass_and_spring(steps: int) -> dict[str, Any]:
    """As one block, as two with each leap, and by forward Euler."""
    figures: dict[str, Any] = {"steps": steps}
    for update in ("approximate", "bisection"):
        rows = runs.one_block(steps, update)
        figures[update] = {"from_states": _error(rows), "frequency_hz": _frequency(rows)}
    for leap in LEAPS:
        rows = runs.two_blocks(steps, leap)
        figures[f"two_blocks_{leap}_leap"] = {
            "from_states": _error(rows),
            "less_bookkeeping": _error(rows, rows[:, 2] + rows[:, 3]),
            "frequency_hz": _frequency(rows),
        }
    figures["true_frequency_hz"] = round(float(np.sqrt(STIFFNESS / MASS) / (2 * np.pi)), 2)
    figures["forward_euler_after_1000_steps"] = _error(runs.one_block(1000, "euler"))
    return figures


def _frequency(rows: Array) -> float:
    return round(np.count_nonzero(np.diff(rows[:, 0] > 0)) / (2 * DT * len(rows)), 2)


def e_norm(stiffness: float, mass: float, period_ms: int, seconds: float = 60.0) -> float:
    """The hold's mean energy error in the run's second half, over the energy at first."""
    steps = round(1e3 * seconds / period_ms)
    rows = runs.two_blocks(steps, ratio=period_ms, stiffness=stiffness, mass=mass, stretch=0.2)
    return float(rows[steps // 2 :, 4].mean() / (stiffness * 0.2**2 / 2))


def sweeps(seconds: float) -> dict[str, Any]:
    """Figure 6.4, with a column for each period, and Figure 6.5. None is a run that diverges."""

    def row(k: float, mass: float, periods: Iterable[int] = PERIODS_MS) -> list[float | None]:
        found = (e_norm(k, mass, ms, seconds) for ms in periods)
        return [float(f"{value:.3g}") if abs(value) < _DIVERGED else None for value in found]

    return {
        "periods_ms": list(PERIODS_MS),
        "by_stiffness": {str(stiffness): row(stiffness, MASS) for stiffness in STIFFNESSES},
        "by_mass": {str(mass): row(400, mass) for mass in MASSES},
        "cases": {f"{k} N/m, {ms} ms": row(k, MASS, [ms])[0] for k, ms in CASES},
        "thesis_cases": 0.2,
    }


def ball(seconds: float) -> dict[str, Any]:
    """The greatest energy over that at first: in a long run on the thesis's wall, and on others."""

    def peak(stiffness: float, length: float) -> float:
        world = World([Wall((0, 0, 0), stiffness=stiffness)], DT)
        return round(max(runs.drops(world, length)) / (MASS * runs.GRAVITY), 3)

    return {
        "seconds": seconds,
        "peak_energy_ratio": peak(3000, seconds),
        "on_stiffer_walls": {f"{k:g}": peak(k, seconds / 10) for k in (1e4, 3e4, 1e5)},
    }


def soft_object(seconds: float) -> dict[str, float]:
    """Chapter 7. The energy made is measured at the device."""
    rows = runs.soft_object(seconds)
    return {
        "peak_force_n": round(float(-rows[:, 2].min()), 2),
        "peak_pcdc_error_mj": round(1e3 * float(np.abs(rows[:, 3]).max()), 3),
        "most_energy_made_mj": round(1e3 * max(0.0, -float(rows[:, 5].min())), 3),
        "energy_absorbed_mj": round(1e3 * float(rows[-1, 5]), 1),
    }


def stiffest(delay: int, coupling: str, pcdc: bool, seconds: float) -> dict[str, int]:
    """N/m, raised by 2 % at a time from 1000: the last before each criterion first fails."""
    limits, found, stiffness = {"smooth": SMOOTH, "bounded": BOUNDED}, {}, 1000.0
    while limits and stiffness <= _STIFFEST:
        force = np.abs(runs.coupled(stiffness, delay, coupling, pcdc, seconds)[-4000:, 2]).max()
        limits = {name: limit for name, limit in limits.items() if force <= limit}
        found |= dict.fromkeys(limits, int(round(stiffness, -1)))
        stiffness *= _GRID
    return found


def stiffnesses(delay: int, coupling: str, seconds: float) -> dict[str, Any]:
    """By both criteria, without the PCDCs and with them."""
    off, on = (stiffest(delay, coupling, pcdc, seconds) for pcdc in (False, True))
    return {
        name: {"without": off[name], "with": on[name], "ratio": round(on[name] / off[name], 2)}
        for name in off
    }


def measure(size: float = 1.0) -> dict[str, Any]:
    """Every figure. A `size` below 1 shortens the runs, which are then no figures."""
    swings, seconds = mass_and_spring(max(round(1e6 * size), 1000)), max(60 * size, 8)
    couplings = {
        coupling: {f"{delay} ms": stiffnesses(delay, coupling, seconds) for delay in DELAYS_MS}
        for coupling in runs.COUPLINGS
    }
    ratios = {ms: found["smooth"]["ratio"] for ms, found in couplings["trapezoidal"].items()}
    return {
        "energy_error_relative": max(
            swings[update]["from_states"] for update in ("approximate", "bisection")
        ),
        "pcdc_stiffness_ratio": ratios["0 ms"],
        "pcdc_stiffness_ratio_by_delay": ratios,
        "mass_and_spring": swings,
        "bouncing_ball": ball(max(600 * size, 10)),
        "e_norm": sweeps(seconds),
        "soft_object": soft_object(max(15 * size, 2)),
        "coupling_stiffness": couplings | {"thesis": {"without": 5000, "with": 15500}},
    }
