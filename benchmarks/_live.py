"""What the benchmarks of the live cell share."""

import argparse
import importlib
import json
import os
import platform
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrc_cell.processes import SINGLE_THREADED, end_with_parent


def note(message: str) -> None:
    """Progress goes to standard error."""
    print(message, file=sys.stderr, flush=True)


def machine() -> str:
    """The hardware that the figures are for."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if "model name" in line), "")
    return (
        f"{os.cpu_count()} cores, {model or platform.machine()}, Python {platform.python_version()}"
    )


@contextmanager
def launched(namespace: str, *arguments: str, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """`hrc launch cell`, as a user starts it."""
    command = [sys.executable, "-m", "hrc_cell.cli", "launch", "cell", f"namespace:={namespace}"]
    if not any(argument.startswith("record_to:=") for argument in arguments):
        command.append(f"record_to:={log.parent}")
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, *arguments],
            stdout=output,
            stderr=output,
            preexec_fn=end_with_parent,  # noqa: PLW1509
        )
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()


@contextmanager
def busy_cores() -> Iterator[None]:
    """A spinning process for each core. Like each node, each has its own session."""
    spin = "from hrc_cell.processes import end_with_parent as e\ne()\nwhile True: pass"
    command = [sys.executable, "-c", spin]
    loads = [subprocess.Popen(command, start_new_session=True) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for load in loads:
            load.kill()
            load.wait()


def columns_of(logs: list[Any]) -> dict[str, NDArray[np.float64]]:
    """The rows of StepLog messages, by column."""
    names = logs[0].columns
    rows = np.concatenate([np.asarray(log.values) for log in logs]).reshape(-1, len(names))
    return dict(zip(names, rows.T, strict=True))


def microseconds(seconds: NDArray[np.float64], name: str) -> dict[str, float]:
    """The median, two high percentiles and the worst."""
    shares = {"p50": 50, "p99": 99, "p999": 99.9, "max": 100}
    return {
        f"{name}_{k}_us": round(1e6 * float(np.percentile(seconds, v)), 1)
        for k, v in shares.items()
    }


def show(result: dict[str, Any], indent: str = "") -> None:
    """Print a result for reading."""
    for key, value in result.items():
        if isinstance(value, dict):
            print(f"{indent}{key}:")
            show(value, indent + "  ")
        else:
            print(f"{indent}{key}: {value}")


def run_parts(name: str, parts: Sequence[str], description: str | None) -> None:
    """The whole command of a benchmark whose parts are `_NAME_PART.measure`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--only", nargs="*", choices=parts, default=parts, help="these parts")
    options, result = parser.parse_args(), {}
    os.environ.update(SINGLE_THREADED)
    for part in options.only:
        note(part)
        result |= importlib.import_module(f"_{name}_{part}").measure()
    result["machine"] = machine()
    print(json.dumps(result)) if options.json else show(result)
