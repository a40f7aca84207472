"""The simulator's end of the socket. docs/scenario-protocol.md is the reference."""

import os
import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hrc_cell.drivers.sim_protocol import is_same_user
from hrc_cell.errors import InputError, NoAnswerError
from hrc_cell.studies.scenario.terms import Scenario

HELLO = b"hrc-scenario 1\n"
GO, STOP = 0, 1
LARGEST_DEMAND = 1e9
_SLICE = 0.05
"""s. Time is counted in these, so that a run which was suspended does not blame its controller."""

Watch = Callable[[], None]
"""It is called while waiting, and raises to end the wait."""


class ControllerError(NoAnswerError):
    """The controller has gone, is silent, or has broken the protocol."""


class HungUpError(ControllerError):
    """Its end of the socket has closed."""


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    """A socket that only this user can reach, which is removed afterwards."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists. If no run is using it, remove it; or choose another.")
    with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as server, ExitStack() as cleanup:
        try:
            server.bind(str(path))
            cleanup.callback(path.unlink, missing_ok=True)
            path.chmod(0o600)
        except OSError as error:
            raise InputError(
                f"{path}: cannot make a socket here: {error.strerror or error}. Choose a path of "
                "under 108 bytes in a writable folder."
            ) from error
        server.listen(1)
        server.settimeout(_SLICE)
        yield server


def accept(server: socket.socket, patience: float, watch: Watch) -> socket.socket:
    """The first connection from this user."""
    waited = 0.0
    while waited < patience:
        with suppress(TimeoutError):
            connection = server.accept()[0]
            if is_same_user(connection):
                return connection
            connection.close()
        watch()
        waited += _SLICE
    raise ControllerError(f"the controller did not connect to $HRC_SOCKET within {patience:g} s")


def greeting(scenario: Scenario) -> bytes:
    """All that a controller is told about the scenario."""
    lines = [f"period {scenario.period!r}", f"steps {scenario.steps}"]
    lines += [f"parameter {label} {value!r}" for label, value in scenario.parameters.items()]
    lines += [f"input {signal.label} {signal.unit}" for signal in scenario.inputs]
    lines += [f"output {signal.label} {signal.unit}" for signal in scenario.outputs]
    return HELLO + "".join(f"{line}\n" for line in (*lines, "end")).encode()


class Link:
    """Its methods raise `ControllerError`."""

    def __init__(self, connection: socket.socket, scenario: Scenario, watch: Watch) -> None:
        self._socket, self._scenario, self._watch = connection, scenario, watch
        self._readings = struct.Struct(f"<B{1 + len(scenario.outputs)}d")
        self._demands = struct.Struct(f"<B{1 + len(scenario.inputs)}d")
        connection.settimeout(_SLICE)

    def greet(self) -> None:
        """And agree on the version."""
        self._send(greeting(self._scenario))
        if (answer := self._receive(len(HELLO), "its greeting")) != HELLO:
            raise ControllerError(f"the controller greeted with {answer!r}. Send {HELLO!r}")

    def exchange(self, time: float, readings: Sequence[float]) -> Sequence[float] | None:
        """The demands, or None if the controller has finished."""
        self._send(self._readings.pack(GO, time, *readings))
        stop, echo, *demands = self._demands.unpack(self._receive(self._demands.size, "an answer"))
        if stop not in (GO, STOP) or echo != time:
            raise ControllerError(
                f"the controller is out of step: its answer has the stop byte {stop} and the time "
                f"{echo:g}. Send 0 or 1, the time as it came, and one double for each input"
            )
        if stop:
            return None
        for signal, demand in zip(self._scenario.inputs, demands, strict=True):
            if not abs(demand) <= LARGEST_DEMAND:
                raise ControllerError(
                    f"the controller sent {demand:g} for {signal.label}. A demand is a finite "
                    f"number of at most {LARGEST_DEMAND:g}"
                )
        return demands

    def end(self, time: float, readings: Sequence[float]) -> None:
        """Tell a controller that still listens."""
        with suppress(OSError):
            self._socket.sendall(self._readings.pack(STOP, time, *readings))

    def _send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except TimeoutError as error:
            raise ControllerError("the controller does not read what it is sent") from error
        except OSError as error:
            raise HungUpError("the controller closed the socket") from error

    def _receive(self, size: int, what: str) -> bytes:
        data, waited, timeout = b"", 0.0, self._scenario.timeout
        expected = f"{what} of {size} bytes"
        while len(data) < size:
            try:
                more = self._socket.recv(size + 1)
            except TimeoutError:
                self._watch()
                if (waited := waited + _SLICE) < timeout:
                    continue
                got = f"only {len(data)} bytes" if data else "nothing"
                raise ControllerError(
                    f"the controller hangs: in {timeout:g} s it sent {got} of {expected}. If it is "
                    "just slow, raise controller.timeout"
                ) from None
            except OSError:
                more = b""
            if not more:
                raise HungUpError("the controller closed the socket")
            data += more
        if len(data) > size:
            raise ControllerError(
                f"the controller sent more than {expected}, which began {data[:20]!r}"
            )
        return data
