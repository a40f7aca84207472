"""The second stage: from a close crop, whether a part is in its middle, its class and its box.

Every cell of the crop passes one shared layer. The class is read from the largest and the mean
values over the cells, so that a detail counts wherever the part's rotation has put it. The box is
read from the cells in their places.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.robot.frames import Array
from hrc_cell.vision.detector import layers
from hrc_cell.vision.detector.backbone import Backbone
from hrc_cell.vision.detector.boxes import around, centres, overlaps, sizes, squares
from hrc_cell.vision.detector.layers import Floats, Weights
from hrc_cell.vision.detector.views import Photo, cut, in_cut, relit, turn
from hrc_cell.vision.images import Rgb

STRIDE = 16
_SHARED, _PLACED = 96, 24
"""The width of the shared layer, and how many of its units keep their place."""
_BATCH = 64
_DROPPED = 0.15
_SMOOTHING = 0.01
_BOX_UNIT = 0.2
_ANGLES = (0, 135, 270)
_PIXELS = 42 * 96**2
"""Of all the crops of one picture, beyond which no further angle is tried."""


class Crops(NamedTuple):
    """What the judge learns from."""

    features: NDArray[np.uint8]
    targets: Floats
    """How well a part is framed, its box, whether that is known, its class or -1, and the size."""


def judge(
    backbone: Backbone, weights: Weights, rgb: Rgb, boxes: Array, zoom: float
) -> tuple[Array, Array, Array]:
    """For each box: the chance that it holds a part, that of each class, and a better box.

    Where the boxes are few, each is seen at several angles, and the chances are averaged.
    """
    size = STRIDE * round(len(weights["place"]) ** 0.5)
    sides, middles = _sides(boxes, zoom), centres(boxes)
    angles = _ANGLES[: max(1, _PIXELS // (len(boxes) * size**2))]
    views = [
        cut(rgb, middle, turn(np.radians(angle)) * side / size, size)
        for angle in angles
        for middle, side in zip(middles, sides, strict=True)
    ]
    features = [backbone.coarse(np.array(views[at : at + 8])) for at in range(0, len(views), 8)]
    rows = layers.standardised(weights, np.concatenate(features))
    _, named, framed = _forward(weights, rows, np.tile(_size_input(sides, zoom), len(angles)))
    present = layers.sigmoid(framed[-1][:, 0]).reshape(len(angles), -1)
    chances = layers.softmax(named[-1]).reshape(len(angles), len(boxes), -1)
    shift, sides = np.clip(_BOX_UNIT * framed[-1][: len(boxes), 1:], -3, 1), sides[:, None]
    better = around(middles + sides * shift[:, :2], sides * np.exp(shift[:, 2:] - 0.5))
    return present.mean(axis=0, dtype=float), chances.mean(axis=0, dtype=float), better


def jittered(box: Array, spread: float, rng: np.random.Generator) -> Array:
    """The box, about as wrong in place and size as `spread` times its size."""
    extent = sizes(box)
    centre = centres(box) + rng.normal(0, spread, 2) * extent.max()
    return around(centre, extent * np.exp(rng.normal(0, 1.5 * spread)))


def crop(photo: Photo, box: Array, size: int, rng: np.random.Generator) -> tuple[Rgb, Floats]:
    """A random view of a box, and its targets. It is never mirrored, as a part may be handed."""
    side, centre, style = float(_sides(box, photo.zoom)), centres(box), rng.random()
    angle = 0 if style < 0.25 else rng.integers(4) * np.pi / 2
    askew = style > 0.55
    axes = turn(rng.uniform(0, 2 * np.pi) if askew else angle) * side / size
    axes = axes * np.exp(rng.normal(0, 0.04, 2))
    targets = np.zeros(8, np.float32)
    targets[6:] = -1, _size_input(np.array(side), photo.zoom) + rng.normal(0, 0.15)
    if len(photo.boxes):
        shares = overlaps(squares(box[None]), squares(photo.boxes))[0]
        part = shares.argmax()
        targets[0] = np.clip((shares[part] - 0.3) / 0.3, 0, 1)
        if shares[part] > 0.5:
            targets[6] = photo.classes[part]
        if shares[part] > 0.4 and not askew:  # A box says too little of a part's outline to turn.
            (true,) = in_cut(photo.boxes[part], centre, axes) / size
            targets[1:5] = np.concatenate([centres(true), np.log(sizes(true)) + 0.5]) / _BOX_UNIT
            targets[5] = 1
    return relit(cut(photo.rgb, centre, axes, size), rng), targets


def new_judge(features: NDArray[np.uint8], classes: int, rng: np.random.Generator) -> Weights:
    """Untrained weights for features like these."""
    cells, pooled = features.shape[1] * features.shape[2], 2 * _SHARED + 1
    return {
        **layers.new_standard(features),
        **layers.new_layers("shared", [features.shape[3], _SHARED], rng),
        "place": np.zeros((cells, _SHARED), np.float32),
        **layers.new_layers("name", [pooled, 128, classes], rng),
        **layers.new_layers("frame", [pooled + cells * _PLACED, 128, 5], rng),
    }


def fit(
    adam: layers.Adam, crops: Crops, steps: int, rng: np.random.Generator, tick: Callable[[], None]
) -> Weights:
    """Learn from random batches of the crops."""
    weights = adam.weights
    for _ in range(steps):
        batch = rng.integers(len(crops.targets), size=_BATCH)
        targets, rows = crops.targets[batch], layers.standardised(weights, crops.features[batch])
        kept = rng.random((_BATCH, 1, rows.shape[1])) > _DROPPED
        rows.reshape(_BATCH, -1, rows.shape[1])[:] *= kept / np.float32(1 - _DROPPED)
        adam.step(_gradients(weights, rows, targets))
        tick()
    return weights


def _sides(boxes: Array, zoom: float) -> Array:
    return np.asarray(1.2 * sizes(boxes).max(axis=-1) + 8 / zoom)


def _size_input(sides: Array, zoom: float) -> Floats:
    return np.asarray(np.log(sides * zoom / 50), np.float32)


def _forward(
    weights: Weights, rows: Floats, size: Floats
) -> tuple[Floats, list[Floats], list[Floats]]:
    cells = layers.forward(weights, "shared", rows)[-1].reshape(len(size), -1, _SHARED)
    cells += 4 * weights["place"]
    np.maximum(cells, 0, out=cells)
    pooled = np.hstack([cells.max(axis=1) / 2, 2 * cells.mean(axis=1), 2 * size[:, None]])
    placed = np.hstack([pooled, cells[:, :, :_PLACED].reshape(len(size), -1)])
    return cells, layers.forward(weights, "name", pooled), layers.forward(weights, "frame", placed)


def _gradients(weights: Weights, rows: Floats, targets: Floats) -> Weights:
    cells, named, framed = _forward(weights, rows, targets[:, 7])
    count, classes = named[-1].shape
    truth = (targets[:, 6:7] == np.arange(classes)).astype(np.float32)
    naming = layers.softmax(named[-1]) - (1 - _SMOOTHING) * truth - _SMOOTHING / classes
    naming *= targets[:, 6:7] >= 0
    framing = np.empty_like(framed[-1])
    framing[:, 0] = layers.sigmoid(framed[-1][:, 0]) - targets[:, 0]
    framing[:, 1:] = 0.5 * np.clip(5 * (framed[-1][:, 1:] - targets[:, 1:5]), -1, 1)
    framing[:, 1:] *= targets[:, 5:6]

    gradients: Weights = {}
    slope = layers.backward(weights, "frame", framed, framing / count, gradients)
    slope = slope @ weights["frame.0.weight"].T
    from_name = layers.backward(weights, "name", named, naming / count, gradients)
    slope[:, : 2 * _SHARED + 1] += from_name @ weights["name.0.weight"].T
    to_cells = (cells == cells.max(axis=1, keepdims=True)) * (slope[:, None, :_SHARED] / 2)
    to_cells += slope[:, None, _SHARED : 2 * _SHARED] * (2 / cells.shape[1])
    to_cells[:, :, :_PLACED] += slope[:, 2 * _SHARED + 1 :].reshape(count, -1, _PLACED)
    to_cells *= cells > 0
    gradients["place"] = 4 * to_cells.sum(axis=0)
    layers.backward(weights, "shared", [rows, cells], to_cells.reshape(-1, _SHARED), gradients)
    return gradients
