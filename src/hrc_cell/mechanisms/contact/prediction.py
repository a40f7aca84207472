"""The smooth part of a step: generalised-alpha on the Lie group, with no contact."""

import math
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from scipy.linalg import lapack

from hrc_cell.mechanisms.contact.constraints import Constraints
from hrc_cell.mechanisms.contact.forces import Dynamics
from hrc_cell.robot.frames import Array

_ITERATIONS, _CHEAP_ITERATIONS = 40, 3


class Smooth(NamedTuple):
    """Where the step would end if nothing touched. `move` is in the Lie algebra at its start."""

    move: Array
    v: Array
    acceleration: Array
    filtered: Array
    """The scheme's own acceleration, which lags the true one."""
    converged: bool
    weight: float = 0.5
    """A correction of the velocity moves the bodies as if it held for this share of the step."""


def coasting(h: float, v: Array) -> Smooth:
    """No prediction at all. With it, the corrections are a step of backward Euler."""
    return Smooth(h * v, v, np.zeros(len(v)), np.zeros(len(v)), True, 1.0)


class Predictor:
    """`spectral_radius` is what a step leaves of a vibration that is far too fast for it."""

    def __init__(
        self, dynamics: Dynamics, constraints: Constraints, spectral_radius: float
    ) -> None:
        self._dynamics, self._constraints = dynamics, constraints
        self._alpha_m = (2 * spectral_radius - 1) / (spectral_radius + 1)
        self._alpha_f = spectral_radius / (spectral_radius + 1)
        self._gamma = 0.5 + self._alpha_f - self._alpha_m
        self._beta = (self._gamma + 0.5) ** 2 / 4

    def start(self, t: float, h: float, q: Array, v: Array) -> Smooth:
        """The accelerations to begin with, for steps of `h`."""
        dynamics = self._dynamics
        force, stiffness, damping = dynamics.applied(t, q, v)
        # What is stiff has its acceleration for a small part of a step only. Taking that at its
        # word would throw the first step far off. The change is of first order, which is allowed.
        matrix = dynamics.mass(q) + h * damping + h**2 / 2 * stiffness
        drift = None
        if self._constraints.bilaterals:
            gradient, _, speed = self._constraints.bilateral(t, q)
            nudge = 1e-3 * h
            ahead = pin.integrate(dynamics.model, q, nudge * v)
            later, _, faster = self._constraints.bilateral(t + nudge, ahead)
            drift = gradient, ((later - gradient) @ v + faster - speed) / nudge
        acceleration = _solved(matrix, force - dynamics.needed(q, v, np.zeros(len(v))), drift)
        return Smooth(np.zeros(len(v)), v, acceleration, acceleration, True)

    def predict(
        self, t: float, h: float, q: Array, v: Array, last: Smooth, tolerance: float
    ) -> Smooth:
        """From `q` and `v`, for the step that ends at `t`. Bilateral speeds are held at zero."""
        dynamics, beta, gamma = self._dynamics, self._beta, self._gamma
        share = (1 - self._alpha_f) / (1 - self._alpha_m)
        lag = (self._alpha_f * last.acceleration - self._alpha_m * last.filtered) / (
            1 - self._alpha_m
        )
        known = h * v + h**2 * ((0.5 - beta) * last.filtered + beta * lag)
        speed = v + h * ((1 - gamma) * last.filtered + gamma * lag)
        by_q, by_v = h**2 * beta * share, h * gamma * share
        acceleration, size, relaxation = last.acceleration, math.inf, 1.0
        for iteration in range(_ITERATIONS):
            at = pin.integrate(dynamics.model, q, known + by_q * acceleration)
            rate = speed + by_v * acceleration
            force, stiffness, damping = dynamics.applied(t, at, rate)
            if iteration >= _CHEAP_ITERATIONS:
                slopes = dynamics.needed_slopes(at, rate, acceleration)
                stiffness, damping = stiffness + slopes[0], damping + slopes[1]
            drift = None
            if self._constraints.bilaterals:
                gradient, _, own = self._constraints.bilateral(t, at)
                drift = gradient, (gradient @ rate + own) / by_v
            matrix = dynamics.mass(at) + by_v * damping + by_q * stiffness
            change = _solved(matrix, force - dynamics.needed(at, rate, acceleration), drift)
            before, size = size, by_v * float(np.abs(change).max())
            if not size < math.inf:
                break
            # Newton's method can jump to and fro across a kink, such as a cable's going slack.
            relaxation = relaxation / 2 if size > 0.9 * before else min(1.0, 1.5 * relaxation)
            acceleration = acceleration + relaxation * change
            if size <= tolerance:
                break
        move, rate = known + by_q * acceleration, speed + by_v * acceleration
        return Smooth(move, rate, acceleration, lag + share * acceleration, bool(size <= tolerance))


def _solved(matrix: Array, force: Array, drift: tuple[Array, Array] | None) -> Array:
    """`matrix x = force + G' y` with `G x + error = 0`, where rows of G may be redundant."""
    if drift is None:
        return np.asarray(lapack.dgesv(matrix, force)[2])
    gradient, error = drift
    solved = lapack.dgesv(matrix, np.column_stack([force, gradient.T]))[2]
    free, yields = solved[:, 0], solved[:, 1:]
    if not np.isfinite(solved).all():
        return np.full(len(force), np.nan)
    reaction = np.linalg.lstsq(gradient @ yields, gradient @ free + error, rcond=1e-12)[0]
    return np.asarray(free - yields @ reaction)
