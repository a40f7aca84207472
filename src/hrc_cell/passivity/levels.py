"""Borghesan's Algorithm 2: a step lands on the level of energy that the power balance asks for.

A forward Euler step gives a trial state, which is then moved along a flux line onto that level.
Where no such state exists (a fault), the step is taken anyway. What the state then holds beyond
the balance is written to `owed`, the thesis's bookkeeping variable, and later steps pay it back.
"""

import math

from hrc_cell.passivity.compiling import Record, Records, compiled, layout, part
from hrc_cell.robot.frames import Array

UPDATES = ("approximate", "bisection", "euler")
LEAPS = ("euler", "symmetric")
RECOVERY = 0.3
"""The thesis's alpha: the share of what is owed that one step pays back."""
BOOK = layout("update leap recovery energy owed faults")
"""`update` and `leap` are indices. `energy` is that of the state, above the least possible."""
DEADLOCK, LEAP = -1.0, -2.0
_BISECTION, _EULER, _SYMMETRIC = 1, 2, 1
_NEGLIGIBLE = 1e-6
"""Of the trial state's energy. From less, the levels would take several steps to get going."""
_GRADIENT, _TRIAL, _MODES = range(3)
WORK_ROWS = 3

Linear = tuple[Array, Array, Array, Array, Array]
"""For H = x Q x / 2: Q, J - R, G, Q's eigenvalues, and its eigenvectors as rows."""


@compiled
def next_level(energy: float, balance: float, trial: float, owed: float, recovery: float) -> float:
    """The energy to land on, or a fault: `DEADLOCK` or `LEAP`, which are below zero."""
    if energy <= _NEGLIGIBLE * trial:
        return DEADLOCK
    if balance < 0 or trial <= 0:
        return LEAP
    # The thesis pays in full or not at all, and so never pays a debt that is large for the state.
    return balance - recovery * min(max(owed, -balance), balance)


@part
def settle(book: Record, balance: float, energy: float) -> None:
    """Equations 4.12 and 4.13. On every step, so that rounding is paid back too."""
    book.owed += energy - balance
    book.energy = energy


@part
def unilateral_step(
    book: Record, stiffness: float, squeeze: float, flow: float, gap: float, dt: float
) -> float:
    """The next compression of a spring that only pushes. A `gap` above 0 resets it."""
    balance = book.energy + dt * stiffness * squeeze * flow
    squeeze = 0.0 if gap > 0 else max(squeeze + dt * flow, 0.0)
    level = next_level(book.energy, balance, stiffness * squeeze**2 / 2, book.owed, book.recovery)
    if level >= 0:
        squeeze = math.sqrt(2 * level / stiffness)
    elif book.energy > 0 or squeeze > 0:
        book.faults += 1
    settle(book, balance, stiffness * squeeze**2 / 2)
    return squeeze


@part
def _row_times(matrix: Array, row: int, vector: Array) -> float:
    total = 0.0
    for column in range(len(vector)):
        total += matrix[row, column] * vector[column]
    return total


@part
def _energy(Q: Array, x: Array) -> float:
    total = 0.0
    for row in range(len(x)):
        total += x[row] * _row_times(Q, row, x)
    return total / 2


@part
def _energy_along(rates: Array, modes: Array, s: float) -> float:
    total = 0.0
    for mode in range(len(modes)):
        if modes[mode] != 0:
            total += rates[mode] * modes[mode] ** 2 * math.exp(2 * rates[mode] * s)
    return total / 2


@part
def _along_flux_line(model: Linear, work: Array, ratio: float, level: float, x: Array) -> None:
    """Bisect x(s) = exp(Q s) trial, on which the energy is to change by `ratio`."""
    rates, vectors, modes = model[3], model[4], work[_MODES]
    for mode in range(len(x)):
        modes[mode] = _row_times(vectors, mode, work[_TRIAL])
    # The energy grows no faster than its fastest mode, and no more slowly than its slowest.
    ends = math.log(ratio) / (2 * rates[0]), math.log(ratio) / (2 * rates[-1])
    low, high = min(ends), max(ends)
    for _ in range(200):
        middle = (low + high) / 2
        if not low < middle < high or (high - low) * rates[-1] < 1e-16:
            break
        if _energy_along(rates, modes, middle) > level:
            high = middle
        else:
            low = middle
    x[:] = 0.0
    for mode in range(len(x)):
        if modes[mode] != 0:
            amount = modes[mode] * math.exp(rates[mode] * low)
            for row in range(len(x)):
                x[row] += vectors[mode, row] * amount


@part
def linear_step(book: Record, model: Linear, x: Array, u: Array, dt: float, work: Array) -> None:
    """Advance `x`. `work` has `WORK_ROWS` rows as long as `x`, and keeps nothing."""
    Q, structure, G = model[:3]
    gradient, trial, balance = work[_GRADIENT], work[_TRIAL], book.energy
    for row in range(len(x)):
        gradient[row] = _row_times(Q, row, x)
    power = 0.0
    for row in range(len(x)):
        rate = _row_times(structure, row, gradient) + _row_times(G, row, u)
        trial[row] = x[row] + dt * rate
        power += gradient[row] * rate
    balance += dt * power
    found = _energy(Q, trial)
    level = next_level(book.energy, balance, found, book.owed, book.recovery)
    if book.update == _EULER:
        level = DEADLOCK
    elif level < 0 and (found > 0 or book.energy > 0):
        book.faults += 1
    if level > 0 and book.update == _BISECTION:
        _along_flux_line(model, work, level / found, level, x)
    else:
        mirrored = level == LEAP and book.leap == _SYMMETRIC
        scale = math.sqrt(level / found) if level >= 0 else 1.0
        for row in range(len(x)):
            x[row] = -x[row] if mirrored else scale * trial[row]
    settle(book, balance, _energy(Q, x))


@compiled
def linear_run(
    books: Records, model: Linear, inputs: Array, dt: float, work: Array, states: Array
) -> None:
    """One step for each row of `inputs`, from the first row of `states` into the others."""
    for step in range(len(inputs)):
        for row in range(states.shape[1]):
            states[step + 1, row] = states[step, row]
        linear_step(books[0], model, states[step + 1], inputs[step], dt, work)


@compiled
def unilateral_run(
    books: Records, stiffness: float, squeeze: float, flow: float, gap: float, dt: float
) -> float:
    """`unilateral_step`, for Python."""
    return unilateral_step(books[0], stiffness, squeeze, flow, gap, dt)
