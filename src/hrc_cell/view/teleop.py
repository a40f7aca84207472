"""What the views show of a teleoperation: its state, the virtual world, and a device's point."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hrc_cell.cell.teleop import Teleop
from hrc_cell.haptics.terms import PLACES
from hrc_cell.robot.frames import transform
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.tree import Shape
from hrc_cell.view.haptics import SceneProps

_POINT, _POINT_RADIUS = (0.95, 0.95, 0.95, 1.0), 0.01
Place = Sequence[float]


class Props:
    """The shapes that are in no URDF, in the world frame."""

    def __init__(self, settings: Teleop) -> None:
        world, leader = settings.world, settings.leader
        start = leader.origin.xyz if leader else (0.0, 0.0, 0.0)
        self._things: list[Shape] = []
        if world and world.has_things:
            from hrc_cell.teleop.partners import world_of

            self._things += world_of(world, 0.001).shapes().values()
        self._balls = [i for i, shape in enumerate(self._things) if shape.kind == "sphere"]
        self._scene = SceneProps(settings.haptics) if settings.haptics else None
        self._hand = world.hand if world else None
        blends = bool(settings.haptics and settings.follower)
        self._has_point = blends or bool(settings.virtual and leader and leader.device)
        self.shapes: list[Shape] = []
        """Their number, kinds and sizes never change. The point, if it is drawn, is the last."""
        self.move(start, ())

    def move(self, position: Place, places: Sequence[Place]) -> None:
        """As the leader's state has them: the balls' places, a scene's, and then a hand's."""
        for index, place in zip(self._balls, places, strict=False):
            self._things[index] = replace(self._things[index], link_T_shape=transform(place))
        shapes, places = list(self._things), places[len(self._balls) :]
        if self._scene:
            own, places = places[:PLACES], places[PLACES:]
            own = own if len(own) == PLACES and any(own[0]) else [position] * PLACES
            shapes, position = shapes + self._scene.at(own), own[0]
        if self._hand:
            from hrc_cell.mechanisms.hand.partner import shapes as hand_shapes

            shapes += hand_shapes(self._hand, places)
        point = Shape("sphere", (_POINT_RADIUS,), transform(position), rgba=_POINT)
        self.shapes = shapes + [point] * self._has_point


def joined(parts: Sequence[MeshPart]) -> MeshPart:
    """A mesh file may have several colours, and a virtual object is drawn in one."""
    firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    faces = np.concatenate([part.faces + first for part, first in zip(parts, firsts, strict=False)])
    return MeshPart(np.concatenate([part.vertices for part in parts]), faces, parts[0].rgba)


def note(role: str, state: str, obstacle: str, reason: str) -> str:
    """One side in a sentence or two."""
    if state != "idle":
        return f"The {role} is {state}."
    now = f"cannot engage: {obstacle}" if obstacle else "is ready"
    return f"The {role} {now}." + f" The last session ended: {reason}." * bool(reason)
