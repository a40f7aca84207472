"""The cell of the soak: its processes, and one client that outlives them all."""

import ctypes
import json
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psutil
from control_msgs.action import FollowJointTrajectory
from diagnostic_msgs.msg import DiagnosticArray

from _live import launched
from _soak_clock import Clocks
from _soak_judge import Order, Truth
from hrc_cell.action import PlayWire
from hrc_cell.cell.load import load_cell
from hrc_cell.errors import HrcError
from hrc_cell.msg import SafetyState, StepLog
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED, LOG, RELIABLE
from hrc_cell.robot.trajectory import Waypoints

MODULES = {
    "servo": "servo.loop",
    "controller": "nodes.controller",
    "safety": "nodes.safety",
    "sim": "nodes.sim",
    "physics": "sim.live",
    "recorder": "nodes.recorder",
    "wire_loop": "nodes.wire_loop",
    "launcher": "cli",
}
PATIENCE = 90.0
UNDER_WAY = 0.1
"""rad/s"""
_ATTEMPTS = 3
_ENDS = np.array([[0.7, -0.1, -0.3, 0.4, 0.3, 0.6], [-0.7, -0.3, -0.1, 0.2, -0.3, -0.6]])
"""rad from home, between which the arm swings."""
_LEGS, _TOP_SPEED, _SHORTEST_LEG = 4, 1.0, 2.0
_QUINTIC_PEAK = 1.875
_ASK_AGAIN, _TIME_TO_END = 3.0, 15.0
_PR_SET_CHILD_SUBREAPER = 36


