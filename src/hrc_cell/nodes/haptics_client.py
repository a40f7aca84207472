"""A running scene, for the commands: its state, its alpha, its trials, and a path to record."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Vector3, WrenchStamped
from std_msgs.msg import String

from hrc_cell.errors import HrcError, RefusedError
from hrc_cell.haptics.terms import COMPLETED, RESTING, RUNNING, Result, result_of
from hrc_cell.msg import TeleopState
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.haptics_topics import ALPHA, STATE, TRIAL, readout_of, values_of
from hrc_cell.nodes.runtime import LOG, LOSSY, RELIABLE
from hrc_cell.recording.haptics_logs import ProbeTape
from hrc_cell.robot.frames import Array

_LEADER, _REPEAT, _SILENCE, _TO_BEGIN = "teleop/leader/state", 0.1, 3.0, 10.0


class SceneClient:
    """It waits for the teleop node's first word."""

    def __init__(self, client: CellClient) -> None:
        self._client, self._heard = client, time.monotonic()
        self._alphas = client.node.create_publisher(Vector3, ALPHA, RELIABLE)
        self._trials = client.node.create_publisher(String, TRIAL, RELIABLE)
        client.watch(DiagnosticStatus, STATE, then=self._hear)
        client.watch(TeleopState, _LEADER)
        client.wait(lambda: STATE in client.latest, "a cell with 'teleop.haptics'", 10.0)

    @property
    def state(self) -> Any:
        """The last `DiagnosticStatus`."""
        return self._client.latest[STATE]

    @property
    def scripted(self) -> bool:
        """Whether the launch's script holds the leader."""
        node = self._client.node
        return ("teleop_operator", node.get_namespace()) in node.get_node_names_and_namespaces()

    def set_alpha(self, alpha: Sequence[float]) -> None:
        """Until the node has taken it. The force then takes up to `alpha_time`."""
        if not values_of(self.state)["blends"]:
            raise RefusedError("this cell blends nothing: that takes a follower and 'objects'.")

        def taken() -> bool:
            self._alphas.publish(Vector3(**dict(zip("xyz", alpha, strict=True))))
            return [values_of(self.state)[f"wanted_{axis}"] for axis in "xyz"] == list(alpha)

        self._client.wait(taken, "the teleop node")

    def require_lesson(self) -> None:
        """Raises `RefusedError` unless a trial could begin."""
        if not values_of(self.state)["has_lesson"]:
            raise RefusedError("this cell has no 'teleop.haptics.lesson'. Launch one that has.")
        if not values_of(self.state)["engaged"]:
            raise RefusedError("the leader is not engaged. Hold it, and run 'hrc teleop engage'.")

    def trial(self, method: str, on_start: Callable[[], None]) -> Result:
        """The trial lasts only while this asks for it."""
        number, asked, started = int(values_of(self.state)["next_trial"]), time.monotonic(), False
        try:
            while True:
                self._trials.publish(String(data=f"{number} {method}"))
                self._client.wait(lambda: False, "", _REPEAT)
                now = readout_of(state := self.state)
                if now.trial == number and now.phase >= COMPLETED:
                    return result_of(method, now)
                if time.monotonic() - self._heard > _SILENCE:
                    raise HrcError("the teleop node has fallen silent.")
                if not values_of(state)["engaged"]:
                    why = getattr(self._client.latest.get(_LEADER), "reason", "")
                    raise HrcError(f"the session has ended: {why}.")
                late = time.monotonic() - asked > _TO_BEGIN
                if now.phase == RESTING if now.trial == number else late:
                    raise HrcError("the trial was dropped: its request paused, or another came.")
                if now.trial == number and now.phase == RUNNING and not started:
                    started = True
                    on_start()
        finally:
            self._trials.publish(String(data="0 none"))

    def _hear(self, _: Any) -> None:
        self._heard = time.monotonic()


def probe_tape(client: CellClient, arm: str) -> ProbeTape:
    """It fills for as long as the client lives."""
    tape = ProbeTape()
    client.watch(PoseStamped, f"{arm}/pose", LOG, tape.add_pose)
    client.watch(WrenchStamped, f"{arm}/wrench", LOG, tape.add_wrench)
    client.wait(lambda: all(tape.frames), f"the pose and wrench of {arm}", 10.0)
    return tape


def record_path(
    client: CellClient,
    arm: str,
    seconds: float,
    on_start: Callable[[], None],
    done: Callable[[], bool],
) -> Array:
    """Rows of time and position: of that arm's tool point, or with none of the engaged leader."""
    rows, ended = list[list[float]](), list[bool]()

    def take(message: Any) -> None:
        if not (arm or message.state == message.ENGAGED):
            ended.append(True)
        elif not ended:
            position = message.pose.position if arm else message.position
            rows.append([convert.seconds(message.header.stamp), *convert.xyz(position)])

    topic = f"{arm}/pose" if arm else _LEADER
    client.watch(PoseStamped if arm else TeleopState, topic, LOSSY, take)
    client.wait(lambda: rows or ended, topic, 10.0)
    if not rows:
        raise RefusedError("the leader is not engaged. Engage it, or record an arm with --arm.")
    on_start()
    client.wait(lambda: ended or done(), "", seconds)
    path = np.array(list(rows))
    path[:, 0] = np.maximum.accumulate(path[:, 0]) - path[0, 0]
    return path
