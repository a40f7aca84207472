"""The simulator's own controller, which the `sim` driver talks to on a local socket."""

import contextlib
import errno
import json
import socket

from hrc_cell.drivers import sim_protocol as protocol
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.errors import InputError
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.stand_ins.base import StandIn


class RobotPort(StandIn):
    """Serves one servo."""

    def __init__(self, hookup: Hookup, physics: Physics, address: str) -> None:
        super().__init__(hookup, physics)
        plant, source = physics.controller.plant, hookup.cell.wrench_source
        self._servo: socket.socket | None = None
        self._stopped = False
        self._answered = True
        grippers = len(physics.wiring.feedback)
        hello = protocol.hello(plant.limits.names, plant.period, source, grippers)
        self._hello = json.dumps(hello).encode()
        self._count = count = len(plant.home)
        self._state = protocol.state_format(count, sum(map(len, physics.feel())), grippers)
        formats = protocol.command_format(count), protocol.command_format(2 * count)
        self._commands = {command.size: command for command in formats}
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
        try:
            self._listener.bind(address)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            raise InputError(
                "a simulator is already running in this ROS domain and namespace. End it, or "
                "choose another ROS_DOMAIN_ID or namespace."
            ) from error
        self._listener.listen(1)

    @property
    def attached(self) -> bool:
        """Whether a servo is connected."""
        return self._servo is not None

    def receive(self) -> None:
        """Take the servo's commands, or a new servo if there is none."""
        try:
            if self._servo is None:
                self._servo = self._listener.accept()[0]
                self._servo.setblocking(False)
                if not protocol.is_same_user(self._servo):
                    self._hang_up()
                    return
                self._servo.send(self._hello)
            while packet := self._servo.recv(max(*self._commands, protocol.ORDER.size) + 1):
                if len(packet) == protocol.ORDER.size:
                    verb, name, *values = protocol.ORDER.unpack(packet)
                    name = name.rstrip(b"\0").decode(errors="replace")
                    self.physics.wiring.order(protocol.ORDERS[verb], name, values)
                    continue
                self._answered = True
                if not (self._stopped or self.cable.pulled):
                    self._obey(packet)
        except BlockingIOError:
            return
        except OSError:
            pass
        self._hang_up()

    def send(self, slot: int, due: float) -> None:
        """A servo that is too far behind to take the packet loses it."""
        if self._servo is not None:
            self.late, self._answered = self.late + (not self._answered), False
            (position, velocity), (torque, flange) = self.controller.measure(), self.physics.feel()
            values = *position, *velocity, *torque, *flange
            for time, *state in self.physics.wiring.feedback.values():
                values += (self.physics.time - time, *state)
            packet = self._state.pack(slot, due, self.controller.fault, *values)
            with contextlib.suppress(OSError):
                if not self.cable.pulled:
                    self._servo.send(packet)

    def protective_stop(self) -> None:
        """As for a collision."""
        self._stopped = True
        self.controller.stop(protocol.COLLISION)

    def resume(self) -> None:
        """Take commands again."""
        self._stopped = False

    def close(self) -> None:
        """Close both sockets."""
        self._hang_up()
        self._listener.close()

    def _obey(self, packet: bytes) -> None:
        if command := self._commands.get(len(packet)):
            _, *values = command.unpack(packet)
            self.controller.command(values[: self._count], values[self._count :])
        else:
            self.controller.stop(protocol.STOP_REQUESTED)

    def _hang_up(self) -> None:
        if self._servo is not None:
            self._servo.close()
        self._servo, self._answered = None, True


def make_stand_in(hookup: Hookup, physics: Physics) -> StandIn:
    """At the address where the `sim` driver looks."""
    return RobotPort(hookup, physics, protocol.address(hookup.namespace, hookup.cell.arm.name))
