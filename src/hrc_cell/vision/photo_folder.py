"""A folder of numbered photos, to which more can be added and in which nothing is replaced."""

import re
from pathlib import Path

import cv2

from hrc_cell.errors import InputError
from hrc_cell.files import write_atomic
from hrc_cell.vision.images import Rgb

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".ppm", ".pgm"),
    *(".heic", ".heif", ".avif", ".gif"),  # They cannot be read, and the user is told so.
)
_NUMBERED = re.compile(r"photo_(\d{1,9})\b")


class PhotoFolder:
    """Numbers go on after those of labels too, so that no old label fits a new photo."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.mkdir(parents=True, exist_ok=True)
            names = [file.name for pattern in ("*", "*/*") for file in path.glob(pattern)]
        except OSError as error:
            raise self._unwritable(error) from error
        self.last = max((int(m[1]) for m in map(_NUMBERED.match, names) if m), default=0)
        self.added: list[Path] = []

    def add(self, rgb: Rgb) -> Path:
        """As a PNG file."""
        data, path = cv2.imencode(".png", rgb[..., ::-1])[1].tobytes(), self._reserve()
        try:
            write_atomic(path, data)
        except BaseException:
            path.unlink()
            raise
        self.added.append(path)
        return path

    def _reserve(self) -> Path:
        while True:
            self.last += 1
            try:
                (path := self.path / f"photo_{self.last:04d}.png").touch(exist_ok=False)
            except FileExistsError:
                continue
            except OSError as error:
                raise self._unwritable(error) from error
            return path

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"{self.path}: cannot write photos here: {error.strerror}. Choose a writable folder."
        )
