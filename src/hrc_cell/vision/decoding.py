"""Checked pictures from what a camera's driver sends. Errors name the topic and the fix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.cameras import DISTORTION_COUNTS, LARGEST_SIDE, Lens
from hrc_cell.errors import InputError
from hrc_cell.vision import optics
from hrc_cell.vision.images import Intrinsics, Picture, Rgb

SAME_MOMENT = 0.015
"""s by which the stamps of one picture may differ: under half a frame at 30 Hz."""
_PLAUSIBLE = (0.03, 15.0)
"""m, for the median of a depth image."""
_COLOURS = {
    "rgb8": ("u1", 3, [0, 1, 2]),
    "bgr8": ("u1", 3, [2, 1, 0]),
    "rgba8": ("u1", 4, [0, 1, 2]),
    "bgra8": ("u1", 4, [2, 1, 0]),
    "mono8": ("u1", 1, [0, 0, 0]),
    "rgb16": ("u2", 3, [0, 1, 2]),
    "bgr16": ("u2", 3, [2, 1, 0]),
    "mono16": ("u2", 1, [0, 0, 0]),
}
_DEPTHS = {"16UC1": ("u2", 1000), "mono16": ("u2", 1000), "32FC1": ("f4", 1)}
"""The type of a pixel, and its value for 1 m."""
_MODELS = ("plumb_bob", "rational_polynomial")


class RawImage(NamedTuple):
    """As in sensor_msgs/Image."""

    topic: str
    stamp: float
    frame: str
    width: int
    height: int
    encoding: str
    big_endian: bool
    step: int
    data: bytes | memoryview


class RawInfo(NamedTuple):
    """As in sensor_msgs/CameraInfo."""

    topic: str
    stamp: float
    frame: str
    width: int
    height: int
    k: Sequence[float]
    d: Sequence[float] = ()
    model: str = "plumb_bob"
    cropped: bool = False
    """Whether it states binning, or a region of interest that is not the whole image."""


def picture_of(
    colour: RawImage,
    depth: RawImage | None,
    info: RawInfo | Lens,
    *,
    needs_intrinsics: bool = True,
) -> Picture:
    """`info` is the device's, or else the cell file's intrinsics. Raises `InputError`."""
    if colour.stamp <= 0:
        raise InputError(f"{colour.topic} has no stamp. Its driver must say when it took a picture")
    if isinstance(info, Lens):
        _require_size(colour, info, "the cell file's 'intrinsics'", "Set the driver to their size")
        intrinsics = optics.from_lens(info)
    else:
        _require_alike(colour, info, "Give the topic of the colour image's own camera info")
        intrinsics = intrinsics_of(info._replace(width=colour.width, height=colour.height))
        if needs_intrinsics and not intrinsics.known:
            raise InputError(
                f"{info.topic} is all zeros, so the camera is not calibrated. Run "
                "'hrc calibrate intrinsics'"
            )
    if depth:
        _require_alike(colour, depth, "Have the driver align depth to colour, and give that topic")
    metres = depth_of(depth) if depth else None
    return Picture(rgb_of(colour), metres, intrinsics, colour.stamp, colour.frame)


def rgb_of(image: RawImage) -> Rgb:
    """Grey comes as three equal channels."""
    if image.encoding not in _COLOURS:
        raise _unknown_encoding(image, list(_COLOURS))
    kind, channels, order = _COLOURS[image.encoding]
    pixels = _pixels(image, kind, channels)[..., order]
    return np.ascontiguousarray(pixels >> 8 if kind == "u2" else pixels, np.uint8)


def depth_of(image: RawImage) -> NDArray[np.float32]:
    """In m, and NaN for none. REP 118 has integers in mm, and floats in m."""
    if image.encoding not in _DEPTHS:
        raise _unknown_encoding(image, list(_DEPTHS))
    kind, metre = _DEPTHS[image.encoding]
    raw = _pixels(image, kind, 1)[..., 0]
    valid = (raw > 0) & (raw < (np.inf if kind == "f4" else np.iinfo(np.uint16).max))
    depth = np.where(valid, raw, np.nan).astype(np.float32) / np.float32(metre)
    if valid.any():
        usual = float(np.median(depth[valid][::7]))
        if not _PLAUSIBLE[0] <= usual <= _PLAUSIBLE[1]:
            raise InputError(
                f"{image.topic} puts the scene {usual:.3g} m away, and {_PLAUSIBLE[0]:g} to "
                f"{_PLAUSIBLE[1]:g} m is plausible. Have its driver send 32FC1 in metres or 16UC1 "
                "in millimetres"
            )
    return depth


def intrinsics_of(info: RawInfo) -> Intrinsics:
    """An uncalibrated camera states zeros, and so gives ones that are not `known`."""
    matrix, distortion = np.array(info.k, float).reshape(3, 3), np.array(info.d, float)
    if not matrix.any():
        return Intrinsics(info.width, info.height, matrix)
    (fx, _, cx), (_, fy, cy), last = matrix.tolist()
    fits = fx > 0 and fy > 0 and 0 < cx < info.width and 0 < cy < info.height
    if not (fits and last == [0, 0, 1] and np.isfinite([*info.k, *info.d]).all()):
        raise InputError(
            f"{info.topic} has intrinsics that fit no image of {info.width} x {info.height}. "
            "Calibrate the camera at this size"
        )
    if info.cropped:
        raise InputError(
            f"{info.topic} states binning or a region of interest. Turn those off, or give the "
            "camera calibrated 'intrinsics' in the cell file"
        )
    if not distortion.any():
        return Intrinsics(info.width, info.height, matrix)
    if info.model not in _MODELS or len(distortion) not in DISTORTION_COUNTS:
        raise InputError(
            f"{info.topic} has the lens model {info.model[:40]!r} with {len(distortion)} "
            f"coefficients. Calibrate it as {' or '.join(_MODELS)}"
        )
    return Intrinsics(info.width, info.height, matrix, distortion)


def same_moment(colour: RawImage, other: RawImage | RawInfo) -> bool:
    """Camera info with no stamp holds for every image."""
    timeless = isinstance(other, RawInfo) and other.stamp == 0
    return timeless or abs(other.stamp - colour.stamp) <= SAME_MOMENT


def _require_size(colour: RawImage, other: RawImage | RawInfo | Lens, name: str, fix: str) -> None:
    if (other.width, other.height) != (colour.width, colour.height):
        raise InputError(
            f"{colour.topic} has {colour.width} x {colour.height} pixels, and {name} "
            f"{other.width} x {other.height}. {fix}"
        )


def _require_alike(colour: RawImage, other: RawImage | RawInfo, fix: str) -> None:
    blank = isinstance(other, RawInfo) and not (other.width or other.height or any(other.k))
    if not blank:
        _require_size(colour, other, other.topic, fix)
    if other.frame.lstrip("/") != colour.frame.lstrip("/"):
        raise InputError(
            f"{colour.topic} is in the frame {colour.frame[:80]!r}, and {other.topic} in "
            f"{other.frame[:80]!r}. {fix}"
        )
    if not same_moment(colour, other):
        raise InputError(
            f"the stamps of {colour.topic} and {other.topic} are "
            f"{abs(other.stamp - colour.stamp):.3f} s apart. Have the driver synchronise them"
        )


def _unknown_encoding(image: RawImage, known: list[str]) -> InputError:
    return InputError(
        f"{image.topic} has the encoding {image.encoding[:40]!r}. Have its driver send one of "
        f"{', '.join(known)}"
    )


def _pixels(image: RawImage, kind: str, channels: int) -> NDArray[Any]:
    if not (0 < image.width <= LARGEST_SIDE and 0 < image.height <= LARGEST_SIDE):
        raise InputError(
            f"{image.topic} has {image.width} x {image.height} pixels. Have its driver send 1 to "
            f"{LARGEST_SIDE} a side"
        )
    dtype = np.dtype((">" if image.big_endian else "<") + kind)
    row = image.width * channels * dtype.itemsize
    if image.step < row or len(image.data) != image.step * image.height:
        raise InputError(
            f"{image.topic} has {len(image.data)} bytes in rows of {image.step}, which is not "
            f"{image.width} x {image.height} in {image.encoding}. Its driver is at fault"
        )
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)[:, :row]
    return np.ascontiguousarray(rows).view(dtype).reshape(image.height, image.width, channels)
