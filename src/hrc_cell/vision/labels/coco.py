"""COCO: one JSON file for many photos."""

import bisect
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hrc_cell.documents import parse_json
from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.vision.labels.terms import Entry, Labelled, Mark, bounds

MAX_BYTES = 64 * 2**20
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def read_coco(path: Path, problems: list[str]) -> dict[str, Entry]:
    """By the photo's name, and empty for other JSON. `problems` gets those of no one photo."""
    text = read_text(path, MAX_BYTES, "label file")
    if '"images"' not in text and '"annotations"' not in text:
        return {}
    data = parse_json(text, path)
    try:
        names = {
            each["id"]: "" if each["name"] is None else str(each["name"])
            for each in data["categories"]
        }
        images, annotations = list(data["images"]), list(data["annotations"])
    except _MALFORMED as error:
        raise InputError(
            f"{path}: COCO has lists of images, annotations, and categories with an id and a "
            "name. Export the labels as COCO JSON."
        ) from error
    entries: dict[str, Entry] = {}
    by_id: dict[object, Entry] = {}
    for where, image in _placed(path, text, "file_name", "image", images):
        try:
            size = (float(image.get("width") or 0), float(image.get("height") or 0))
            if image["id"] in by_id or image["file_name"] in entries:
                problems.append(f"{where}: an earlier image has this id or name. Keep one.")
            else:
                by_id[image["id"]] = entries[image["file_name"].strip()] = Entry(where, size=size)
        except _MALFORMED:
            problems.append(f"{where}: give it an id, a file_name, a width and a height.")
    for where, annotation in _placed(path, text, "image_id", "annotation", annotations):
        faults, fault = problems, "its image_id is that of no image"
        try:
            entry = by_id[annotation["image_id"]]
            faults, fault = entry.problems, "its category_id is that of no category"
            label = names[annotation["category_id"]]
            fault = "it has neither a bbox of x, y, width and height nor a polygon"
            if annotation.get("iscrowd") not in (1, "1"):
                entry.marks.append(Mark(where, label, _corners(annotation)))
        except _MALFORMED:
            faults.append(f"{where}: {fault}. Correct it or remove it.")
    return entries


def _placed(path: Path, text: str, key: str, kind: str, items: list[Any]) -> Iterator[Any]:
    """Each item after its place. The line is that of `key`, if every item has one."""
    breaks = [match.start() for match in re.finditer("\n", text)]
    starts = [match.start() for match in re.finditer(rf'"{key}"\s*:', text)]
    for index, item in enumerate(items):
        line = f":{bisect.bisect(breaks, starts[index]) + 1}" if len(starts) == len(items) else ""
        known = isinstance(item, dict) and "id" in item
        name = f"id {item['id']!r:.40}" if known else f"number {index + 1}"
        yield f"{path}{line}: {kind} {name}", item


def _corners(annotation: dict[str, Any]) -> tuple[float, ...]:
    if annotation.get("bbox"):
        x, y, width, height = map(float, annotation["bbox"])
        return x, y, x + width, y + height
    return bounds([float(value) for polygon in annotation["segmentation"] for value in polygon])


def coco_text(folder: Path, photos: Sequence[Labelled], classes: Sequence[str]) -> bytes:
    """A file for `folder`, in or below which the photos are."""
    images: list[object] = []
    annotations: list[object] = []
    for number, (path, (width, height), boxes) in enumerate(photos, 1):
        name = path.relative_to(folder).as_posix()
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        for label, _, (x0, y0, x1, y1) in boxes:
            box = [round(float(value), 2) for value in (x0, y0, x1 - x0, y1 - y0)]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": classes.index(label) + 1,
                    "bbox": box,
                    "area": round(box[2] * box[3], 2),
                    "segmentation": [],
                    "iscrowd": 0,
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    data = {"images": images, "annotations": annotations, "categories": categories}
    return json.dumps(data, indent=1).encode()
