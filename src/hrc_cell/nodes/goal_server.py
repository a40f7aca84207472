"""Action servers, such as one whose goals are each answered in a thread of their own."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from hrc_cell.nodes.runtime import CellNode


def serve_goals(node: CellNode, kind: type, name: str, answer: Callable[[Any], Any]) -> Any:
    """`answer` gets a goal's handle, and returns a result with `status`, `DONE` and `message`."""

    async def execute(handle: Any) -> Any:
        result = await node.in_thread(lambda: answer(handle))
        if result.status == result.DONE:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            node.get_logger().warning(result.message)
        return result

    return action_server(node, kind, name, execute)


def action_server(node: CellNode, kind: type, name: str, execute: Callable[[Any], Any]) -> Any:
    """It accepts every goal and every cancellation, also while `execute` awaits another."""
    return ActionServer(
        node,
        kind,
        name,
        execute,
        callback_group=ReentrantCallbackGroup(),
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=60,
    )
