"""Sends goals to a running cable robot, and reads its status."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from hrc_cell.action import MoveCable
from hrc_cell.errors import NoAnswerError
from hrc_cell.nodes import cable_topics as topics
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED

_TIME_TO_PLAN, _SILENCE, _POLL = 30.0, 3.0, 0.02
_READERS: dict[str, Callable[[str], object]] = {
    "state": str,
    "latched": lambda text: text == "1",
    "tension_clips": int,
    "rate_limited_cycles": int,
    "position_m": lambda text: [float(word) for word in text.split()],
    "tensions_n": lambda text: [float(word) for word in text.split()],
}


class CableClient:
    """Call `get_ready` first."""

    def __init__(self, client: CellClient) -> None:
        self._client, self._server = client, client.action(MoveCable, topics.MOVE)
        self._silent_at = 0.0
        client.watch(DiagnosticArray, topics.STATUS, LATCHED)

    @property
    def status(self) -> dict[str, Any]:
        """The latest."""
        (status,) = self._client.latest[topics.STATUS].status
        values = {one.key: _READERS.get(one.key, float)(one.value) for one in status.values}
        return values | {"reason": status.message}

    def get_ready(self, timeout: float) -> None:
        """Wait for the node."""
        self._client.wait(lambda: topics.STATUS in self._client.latest, topics.STATUS, timeout)
        self._client.wait(self._server.server_is_ready, topics.MOVE, timeout)

    def move(
        self,
        to: str | Sequence[float],
        meanwhile: Callable[[], object] = bool,
        *,
        duration: float = 0.0,
        check_only: bool = False,
    ) -> Any:
        """The action's result. `meanwhile` is called all the time, and cancels if it is true."""
        client, goal = self._client, MoveCable.Goal(duration=duration, check_only=check_only)
        if isinstance(to, str):
            goal.place = to
        else:
            point = goal.target.point
            point.x, point.y, point.z = map(float, to)
        self._silent_at = time.monotonic() + _TIME_TO_PLAN
        sent = self._server.send_goal_async(goal, self._on_feedback)
        client.wait(sent.done, topics.MOVE, _TIME_TO_PLAN)
        answer, cancelled = sent.result().get_result_async(), False
        try:
            while not answer.done():
                if meanwhile() and not cancelled:
                    cancelled = bool(sent.result().cancel_goal_async())
                if time.monotonic() > self._silent_at:
                    raise NoAnswerError(
                        "the cable node has gone silent on this move. If it has died, the drives "
                        "brake by themselves: see 'hrc cable status'."
                    )
                client.wait(answer.done, "", _POLL)
        finally:
            if not answer.done():
                sent.result().cancel_goal_async()
        return answer.result().result

    def _on_feedback(self, _: object) -> None:
        """A node that was respawned sends a status again, but knows nothing of the goal."""
        self._silent_at = time.monotonic() + _SILENCE
