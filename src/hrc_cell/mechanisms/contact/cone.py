"""The impulses that obey the contact laws, for the velocities `u = A A' impulse + b`.

Each law says that an impulse is its own projection after a step against its velocity: on the half
line for a normal, and for friction on a disc whose radius follows that normal. So the cone is
round, friction opposes the slip, and slipping does not lift a contact as it does in a convex model.

Gauss-Seidel sweeps solve this. Where they crawl (redundant contacts, or a light body between heavy
ones), proximal Newton steps on the same equations take over. Both are judged by one residual.
"""

import math
from pathlib import Path

import numpy as np

from hrc_cell.compiling import compiler
from hrc_cell.robot.frames import Array

KIND, PARENT, FRICTION = 0, 1, 2
"""The columns of `laws`. A friction row's parent is the row of its normal, and comes before it."""
BILATERAL, UNILATERAL, INTERVAL, DISC, DISC_END = range(5)
"""A disc takes two rows."""
_ROUNDS, _SWEEPS, _NEWTON_STEPS = 40, 15, 12
compiled = compiler(Path(__file__).parent, only=["cone"], fastmath={"reassoc", "contract"})


@compiled
def _project(laws: Array, y: Array, normals: Array, out: Array) -> None:
    """`normals` gives the radii, and may be `out` itself."""
    for i in range(len(y)):
        kind = laws[i, KIND]
        if kind <= UNILATERAL:
            out[i] = y[i] if kind == BILATERAL else max(y[i], 0.0)
        elif kind != DISC_END:
            radius = laws[i, FRICTION] * normals[int(laws[i, PARENT])]
            size = abs(y[i]) if kind == INTERVAL else math.sqrt(y[i] ** 2 + y[i + 1] ** 2)
            share = radius / size if size > radius else 1.0
            out[i] = share * y[i]
            if kind == DISC:
                out[i + 1] = share * y[i + 1]


@compiled
def _residual(A: Array, b: Array, laws: Array, w: Array, impulse: Array, u: Array) -> float:
    """The largest violation of a law, as a velocity. Fills in `u`."""
    np.dot(A, np.dot(impulse, A), u)
    y = np.empty(len(b))
    for i in range(len(b)):
        u[i] += b[i]
        y[i] = impulse[i] - u[i] / w[i]
    _project(laws, y, y, y)
    worst = 0.0
    for i in range(len(b)):
        error = abs(y[i] - impulse[i]) * w[i]
        worst = max(worst, error) if error < math.inf else math.inf
    return worst


@compiled
def _sweep(A: Array, b: Array, laws: Array, w: Array, impulse: Array) -> None:
    z = np.dot(impulse, A)
    for _ in range(_SWEEPS):
        for i in range(len(b)):
            kind = laws[i, KIND]
            if kind == DISC_END:
                continue
            j = i + 1 if kind == DISC else i
            first, second = b[i], b[j]
            for k in range(len(z)):
                first += A[i, k] * z[k]
                second += A[j, k] * z[k]
            first, second = impulse[i] - first / w[i], impulse[j] - second / w[j]
            if kind == UNILATERAL:
                first = max(first, 0.0)
            elif kind != BILATERAL:
                radius = laws[i, FRICTION] * impulse[int(laws[i, PARENT])]
                size = math.sqrt(first**2 + second**2) if kind == DISC else abs(first)
                if size > radius:
                    first, second = first * radius / size, second * radius / size
            first, second = first - impulse[i], second - impulse[j] if kind == DISC else 0.0
            impulse[i] += first
            impulse[j] += second
            for k in range(len(z)):
                z[k] += A[i, k] * first + A[j, k] * second


@compiled
def _tangent(A: Array, laws: Array, rho: Array, y: Array, coupled: bool) -> Array:
    """`1 + A' (dP / dy) rho A`. Unless it is `coupled`, the radii count as fixed."""
    rows, size = A.shape
    left, right, used = np.empty((rows, size)), np.empty((rows, size)), 0
    for i in range(rows):
        kind, normal = laws[i, KIND], int(laws[i, PARENT])
        if kind != BILATERAL and y[normal] <= 0:
            continue
        j = i + 1 if kind == DISC else i - 1 if kind == DISC_END else i
        own, other, lift = rho[i], 0.0, 0.0
        radius = laws[i, FRICTION] * y[normal]
        length = abs(y[i]) if i == j else math.sqrt(y[i] ** 2 + y[j] ** 2)
        if kind > UNILATERAL and length > radius:
            scale = 0.0 if i == j else rho[i] * radius / length**3
            own, other = scale * y[j] ** 2, -scale * y[i] * y[j]
            lift = laws[i, FRICTION] * rho[normal] * y[i] / length if coupled else 0.0
        for k in range(size):
            left[used, k] = A[i, k]
            right[used, k] = own * A[i, k] + other * A[j, k] + lift * A[normal, k]
        used += 1
    matrix: Array = np.dot(left[:used].T, right[:used])
    for k in range(size):
        matrix[k, k] += 1.0
    return matrix


