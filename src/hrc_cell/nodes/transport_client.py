"""Talks to `transport_group`, for the commands and the demo."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import SetBool

from hrc_cell.action import Carry
from hrc_cell.errors import CancelledError, InputError, NoAnswerError, RefusedError
from hrc_cell.nodes import transport_names as names
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED
from hrc_cell.settings import nearest

_TIME_TO_FIND, _PATIENCE, _POLL = 15.0, 20.0, 0.05


class TransportClient:
    """Of the group in a running cell."""

    def __init__(self, client: CellClient, timeout: float = _TIME_TO_FIND) -> None:
        """`timeout` is for finding the node."""
        self._client, self._timeout = client, timeout
        client.watch(DiagnosticStatus, names.STATUS, LATCHED)

    def status(self) -> dict[str, Any]:
        """The latest."""
        latest = self._client.latest
        self._client.wait(lambda: names.STATUS in latest, names.STATUS, self._timeout)
        return names.values_of(status := latest[names.STATUS]) | {"reason": status.message}

    def carry(
        self,
        goal: dict[str, Any],
        tell: Callable[[str, str], None],
        interrupted: Callable[[], object] = bool,
    ) -> dict[str, Any]:
        """Follow a goal to its end. `tell` gets each new stage and reason. An error cancels it."""
        client, news, told = self._client, deque[Any](), ("idle", "")
        server = client.action(Carry, names.ACTION)
        client.wait(lambda: server.server_is_ready() or interrupted(), names.ACTION, self._timeout)
        if interrupted():
            raise CancelledError("cancelled before the goal was sent.")
        sent = server.send_goal_async(Carry.Goal(**goal), lambda one: news.append(one.feedback))
        client.wait(sent.done, names.ACTION, _PATIENCE)
        answer, heard, cancelled = sent.result().get_result_async(), time.monotonic(), False
        try:
            while not answer.done():
                while news:
                    latest, heard = news.popleft(), time.monotonic()
                    if told != (told := (latest.stage, latest.reason)):
                        tell(*told)
                if interrupted() and not cancelled:
                    cancelled = bool(sent.result().cancel_goal_async())
                if time.monotonic() > heard + _PATIENCE:
                    raise NoAnswerError(f"{names.ACTION} has been silent for {_PATIENCE:g} s.")
                client.wait(answer.done, "", _POLL)
        finally:
            if not answer.done():
                sent.result().cancel_goal_async()
        result = answer.result().result
        outline = np.round([(point.x, point.y) for point in result.outline.points], 4).tolist()
        known = {
            "carriers": list(result.carriers),
            "mass_kg": result.mass,
            "margin_m": result.margin,
        }
        return {"status": result.status, "message": result.message, **known, "outline": outline}

    def set_in_service(self, robot: str, *, serving: bool) -> str:
        """Returns the group's advice, or raises its refusal."""
        if robot not in (robots := self.status()["robots"]):
            raise InputError(
                f"no robot is called '{robot[:80]}'. The nearest is '{nearest(robot, robots)}'."
            )
        service = self._client.service(name := names.IN_SERVICE.format(robot=robot), SetBool)
        self._client.wait(service.service_is_ready, name, self._timeout)
        answer = service.call_async(SetBool.Request(data=serving))
        self._client.wait(answer.done, name, _PATIENCE)
        return _granted(answer.result().success, answer.result().message)

    def unloaded(self) -> str:
        """Likewise."""
        return _granted(*self._client.trigger(names.UNLOADED, self._timeout))


def _granted(success: bool, message: str) -> str:
    if not success:
        raise RefusedError(message)
    return message
