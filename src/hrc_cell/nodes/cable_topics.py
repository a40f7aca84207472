"""The cable robot's topics, and their messages as the core's types.

A JointState of the winches has five joints. Each winch has its paid-out length as position and its
tension as effort. `brakes` has the position 1 when they are set, and 0 when they are open.
"""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from hrc_cell.errors import InputError
from hrc_cell.nodes import convert
from hrc_cell.nodes.rivals import rivals_on
from hrc_cell.nodes.runtime import LATEST, CellNode, side_node
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import WORLD

POSE, WINCHES, COMMAND = "cable/pose", "cable/winches", "cable/command"
STATUS, REFERENCE, MARKERS, MOVE = "cable/status", "cable/reference", "cable/markers", "cable/move"
TRUTH, TENSIONS = "sim/cable/truth", "sim/cable/tensions"
MASS, MISHAP = "sim/cable/mass", "sim/cable/mishap"
JOINTS = ["winch_1", "winch_2", "winch_3", "winch_4", "brakes"]
_AHEAD = 0.02
"""s by which a stamp may be ahead of this host's clock."""


class Inbox:
    """Topics that a loop reads once in each cycle. Waking for each message would cost far more."""

    def __init__(self, owner: CellNode, kinds: Mapping[str, type]) -> None:
        self._node, _ = side_node(owner, f"_{owner.get_name()}_inbox")
        self._subscriptions = {
            topic: self._node.create_subscription(
                kind, owner.resolve_topic_name(topic), lambda _: None, LATEST
            )
            for topic, kind in kinds.items()
        }

    def newest(self, topic: str) -> Any:
        """The message, if one has come since the last call."""
        subscription = self._subscriptions[topic]
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, False)
        return taken and taken[0]


def second_publisher(node: CellNode) -> str:
    """Says if two nodes speak on a topic of the loop, as a simulator beside real drives would."""
    for topic in (WINCHES, POSE, COMMAND):
        if rivals := rivals_on(node, topic):
            return f"{topic} has a second publisher: {rivals}"
    return ""


def stamp_of(node: CellNode, monotonic: float) -> Any:
    """The ROS time of that moment."""
    return convert.stamp(max(node.now() - (time.monotonic() - monotonic), 0.0))


def time_of(node: CellNode, header: Any) -> float:
    """The monotonic time of a message's stamp. A stamp of zero means now."""
    stamp = convert.seconds(header.stamp)
    if (age := node.now() - stamp if stamp else 0.0) < -_AHEAD:
        raise InputError("its stamp lies in the future; synchronise the clocks")
    return time.monotonic() - max(age, 0.0)


def require_world(header: Any, prefix: str) -> None:
    """Raises `InputError` for any other frame."""
    if header.frame_id not in ("", WORLD, convert.frame_id(prefix, WORLD)):
        raise InputError(f"it is in the frame '{header.frame_id[:80]}'; give it in '{WORLD}'")


def pose_message(stamp: Any, values: Array) -> PoseStamped:
    """From a position and a quaternion."""
    message = PoseStamped()
    message.header.stamp, message.header.frame_id = stamp, WORLD
    at, turn = message.pose.position, message.pose.orientation
    at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = values.tolist()
    return message


def pose_values(message: PoseStamped) -> Array:
    """The reverse."""
    at, turn = message.pose.position, message.pose.orientation
    return np.array([at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w])


def winch_message(stamp: Any, lengths: Array, tensions: Array, *, brakes: bool) -> JointState:
    """A state, or with any lengths a command."""
    message = JointState(name=JOINTS)
    message.header.stamp = stamp
    message.position = [*lengths.tolist(), float(brakes)]
    message.effort = [*tensions.tolist(), 0.0]
    return message


def winch_values(message: JointState) -> tuple[Array, Array, bool]:
    """Lengths, tensions and brakes. Joints are matched by name."""
    names = list(message.name)
    if sorted(names) != sorted(JOINTS) or not len(message.position) == len(message.effort) == 5:
        raise InputError(f"it needs a position and an effort for each of {', '.join(JOINTS)}")
    order = [names.index(name) for name in JOINTS]
    positions, efforts = np.array([message.position, message.effort])[:, order]
    if positions[4] not in (0.0, 1.0):
        raise InputError("the position of 'brakes' is neither 0 nor 1")
    return positions[:4].copy(), efforts[:4].copy(), bool(positions[4])
