"""A mechanism's motion as sketches over time, and its file, motion.npz."""

import io
import math
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded, read_bytes, write_atomic
from hrc_cell.recording.motion_format import ARRAYS, MAX_MOMENTS, StoredSketches, pack
from hrc_cell.robot.frames import Array
from hrc_cell.robot.sketch import Sketch, span

NAME = "motion.npz"
MAX_BYTES, MAX_UNPACKED_BYTES = 64 * 2**20, 256 * 2**20
_SAMPLES = 60
_AGAIN = "Copy it again, or run the demo that wrote it again."


class Motion(NamedTuple):
    """A sketch for each of the `times`, which are in s and never fall."""

    title: str
    times: Sequence[float] | Array
    sketches: Sequence[Sketch]
    speed: float = 1.0
    """How fast it is played at first, and filmed."""
    azimuth: float = -1.0
    elevation: float = 0.4
    """Where a camera stands, as seen from the scene: rad from x about z, and above the level."""


class Framing(NamedTuple):
    """What a camera and a floor need to know of a motion."""

    points: Array
    """They span all that it shows."""
    centre: Array
    radius: float
    floor: float
    """Its height: 0, unless something lies well below that."""

    @property
    def pitch(self) -> float:
        """Of a grid on the floor: 1, 2 or 5 times a power of ten."""
        decade = 10.0 ** math.floor(math.log10(self.radius / 4))
        return max(n * decade for n in (1, 2, 5) if n * decade <= self.radius / 3.99)


def framing(sketches: Sequence[Sketch]) -> Framing:
    """From moments that are spread over them."""
    rows = np.unique(np.linspace(0, len(sketches) - 1, _SAMPLES).round().astype(int))
    points = np.concatenate([span(sketches[row]) for row in rows.tolist()])
    points = points if len(points) else np.zeros((1, 3))
    low, high = points.min(axis=0), points.max(axis=0)
    radius = max(float(np.linalg.norm(high - low)) / 2, 1e-3)
    floor = float(low[2]) if low[2] < -0.01 * radius else 0.0
    return Framing(points, (low + high) / 2, radius, floor)


def thinned(motion: Motion, most: int = MAX_MOMENTS) -> Motion:
    """With at most so many moments, the first and the last among them."""
    if len(motion.sketches) <= most:
        return motion
    rows = np.linspace(0, len(motion.sketches) - 1, most).round().astype(int)
    sketches = [motion.sketches[row] for row in rows.tolist()]
    return motion._replace(times=np.asarray(motion.times)[rows], sketches=sketches)


def motion_path(text: str) -> Path:
    """The file that a user means by a file or a folder."""
    if not text:
        raise InputError(f"no motion is given. Add motion:=FILE, with the {NAME} of a demo.")
    path = home_expanded(text).absolute()
    return path / NAME if os.path.isdir(path) else path  # noqa: PTH112 (never raises)


def save_motion(path: Path, motion: Motion) -> None:
    """Raises `InputError`, with nothing written, for a motion that could not be loaded again."""
    title, times, sketches, *viewing = motion
    try:
        arrays = pack(title, times, sketches, viewing)
        StoredSketches(arrays)
        _check_unpacked(sum(array.nbytes + 256 for array in arrays.values()))
        np.savez_compressed(data := io.BytesIO(), allow_pickle=False, **arrays)
        if data.tell() > MAX_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_BYTES / 2**20:g} MiB")
    except InputError as error:
        raise InputError(f"{path}: the motion cannot be stored, since {error}.") from error
    write_atomic(path, data.getvalue())


def load_motion(path: Path) -> Motion:
    """All of it is checked here. Its sketches are made as they are asked for."""
    data = read_bytes(path, MAX_BYTES, "motion")
    try:
        stored = StoredSketches(_arrays(data))
    except InputError as error:
        raise InputError(f"{path}: cannot read the motion, since {error}. {_AGAIN}") from error
    head = stored.header
    return Motion(head.title, stored.times, stored, head.speed, head.azimuth, head.elevation)


def _arrays(data: bytes) -> dict[str, NDArray[Any]]:
    if not data.startswith(b"PK"):
        raise InputError(f"this is no {NAME}" if data else "the file is empty")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: f"{name}.npy" for name in ARRAYS}
            _check_unpacked(sum(member.file_size for member in archive.infolist()))
            return {
                name: np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for name, member in members.items()
                if member in archive.namelist()
            }
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and numpy raise whatever damage leads them to.
        raise InputError(f"the file is damaged or cut off ({str(error)[:120]})") from error


def _check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"unpacked, it is over the limit of {MAX_UNPACKED_BYTES / 2**20:g} MiB")
