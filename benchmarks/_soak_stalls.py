"""The baseline for nuisance stops: when the machine ran nothing at all, as a virtual one may."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hrc_cell import processes

_PERIOD, _STALL = 0.01, 0.04


@contextmanager
def stalls() -> Iterator[list[tuple[float, int, float]]]:
    """Afterwards the list holds the monotonic time, core and length of each stall."""
    found: list[tuple[float, int, float]] = []
    watchers = {
        core: subprocess.Popen([sys.executable, __file__, str(core)], stdout=subprocess.PIPE)
        for core in os.sched_getaffinity(0)
    }
    try:
        yield found
    finally:
        for core, watcher in watchers.items():
            watcher.kill()
            for line in watcher.communicate()[0].splitlines():
                at, length = map(float, line.split())
                found.append((at, core, length))
        found.sort()


def _watch(core: int) -> None:
    """An empty loop that no process of the cell can hold up, since it ranks above them all."""
    processes.end_with_parent()
    os.sched_setaffinity(0, {core})
    processes.stay_in_memory()
    allowed = processes.go_realtime(processes.SIMULATOR_PRIORITY + 1)
    while allowed:
        before = time.monotonic()
        time.sleep(_PERIOD)
        if (gap := time.monotonic() - before) > _STALL:
            print(before, gap, flush=True)


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
