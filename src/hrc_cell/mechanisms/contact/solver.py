"""Time stepping through impacts: nonsmooth generalised-alpha, and Moreau-Jean.

The first is the decoupled scheme of Cosimo, Galvez, Cavalieri, Cardona and Bruls, "A robust
nonsmooth generalized-alpha scheme for flexible systems with impacts". After the smooth prediction
(~) come a correction U of the position and a jump W of the velocity:

    M 2U/h = h (f - M dv~/dt) + G' nu        with the laws on gaps and slips,
    M W    = h (f - M dv~/dt) + G' Lambda    with the laws on speeds, and Newton's on impacts.

Both take f at the corrected state. At rest they are one equation, the static one, so nothing
creeps, however stiff f is. Only a free body's linear velocity is taken half way between the
predicted and the corrected one, since the turning frame of SE(3) would else push what rolls.

A light link that presses hard would swing far without its contacts, and the errors of so wild a
prediction would act as forces. Such a step is taken by backward Euler, with the same statics.
"""

import math

import numpy as np
import pinocchio as pin
from scipy.linalg import lapack

from hrc_cell.errors import HrcError, InputError
from hrc_cell.mechanisms.contact import cone
from hrc_cell.mechanisms.contact.constraints import Constraints, Rows
from hrc_cell.mechanisms.contact.forces import Dynamics, Forces
from hrc_cell.mechanisms.contact.gaps import GAP, NORMAL, POINT
from hrc_cell.mechanisms.contact.prediction import Predictor, Smooth, coasting
from hrc_cell.mechanisms.contact.response import whitened
from hrc_cell.mechanisms.contact.results import Contacts, Step, joined
from hrc_cell.mechanisms.contact.rows import ERROR, closed, rebounds
from hrc_cell.mechanisms.contact.world import World
from hrc_cell.robot.frames import Array

SCHEMES = ("alpha", "moreau")
_ITERATIONS, _MOST_PARTS = 20, 16
_ROUNDING = 1e-12
"""m: no gap is known better."""
_CURVATURE = 0.01
"""m. A last move d leaves an error of d^2 over about this."""
_MOST_SWERVE = 0.5
"""rad: how far from coasting a prediction or a step may end, and still be believed."""


class _DivergedError(HrcError):
    pass


