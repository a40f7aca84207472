"""A Sunrise cabinet that runs the application HrcCell, as the `fri` driver sees it.

The messages are KUKA's. The rule for the link's quality and the law of the joint impedance are
models, since KUKA's client library tells neither.
"""

from typing import Any

import mujoco
import numpy as np

from hrc_cell.cell.drivers.fri import JOINTS
from hrc_cell.drivers import sim_protocol
from hrc_cell.drivers.datagrams import PacketError
from hrc_cell.drivers.fri import codec
from hrc_cell.drivers.fri.codec import COMMANDING_ACTIVE, COMMANDING_WAIT, COUNTER_MODULUS
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.robot.frames import Array
from hrc_cell.sim.force_sensors import external_torque, joint_dofs
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.stand_ins.base import StandIn
from hrc_cell.sim.stand_ins.cable import DatagramEnd

_LEVEL, _MISS = 20, 4
"""The quality rises by a level with 20 replies in time, and a miss undoes four of them."""
_OLDEST = 10
"""Cycles after which a reply is not even late."""
_MIRROR_TOLERANCE, _LIMIT_TOLERANCE = 1e-3, 2e-3
_LARGEST_DEFLECTION = np.radians(10)
_JUMP_FACTOR = 1.2
_SAFETY_STOP_1, _AUTOMATIC = 2, codec.OPERATING_MODES.index("AUT")


