"""The `rviz` program: fits the shipped configuration to the cell, and then becomes rviz2."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import rclpy
import yaml
from rclpy.node import Node

from hrc_cell.errors import HrcError
from hrc_cell.files import write_atomic
from hrc_cell.nodes.runtime import CellNode, start_ros
from hrc_cell.view.rviz import configuration


class Fitted(NamedTuple):
    """A configuration, the stem of its file's name, and the node whose place rviz2 takes."""

    node: Node
    name: str
    document: dict[str, Any]


def become_rviz(fit: Callable[[], Fitted]) -> int:
    """`fit` is called once ROS has started. Returns only if rviz2 cannot be started."""
    try:
        try:
            start_ros()
            command = _command(*fit())
        finally:
            rclpy.try_shutdown()
        os.execvp(command[0], command)  # noqa: S606 (no shell is wanted)
    except (HrcError, OSError) as error:
        sys.stderr.write(f"rviz2 cannot be started: {error}\n")
        return 1


def _command(node: Node, name: str, document: dict[str, Any]) -> list[str]:
    """Write the configuration, and return the command line of rviz2."""
    namespace, sim_time = node.get_namespace(), node.get_parameter("use_sim_time").value
    node.destroy_node()
    folder = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros", "hrc_cell")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}{namespace.rstrip('/').replace('/', '.')}.rviz"
    write_atomic(path, yaml.safe_dump(document, sort_keys=False).encode())
    settings = ["-r", f"__ns:={namespace}", "-p", f"use_sim_time:={str(sim_time).lower()}"]
    return ["rviz2", "-d", str(path), "--ros-args", *settings]


def _fitted() -> Fitted:
    node = CellNode("rviz")
    return Fitted(node, "cell", configuration(node.cell, node.text_parameter("prefix")))


def main() -> int:
    """Returns only if rviz2 cannot be started."""
    return become_rviz(_fitted)


if __name__ == "__main__":
    sys.exit(main())
