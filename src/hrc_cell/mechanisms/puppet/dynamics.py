"""The equations of motion: M(q) q'' + h(q, q') = J(q)^T f - B q', by Pinocchio.

f = K (d - L) u, where the spring's end is d away from the tool's origin, in the direction u. A
state is the joints' positions, their rates, and the work that has been done against the damping.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.puppet.chain import Chain, mass_properties, numbers
from hrc_cell.robot.frames import Array, cross_matrix

_NO_LENGTH = 1e-12
"""m. A spring this short has no direction, and so no force."""


class Loads(NamedTuple):
    """What acts on the chain. Vectors are in the base's frame, and units are SI."""

    gravity: Array
    damping: float
    stiffness: float
    spring_end: Array
    rest_length: float


def checked_loads(
    gravity: ArrayLike, damping: float, stiffness: float, spring_end: ArrayLike, rest_length: float
) -> Loads:
    """Damping may be negative, and then feeds energy in."""
    loads = Loads(
        numbers("the gravity", gravity, (3,)),
        float(numbers("the damping", damping, ())),
        float(numbers("the stiffness", stiffness, ())),
        numbers("the spring's position", spring_end, (3,)),
        float(numbers("the rest length", rest_length, ())),
    )
    for name, value in (("stiffness", loads.stiffness), ("rest length", loads.rest_length)):
        if value < 0:
            raise InputError(f"the {name} is {value:g}. Give 0 or more.")
    return loads


class Dynamics:
    """An instance holds scratch data, so each thread needs its own."""

    def __init__(self, chain: Chain, loads: Loads) -> None:
        self.count = chain.Slist.shape[1]
        self._model = model = pin.Model()
        self._origins = np.zeros((self.count + 1, 3))
        """Of the base and each joint at home, where all have the base's axes."""
        base_T_link = np.eye(4)
        for index, screw in enumerate(chain.Slist.T):
            base_T_link = base_T_link @ chain.Mlist[index]
            joint, self._origins[index + 1] = _joint(screw, base_T_link[:3, 3])
            shift = pin.SE3(np.eye(3), self._origins[index + 1] - self._origins[index])
            body = model.addJoint(index, joint, shift, f"joint_{index}")
            inertia = pin.Inertia(*mass_properties(chain.Glist[index]))
            model.appendBodyToJoint(body, inertia, self._from_joint(body, base_T_link))
        tool = self._from_joint(self.count, base_T_link @ chain.Mlist[-1])
        self._tool = model.addFrame(pin.Frame("tool", self.count, 0, tool, pin.OP_FRAME))
        self._data = model.createData()
        self.load(loads)

    def load(self, loads: Loads) -> None:
        """From now on."""
        self.loads = loads
        self._model.gravity = pin.Motion(loads.gravity, np.zeros(3))

    def rate(self, _time: float, state: Array) -> Array:
        """The state's derivative."""
        count, loads, model, data = self.count, self.loads, self._model, self._data
        q, speed = state[:count], state[count:-1]
        rate = np.empty(len(state))
        torque = -loads.damping * speed
        rate[:count], rate[-1] = speed, -torque.dot(speed)
        if loads.stiffness:
            jacobian = pin.computeFrameJacobian(model, data, q, self._tool, pin.LOCAL_WORLD_ALIGNED)
            way = loads.spring_end - pin.updateFramePlacement(model, data, self._tool).translation
            if (length := math.sqrt(way.dot(way))) > _NO_LENGTH:
                pull = loads.stiffness * (1 - loads.rest_length / length)
                torque += pull * way.dot(jacobian[:3])
        rate[count:-1] = pin.aba(model, data, q, speed, torque)
        return rate

    def energies(self, state: Array) -> tuple[float, float, float]:
        """J: kinetic, of the moving links' height above the base's origin, and in the spring."""
        q, loads = state[: self.count], self.loads
        kinetic = pin.computeKineticEnergy(self._model, self._data, q, state[self.count : -1])
        height = pin.computePotentialEnergy(self._model, self._data)
        if not loads.stiffness:
            return kinetic, height, 0.0
        tool = pin.updateFramePlacement(self._model, self._data, self._tool).translation
        stretch = math.dist(tool.tolist(), loads.spring_end.tolist()) - loads.rest_length
        return kinetic, height, loads.stiffness * stretch * stretch / 2

    def inertia(self, q: Array) -> Array:
        """The mass matrix."""
        return np.array(pin.crba(self._model, self._data, q)).reshape(self.count, self.count)

    def placed(self, q: Array) -> tuple[Array, Array]:
        """The transforms that take the base and each link from home to there, and the tool."""
        pin.forwardKinematics(self._model, self._data, q)
        moves = np.array([joint.homogeneous for joint in self._data.oMi])
        moves[:, :3, 3] -= np.einsum("nij,nj->ni", moves[:, :3, :3], self._origins)
        tool = pin.updateFramePlacement(self._model, self._data, self._tool)
        return moves, np.array(tool.translation)

    def _from_joint(self, body: int, base_T_frame: Array) -> Any:
        return pin.SE3(base_T_frame[:3, :3].copy(), base_T_frame[:3, 3] - self._origins[body])


def _joint(screw: Array, near: Array) -> tuple[Any, Array]:
    """The joint, and a point on its axis."""
    omega, v = screw[:3], screw[3:]
    if (length := math.hypot(*omega)) < 0.5:
        return pin.JointModelPrismaticUnaligned(v / math.hypot(*v)), near
    axis = omega / length
    point, pitch = cross_matrix(axis) @ v / length, float(axis @ v) / length
    if abs(pitch) > 1e-12:
        return pin.JointModelHelicalUnaligned(axis, pitch), point
    return pin.JointModelRevoluteUnaligned(axis), point
