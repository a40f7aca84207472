"""The `show_rviz` program: fits the shipped configuration to a motion, and then becomes rviz2."""

import sys

from rclpy.node import Node

from hrc_cell.nodes.rviz import Fitted, become_rviz
from hrc_cell.nodes.show import declared
from hrc_cell.nodes.transport import without_shared_memory
from hrc_cell.recording.motion import load_motion, motion_path
from hrc_cell.view.rviz import for_motion


def _fitted() -> Fitted:
    with without_shared_memory():
        node = Node("show_rviz")
    return Fitted(node, "show", for_motion(load_motion(motion_path(declared(node)["motion"]))))


def main() -> int:
    """Returns only if rviz2 cannot be started."""
    return become_rviz(_fitted)


if __name__ == "__main__":
    sys.exit(main())
