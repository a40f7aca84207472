"""Photos at the size that the detector works at, and square cuts from them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.detector.pretrained import GREY
from hrc_cell.vision.images import Box, Rgb

MAX_SIDE = 1920
"""Larger photos are shrunk to this before anything else."""


class Example(NamedTuple):
    """A photo, with a box round every part in it."""

    rgb: Rgb
    boxes: Sequence[Box]


class Photo(NamedTuple):
    """An example as training holds it."""

    rgb: Rgb
    boxes: Array
    classes: NDArray[np.intp]
    zoom: float
    """The finder's pixels for each of the photo's."""


def limited(rgb: Rgb) -> tuple[Rgb, Array]:
    """The photo within `MAX_SIDE`, and what to multiply its boxes by."""
    if not isinstance(rgb, np.ndarray) or rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):
        raise InputError("A picture must be an array of rows, columns and 3 colours, as uint8.")
    if not rgb.size:
        raise InputError("The picture has no pixels.")
    return shrunk(np.ascontiguousarray(rgb), MAX_SIDE)


def shrunk(rgb: Rgb, side: int) -> tuple[Rgb, Array]:
    """The photo with no side longer than `side`, and what to multiply its boxes by."""
    size = np.array(rgb.shape[1::-1])
    if size.max() <= side:
        return rgb, np.ones(4)
    width, height = np.maximum(np.rint(size * side / size.max()), 1).astype(int).tolist()
    small = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8), np.tile((width, height) / size, 2)


def turn(angle: float) -> Array:
    """The matrix of a rotation in the picture."""
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def cut(rgb: Rgb, centre: Array, axes: Array, size: int) -> Rgb:
    """`size` pixels square about `centre`. The columns of `axes` are one pixel right, and down."""
    fold = min(max(round(float(np.linalg.norm(axes[:, 0])) + 0.2), 1), 4)
    fine, side = axes / fold, size * fold
    matrix = np.column_stack([fine, centre - 0.5 - fine.sum(axis=1) * (side - 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpAffine(rgb, matrix, (side, side), flags=flags, borderValue=(GREY,) * 3)
    return np.asarray(cv2.resize(view, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def in_cut(boxes: Array, centre: Array, axes: Array) -> Array:
    """Boxes in a cut's pixels, from its middle. The cut is turned by right angles only."""
    corners = (boxes.reshape(-1, 2, 2) - centre) @ np.linalg.inv(axes).T
    return np.sort(corners, axis=1).reshape(-1, 4)


def relit(rgb: Rgb, rng: np.random.Generator) -> Rgb:
    """Under other light, and sometimes less sharp. Hues stay, since they may tell parts apart."""
    levels = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(0, 0.15))
    levels = levels * np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04, 3)) + rng.normal(0, 0.02)
    view = cv2.LUT(rgb, np.clip(255 * levels + 0.5, 0, 255).astype(np.uint8)[None])
    if rng.random() < 0.2:
        view = cv2.GaussianBlur(view, (5, 5), rng.uniform(0.4, 1.0))
    return np.asarray(view, np.uint8)
