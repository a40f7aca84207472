"""The wrench on a tool, from the torques in an arm's joints or motors."""

import math

import numpy as np

from hrc_cell.control.algebra import conditioning, factorise, inner, solve
from hrc_cell.control.arm import ArmSetup
from hrc_cell.control.compiling import Records, compiled, layout, records
from hrc_cell.control.state import Stateful
from hrc_cell.robot.dynamics import ArmModel
from hrc_cell.robot.frames import Array

LAGS = {"joint_torque": 0.012, "motor_torque": 0.03}
"""s: the time constant of the estimate."""
_WELL_CONDITIONED = 0.15
_LARGEST_FORCE, _LARGEST_TORQUE = 1000.0, 200.0
"""The prior: of a wrench that the joints cannot feel, the estimate is zero."""
_TORQUE_ERROR = 0.001
"""Of the effort limit: how well a moving joint's torque is explained."""
_JOINT = layout("coulomb viscous creep_speed offset rotor variance")
TORQUE, _BEFORE, _DOUBT = range(3)


class TorqueObserver(Stateful):
    """The joint torques that come from outside: all that the arm's own dynamics do not explain.

    `momentum` needs no acceleration. `newton_euler` subtracts the inverse dynamics, with an
    acceleration from differences of the speed (Wang et al.). Joint sensors sit behind the gears, so
    friction and rotors count only for motor torques.
    """

    def __init__(self, setup: ArmSetup, model: ArmModel) -> None:
        self._model, self._lag = model, LAGS[setup.source]
        self._length, motors = setup.length, setup.source == "motor_torque"
        self._by_momentum = setup.force.observer == "momentum"
        self._joints = joints = records(_JOINT, len(setup.joints), rotor=model.rotors * motors)
        for name in ("coulomb", "viscous", "creep_speed", "offset"):
            joints[name] = [getattr(joint, name) for joint in setup.dynamics]
        joints["variance"] = (_TORQUE_ERROR * setup.limits.effort) ** 2
        joints["coulomb"], joints["viscous"] = (
            joints["coulomb"] * motors,
            joints["viscous"] * motors,
        )
        self._kept = np.zeros((3, len(joints)))
        self._running = False
        self.confidence = 0.0
        """From 1, down to 0 at a singularity, where some wrench gives no torque in any joint."""

    @property
    def torque(self) -> Array:
        """For each joint."""
        return np.array(self._kept[TORQUE])

    def restart(self) -> None:
        """After a gap in the readings."""
        self._running = False

    def step(self, q: Array, velocity: Array, measured: Array, dt: float) -> None:
        """Update `torque`."""
        model, rate, readings = self._model, self._running / dt, (velocity, measured)
        if self._by_momentum:
            terms = model.inertia(q, rotors=False), model.coriolis(q, velocity), model.gravity(q)
            own = _by_momentum(self._joints, self._kept, velocity, terms, rate)
        else:
            change = (velocity - self._kept[_BEFORE]) * rate
            own = model.torque(q, velocity, change) + self._joints["rotor"] * change
            self._kept[_BEFORE] = velocity
        _filter(self._joints, self._kept, own, readings, dt / (self._lag + dt) if rate else 1.0)
        self._running = True

    def wrench(self, jacobian: Array) -> Array:
        """The wrench that explains `torque` best, trusting each joint as far as it deserves."""
        wrench = np.zeros(6)
        self.confidence = _explain(self._joints, self._kept, jacobian, self._length, wrench)
        return wrench


@compiled
def _by_momentum(
    joints: Records, kept: Array, velocity: Array, terms: tuple[Array, Array, Array], rate: float
) -> Array:
    """The arm's own torques, dp/dt - C^T v + g, in place of g."""
    inertia, coriolis, own = terms
    for joint in range(len(own)):
        momentum = inner(inertia, joint, velocity) + joints[joint].rotor * velocity[joint]
        own[joint] += (momentum - kept[_BEFORE, joint]) * rate
        kept[_BEFORE, joint] = momentum
        for other in range(len(own)):
            own[joint] -= coriolis[other, joint] * velocity[other]
    return own


@compiled
def _filter(
    joints: Records, kept: Array, own: Array, readings: tuple[Array, Array], share: float
) -> None:
    velocity, measured = readings
    for index in range(len(own)):
        joint, speed = joints[index], velocity[index]
        sliding = math.tanh(speed / joint.creep_speed)
        drive = measured[index] - joint.offset - joint.coulomb * sliding - joint.viscous * speed
        kept[TORQUE, index] += (own[index] - drive - kept[TORQUE, index]) * share
        # A joint that hardly moves may bear any torque up to its dry friction, and say nothing.
        doubt = joint.coulomb**2 * (1 - sliding**2) / 3
        kept[_DOUBT, index] += (doubt - kept[_DOUBT, index]) * share


@compiled
def _explain(joints: Records, kept: Array, jacobian: Array, length: float, wrench: Array) -> float:
    """Set the wrench by weighted least squares. Returns the confidence."""
    normal = np.zeros((6, 6))
    for row in range(6):
        normal[row, row] = 1 / (_LARGEST_FORCE if row < 3 else _LARGEST_TORQUE) ** 2
        for joint in range(len(joints)):
            weighted = jacobian[row, joint] / (joints[joint].variance + kept[_DOUBT, joint])
            wrench[row] += weighted * kept[TORQUE, joint]
            for col in range(row + 1):
                normal[row, col] += weighted * jacobian[col, joint]
    factorise(normal)
    solve(normal, wrench)
    return min(conditioning(jacobian, length, 1e-3)[1] / _WELL_CONDITIONED, 1.0)
