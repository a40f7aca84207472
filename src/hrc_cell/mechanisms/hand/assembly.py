"""The hand and the bodies of a hand file as one Pinocchio model."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from hrc_cell.mechanisms.hand.anatomy import PALM
from hrc_cell.mechanisms.hand.body import inertial_of, shape_of, tree_of
from hrc_cell.mechanisms.hand.hand_file import Body, HandFile
from hrc_cell.mechanisms.hand.model import Hand
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import WORLD, Inertial, Shape

_JOINTS = {
    "fixed": (),
    "translational": (pin.JointModelPZ,),
    "rotational": (pin.JointModelRZ,),
    "cylindrical": (pin.JointModelPZ, pin.JointModelRZ),
    "universal": (pin.JointModelRX, pin.JointModelRY),
    "spherical": (pin.JointModelSpherical,),
    "free": (pin.JointModelFreeFlyer,),
}
BARE = Shape("sphere", (0.005,), np.eye(4), rgba=(0.25, 0.26, 0.29, 1.0))
"""Stands for a body that has no solid."""


class _Part(NamedTuple):
    name: str
    kind: str
    origin: Array
    inertial: Inertial | None


class Place(NamedTuple):
    """Of a body or a link in the model."""

    frame: int
    position: int
    """Where its joint's coordinates begin."""
    speeds: range


def assemble(file: HandFile, hand: Hand) -> tuple[Any, dict[str, Place]]:
    """With the place of the world, of each body, and of each of the hand's links."""
    tree, below = tree_of(hand), defaultdict[str, list[_Part]](list)
    below[file.parent].append(_Part(PALM, "fixed", file.pose.matrix, tree.links[PALM].inertial))
    for joint in tree.joints.values():
        kind, link = "rotational" if joint.moves else "fixed", tree.links[joint.child]
        below[joint.parent].append(_Part(link.name, kind, joint.origin, link.inertial))
    for body in file.bodies:
        below[body.parent].append(_Part(body.name, body.joint, body.pose.matrix, _inertial(body)))
    model, places = pin.Model(), {WORLD: Place(0, 0, range(0))}
    model.gravity = pin.Motion(np.array(file.gravity, float), np.zeros(3))

    def add(part: _Part, joint: int, joint_T_parent: Any) -> None:
        """Depth first, which Pinocchio's algorithms rely on."""
        placement, position, first = joint_T_parent * pin.SE3(part.origin), model.nq, model.nv
        for count, kind in enumerate(_JOINTS[part.kind]):
            joint = model.addJoint(joint, kind(), placement, f"{part.name}/{count}")
            placement = pin.SE3.Identity()
        if mass := part.inertial:
            inertia = pin.Inertia(mass.mass, mass.centre, (mass.inertia + mass.inertia.T) / 2)
            model.appendBodyToJoint(joint, inertia, placement)
        frame = model.addFrame(pin.Frame(part.name, joint, placement, pin.FrameType.BODY))
        places[part.name] = Place(frame, position, range(first, model.nv))
        for child in below[part.name]:
            add(child, joint, placement)

    for part in below[WORLD]:
        add(part, 0, pin.SE3.Identity())
    return model, places


def _inertial(body: Body) -> Inertial:
    return inertial_of(shape_of(body.solid) if body.solid else BARE, body.mass)
