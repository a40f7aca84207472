"""The driver for the simulator, which plays a robot's controller in a process of its own."""

import contextlib
import json
import select
import socket
import time
from collections.abc import Sequence

from hrc_cell.cell.load import Cell
from hrc_cell.drivers import sim_protocol as protocol
from hrc_cell.drivers.base import Answer, Driver, Order, Reading
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding
from hrc_cell.errors import InputError

_MOST_WIRES = 1000
_GONE = "the simulator is not connected"


class Loopback:
    """Outputs DO0, DO1... that are wired back to DI0, DI1..., and hands that grip nothing."""

    def __init__(self) -> None:
        self._levels: dict[str, float] = {}

    def order(self, order: Order) -> list[float]:
        """Any name will do, so that a cell file for a real arm runs unchanged."""
        wire = (
            order.name.replace("DI", "DO", 1) if order.verb in ("get", "set") else f" {order.name}"
        )
        if order.values and (wire in self._levels or len(self._levels) < _MOST_WIRES):
            self._levels[wire] = order.values[0]
        level = self._levels.get(wire, 0.0)
        return {"get": [level], "hand_state": [level, 0.0, 0.0]}.get(order.verb, [])


class SimDriver(Driver):
    """Its signals are a `Loopback`, except those of a gripper among loose parts."""

    def __init__(self, address: str, cell: Cell) -> None:
        super().__init__()
        joints, source, flanges = cell.robot.joints, cell.wrench_source, len(cell.limbs)
        self._loopback, self._address = Loopback(), address
        self._grippers = grippers = len(cell.simulated_grippers)
        self._senses: dict[tuple[str, str], int] = {}
        """The gripper that each verb and name ask about."""
        for index, (arm, gripper) in enumerate(cell.simulated_grippers.items()):
            self._senses["hand_state", arm.removeprefix(cell.robot.prefix)] = index
            self._senses["get", gripper.sensor] = index
        self._questions: list[tuple[Order, int]] = []
        """With the slot in which each was asked."""
        self._period = cell.robot.period
        self._expected = protocol.hello(joints, self._period, source, grippers)
        self._count = count = len(joints)
        self._torques = count if source.endswith("torque") else 0
        signals = 6 * flanges if source == "flange_sensor" else 0
        self._state = protocol.state_format(count, self._torques + signals, grippers)
        self._commands = protocol.command_format(count), protocol.command_format(2 * count)
        self._socket: socket.socket | None = None
        self._slot = 0

    def connect(self, timeout: float) -> bool:
        """Raises `InputError` if the simulator runs another robot."""
        self.close()
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        connection.settimeout(timeout)
        try:
            connection.connect(self._address)
            hello = connection.recv(65536) if protocol.is_same_user(connection) else b""
        except OSError:
            hello = b""
        if not hello:
            connection.close()
            time.sleep(timeout)
            return False
        if (found := json.loads(hello)) != self._expected:
            connection.close()
            raise InputError(
                f"the simulator runs another robot or sensor ({', '.join(found['joints'])}); "
                "start it with the same cell and robot as the controller"
            )
        connection.setblocking(False)
        self._socket = connection
        return True

    def read(self, timeout: float) -> Reading | None:
        """The newest state; older ones that are still waiting are dropped."""
        if self._socket is None or not select.select([self._socket], [], [], timeout)[0]:
            return None
        packet = b""
        try:
            while newer := self._socket.recv(self._state.size + 1):
                packet = newer
        except BlockingIOError:
            if len(packet) == self._state.size:
                self._slot, stamp, fault, *values = self._state.unpack(packet)
                if self._grippers:
                    self._answer(values[-4 * self._grippers :])
                    del values[-4 * self._grippers :]
                count, felt = self._count, values[2 * self._count :]
                motion = values[:count], values[count : 2 * count]
                forces = felt[: self._torques], felt[self._torques :]
                return Reading(self._slot, stamp, *motion, protocol.FAULTS[fault], *forces)
        except OSError:
            pass
        return None

    def write(self, position: Sequence[float], torque: Sequence[float] = ()) -> None:
        """Answer the last reading."""
        self._send(self._commands[bool(torque)].pack(self._slot, *position, *torque))

    def stop(self) -> None:
        """Have the simulated controller brake by itself."""
        self._send(protocol.STOP)

    def close(self) -> None:
        """Hang up."""
        self._answers += [Answer(order.ticket, _GONE) for order, _ in self._questions]
        self._questions = []
        if self._socket is not None:
            self._socket.close()
            self._socket = None

    def order(self, order: Order) -> None:
        """The parts' physics runs behind, so a question waits until that has caught up."""
        if self._grippers and self._socket is None:
            self._answers.append(Answer(order.ticket, _GONE))
            return
        if (order.verb, order.name) in self._senses:
            self._questions.append((order, self._slot))
            return
        if self._grippers and order.verb in protocol.ORDERS:
            verb, values = protocol.ORDERS.index(order.verb), [*order.values, 0.0, 0.0][:2]
            self._send(protocol.ORDER.pack(verb, order.name.encode(), *values))
        self._answers.append(Answer(order.ticket, "", self._loopback.order(order)))

    def _answer(self, grippers: Sequence[float]) -> None:
        questions, self._questions = self._questions, []
        for order, slot in questions:
            first = 4 * self._senses[order.verb, order.name]
            age, *state = grippers[first : first + 4]
            if age > (self._slot - slot) * self._period:
                self._questions.append((order, slot))
            else:
                values = state[2:] if order.verb == "get" else state
                self._answers.append(Answer(order.ticket, "", values))

    def _send(self, packet: bytes) -> None:
        if self._socket is not None:
            with contextlib.suppress(OSError):  # The next read reports a robot that has gone.
                self._socket.send(packet)


def make_driver(hookup: Hookup) -> Driver:
    """For the simulator of this ROS domain, namespace and arm."""
    return SimDriver(protocol.address(hookup.namespace, hookup.cell.arm.name), hookup.cell)


def examine(_: Hookup) -> list[Finding]:
    """There is no controller to ask."""
    return [Finding("controller", "skipped", "the driver is sim")]
