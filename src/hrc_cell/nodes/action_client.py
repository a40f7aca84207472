"""rclpy's action client, for a thread beside the one that spins."""

import threading
from typing import Any

import rclpy.action


class ActionClient(rclpy.action.ActionClient):
    """It takes no answer while a goal is being sent.

    rclpy replaces a goal's future just after sending it. An answer in between would go to the
    first, and the arm would then follow a goal that its sender can neither await nor cancel.
    """

    _lock = threading.Lock()
    """rclpy shows a new client to the spinning executor before it has made the client's own."""

    def __init__(self, node: Any, kind: type, name: str) -> None:
        self._sending = threading.Lock()
        super().__init__(node, kind, name)

    def send_goal_async(self, *arguments: Any, **options: Any) -> Any:
        """As rclpy's."""
        with self._sending:
            return super().send_goal_async(*arguments, **options)

    def take_data(self) -> Any:
        """As rclpy's."""
        with self._sending:
            return super().take_data()
