"""Decoding photos: upright, without alpha, and within limits on bytes and pixels."""

import io
import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from hrc_cell.errors import InputError
from hrc_cell.files import read_bytes

MAX_BYTES = 200 * 2**20
MAX_PIXELS = 65_000_000
MAX_SENT_BYTES = 64 * 2**20
"""Of a photo that goes to a running cell in one message."""
MIN_SIDE = 16
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM")
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error)


def read_photo(path: Path | str) -> NDArray[Any]:
    """The photo in a file; see `decode_photo`."""
    return decode_photo(read_bytes(Path(path), MAX_BYTES, "photo"), str(path))


def decode_photo(data: bytes, name: str) -> NDArray[Any]:
    """A grey (H, W) or RGB (H, W, 3) array, turned as its EXIF tag says; `name` is for errors.

    Grey photos of more than 8 bits keep their depth. Raises InputError for a damaged, oversized or
    unknown file.
    """
    if len(data) > MAX_BYTES:
        raise InputError(f"{name}: the photo is larger than the limit of {MAX_BYTES >> 20} MiB.")
    too_large = f"{name}: the photo has more than {MAX_PIXELS // 10**6} megapixels. Scale it down."
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's remarks on size and on odd metadata
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError(too_large)
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            pixels = _pixels(image)
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{name}: this is not a JPEG, PNG, TIFF, BMP, WebP or PNM picture, or its start is "
            "damaged. Save the photo as JPEG or PNG."
        ) from error
    except _DECODER_ERRORS as error:
        raise InputError(f"{name}: the photo is damaged ({error}). Copy it again.") from error
    if min(pixels.shape[:2]) < MIN_SIDE:
        raise InputError(
            f"{name}: the photo is only {image.width} x {image.height} pixels. "
            f"Give one with at least {MIN_SIDE} each way."
        )
    return pixels


def _pixels(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I;16"):
        return np.asarray(image).astype(np.uint16)
    if image.mode in ("I", "F"):
        return np.asarray(image, dtype=np.float32)
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def _flatten(image: Image.Image) -> Image.Image:
    """Fill what is transparent: with the board's colour, or behind a cut-out with its opposite."""
    step = max(1, max(image.size) // 1000)
    size = (max(1, image.width // step), max(1, image.height // step))
    sample = np.asarray(image.resize(size, Image.Resampling.NEAREST)).reshape(-1, 4)
    opaque = sample[sample[:, 3] > 127, :3]
    if len(opaque) > len(sample) / 3:
        fill = tuple(int(level) for level in np.median(opaque, axis=0))
    else:
        fill = (255, 255, 255) if len(opaque) and opaque.mean() < 128 else (0, 0, 0)
    board = Image.new("RGB", image.size, fill)
    board.paste(image, mask=image)
    return board
