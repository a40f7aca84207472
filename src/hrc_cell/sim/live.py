"""The live physics process. Like a robot's controller it keeps the wall clock and waits for nobody.

It serves one servo through a stand-in, and reports the ground truth to the simulator's node.
"""

import contextlib
import json
import os
import socket
import struct
import time

from hrc_cell import processes
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.errors import InputError
from hrc_cell.sim.hand import GRIP, TAG, Hands
from hrc_cell.sim.loose.wiring import Feedback
from hrc_cell.sim.people import VISITOR, lead
from hrc_cell.sim.physics import Physics, World
from hrc_cell.sim.stand_ins import cable
from hrc_cell.sim.stand_ins.base import StandIn, make_stand_in
from hrc_cell.sim.witness import VARIABLE, Witness

MISHAPS = ("protective_stop", *cable.LASTING, *cable.ONCE)
MEND, OPERATE = "mend", b"operate "
"""A request of the node is `OPERATE`, then a mishap or `MEND`, padded to `_OPERATION` bytes."""
_OPERATION = 32
_OPERATOR_PERIOD = 1.0
"""s between the looks that a simulated operator takes at the pendant."""
WALK_IN = b"walk_in"
PUSH = struct.Struct("<6d")
"""A request of the node: a wrench on the first tool."""
WALK_TO = struct.Struct("<2d")
"""A request of the node: where on the floor the visitor goes."""
FEEDBACK = struct.Struct("<B2d2?")
"""From the node: which of the robot's grippers, and its `Feedback`."""
_MOST_REQUESTS = 64
_LONGEST_PUSH = 0.25
"""s for which a push lasts unless it is repeated."""
_REPORT_PERIOD, _RETRY_PERIOD = 0.02, 0.1
_LONGEST_CATCH_UP = 0.1
"""s: of a longer stall, only this much is simulated afterwards."""
_PATIENCE = 3.0
"""s that a servo is given to brake and hang up once the simulator has been told to end."""


def operation(name: str) -> bytes:
    """The request for one of `MISHAPS`, or for `MEND`."""
    return (OPERATE + name.encode()).ljust(_OPERATION)


class Requests:
    """Carries out what the node asks for."""

    def __init__(self, world: World, stand_in: StandIn) -> None:
        self._physics, self._visit, self._walk = stand_in.physics, world.visit, world.visit
        self._stand_in, self._held = stand_in, False
        self._pushed = self._next_look = 0.0
        self._hands = Hands(stand_in.physics, world.touching)

    def serve(self, requests: list[bytes]) -> None:
        """Call this often, also with none."""
        physics = self._physics
        for request in requests:
            if len(request) == GRIP.size and request.startswith(TAG):
                _, arm, *offset = GRIP.unpack(request)
                self._hands.reach(arm, offset)
            elif len(request) == PUSH.size and physics.tools:
                physics.tools[0].push[:], self._pushed = PUSH.unpack(request), physics.time
            elif len(request) == FEEDBACK.size:
                index, *state = FEEDBACK.unpack(request)
                physics.wiring.feedback[list(physics.wiring.feedback)[index]] = Feedback(*state)
            elif len(request) == _OPERATION:
                self._operate(request.removeprefix(OPERATE).decode().strip())
            elif request == WALK_IN and self._visit:
                self._walk = self._visit
                physics.walk(VISITOR, self._walk)
            elif len(request) == WALK_TO.size and self._visit and self._walk:
                goal, speed = WALK_TO.unpack(request), self._visit.speed
                self._walk = lead(self._walk, physics.people[VISITOR], goal, speed)
                physics.walk(VISITOR, self._walk)
        if physics.tools and physics.time - self._pushed > _LONGEST_PUSH:
            physics.tools[0].push[:] = 0.0
        if physics.time >= self._next_look and not self._held:
            self._next_look = physics.time + _OPERATOR_PERIOD
            self._stand_in.resume()

    def _operate(self, name: str) -> None:
        if name == "protective_stop":
            self._held = True
            self._stand_in.protective_stop()
        elif name == MEND:
            self._held, self._stand_in.cable.fault = False, ""
        else:
            self._stand_in.cable.fault = name


def take_over(hookup: Hookup, physics: Physics) -> StandIn:
    """The physics of a `sim` node that has died keeps its address while the arm brakes."""
    for _ in range(round(_PATIENCE / _RETRY_PERIOD)):
        with contextlib.suppress(InputError):
            return make_stand_in(hookup, physics)
        time.sleep(_RETRY_PERIOD)
    return make_stand_in(hookup, physics)


def run(setup: tuple[World, Hookup], node: socket.socket) -> None:
    """Simulate until a signal comes or the node hangs up, and the servo has let go."""
    stop = processes.StopSignal()
    world, hookup = setup
    physics, period = Physics(world), world.plant.period
    port = take_over(hookup, physics)
    witness = Witness(pipe, physics) if (pipe := os.environ.get(VARIABLE)) else None
    processes.stop_collecting_garbage()
    processes.stay_in_memory()
    processes.go_realtime(processes.SIMULATOR_PRIORITY)
    start, slot, overruns, next_report = time.monotonic(), 0, 0, 0.0
    give_up: float | None = None
    requests = Requests(world, port)
    while give_up is None or (port.attached and time.monotonic() < give_up):
        # The physics of a cycle runs in its second half, when the servo has answered.
        time.sleep(max(start + (slot + 0.5) * period - time.monotonic(), 0.0))
        port.receive()
        physics.advance()
        slot += 1
        if witness:
            witness.testify()
        if slot * period >= next_report:
            next_report = slot * period + _REPORT_PERIOD - period / 2
            requests.serve(asked := _report(node, [physics.truth(), slot, overruns, port.late]))
            if b"" in asked or stop.received:
                give_up = give_up or time.monotonic() + _PATIENCE
        time.sleep(max(start + slot * period - time.monotonic(), 0.0))
        if lost := int((time.monotonic() - start) / period) - slot:
            for _ in range(min(lost, round(_LONGEST_CATCH_UP / period))):
                physics.advance()
            slot, overruns = slot + max(lost, 0), overruns + max(lost, 0)
        port.receive()
        port.send(slot, start + slot * period)
    port.close()


def _report(node: socket.socket, report: list[object]) -> list[bytes]:
    """Returns the node's requests; the last is empty once the node has hung up."""
    requests: list[bytes] = []
    try:
        with contextlib.suppress(BlockingIOError):
            node.send(json.dumps(report).encode())
        while len(requests) < _MOST_REQUESTS and b"" not in requests:
            requests.append(node.recv(64))
    except BlockingIOError:
        pass
    except OSError:
        requests.append(b"")
    return requests


if __name__ == "__main__":
    processes.serve_parent(run)
