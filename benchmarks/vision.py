"""The detector on real photos, calibration, poses, the servo's deadlines, and 500 sorted parts."""

import argparse
import json
import multiprocessing
import os
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import yaml

import _vision_calibration
import _vision_detector
import _vision_live
import _vision_pose
from _live import machine, note, show
from _vision_shift import shift
from hrc_cell.cell.load import load_cell
from hrc_cell.processes import SINGLE_THREADED
from hrc_cell.sim.studio import trained_model

PARTS = ("detector", "deadlines", "calibration", "pose", "sorting")
_SHIFTS, _BASELINE_SHIFTS = 10, 2
_PLAIN = {"looks": 1, "attempts": 1, "rearrange": False, "least_score": 0.5}
_GREATEST = ("greatest_grip_force", "fastest_beside")


def sorting(model: Path, parts: int, seed: int) -> dict[str, Any]:
    """The baseline, on the first shifts, acts on one look and moves nothing aside, as the paper."""
    os.environ.update(SINGLE_THREADED)
    data = yaml.safe_load(load_cell("pick_place").to_yaml())
    data["pick_place"] |= _PLAIN
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(mp_context=spawn) as pool:
        (plain := Path(folder, "plain.yaml")).write_text(yaml.safe_dump(data))
        cells = [*enumerate(["pick_place"] * _SHIFTS), *enumerate([str(plain)] * _BASELINE_SHIFTS)]
        jobs = [pool.submit(shift, model, c, "", parts // _SHIFTS, seed + n) for n, c in cells]
        runs = []
        for job in jobs:
            runs.append(job.result())
            note(f"{len(runs)} of {len(jobs)} shifts")
    ours = _figures(runs[:_SHIFTS])
    same = _figures(runs[:_BASELINE_SHIFTS])
    return ours | {"ours_on_the_baselines": same, "one_look": _figures(runs[_SHIFTS:])}


def _figures(runs: list[dict[str, float]]) -> dict[str, Any]:
    total = Counter[str]()
    for run in runs:
        total.update({key: value for key, value in run.items() if key not in _GREATEST})
    return {
        "parts": total["good"] + total["bad"],
        "pick_success": round(total["good_binned"] / total["good"], 4),
        "faulty_binned_fraction": round(total["bad_binned"] / total["bad"], 4),
        "occupied_station_entries": total.pop("entries"),
        **{key: round(max(run[key] for run in runs), 4) for key in _GREATEST},
        "counts": dict(total),
    }


def main() -> None:
    """Run, and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--parts", type=int, default=500, help="to sort")
    parser.add_argument("--seed", type=int, default=0, help="of the first shift")
    options, cell, result = parser.parse_args(), load_cell("pick_place"), {}

    def model() -> Path:
        return trained_model(cell, lambda *_: None)

    measures = {
        "detector": _vision_detector.measure,
        "deadlines": lambda: {"deadlines": _vision_live.measure(model())},
        "calibration": lambda: {"calibration": _vision_calibration.measure()},
        "pose": lambda: {"pose": _vision_pose.measure(model(), cell)},
        "sorting": lambda: sorting(model(), options.parts, options.seed),
    }
    for part in options.only:
        note(part)
        result |= measures[part]()
    result["machine"] = machine()
    print(json.dumps(result)) if options.json else show(result)


if __name__ == "__main__":
    main()
