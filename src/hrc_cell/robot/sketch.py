"""One moment of a mechanism, as films, rviz and the browser view all draw it.

Below the types are the parts and the segments that sketches are made of. `at` is a place or a
transform in the body's frame.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, product
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.meshes import MeshPart, load_mesh
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.triangles import creases, triangulate

Rgba = tuple[float, ...]
BLUE, ORANGE, GREEN = (0.25, 0.52, 0.85, 1.0), (0.96, 0.55, 0.15, 1.0), (0.3, 0.68, 0.4, 1.0)
RED, YELLOW = (0.87, 0.25, 0.22, 1.0), (0.95, 0.78, 0.2, 1.0)
GREY, DARK = (0.72, 0.73, 0.76, 1.0), (0.25, 0.26, 0.29, 1.0)

_ORIGIN = (0.0, 0.0, 0.0)
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
BOX_EDGES = np.array([two for two in combinations(_CORNERS, 2) if (two[0] != two[1]).sum() == 1])
"""Of a unit cube about its centre."""


class Body(NamedTuple):
    """Make its `parts` once: what draws it knows them again by their identity."""

    parts: Sequence[Shape | MeshPart]
    world_T_body: Array


class Lines(NamedTuple):
    """Cables, paths, outlines and forces."""

    segments: Array
    """(N, 2, 3): the two ends of each, in the world frame."""
    rgba: tuple[float, ...]
    width: float
    """m"""


class Sketch(NamedTuple):
    """Whatever has a name in one moment and not in the next is gone."""

    bodies: Mapping[str, Body]
    lines: Mapping[str, Lines] = MappingProxyType({})
    caption: str = ""


def faint(colour: Rgba, alpha: float = 0.25) -> Rgba:
    """The views see through it. Under an alpha of 0.5, a film draws only its outline."""
    return (*colour[:3], alpha)


def box(size: ArrayLike, colour: Rgba = GREY, at: ArrayLike = _ORIGIN) -> Shape:
    """About its centre; `size` is its three whole sides."""
    return Shape("box", tuple(np.asarray(size, float).tolist()), _pose(at), rgba=colour)


def ball(radius: float, colour: Rgba = GREY, at: ArrayLike = _ORIGIN) -> Shape:
    """A sphere."""
    return Shape("sphere", (radius,), _pose(at), rgba=colour)


def cylinder(radius: float, length: float, colour: Rgba = GREY, at: ArrayLike = _ORIGIN) -> Shape:
    """About its centre and along its z."""
    return Shape("cylinder", (radius, length), _pose(at), rgba=colour)


def rod(start: ArrayLike, end: ArrayLike, radius: float, colour: Rgba = GREY) -> Shape:
    """A cylinder between two points."""
    x, y, z = along = np.subtract(end, start, dtype=float)
    turn = 0.0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    middle = transform(np.add(start, along / 2), turn)
    return cylinder(radius, float(np.linalg.norm(along)), colour, middle)


def capsule(
    start: ArrayLike, end: ArrayLike, radius: float, colour: Rgba = GREY
) -> tuple[Shape, ...]:
    """All within `radius` of the line between two points."""
    return rod(start, end, radius, colour), ball(radius, colour, start), ball(radius, colour, end)


def prism(corners: ArrayLike, bottom: float, top: float, colour: Rgba = GREY) -> MeshPart:
    """A simple polygon in x and y, concave or not, between two heights."""
    flat = np.asarray(corners, float)
    count, lid = len(flat), np.array(triangulate(flat))
    # An edge of the lid's triangles that no other has in reverse is on the rim, anticlockwise.
    edges = {(a, b) for one in lid.tolist() for a, b in zip(one, [*one[1:], one[0]], strict=True)}
    rim = [(a, b) for a, b in sorted(edges) if (b, a) not in edges]
    walls = [one for a, b in rim for one in ((a, b, b + count), (a, b + count, a + count))]
    vertices = np.vstack([_raised(flat, bottom), _raised(flat, top)])
    return MeshPart(vertices, np.vstack([lid[:, ::-1], lid + count, walls]), colour)


def hull(points: ArrayLike, colour: Rgba = GREY) -> MeshPart:
    """The convex hull of four points or more."""
    import trimesh

    mesh = trimesh.convex.convex_hull(np.asarray(points, float).reshape(-1, 3))
    return MeshPart(np.array(mesh.vertices), np.array(mesh.faces), colour)


def polyline(points: ArrayLike, *, closed: bool = False, z: float = 0.0) -> Array:
    """The segments through the points. Those with only x and y are at the height `z`."""
    knots = _raised(points, z)
    knots = np.vstack([knots, knots[:1]]) if closed else knots
    return np.stack([knots[:-1], knots[1:]], axis=1)


def circle(centre: ArrayLike, radius: float, *, z: float = 0.0) -> Array:
    """The segments of a level circle."""
    turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = radius * np.column_stack([np.cos(turn), np.sin(turn), np.zeros_like(turn)])
    return polyline(ring + _raised(centre, z), closed=True)


def arrows(starts: ArrayLike, vectors: ArrayLike) -> Array:
    """The segments of a shaft and four barbs for each vector, in m, that is not zero."""
    tails, ways = np.broadcast_arrays(_raised(starts, 0.0), _raised(vectors, 0.0))
    kept = (lengths := np.linalg.norm(ways, axis=1)) > 1e-12
    tails, ways, lengths = tails[kept], ways[kept], lengths[kept, None]
    side = np.cross(ways, np.eye(3)[np.abs(ways).argmin(axis=1)])
    side /= np.linalg.norm(side, axis=1, keepdims=True)
    across = np.stack([side * lengths, np.cross(ways, side)])
    ends = tails + np.concatenate([[0 * ways], 0.8 * ways + 0.07 * np.vstack([across, -across])])
    pairs = np.stack(np.broadcast_arrays(ends, tails + ways), axis=2)
    return np.asarray(pairs.swapaxes(0, 1).reshape(-1, 2, 3))


def outline(part: Shape | MeshPart) -> Array:
    """The segments of its sharp edges, or of three circles round a ball, in the body's frame."""
    if isinstance(part, MeshPart):
        return creases(part)
    if part.kind == "mesh":
        return np.concatenate([creases(one) for one in plain([part]) if isinstance(one, MeshPart)])
    if part.kind == "box":
        own = BOX_EDGES * part.size
    elif part.kind == "cylinder":
        own = np.vstack([circle((0, 0, end * part.size[1]), part.size[0]) for end in (-0.5, 0.5)])
    else:
        own = np.vstack([np.roll(circle(_ORIGIN, part.size[0]), n, axis=2) for n in range(3)])
    return _moved(part.link_T_shape, own)


