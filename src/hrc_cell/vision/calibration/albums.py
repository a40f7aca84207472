"""A folder of photos of a board, with the hand's pose for each."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from PIL import ExifTags, Image

from hrc_cell.cell.boards import Board
from hrc_cell.cell.cameras import Lens
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import write_atomic
from hrc_cell.photo import read_photo
from hrc_cell.robot.frames import Array
from hrc_cell.settings import Number, Settings, load_settings, setting
from hrc_cell.tabular import write_numbers
from hrc_cell.vision.calibration.finding import View, find_board
from hrc_cell.vision.calibration.lens_files import plain
from hrc_cell.vision.calibration.pose_files import POSE, checked_poses, read_stream
from hrc_cell.vision.calibration.poses import to_rows
from hrc_cell.vision.images import Picture
from hrc_cell.vision.photo_folder import PHOTO_SUFFIXES

POSES, NOTES = "poses.csv", "calibration.yaml"
MOST_PHOTOS = 200
_QUARTERS = {3: 2, 6: 3, 8: 1}
"""By EXIF orientation: the quarter turns that set a photo upright."""


class Notes(Settings):
    """What the routine knew when it took the photos."""

    version: Literal[1] = setting(doc="The version of the format.")
    board: str = setting(doc="The board's name.")
    fixed: bool = setting(doc="Whether the arm carried the board, and not the camera.")
    simulated: bool = setting(doc="Whether the cell was simulated.")
    intrinsics: Lens = setting(doc="Those that the pictures came with.")


class _PoseFile(Settings):
    x: Number = setting(unit="m", doc="Position.")
    y: Number = setting(unit="m", doc="Position.")
    z: Number = setting(unit="m", doc="Position.")
    qx: Number = setting(doc="Orientation.")
    qy: Number = setting(doc="Orientation.")
    qz: Number = setting(doc="Orientation.")
    qw: Number = setting(doc="Orientation.")


@dataclass(frozen=True, eq=False)
class Album:
    """The views of the board in a folder's photos."""

    board: Board
    photos: list[Path]
    size: tuple[int, int]
    views: list[View]
    """Labelled by their files' names."""

    @property
    def without_board(self) -> list[str]:
        """The names of the other photos."""
        found = {view.label for view in self.views}
        return [photo.name for photo in self.photos if photo.name not in found]

    def hands(self, source: Path) -> Array:
        """For each view: from a table with a row for each photo, or a folder with a YAML file."""
        if source.is_dir():
            files = [source / f"{Path(view.label).stem}.yaml" for view in self.views]
            rows = [[*load_settings(f, _PoseFile, "pose").model_dump().values()] for f in files]
            return checked_poses(np.array(rows), source)
        poses, names = read_stream(source).poses, [photo.name for photo in self.photos]
        if len(poses) != len(names):
            raise InputError(
                f"{source} has {len(poses)} poses for {len(names)} photos. Give one row for each "
                "photo, in the order of their names."
            )
        return poses[[names.index(view.label) for view in self.views]]


def read_notes(folder: Path) -> Notes | None:
    """Only the routine's folders have them."""
    path = folder / NOTES
    return load_settings(path, Notes, "calibration's notes") if path.exists() else None


def read_album(
    folder: Path, board: Board, report: Callable[[float], None] = lambda _: None
) -> Album:
    """Photos are in the order of their names, with 2 before 10.

    All are turned as the first one is: a phone's tag tells how it was held, and its lens stays put.
    """
    try:
        files = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Give a folder of photos.") from error
    photos = [path for path in files if path.suffix.lower() in PHOTO_SUFFIXES]
    if not 1 <= len(photos) <= MOST_PHOTOS:
        raise InputError(f"{folder} has {len(photos)} photos. Give 1 to {MOST_PHOTOS}.")
    photos.sort(key=lambda p: re.sub(r"\d+", lambda digits: digits[0].zfill(24), p.name))
    views: list[View] = []
    size = 0, 0
    for index, path in enumerate(photos):
        report(index / len(photos))
        photo = np.rot90(read_photo(path), _quarters(photos[0]) - _quarters(path)).copy()
        own = photo.shape[1], photo.shape[0]
        if own != (size := size if index else own):
            raise InputError(
                f"{path} has {own[0]} x {own[1]} pixels, and {photos[0].name} has {size[0]} x "
                f"{size[1]}. Keep only photos of one camera and one size."
            )
        views += filter(None, [find_board(photo, board, path.name)])
    if not views:
        raise RefusedError(
            f"no photo in {folder} shows the board {board.name}. Name yours with --board, and "
            "count a chessboard's squares, not its inner corners."
        )
    return Album(board, photos, size, views)


def _quarters(photo: Path) -> int:
    with Image.open(photo) as image:
        return _QUARTERS.get(image.getexif().get(ExifTags.Base.Orientation, 1), 0)


class Recorder:
    """Fills a folder photo by photo, so that a run that is cut short can still be solved."""

    def __init__(self, folder: Path, board: Board, *, fixed: bool, simulated: bool) -> None:
        self._folder = folder
        self._notes = {"version": 1, "board": board.name, "fixed": fixed, "simulated": simulated}
        self._hands: list[Array] = []

    def add(self, picture: Picture, world_T_flange: Array) -> None:
        """Keep one view."""
        if not self._hands:
            notes = self._notes | {"intrinsics": plain(picture.intrinsics)}
            write_atomic(self._folder / NOTES, yaml.safe_dump(notes, sort_keys=False).encode())
        self._hands.append(world_T_flange)
        Image.fromarray(picture.rgb).save(file := io.BytesIO(), "PNG", compress_level=1)
        write_atomic(self._folder / f"{len(self._hands):03}.png", file.getvalue())
        write_numbers(self._folder / POSES, list(POSE), to_rows(np.array(self._hands)))
