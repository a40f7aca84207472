"""Leaders that are no arm of ours. Their side of the coupling runs in the teleop node.

A gamepad and the browser's handle cannot be pushed back. So they push a virtual mass, which is the
leader: it feels the follower, and stays with it however long they push.
"""

import math

import numpy as np
import pinocchio as pin

from hrc_cell.cell.teleop import Teleop
from hrc_cell.robot.frames import Array, transform
from hrc_cell.teleop.inputs import Inputs
from hrc_cell.teleop.partners import Partner, limited, make_partner, warm_up
from hrc_cell.teleop.words import Order, Report

_TURNING = np.repeat([1.0, 0.02], 3)
"""m^2: the virtual mass's gains in turning, over those in moving."""
_MASS, _DAMPING, _HANDLE_STIFFNESS = 3.0 * _TURNING, 100.0 * _TURNING, 500.0 * _TURNING
_LEVER = 0.1
_LEAP, _TURNING_LEAP = 0.05, 0.5
"""m and rad between two poses of a device that no hand can have made."""
_SILENT = {
    "haptic": "no usable pose comes on teleop/device/pose",
    "gamepad": "nothing comes on joy that has the axes and buttons of 'teleop.gamepad'",
    "browser": "the handle in the browser view is not held",
}


def _between(start: Array, end: Array) -> Array:
    """The shift and the rotation vector, in the world's axes."""
    return np.concatenate([end[:3, 3] - start[:3, 3], pin.log3(end[:3, :3] @ start[:3, :3].T)])


class DevicePort:
    """A `Port`. Call `advance` every `dt`, and put `wrench` on the device."""

    def __init__(self, settings: Teleop, inputs: Inputs) -> None:
        assert settings.leader is not None  # noqa: S101
        self._settings, self._side, self._inputs = settings, settings.leader, inputs
        self._kind, self.dt = settings.leader.device, 1 / settings.leader.device_rate
        self._origin = settings.leader.origin.matrix
        self._pose, self._twist = self._origin.copy(), np.zeros(6)
        self._handle_from = self._pose.copy()
        self._partner: Partner | None = None
        self._report, self._began = Report(), -math.inf
        self.wrench = np.zeros(6)
        """In the device's own frame."""
        warm_up(settings, "leader", self.dt)

    def obstacle(self, now: float) -> str:
        """Why it cannot begin a session."""
        if self._inputs.fresh(now, self._kind) is None:
            return _SILENT[self._kind]
        # The handle's offset counts from where it was taken, and the follower has made that way.
        if self._kind == "browser" and self._inputs.since["browser"] <= self._began:
            return "let go of the handle, and take it again"
        sticks = self._inputs.sticks(now) if self._kind == "gamepad" else None
        return "let go of the gamepad's sticks" if sticks is not None and sticks.any() else ""

    def report(self, _now: float) -> Report:
        """A new one at each call, during a session."""
        if self._partner:
            self._report = self._partner.report(self._report.session)
        return self._report

    def order(self, now: float, order: Order) -> None:
        """A session begins where the device is."""
        if not order.session:
            self._partner = None
        elif order.session != self._report.session:
            self._report, self._twist, self._began = Report(order.session), np.zeros(6), now
            self._partner = make_partner(self._settings, "leader", self.dt)
            if self._kind == "haptic" and (pose := self._inputs.fresh(now, "haptic")) is not None:
                self._pose = self._origin @ pose
            self._handle_from = self._pose.copy()
        if self._partner:
            self._partner.take(order)

    def advance(self, now: float) -> None:
        """One step."""
        self.wrench = np.zeros(6)
        if (partner := self._partner) is None:
            return
        if (given := self._inputs.fresh(now, self._kind)) is None:
            partner.give_up(_SILENT[self._kind])
            self._twist = np.zeros(6)
        elif self._kind == "haptic":
            self._follow(self._origin @ given, partner)
        wrench = partner.step(self._pose[:3, 3], self._pose[:3, :3], self._twist)
        self.wrench = (wrench.reshape(2, 3) @ self._origin[:3, :3]).ravel()
        if self._kind != "haptic" and partner.coupled and not partner.reason:
            self._move(self._push(given) + wrench)

    def _follow(self, pose: Array, partner: Partner) -> None:
        step = _between(self._pose, pose)
        if np.linalg.norm(step[:3]) > _LEAP or np.linalg.norm(step[3:]) > _TURNING_LEAP:
            partner.give_up("the device's pose jumped")
            self._twist = np.zeros(6)
        else:  # Also while the force fades, so that it does not chase a hand that has left a wall.
            self._pose, self._twist = pose, step / self.dt

    def _push(self, given: Array) -> Array:
        force = self._side.push
        if self._kind == "gamepad":
            push = given[0] * np.repeat([force, force * _LEVER], 3)
        else:
            start = self._handle_from
            goal = transform(start[:3, 3] + given[:3, 3])
            goal[:3, :3] = given[:3, :3] @ start[:3, :3]
            push = _HANDLE_STIFFNESS * _between(self._pose, goal)
        return limited(push, force, force * _LEVER)

    def _move(self, wrench: Array) -> None:
        twist = (_MASS * self._twist + wrench * self.dt) / (_MASS + _DAMPING * self.dt)
        self._twist = limited(twist, self._side.max_speed, self._side.max_turn_rate)
        self._pose[:3, 3] += self._twist[:3] * self.dt
        self._pose[:3, :3] = pin.exp3(self._twist[3:] * self.dt) @ self._pose[:3, :3]