@compiled
def _eliminate(matrix: Array, x: Array) -> None:
    """Solve in place, with partial pivoting. What is singular gives NaN, and no exception."""
    size = len(x)
    for i in range(size):
        pivot = i
        for j in range(i + 1, size):
            if abs(matrix[j, i]) > abs(matrix[pivot, i]):
                pivot = j
        x[i], x[pivot] = x[pivot], x[i]
        for k in range(size):
            matrix[i, k], matrix[pivot, k] = matrix[pivot, k], matrix[i, k]
        top = matrix[i, i:]
        for j in range(i + 1, size):
            row, factor = matrix[j, i:], matrix[j, i] / matrix[i, i]
            x[j] -= factor * x[i]
            for k in range(len(row) if factor else 0):
                row[k] -= factor * top[k]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            x[i] -= matrix[i, k] * x[k]
        x[i] /= matrix[i, i]


@compiled
def _step_length(
    laws: Array, rho: Array, y: Array, now: Array, rate: Array, slope: float, curve: float
) -> float:
    """Where the error has no more part along the step, by bisection."""
    trial, low, high, share = np.empty(len(y)), 0.0, 1.0, 1.0
    for _ in range(40):
        for i in range(len(y)):
            trial[i] = y[i] - share * rho[i] * rate[i]
        _project(laws, trial, trial, trial)
        value = slope + share * curve
        for i in range(len(y)):
            value -= rate[i] * (trial[i] - now[i])
        if abs(value) <= -0.1 * slope or (value < 0 and share == 1):
            break
        low, high = (share, high) if value < 0 else (low, share)
        share = (low + high) / 2
    return share


@compiled
def _proximal(
    A: Array, b: Array, laws: Array, w: Array, impulse: Array, stiffness: float, tolerance: float
) -> tuple[float, int]:
    """Solve the problem that a spring ties to `impulse`. Returns the residual and the steps."""
    rows = len(b)
    u, y, rho, start = np.empty(rows), np.empty(rows), np.empty(rows), impulse.copy()
    residual, change = _residual(A, b, laws, w, impulse, u), np.empty(rows)
    for i in range(rows):
        rho[i] = stiffness / w[i]
        y[i] = impulse[i] - rho[i] * u[i]
    z = np.zeros(A.shape[1])
    for steps in range(_NEWTON_STEPS + 1):
        _project(laws, y, impulse, impulse)
        residual = _residual(A, b, laws, w, impulse, u)
        for i in range(rows):
            change[i] = impulse[i] - start[i]
        error, worst = np.dot(change, A), 0.0
        for k in range(len(z)):
            error[k] -= z[k]
        for value in np.dot(A, error):
            worst = max(worst, abs(value))
        if residual <= tolerance or (steps and worst <= 0.5 * residual) or steps == _NEWTON_STEPS:
            break
        direction = error
        for coupled in (True, False):
            direction = error.copy()
            _eliminate(_tangent(A, laws, rho, y, coupled), direction)
            if np.dot(direction, error) > 0:
                break
        rate, slope = np.dot(A, direction), -np.dot(direction, error)
        share = _step_length(laws, rho, y, impulse, rate, slope, np.dot(direction, direction))
        for k in range(len(z)):
            z[k] += share * direction[k]
        for i in range(rows):
            y[i] -= share * rho[i] * rate[i]
    return residual, steps


@compiled
def solve(
    A: Array, b: Array, laws: Array, impulse: Array, tolerance: float
) -> tuple[float, int, int]:
    """Improve `impulse`. Returns the residual, and the counts of sweeps and Newton steps."""
    rows = len(b)
    w, u, largest = np.zeros(rows), np.empty(rows), 1e-30
    for i in range(rows):
        w[i] = np.dot(A[i], A[i])
        if laws[i, KIND] == DISC_END:
            mixed = np.dot(A[i], A[i - 1])
            w[i] = w[i - 1] = (w[i] + w[i - 1]) / 2 + math.hypot((w[i] - w[i - 1]) / 2, mixed)
        largest = max(largest, w[i])
    for i in range(rows):
        w[i] = max(w[i], 1e-14 * largest)
    _project(laws, impulse, impulse, impulse)
    best, trial = _residual(A, b, laws, w, impulse, u), impulse.copy()
    swept, stepped, stiffness, stuck = 0, 0, 100.0, False
    for i in range(rows):  # With no guess, sweeps would leave the load on whatever comes first.
        stuck |= impulse[i] != 0
    for _ in range(_ROUNDS):
        if best <= tolerance:
            break
        if stuck:
            trial = impulse.copy()
            _sweep(A, b, laws, w, trial)
            residual, swept, stuck = _residual(A, b, laws, w, trial, u), swept + _SWEEPS, False
        else:
            residual, steps = _proximal(A, b, laws, w, trial, stiffness, tolerance)
            stuck, stepped = steps == _NEWTON_STEPS, stepped + steps
            stiffness = max(stiffness / 30, 1.0) if stuck else min(stiffness * 10, 1e10)
        if residual < best:
            best = residual
            for i in range(rows):
                impulse[i] = trial[i]
    return best, swept, stepped
