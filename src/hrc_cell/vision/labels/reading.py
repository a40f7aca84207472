"""The labels of a folder of photos, in whichever formats it has."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.photo import read_photo
from hrc_cell.tabular import NoHeaderError
from hrc_cell.vision.labels import yolo
from hrc_cell.vision.labels.checking import checked, same
from hrc_cell.vision.labels.coco import read_coco
from hrc_cell.vision.labels.layout import Layout, listing
from hrc_cell.vision.labels.table import read_csv
from hrc_cell.vision.labels.terms import MAX_FILE_BYTES, Entry, Format, Labelled
from hrc_cell.vision.labels.voc import read_voc

_SUFFIXES: dict[Format, str] = {"voc": ".xml", "yolo": ".txt", "coco": ".json", "csv": ".csv"}


@dataclass
class Labels:
    """A photo with a bad label is in neither `photos` nor `unlabelled`."""

    folder: Path
    """The one that was read."""
    formats: list[Format] = field(default_factory=list)
    photos: list[Labelled] = field(default_factory=list)
    unlabelled: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Each bad label, with its file, its line and the fix."""
    notes: list[str] = field(default_factory=list)
    """Why each other CSV file was not taken for labels, and which classes were taken for one."""


def read_labels(folder: Path, only: Format | None = None, splits: Sequence[str] = ()) -> Labels:
    """All formats are read, or `only` one. Two that label one photo must agree.

    Where `folder` is a whole data set, the first of `splits` that it has is read, such as "train".
    """
    layout = Layout(folder, splits)
    labels = Labels(layout.folder)
    entries: dict[Path, list[Entry]] = defaultdict(list)
    for kind in [only] if only else _SUFFIXES:
        reader = _beside if kind in ("voc", "yolo") else _in_tables
        found = list(reader(layout, kind, labels))
        labels.formats += [kind] if found else []
        for photo, entry in found:
            entries[photo].append(entry)
    for photo in layout.photos:
        if photo in entries:
            _take(photo, entries[photo], labels)
        else:
            labels.unlabelled.append(photo)
    labels.problems = list(dict.fromkeys(labels.problems))
    _spell_alike(labels)
    return labels


def _spell_alike(labels: Labels) -> None:
    """Names that differ only in case take the commonest spelling, unless they are one letter."""
    counts = Counter(box.label for photo in labels.photos for box in photo.boxes)
    usual = {name.casefold(): name for name, _ in reversed(counts.most_common()) if len(name) > 1}
    names = {name: usual.get(name.casefold(), name) for name in counts}
    labels.notes += [f"The class {a!r} is taken for {b!r}." for a, b in names.items() if a != b]
    for photo in labels.photos:
        photo.boxes[:] = [box._replace(label=names[box.label]) for box in photo.boxes]


def _take(photo: Path, entries: list[Entry], labels: Labels) -> None:
    try:
        height, width = read_photo(photo).shape[:2]
    except InputError as error:
        labels.problems.append(str(error))
        return
    boxes = [checked(entry, photo, (width, height)) for entry in entries]
    problems = [problem for entry in entries for problem in entry.problems] or [
        f"{entry.where}: these labels of {photo.name} differ from those at {entries[0].where}. "
        "Remove the older, or choose a format with --format."
        for entry, others in zip(entries[1:], boxes[1:], strict=True)
        if not same(boxes[0], others)
    ]
    labels.problems += problems
    if not problems:
        labels.photos.append(Labelled(photo, (width, height), boxes[0]))


def _in_tables(layout: Layout, kind: Format, labels: Labels) -> Iterator[tuple[Path, Entry]]:
    for table in layout.tables(_SUFFIXES[kind]):
        entries = {}
        try:
            entries = read_csv(table) if kind == "csv" else read_coco(table, labels.problems)
        except InputError as error:
            other = isinstance(error, NoHeaderError)
            (labels.notes if other else labels.problems).append(str(error))
        photos: dict[Path, Entry] = {}
        for name, entry in entries.items():
            try:
                first = photos.setdefault(layout.photo_named(name, table), entry)
            except InputError as error:
                labels.problems += [f"{entry.where}: {error}", *entry.problems]
                continue
            if first is not entry:  # The same photo, spelt another way.
                first.marks += entry.marks
                first.problems += entry.problems
        yield from photos.items()


def _beside(layout: Layout, kind: Format, labels: Labels) -> Iterator[tuple[Path, Entry]]:
    """The files that have a photo's name."""
    folders, classes = cache(layout.label_folders), cache(yolo.read_classes)
    find_classes = cache(yolo.find_classes)
    owners: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for photo in layout.photos:
        for place in folders(photo.parent):
            owners[place, photo.stem].append(photo)

    def read(path: Path, photos: list[Path]) -> Entry:
        if len(photos) > 1:
            raise InputError(f"{path}: it could be for {photos[0]} or {photos[1]}. Rename one.")
        if kind == "voc":
            return read_voc(path)
        listed = find_classes((path.parent, photos[0].parent, *layout.around(path.parent)))
        if listed is None:
            raise InputError(
                f"{path.parent}: these YOLO labels have no list of classes. Put classes.txt, "
                "with a name on each line, or data.yaml in this folder or the one above."
            )
        return yolo.read_yolo(path, classes(listed))

    for path in (path for place in sorted({p for p, _ in owners}) for path in listing(place)):
        if path.suffix.lower() != _SUFFIXES[kind] or yolo.is_list(path):
            continue
        if photos := owners.get((path.parent, path.stem)):
            try:
                entry = read(path, photos)
            except InputError as error:
                entry = Entry(str(path), problems=[str(error)])
            yield from ((photo, entry) for photo in photos)
        elif _holds_labels(path, kind):
            labels.problems.append(f"{path}: no photo has this name. Add it, or remove the file.")


def _holds_labels(path: Path, kind: Format) -> bool:
    try:
        text = read_text(path, MAX_FILE_BYTES, "label file")
    except InputError:
        return False
    if kind == "voc":
        return "<bndbox>" in text
    words = text.split(maxsplit=5)[:5]
    return len(words) == 5 and all(word.replace(".", "").isdigit() for word in words)
