"""Real detectors in a few seconds, on a tiny random backbone, so with no model hub."""

import functools
import tempfile
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from hrc_cell.vision.detector import Example, save_model, train
from hrc_cell.vision.images import Box

COLOURS = {"disc": (200, 40, 40), "plate": (40, 70, 200)}


def tiny_backbone(folder, widths=(16, 24, 32), kernels=(3, 3)):
    """Write a ResNet with one block a stage into `folder`, and return that."""
    rng, tensors = np.random.default_rng(0), {}

    def add(name, norm, before, after, size):
        weight = rng.normal(0, (2 / before) ** 0.5 / size, (after, before, size, size))
        tensors[f"{name}.weight"] = weight
        for part, value in {"weight": 1, "bias": 0.1, "running_mean": 0, "running_var": 1}.items():
            tensors[f"{norm}.{part}"] = np.full(after, value)

    add("conv1", "bn1", 3, before := 16, 7)
    for stage, after in enumerate(widths, 1):
        block = f"layer{stage}.0"
        if stage > 1 or after != before:
            add(f"{block}.downsample.0", f"{block}.downsample.1", before, after, 1)
        for number, size in enumerate(kernels, 1):
            add(f"{block}.conv{number}", f"{block}.bn{number}", before, before := after, size)
    Path(folder).mkdir(parents=True, exist_ok=True)
    save_file({k: v.astype("f4") for k, v in tensors.items()}, Path(folder, "model.safetensors"))
    return Path(folder)


def scene(seed, parts=4):
    """320 x 240 pixels, with up to six red discs and blue plates."""
    rng = np.random.default_rng(seed)
    rgb = (rng.uniform(120, 180) + rng.normal(0, 4, (240, 320, 3))).astype(np.uint8)
    boxes = []
    for index, place in enumerate(rng.permutation(6)[:parts]):
        x, y = (np.array([60 + 100 * (place % 3), 65 + 110 * (place // 3)])).tolist()
        x, y, a, b = x + int(rng.integers(-15, 16)), y + int(rng.integers(-15, 16)), 20, 20
        label = list(COLOURS)[index % 2]
        if label == "disc":
            cv2.circle(rgb, (x, y), a, COLOURS[label], -1)
        else:
            a, b = rng.integers(15, 27, 2).tolist()
            rgb[y - b : y + b + 1, x - a : x + a + 1] = COLOURS[label]
        boxes.append(Box(label, 1.0, (x - a, y - b, x + a + 1, y + b + 1)))
    return Example(rgb, boxes)


def quick_model(examples, path, effort=0.15):
    """Train on any examples whose classes differ plainly, and return the file's path."""
    with tempfile.TemporaryDirectory() as folder:
        backbone = tiny_backbone(Path(folder, "tiny"))
        save_model(path, train(examples, backbone=backbone, effort=effort).detector)
    return path


@functools.cache
def _shapes_folder():
    folder = tempfile.TemporaryDirectory()
    quick_model(map(scene, range(10)), Path(folder.name, "shapes.model"))
    return folder


def shapes_model():
    """The file of a detector for `scene`, trained once in a run. Do not change it."""
    return Path(_shapes_folder().name, "shapes.model")