class SoakedCell:
    """`wire_bench` as it is shipped, recording. Its waits raise `HrcError`."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        # Whatever loses its parent becomes this process's child, and so cannot go uncounted.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self.cell, self.folder = load_cell("wire_bench"), folder
        self.truth, self.clocks = Truth(folder, len(self.cell.robot.joints)), Clocks(folder)
        self._namespace, self._launches = f"soak_{os.getpid()}", 0
        self.client = client = stack.enter_context(CellClient(self._namespace))
        self._launch = stack.enter_context(ExitStack())
        self._spared = set(psutil.Process().children())
        self._arm = client.action(FollowJointTrajectory, "arm/follow_joint_trajectory")
        self._game = client.action(PlayWire, "wire/play")
        self.stops: list[str] = []
        """The reason for each time that the interlock has left full speed."""
        self.latches: list[str] = []
        """And for each time that the servo has latched."""
        self.extra_resets: list[str] = []
        """Why the arm did not get going after a granted reset, so that it took another."""
        self.lost_permits = False
        """Whether the interlock has granted a reset that the servo did not hear of."""
        self.order: Order | None = None
        """Of the swings that are under way."""
        self._free, self._recorder_heard = False, 0.0
        client.watch(SafetyState, "safety/state", LATCHED, self._on_state)
        client.watch(StepLog, "arm/steps", LOG, self._on_steps)
        client.watch(DiagnosticArray, "/diagnostics", RELIABLE, self._on_diagnostics)

    def launch(self) -> None:
        """End the launch, if there is one, and start another."""
        self._launch.close()
        self._launches += 1
        log = self.folder / f"nodes_{self._launches}.log"
        with patch.dict(os.environ, self.truth.environment | self.clocks.environment):
            self.launcher = self._launch.enter_context(
                launched(self._namespace, "record:=true", log=log)
            )

    def end(self) -> None:
        """As Ctrl-C does."""
        self._launch.close()

    def processes(self) -> dict[str, psutil.Process]:
        """Those of `MODULES` that live, from the launcher down."""
        found = {}
        with suppress(psutil.Error):
            launcher = psutil.Process(self.launcher.pid)
            for process in (launcher, *launcher.children(recursive=True)):
                words = process.cmdline() if _lives(process) else []
                found |= {k: process for k, v in MODULES.items() if f"hrc_cell.{v}" in words}
        return found

    def orphans(self, patience: float = _TIME_TO_END) -> list[str]:
        """Those that do not end although the launcher is no longer above them. It kills them."""

        def strays() -> list[psutil.Process]:
            children = set(psutil.Process().children()) - self._spared
            for dead in (one for one in children if one.pid != self.launcher.pid):
                with suppress(ChildProcessError):
                    os.waitpid(dead.pid, os.WNOHANG)
            return [one for one in children if one.pid != self.launcher.pid and _lives(one)]

        deadline = time.monotonic() + patience
        while strays() and time.monotonic() < deadline:
            time.sleep(0.2)
        names = []
        for stray in (one for top in strays() for one in (*top.children(recursive=True), top)):
            with suppress(psutil.Error):
                names.append(" ".join(stray.cmdline()[1:4]))
                stray.kill()
        return names

    def wait(self, condition: Callable[[], object], what: str) -> None:
        """For `PATIENCE` at most."""
        self.client.wait(condition, what, PATIENCE)

    def stop(self) -> None:
        """Call safety/stop."""
        self.client.trigger("safety/stop", PATIENCE)

    def reset(self) -> None:
        """Call safety/reset until it is granted."""
        self.order, deadline = None, time.monotonic() + PATIENCE
        while not (answer := self.client.trigger("safety/reset", PATIENCE))[0]:
            self.lost_permits |= "did not reach the servo" in answer[1]
            if time.monotonic() > deadline:
                raise HrcError(f"no reset in {PATIENCE:g} s: {answer[1]}")
            time.sleep(0.2)

    def see_that_all_answer(self) -> None:
        """The nodes that a reset does not need."""
        began = time.monotonic()
        self._send(self._game, PlayWire.Goal(preview_only=True), "wire_loop")
        self.wait(lambda: self._recorder_heard > began, "the recorder")

    def swings(self) -> tuple[Any, Order]:
        """A goal that swings every joint to and fro from where the arm is, and what it asks for."""
        ends = self.cell.robot.home + _ENDS
        start = self.truth.position
        first = int(np.abs(ends - start).max(axis=1).argmax())
        corners = np.array([start, *(ends[(first + leg) % 2] for leg in range(_LEGS))])
        ways = _QUINTIC_PEAK * np.abs(np.diff(corners, axis=0))
        times = np.maximum(ways.max(axis=1) / _TOP_SPEED, _SHORTEST_LEG)
        rest = np.zeros_like(corners[1:])
        path = Waypoints(self.cell.robot.joints, times.cumsum(), corners[1:], rest, rest)
        goal = FollowJointTrajectory.Goal(trajectory=convert.joint_trajectory(path))
        return goal, Order(corners, (ways / times[:, None]).max(axis=0))

    def swing(self) -> Order:
        """Returns when the arm is under way."""

        def send() -> Any:
            self.wait(self.truth.rests_after(time.monotonic()), "a resting arm")
            goal, self.order = self.swings()
            return self._send(self._arm, goal, "the controller")

        self._get_going(send)
        return self.order

    def send_unheeded(self) -> None:
        """A goal for a cell that is stopped. Whatever becomes of it, it must never run."""
        self._arm.send_goal_async(self.swings()[0])

    def play(self) -> Any:
        """Start a wire game, and return the future of its result."""
        return self._send(self._game, PlayWire.Goal(), "wire_loop")

    def begin_game(self) -> tuple[Order, Any]:
        """Returns when the camera is on its way to the board."""
        return Order(None, self.cell.limits.velocity), self._get_going(self.play)

    def _get_going(self, send: Callable[[], Any]) -> Any:
        """A machine that is overloaded can latch the cell at any time."""
        for _ in range(_ATTEMPTS):
            answer = send()
            self.wait(lambda: answer.done() or self.truth.speed > UNDER_WAY, "a moving arm")  # noqa: B023
            if not answer.done():
                return answer
            self.extra_resets.append(str(answer.result().result).partition("(")[2])
            self.reset()
        raise HrcError(f"the arm does not move: {self.extra_resets[-1]}")

    def _send(self, server: Any, goal: Any, who: str) -> Any:
        """A server that was killed looks ready for a while, so a goal may have to be repeated."""
        for _ in range(round(PATIENCE / _ASK_AGAIN)):
            self.wait(server.server_is_ready, who)
            self.client.wait((sent := server.send_goal_async(goal)).done, "", _ASK_AGAIN)
            if sent.done():
                return sent.result().get_result_async()
        raise HrcError(f"{who} takes no goal")

    def _on_state(self, state: Any) -> None:
        if self._free and state.state != SafetyState.FULL_SPEED:
            self.stops.append(state.reason)
        self._free = state.state == SafetyState.FULL_SPEED

    def _on_steps(self, log: Any) -> None:
        events = (json.loads(text) for text in log.events if '"Latched"' in text)
        self.latches += [event["reason"] for event in events if event["kind"] == "Latched"]

    def _on_diagnostics(self, report: Any) -> None:
        if any(f"{self._namespace}/recorder" in status.name for status in report.status):
            self._recorder_heard = time.monotonic()


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
