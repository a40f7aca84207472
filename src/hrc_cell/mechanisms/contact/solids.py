"""The convex solids that touch, and what their surfaces are like."""

import math
from dataclasses import astuple, dataclass

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.tree import Inertial, Shape

SIZES = {
    "sphere": ("radius",),
    "capsule": ("radius", "length between the centres"),
    "box": ("side x", "side y", "side z"),
    "cylinder": ("radius", "length"),
    "prism": ("radius to the edges", "length", "number of edges"),
    "plane": ("drawn side x", "drawn side y"),
    "mesh": ("scale x", "scale y", "scale z"),
}
"""What `Shape.size` holds for each kind. An axis, and a plane's normal, is z."""
MAX_EDGES = 720


@dataclass(frozen=True)
class Surface:
    """`rolling` and `torsion` (m) are the largest torques for each newton of normal force."""

    friction: float = 0.5
    restitution: float = 0.0
    rolling: float = 0.0
    torsion: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 <= value < math.inf for value in astuple(self)) or self.restitution > 1:
            raise InputError(f"{self}: give finite values from 0, and a restitution up to 1.")

    def against(self, other: "Surface") -> "Surface":
        """Of a pair: the smaller friction, and the larger of each of the rest."""
        return Surface(
            min(self.friction, other.friction),
            max(self.restitution, other.restitution),
            max(self.rolling, other.rolling),
            max(self.torsion, other.torsion),
        )


@dataclass(frozen=True, eq=False)
class Solid:
    """A shape on a Pinocchio joint; joint 0 is the world."""

    name: str
    joint: int
    shape: Shape
    surface: Surface


def check_shape(shape: Shape) -> None:
    """Refuse what is no solid."""
    if shape.kind not in SIZES:
        raise InputError(f"there is no shape '{shape.kind[:80]}'. Use {', '.join(SIZES)}.")
    sizes = np.abs(shape.size) if shape.kind == "mesh" else shape.size
    if len(sizes) != len(SIZES[shape.kind]) or not all(0 < size < math.inf for size in sizes):
        wanted = ", ".join(SIZES[shape.kind])
        raise InputError(f"a {shape.kind}'s size is [{wanted}], each above 0.")
    if shape.kind == "prism" and shape.size[2] not in range(3, MAX_EDGES + 1):
        raise InputError(f"a prism has a whole number of edges, from 3 to {MAX_EDGES}.")


def corners_of(shape: Shape) -> Array:
    """Of a box, a prism or a mesh's convex hull, in the shape's frame. A prism has a face at -y."""
    if shape.kind == "box":
        return np.asarray((np.indices((2, 2, 2)).reshape(3, 8).T - 0.5) * shape.size)
    if shape.kind == "prism":
        radius, length, edges = shape.size
        angles = (np.arange(edges) + 0.5) * math.tau / edges
        ring = radius * np.column_stack([np.sin(angles), -np.cos(angles)])
        return np.vstack([np.insert(ring, 2, z, axis=1) for z in (-length / 2, length / 2)])
    points = np.vstack([part.vertices for part in load_mesh(shape)])
    try:
        return np.array(points[ConvexHull(points).vertices], float)
    except QhullError as error:
        raise InputError(f"the mesh {shape.uri} is flat. Give it a thickness.") from error


def inertial_of(shape: Shape, mass: float) -> Inertial:
    """Of the uniform solid, in its joint's frame."""
    check_shape(shape)
    radius, spread = shape.size[0], np.zeros(3)  # the means of x^2, y^2 and z^2
    if shape.kind == "box":
        spread[:] = np.square(shape.size) / 12
    elif shape.kind == "sphere":
        spread[:] = radius**2 / 5
    elif shape.kind == "capsule":
        half = shape.size[1] / 2
        ends = 2 * radius / (2 * radius + 3 * half)  # their share of the volume
        spread[:2] = radius**2 * (ends / 5 + (1 - ends) / 4)
        spread[2] = ends * (radius**2 / 5 + 0.75 * radius * half + half**2)
        spread[2] += (1 - ends) * half**2 / 3
    elif shape.kind in ("cylinder", "prism"):
        turn = math.tau / shape.size[2] if shape.kind == "prism" else 0.0
        spread[:2], spread[2] = radius**2 * (2 + math.cos(turn)) / 12, shape.size[1] ** 2 / 12
    else:
        raise InputError(f"a {shape.kind} cannot be given a mass. Use another shape.")
    rotation = shape.link_T_shape[:3, :3]
    inertia = mass * rotation @ np.diag(spread.sum() - spread) @ rotation.T
    return Inertial(mass, shape.link_T_shape[:3, 3].copy(), inertia)
