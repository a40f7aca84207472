"""Teleoperation: is it passive over a bad link, still good to use, stable on our arms, and fast?

Everything is simulated. Only the step's time depends on the machine.
"""

import argparse
import importlib
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from _live import machine, note, show
from hrc_cell.processes import SINGLE_THREADED

PARTS = ("timing", "cases", "quality", "library", "arms")


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(min(os.cpu_count() or 1, 4), multiprocessing.get_context("spawn"))


def cases(size: float) -> dict[str, Any]:
    """The same cases with each method, and with none."""
    import _teleop_channel as channel

    count = max(round(500 * size), 16)
    with _pool() as pool:
        runs = {method: channel.cases(pool, count, method) for method in ("tdpa", "waves", "none")}
    return {
        "active_cases": runs["tdpa"]["active_cases"] + runs["waves"]["active_cases"],
        "unstable_cases_without_passivity": runs["none"]["unstable_cases"],
        "energy_tolerance_j": channel.TOLERANCE,
        "cases": runs,
    }


def quality(size: float) -> dict[str, Any]:
    """At a round trip of 400 ms. The headlines are the worse grip's, and the worst frequency's."""
    import _teleop_channel as channel

    with _pool() as pool:
        jobs = {grip: pool.submit(channel.endurance, 10 * size, grip) for grip in channel.GRIPS}
        drag = channel.against_waves(pool)
        runs = {grip: job.result() for grip, job in jobs.items()}
    rows = [row for name, row in drag.items() if name.endswith("_hz")]
    ratios = [row["tdpa"]["force_over_speed"] / row["waves"]["force_over_speed"] for row in rows]
    return {
        "drift_mm": max(run["drift_mm"] for run in runs.values()),
        "steady_force_error": max(run["steady_force_error"] for run in runs.values()),
        "drag_ratio_to_waves": round(max(ratios), 3),
        "endurance": runs,
        "drag": drag,
    }


def measure(part: str, size: float) -> dict[str, Any]:
    """The figures of one part."""
    if part == "timing":
        from _teleop_timing import step_times

        return step_times(max(round(5000 * size), 100))
    if part in ("library", "arms"):
        return importlib.import_module(f"_teleop_{part}").measure(size)
    return cases(size) if part == "cases" else quality(size)


def draw(result: dict[str, Any], folder: Path) -> None:
    """The manual's plots, for the parts that have run."""
    folder.mkdir(parents=True, exist_ok=True)
    if "drag" in result:
        importlib.import_module("_teleop_channel_plots").draw(folder)
    if "e_norm" in result:
        importlib.import_module("_teleop_library_plots").draw(result, folder)
    if "map" in result:
        importlib.import_module("_teleop_arms").draw(result["map"], folder / "teleop-map.png")


def main() -> None:
    """Run, and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--size", type=float, default=1.0, help="below 1, a trial and no figures")
    parser.add_argument("--pictures", type=Path, help="a folder for those parts' plots")
    options, result = parser.parse_args(), {}
    if not 0 < options.size <= 10:
        parser.error("--size must be above 0 and at most 10")
    os.environ.update(SINGLE_THREADED)
    for part in options.only:
        note(part)
        result |= measure(part, options.size)
    if options.pictures:
        draw(result, options.pictures)
    result["machine"] = machine()
    print(json.dumps(result)) if options.json else show(result)


if __name__ == "__main__":
    main()
