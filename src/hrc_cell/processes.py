"""Helper processes that never outlive their parent, and real-time scheduling."""

import ctypes
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from hrc_cell.errors import HrcError, InputError

SIMULATOR_PRIORITY, SERVO_PRIORITY, PERMIT_PRIORITY = 45, 44, 20
"""SCHED_FIFO priorities: below the kernel's interrupt threads (50), which carry the packets."""
REALTIME_ADVICE = (
    "real-time scheduling is not allowed for this user, so a busy machine can delay a cycle and "
    "stop the arm. Add '<user> - rtprio 50' to /etc/security/limits.conf and log in again"
)
SINGLE_THREADED = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MUJOCO_GL": "disable"}
"""Environment for nodes: idle pools of threads would spin on the cores that the servo needs."""

_NICENESS = -10
_PR_SET_PDEATHSIG = 1
_MCL_CURRENT, _MCL_ONFAULT = 1, 4
_LARGEST_PACKET = 2**17


def go_realtime(priority: int) -> bool:
    """Put this thread, and the threads that it starts from now on, under SCHED_FIFO if allowed."""
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    except PermissionError:
        return False
    return True


def stay_in_memory() -> None:
    """Keep the kernel from evicting the pages that are mapped now, once used, if that is allowed.

    Code that has not run for a while would otherwise come back from the disk within a cycle.
    """
    ctypes.CDLL(None).mlockall(_MCL_CURRENT | _MCL_ONFAULT)


def leave_realtime() -> None:
    """Put this thread back under the ordinary scheduler."""
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))


def go_before_other_work() -> None:
    """Make this thread, and those that it starts from now on, less nice if that is allowed.

    While one of them holds the interpreter's lock and waits for a core, real-time threads wait too.
    """
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, _NICENESS)
        if os.getsid(0) == os.getpid():  # Linux may share the cores out by session first.
            Path("/proc/self/autogroup").write_text(str(_NICENESS))


def policy_of(pid: int) -> str:
    """The name of a process's scheduling policy."""
    return "SCHED_FIFO" if os.sched_getscheduler(pid) == os.SCHED_FIFO else "SCHED_OTHER"


def stop_collecting_garbage() -> None:
    """For a loop that makes no reference cycles, and cannot wait for the collector."""
    gc.collect()
    gc.disable()


def end_with_parent() -> None:
    """Ask the kernel for SIGTERM when the parent dies, however it dies."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def thaw_with_parent() -> None:
    """Ask for SIGCONT instead, in a process that sees for itself when its parent has gone.

    One that is frozen would never act on SIGTERM, and would keep its ports for ever.
    """
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGCONT)


class StopSignal:
    """Notes SIGINT, SIGTERM and SIGHUP, so that a loop can end in good order."""

    def __init__(self) -> None:
        self.received = False
        numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        self._before = {number: signal.signal(number, self._note) for number in numbers}

    def restore(self) -> None:
        """Let the signals act as they did before."""
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _note(self, *_: object) -> None:
        self.received = True


class Helper:
    """`python -m module`, given one Python object and joined to this process by a packet socket.

    It has a session of its own, so Ctrl-C reaches only its parent, which ends it in order. It sees
    the socket close if its parent dies.
    """

    def __init__(self, module: str, setup: object) -> None:
        self.link, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs, os.fdopen(os.memfd_create("setup"), "w+b") as handover:
            pickle.dump(setup, handover)
            handover.seek(0)
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                stdin=handover,
                pass_fds=[theirs.fileno()],
                env=os.environ | SINGLE_THREADED,
                start_new_session=True,
            )

    def receive(self) -> bytes:
        """Wait for the helper's next packet; empty once it has ended."""
        try:
            return self.link.recv(_LARGEST_PACKET)
        except OSError:
            return b""

    def failure(self, name: str) -> HrcError:
        """The error for a helper that has ended unasked."""
        status = self.process.wait()
        kind = InputError if status == InputError.exit_status else HrcError
        return kind(f"{name} ended with status {status}")

    def close(self, patience: float) -> None:
        """Hang up, and kill the helper if it has not ended after `patience` seconds."""
        self.link.shutdown(socket.SHUT_WR)
        try:
            self.process.wait(patience)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def serve_parent(run: Callable[[Any, socket.socket], None]) -> NoReturn:
    """Be a `Helper`: call `run` with the parent's object and a socket that never blocks."""
    thaw_with_parent()
    link = socket.socket(fileno=int(sys.argv[1]))
    link.setblocking(False)
    try:
        run(pickle.load(sys.stdin.buffer), link)  # noqa: S301 (from the parent; never stored)
    except HrcError as error:
        sys.stderr.write(f"{error}\n")
        sys.exit(error.exit_status)
    sys.exit(0)
