"""The boxes, cylinders and balls of parts, fingers and tools."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from hrc_cell.cell.fixtures import ToolShape
from hrc_cell.cell.grippers import CUP_LENGTH, Fingers
from hrc_cell.cell.load import Cell, Limb
from hrc_cell.cell.scene import CAMERA, tool_link
from hrc_cell.cell.sim_parts import SimPartKind
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.urdf_reader import read_urdf

BELLOWS = 0.005
"""m by which a cup yields."""
_FINGER = (0.95, 0.55, 0.1, 1.0)


@dataclass(frozen=True, eq=False)
class Body:
    """A kind of part, about the middle of its bounding box."""

    kind: SimPartKind
    part_T_middle: Array
    shapes: list[Shape]
    radius: float


def primitives(shapes: Iterable[ToolShape]) -> Iterator[Shape]:
    """A mesh gives the boxes that cover it."""
    for shape in shapes:
        pose, rgba = shape.pose.matrix, shape.colour
        if shape.radius and shape.length:
            yield Shape("cylinder", (shape.radius, shape.length), pose, rgba=rgba)
        elif shape.radius:
            yield Shape("sphere", (shape.radius,), pose, rgba=rgba)
        else:
            cover = shape.cover()
            for centre, size in zip(cover.centres, cover.sizes, strict=True):
                yield Shape("box", tuple(size), pose @ transform(centre), rgba=rgba)


def finger_shapes(fingers: Fingers, gap: float) -> list[Shape]:
    """In the tool point's frame."""
    return [Shape("box", fingers.size, transform(at), rgba=_FINGER) for at in fingers.centres(gap)]


def body_of(kind: SimPartKind) -> Body:
    """Worked out once for each kind."""
    shapes = list(primitives(kind.shapes))
    centres, halves = bounds(shapes)
    middle = transform(((centres - halves).min(axis=0) + (centres + halves).max(axis=0)) / 2)
    radius = np.linalg.norm(np.abs(centres - middle[:3, 3]) + halves, axis=1).max()
    return Body(kind, middle, _moved(shapes, inverse(middle)), float(radius))


def tool_shapes(view: Cell, limb: Limb) -> list[Shape]:
    """What is rigid of a tool, in the tool point's frame: all but fingers and bellows."""
    if (tool := limb.tool) is None:
        return []
    links, gripper = read_urdf(view.urdf).links, tool.gripper
    shapes = list(links[tool_link(limb.name)].collisions)
    shapes = shapes[:-1] if gripper and gripper.has_shape else shapes
    if tool.camera and CAMERA in links:
        shapes += _moved(links[CAMERA].collisions, tool.camera.pose.matrix)
    shapes = _moved(shapes, inverse(tool.tcp.matrix))
    if gripper and gripper.cup_diameter:
        size = gripper.cup_diameter / 2, CUP_LENGTH - BELLOWS
        shapes.append(Shape("cylinder", size, transform((0, 0, -(CUP_LENGTH + BELLOWS) / 2))))
    return shapes


def bounds(shapes: list[Shape]) -> tuple[Array, Array]:
    """The centres and half sides of boxes round each, along the axes of their frame."""
    halves = [np.abs(shape.link_T_shape[:3, :3]) @ half_sides(shape) for shape in shapes]
    return np.array([shape.link_T_shape[:3, 3] for shape in shapes]), np.array(halves)


def half_sides(shape: Shape) -> Array:
    """Of a box round it, along its own axes."""
    if shape.kind == "box":
        return np.array([side / 2 for side in shape.size])
    radius = shape.size[0]
    return np.array([radius, radius, shape.size[1] / 2 if shape.kind == "cylinder" else radius])


def volume(shape: Shape) -> float:
    """In cubic metres."""
    share = {"box": 1.0, "cylinder": math.pi / 4, "sphere": math.pi / 6}[shape.kind]
    return share * float(np.prod(2 * half_sides(shape)))


def _moved(shapes: Iterable[Shape], new_T_old: Array) -> list[Shape]:
    return [replace(shape, link_T_shape=new_T_old @ shape.link_T_shape) for shape in shapes]
