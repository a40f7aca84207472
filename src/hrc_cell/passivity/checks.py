"""What users give to the blocks is checked here, before any state changes."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array

MOST_AXES = 1024
"""Of a port, and of a state."""


def numbers(name: str, given: ArrayLike) -> Array:
    """A copy, of any shape."""
    try:
        kind = np.asarray(given).dtype.kind
    except ValueError:
        kind = "O"
    if kind not in "iuf":
        raise InputError(f"{name} must be real numbers, not {given!r:.60}.")
    made = np.array(given, float, order="C")
    if not np.isfinite(made).all():
        raise InputError(f"{name} must be finite, but holds NaN or infinity.")
    return made


def vector(name: str, given: ArrayLike, size: int | None = None) -> Array:
    """A copy. One number will do for a vector of one."""
    made = np.atleast_1d(numbers(name, given))
    if made.ndim != 1 or not 0 < len(made) <= MOST_AXES or size not in {None, len(made)}:
        wanted = size or f"1 to {MOST_AXES}"
        raise InputError(f"{name} must be a vector of length {wanted}, not of shape {made.shape}.")
    return made


def positive(name: str, given: float, *, or_zero: bool = False) -> float:
    """One finite number."""
    number: object = given
    if not (
        isinstance(number, Real) and math.isfinite(given) and given >= 0 and (given or or_zero)
    ):
        least = "0 or more" if or_zero else "above 0"
        raise InputError(f"{name} must be a finite number, {least}, not {given!r:.60}.")
    return float(given)


def whole(name: str, given: int, least: int, most: int) -> int:
    """One whole number."""
    number: object = given
    if not (isinstance(number, Integral) and least <= given <= most):
        raise InputError(f"{name} must be a whole number, {least} to {most}, not {given!r:.60}.")
    return int(given)
