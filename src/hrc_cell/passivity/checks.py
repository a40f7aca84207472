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


def matrix(name: str, given: ArrayLike, rows: int, columns: int | None = None) -> Array:
    """A copy. A vector will do for one column."""
    made = numbers(name, given)
    made = made.reshape(-1, 1) if made.ndim < 2 else made
    fits = made.ndim == 2 and len(made) == rows and columns in {None, made.shape[1]}
    if not fits or not 0 < made.shape[1] <= MOST_AXES:
        wanted = f"{rows} rows and {columns or f'1 to {MOST_AXES}'} columns"
        raise InputError(f"{name} must have {wanted}, not the shape {np.shape(given)}.")
    return made


def symmetric(name: str, square: Array, sign: int = 1) -> Array:
    """With a `sign` of -1, skew-symmetric. What rounding has spoilt is mended."""
    if np.abs(square - sign * square.T).max() > 1e-9 * np.abs(square).max():
        kind = "symmetric" if sign > 0 else "skew-symmetric, or it makes energy"
        raise InputError(f"{name} must be {kind}.")
    return (square + sign * square.T) / 2


def one_of(name: str, given: str, choices: tuple[str, ...]) -> int:
    """Its index."""
    if given not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {given!r:.60}.")
    return choices.index(given)
