"""A link's shapes as triangles, joined by colour."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import trimesh

from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import MeshPart, load_mesh
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.triangles import CREASE

_PLAIN = (0.7, 0.7, 0.72, 1.0)


def solids(shapes: Iterable[Shape | MeshPart], large: float = np.inf) -> list[MeshPart]:
    """One part for each colour, in the link's frame. A ball of a `large` radius is rounder."""
    by_colour: dict[tuple[float, ...], list[trimesh.Trimesh]] = defaultdict(list)
    for shape in shapes:
        if isinstance(shape, MeshPart):
            by_colour[shape.rgba or _PLAIN].append(_shaded(shape))
            continue
        for mesh, rgba in _meshes(shape, large):
            by_colour[rgba or shape.rgba or _PLAIN].append(mesh.apply_transform(shape.link_T_shape))
    return [_joined(meshes, rgba) for rgba, meshes in by_colour.items()]


def balls(centres: Array, radii: Array, rgba: tuple[float, ...]) -> MeshPart:
    """Many small spheres as one part."""
    ball = trimesh.creation.icosphere(subdivisions=1)
    vertices = centres[:, None] + radii[:, None, None] * ball.vertices
    faces = ball.faces + len(ball.vertices) * np.arange(len(centres))[:, None, None]
    return MeshPart(vertices.reshape(-1, 3), faces.reshape(-1, 3), rgba)


def _meshes(
    shape: Shape, large: float
) -> Iterator[tuple[trimesh.Trimesh, tuple[float, ...] | None]]:
    if shape.kind == "mesh":
        for part in load_mesh(shape):
            yield trimesh.Trimesh(part.vertices, part.faces, process=False), part.rgba
    elif shape.kind == "sphere":
        yield trimesh.creation.icosphere(4 if shape.size[0] >= large else 2, shape.size[0]), None
    else:
        if shape.kind == "box":
            mesh = trimesh.creation.box(shape.size)
        else:
            mesh = trimesh.creation.cylinder(radius=shape.size[0], height=shape.size[1])
        yield trimesh.graph.smooth_shade(mesh, CREASE, facet_minarea=None), None


def _shaded(part: MeshPart) -> trimesh.Trimesh:
    """A browser smooths across each vertex that faces share, so a sharp edge must share none."""
    mesh = trimesh.Trimesh(part.vertices, part.faces)
    pairs, rows = mesh.face_adjacency[mesh.face_adjacency_angles < CREASE], len(mesh.faces)
    patches = trimesh.graph.connected_component_labels(pairs, rows)  # type: ignore[no-untyped-call]
    corners = patches[:, None] * len(mesh.vertices) + mesh.faces
    kept, faces = np.unique(corners, return_inverse=True)
    vertices = mesh.vertices[kept % len(mesh.vertices)]
    return trimesh.Trimesh(vertices, faces.reshape(-1, 3), process=False)


def _joined(meshes: list[trimesh.Trimesh], rgba: tuple[float, ...]) -> MeshPart:
    firsts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=True)]
    return MeshPart(np.concatenate([m.vertices for m in meshes]), np.concatenate(faces), rgba)