class Cabinet(StandIn):
    """It monitors from the start. `resume` is the person who chooses 'Hand over'."""

    def __init__(self, hookup: Hookup, physics: Physics) -> None:
        super().__init__(hookup, physics)
        self._settings = settings = hookup.cell.arm.fri
        self._end = DatagramEnd(hookup, settings.port, self.cable)
        self._dofs = joint_dofs(self.controller)
        self._by_torque, self._stiffness = (
            settings.session == "torque",
            np.array(settings.stiffness),
        )
        self._damping = np.zeros(JOINTS)
        self.controller.impedance = self._impedance
        self.state, self.counter = codec.MONITORING_WAIT, 0
        self.ending = ""
        """Why it last left its commanding states."""
        self.levels = dict.fromkeys(settings.outputs, 0)
        self._credit = self._reflected = self._safety = 0
        self._answered = self._offered = False
        self._base = self._point = self.controller.position
        self._torque: list[float] = []

    @property
    def attached(self) -> bool:
        """Whether the PC's commands move the arm."""
        return self.state == COMMANDING_ACTIVE

    def send(self, slot: int, due: float) -> None:  # noqa: ARG002
        """With a multiplier, the messages of one cycle leave together."""
        self.late += self.attached and not self._answered
        credit = self._credit + (1 if self._answered else -_MISS)
        self._credit, self._answered = min(max(credit, 0), 4 * _LEVEL - 1), False
        self._next_state()
        message, settings = self._message(), self._settings
        for _ in range(settings.multiplier):
            message.header.counter = self.counter = (self.counter + 1) % COUNTER_MODULUS
            packet = message.SerializeToString()
            self._end.send(codec.frame(packet) if settings.stand_in_version == "v2.7" else packet)

    def receive(self) -> None:
        """A reply that cannot be read, or has a wrong counter, is no reply."""
        multiplier = self._settings.multiplier
        for packet in self._end.receive():
            try:
                reply, framed = codec.parse(codec.Command, codec.COMMAND_ID, packet)
            except PacketError:
                continue
            age = (self.counter - reply.header.reflected) % COUNTER_MODULUS // multiplier
            rise = (reply.header.counter - self._reflected) % COUNTER_MODULUS
            in_order = not self.attached or 0 < rise < COUNTER_MODULUS // 2
            if framed == (self._settings.stand_in_version == "v2.7") and in_order and age < _OLDEST:
                self._reflected, self._answered = reply.header.counter, self._answered or not age
                if self.attached or (self.state == COMMANDING_WAIT and not age):
                    self._obey(reply.data)

    def protective_stop(self) -> None:
        """A safety stop 1."""
        self._safety = _SAFETY_STOP_1
        self._end_motion("a safety stop")

    def resume(self) -> None:
        """Clear a safety stop, and hand the arm over as soon as the link is good."""
        self._safety, self._offered = 0, self.state < COMMANDING_WAIT

    def close(self) -> None:
        """Close the socket."""
        self._end.close()

    def _next_state(self) -> None:
        controller, good = self.controller, self._credit // _LEVEL >= codec.GOOD
        if self.state >= COMMANDING_WAIT and not good:
            self._end_motion("the link's quality")
        elif self.attached and controller.fault == sim_protocol.COLLISION:
            self.protective_stop()
        elif self.attached and controller.fault:
            self._end_motion(sim_protocol.FAULTS[controller.fault])
        if self.state < COMMANDING_WAIT:
            self.state = codec.MONITORING_READY if good else codec.MONITORING_WAIT
            self._base = self._point = controller.position
            if good and self._offered and np.abs(controller.velocity).max() < 1e-3:
                self.state, self._offered = COMMANDING_WAIT, False
        elif self.attached:
            controller.command(self._point.tolist(), self._torque)
        if self.attached and self._by_torque:
            self._damping = 2 * self._settings.damping * np.sqrt(self._stiffness * self._inertia())

    def _obey(self, data: Any) -> None:
        try:
            point = np.array(codec.joint_values(data.position, "positions"))
            torque = codec.joint_values(data.torque, "torques") if self._by_torque else []
        except PacketError as error:
            self._end_motion(f"a command: {error}")
            return
        if not self.attached:
            if np.abs(point - self._base).max() <= _MIRROR_TOLERANCE:
                self.controller.command(self._base.tolist())
                self._torque = [0.0] * len(torque)
                self.state = COMMANDING_WAIT if self.controller.fault else COMMANDING_ACTIVE
        elif refusal := self._refusal(point, torque):
            self._end_motion(refusal)
        else:
            self._point, self._torque = point, torque
            self.controller.command(point.tolist(), torque)
            for signal in data.signals:
                if (name := signal.name.decode(errors="replace")) in self.levels:
                    self.levels[name] = int(bool(signal.digital))
                    self.physics.wiring.switch(name, bool(signal.digital))

    def _refusal(self, point: Array, torque: list[float]) -> str:
        plant = self.controller.plant
        limits = plant.limits
        if (np.abs(point - self._point) > _JUMP_FACTOR * plant.period * limits.velocity).any():
            return "a set point jumped"
        if np.abs(point - point.clip(limits.lower, limits.upper)).max() > _LIMIT_TOLERANCE:
            return "a set point is beyond a joint's limit"
        if np.abs(point - self.controller.position).max() > _LARGEST_DEFLECTION:
            return "a set point is too far from its joint"
        return "a torque is too large" if torque and (np.abs(torque) > limits.effort).any() else ""

    def _end_motion(self, why: str) -> None:
        self.ending = why if self.state >= COMMANDING_WAIT else self.ending
        self.state, self._offered = codec.MONITORING_WAIT, False
        self.controller.stop(sim_protocol.STOP_REQUESTED)

    def _inertia(self) -> Array:
        model, data = self.controller.model, self.controller.data
        column, units, diagonal = np.zeros(model.nv), np.eye(model.nv), []
        for dof in self._dofs:
            mujoco.mj_mulM(model, data, column, units[dof])
            diagonal.append(column[dof])
        return np.array(diagonal)

    def _impedance(self, point: Array, position: Array, velocity: Array) -> Array:
        return np.asarray(self._stiffness * (point - position) - self._damping * velocity)

    def _message(self) -> Any:
        controller, settings, felt = self.controller, self._settings, self.physics.feel()[0]
        source, commanding = self.hookup.cell.wrench_source, self.state >= COMMANDING_WAIT
        command_mode, control_mode = codec.SESSIONS[settings.session] if commanding else (0, 0)
        message = codec.Monitoring()
        header, robot, data, link = message.header, message.robot, message.data, message.link
        header.identifier, header.reflected = codec.MONITORING_ID, self._reflected
        robot.joints, robot.safety = JOINTS, self._safety
        robot.operating_mode, robot.control_mode = _AUTOMATIC, control_mode
        robot.drives.extend([codec.DRIVE_ACTIVE * commanding] * JOINTS)
        link.state, link.quality = self.state, self._credit // _LEVEL
        link.period, link.multiplier = round(1e3 * settings.send_period), settings.multiplier
        data.position.values.extend(controller.measure()[0])
        given = np.array(felt) if source == "joint_torque" else controller.link_torque()
        data.torque.values.extend((-given).tolist())
        data.commanded_torque.values.extend(given.tolist())
        data.external_torque.values.extend(
            felt
            if source == "external_torque"
            else external_torque(controller, self._dofs).tolist()
        )
        if settings.stand_in_version == "v1":
            data.commanded_position.values.extend(self._point.tolist())
        data.time.seconds, data.time.nanoseconds = divmod(round(1e9 * self.physics.time), 10**9)
        wired = [*self.levels.values(), *[0] * len(settings.inputs)]
        sensors = self.physics.wiring.sensors()
        for is_output, names in enumerate((settings.inputs, settings.outputs)):
            for name, looped in zip(names, wired, strict=False):
                level = int(sensors.get(name, looped))
                data.signals.add(
                    name=name.encode(), kind=codec.BOOLEAN, is_output=is_output, digital=level
                )
        interpolator = message.interpolator
        interpolator.command_mode, interpolator.tracking = command_mode, float(self.attached)
        interpolator.overlay = codec.JOINT_OVERLAY * commanding
        if commanding:
            interpolator.position.values.extend(self._base.tolist())
        return message


def make_stand_in(hookup: Hookup, physics: Physics) -> StandIn:
    """For the cell's `fri` group."""
    return Cabinet(hookup, physics)
