"""The planner's inner loops are compiled on first use, and kept on disk."""

from pathlib import Path
from typing import cast

import numba

from hrc_cell.compiling import F, compiler

_KERNELS = ("compiling", "convex", "sweep", "search", "pace")
_MATH = {"contract", "nsz"}

compiled = compiler(Path(__file__).parent, only=_KERNELS, nogil=True, fastmath=_MATH, _nrt=True)
"""For a function that Python calls. It runs free of the interpreter's lock."""
lean = compiler(Path(__file__).parent, only=_KERNELS, nogil=True, fastmath=_MATH, _nrt=False)
"""Likewise, for one that makes no array, and so need not count references."""


def part(function: F, *, inline: bool = True) -> F:
    """For a function that only compiled ones call, and that makes no array."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    decorator = numba.njit(error_model="numpy", fastmath=_MATH, forceinline=inline, **options)
    return cast("F", decorator(function))


def large_part(function: F) -> F:
    """Likewise, for one that is not copied into each caller."""
    return part(function, inline=False)
