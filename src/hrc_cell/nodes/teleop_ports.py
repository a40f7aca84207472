"""The teleop node's topics: to an arm's controller, and from the operator."""

import array
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from hrc_cell.cell.teleop import Teleop
from hrc_cell.errors import InputError
from hrc_cell.msg import TeleopOrder, TeleopReport
from hrc_cell.nodes import convert
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.runtime import LOSSY, CellNode
from hrc_cell.teleop.ends import RELEASED
from hrc_cell.teleop.inputs import Inputs
from hrc_cell.teleop.words import Figures, Order, Report

_OLDEST = 0.5
"""s: an input that is stamped further from now comes from a recording, or from a wrong clock."""
_FARTHEST = 100.0
_LAST_ORDERS = 20


class ArmPort:
    """A `Port`. Its `feed` is polled before each tick."""

    def __init__(self, node: CellNode, feed: Feed, name: str, *, guided: bool) -> None:
        self._node, self._feed, self._name, self._guided = node, feed, name, guided
        self._topic, self._report, self._idle = f"{name}/teleop/report", Report(), _LAST_ORDERS
        feed.watch(TeleopReport, self._topic, LOSSY)
        feed.watch_arms([name])
        self._orders = node.create_publisher(TeleopOrder, f"{name}/teleop/order", LOSSY)
        self._message: Any = None

    def obstacle(self, _now: float) -> str:
        """Why it cannot begin a session."""
        name, safety = self._name, self._feed.safety()
        arm = self._feed.fresh(f"{name}/status")
        if arm is None or safety is None or not self._orders.get_subscription_count():
            return f"the controller of {name}, or the safety node, is silent"
        if arm.state == arm.LATCHED:
            return f"{name} is stopped ({arm.reason}); reset the cell"
        if arm.source:
            return f"{name} has a goal from {arm.source}"
        if self._guided != (safety.state == "hand_guiding") or not safety.speed_scale:
            return RELEASED if self._guided else f"the interlock holds {name}: {safety.reason}"
        return ""

    def report(self, _now: float) -> Report:
        """The same object, until there is a newer one."""
        if (message := self._feed.fresh(self._topic)) and message is not self._message:
            self._message, figures = message, self._report.figures
            if (len(message.position), len(message.wrench), len(message.energies)) == (3, 6, 4):
                figures = Figures(*(getattr(message, name).tolist() for name in Figures._fields))
            packet = message.packet.tolist()
            self._report = Report(message.session, message.coupled, message.reason, packet, figures)
        return self._report

    def order(self, _now: float, order: Order) -> None:
        """Between sessions nothing is sent."""
        self._idle = 0 if order.session else self._idle + 1
        if self._idle < _LAST_ORDERS:
            message = TeleopOrder(**order._replace(packet=array.array("d", order.packet))._asdict())
            message.header.stamp = convert.stamp(self._node.now())
            self._orders.publish(message)


class InputTopics:
    """Subscribes to those that the settings use, and passes on what the feed has brought."""

    def __init__(self, node: CellNode, feed: Feed, settings: Teleop, inputs: Inputs) -> None:
        self._node, self._feed, self._inputs = node, feed, inputs
        used = {"clutch", settings.deadman_source, settings.leader and settings.leader.device}
        known = {
            "clutch": (Bool, "teleop/clutch"),
            "topic": (Bool, "teleop/deadman"),
            "gamepad": (Joy, settings.gamepad.topic),
            "haptic": (PoseStamped, "teleop/device/pose"),
            "browser": (PoseStamped, "teleop/handle"),
        }
        self._topics = {stream: topic for stream, (_, topic) in known.items() if stream in used}
        for stream in self._topics:
            feed.watch(*known[stream], LOSSY)

    def pass_on(self) -> None:
        """After each poll."""
        inputs = self._inputs
        for at, state in self._feed.news.get("safety/state", ()):
            inputs.take(at, "enabling_switch", state.state == state.HAND_GUIDING)
        for stream, at, message in self._news():
            if isinstance(message, Bool):
                inputs.take(at, stream, bool(message.data))
            elif not self._is_recent(message):
                inputs.take(at, stream, None)
            elif stream == "gamepad":
                inputs.take_joy(at, message.axes, message.buttons)
            else:
                inputs.take(at, stream, _pose_of(message))

    def _news(self) -> Iterator[tuple[str, float, Any]]:
        for stream, topic in self._topics.items():
            for at, message in self._feed.news.get(topic, ()):
                yield stream, at, message

    def _is_recent(self, message: Any) -> bool:
        stamp = convert.seconds(message.header.stamp)
        return not stamp or math.fabs(self._node.now() - stamp) <= _OLDEST


def _pose_of(message: Any) -> Any:
    try:
        pose = convert.matrix(message.pose)
    except InputError:
        return None
    return pose if (np.abs(pose) < _FARTHEST).all() else None
