"""Trying a posture in the nonsmooth solver: rigid contacts, exact friction and a free base."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from hrc_cell.mechanisms.contact import Load, Servo, Solver, Surface, World
from hrc_cell.mechanisms.lean.scene import GRAVITY, Scene
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import Inertial, Tree

STEP, SECONDS = 0.02, 1.0
MOST_DRIFT = 1e-3
"""m"""
_STIFFNESS, _DAMPING = 30.0, 3.0
"""Of each joint's servo, in its effort limits for each rad, and for each rad/s."""
_TOLERANCE = 1e-7
"""m/s"""


class Hold(NamedTuple):
    """What became of a posture that was let go at rest."""

    drift: float
    """m: the furthest that a joint has been from where it began."""
    penetration: float
    torque_share: float
    """The most that a servo has used of its limit."""
    converged: bool

    @property
    def held(self) -> bool:
        """Whether the robot has stayed, within its strength."""
        return self.converged and self.drift <= MOST_DRIFT and self.torque_share <= 1


def _as_weighed(scene: Scene) -> Tree:
    """A link with no <inertial> weighs nothing in a plan, but the solver would guess its mass."""
    mass = 1e-6 * scene.weight / GRAVITY
    speck = Inertial(mass, np.zeros(3), 1e-2 * mass * np.eye(3))
    links = {n: replace(one, inertial=one.inertial or speck) for n, one in scene.tree.links.items()}
    return replace(scene.tree, links=links)


class Holder:
    """Each joint has a servo about the posture, with the verifier's torque as its feedforward.

    The solver is told of no contact: it finds them, and their forces, from the shapes.
    """

    def __init__(self, scene: Scene, without: Sequence[str] = ()) -> None:
        """The solids `without` are taken away. One with several surfaces has the least friction."""
        self._world = world = World()
        for name, shape in scene.solids.items():
            frictions = [one.friction for one in scene.surfaces.values() if one.solid == name]
            if name not in without:
                world.add_solid(name, 0, shape, Surface(friction=min(frictions, default=0.0)))
        tree = _as_weighed(scene)
        world.add_robot(tree, np.eye(4), surface=Surface(friction=2.0), self_collision=False)
        model = world.model
        self._data = model.createData()
        self._at = np.array([model.joints[model.getJointId(n)].idx_v for n in scene.joints])
        self._limits, self._strength = np.full(model.nv, np.inf), np.zeros(model.nv)
        for at, name in zip(self._at, scene.joints, strict=True):
            effort = scene.tree.joints[name].effort
            self._limits[at], self._strength[at] = effort or np.inf, effort or scene.weight
        self._servo = Servo(model, 0.0, 0.0, world.start)
        self._solver = Solver(world, STEP, self._load, tolerance=_TOLERANCE)

    def hold(self, configuration: Array, torques: Array) -> Hold:
        """A row of a plan, for `SECONDS` or until it has clearly fallen."""
        model = self._world.model
        q, feedforward = np.zeros(model.nq), np.zeros(model.nv)
        q[:7], q[self._at + 1], feedforward[self._at] = (
            configuration[:7],
            configuration[7:],
            torques,
        )
        gains = _STIFFNESS * self._strength, _DAMPING * self._strength
        self._servo = Servo(model, *gains, q, feedforward)
        self._solver.reset(q)
        start, worst, converged = self._joints(q), np.zeros(3), True
        for _ in range(round(SECONDS / STEP)):
            step = self._solver.step()
            drift = np.linalg.norm(self._joints(step.q) - start, axis=1).max()
            share = np.abs(self._servo(step.t, step.q, step.v).force / self._limits).max()
            worst = np.maximum(worst, (drift, step.penetration, share))
            converged &= step.converged
            if not drift < 50 * MOST_DRIFT:
                break
        return Hold(float(worst[0]), float(worst[1]), float(worst[2]), converged)

    def _load(self, t: float, q: Array, v: Array) -> Load:
        return self._servo(t, q, v)

    def _joints(self, q: Array) -> Array:
        pin.forwardKinematics(self._world.model, self._data, q)
        return np.array([pose.translation for pose in self._data.oMi])
