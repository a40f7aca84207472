"""Warns of what a cell shares with others unawares: the network, and the names of its frames."""

import os
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from hrc_cell.cell.scene import tcp_frame
from hrc_cell.launching.arguments import discovery_range
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import CellNode

_OF_EVERY_PUBLISHER = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def warn_if_open(node: CellNode) -> None:
    """A sourced ROS 2 opens discovery, and nothing tells that from the user's own choice."""
    ((name, reach),) = discovery_range().items()
    if reach in ("SUBNET", "SYSTEM_DEFAULT"):
        whose = ", as ROS 2's setup script sets it" if "ROS_DISTRO" in os.environ else ""
        node.get_logger().warning(
            f"anybody on the network can reset and move the arm: {name} is {reach}{whose}. "
            "Unless the cell has other hosts, set it to LOCALHOST; see docs/network.md"
        )


def watch_frames(node: CellNode) -> None:
    """Only this controller may publish its tool point, and it does so once."""
    prefix = node.text_parameter("prefix")
    own, stamps = convert.frame_id(prefix, tcp_frame(node.cell.limbs[0].name)), set[float]()

    def on_frames(message: Any) -> None:
        if len(stamps) > 1:
            return
        ours = (one for one in message.transforms if one.child_frame_id == own)
        stamps.update(convert.seconds(one.header.stamp) for one in ours)
        if len(stamps) > 1:
            node.get_logger().warning(
                f"another node publishes the frame {own} too, so rviz will mix two arms up. "
                "Give each cell its own prefix:=NAME"
            )

    node.create_subscription(TFMessage, "/tf_static", on_frames, _OF_EVERY_PUBLISHER)
