"""Where photos and their label files lie, as common tools leave them."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from hrc_cell.errors import InputError
from hrc_cell.vision.photo_folder import PHOTO_SUFFIXES

MAX_FILES = 20_000
_PHOTO_FOLDERS = ("images", "jpegimages", "img", "imgs", "photos")
_LABEL_FOLDERS = ("labels", "annotations", "xmls")
_TABLE_NAMES = {"labels", "annotations", "_annotations", "result", "instances", "instances_default"}
_SKIPPED = ("__MACOSX", "SegmentationClass", "SegmentationObject")
_LEVELS_ABOVE = 2


class Layout:
    """The files in and around one folder of photos."""

    def __init__(self, folder: Path, splits: Sequence[str] = ()) -> None:
        """Of a whole data set, take the first of `splits` that it has."""
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises for an overlong name
            raise InputError(f"{folder}: this is not a folder. Give the folder of the photos.")
        if folder.name in ("", ".."):
            folder = folder.resolve()
        inner = (_child(at, split) for split in splits for at in (folder, _child(folder, "images")))
        self.folder = next(filter(Path.is_dir, inner), folder)
        self.files = _walk(self.folder)
        self.photos = [p for p in self.files if p.suffix.lower() in PHOTO_SUFFIXES]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._by_name[_plain(photo.name)].append(photo)

    def label_folders(self, photos: Path) -> list[Path]:
        """Where the labels of the photos in a folder may be: first, labels/ in place of images/."""
        parts = photos.absolute().parts
        places = [photos, *(_child(photos, name) for name in _LABEL_FOLDERS)]
        for depth in range(1, min(_LEVELS_ABOVE + 2, len(parts))):
            if parts[-depth].casefold() in _PHOTO_FOLDERS:
                root, rest = _above(photos, depth), parts[len(parts) - depth + 1 :]
                return [*(_child(root, name).joinpath(*rest) for name in _LABEL_FOLDERS), *places]
        return places

    def around(self, folder: Path) -> list[Path]:
        """A folder of labels, and those above it as far as a data set's root may be."""
        depth = len(folder.absolute().parts) - len(self.folder.absolute().parts)
        return [_above(folder, levels) for levels in range(max(depth, 0) + _LEVELS_ABOVE + 1)]

    def tables(self, suffix: str) -> list[Path]:
        """Files that may label many photos: any inside, and those outside named for the folder."""
        name, parent = self.folder.name.casefold(), _above(self.folder, 1)
        names = {name, *(f"{name}_{end}" for end in ("labels", "annotations"))}
        names |= {f"{start}_{name}" for start in ("labels", "annotations", "instances")}
        if name in _PHOTO_FOLDERS:
            names |= _TABLE_NAMES
        places = [parent, *(_child(at, "annotations") for at in (parent, _above(self.folder, 2)))]
        outside = [
            path
            for place in places
            for path in listing(place)
            if path.stem.casefold().removesuffix(".coco") in names
        ]
        return [path for path in self.files + outside if path.suffix.lower() == suffix]

    def photo_named(self, name: str, table: Path) -> Path:
        """The photo that a table means. It is always one in the folder, whatever path is given."""
        given = PurePosixPath(name.replace("\\", "/"))
        found = self._by_name.get(_plain(given.name), [])
        found = found or [photo for photo in self.photos if photo.stem == given.name]
        for closer in (
            [photo for photo in found if photo == table.parent / given],
            [photo for photo in found if photo.parts[-len(given.parts) :] == given.parts],
            found,
        ):
            if len(closer) == 1:
                return closer[0]
        if found:
            raise InputError(f"{len(found)} photos are called {name!r:.200}. Give its folder too.")
        raise InputError(f"there is no photo {name!r:.200} in {self.folder}. Correct the name.")


def listing(folder: Path) -> list[Path]:
    """What a folder holds but for hidden files, and nothing if it cannot be read."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        return []


def _child(folder: Path, name: str) -> Path:
    """In whichever case it is spelt there, if it is there."""
    return max((p for p in listing(folder) if p.name.casefold() == name), default=folder / name)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _above(folder: Path, levels: int) -> Path:
    for _ in range(levels):
        folder = folder.resolve().parent if folder.name in ("", "..") else folder.parent
    return folder


def _walk(folder: Path) -> list[Path]:
    files: list[Path] = []
    pending, seen = [folder], set()
    while pending:
        if (real := (current := pending.pop()).resolve()) in seen:
            continue
        seen.add(real)
        for path in listing(current):
            if path.name not in _SKIPPED:
                (pending if path.is_dir() else files).append(path)
        if len(files) + len(seen) > MAX_FILES:
            raise InputError(
                f"{folder}: it holds more than the limit of {MAX_FILES} files. Give the folder of "
                "the photos alone."
            )
    return sorted(files)
