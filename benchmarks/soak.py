"""The live cell with every core kept busy: through faults of each process, and then without any.

docs/figures.md gives the method. The full size takes about 25 minutes.
"""

import argparse
import itertools
import json
import random
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from _live import busy_cores, machine, note, show
from _soak_cell import SoakedCell
from _soak_faults import Fault, baselines, in_turn, suffer
from _soak_stalls import stalls
from hrc_cell.errors import HrcError
from hrc_cell.recording.history import KEPT

_LONGEST_GAME = 300.0


def begin(soaked: SoakedCell) -> None:
    """A new launch, reset."""
    soaked.launch()
    soaked.reset()
    soaked.see_that_all_answer()


def through_faults(soaked: SoakedCell, faults: list[Fault], seed: int) -> dict[str, Any]:
    """A cell that does not come back is counted, and launched again."""
    chance, results = random.Random(seed), []  # noqa: S311
    for number, fault in enumerate(faults, 1):
        results.append(result := {"fault": str(fault), "unsafe": [], "orphans": []})
        soaked.extra_resets = result["extra_resets"] = []
        try:
            suffer(soaked, fault, chance, result)
        except HrcError as error:
            result["not_back"] = str(error)
            begin(soaked)
        result["lost_permits"], soaked.lost_permits = soaked.lost_permits, False
        note(f"{number}/{len(faults)} {json.dumps(result)}")
    stopped = [one for one in results if "stopped_in_s" in one]
    recoveries = [one["recovery_s"] for one in results if "recovery_s" in one] or [0.0]
    return {
        "faults": len(results),
        "unsafe_motions": sum(bool(one["unsafe"]) for one in results),
        "orphans": sum(len(one["orphans"]) for one in results),
        "recovered": sum("not_back" not in one for one in results),
        "extra_resets": sum(len(one["extra_resets"]) for one in results),
        "lost_permits": sum(one["lost_permits"] for one in results),
        "by_kind": dict(Counter(fault.kind for fault in faults)),
        "longest_stop_s": max((one["stopped_in_s"] for one in stopped), default=0.0),
        "least_allowed_s": min((one["allowed_s"] for one in stopped), default=0.0),
        "recovery_median_s": round(float(np.median(recoveries)), 1),
        "recovery_max_s": max(recoveries),
        "each_fault": results,
    }


def without_faults(soaked: SoakedCell, seconds: float) -> dict[str, Any]:
    """One wire game after another. Memory counts once the recorder's history is full."""

    def memory() -> dict[str, int]:
        return {name: one.memory_info().rss for name, one in soaked.processes().items()}

    def play_for(duration: float) -> None:
        end = time.monotonic() + duration
        while time.monotonic() < end:
            soaked.client.wait((answer := soaked.play()).done, "the game", _LONGEST_GAME)
            games.append(answer.result().result.message)
            soaked.truth.take()
            if games[-1]:
                failed_at.append(round(time.monotonic() - watched_from, 1))
                soaked.reset()

    games: list[str] = []
    failed_at: list[float] = []
    soaked.stop()
    soaked.reset()
    stops, latches, cold = len(soaked.stops), len(soaked.latches), memory()
    with stalls() as stalled:
        watched_from = time.monotonic()
        play_for(KEPT)
        began, members, before = time.monotonic(), soaked.processes(), memory()
        play_for(seconds)
    after = memory()
    reasons = max(soaked.stops[stops:], soaked.latches[latches:], [*filter(None, games)], key=len)
    return {
        "calm_s": round(time.monotonic() - began),
        "games": len(games),
        "nuisance_stops": len(reasons),
        "nuisance_reasons": reasons,
        "games_failed_at_s": failed_at,
        "machine_stalls": [
            {"at_s": round(at - watched_from, 1), "core": core, "ms": round(1e3 * length)}
            for at, core, length in stalled
        ],
        "respawned": [name for name, one in members.items() if not one.is_running()],
        "memory_gb": round(sum(after.values()) / 1e9, 3),
        "memory_growth": round(sum(after.values()) / sum(before.values()) - 1, 4),
        "memory_growth_with_warm_up": round(sum(after.values()) / sum(cold.values()) - 1, 4),
        "memory_growth_by_process": {k: round(after[k] / before[k] - 1, 4) for k in after},
    }


def measure(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    """One run."""
    faults = options.only or list(itertools.islice(in_turn(), options.faults))
    with ExitStack() as stack:
        if not options.idle:
            stack.enter_context(busy_cores())
        begin(soaked := SoakedCell(stack, folder))
        found = baselines(soaked)
        note(f"baselines: {json.dumps(found)}")
        result = through_faults(soaked, faults, options.seed)
        if options.minutes:
            note(f"{options.minutes:g} minutes without faults")
            result |= without_faults(soaked, 60 * options.minutes)
        soaked.end()
        result["orphans"] += len(soaked.orphans())
    fired = {"baselines": found, "baselines_caught": sum(map(bool, found.values()))}
    return result | fired | {"under_load": not options.idle, "machine": machine()}


def main() -> None:
    """Run, and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--faults", type=int, default=100, help="how many")
    parser.add_argument("--minutes", type=float, default=10.0, help="without faults, after them")
    parser.add_argument("--only", nargs="+", type=Fault.parse, metavar="PROCESS:KIND[:SIZE]")
    parser.add_argument("--idle", action="store_true", help="add no load")
    parser.add_argument("--seed", type=int, default=0, help="for the moment of each fault")
    parser.add_argument("--keep", type=Path, help="a new folder, for the nodes' logs and bags")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.keep:
            options.keep.mkdir(parents=True)
        result = measure(options, (options.keep or Path(scratch)).absolute())
    if options.json:
        print(json.dumps(result))
    else:
        show({key: value for key, value in result.items() if key != "each_fault"})


if __name__ == "__main__":
    main()
