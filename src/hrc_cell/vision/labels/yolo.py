"""YOLO: a text file for each photo, with classes by number, and boxes or polygons."""

import math
from collections.abc import Iterable
from pathlib import Path

from hrc_cell.documents import parse_yaml
from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.vision.labels.layout import listing
from hrc_cell.vision.labels.terms import MAX_FILE_BYTES, Entry, Labelled, Mark, bounds

_LISTS = (
    "classes.txt",
    "data.yaml",
    "data.yml",
    "dataset.yaml",
    "obj.names",
    "classes.names",
    "_darknet.labels",
    "labels.txt",
)


def find_classes(folders: Iterable[Path]) -> Path | None:
    """The first list of classes in these folders."""
    for folder in folders:
        if lists := [path for path in listing(folder) if is_list(path) and path.is_file()]:
            return min(lists, key=lambda path: _LISTS.index(path.name.casefold()))
    return None


def is_list(path: Path) -> bool:
    """Whether a file is named as a list of classes."""
    return path.name.casefold() in _LISTS


def read_classes(path: Path) -> dict[int, str]:
    """The name of each number."""
    text = read_text(path, MAX_FILE_BYTES, "list of classes")
    if path.suffix.lower() not in (".yaml", ".yml"):
        return dict(enumerate(line.strip() for line in text.strip().splitlines()))
    data = parse_yaml(text, path, typed=False)
    try:
        names = data["names"]
        pairs = enumerate(names) if isinstance(names, list) else names.items()
        return {int(number): name.strip() for number, name in pairs}
    except (LookupError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path}: list the classes in it, as in 'names: [bolt, nut]'.") from None


def read_yolo(path: Path, classes: dict[int, str]) -> Entry:
    """An empty file marks a photo that shows no parts."""
    entry = Entry(str(path), relative=True)
    for number, line in enumerate(read_text(path, MAX_FILE_BYTES, "label file").splitlines(), 1):
        if words := line.partition("#")[0].split():
            try:
                entry.marks.append(_mark(f"{path}:{number}", words, classes))
            except InputError as error:
                entry.problems.append(str(error))
    return entry


def _mark(where: str, words: list[str], classes: dict[int, str]) -> Mark:
    try:
        index, *values = (float(word.replace(",", ".")) for word in words)
    except ValueError:
        index, values = 0, []
    if len(values) < 4 or len(values) % 2 or not all(map(math.isfinite, values)):
        raise InputError(
            f"{where}: {' '.join(words)[:60]!r} is no label. Give the class's number, then the "
            "centre's x and y, the width and the height; or then a polygon's x and y, in turn."
        )
    if index not in classes:
        raise InputError(
            f"{where}: there is no class {index:g} among the {len(classes)} listed, which count "
            "from 0. Correct the number or the list."
        )
    if max(values) > 1.5:
        raise InputError(
            f"{where}: {max(values):g} is outside the photo. Give shares of its size, from 0 to 1."
        )
    if len(values) > 4:
        return Mark(where, classes[int(index)], bounds(values))
    x, y, width, height = values
    corners = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return Mark(where, classes[int(index)], corners)


def yolo_text(photo: Labelled, numbers: dict[str, int]) -> bytes:
    """The photo's label file."""
    lines, (width, height) = [], photo.size
    for label, _, (x0, y0, x1, y1) in photo.boxes:
        shares = (
            (x0 + x1) / 2 / width,
            (y0 + y1) / 2 / height,
            (x1 - x0) / width,
            (y1 - y0) / height,
        )
        lines.append(f"{numbers[label]} {' '.join(f'{share:.6f}' for share in shares)}\n")
    return "".join(lines).encode()
