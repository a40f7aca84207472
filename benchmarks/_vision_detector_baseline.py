"""The plain recipe: one small dense head on the frozen ResNet, giving class and box at once.

It has the detector's backbone and working size. It learns from the whole photos
and their mirror images, with no other augmentation, no search for mistakes and no second stage.
"""

from pathlib import Path

import numpy as np

from hrc_cell.vision.annotating import read_rgb
from hrc_cell.vision.detector import Example, layers, score
from hrc_cell.vision.detector.backbone import Backbone, quantise
from hrc_cell.vision.detector.boxes import around, centres, merge, sizes
from hrc_cell.vision.detector.examples import prepare
from hrc_cell.vision.detector.pretrained import DEFAULT, read_backbone
from hrc_cell.vision.detector.views import shrunk
from hrc_cell.vision.images import Box, Rgb
from hrc_cell.vision.labels import read_labels

_STEPS, _POSITIVE, _ANY = 3000, 128, 384


def baseline_map50(data: Path, effort: float, seed: int) -> float:
    """Trained on data/train and scored on data/test."""
    train, test = (read_labels(data / split).photos for split in ("train", "test"))
    course = prepare(Example(read_rgb(photo.path), photo.boxes) for photo in train)
    views = []
    for photo in course.photos:
        rgb, factors = shrunk(photo.rgb, course.side)
        boxes = photo.boxes * factors
        mirrored = boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (rgb.shape[1], 0, rgb.shape[1], 0)
        views += [(rgb, boxes, photo.classes), (rgb[:, ::-1].copy(), mirrored, photo.classes)]
    backbone = Backbone(quantise(read_backbone(DEFAULT), [rgb for rgb, _, _ in views[:8:2]]))
    features, targets = [], []
    for rgb, boxes, classes in views:
        cells, places = _cells(backbone, rgb)
        features.append(cells)
        targets.append(_targets(places, boxes, classes, len(course.classes)))
    weights = _fit(np.concatenate(features), np.concatenate(targets), effort, seed)
    found = []
    for photo in test:
        rgb, factors = shrunk(read_rgb(photo.path), course.side)
        cells, places = _cells(backbone, rgb)
        output = layers.forward(weights, "net", layers.standardised(weights, cells))[-1]
        extents = 32 * np.exp(np.clip(output[:, 2:4], -3, 4))
        boxes = around(places + output[:, :2] * (extents + 8), extents) / factors
        found.append([])
        for name, chances in zip(course.classes, layers.sigmoid(output[:, 4:]).T, strict=True):
            sure = chances > 0.05
            kept, merged = merge(boxes[sure], chances[sure], 0.45, 100)
            found[-1] += map(Box, [name] * len(kept), chances[sure][kept], map(tuple, merged))
    return score(found, [photo.boxes for photo in test], 0.5).map50 or 0.0


def _cells(backbone: Backbone, rgb: Rgb) -> tuple[np.ndarray, np.ndarray]:
    (cells,) = backbone.fine(rgb[None])
    places = 8.0 * np.indices(cells.shape[:2])[::-1].reshape(2, -1).T + 0.5
    return cells.reshape(len(places), -1), places


def _targets(places: np.ndarray, boxes: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """The box, the nearness for each class, and the cell's share of its part."""
    targets = np.zeros((len(places), 5 + count), np.float32)
    for box, index in zip(boxes, classes, strict=True):
        offsets, extent = centres(box) - places, sizes(box)
        nearness = np.exp(-0.5 * ((offsets / np.maximum(extent / 6, 3.5)) ** 2).sum(axis=1))
        nearness /= nearness.max()
        own = nearness > targets[:, 4:-1].max(axis=1)
        targets[own, :2], targets[own, 2:4] = offsets[own] / (extent + 8), np.log(extent / 32)
        targets[:, 4 + index] = np.maximum(targets[:, 4 + index], nearness)
        nearness[nearness < 0.3] = 0
        targets[own, -1] = nearness[own] / nearness.sum() ** 0.75
    return targets


def _fit(features: np.ndarray, targets: np.ndarray, effort: float, seed: int) -> layers.Weights:
    rng, steps = np.random.default_rng(seed), round(_STEPS * effort)
    net = layers.new_layers("net", [features.shape[1], 192, 96, targets.shape[1] - 1], rng)
    adam, odds = layers.Adam(layers.new_standard(features) | net, 3e-3, steps), targets[:, -1]
    for positive in rng.choice(len(odds), (steps, _POSITIVE), p=odds / odds.sum(dtype=float)):
        batch = np.concatenate([positive, rng.integers(len(odds), size=_ANY)])
        values = layers.forward(
            adam.weights, "net", layers.standardised(adam.weights, features[batch])
        )
        output, wanted = values[-1], targets[batch]
        box = np.clip(10 * (output[:, :4] - wanted[:, :4]), -1, 1) * (wanted[:, -1:] > 0)
        slope = np.hstack([box, layers.sigmoid(output[:, 4:]) - wanted[:, 4:-1]]) / len(batch)
        layers.backward(adam.weights, "net", values, slope, gradients := {})
        adam.step(gradients)
    return adam.weights
