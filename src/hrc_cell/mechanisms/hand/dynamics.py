"""Forward and inverse dynamics of the hand among its bodies, with the fingertips' contact.

The report constrains free bodies with multipliers. Here each joint has its own coordinates, which
gives the same motion for a tree with no drift, and loops are closed by springs and beams.
"""

import math
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from hrc_cell.mechanisms.hand.anatomy import FINGERS, LINKS, PALM
from hrc_cell.mechanisms.hand.assembly import assemble
from hrc_cell.mechanisms.hand.distances import DEPTH, NORMAL, POINT
from hrc_cell.mechanisms.hand.elements import Load, SpringDamper, TimoshenkoBeam, moved_to
from hrc_cell.mechanisms.hand.hand_file import HandFile
from hrc_cell.mechanisms.hand.model import hand_of
from hrc_cell.mechanisms.hand.touching import Surroundings, bones
from hrc_cell.passivity.checks import vector
from hrc_cell.robot.frames import Array

_CREEP = 1e-9
_Key = tuple[str, int, int]
"""Of a contact: what is pushed, the solid that pushes, and which of their points it is."""


class Touch(NamedTuple):
    """Of a fingertip and a body, in the world. The normal and the force are the finger's."""

    finger: int
    body: int
    point: Array
    normal: Array
    force: Array


