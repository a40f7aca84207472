"""The standard markers that all of rviz's pictures are made of."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker

from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LATCHED
from hrc_cell.robot.frames import transform
from hrc_cell.robot.tree import WORLD, Shape

LIFETIME = 1.0
"""s. Markers expire, so rviz does not go on showing the last state of something that has gone."""
SOLIDS = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "sphere": Marker.SPHERE}


def marker(
    kind: int, rgba: Iterable[Any], size: Iterable[Any], group: str = "", number: int = 0
) -> Marker:
    """In the world frame. Its stamp is zero, which rviz reads as the latest transform."""
    made = Marker(ns=group, id=number, type=kind)
    made.header.frame_id = WORLD
    made.color = ColorRGBA(**dict(zip("rgba", map(float, (*rgba, 1.0)), strict=False)))
    made.scale.x, made.scale.y, made.scale.z = map(float, size)
    return made


def solid(shape: Shape, plain: Iterable[Any], group: str = "", number: int = 0) -> Marker:
    """Not yet in its place. `plain` is the colour of a shape that has none."""
    across = 2 * shape.size[0]
    sizes = {"sphere": (across,) * 3, "cylinder": (across, across, shape.size[-1])}
    kind = SOLIDS.get(shape.kind, Marker.MESH_RESOURCE)
    made = marker(kind, shape.rgba or plain, sizes.get(shape.kind, shape.size), group, number)
    made.mesh_resource = shape.uri
    return made


def text(words: str, place: ArrayLike, height: float, group: str, number: int = 0) -> Marker:
    """White, and facing the camera."""
    size = (height / 3, 0, height)  # rviz takes x as the width of a space.
    made = marker(Marker.TEXT_VIEW_FACING, (1, 1, 1, 1), size, group, number)
    made.text, made.pose = words, convert.pose(transform(place))
    return made


def points(rows: Any) -> list[Point]:
    """Of an array of any shape whose last axis is x, y and z."""
    return [Point(x=x, y=y, z=z) for x, y, z in np.asarray(rows, float).reshape(-1, 3).tolist()]


def announce(node: Node, frames: tuple[str, str]) -> None:
    """One place under two names, since rviz knows a frame only from a transform."""
    fixed = convert.transforms([(*frames, np.eye(4))], node.get_clock().now().to_msg())
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=fixed))
