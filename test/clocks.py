"""The soak benchmark's clocks, which can be set for the processes of one test."""

import os
import shutil
from pathlib import Path

import pytest

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    from _soak_clock import EVERY_PROCESS, Clocks


def settable_clock(folder):
    """What to add to an environment, and a function that sets that clock forward by seconds."""
    if not shutil.which(os.environ.get("CC", "cc")):
        pytest.skip("needs a C compiler")
    clocks = Clocks(folder)
    return clocks.environment, lambda seconds: clocks.jump(EVERY_PROCESS, seconds)
