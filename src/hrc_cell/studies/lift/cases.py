"""Random payloads and a simulated range sensor, to judge finding and placing by."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, convex_hull, edges, signed_distance
from hrc_cell.mechanisms.payload import Scan, Sighting, find_payload

KINDS = ("box", "convex", "round", "star", "ell", "tee", "channel")
_RANGE, _BEAMS, _MOST_SCANS = 8.0, 540, 12


def random_outline(kind: str, perimeter: float, dice: np.random.Generator) -> Array:
    """Anticlockwise, turned at random, and with the mean of its corners at the origin."""
    a, b, deep = *dice.uniform(0.3, 0.6, 2), dice.uniform(0.6, 1.0)
    count = 48 if kind == "round" else int(dice.integers(5, 12))
    jitter = 0 if kind == "round" else dice.uniform(-0.3, 0.3, count)
    ring = np.exp(1j * math.tau * (np.arange(count) + jitter) / count)
    left, right = (1 - a) / 2, (1 + a) / 2
    shapes: dict[str, ArrayLike] = {
        "box": [0, 1, 1 + 1j, 1j],
        "convex": ring,
        "round": ring,
        "star": ring * dice.uniform(0.55, 1.0, count),
        "ell": [0, 1, 1 + b * 1j, a + b * 1j, a + 1j, 1j],
        "tee": [0, 1, 1 + b * 1j, right + b * 1j, right + 1j, left + 1j, left + b * 1j, b * 1j],
        "channel": [0, 1, 1 + 1j, right + 1j, right + b * 1j, left + b * 1j, left + 1j, 1j],
    }
    shape = np.asarray(shapes[kind], complex)
    shape = (shape.real + 1j * deep * shape.imag) * np.exp(1j * dice.uniform(0, math.tau))
    shape = (shape - shape.mean()) * perimeter / np.abs(np.roll(shape, 1) - shape).sum()
    return np.column_stack([shape.real, shape.imag])


def random_boxes(outline: Array, count: int, gap: float, dice: np.random.Generator) -> list[Array]:
    """Squares of 0.2 to 0.35 m, from `gap` to 0.6 m more outside its convex hull."""
    boxes: list[Array] = []
    hull, far = convex_hull(outline), np.abs(outline).max() + gap + 1
    while len(boxes) < count:
        turns = dice.uniform(0, math.tau) + np.arange(4) * math.tau / 4
        half = dice.uniform(0.2, 0.35) / math.sqrt(2)
        middle = dice.uniform(-far, far, 2)
        if gap < signed_distance(hull, middle)[0] - half < gap + 0.6:
            boxes.append(middle + half * np.column_stack([np.cos(turns), np.sin(turns)]))
    return boxes


def scan_of(
    polygons: Sequence[ArrayLike], pose: ArrayLike, noise: float, dice: np.random.Generator
) -> Scan:
    """All round, with normal noise on each range."""
    pose, angles = np.asarray(pose, float), np.linspace(-math.pi, math.pi, _BEAMS, endpoint=False)
    start, end = (np.vstack(ends) @ [1, 1j] for ends in zip(*map(edges, polygons), strict=True))
    turn = np.exp(-1j * (pose[2] + angles))[:, None]
    start, end = (start - complex(*pose[:2])) * turn, (end - complex(*pose[:2])) * turn
    crosses = start.imag * end.imag < 0
    at = (start.conj() * end).imag / np.where(crosses, (end - start).imag, 1.0)
    ranges = np.where(crosses & (at > 0) & (at < _RANGE), at, np.inf).min(axis=1)
    return Scan(pose, angles, ranges + dice.normal(0, noise, _BEAMS), _RANGE)


def look_round(
    look: Callable[[Array], Scan], first: ArrayLike, near: ArrayLike, lifter: Lifter, noise: float
) -> tuple[Sighting, list[Scan]]:
    """Scan from `first`, then from each best view, until none is left."""
    scans = [look(np.asarray(first, float))]
    while True:
        sighting = find_payload(scans, near, lifter, noise=noise)
        if not len(sighting.views) or len(scans) == _MOST_SCANS:
            return sighting, scans
        scans.append(look(sighting.views[0]))


def outline_error(found: Array, true: Array) -> float:
    """The farthest that a point of either is from the other, in m."""

    def one_way(polygon: Array, other: Array) -> float:
        return float(np.abs(signed_distance(other, np.linspace(*edges(polygon), 20))).max())

    return max(one_way(found, true), one_way(true, found))
