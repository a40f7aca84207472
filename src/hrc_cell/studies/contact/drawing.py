"""A world of the contact solver as a sketch."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import pinocchio as pin

from hrc_cell.mechanisms.contact import Step, World
from hrc_cell.mechanisms.contact.solids import corners_of
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import Shape

_LEAST_ARROW = 1e-4
"""m"""


class Drawing:
    """Make it once the world is complete."""

    def __init__(self, world: World) -> None:
        self._world, self._data = world, world.model.createData()
        shapes = dict(world.visuals)
        for solid in world.solids:
            if solid.joint and solid.joint not in world.visuals:
                shapes[solid.joint] = [*shapes.get(solid.joint, ()), solid.shape]
        self._moving = {
            joint: tuple(
                part
                for shape in own
                for part in _parts(shape, sketch.BLUE, marked=joint not in world.visuals)
            )
            for joint, own in shapes.items()
            if own
        }
        self._fixed = {
            f"fixed/{solid.name}": Body(_parts(solid.shape, sketch.GREY, marked=False), np.eye(4))
            for solid in world.solids
            if not solid.joint
        }

    def bodies(self, q: Array) -> dict[str, Body]:
        """All that is solid, at a configuration."""
        model = self._world.model
        pin.forwardKinematics(model, self._data, q)
        return self._fixed | {
            model.names[joint]: Body(parts, self._data.oMi[joint].homogeneous)
            for joint, parts in self._moving.items()
        }

    def sketch(
        self,
        step: Step,
        caption: str = "",
        lines: Mapping[str, Lines] = MappingProxyType({}),
        metres_per_newton: float = 0.002,
        longest: float = np.inf,
        width: float = 0.0,
    ) -> Sketch:
        """With an arrow for each contact force, on the solid that moves, of at most `longest` m."""
        contacts, solids = step.contacts, self._world.solids
        signs = np.array([1.0 if solids[b].joint else -1.0 for _, b in contacts.solids])
        vectors = metres_per_newton * signs[:, None] * contacts.forces
        lengths = np.linalg.norm(vectors, axis=1)
        shown = lengths > _LEAST_ARROW
        vectors = vectors[shown] * np.minimum(1.0, longest / lengths[shown])[:, None]
        arrows = sketch.arrows(contacts.points[shown], vectors)
        forces = Lines(arrows, sketch.RED, width or min(2 * metres_per_newton, 0.004))
        return Sketch(self.bodies(step.q), {"contact forces": forces, **lines}, caption)


def _parts(shape: Shape, plain: tuple[float, ...], *, marked: bool) -> tuple[Shape | MeshPart, ...]:
    """What is round is `marked`, so that its turning shows."""
    at, colour, radius = shape.link_T_shape, shape.rgba or plain, shape.size[0]
    if shape.kind == "plane":
        depth = 0.002 * max(shape.size)
        return (sketch.box((*shape.size, depth), colour, at @ transform((0, 0, -depth / 2))),)
    if shape.kind == "capsule":
        half = at[:3, 2] * shape.size[1] / 2
        return sketch.capsule(at[:3, 3] - half, at[:3, 3] + half, radius, colour)
    body: Shape | MeshPart = shape if shape.kind == "mesh" else replace(shape, rgba=colour)
    if shape.kind == "prism":
        body = sketch.hull(corners_of(shape) @ at[:3, :3].T + at[:3, 3], colour)
    if marked and shape.kind == "sphere":
        dots = (at @ transform(0.8 * radius * way) for way in (*np.eye(3), *-np.eye(3)))
        return body, *(sketch.ball(0.25 * radius, sketch.DARK, dot) for dot in dots)
    if marked and shape.kind in ("cylinder", "prism"):
        where = at @ transform((0.6 * radius * np.cos(np.pi / (*shape.size, 99)[2]), 0, 0))
        return body, sketch.cylinder(0.15 * radius, 1.04 * shape.size[1], sketch.DARK, where)
    return (body,)
