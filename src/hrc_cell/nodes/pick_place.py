"""The `pick_place` node: the `pick_place/run` action. It is a client like any other."""

import sys
import threading
import time
from contextlib import suppress
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger

from hrc_cell.action import RunPickPlace
from hrc_cell.client import Cell, connect
from hrc_cell.errors import (
    CancelledError,
    HrcError,
    InputError,
    NoAnswerError,
    RefusedError,
    TimedOutError,
)
from hrc_cell.msg import PickPlaceStatus
from hrc_cell.nodes.runtime import LATCHED, CellNode, run_node
from hrc_cell.pick_place import Sorter, Tally

_TIME_TO_JOIN, _NEWS_OF_A_RESET = 60.0, 0.5
_FEEDBACK_PERIOD = 1.0


class PickPlaceNode(CellNode):
    """One run at a time. Only a goal starts one."""

    def __init__(self) -> None:
        super().__init__("pick_place")
        self.refuse_what_a_real_arm_does()
        if self.cell.settings.pick_place is None:
            raise InputError("this cell has no trays. Give the cell file a 'pick_place' group.")
        self._running = threading.Lock()
        self._joined: tuple[Cell, Sorter] | None = None
        self._status = self.create_publisher(PickPlaceStatus, "pick_place/status", LATCHED)
        self._latest = Tally()
        self._publish(self._latest)
        self.create_service(Trigger, "pick_place/emptied", self._on_emptied)
        self._server = ActionServer(
            self,
            RunPickPlace,
            "pick_place/run",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )

    def _on_emptied(self, _: Any, response: Any) -> Any:
        if self._joined:
            self._joined[1].emptied()
        response.success = True
        return response

    async def _execute(self, handle: Any) -> Any:
        result = await self.in_thread(lambda: self._answer(handle))
        if result.status != result.DONE:
            handle.abort()
            self.get_logger().warning(result.message)
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.succeed()
        return result

    def _answer(self, handle: Any) -> Any:
        result = RunPickPlace.Result()
        if not self._running.acquire(blocking=False):
            result.status, result.message = result.REFUSED, "A run is under way. Cancel it first."
            return result
        try:
            self._latest = Tally(holding=self._latest.holding)
            self._run(handle)
        except HrcError as error:
            result.status, result.message = error.exit_status, str(error)
        finally:
            result.tally = self._message(self._latest)
            self._running.release()
        return result

    def _run(self, handle: Any) -> None:
        if self._joined is None:
            cell = connect(self.get_namespace(), _TIME_TO_JOIN)
            self._joined = cell, Sorter(cell, self._publish)
        (cell, sorter), goal = self._joined, handle.request
        try:
            cell.wait_for_reset(_NEWS_OF_A_RESET)
        except TimedOutError:
            reason = cell.safety().reason
            raise RefusedError(f"the cell is stopped: {reason}. Reset it first") from None
        with suppress(NoAnswerError):  # From here, there may be nothing to see.
            cell.look()  # Nothing moves for a detector that is missing or in training.
        if handle.is_cancel_requested:  # All that takes a while.
            return
        job = cell.start(sorter.run, goal.parts, once=goal.once, wait_first=goal.wait_first)
        told, told_at = None, 0.0
        while not (job.done or handle.is_cancel_requested or self.ending.is_set()):
            if told is not self._latest or time.monotonic() > told_at + _FEEDBACK_PERIOD:
                told, told_at = self._latest, time.monotonic()
                handle.publish_feedback(RunPickPlace.Feedback(tally=self._message(told)))
            time.sleep(0.01)
        job.cancel()
        try:
            job.result()
        except CancelledError:
            if self.ending.is_set():
                raise HrcError("pick_place is shutting down") from None
            if not job.cancelled:
                raise

    def _publish(self, tally: Tally) -> None:
        self._latest = tally
        self._status.publish(self._message(tally))

    def _message(self, tally: Tally) -> Any:
        left = [f"{tray}: {part}" for tray, parts in tally.left.items() for part in parts]
        message = PickPlaceStatus(**vars(tally) | {"left": left})
        message.header.stamp = self.get_clock().now().to_msg()
        return message


def main() -> int:
    """Run the node."""
    return run_node(PickPlaceNode)


if __name__ == "__main__":
    sys.exit(main())
