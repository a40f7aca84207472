"""A whole run, with an account of its energy that tells motion from the integrator's error."""

import math
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import HrcError, InputError
from hrc_cell.mechanisms.puppet.chain import Chain, checked_chain, numbers
from hrc_cell.mechanisms.puppet.dynamics import Dynamics, Loads, checked_loads
from hrc_cell.mechanisms.puppet.integrators import INTEGRATORS, MAX_SPEED, has_run_away
from hrc_cell.robot.frames import Array

MAX_STEPS = 1_000_000
MOST_ERROR = 100.0
"""Times the energy in play. A run whose account is out by more has diverged."""
_LEAST_ENERGY = 1e-6
"""J. A chain at rest has less in play, and its errors are only rounding."""


class DivergedError(HrcError):
    """The simulation blew up. `thetamat` and `dthetamat` have the rows until then."""

    thetamat: Array
    dthetamat: Array


@dataclass(frozen=True, eq=False)
class Run:
    """A row for each step, the initial state first."""

    dt: float
    states: Array
    energies: Array
    """J: kinetic, of height, and in the spring."""
    divergence: str = ""
    """If it ended early: when, why, and what helps."""

    @property
    def times(self) -> Array:
        """S."""
        return self.dt * np.arange(len(self.states), dtype=float)

    @property
    def positions(self) -> Array:
        """Rad or m, never wrapped."""
        return self.states[:, : self.states.shape[1] // 2]

    @property
    def rates(self) -> Array:
        """rad/s or m/s."""
        return self.states[:, self.states.shape[1] // 2 : -1]

    @property
    def expected(self) -> Array:
        """J: the total energy at the start, less what the damping has taken since."""
        return np.asarray(self.energies[0].sum() - self.states[:, -1])

    @property
    def errors(self) -> Array:
        """J that the integrator has made."""
        return np.asarray(self.energies.sum(axis=1) - self.expected)

    @property
    def in_play(self) -> float:
        """J: the most that motion and spring should hold together. No datum of height alters it."""
        held = self.expected - self.energies[:, 1]
        # Euler's first step gains speed before anything has fallen.
        return float(max(held.max(), self.energies[:2, 0].max(), _LEAST_ENERGY))

    @property
    def energy_error(self) -> float:
        """The largest of `errors`, as a share of `in_play`."""
        return float(np.abs(self.errors).max()) / self.in_play


def puppet(  # noqa: PLR0913, PLR0917 (the arguments are the assignment's)
    thetalist: ArrayLike,
    dthetalist: ArrayLike,
    g: ArrayLike,
    Mlist: ArrayLike,
    Slist: ArrayLike,
    Glist: ArrayLike,
    t: float,
    dt: float,
    damping: float,
    stiffness: float,
    springPos: ArrayLike,
    restLength: float,
    *,
    integrator: str = "euler",
) -> tuple[Array, Array]:
    """Simulate a serial chain whose tool hangs on a spring.

    Args:
        thetalist: The n joints' positions at the start, in rad or m.
        dthetalist: Their rates.
        g: Gravity in the base's frame {s}, in m/s^2, such as (0, 0, -9.81).
        Mlist: n + 1 transforms at home: each link's frame in the one before, and then {b}.
        Slist: 6 x n: the joints' screw axes in {s} at home, the angular part first.
        Glist: The n links' 6 x 6 spatial inertias, the rotational part first.
        t: s to simulate. What is left over after the last whole step is dropped.
        dt: s from one row to the next.
        damping: N m s/rad (or N s/m) at each joint. It may be negative.
        stiffness: N/m.
        springPos: The spring's fixed end in {s}, in m. The other is at the origin of {b}.
        restLength: m. A shorter spring pushes.
        integrator: euler, rk4 or adaptive.

    Returns:
        `thetamat` and `dthetamat`, with a row for the start and one for each step.

    Raises:
        InputError: An argument is wrong.
        DivergedError: The simulation blew up.
        RefusedError: The adaptive integrator would need too many steps.
    """
    chain = checked_chain(Mlist, Slist, Glist)
    loads = checked_loads(g, damping, stiffness, springPos, restLength)
    shape = (chain.Slist.shape[1],)
    start = numbers("thetalist", thetalist, shape), numbers("dthetalist", dthetalist, shape)
    run = simulate(chain, loads, start, t, dt, integrator)
    if run.divergence:
        error = DivergedError(run.divergence)
        error.thetamat, error.dthetamat = run.positions.copy(), run.rates.copy()
        raise error
    return run.positions.copy(), run.rates.copy()


def step_count(duration: float, dt: float) -> int:
    """The whole steps that fit in."""
    duration, dt = float(numbers("the duration", duration, ())), float(numbers("dt", dt, ()))
    if not 0 < dt <= duration * (1 + 1e-12):
        raise InputError(
            f"dt is {dt:g} s and the duration {duration:g} s. Give a dt above 0, and a duration "
            "of one step or more."
        )
    if duration / dt > MAX_STEPS + 0.5:
        raise InputError(
            f"{duration:g} s in steps of {dt:g} s is over the limit of {MAX_STEPS} steps. "
            "Give a shorter duration or a longer dt."
        )
    return math.floor(duration / dt + 1e-6)


def simulate(
    chain: Chain,
    loads: Loads,
    start: tuple[Array, Array],
    duration: float,
    dt: float,
    integrator: str,
) -> Run:
    """From these positions and rates. A run that diverges keeps the rows until then."""
    if integrator not in INTEGRATORS:
        raise InputError(f"there is no integrator '{integrator}'. Give {', '.join(INTEGRATORS)}.")
    steps, dynamics = step_count(duration, dt), Dynamics(chain, loads)
    dt = float(numbers("dt", dt, ()))
    require_inertia(dynamics, start[0])
    states, rows = np.empty((steps + 1, 2 * dynamics.count + 1)), 1
    states[0] = *start[0], *start[1], 0.0
    if has_run_away(states[0]):
        raise InputError(f"a joint starts faster than {MAX_SPEED:g} rad/s or m/s. Give less.")
    with np.errstate(all="ignore"):
        for state in islice(INTEGRATORS[integrator](dynamics.rate, states[0].copy(), dt), steps):
            if has_run_away(state):
                break
            states[rows], rows = state, rows + 1
    run = Run(dt, states[:rows], np.array([dynamics.energies(state) for state in states[:rows]]))
    if (wrong := np.flatnonzero(np.abs(run.errors) > MOST_ERROR * run.in_play)).size:
        rows = int(wrong[0])
        why = f"the integrator has made over {MOST_ERROR:g} times the energy in play"
    elif rows <= steps:
        why = f"a joint's speed has passed {MAX_SPEED:g} rad/s or m/s"
    else:
        return run
    words = f"the simulation diverged at {rows * dt:.6g} s, in step {rows}: {why}. "
    words += _advice(dynamics, run.positions[:rows], dt, integrator)
    return replace(run, states=states[:rows], energies=run.energies[:rows], divergence=words)


def require_inertia(dynamics: Dynamics, q: Array) -> None:
    """Refuse a chain that some torque would accelerate without bound."""
    least, *_, most = np.linalg.eigvalsh(dynamics.inertia(q))[[0, -1]]
    if not least > 1e-13 * most:
        raise InputError(
            "some motion of the joints moves no mass, so its acceleration has no value. "
            "Give each link a mass and a rotational inertia."
        )


def _advice(dynamics: Dynamics, positions: Array, dt: float, integrator: str) -> str:
    damping = dynamics.loads.damping
    if damping < 0:
        return "Negative damping feeds energy in without bound: give less, or a shorter duration."
    if integrator == "adaptive":
        return "Give a softer spring, less gravity or a shorter duration."
    some = positions[:: 1 + len(positions) // 100]
    lightest = min(np.linalg.eigvalsh(dynamics.inertia(q))[0] for q in some)
    # A step is stable for the fastest decay, B / lightest, only within the method's own bound.
    if damping * dt > (bound := {"euler": 2.0, "rk4": 2.785}[integrator] * lightest):
        return (
            f"With this damping, {integrator} is unstable for a dt above {bound / damping:.2g} s. "
            "Give a shorter one, or the integrator 'adaptive'."
        )
    return "Give a shorter dt, or the integrator 'adaptive'."
