"""A triangle mesh that a moving point cannot pass: a tree of boxes, and a proxy that slides on it.

Triangles are one-sided. A point that begins behind them feels nothing until it has come out.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.compiling import compiler, part
from hrc_cell.errors import InputError
from hrc_cell.passivity.channel import poses
from hrc_cell.passivity.channel.poses import ZERO, Vector, dot, get, plus, put, times
from hrc_cell.robot.frames import Array

compiled = compiler(Path(__file__).parent, Path(poses.__file__), only=["surface"])
SKIN = 1e-6
"""m that the proxy stays above a triangle."""
_BEHIND, _EDGE, _PARALLEL = 1e-7, 1e-7, 1e-12
"""m: a start this far behind a triangle, or a hit this far beside it, still counts."""
_LEAF = 4
_ROUNDS, _PLANES = 3, 4


class Surface(NamedTuple):
    """Box 1 is the root, and box n has the children 2n and 2n + 1. The leaves share `corners`."""

    boxes: Array
    corners: Array
    normals: Array


def surface_of(triangles: Array) -> Surface:
    """From corners of the shape (n, 3, 3). A closed mesh that is inside out is turned round."""
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    sizes = np.linalg.norm(areas, axis=1)
    if not (usable := sizes > 1e-18).any():
        raise InputError("the mesh has no triangle with an area. Export it again.")
    closed = np.linalg.norm(areas.sum(axis=0)) < 1e-6 * sizes.sum()
    if closed and np.einsum("ij,ij", triangles[:, 0] - triangles.mean(axis=(0, 1)), areas) < 0:
        triangles, areas = triangles[:, ::-1], -areas
    order = np.flatnonzero(usable)
    levels = max(math.ceil(math.log2(len(order) / _LEAF)), 0)
    order, centres = np.resize(order, -(-len(order) >> levels) << levels), triangles.mean(axis=1)
    for level in range(levels):
        groups = order.reshape(1 << level, -1)
        longest = np.ptp(centres[groups], axis=1).argmax(axis=1)
        halves = centres[groups, longest[:, None]].argpartition(groups.shape[1] // 2)
        order = np.take_along_axis(groups, halves, axis=1).ravel()
    corners, boxes = np.ascontiguousarray(triangles[order]), np.zeros((2 << levels, 2, 3))
    leaves = corners.reshape(1 << levels, -1, 3)
    boxes[1 << levels :] = np.stack([leaves.min(axis=1) - SKIN, leaves.max(axis=1) + SKIN], axis=1)
    for level in reversed(range(levels)):
        pairs = boxes[2 << level : 4 << level].reshape(-1, 4, 3)
        boxes[1 << level : 2 << level] = np.stack([pairs.min(axis=1), pairs.max(axis=1)], axis=1)
    return Surface(boxes, corners, areas[order] / sizes[order, None])


def nearest(surface: Surface, points: Array) -> tuple[Array, Array]:
    """For each point, the nearest on the surface, and that triangle's normal."""
    from trimesh.triangles import closest_point

    boxes, corners, normals = surface
    asked, nodes, width = np.arange(len(points)), np.ones(len(points), int), 1
    best = np.full(len(points), np.inf)
    while True:
        share, at = len(corners) // width, points[asked]
        first = (nodes - width) * share
        np.minimum.at(best, asked, np.linalg.norm(corners[first, 0] - at, axis=1))
        near = np.linalg.norm(at - at.clip(boxes[nodes, 0], boxes[nodes, 1]), axis=1) <= best[asked]
        if 2 * width == len(boxes):
            break
        asked, nodes = asked[near].repeat(2), (2 * nodes[near, None] + (0, 1)).ravel()
        width *= 2
    asked, tried = asked[near].repeat(share), (first[near, None] + np.arange(share)).ravel()
    # In mm, since trimesh takes the triangles of a fine mesh in m for degenerate ones.
    found = closest_point(1e3 * corners[tried], 1e3 * points[asked]) / 1e3  # type: ignore[no-untyped-call]
    order = np.lexsort([np.linalg.norm(found - points[asked], axis=1), asked])
    chosen = order[np.unique(asked[order], return_index=True)[1]]
    return found[chosen], normals[tried[chosen]]


@compiled
def slide(surface: Surface, proxy: Array, point: Array) -> None:
    """Move the proxy as near to the point as it can get without passing a triangle."""
    at, aim, stack = get(proxy), get(point), np.empty(64, np.int64)
    for _ in range(_ROUNDS):  # Each round forgets the planes, which end at a convex edge.
        goal, last, before = aim, ZERO, ZERO
        for _plane in range(_PLANES):
            way = plus(goal, -1.0, at)
            share, hit = _cast(surface, at, way, stack)
            if hit < 0:
                at = goal
                break
            at, normal = plus(at, share, way), get(surface.normals[hit])
            goal = plus(at, 1.0, _along(plus(aim, -1.0, at), normal, last, before))
            last, before = normal, last
        if at == aim:
            break
    put(proxy, at)


@part
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@part
def _along(wanted: Vector, normal: Vector, last: Vector, before: Vector) -> Vector:
    """The most of a way that three planes leave: on the newest, along a crease, or none."""
    way = plus(wanted, -min(dot(wanted, normal), 0.0), normal)
    if min(dot(way, last), dot(way, before)) > -_PARALLEL:
        return way
    for other, third in ((last, before), (before, last)):
        crease = _cross(normal, other)
        if dot(crease, crease) > _PARALLEL:
            way = times(dot(wanted, crease) / dot(crease, crease), crease)
            if dot(way, third) > -_PARALLEL:
                return way
    return ZERO


@part
def _cast(
    surface: Surface, start: Vector, way: Vector, stack: NDArray[np.int64]
) -> tuple[float, int]:
    """The share of the way that keeps `SKIN` from the first triangle on it, and that; or -1."""
    boxes, corners, normals = surface
    leaves = len(boxes) // 2
    each, first, share, hit = len(corners) // leaves, 1.0, 1.0, -1
    stack[0], top = 1, 1
    while top:
        top -= 1
        node = stack[top]
        if not _meets(boxes[node], start, way, first):
            continue
        if node < leaves:
            stack[top], stack[top + 1] = 2 * node, 2 * node + 1
            top += 2
            continue
        for index in range((node - leaves) * each, (node - leaves + 1) * each):
            normal = get(normals[index])
            height, fall = dot(plus(start, -1.0, get(corners[index, 0])), normal), -dot(way, normal)
            if fall > _PARALLEL and -_BEHIND <= height <= first * fall:
                reached = max(height, 0.0) / fall
                if _holds(corners[index], normal, plus(start, reached, way)):
                    first, share, hit = reached, max(height - SKIN, 0.0) / fall, index
    return share, hit


@part
def _meets(box: Array, start: Vector, way: Vector, last: float) -> bool:
    first = 0.0
    for axis in range(3):
        low, high = box[0, axis] - start[axis], box[1, axis] - start[axis]
        if way[axis] != 0:
            low, high = low / way[axis], high / way[axis]
            first, last = max(first, min(low, high)), min(last, max(low, high))
        elif low > 0 or high < 0:
            return False
    return first <= last


@part
def _holds(triangle: Array, normal: Vector, point: Vector) -> bool:
    for corner in range(3):
        start = get(triangle[corner])
        edge = plus(get(triangle[(corner + 1) % 3]), -1.0, start)
        inside = dot(_cross(normal, edge), plus(point, -1.0, start))
        if inside < 0 and inside**2 > _EDGE**2 * dot(edge, edge):
            return False
    return True
