"""Writing labels where labelling tools look for them, and never over a file that is there."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Literal

from hrc_cell.errors import InputError
from hrc_cell.files import make_folder, write_all
from hrc_cell.vision.labels import yolo
from hrc_cell.vision.labels.coco import coco_text
from hrc_cell.vision.labels.layout import Layout
from hrc_cell.vision.labels.terms import Labelled
from hrc_cell.vision.labels.voc import voc_text

Written = Literal["voc", "yolo", "coco"]


def write_labels(folder: Path, photos: Sequence[Labelled], kind: Written = "voc") -> list[Path]:
    """Label photos that are in or below `folder`, and return the new files.

    Raises InputError, with nothing written, if one of those exists already.
    """
    if not photos:
        return []
    classes = sorted({box.label for photo in photos for box in photo.boxes})
    if kind == "voc":
        files = [(photo.path.with_suffix(".xml"), voc_text(photo)) for photo in photos]
    elif kind == "yolo":
        files = _yolo_files(Layout(folder), photos, classes)
    else:
        names = (folder / f"labels{f'-{n}' if n > 1 else ''}.coco.json" for n in count(1))
        path = next(name for name in names if not os.path.lexists(name))
        files = [(path, coco_text(folder, photos, classes))]
    seen = set()
    for path, _ in files:
        if os.path.lexists(path):
            raise InputError(f"{path} is there already, so nothing was written. Move it away.")
        if path in seen:
            raise InputError(f"{path} would be the label file of two photos. Rename one of them.")
        seen.add(path)
    for place in {path.parent for path in seen}:
        make_folder(place)
    write_all(dict(files))
    return [path for path, _ in files]


def _yolo_files(
    layout: Layout, photos: Sequence[Labelled], classes: list[str]
) -> list[tuple[Path, bytes]]:
    """The numbers are those of the list of classes that the folder has, or else of a new one."""
    files = []
    for home in sorted({photo.path.parent for photo in photos}):
        place, *others = layout.label_folders(home)
        used = (other for other in (place, *others) if any(map(_is_labels, other.glob("*.txt"))))
        place = next(used, place if "images" in home.absolute().parts[-2:] else home)
        if listed := yolo.find_classes([place, home, *layout.around(place)]):
            numbers = {name: number for number, name in yolo.read_classes(listed).items()}
        else:
            numbers = {name: number for number, name in enumerate(classes)}
            files.append((place / "classes.txt", "".join(f"{n}\n" for n in classes).encode()))
        if missing := [name for name in classes if name not in numbers]:
            raise InputError(f"{listed}: it lacks {', '.join(missing)}. Add that at the end.")
        files += [
            (place / f"{photo.path.stem}.txt", yolo.yolo_text(photo, numbers))
            for photo in photos
            if photo.path.parent == home
        ]
    return files


def _is_labels(path: Path) -> bool:
    return not yolo.is_list(path) and not path.name.startswith("README")
