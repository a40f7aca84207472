"""What a film shows. A pose is a 4 x 4 transform, or just a place; a colour is RGB from 0 to 1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.tree import Shape
from hrc_cell.sim.camera.kernels import BALL, BOX, CYLINDER, TRIANGLE
from hrc_cell.sim.camera.solids import Solids, of_triangles

Colour = Sequence[float]
BLUE, ORANGE, GREEN = (0.25, 0.52, 0.85), (0.96, 0.55, 0.15), (0.3, 0.68, 0.4)
RED, GREY, DARK = (0.87, 0.25, 0.22), (0.72, 0.73, 0.76), (0.25, 0.26, 0.29)

_SHINE = 0.35
_LEAST = 1e-9
"""m. A flat solid is given this thickness, since its axes are inverted."""
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_WAYS = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])


@dataclass(frozen=True, eq=False)
class Solid:
    """One shape, or several that move as one."""

    parts: Solids
    outline: Array
    """A few points that span it. Like `parts`, they are in its own frame."""
    pose: Array = field(default_factory=lambda: np.eye(4))

    def moved(self, pose: ArrayLike) -> "Solid":
        """From the frame that it was given in. It costs the same for a ball and a mesh."""
        return Solid(self.parts, self.outline, _pose(pose) @ self.pose)

    def span(self) -> Array:
        """`outline`, where the solid is."""
        return self.outline @ self.pose[:3, :3].T + self.pose[:3, 3]


def box(pose: ArrayLike, size: ArrayLike, colour: Colour = GREY) -> Solid:
    """About its centre; `size` is its three whole sides."""
    return _upright(BOX, np.asarray(size, float) / 2, colour).moved(pose)


def sphere(centre: ArrayLike, radius: float, colour: Colour = GREY) -> Solid:
    """A ball."""
    return _upright(BALL, (radius,) * 3, colour).moved(centre)


def cylinder(pose: ArrayLike, radius: float, length: float, colour: Colour = GREY) -> Solid:
    """About its centre and along its z, as in a URDF; `length` is the whole."""
    return _upright(CYLINDER, (radius, radius, length / 2), colour).moved(pose)


def capsule(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour = GREY) -> Solid:
    """All within `radius` of the line between two points."""
    return line(np.array([start, end], float), radius, colour)


def line(points: ArrayLike, radius: float, colour: Colour = DARK) -> Solid:
    """A round wire through the points. One thinner than a pixel is drawn broken."""
    knots = _finite(points).reshape(-1, 3)
    return _wires(knots[:-1], knots[1:], knots, radius, colour)


def segments(ends: ArrayLike, radius: float, colour: Colour = DARK) -> Solid:
    """Like `line`, for (N, 2, 3) pieces that need not be joined."""
    pairs = _finite(ends).reshape(-1, 2, 3)
    return _wires(pairs[:, 0], pairs[:, 1], pairs[:, 1], radius, colour)


def _wires(starts: Array, ends: Array, knots: Array, radius: float, colour: Colour) -> Solid:
    radius, look = max(float(_finite(radius)), _LEAST), _look(colour)
    halves = (ends - starts) / 2
    kept = (lengths := np.linalg.norm(halves, axis=1)) > _LEAST
    along = halves[kept] / lengths[kept, None]
    across = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    across *= radius / np.linalg.norm(across, axis=1, keepdims=True)
    axes = np.stack([across, np.cross(along, across), halves[kept]], axis=2)
    rods = Solids.alike(CYLINDER, axes, (starts + halves)[kept], look)
    return _solid(Solids.joined([rods, Solids.alike(BALL, radius * np.eye(3), knots, look)]))


def mesh(vertices: ArrayLike, faces: ArrayLike, colour: Colour = GREY) -> Solid:
    """Triangles, each three rows of `vertices`. They are seen from both sides."""
    return _solid(of_triangles(_finite(vertices)[np.asarray(faces, int)], _look(colour)))


def hull(points: ArrayLike, colour: Colour = GREY) -> Solid:
    """The convex hull of four points or more, which may lie in a plane."""
    from scipy.spatial import ConvexHull

    if len(corners := _finite(points).reshape(-1, 3)) < 4:
        raise InputError("a hull needs four points or more.")
    return mesh(corners, ConvexHull(corners, qhull_options="QJ").simplices, colour)


def joined(solids: Iterable[Solid]) -> Solid:
    """One solid of several, such as a link of its shapes. A few large ones draw faster."""
    nothing = Solids.alike(BALL, np.eye(3), np.empty((0, 3)), _look(GREY))
    return _solid(Solids.joined([nothing, *(one.parts.moved(one.pose) for one in solids)]))


def of_shapes(shapes: Iterable[Shape], colour: Colour = GREY) -> Solid:
    """A link's shapes, in its frame. `colour` is for those that have none."""

    def solid(shape: Shape) -> Solid:
        own = shape.rgba or colour
        if shape.kind == "mesh":
            return joined(mesh(p.vertices, p.faces, p.rgba or own) for p in load_mesh(shape))
        if shape.kind == "box":
            return box(np.eye(4), shape.size, own)
        if shape.kind == "cylinder":
            return cylinder(np.eye(4), shape.size[0], shape.size[1], own)
        return sphere(np.zeros(3), shape.size[0], own)

    return joined(solid(shape).moved(shape.link_T_shape) for shape in shapes)


def _upright(kind: int, half: ArrayLike, colour: Colour) -> Solid:
    sides = np.maximum(_finite(half), _LEAST)
    return Solid(Solids.alike(kind, np.diag(sides), np.zeros(3), _look(colour)), _CORNERS * sides)


def _solid(parts: Solids) -> Solid:
    flat = parts.kinds == TRIANGLE
    corners = parts.centres[~flat, None] + _CORNERS @ parts.axes[~flat].transpose(0, 2, 1)
    tips = parts.centres[flat, None] + parts.axes[flat].transpose(0, 2, 1)
    points = np.concatenate([corners.reshape(-1, 3), tips.reshape(-1, 3)])
    if len(points) > len(_WAYS):
        points = points[[(points @ way).argmax() for way in _WAYS]]
    return Solid(parts, points)


def _look(colour: Colour) -> tuple[float, ...]:
    return (*colour[:3], _SHINE, 0.0)


def _pose(pose: ArrayLike) -> Array:
    if (given := _finite(pose)).shape == (4, 4):
        return given
    moved = np.eye(4)
    moved[:3, 3] = given
    return moved


def _finite(values: ArrayLike) -> Array:
    if not np.isfinite(numbers := np.array(values, float)).all():
        raise InputError("a solid's place or size is not finite, so it cannot be drawn.")
    return numbers
