"""A small dense quadratic programme, as Lawson and Hanson's least-distance problem."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from hrc_cell.robot.frames import Array


def minimise(hessian: Array, gradient: Array, rows: Array, least: Array) -> Array | None:
    """The x with the least x'Hx/2 + g'x and `rows @ x >= least`, or None if none is found."""
    factor, failed = lapack.dpotrf(hessian, lower=True)
    if failed:
        return None
    inverse = np.asarray(lapack.dtrtri(factor, lower=True)[0], float)
    free: Array = -(inverse @ gradient) @ inverse
    short = least - rows @ free
    if short.max() <= 0:
        return free
    # With x = free + inverse' z, it is the shortest z that satisfies the constraints.
    normals = inverse @ rows.T
    lengths = np.sqrt(np.einsum("ij,ij->j", normals, normals)) + 1e-300
    scale = (short / lengths).max()
    system = np.vstack([normals, short / scale]) / lengths
    system /= np.hypot(1.0, system[-1])
    wanted = np.zeros(len(system))
    wanted[-1] = 1.0
    try:
        residual = system @ nnls(system, wanted, maxiter=10 * len(system))[0] - wanted
    except (RuntimeError, ValueError):  # It cycles, or a number is not finite.
        return None
    if residual[-1] > -1e-13:
        return None
    return np.asarray(free - scale * (residual[:-1] / residual[-1]) @ inverse)
