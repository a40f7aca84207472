"""Starts a plan's nodes, respawns those that die, and ends them in order. It needs no `ros2`."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from types import TracebackType
from typing import IO, Self

from hrc_cell.errors import HrcError, InputError
from hrc_cell.launching.arguments import RESPAWN_DELAY, NodePlan, node_environment
from hrc_cell.processes import end_with_parent

_MOST_RESPAWNS, _WITHIN = 5, 60.0
_PATIENCE = 8.0


class Supervisor:
    """A context manager. Call `tend` now and then, from the thread that entered it."""

    def __init__(
        self, nodes: Sequence[NodePlan], say: Callable[[str], None], log: IO[bytes] | None = None
    ) -> None:
        """The nodes write to `log`, or else to standard error."""
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._nodes, self._say, self._log = nodes, say, log
        self._deaths: dict[str, list[float]] = {node.name: [] for node in nodes}

    def __enter__(self) -> Self:
        for node in self._nodes:
            self._start(node)
        return self

    def __exit__(
        self,
        _kind: type[BaseException] | None,
        _error: BaseException | None,
        _at: TracebackType | None,
    ) -> None:
        for process in self.processes.values():
            process.send_signal(signal.SIGTERM)
            process.send_signal(signal.SIGCONT)
            try:
                process.wait(_PATIENCE)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def tend(self, *, respawn: bool = True) -> None:
        """Respawn what has died. Raises if a node refuses its input or keeps dying.

        An optional node that ends is only mentioned.
        """
        now = time.monotonic()
        for node in self._nodes:
            name, deaths = node.name, self._deaths[node.name]
            process = self.processes[name]
            if node.optional:
                if process.returncode is None and (status := process.poll()) is not None:
                    how = f"ended with status {status}" if status else "was closed"
                    self._say(f"{name} {how}. The rest goes on without it.")
            elif process.returncode is None and (status := process.poll()) is not None:
                deaths.append(now)
                if status == InputError.exit_status:
                    raise InputError(f"{name} refused to start.")
                if not respawn:
                    raise HrcError(f"{name} ended with status {status}.")
                if sum(now - death < _WITHIN for death in deaths) > _MOST_RESPAWNS:
                    raise HrcError(f"{name} keeps dying.")
                self._say(f"{name} ended with status {status}, and is being started again.")
            elif process.returncode is not None and now - deaths[-1] >= RESPAWN_DELAY:
                self._start(node)

    def _start(self, node: NodePlan) -> None:
        command = [sys.executable, "-P", "-m", f"hrc_cell.nodes.{node.executable}", "--ros-args"]
        command += ["-r", f"__ns:={node.namespace}"]
        if node.robot:
            command += ["-r", f"__node:={node.name}"]
        for key, value in node.parameters.items():
            # Quoted, so that ROS reads it as text whatever it looks like.
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        self.processes[node.name] = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=self._log or sys.__stderr__,
            stderr=self._log,
            env=os.environ | node_environment(),
            start_new_session=True,  # Ctrl-C comes here, and the nodes are then ended in order.
            # A node asks for this too, but only after its imports, which take seconds.
            preexec_fn=end_with_parent,  # noqa: PLW1509 (one system call; it takes no lock)
        )
