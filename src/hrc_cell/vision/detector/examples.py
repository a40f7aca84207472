"""Checking the examples, choosing the sizes to work at, and holding some photos out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.vision.detector.boxes import sizes
from hrc_cell.vision.detector.model import MAX_CLASSES
from hrc_cell.vision.detector.views import Example, Photo, limited
from hrc_cell.vision.labels.terms import MAX_NAME

MAX_PHOTOS = 2000
MAX_MEGAPIXELS = 600
"""Of all photos together, after shrinking."""
HELD_OUT = 0.2
_MAX_SIDE = 1760
_SMALL_PART, _USUAL_PART = 24, 44
"""The finder's pixels across one of the smallest tenth of the parts, and across the median one."""


class Course(NamedTuple):
    """The examples, ready to learn from."""

    photos: list[Photo]
    classes: tuple[str, ...]
    side: int
    """The longer side of a photo for the finder."""
    crop: int
    """The side of a crop for the judge."""


def prepare(examples: Iterable[Example]) -> Course:
    """Raises InputError for examples that cannot be learnt from."""
    kept, pixels = [], 0
    for number, (rgb, labels) in enumerate(examples, 1):
        small, factors = limited(rgb)
        boxes = np.array([label.box for label in labels], float).reshape(-1, 4)
        boxes = np.clip(boxes, 0, rgb.shape[1::-1] * 2)
        if not (sizes(boxes) > 0).all():
            raise InputError(f"Photo {number} has a box that is empty or outside it. Correct it.")
        pixels += small.size // 3
        if number > MAX_PHOTOS or pixels > MAX_MEGAPIXELS * 10**6:
            raise InputError(
                f"Training takes at most {MAX_PHOTOS} photos and {MAX_MEGAPIXELS} megapixels. "
                f"Keep no more than {number - 1} of these."
            )
        kept.append((small, boxes * factors, [label.label for label in labels]))
    classes = tuple(sorted({name for _, _, names in kept for name in names}))
    if not classes:
        raise InputError("No photo has a labelled part. Draw a box round each part first.")
    named = all(0 < len(name) <= MAX_NAME and name.isprintable() for name in classes)
    if len(classes) > MAX_CLASSES or not named:
        raise InputError(
            f"A detector takes at most {MAX_CLASSES} classes, with names of 1 to {MAX_NAME} "
            f"printable characters. These labels have {len(classes)}."
        )
    longest = float(np.median([max(rgb.shape) for rgb, _, _ in kept]))
    shares = [np.sqrt(sizes(boxes).prod(axis=1)) / max(rgb.shape) for rgb, boxes, _ in kept]
    small_part, usual = np.percentile(np.concatenate(shares), [10, 50])
    wanted = max(_SMALL_PART / small_part, _USUAL_PART / usual)
    side = max(round(min(wanted, longest, _MAX_SIDE)), 16)
    photos = [
        Photo(
            rgb,
            boxes,
            np.array([classes.index(name) for name in names], np.intp),
            min(1, side / max(rgb.shape)),
        )
        for rgb, boxes, names in kept
    ]
    return Course(photos, classes, side, 64 if usual * longest < 48 else 96)


def split(photos: list[Photo], rng: np.random.Generator) -> tuple[list[Photo], list[Photo]]:
    """Photos to learn from, among them one of every class, and about a fifth to hold out."""
    left = np.bincount(np.concatenate([photo.classes for photo in photos]))
    held: list[int] = []
    for index in rng.permutation(len(photos)):
        own = np.bincount(photos[index].classes, minlength=len(left))
        if len(held) < int(HELD_OUT * len(photos)) and (own < left).all():
            held.append(int(index))
            left -= own
    if not any(len(photos[index].boxes) for index in held):
        return photos, []
    return [p for at, p in enumerate(photos) if at not in held], [photos[at] for at in held]
