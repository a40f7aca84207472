"""The first stage: for each cell of 8 pixels, how near it is to a part's middle, and that box."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.robot.frames import Array
from hrc_cell.vision.detector import layers
from hrc_cell.vision.detector.backbone import Backbone
from hrc_cell.vision.detector.boxes import around, centres, merge, sizes
from hrc_cell.vision.detector.layers import Floats, Weights
from hrc_cell.vision.detector.views import Photo, cut, in_cut, relit, shrunk, turn
from hrc_cell.vision.images import Rgb

STRIDE = 8
TILE = 256
CELLS = (TILE // STRIDE) ** 2
MAX_PARTS = 200
_USUAL_SIZE = 32.0
_POSITIVE, _HARD, _ANY = 160, 128, 224
"""The cells of one batch."""
_SEARCHES = 4
_NEAR = 0.3


class Cells(NamedTuple):
    """What the finder learns from."""

    features: NDArray[np.uint8]
    targets: Floats
    """Nearness, four numbers for the box, and the cell's share of its part."""


def find(
    backbone: Backbone, weights: Weights, rgb: Rgb, side: int, least: float
) -> tuple[Array, Array]:
    """The boxes, and their scores above `least`, in a photo that is first shrunk to `side`."""
    small, factors = shrunk(rgb, side)
    features = backbone.fine(small[None])
    output = _outputs(weights, features)
    nearness = layers.sigmoid(output[:, 0]).astype(float)
    cells = np.flatnonzero(nearness > least)
    extents = _USUAL_SIZE * np.exp(np.clip(output[cells, 3:], -3, 4), dtype=float)
    middles = _places(cells, features.shape[2]) + output[cells, 1:3] * (extents + STRIDE)
    kept, boxes = merge(around(middles, extents), nearness[cells], 0.45, MAX_PARTS)
    return boxes / factors, nearness[cells[kept]]


def tile(photo: Photo, part: int | None, rng: np.random.Generator) -> tuple[Rgb, Array]:
    """A random view of the photo, with that part in it, and the boxes that it shows."""
    step = 2 ** rng.uniform(-0.4, 0.4) / photo.zoom
    axes = np.diag(step * np.exp(rng.normal(0, 0.06, 2)) * (rng.choice([-1, 1]), 1))
    if rng.random() < 0.5:
        axes = axes @ turn(rng.integers(4) * np.pi / 2)
    size, reach = np.array(photo.rgb.shape[1::-1]), step * TILE / 2
    centre = rng.uniform(0, size)
    if part is not None:
        centre = centres(photo.boxes[part]) + rng.uniform(-0.7, 0.7, 2) * reach
    margin = np.minimum(reach, size / 2)
    centre = np.clip(centre, margin, size - margin) + rng.uniform(-0.5, 0.5, 2) * STRIDE * step
    whole = in_cut(photo.boxes, centre, axes) + TILE / 2
    shown = np.clip(whole, 0, TILE)
    mostly = sizes(shown).prod(axis=1) > 0.3 * sizes(whole).prod(axis=1)
    return relit(cut(photo.rgb, centre, axes, TILE), rng), shown[mostly]


def targets_of(boxes: Array) -> Floats:
    """The targets for a tile that shows these boxes."""
    targets = np.zeros((CELLS, 6), np.float32)
    if len(boxes):
        cells = np.arange(CELLS)
        offsets = centres(boxes) - _places(cells, TILE // STRIDE)[:, None]
        nearness = np.exp(-0.5 * ((offsets / np.maximum(sizes(boxes) / 6, 3.5)) ** 2).sum(axis=2))
        nearness /= nearness.max(axis=0)
        owner = nearness.argmax(axis=1)
        extents = np.maximum(sizes(boxes), 2)[owner]
        targets[:, 0] = nearness[cells, owner]
        targets[:, 1:3] = offsets[cells, owner] / (extents + STRIDE)
        targets[:, 3:5] = np.log(extents / _USUAL_SIZE)
        nearness[nearness < _NEAR] = 0
        targets[:, 5] = (nearness / nearness.sum(axis=0) ** 0.75)[cells, owner]
    return targets


def new_finder(features: NDArray[np.uint8], rng: np.random.Generator) -> Weights:
    """Untrained weights for features like these."""
    widths = [features.shape[-1], 192, 96, 5]
    return layers.new_standard(features) | layers.new_layers("net", widths, rng)


def fit(
    adam: layers.Adam, cells: Cells, steps: int, rng: np.random.Generator, tick: Callable[[], None]
) -> Weights:
    """Learn from cells on parts, from cells that it gets wrong, and from any."""
    weights, count = adam.weights, len(cells.targets)
    positive = _draw(cells.targets[:, 5], (steps, _POSITIVE), rng)
    hard = rng.integers(count, size=(steps, _HARD))
    for step in range(steps):
        if step and step % (steps // _SEARCHES + 1) == 0:
            tried = rng.permutation(count)[: count // 3]
            found = [_outputs(weights, cells.features[some]) for some in np.array_split(tried, 64)]
            wrong = layers.sigmoid(np.concatenate(found)[:, 0]) - cells.targets[tried, 0]
            hard = tried[_draw(wrong**2, hard.shape, rng)]
        batch = np.concatenate([positive[step], hard[step], rng.integers(count, size=_ANY)])
        targets = cells.targets[batch]
        values = layers.forward(weights, "net", layers.standardised(weights, cells.features[batch]))
        slope = np.empty_like(values[-1])
        slope[:, 0] = layers.sigmoid(values[-1][:, 0]) - targets[:, 0]
        slope[:, 1:] = np.clip(10 * (values[-1][:, 1:] - targets[:, 1:5]), -1, 1)
        slope[:, 1:] *= (targets[:, :1] > _NEAR) * np.array([1, 1, 0.5, 0.5], np.float32)
        slope /= len(batch)
        gradients: Weights = {}
        layers.backward(weights, "net", values, slope, gradients)
        adam.step(gradients)
        tick()
    return weights


def _draw(odds: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> NDArray[np.int64]:
    chances = odds.astype(float) + 1e-12
    return rng.choice(len(odds), shape, p=chances / chances.sum())


def _outputs(weights: Weights, features: NDArray[np.uint8]) -> Floats:
    return layers.forward(weights, "net", layers.standardised(weights, features))[-1]


def _places(cells: NDArray[np.intp], columns: int) -> Array:
    return np.column_stack([cells % columns, cells // columns]) * float(STRIDE) + 0.5
