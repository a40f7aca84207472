"""Planes in a cloud of points: a part's faces, and what it lies on."""

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.vision.grasping.scene import Floats

_SAMPLES, _TRIES, _LEAST_UP = 300, 100, 0.5
_LEVEL_STEP, _DEEPEST = 0.002, 2.0


def frame_on(point: Floats, normal: Floats, along: Floats | None = None) -> Array:
    """With z along the normal, and x as near to `along`, or the world's x, as can be."""
    x = np.array([1.0, 0, 0]) if along is None else along
    x = x - normal * (normal @ x)
    x = x / max(float(np.linalg.norm(x)), 1e-12)
    frame = np.eye(4)
    frame[:3] = np.column_stack([x, np.cross(normal, x), normal, point])
    return frame


def fitted(points: Floats) -> tuple[Array, Array]:
    """A point and the upward normal of the plane of least squares."""
    centre = points.mean(axis=0, dtype=np.float64)
    normal = np.linalg.eigh((points - centre).T @ (points - centre))[1][:, 0]
    return centre, normal if normal[2] > 0 else -normal


def largest(points: Floats, weights: Floats, tolerance: float) -> tuple[Array, Array] | None:
    """The upward plane with the most weight on it, by RANSAC. The draws are always the same."""
    total = np.cumsum(weights, dtype=np.float64)
    some = points[np.searchsorted(total, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * total[-1])]
    a, b, c = some[np.random.default_rng(0).integers(_SAMPLES, size=(3, _TRIES))]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20
    gaps = np.abs(normals @ some.T - (normals * a).sum(axis=1)[:, None])
    votes = np.maximum(1 - (gaps / tolerance) ** 2, 0).sum(axis=1)
    votes *= np.abs(normals[:, 2]) > _LEAST_UP
    best = int(votes.argmax())
    if votes[best] < 10:
        return None
    centre, normal = a[best], normals[best]
    for _ in range(3):
        if len(near := some[np.abs((some - centre) @ normal) < tolerance]) < 3:
            return None
        centre, normal = fitted(near)
    return (centre, normal) if normal[2] > _LEAST_UP else None


def support(heights: Floats, under: float) -> float | None:
    """The highest level at which many of these lie, at most as high as `under`."""
    fewest = max(30, len(heights) // 20)
    heights = heights[(heights < under) & (heights > under - _DEEPEST)]
    if len(heights) < fewest:
        return None
    levels = ((under - heights) / _LEVEL_STEP).astype(int)
    counts = np.convolve(np.bincount(levels), np.ones(3))[1:-1]
    level = under - (int(np.argmax(counts >= 0.4 * counts.max())) + 0.5) * _LEVEL_STEP
    return float(np.median(heights[np.abs(heights - level) < 3 * _LEVEL_STEP]))
