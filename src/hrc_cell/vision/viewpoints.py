"""Poses from which a camera looks at one point, mostly from above."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.robot.frames import Array, transform

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_NEARER, _ROLL = 0.15, 0.6
"""The share by which distances vary, and the rad by which the image is turned, either way."""


def looking_at(point: ArrayLike, eye: ArrayLike, right: ArrayLike) -> Array:
    """`world_T_camera` of an optical frame whose x axis is as near to `right` as it can be."""
    ahead = np.subtract(point, eye, dtype=float)
    ahead /= np.linalg.norm(ahead)
    down = np.cross(ahead, np.asarray(right, float))
    down /= np.linalg.norm(down)
    world_T_camera = transform(eye)
    world_T_camera[:3, :3] = np.column_stack([np.cross(down, ahead), down, ahead])
    return world_T_camera


def viewpoints(
    point: ArrayLike, distance: float, count: int, tilt: float, heading: float = 0.0, seed: int = 0
) -> list[Array]:
    """The first is straight above, and each is followed by the nearest that is left.

    They lean from the vertical by up to `tilt`, which is below 90 degrees. `heading` is the yaw of
    the image's x axis, about which it varies.
    """
    random, views = np.random.default_rng(seed), []
    begin = random.uniform(0, math.tau)
    for index in range(count):
        lean, around = tilt * (index / max(count - 1, 1)) ** 0.75, begin + index * GOLDEN_ANGLE
        nearer, roll = random.uniform(-1, 1, 2) * (index > 0)
        way = transform(rpy=(0, lean, around))[:3, 2]
        eye = np.add(point, distance * (1 + _NEARER * nearer) * way)
        views.append(looking_at(point, eye, transform(rpy=(0, 0, heading + _ROLL * roll))[:3, 0]))
    tour = [views.pop(0)]
    while views:
        gaps = [np.linalg.norm(view[:3, 3] - tour[-1][:3, 3]) for view in views]
        tour.append(views.pop(int(np.argmin(gaps))))
    return tour
