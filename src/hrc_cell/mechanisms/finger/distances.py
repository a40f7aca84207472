"""The gaps between all parts, in closed form. It judges the solver, and shares no code with it.

A gap below zero is the depth of a penetration.
"""

from itertools import combinations, product

import numpy as np

from hrc_cell.mechanisms.finger.anatomy import BALL, GROUND, PALM, Anatomy, Postures, centres_of
from hrc_cell.robot.frames import Array

_PARALLEL = 1e-6
"""The sine below which two edges span no separating axis of their own."""
_AT_ONCE = 2000
"""Moments, to bound the memory."""
Box = tuple[Array, Array, Array]
"""Centres (N, 3), axes as columns (N, 3, 3), and half sides (3,)."""


def gaps(anatomy: Anatomy, postures: Postures) -> dict[tuple[str, str], Array]:
    """For each pair of parts that can meet, the gap at each moment, in m.

    That includes neighbouring blocks, which the solver keeps apart by a limit on their hinge.
    """
    radius, count = anatomy.scenario.ball.radius, len(postures.lift)
    frames = anatomy.frames(postures)
    blocks, webs = (
        {
            name: (centres[:, f, p], frames[:, f, p, :3, :3], boxes.sides[p] / 2)
            for name, (f, p) in zip(anatomy.names, np.ndindex(anatomy.shape), strict=True)
        }
        for boxes in (anatomy.blocks, anatomy.webs)
        for centres in [centres_of(boxes, frames)]
    )
    found = {(GROUND, BALL): postures.ball[:, 2] - radius}
    for name, block in blocks.items():
        nearest = np.minimum(*(point_to_box(postures.ball, box) for box in (block, webs[name])))
        found[name, BALL] = nearest - radius
        found[GROUND, name] = box_to_ground(block)
    for first, second in combinations(blocks, 2):
        found[first, second] = box_to_box(blocks[first], blocks[second])
    if anatomy.scenario.palm:
        centres = anatomy.palm_centre + postures.lift[:, None] * [0, 0, 1]
        palm = (centres, np.broadcast_to(np.eye(3), (count, 3, 3)), anatomy.palm_sides / 2)
        found[PALM, BALL] = point_to_box(postures.ball, palm) - radius
        for f, p in product(range(anatomy.shape[0]), range(1, anatomy.shape[1])):
            name = anatomy.names[f * anatomy.shape[1] + p]
            found[PALM, name] = box_to_box(palm, blocks[name])
    return found


def penetration(anatomy: Anatomy, postures: Postures) -> Array:
    """The deepest at each moment, in m, and 0 where there is none."""
    deepest = np.zeros(len(postures.lift))
    for first in range(0, len(deepest), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        for gap in gaps(anatomy, Postures(*(part[rows] for part in postures))).values():
            deepest[rows] = np.maximum(deepest[rows], -gap)
    return deepest + 0.0  # No negative zero.


def point_to_box(points: Array, box: Box) -> Array:
    """The signed distance."""
    centres, axes, half = box
    beyond = np.abs(np.einsum("ni,nij->nj", points - centres, axes)) - half
    outside = np.linalg.norm(np.maximum(beyond, 0.0), axis=1)
    return np.asarray(outside + np.minimum(beyond.max(axis=1), 0.0))


def box_to_ground(box: Box) -> Array:
    """The height of its lowest corner."""
    centres, axes, half = box
    return np.asarray(centres[:, 2] - np.abs(axes[:, 2]) @ half)


def box_to_box(first: Box, second: Box) -> Array:
    """By separating axes: exactly the depth of an overlap, and at most the distance otherwise."""
    between = second[0] - first[0]
    clear = np.linalg.norm(between, axis=1) - np.linalg.norm(first[2]) - np.linalg.norm(second[2])
    if (clear > 0).all():
        return np.asarray(clear)
    ones, others = first[1].swapaxes(1, 2), second[1].swapaxes(1, 2)
    crossed = np.cross(ones[:, :, None], others[:, None]).reshape(-1, 9, 3)
    axes = np.concatenate([ones, others, crossed], axis=1)
    lengths = np.linalg.norm(axes, axis=2)
    apart = np.abs(np.einsum("nai,ni->na", axes, between))
    apart -= np.abs(axes @ first[1]) @ first[2] + np.abs(axes @ second[1]) @ second[2]
    apart = np.where(lengths > _PARALLEL, apart / np.maximum(lengths, _PARALLEL), -np.inf)
    return np.asarray(apart.max(axis=1))
