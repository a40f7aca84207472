"""A file's labels, checked against the photo itself."""

import unicodedata
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from hrc_cell.errors import InputError
from hrc_cell.vision.images import Box
from hrc_cell.vision.labels.terms import MAX_NAME, Entry, Mark

MAX_BOXES = 1000
_OVERHANG = 0.03
"""Tools let a box pass the photo's edge a little. Up to this share of its size is cut off."""
_SAME_PX = 2.0
_MIRRORS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
"""By EXIF orientation: whether x, and y, are reversed once they have been swapped."""


def checked(entry: Entry, photo: Path, size: tuple[int, int]) -> list[Box]:
    """The entry's boxes in the upright photo, of `size`. The bad ones go to its problems."""
    mirrors: tuple[bool, bool] | None = None
    if entry.size and all(entry.size) and entry.size != size:
        mirrors = _mirrors(photo) if entry.size == size[::-1] else None
        if mirrors is None:
            entry.problems.append(
                f"{entry.where}: these labels are for {entry.size[0]:g} x {entry.size[1]:g} "
                f"pixels, but {photo.name} has {size[0]} x {size[1]}. Label it as it is now."
            )
            return []
    if len(entry.marks) > MAX_BOXES:
        entry.problems.append(f"{entry.where}: more than the limit of {MAX_BOXES} boxes.")
        return []
    boxes = []
    for mark in entry.marks:
        try:
            label = _name(mark)
            corners = _corners(
                mark, size if mirrors is None else size[::-1], relative=entry.relative
            )
        except InputError as error:
            entry.problems.append(f"{mark.where}: {error}")
            continue
        if mirrors is not None:
            swapped = np.reshape(corners, (2, 2))[:, ::-1]
            corners = np.sort(np.where(mirrors, size - swapped, swapped), axis=0).ravel().tolist()
        boxes.append(Box(label, 1.0, (corners[0], corners[1], corners[2], corners[3])))
    return list(dict.fromkeys(boxes))


def same(these: list[Box], those: list[Box]) -> bool:
    """Whether two sets of labels differ only by rounding."""
    return len(these) == len(those) and all(
        any(a.label == b.label and np.allclose(a.box, b.box, 0, _SAME_PX) for b in others)
        for some, others in ((these, those), (those, these))
        for a in some
    )


def _name(mark: Mark) -> str:
    name = unicodedata.normalize("NFC", " ".join(mark.label.split()))
    if not name:
        raise InputError("the box has no class. Name one.")
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"the class is {name[:40]!r}. Use up to {MAX_NAME} printable characters.")
    return name


def _corners(mark: Mark, size: tuple[int, ...], *, relative: bool) -> list[float]:
    limits = np.array(size * 2, float)
    corners = np.array(mark.corners) * (limits if relative else 1)
    shown = f"the {mark.label.strip()!r} box ({', '.join(f'{value:g}' for value in corners)})"
    if not (np.abs(corners / limits - 0.5) <= 0.5 + _OVERHANG).all():
        raise InputError(f"{shown} is outside the photo's {size[0]} x {size[1]} pixels. Redraw it.")
    corners = np.clip(corners, 0, limits)
    if (corners[2:] - corners[:2]).min() < 1 - 1e-2:
        raise InputError(
            f"{shown} is inside out, or less than a pixel across. Redraw it, or remove it."
        )
    return list(corners.tolist())


def _mirrors(photo: Path) -> tuple[bool, bool] | None:
    with Image.open(photo) as image:
        return _MIRRORS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
