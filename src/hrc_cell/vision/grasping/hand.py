"""The gripper and its tool as boxes, and the fixtures that the gate keeps them from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.grippers import CUP_LENGTH, Gripper
from hrc_cell.cell.load import Cell, Limb
from hrc_cell.cell.scene import CAMERA, tool_link
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.urdf_reader import read_urdf

_BEYOND_THE_GATE = 0.001


class Solid(NamedTuple):
    """A box."""

    tcp_T_centre: Array
    half: Array


@dataclass(frozen=True, eq=False)
class Hand:
    """All in the tool point's frame."""

    gripper: Gripper
    body: tuple[Solid, ...]
    """The tool and its camera, without fingers or cup."""
    tip: Solid
    """The cup, or all that the fingers sweep."""
    clearance: float
    """The gate's."""
    camera_T_tcp: Array | None
    """If it carries the camera."""


def gripping_limb(cell: Cell) -> Limb | None:
    """The one that `vision.arm` names, or else the first with a gripper."""
    if not (name := cell.settings.vision.arm if cell.settings.vision else ""):
        return next((limb for limb in cell.all_limbs if limb.tool and limb.tool.gripper), None)
    limb = next((limb for limb in cell.all_limbs if limb.name == name), None)
    if not (limb and limb.tool and limb.tool.gripper):
        raise InputError(f"'vision.arm': the cell has no arm '{name[:80]}' with a gripper.")
    return limb


def hand_of(cell: Cell) -> Hand | None:
    """None without a gripper whose fingers or cup are described."""
    limb = gripping_limb(cell)
    if not (limb and (tool := limb.tool) and (gripper := tool.gripper) and gripper.has_shape):
        return None
    view, tcp_T_flange = cell.view(limb.name), inverse(tool.tcp.matrix)
    links = read_urdf(view.urdf).links
    body = [_solid(tcp_T_flange, shape) for shape in links[tool_link(limb.name)].collisions]
    tip, camera_T_tcp = body.pop(), None
    if tool.camera:
        tcp_T_camera = tcp_T_flange @ tool.camera.pose.matrix
        body += [_solid(tcp_T_camera, shape) for shape in links[CAMERA].collisions]
        camera_T_tcp = inverse(tcp_T_camera)
    return Hand(gripper, tuple(body), tip, view.arm.servo.clearance, camera_T_tcp)


def cup_solid(diameter: float) -> Solid:
    """The upper half of a cup. Its lip may touch."""
    half = np.array([diameter / 2, diameter / 2, CUP_LENGTH / 4])
    return Solid(transform((0, 0, -0.75 * CUP_LENGTH)), half)


def _solid(tcp_T_link: Array, shape: Shape) -> Solid:
    radius, last = shape.size[0], shape.size[-1]
    half = {"cylinder": (radius, radius, last / 2), "sphere": (radius,) * 3}.get(shape.kind)
    return Solid(tcp_T_link @ shape.link_T_shape, np.array(half or np.divide(shape.size, 2)))


class Fixtures:
    """As the cell file has them."""

    def __init__(self, cell: Cell) -> None:
        blocks = cell.settings.blocks
        self._names = [block.name for block in blocks]
        self._poses = np.reshape([block.world_T_centre for block in blocks], (-1, 4, 4))
        self._halves = np.reshape([block.size for block in blocks], (-1, 3)) / 2

    def met_by(self, hand: Hand, world_T_tcp: Array) -> str:
        """The name of one that the gate would not let the tool so near to."""
        margin = hand.clearance + _BEYOND_THE_GATE
        for solid in (hand.tip, *hand.body) if hand.gripper.fingers else hand.body:
            if name := self._met(world_T_tcp @ solid.tcp_T_centre, solid.half, margin):
                return name
        return ""

    def _met(self, pose: Array, half: Array, margin: float) -> str:
        """Two boxes are apart if they are so along one of fifteen axes."""
        apart, turns = self._poses[:, :3, 3] - pose[:3, 3], self._poses[:, :3, :3]
        reach = np.abs(pose[:3, :3].T @ turns).transpose(0, 2, 1) @ half + self._halves + margin
        near = (np.abs(np.einsum("nij,ni->nj", turns, apart)) < reach).all(axis=1)
        for index in np.flatnonzero(near):
            ours, theirs = pose[:3, :3].T, turns[index].T
            axes = np.vstack([ours, np.cross(ours[:, None], theirs).reshape(9, 3)])
            both = np.abs(axes @ ours.T) @ half + np.abs(axes @ theirs.T) @ self._halves[index]
            gaps = np.abs(axes @ apart[index]) - both - margin * np.linalg.norm(axes, axis=1)
            if gaps.max() < 1e-9:
                return self._names[index]
        return ""
