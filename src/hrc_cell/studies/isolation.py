"""Runs that may crash or hang, each in a process of its own from which no cell can be reached.

A server imports what the runs need, once, and forks for each. So a run starts at once, and from
the same state whatever ran before it. When it ends, so does every process that it has started.
"""

import ctypes
import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, Protocol

import psutil

from hrc_cell.errors import HrcError, RefusedError
from hrc_cell.processes import Helper, end_with_parent, serve_parent

DONE, FAILED, CRASHED, TIMED_OUT = "done", "failed", "crashed", "timed_out"
_POLL = 0.01
_IDLE = 60.0
"""s after which a server ends, in case whoever wanted it has gone without a word."""
_LONGEST_MESSAGE, _LARGEST_RESULT, _LARGEST_REQUEST = 2000, 2**16, 2**17
_PR_SET_CHILD_SUBREAPER = 36


class Work(Protocol):
    """What the runs have in common. It is pickled for the server, and never stored."""

    def prepare(self) -> None:
        """Load what every run needs. This runs in the server, so it runs no user's code."""

    def run(self, values: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
        """One run, with an empty folder of its own. Takes and returns JSON types."""


class Outcome(NamedTuple):
    """Of one run."""

    status: str
    result: dict[str, Any]
    message: str = ""
    exit_status: int = 0
    """As the command line would give it."""


class Runners:
    """One server for each thread that is in `perform` at the same time."""

    def __init__(self, work: Work, timeout: float) -> None:
        self._setup = work, timeout
        self._lock = threading.Lock()
        self._idle: list[Helper] = []
        self._all: list[Helper] = []
        self._closed = False

    def perform(self, values: Mapping[str, Any]) -> Outcome:
        """Whatever befalls the run is in its outcome. Raises `HrcError` only after `close`."""
        with self._lock:
            server = self._idle.pop() if self._idle else None
        for _ in range(2):  # An idle server may have ended.
            server = server or self._new()
            with suppress(OSError):
                server.link.send(json.dumps(values).encode())
            if answer := server.receive():
                with self._lock:
                    self._idle.append(server)
                return Outcome(*json.loads(answer))
            status, server = server.process.wait(), None
        self._require_open()
        return Outcome(CRASHED, {}, f"the process that starts the runs {_ending(status)}", 1)

    def close(self) -> None:
        """End the servers, and with them the runs that are under way."""
        with self._lock:
            self._closed, servers, self._all = True, self._all, []
        for server in servers:
            server.close(2.0)
            server.link.close()

    def _new(self) -> Helper:
        with self._lock:
            self._require_open()
            self._all.append(Helper(__name__, self._setup))
            return self._all[-1]

    def _require_open(self) -> None:
        if self._closed:
            raise HrcError("the run was cancelled")


class _NoRos:
    """An import hook. `connect()` needs rclpy, so a script cannot command a running cell."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "rclpy":
            raise RefusedError(
                "a study only simulates, and never connects to a running cell. Use the cell that "
                "the function is given, and call connect() under if __name__ == '__main__'."
            )


def _serve(setup: tuple[Work, float], link: socket.socket) -> None:
    work, timeout = setup
    link.setblocking(True)
    sys.meta_path.insert(0, _NoRos)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "OFF"  # For programs that a run starts.
    os.environ.pop("ROS_STATIC_PEERS", None)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    work.prepare()
    with suppress(ConnectionError):
        while select.select([link], [], [], _IDLE)[0] and (request := link.recv(_LARGEST_REQUEST)):
            with tempfile.TemporaryDirectory(prefix="hrc_", ignore_cleanup_errors=True) as folder:
                outcome = _supervise(work, json.loads(request), Path(folder), timeout, link)
            if outcome is None:
                break
            link.send(json.dumps(outcome).encode())
    os._exit(0)  # Taking the libraries down in order would only keep the parent waiting.


def _supervise(
    work: Work, values: Mapping[str, Any], scratch: Path, timeout: float, link: socket.socket
) -> Outcome | None:
    """None if the parent has hung up."""
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        if not (pid := os.fork()):
            end_with_parent()
            link.close()
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)
            _be_the_run(work, values, scratch, answer.fileno())
        status, hung_up = _wait(pid, timeout, link)
        _end_descendants()
        if hung_up:
            return None
        if status is None:
            late = f"it had not ended after {timeout:g} s. If it only needs longer, raise 'timeout'"
            return Outcome(TIMED_OUT, {}, late, 1)
        answer.seek(0)
        if status == 0 and (written := answer.read()):
            return Outcome(*json.loads(written))
        log.seek(max(log.seek(0, os.SEEK_END) - 300, 0))
        last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Outcome(CRASHED, {}, f"its process {_ending(status)}{last and ': '}{last}", 1)


def _wait(pid: int, timeout: float, link: socket.socket) -> tuple[int | None, bool]:
    """The run's exit status, if it has ended in time, and whether the parent has hung up."""
    end = time.monotonic() + timeout
    while time.monotonic() < end:
        if select.select([link], [], [], _POLL)[0]:
            return None, True
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status), False
    return None, False


def _be_the_run(work: Work, values: Mapping[str, Any], scratch: Path, answer: int) -> NoReturn:
    try:
        try:
            outcome = Outcome(DONE, work.run(values, scratch))
            if len(json.dumps(outcome)) > _LARGEST_RESULT:
                raise HrcError(f"its figures take more than {_LARGEST_RESULT >> 10} KiB")
        except BaseException as error:  # noqa: BLE001 (a user's script may raise anything)
            message = _explain(error).replace(str(scratch), "")[:_LONGEST_MESSAGE]
            outcome = Outcome(FAILED, {}, message, getattr(error, "exit_status", 1))
        os.write(answer, json.dumps(outcome).encode())
    finally:
        os._exit(0)


def _explain(error: BaseException) -> str:
    if isinstance(error, HrcError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    libraries = str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<"
    own = [frame for frame in frames if not frame.filename.startswith(libraries)] or frames
    return f"{type(error).__name__}: {error} ({Path(own[-1].filename).name}:{own[-1].lineno})"


def _end_descendants() -> None:
    """Orphans come to this process, so a program that has left its parent is found too."""
    while found := psutil.Process().children(recursive=True):
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def _ending(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"ended with status {status}"


if __name__ == "__main__":
    serve_parent(_serve)
