"""How the bodies answer an impulse, once the constraints have added theirs."""

import math
from pathlib import Path

import numpy as np

from hrc_cell.compiling import compiler
from hrc_cell.robot.frames import Array

compiled = compiler(Path(__file__).parent, only=["response"], fastmath={"reassoc", "contract"})


@compiled
def _inverse_root(mass: Array, springs: Array) -> Array:
    """The inverse of Cholesky's upper factor of their sum; NaN unless that is positive definite."""
    size = len(mass)
    lower, root = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            rest = mass[i, j] + (springs[i, j] + springs[j, i]) / 2
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = rest / lower[j, j]
            else:
                lower[i, i] = math.sqrt(rest) if rest > 0 else math.nan
        for j in range(i + 1):
            rest = 1.0 if j == i else 0.0
            for k in range(i):
                rest -= lower[i, k] * root[j, k]
            root[j, i] = rest / lower[i, i]
    return root


@compiled
def whitened(
    mass: Array, springs: Array, excess: Array, gradient: Array, speeds: Array
) -> tuple[Array, Array, Array, Array]:
    """`root`, `free`, and `A` and `b` as `cone` takes them.

    The velocities change by `root (free + A' impulse)`.
    """
    root = _inverse_root(mass, springs)
    free, A = np.dot(excess, root), np.dot(gradient, root)
    b = np.dot(A, free)
    for i in range(len(b)):
        b[i] += speeds[i]
    return root, free, A, b