class Mechanism:
    """Positions and speeds are the whole model's. The hand's are at `hand_q` and `hand_v`.

    A contact remembers how the finger came in, and how far its pad has been dragged by `drag`.
    """

    def __init__(self, file: HandFile, posture: ArrayLike = (0.0,) * 24) -> None:
        self.file, self.hand = file, hand_of(file.size)
        self.model, self.places = assemble(file, self.hand)
        self._data = self.model.createData()
        self.hand_q = np.array([self.places[link].position for link in LINKS])
        self.hand_v = np.array([self.places[link].speeds[0] for link in LINKS])
        self.start: Array = pin.neutral(self.model)
        self.start[self.hand_q] = vector("A posture", posture, 24)
        self.damping = np.full(self.model.nv, file.damping)
        for body in file.bodies:
            self.damping[self.places[body.name].speeds] = body.damping
            if body.motion:
                self.start[self.places[body.name].position] = body.motion[0][1]
        self._solid = [index for index, body in enumerate(file.bodies) if body.solid]
        self._around = Surroundings(self.hand, [body.solid for body in file.bodies if body.solid])
        self._planes = self._around.planes()
        self._resting = [
            (upper, plane)
            for upper, index in enumerate(self._solid)
            for plane in self._around.tables
            if file.bodies[index].joint == "free" and upper not in self._around.tables
        ]
        self._dragged: dict[_Key, tuple[Array, Array]] = {}
        self._before, self._dt = self._dragged, 0.0
        self._located: dict[str, tuple[Array, Array]] = {}
        self.touches: list[Touch] = []
        """As of the last `loads`."""
        self.place(self.start)
        self._elements: list[SpringDamper | TimoshenkoBeam] = [
            *(SpringDamper(spring, self.locate) for spring in file.springs),
            *(TimoshenkoBeam(beam, self.locate) for beam in file.beams),
        ]

    def forward(self, q: Array, v: Array, efforts: Array) -> Array:
        """The accelerations that these efforts in the joints bring about."""
        return np.array(pin.aba(self.model, self._data, q, v, efforts + self._applied(q, v)))

    def inverse(self, q: Array, v: Array, a: Array) -> Array:
        """The efforts in the joints that this motion needs."""
        applied = self._applied(q, v)
        return np.asarray(pin.rnea(self.model, self._data, q, v, a) - applied)

    def inertia(self, q: Array, v: Array) -> tuple[Array, Array]:
        """The mass matrix, and the efforts of gravity and of turning."""
        mass = np.array(pin.crba(self.model, self._data, q))
        return mass, np.array(pin.nonLinearEffects(self.model, self._data, q, v))

    def place(self, q: Array) -> None:
        """Put all where `pose` and `locate` are to find it."""
        pin.computeJointJacobians(self.model, self._data, q)
        self._located.clear()

    def pose(self, name: str) -> Array:
        """Of a body or a link, in the world."""
        placement = pin.updateFramePlacement(self.model, self._data, self.places[name].frame)
        return np.asarray(placement.homogeneous)

    def locate(self, name: str) -> tuple[Array, Array]:
        """With its Jacobian, at its origin and in the world's axes."""
        if name not in self._located:
            frame, aligned = self.places[name].frame, pin.LOCAL_WORLD_ALIGNED
            jacobian = pin.getFrameJacobian(self.model, self._data, frame, aligned)
            self._located[name] = self.pose(name), jacobian
        return self._located[name]

    def loads(self, q: Array, v: Array) -> list[Load]:
        """Of the springs, the beams and the contacts."""
        self.place(q)
        return [element.load(self.locate, v) for element in self._elements] + self._contacts(q, v)

    def drag(self, v: Array, dt: float) -> None:
        """After a step at these speeds: each contact has been stretched by its way."""
        self._dt = dt
        for drag, jacobian in self._dragged.values():
            drag[:] += dt * jacobian @ v

    def fingertip_forces(self) -> Array:
        """5 x 3, on each fingertip, in the world."""
        forces = np.zeros((5, 3))
        for touch in self.touches:
            forces[touch.finger] += touch.force
        return forces

    def _applied(self, q: Array, v: Array) -> Array:
        efforts = -self.damping * v
        for load in self.loads(q, v):
            efforts += load.force @ load.jacobian
        return efforts

    def _contacts(self, q: Array, v: Array) -> list[Load]:
        self.touches, self._before, self._dragged = [], self._dragged, {}
        if not self._solid:
            return []
        bodies, loads = self.file.bodies, []
        frames = self.pose(PALM) @ self.hand.frames(q[self.hand_q])
        poses = np.array([self.pose(bodies[index].name) for index in self._solid])
        poses = poses @ self._around.poses
        found = self._around.touch(bones(frames), self._planes, poses)
        for finger, solid in np.argwhere(found[..., DEPTH] > 0).tolist():
            pair = found[finger, solid]
            loads.append(load := self._contact((f"{FINGERS[finger]}_tip", solid, 0), pair, v))
            self.touches.append(
                Touch(finger, self._solid[solid], pair[POINT], pair[NORMAL], load.force)
            )
        for upper, plane in self._resting:
            name = bodies[self._solid[upper]].name
            for number, pair in enumerate(self._around.rest(upper, plane, poses)):
                if pair[DEPTH] > 0:
                    loads.append(self._contact((name, plane, number), pair, v))
        return loads

    def _contact(self, key: _Key, pair: Array, v: Array) -> Load:
        """It is as stiff sideways, until Coulomb's friction lets it slip."""
        body, k = self.file.bodies[self._solid[key[1]]], self._around.stiffnesses[key[1]]
        point, normal, stiffness = pair[POINT], pair[NORMAL], k * np.eye(3)
        jacobian = moved_to(point, *self.locate(key[0])) - moved_to(point, *self.locate(body.name))
        drag = self._before[key][0] if key in self._before else np.zeros(3)
        drag, most = drag - normal * (normal @ drag), body.friction * pair[DEPTH]
        damping = np.zeros((3, 3))
        if (length := math.hypot(*drag)) >= most:
            drag, stiffness = drag * (most / (length or 1.0)), k * np.outer(normal, normal)
            # With friction's slope to standstill, a step cannot throw a light finger to and fro.
            across = np.eye(3) - np.outer(normal, normal)
            speed = max(math.hypot(*across @ (jacobian @ v)), _CREEP)
            damping = min(k * most / speed, k * self._dt) * across
        self._dragged[key] = drag, jacobian
        return Load(jacobian, k * (pair[DEPTH] * normal - drag), stiffness, damping)
