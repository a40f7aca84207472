"""What this package's kernels are written with."""

from pathlib import Path
from typing import cast

from numba import njit

from hrc_cell.compiling import F, compiler

compiled = compiler(
    Path(__file__).parent,
    only=("compiling", "course", "kernels", "paper_kernel"),
    error_model="python",
    nogil=True,
    fastmath={"nnan", "nsz"},
)
"""Runs free of the interpreter's lock. The arguments must hold no NaN."""


def inlined(function: F) -> F:
    """Compile as part of each compiled caller."""
    return cast("F", njit(inline="always")(function))
