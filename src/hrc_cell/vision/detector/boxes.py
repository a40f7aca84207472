"""Arrays of boxes, one x0, y0, x1, y1 in each row."""

import numpy as np

from hrc_cell.robot.frames import Array


def centres(boxes: Array) -> Array:
    """The x and y of each."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def sizes(boxes: Array) -> Array:
    """The width and height of each."""
    return boxes[..., 2:] - boxes[..., :2]


def around(middles: Array, extents: Array) -> Array:
    """The boxes with these centres and sizes."""
    return np.concatenate([middles - extents / 2, middles + extents / 2], axis=-1)


def squares(boxes: Array) -> Array:
    """The smallest square about each."""
    return around(centres(boxes), sizes(boxes).max(axis=-1, keepdims=True))


def overlaps(these: Array, those: Array) -> Array:
    """Intersection over union, with a row for each of `these`."""
    low = np.maximum(these[:, None, :2], those[None, :, :2])
    high = np.minimum(these[:, None, 2:], those[None, :, 2:])
    shared = np.maximum(high - low, 0).prod(axis=2)
    union = sizes(these).prod(axis=1)[:, None] + sizes(those).prod(axis=1) - shared
    return np.asarray(shared / np.maximum(union, 1e-9))


def merge(boxes: Array, scores: Array, overlap: float, most: int) -> tuple[list[int], Array]:
    """Best first, the boxes that overlap no better one, and each averaged with its close copies."""
    left = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    merged = []
    while len(left) and len(kept) < most:
        shares = overlaps(boxes[left[:1]], boxes[left])[0]
        shares[0] = 1
        copies = left[shares > 0.6]
        kept.append(int(left[0]))
        merged.append(np.average(boxes[copies], axis=0, weights=scores[copies] ** 2 + 1e-12))
        left = left[shares <= overlap]
    return kept, np.reshape(merged, (-1, 4))
