"""Frames into a file, which appears whole or not at all."""

import io
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from hrc_cell.errors import HrcError, InputError
from hrc_cell.files import check_outputs, write_atomic
from hrc_cell.recording.film.stage import Camera, Frame, Stage
from hrc_cell.vision.images import Rgb

FPS = 25.0
MAX_FRAMES, MAX_FPS = 3001, 50.0
MAX_GIF_PIXELS = 400_000_000
"""In all its frames, which Pillow holds in memory."""
SIDES = 64, 2160
_SIZE, _GIF_SIZE = (800, 600), (480, 360)
_CAMERA = Camera()


def frame_rows(times: ArrayLike, fps: float = FPS) -> NDArray[np.int64]:
    """For each frame of a film in real time, the row of rising `times` that is nearest to it."""
    at = np.asarray(times, float)
    _check_length(count := math.floor((at[-1] - at[0]) * fps + 1e-6) + 1, fps)
    rows = np.interp(at[0] + np.arange(count) / fps, at, np.arange(len(at)))
    return np.asarray(np.rint(rows), np.int64)


def check_film(path: Path, duration: float = 0.0, fps: float = FPS) -> None:
    """Refuse, before any work, a film of so many seconds that `write_film` would refuse."""
    _checked_size(path, math.floor(duration * fps + 1e-6) + 1, fps, None)


def render(
    frame: Frame,
    *,
    camera: Camera = _CAMERA,
    floor: float | None = 0.0,
    size: tuple[int, int] = _SIZE,
) -> Rgb:
    """One picture; `size` is its width and height."""
    _check_sides(size)
    return Stage([frame], camera, floor, size).draw(frame)


def write_still(
    path: Path,
    frame: Frame,
    *,
    camera: Camera = _CAMERA,
    floor: float | None = 0.0,
    size: tuple[int, int] = _SIZE,
) -> None:
    """One picture, as a PNG."""
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a still is a PNG picture. Give a name that ends in .png.")
    data = io.BytesIO()
    Image.fromarray(render(frame, camera=camera, floor=floor, size=size)).save(data, "PNG")
    write_atomic(path, data.getvalue())


def write_film(
    path: Path,
    frames: Sequence[Frame],
    *,
    fps: float = FPS,
    camera: Camera = _CAMERA,
    floor: float | None = 0.0,
    size: tuple[int, int] | None = None,
    progress: Callable[[float], None] | None = None,
) -> None:
    """An .mp4 (MPEG-4 part 2, 800 x 600) or a .gif (480 x 360). Browsers play only the GIF.

    `progress` is told the share that is done.
    """
    size = _checked_size(path, len(frames), fps, size)
    stage = Stage(frames, camera, floor, size)

    def pictures() -> Iterator[Rgb]:
        for index, frame in enumerate(frames, 1):
            yield stage.draw(frame)
            if progress:
                progress(index / len(frames))

    if _is_gif(path):
        samples = [stage.draw(frame) for frame in frames[:: math.ceil(len(frames) / 6)]]
        write_atomic(path, _gif(pictures(), [*samples, stage.draw(frames[-1])], len(frames), fps))
    else:
        write_atomic(path, _mp4(pictures(), size, len(frames), fps))


def _is_gif(path: Path) -> bool:
    return path.suffix.lower() == ".gif"


def _checked_size(
    path: Path, count: int, fps: float, size: tuple[int, int] | None
) -> tuple[int, int]:
    if path.suffix.lower() not in {".mp4", ".gif"}:
        raise InputError(f"{path}: a film is MP4 or GIF. Give a name that ends in .mp4 or .gif.")
    _check_length(count, fps)
    width, height = size or (_GIF_SIZE if _is_gif(path) else _SIZE)
    _check_sides((width, height))
    if _is_gif(path) and count * width * height > MAX_GIF_PIXELS:
        most = MAX_GIF_PIXELS // (width * height)
        raise InputError(
            f"{path}: a GIF of this size holds {most} frames, or {most / fps:.0f} s. "
            "Make it shorter, or an .mp4."
        )
    check_outputs([path])
    return (width, height) if _is_gif(path) else (width // 2 * 2, height // 2 * 2)


def _check_length(count: int, fps: float) -> None:
    if not 1 <= fps <= MAX_FPS:
        raise InputError(f"a film has 1 to {MAX_FPS:g} frames a second, not {fps:g}.")
    if count < 1:
        raise InputError("there is nothing to film: it has no frame.")
    if count > MAX_FRAMES:
        raise InputError(
            f"a film of {(count - 1) / fps:g} s is over the limit of "
            f"{(MAX_FRAMES - 1) / fps:g} s. Film a shorter run."
        )


def _check_sides(size: tuple[int, int]) -> None:
    if not SIDES[0] <= min(size) <= max(size) <= SIDES[1]:
        raise InputError(f"a picture's sides are {SIDES[0]} to {SIDES[1]} pixels, not {size}.")


def _gif(pictures: Iterator[Rgb], samples: list[Rgb], count: int, fps: float) -> bytes:
    """One palette, so that nothing flickers and only what moves is stored again."""
    greys = np.arange(160, 256, 4).repeat(3).tolist()  # For the floor, which fades slowly.
    room = 255 - len(greys) // 3
    palette = Image.fromarray(np.vstack(samples)).quantize(room, Image.Quantize.MAXCOVERAGE)
    palette.putpalette(greys + (palette.getpalette() or [])[: 3 * room])
    images = (
        Image.fromarray(rgb).quantize(palette=palette, dither=Image.Dither.NONE) for rgb in pictures
    )
    # A GIF counts in hundredths of a second, so the rounding must not add up.
    durations = (10 * np.diff(np.rint(np.arange(count + 1) * 100 / fps))).tolist()
    data = io.BytesIO()
    next(images).save(
        data,
        "GIF",
        save_all=True,
        append_images=images,
        duration=durations if count > 1 else durations[0],
        loop=0,
        optimize=False,
    )
    return data.getvalue()


def _mp4(pictures: Iterator[Rgb], size: tuple[int, int], count: int, fps: float) -> bytes:
    """OpenCV writes only to a file, and tells of no failure, so the file is opened again."""
    with tempfile.TemporaryDirectory(prefix="hrc-film-") as folder:
        scratch = Path(folder, "film.mp4")
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(str(scratch), cv2.CAP_FFMPEG, codec, fps, size)
        if not writer.isOpened():
            raise HrcError("this build of OpenCV cannot write an MP4. Ask for a .gif.")
        try:
            for rgb in pictures:
                writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        finally:
            writer.release()
        reader = cv2.VideoCapture(str(scratch), cv2.CAP_FFMPEG)
        written = reader.get(cv2.CAP_PROP_FRAME_COUNT)
        reader.release()
        if written != count:
            raise HrcError(f"the film could not be made in {scratch.parents[1]}. Make room there.")
        return scratch.read_bytes()
