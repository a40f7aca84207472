"""`hrc sim sweep` on two processes, beside the same command on one."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml

from hrc_cell.resources import shipped_files

SEEDS = 6


def _sweep(study: Path, folder: Path, workers: int) -> tuple[float, str]:
    """The wall time of the whole command, with its imports and plots, and its table."""
    command = [sys.executable, "-m", "hrc_cell.cli", "sim", "sweep", str(study)]
    began = time.perf_counter()
    ended = subprocess.run(
        [*command, "--out", str(folder), "--workers", str(workers)],
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - began
    if ended.returncode:
        raise RuntimeError(ended.stderr)
    return seconds, (folder / "results.csv").read_text()


def measure() -> dict[str, Any]:
    """The shipped sweep's shift, with other seeds. A short run first fills numba's cache."""
    study = yaml.safe_load(shipped_files("studies/sweeps")["scanner_latency"].read_text())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short = {"shift.away": 1, "shift.route": [{"at": [5.4, 1]}, {"at": [4.4, 1]}]}
        warm, timed = folder / "warm.yaml", folder / "timed.yaml"
        warm.write_text(yaml.safe_dump(study | {"fixed": short, "vary": {"sim.seed": [0]}}))
        timed.write_text(yaml.safe_dump(study | {"vary": {"sim.seed": list(range(SEEDS))}}))
        _sweep(warm, folder / "warm", 1)
        one, baseline = _sweep(timed, folder / "one", 1)
        two, table = _sweep(timed, folder / "two", 2)
    return {
        "sweep_speedup": round(one / two, 3),
        "sweep_runs": SEEDS,
        "sweep_one_process_s": round(one, 2),
        "sweep_two_processes_s": round(two, 2),
        "sweep_tables_are_equal": table == baseline,
    }
