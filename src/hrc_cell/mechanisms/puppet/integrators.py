"""Each yields the state at every multiple of `dt`, without end, and may stop at a runaway."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array

Rate = Callable[[float, Array], Array]
MAX_SPEED = 1e4
"""rad/s or m/s. A joint that is faster has run away."""
MAX_INNER_STEPS = 1_000_000
_TOLERANCE = 1e-10


def has_run_away(state: Array) -> bool:
    """Also if a rate is not finite."""
    return not np.abs(state[len(state) // 2 : -1]).max() <= MAX_SPEED


def euler(rate: Rate, state: Array, dt: float) -> Iterator[Array]:
    """Of first order: the book's EulerStep."""
    while True:
        yield (state := state + dt * rate(0.0, state))


def rk4(rate: Rate, state: Array, dt: float) -> Iterator[Array]:
    """The classical Runge-Kutta method, of fourth order."""
    while True:
        first = rate(0.0, state)
        second = rate(0.0, state + dt / 2 * first)
        third = rate(0.0, state + dt / 2 * second)
        fourth = rate(0.0, state + dt * third)
        yield (state := state + dt / 6 * (first + 2 * (second + third) + fourth))


def adaptive(rate: Rate, state: Array, dt: float) -> Iterator[Array]:
    """LSODA, which chooses its own steps, and turns implicit where the motion is stiff."""
    from scipy.integrate import LSODA

    solver = LSODA(rate, 0.0, state, 2 * dt * MAX_INNER_STEPS, rtol=_TOLERANCE, atol=_TOLERANCE)
    steps = 0
    for row in count(1):
        if solver.t < row * dt:
            while solver.t < row * dt:
                solver.step()
                if solver.status == "failed" or has_run_away(solver.y):
                    return
                if (steps := steps + 1) > MAX_INNER_STEPS:
                    raise RefusedError(
                        f"the adaptive integrator has taken its limit of {MAX_INNER_STEPS} steps "
                        f"by {solver.t:.3g} s. Simulate a shorter time, or a softer spring."
                    )
            between = solver.dense_output()
        yield between(row * dt)


INTEGRATORS = {"euler": euler, "rk4": rk4, "adaptive": adaptive}