def plain(parts: Iterable[Shape | MeshPart]) -> list[Shape | MeshPart]:
    """With the triangles of each mesh file in its place, so that no file is needed to draw them."""
    made: list[Shape | MeshPart] = []
    for part in parts:
        if isinstance(part, Shape) and part.kind == "mesh":
            made += [
                MeshPart(_moved(part.link_T_shape, one.vertices), one.faces, one.rgba or part.rgba)
                for one in load_mesh(part)
            ]
        else:
            made.append(part)
    return made


def span(sketch: Sketch) -> Array:
    """Points in the world frame whose hull holds all of it."""
    points = [_moved(pose, _span(tuple(parts))) for parts, pose in sketch.bodies.values()]
    points += [np.reshape(lines.segments, (-1, 3)) for lines in sketch.lines.values()]
    return np.concatenate([np.empty((0, 3)), *points])


@lru_cache(maxsize=1024)
def _span(parts: tuple[Shape | MeshPart, ...]) -> Array:
    points = [np.empty((0, 3))]
    for part in plain(parts):
        if isinstance(part, MeshPart):
            low, high = part.vertices.min(axis=0), part.vertices.max(axis=0)
            points.append((low + high) / 2 + _CORNERS * (high - low))
        else:
            points.append(outline(part).reshape(-1, 3)[:: 1 if part.kind == "box" else 8])
    return np.concatenate(points)


def _pose(at: ArrayLike) -> Array:
    return np.array(at, float) if np.shape(at) == (4, 4) else transform(at)


def _moved(a_T_b: Array, points: Array) -> Array:
    return np.asarray(points @ a_T_b[:3, :3].T + a_T_b[:3, 3])


def _raised(points: ArrayLike, z: float) -> Array:
    rows = np.atleast_2d(np.asarray(points, float))
    return np.insert(rows, 2, z, axis=1) if rows.shape[1] == 2 else rows.reshape(-1, 3)
