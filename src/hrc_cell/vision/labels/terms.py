"""What the readers of all formats give."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from hrc_cell.vision.images import Box

Format = Literal["voc", "yolo", "coco", "csv"]
MAX_NAME = 100
MAX_FILE_BYTES = 2**20
"""Of one photo's labels, or a list of classes."""


class Labelled(NamedTuple):
    """A photo's file, and its boxes once it is upright. With none, it shows no parts."""

    path: Path
    size: tuple[int, int]
    """Width and height."""
    boxes: list[Box]


class Mark(NamedTuple):
    """A label as it was written, not yet checked."""

    where: str
    """The file and the line."""
    label: str
    corners: tuple[float, ...]


@dataclass
class Entry:
    """What one file says of one photo."""

    where: str
    marks: list[Mark] = field(default_factory=list)
    size: tuple[float, ...] | None = None
    """The photo's width and height, where the file states them."""
    relative: bool = False
    """Whether corners are shares of the photo's size."""
    problems: list[str] = field(default_factory=list)


def bounds(points: list[float]) -> tuple[float, ...]:
    """The corners of the box round a polygon that is given as x, y, x, y..."""
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
