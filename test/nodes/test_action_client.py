import os
import time

import pytest
import rclpy.action.client
from control_msgs.action import GripperCommand
from rclpy.action import ActionServer
from rclpy.task import Future

from hrc_cell.nodes.client import CellClient
from live import PATIENCE

pytestmark = pytest.mark.live


class SlowToMake(Future):
    def __init__(self):
        time.sleep(0.1)
        super().__init__()


def succeed(handle):
    handle.succeed()
    return GripperCommand.Result()


def test_an_answer_that_comes_while_the_sender_is_held_up_is_not_lost(monkeypatch):
    client = CellClient(f"/actions_{os.getpid()}")
    ActionServer(client.node, GripperCommand, "grip", succeed)
    with client:
        action = client.action(GripperCommand, "grip")
        client.wait(action.server_is_ready, "the server", PATIENCE)
        monkeypatch.setattr(rclpy.action.client, "Future", SlowToMake)
        sent = action.send_goal_async(GripperCommand.Goal())
        client.wait(sent.done, "the server", PATIENCE)
        assert sent.result().accepted