class Solver:
    """Moves a `World` from its start, at rest, by steps of `step` seconds.

    `tolerance` (m/s) bounds the violation of each contact law. Leave the world as it is.
    """

    def __init__(
        self,
        world: World,
        step: float,
        forces: Forces | None = None,
        *,
        scheme: str = "alpha",
        tolerance: float = 1e-10,
        spectral_radius: float = 0.5,
    ) -> None:
        if scheme not in SCHEMES:
            raise InputError(f"There is no scheme '{scheme[:80]}'. Use alpha or moreau.")
        if not (0 < step < math.inf and 0 < tolerance < math.inf and 0 <= spectral_radius < 1):
            raise InputError(
                "Give a step and a tolerance above 0, and a spectral radius in [0, 1)."
            )
        if not world.model.nv:
            raise InputError("Nothing in the world can move. Add a body.")
        self._model, self._step, self._tolerance = world.model, float(step), float(tolerance)
        self._dynamics, self._constraints = Dynamics(world.model, forces), Constraints(world)
        self._predictor = Predictor(self._dynamics, self._constraints, spectral_radius)
        self._advance = self._alpha if scheme == "alpha" else self._moreau
        self._touching = max(tolerance * step, 2 * _ROUNDING)
        if scheme == "moreau":  # Its gaps add up every step's residual, which must not open them.
            self._touching *= 1000
        self._settled = max(100 * tolerance, 1e-10)
        self._halfway, self._turning = np.ones((2, world.model.nv))
        for joint in list(world.model.joints)[1:]:
            if joint.nv == 6:
                linear = slice(joint.idx_v, joint.idx_v + 3)
                self._halfway[linear], self._turning[linear] = 0.5, 0.0
            elif "Prismatic" in joint.shortname():
                self._turning[joint.idx_v] = 0.0
        self.reset(world.start)

    def reset(self, q: Array, v: Array | None = None, t: float = 0.0) -> None:
        """Go on from this state."""
        model = self._model
        q, v = np.array(q, float), np.zeros(model.nv) if v is None else np.array(v, float)
        if (q.shape, v.shape) != ((model.nq,), (model.nv,)) or not np.isfinite([*q, *v, t]).all():
            raise InputError(f"Give {model.nq} finite positions and {model.nv} velocities.")
        self.t, self.q, self.v = t, pin.normalize(model, q), v
        if lapack.dpotrf(self._dynamics.mass(self.q))[1]:
            raise InputError("A joint moves no mass, or no inertia. Give each body both.")
        self._began, self._steps, self._h = t, 0, self._step
        self._constraints.forget()
        self._smooth: Smooth | None = self._predictor.start(t, self._h, self.q, v)
        self._shift = np.zeros(model.nv)

    def step(self) -> Step:
        """Advance once, in shorter parts if need be. See `Step.converged`."""
        self._steps, self._sweeps, self._newton_steps = self._steps + 1, 0, 0
        parts = self._reach(self._began + self._steps * self._step, self._step)
        return parts[0] if len(parts) == 1 else joined(parts)

    def run(self, seconds: float) -> list[Step]:
        """The steps of that much more time."""
        return [self.step() for _ in range(round(seconds / self._step))]

    def _reach(self, t: float, h: float) -> list[Step]:
        if h != self._h:
            self._h, self._smooth = h, None
        self._residual, self._converged = 0.0, True
        self._constraints.begin(self.q, self.v)
        try:
            q, v, rows, gaps, impulse = self._advance(t)
            self._converged &= self._is_gentle(pin.difference(self._model, self.q, q))
        except _DivergedError:
            if not self._divisible:
                raise
            self._converged = False
            self._constraints.forget()
        if self._divisible and not self._converged:
            return self._reach(t - h / 2, h / 2) + self._reach(t, h / 2)
        self._require_finite(float(v @ v))
        self.t, self.q, self.v = t, pin.normalize(self._model, q), v
        return [self._result(rows, gaps, impulse)]

    @property
    def _divisible(self) -> bool:
        return self._h > self._step / _MOST_PARTS

    def _is_gentle(self, move: Array) -> bool:
        return bool(np.abs(self._turning * (move - self._h * self.v)).max() <= _MOST_SWERVE)

    def _require_finite(self, total: float) -> None:
        if not abs(total) < 1e100:
            raise _DivergedError(
                f"The motion has grown without bound after {self.t:g} s. "
                "Take a shorter step, and see that nothing is jammed."
            )

    def _alpha(self, t: float) -> tuple[Array, Array, Rows, Array, Array]:
        smooth = self._predict(t)
        q, shift, rows, gaps, impulse, mass = self._correct(t, smooth)
        self._shift = shift if impulse.any() else np.zeros(len(shift))
        if self._smooth and not (len(gaps) or shift.any()):
            return q, smooth.v, rows, gaps, impulse
        v, excess, _, damping = self._unbalanced(t, q, smooth, shift, mass)
        speeds = rows.gradient @ v + rebounds(rows.laws, gaps, impulse, self._touching)
        v += self._solve(mass, self._h * damping, excess, rows, speeds, impulse, self._tolerance)
        return q, v, rows, gaps, impulse

    def _predict(self, t: float) -> Smooth:
        """Leaves `_smooth` for the next step, or None, and `_shift` as the correction's guess."""
        h, q, v = self._h, self.q, self.v
        last = self._smooth or self._predictor.start(self.t, h, q, v)
        smooth = self._predictor.predict(t, h, q, v, last, self._settled)
        gentle = self._is_gentle(smooth.move)
        if gentle and smooth.converged:
            if self._smooth is None and self._shift.any():  # The last one is of another step.
                self._shift = h * v - smooth.move
            self._smooth = smooth
            return smooth
        if gentle and self._divisible:
            raise _DivergedError
        self._smooth, self._shift = None, np.zeros(len(v))
        return coasting(h, v)

    def _correct(self, t: float, smooth: Smooth) -> tuple[Array, Array, Rows, Array, Array, Array]:
        """The position correction. It begins with the last step's, which is right at rest."""
        model, h, shift, span = self._model, self._h, self._shift, smooth.weight * self._h
        q, last = pin.integrate(model, self.q, smooth.move + shift), np.zeros(model.nv)
        relaxation = 1.0
        for iteration in range(_ITERATIONS):
            rows, mass = self._constraints.at(t, q, iteration > 3), self._dynamics.mass(q)
            impulse, gaps = self._constraints.guess(rows), rows.laws[:, ERROR]
            if self._smooth and not (len(gaps) or shift.any()):
                break
            self._converged = True
            _, excess, stiffness, damping = self._unbalanced(t, q, smooth, shift, mass)
            springs, tolerance = h * (damping + span * stiffness), self._touching / h
            move = span * self._solve(mass, springs, excess, rows, gaps / span, impulse, tolerance)
            self._require_finite(size := float(np.abs(move).max()))
            done = size <= math.sqrt(_CURVATURE * self._touching)
            if iteration >= 3 and not done:  # Aitken's relaxation, against going to and fro
                turn = move - last
                relaxation = min(max(-relaxation * float(last @ turn / (turn @ turn)), 0.05), 1.0)
            last, move = move, move if done else relaxation * move
            q, gaps = pin.integrate(model, q, move), gaps + rows.gradient @ move
            shift = pin.difference(model, self.q, q) - smooth.move
            if done or (iteration >= 3 and self._residual > tolerance):
                break
            self._constraints.keep(rows, impulse)
        else:
            self._converged = False
        return q, shift, rows, gaps, impulse, mass

    def _unbalanced(
        self, t: float, q: Array, smooth: Smooth, shift: Array, mass: Array
    ) -> tuple[Array, Array, Array, Array]:
        """The velocity that a correction implies, the impulse left over, and the tangents."""
        h, jump = self._h, shift / (smooth.weight * self._h)
        force, stiffness, damping = self._dynamics.applied(t, q, smooth.v + jump)
        needed = self._dynamics.needed(q, smooth.v + self._halfway * jump, smooth.acceleration)
        return smooth.v + jump, h * (force - needed) - mass @ jump, stiffness, damping

    def _moreau(self, t: float) -> tuple[Array, Array, Rows, Array, Array]:
        """The theta method with theta = 1/2. Its laws hold for speeds alone, so gaps drift."""
        model, h, v = self._model, self._h, self.v
        # The new velocity is in the bodies' frames at the end, so the laws are set up there.
        ahead, jump = pin.integrate(model, self.q, h * v), np.zeros(model.nv)
        rows, mass = self._constraints.at(t, ahead), self._dynamics.mass(ahead)
        impulse, gaps = self._constraints.guess(rows), rows.laws[:, ERROR]
        bounce = rebounds(rows.laws, gaps, 0 * impulse, self._touching)
        for _ in range(_ITERATIONS):
            mean, self._converged, self._residual = (self.v + v) / 2, True, 0.0
            middle = pin.integrate(model, self.q, h / 2 * mean)
            force, stiffness, damping = self._dynamics.applied(t - h / 2, middle, mean)
            excess = h * (
                force
                - self._dynamics.needed(middle, mean - (1 - self._halfway) * jump, (v - self.v) / h)
            )
            springs, speeds = h / 2 * damping + h**2 / 4 * stiffness, rows.gradient @ v + bounce
            change = self._solve(mass, springs, excess, rows, speeds, impulse, self._tolerance)
            v, jump = v + change, lapack.dgesv(mass + springs, impulse @ rows.gradient)[2]
            if np.abs(change).max() <= self._settled:
                break
        else:
            self._converged = False
        return pin.integrate(model, self.q, h / 2 * (self.v + v)), v, rows, gaps, impulse

    def _solve(
        self,
        mass: Array,
        springs: Array,
        excess: Array,
        rows: Rows,
        speeds: Array,
        impulse: Array,
        tolerance: float,
    ) -> Array:
        """`(mass + springs) x = excess + G' impulse`, with the laws on `speeds + G x`."""
        root, free, A, b = whitened(mass, springs, excess, rows.gradient, speeds)
        if not math.isfinite(free[-1]):  # Springs that push away are left to the iteration.
            self._require_finite(excess.sum() + springs.sum())
            values, vectors = np.linalg.eigh((springs + springs.T) / 2)
            springs = (vectors * np.maximum(values, 0)) @ vectors.T
            root, free, A, b = whitened(mass, springs, excess, rows.gradient, speeds)
        if len(b):
            self._residual, sweeps, steps = cone.solve(A, b, rows.laws, impulse, tolerance)
            self._sweeps, self._newton_steps = self._sweeps + sweeps, self._newton_steps + steps
            self._converged &= self._residual <= tolerance
            free += impulse @ A
        return root @ free

    def _result(self, rows: Rows, gaps: Array, impulse: Array) -> Step:
        constraints, first, held = self._constraints, rows.first, self._constraints.bilaterals
        wrenches, forces = constraints.keep(rows, impulse) / self._h, impulse[:first] / self._h
        looped, pairs = held - len(constraints.geared), constraints.detector.pairs
        solids, table, deepest = closed(
            rows.laws, first, gaps, rows.found, wrenches, pairs, self._touching
        )
        points, normals = table[:, POINT : POINT + 3], table[:, NORMAL : NORMAL + 3]
        return Step(
            self.t,
            self.q.copy(),
            self.v.copy(),
            self._converged,
            self._residual,
            self._sweeps,
            self._newton_steps,
            deepest,
            Contacts(solids, points, normals, table[:, GAP], table[:, -6:-3], table[:, -3:]),
            forces[held:] @ rows.gradient[held:first],
            forces[looped:held] @ constraints.geared,
            forces[:looped].reshape(-1, 3),
        )
