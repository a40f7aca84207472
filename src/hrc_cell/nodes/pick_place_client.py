"""Sends one goal to `pick_place/run`, and follows it."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from hrc_cell.action import RunPickPlace
from hrc_cell.errors import NoAnswerError
from hrc_cell.nodes.client import CellClient

_ACTION = "pick_place/run"
_PATIENCE, _POLL = 70.0, 0.02


class Run:
    """`tell` gets each PickPlaceStatus."""

    def __init__(self, client: CellClient, tell: Callable[[Any], None]) -> None:
        self._client, self._tell = client, tell
        self._server = client.action(RunPickPlace, _ACTION)
        self._news = deque[Any]()
        self._answer: Any = None
        self._heard = 0.0

    @property
    def result(self) -> Any:
        """The action's, once it has ended."""
        return self._answer.result().result if self._answer and self._answer.done() else None

    def get_ready(self, timeout: float = _PATIENCE) -> None:
        """Wait for the node."""
        self._client.wait(self._server.server_is_ready, _ACTION, timeout)

    @contextmanager
    def going(self, **goal: object) -> Iterator[None]:
        """Leaving the `with` cancels it. Unless that is by an error, the arm is then at rest."""
        sent = self._server.send_goal_async(
            RunPickPlace.Goal(**goal), lambda message: self._news.append(message.feedback.tally)
        )
        self._client.wait(sent.done, _ACTION, _PATIENCE)
        self._answer, self._heard = sent.result().get_result_async(), time.monotonic()
        try:
            yield
        finally:
            if self.result is None:
                sent.result().cancel_goal_async()
        self.follow(lambda: False)
        self._tell(self.result.tally)

    def follow(self, until: Callable[[], object]) -> None:
        """Until that holds, or the run has ended."""
        while True:
            while self._news:
                self._heard = time.monotonic()
                self._tell(self._news.popleft())
            if self.result or until():
                return
            if time.monotonic() > self._heard + _PATIENCE:
                raise NoAnswerError(f"{_ACTION} has been silent for {_PATIENCE:g} s")
            self._client.wait(lambda: self._news, "", _POLL)
