"""Wall clocks that can be set for single processes. The machine's own is never touched."""

import os
import subprocess
from pathlib import Path

import numpy as np

EVERY_PROCESS = 0
_MOST_PROCESS_IDS = 2**22


class Clocks:
    """For processes that are started with `environment`. It needs a C compiler and glibc 2.30."""

    def __init__(self, folder: Path) -> None:
        library, offsets = folder / "clock.so", folder / "clock.offsets"
        source = Path(__file__).with_suffix(".c")
        compiler = os.environ.get("CC", "cc")
        subprocess.run([compiler, "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
        self._offsets = np.memmap(offsets, np.int64, "w+", shape=_MOST_PROCESS_IDS + 1)
        self.environment = {"LD_PRELOAD": str(library), "HRC_CLOCK_OFFSETS": str(offsets)}

    def jump(self, pid: int, seconds: int) -> None:
        """Set the clock of one process forward by this much, or that of `EVERY_PROCESS`."""
        self._offsets[pid] += seconds
