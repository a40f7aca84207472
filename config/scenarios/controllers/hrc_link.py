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
        self._socket.connect(path)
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
        self._time = 0.0
        self._socket.sendall(HELLO)

    def __iter__(self) -> Iterator[tuple[float, dict[str, float]]]:
        while len(frame := self._file.read(self._readings.size)) == self._readings.size:
            stop, self._time, *readings = self._readings.unpack(frame)
            if stop:
                return
            yield self._time, dict(zip(self.outputs, readings, strict=True))

    def send(self, demands: Mapping[str, float]) -> None:
        """One for each input, by its label."""
        self._socket.sendall(self._demands.pack(0, self._time, *(demands[k] for k in self.inputs)))

    def finish(self) -> None:
        """In place of `send`, to end the run early."""
        self._socket.sendall(self._demands.pack(1, self._time, *[0.0] * len(self.inputs)))
