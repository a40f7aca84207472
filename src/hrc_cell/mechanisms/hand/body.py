"""The hand's flesh: each bone as a rod with round ends, and the tree for its URDF."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from hrc_cell.cell.hand import Solid
from hrc_cell.mechanisms.hand.anatomy import FINGERS, JOINTS, LASTS, LINKS, PALM, SPANS
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Inertial, Joint, Link, Shape, Tree

if TYPE_CHECKING:
    from hrc_cell.mechanisms.hand.model import Hand

_SKIN, _PAD = (0.87, 0.7, 0.58, 1.0), (0.9, 0.58, 0.5, 1.0)
_COLOURS = {
    "plane": (0.6, 0.63, 0.68, 1.0),
    "sphere": (0.96, 0.55, 0.15, 1.0),
    "cylinder": (0.3, 0.68, 0.4, 1.0),
    "box": (0.25, 0.52, 0.85, 1.0),
}
_PLANE = 0.4, 0.4, 0.004
_DENSITY = 1100.0
_THICKER = (1.4, 1.4, 1.1, 1.0, *(1.4, 1.4, 1.12, 1.05, 1.0) * 4)
"""Each link's radius over its fingertip's."""
_CARPUS = 0.036, 0.062, 0.026
_SPEED, _EFFORT = 10.0, 2.0
"""rad/s and N m, which a URDF must have. They are estimates, and limit nothing here."""


def inertial_of(shape: Shape, mass: float | None = None) -> Inertial:
    """Of even density: that of flesh, unless the mass is given."""
    size = np.array(shape.size)
    if shape.kind == "box":
        volume, moments = size.prod(), (size @ size - size**2) / 12
    elif shape.kind == "cylinder":
        across = size[0] ** 2 / 4 + size[1] ** 2 / 12
        volume = math.pi * size[0] ** 2 * size[1]
        moments = np.array([across, across, size[0] ** 2 / 2])
    else:
        volume, moments = 4 / 3 * math.pi * size[0] ** 3, np.full(3, 0.4 * size[0] ** 2)
    mass, turn = mass or float(_DENSITY * volume), shape.link_T_shape[:3, :3]
    return Inertial(mass, shape.link_T_shape[:3, 3], mass * (turn * moments) @ turn.T)


def shape_of(solid: Solid) -> Shape:
    """A plane is drawn as a slab behind its face."""
    pose, rgba = solid.pose.matrix, _COLOURS[solid.shape]
    if solid.shape == "plane":
        return Shape("box", _PLANE, pose @ transform((0, 0, -_PLANE[2] / 2)), rgba=rgba)
    return Shape(solid.shape, tuple(solid.size), pose, rgba=rgba)


@lru_cache(maxsize=8)
def tree_of(hand: "Hand") -> Tree:
    """Its root is the palm, and each finger ends in the bare frame `FINGER_tip`."""
    sides = np.multiply(_CARPUS, (hand.scale, hand.widening, hand.widening)).tolist()
    carpus = Shape("box", tuple(sides), transform((sides[0] / 2, 0, 0)), rgba=_SKIN)
    links, joints, z = {PALM: Link(PALM, inertial_of(carpus), (carpus,))}, {}, np.eye(3)[2]
    for number, (finger, span) in enumerate(zip(FINGERS, SPANS, strict=True)):
        parent, origin = PALM, hand.roots[number]
        for at in range(span.start, span.stop):
            name, child, (a, alpha, lower, upper) = JOINTS[at], LINKS[at], hand.table[at].tolist()
            shapes = tuple(_bone(a, _THICKER[at] * float(hand.radii[number]), last=at in LASTS))
            links[child] = Link(child, inertial_of(shapes[0]), shapes, shapes * (at in LASTS))
            joints[name] = Joint(
                name, "revolute", parent, child, origin, z, lower, upper, _SPEED, _EFFORT
            )
            parent, origin = child, transform((a, 0, 0), (alpha, 0, 0))
        tip = f"{finger}_tip"
        links[tip] = Link(tip)
        joints[f"{tip}_joint"] = Joint(f"{tip}_joint", "fixed", parent, tip, origin, z)
    return Tree("hand", PALM, links, joints)


def placed(shapes: Sequence[Shape], world_T_link: Array) -> list[Shape]:
    """In the world."""
    return [replace(shape, link_T_shape=world_T_link @ shape.link_T_shape) for shape in shapes]


def hand_shapes(hand: "Hand", q: Array, world_T_palm: Array) -> list[Shape]:
    """All that is seen of it, in the world."""
    links = tree_of(hand).links
    shapes = placed(links[PALM].visuals, world_T_palm)
    for name, pose in zip(LINKS, world_T_palm @ hand.frames(q), strict=False):
        shapes += placed(links[name].visuals, pose)
    return shapes


def _bone(length: float, radius: float, *, last: bool) -> Iterator[Shape]:
    """The first stands for its mass. The next link has the ball at its far end."""
    rgba = _PAD if last else _SKIN
    if length:
        along_x = transform((length / 2, 0, 0), (0, math.pi / 2, 0))
        yield Shape("cylinder", (radius, length), along_x, rgba=rgba)
    yield Shape("sphere", (radius,), np.eye(4), rgba=rgba)
    if last:
        yield Shape("sphere", (radius,), transform((length, 0, 0)), rgba=rgba)
