"""Checks that an arm's path keeps clear of fixtures and of the arm itself."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from hrc_cell.robot.frames import Array
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.neighbours import neighbours
from hrc_cell.robot.tree import Shape

_LARGEST_STEP = 0.005
"""m: no shape's origin moves further than this between two configurations that are checked."""
_LARGEST_TURN = 0.05
"""rad, likewise for each joint."""


class CollisionModel(Kinematics):
    """Kinematics, with the URDF's collision shapes. Links that meet at a joint may overlap."""

    def __init__(
        self, urdf: str, joints: Sequence[str], extra: dict[str, tuple[str, Shape]]
    ) -> None:
        """`extra` adds shapes that the URDF lacks: by name, the link that each is fixed to."""
        super().__init__(urdf, joints)
        parts = [(n, n, s) for n, link in self._tree.links.items() for s in link.collisions]
        parts += [(name, link, shape) for name, (link, shape) in extra.items()]
        self._shapes = pin.GeometryModel()
        self._owners: list[str] = []
        for name, link, shape in parts:
            frame = self._model.frames[self._frames[link]]
            placement = frame.placement * pin.SE3(shape.link_T_shape)
            for solid in coal_solids(shape):
                self._owners.append(name)
                label = f"{name}/{len(self._owners)}"
                self._shapes.addGeometryObject(
                    pin.GeometryObject(label, frame.parentJoint, placement, solid)
                )
        excused = {frozenset(pair) for pair in neighbours(self._tree)}
        carriers = [shape.parentJoint for shape in self._shapes.geometryObjects]
        self._pairs = [
            (a, b)
            for a, b in combinations(range(len(carriers)), 2)
            if carriers[a] != carriers[b] and {self._owners[a], self._owners[b]} not in excused
        ]
        for pair in self._pairs:
            self._shapes.addCollisionPair(pin.CollisionPair(*pair))
        self._placed = pin.GeometryData(self._shapes)
        for request in self._placed.collisionRequests:
            request.enable_contact = False

    def first_collision(
        self, path: Array, allowed: Collection[Collection[str]] = ()
    ) -> tuple[str, str] | None:
        """The first two parts that meet as the arm goes straight from each row to the next.

        `allowed` lists pairs of parts that may meet.
        """
        excused = {frozenset(pair) for pair in allowed}
        for index, (a, b) in enumerate(self._pairs):
            if {self._owners[a], self._owners[b]} in excused:
                self._placed.deactivateCollisionPair(index)
            else:
                self._placed.activateCollisionPair(index)
        for q in self._evenly(path):
            models = self._model, self._data, self._shapes, self._placed
            if pin.computeCollisions(*models, self._coordinates(q), True):
                results = zip(self._pairs, self._placed.collisionResults, strict=True)
                a, b = next(pair for pair, result in results if result.isCollision())
                return self._owners[a], self._owners[b]
        return None

    def _evenly(self, path: Array) -> Array:
        """The path again, in steps that are small enough, and no smaller."""
        along = np.concatenate([[0.0], np.cumsum(np.abs(np.diff(path, axis=0)).max(axis=1))])

        def at(places: Array) -> Array:
            return np.column_stack([np.interp(places, along, column) for column in path.T])

        coarse = np.linspace(0.0, along[-1], int(along[-1] / _LARGEST_TURN) + 2)
        origins = np.array([self._origins(q) for q in at(coarse)])
        moved = np.linalg.norm(np.diff(origins, axis=0), axis=2).max(axis=1)
        pieces = np.concatenate([[0], np.cumsum(1 + moved // _LARGEST_STEP)])
        return at(np.interp(np.arange(pieces[-1] + 1), pieces, coarse))

    def _origins(self, q: Array) -> list[Array]:
        models = self._model, self._data, self._shapes, self._placed
        pin.updateGeometryPlacements(*models, self._coordinates(q))
        return [placement.translation.copy() for placement in self._placed.oMg]


def coal_solids(shape: Shape) -> list[Any]:
    """In the shape's own frame."""
    if shape.kind != "mesh":
        kinds = {"box": coal.Box, "cylinder": coal.Cylinder, "sphere": coal.Sphere}
        return [kinds[shape.kind](*shape.size)]
    solids = []
    for part in load_mesh(shape):
        mesh = coal.BVHModelOBBRSS()
        mesh.beginModel(len(part.faces), len(part.vertices))
        mesh.addVertices(np.asarray(part.vertices, float))
        mesh.addTriangles(np.asarray(part.faces, np.int64))
        mesh.endModel()
        solids.append(mesh)
    return solids
