"""Sends one goal to `pick_place/run`, and follows it."""

import time
from collections.abc import Callable
from typing import Any

from hrc_cell.action import RunPickPlace
from hrc_cell.errors import NoAnswerError
from hrc_cell.nodes.client import CellClient

_ACTION = "pick_place/run"
_PATIENCE = 70.0


class Run:
    """`tell` gets each PickPlaceStatus that differs from the one before."""

    def __init__(self, client: CellClient, tell: Callable[[Any], None]) -> None:
        self._client, self._tell = client, tell
        self._server = client.action(RunPickPlace, _ACTION)

    def get_ready(self, timeout: float = _PATIENCE) -> None:
        """Wait for the node."""
        self._client.wait(self._server.server_is_ready, _ACTION, timeout)

    def follow(self, is_over: Callable[[], object], **goal: object) -> Any:
        """The action's result. The run is cancelled once `is_over`, or if a wait raises."""
        client, heard, cancelled = self._client, time.monotonic(), False
        news: list[Any] = []
        sent = self._server.send_goal_async(
            RunPickPlace.Goal(**goal), lambda message: news.append(message.feedback.tally)
        )
        client.wait(sent.done, _ACTION, _PATIENCE)
        answer, told = sent.result().get_result_async(), None
        try:
            while not answer.done():
                client.wait(lambda: news or answer.done(), "", 0.05)
                while news:
                    tally, heard = news.pop(0), time.monotonic()
                    tally.header.stamp.sec = tally.header.stamp.nanosec = 0
                    if tally != told:
                        self._tell(told := tally)
                if not cancelled and is_over():
                    cancelled = sent.result().cancel_goal_async()
                if time.monotonic() > heard + _PATIENCE:
                    raise NoAnswerError(f"{_ACTION} has been silent for {_PATIENCE:g} s")
        finally:
            if not answer.done():
                sent.result().cancel_goal_async()
        return answer.result().result
