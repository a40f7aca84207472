"""Parts in a tray, as a person leaves them: anyhow, side by side, or one leaning on another."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.sim_parts import SimPartKind
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.sim.loose.shapes import body_of, bounds

TOUCHING, LEANING = 0.2, 0.1
"""The shares of parts that are put against the one before, and on it."""
_TRIES = 200
_AIR = 0.0003
_OVERLAP = 0.2
"""Of a leaning part's length, the share that reaches over its neighbour."""


def box_of(kind: SimPartKind) -> tuple[Array, Array]:
    """The sides of a box round it, and its own frame in that box's."""
    body = body_of(kind)
    centres, halves = bounds(body.shapes)
    return 2 * (centres + halves).max(axis=0), inverse(body.part_T_middle)


def arrange(
    kinds: Sequence[SimPartKind],
    world_T_tray: Array,
    size: Sequence[float],
    random: np.random.Generator,
) -> list[tuple[str, Array]]:
    """The kind and the world pose of each that has found room. A leaning one has yet to settle."""
    placed, outlines = list[tuple[str, Array]](), list[Array]()
    neighbour: tuple[Array, Array] | None = None
    for kind in kinds:
        (extent, box_T_part), choice = box_of(kind), random.random()
        for attempt in range(_TRIES):
            beside = neighbour if choice < TOUCHING + LEANING and attempt < _TRIES // 10 else None
            leans = beside is not None and choice < LEANING
            if beside is None:
                at = random.uniform(-0.5, 0.5, 2) * size
                pose = transform((*at, extent[2] / 2 + _AIR), (0, 0, random.uniform(0, math.tau)))
            else:
                pose = (_leaning if leans else _touching)(extent, *beside, random)
            outline = _outline(pose, extent)
            others = outlines[:-1] if leans else outlines
            inside = (np.abs(outline) <= np.array(size) / 2).all()
            if inside and not any(_overlap(outline, other) for other in others):
                outlines.append(outline)
                neighbour = None if leans else (pose, extent)
                placed.append((kind.name, world_T_tray @ pose @ box_T_part))
                break
    return placed


def _touching(extent: Array, pose: Array, other: Array, random: np.random.Generator) -> Array:
    """Against any of its four sides, with a long or a short side of its own."""
    side, turn = random.integers(4), random.integers(4)
    away = (other[side % 2] + extent[turn % 2]) / 2 + _AIR
    along = random.uniform(-0.4, 0.4) * other[1 - side % 2]
    offset = transform((away, along, (extent[2] - other[2]) / 2), (0, 0, turn * math.pi / 2))
    return pose @ transform(rpy=(0, 0, side * math.pi / 2)) @ offset


def _leaning(extent: Array, pose: Array, other: Array, random: np.random.Generator) -> Array:
    """Its foot stands on the tray, and its head lies over a long side of the other."""
    rise = min(other[2] / ((1 - _OVERLAP) * extent[0]), 0.8)
    tilt = math.asin(rise)
    foot = other[1] / 2 + (1 - _OVERLAP) * extent[0] * math.cos(tilt)
    along = random.uniform(-0.2, 0.2) * other[0]
    side = transform(rpy=(0, 0, random.choice([-1, 1]) * math.pi / 2))
    at_foot = transform((foot, along, _AIR - other[2] / 2), (0, tilt, 0))
    return pose @ side @ at_foot @ transform((-extent[0] / 2, 0, extent[2] / 2))


def _outline(pose: Array, extent: Array) -> Array:
    corners = np.array(list(product([-0.5, 0.5], repeat=3))) * extent
    return polygons.convex_hull((corners @ pose[:3, :3].T + pose[:3, 3])[:, :2].round(9))


def _overlap(one: Array, other: Array) -> bool:
    """Convex outlines are apart if an edge of either has the other wholly outside."""
    for a, b in ((one, other), (other, one)):
        normals, offsets = polygons.half_planes(a)
        if ((b @ normals.T - offsets) > 0).all(axis=0).any():
            return False
    return True
