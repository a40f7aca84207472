"""Triangles for drawing: filling a polygon, a mesh's sharp edges, and a mesh with fewer of them."""

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import MeshPart

CREASE = np.radians(35)
"""Two faces that meet at a greater angle have a sharp edge."""


def triangulate(outline: ArrayLike) -> list[tuple[int, int, int]]:
    """Anticlockwise triangles that fill a simple polygon, concave or not, by clipping its ears."""
    corners, triangles = np.array(outline, float), []
    left = list(range(len(corners)))[:: 1 if _turns(corners, corners[:1]).sum() > 0 else -1]
    while len(left) > 2:
        for index in range(len(left)):
            ear = (left[index - 2], left[index - 1], left[index])
            triangle = corners[list(ear)]
            area = _turns(triangle, triangle[:1]).sum()
            others = corners[[corner for corner in left if corner not in ear]]
            covers = (_turns(triangle, others) >= -1e-12).all(axis=1).any()
            if abs(area) < 1e-12 or (area > 0 and not covers):
                break
        triangles.append(ear)
        left.remove(ear[1])
    return triangles


def creases(part: MeshPart) -> Array:
    """The two ends of each sharp edge."""
    import trimesh

    mesh = trimesh.Trimesh(part.vertices, part.faces)
    return np.asarray(mesh.vertices[mesh.face_adjacency_edges[mesh.face_adjacency_angles > CREASE]])


def coarsened(part: MeshPart, most: int) -> MeshPart:
    """At most so many triangles: the vertices in each cell of an ever wider grid become one."""
    coarse, low = part, part.vertices.min(axis=0)
    pitch = (float(np.ptp(part.vertices, axis=0).max()) or 1.0) / 64
    while len(coarse.faces) > most:
        owners = np.unique((part.vertices - low) // pitch, axis=0, return_inverse=True)[1].ravel()
        sums = np.column_stack([np.bincount(owners, along) for along in part.vertices.T])
        faces = owners[part.faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        faces = faces[np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1]]
        coarse = MeshPart(sums / np.bincount(owners)[:, None], faces, part.rgba)
        pitch *= 1.4
    return coarse


def _turns(polygon: Array, points: Array) -> Array:
    """(points, edges): twice the area of the triangle of each, positive for a point on the left."""
    along, offset = np.roll(polygon, -1, axis=0) - polygon, points[:, None] - polygon
    return np.asarray(along[:, 0] * offset[..., 1] - along[:, 1] * offset[..., 0])
