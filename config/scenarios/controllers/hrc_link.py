"""A controller's end of the scenario socket, version 1. It needs only the standard library."""

import os
import socket
import struct
from collections.abc import Iterator, Mapping

HELLO = b"hrc-scenario 1\n"


class Link:
    """Loop over it for each time and its readings, and answer each with `send`.

    `inputs` and `outputs` are the patchbox's labels, in its order.
    """

    def __init__(self, path: str = "") -> None:
        if not (path := path or os.environ.get("HRC_SOCKET", "")):
            raise SystemExit("Set HRC_SOCKET to the path that 'hrc sim run --socket' was given.")
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        try:
            self._socket.connect(path)
        except OSError as error:
            raise SystemExit(f"No simulator waits at {path}: {error.strerror or error}.") from error
        self._file = self._socket.makefile("rb")
        if self._file.readline() != HELLO:
            raise ConnectionError("the simulator speaks another version")
        lines = []
        while (words := self._file.readline().decode().split()) not in (["end"], []):
            lines.append(words)
        self.period = next(float(words[1]) for words in lines if words[0] == "period")
        self.parameters = {words[1]: float(words[2]) for words in lines if words[0] == "parameter"}
        self.inputs = [words[1] for words in lines if words[0] == "input"]
        self.outputs = [words[1] for words in lines if words[0] == "output"]
        self._readings = struct.Struct(f"<B{1 + len(self.outputs)}d")
        self._demands = struct.Struct(f"<B{1 + len(self.inputs)}d")
        self._time, self._unanswered = 0.0, False
        self._socket.sendall(HELLO)

    def __iter__(self) -> Iterator[tuple[float, dict[str, float]]]:
        while len(frame := self._file.read(self._readings.size)) == self._readings.size:
            stop, self._time, *readings = self._readings.unpack(frame)
            if stop:
                return
            self._unanswered = True
            yield self._time, dict(zip(self.outputs, readings, strict=True))
            if self._unanswered:
                raise RuntimeError(f"answer the readings at {self._time:g} s with send or finish")

    def send(self, demands: Mapping[str, float]) -> None:
        """One for each input, by its label."""
        if set(demands) != set(self.inputs):
            raise ValueError(f"the patchbox's inputs are {self.inputs}, not {list(demands)}")
        self._answer(0, [demands[label] for label in self.inputs])

    def finish(self) -> None:
        """In place of `send`, to end the run early."""
        self._answer(1, [0.0] * len(self.inputs))

    def _answer(self, stop: int, demands: list[float]) -> None:
        if not self._unanswered:
            raise RuntimeError("each reading takes one answer, and none is waiting for one")
        self._unanswered = False
        self._socket.sendall(self._demands.pack(stop, self._time, *demands))
