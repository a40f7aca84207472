"""A picture as an ideal pinhole would have taken it, and where its pixels are in the world."""

from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.images import Box, Intrinsics, Picture, Rgb

Mask = NDArray[np.bool_]
Floats = NDArray[Any]
Window = tuple[slice, slice]
_NOISE_LAG = 6
"""Pixels over which a stereo camera's errors are no longer alike."""


class Scene:
    """Pixel (0, 0) is the centre of the top left pixel. `depth` is NaN where there is none."""

    def __init__(self, rgb: Rgb, depth: Floats, matrix: Array, world_T_camera: Array) -> None:
        self.rgb, self.depth, self.matrix = rgb, depth, matrix
        self.world_T_camera, self.eye = world_T_camera, world_T_camera[:3, 3]
        self.projection: Array = matrix @ inverse(world_T_camera)[:3]
        self._to_rays = world_T_camera[:3, :3] @ np.linalg.inv(matrix)
        self.whole: Window = slice(0, depth.shape[0]), slice(0, depth.shape[1])
        self.finest = 0.0012
        """m. No smaller step counts as one, however smooth the depth is."""

    def along(self, direction: Floats, window: Window) -> Floats:
        """How far each pixel's ray goes in a direction of the world, for 1 m of depth."""
        a, b, c = (direction @ self._to_rays).astype(np.float32)
        rows, columns = (np.arange(s.start, s.stop, dtype=np.float32) for s in window)
        return np.asarray(a * columns + (b * rows + c)[:, None])

    def points(self, world_T_frame: Array, window: Window, depth: Floats | None = None) -> Floats:
        """The x, y and z of each pixel in a frame, as three images."""
        depth = self.depth[window] if depth is None else depth
        axes, eye = world_T_frame[:3, :3].T, self.eye - world_T_frame[:3, 3]
        return np.array([self.along(axis, window) * depth + float(axis @ eye) for axis in axes])

    def depth_of_plane(self, point: Floats, normal: Floats, window: Window) -> Floats:
        """What each pixel would measure of it: NaN where it is not ahead."""
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = float(normal @ (point - self.eye)) / self.along(normal, window)
        return np.where((depth > 0) & (depth < 100), depth, np.float32("nan"))

    def pixels(self, points: Floats) -> Array:
        """Column and row of each point of the world."""
        seen = points @ self.projection[:, :3].T + self.projection[:, 3]
        return np.asarray(seen[..., :2] / np.maximum(seen[..., 2:], 1e-3))

    def window(self, box: Box, border: float) -> Window:
        """Round a box, within the image."""
        x0, y0, x1, y1 = box.box
        rows, columns = self.depth.shape
        return (
            slice(max(int(y0 - border), 0), min(int(y1 + border) + 1, rows)),
            slice(max(int(x0 - border), 0), min(int(x1 + border) + 1, columns)),
        )

    @cached_property
    def heights(self) -> Floats:
        """The world z of each pixel."""
        rise = self.along(np.array([0, 0, 1.0]), self.whole)
        return np.asarray(rise * self.depth + float(self.eye[2]))

    def tolerance(self, window: Window) -> float:
        """Three standard deviations of the depth there, from the smoothest quarter of it."""
        depth, n = self.depth[window][::2], _NOISE_LAG
        bends = np.abs(depth[:, : -2 * n] - 2 * depth[:, n:-n] + depth[:, 2 * n :])
        bends = bends[np.isfinite(bends)]
        # Depth in whole millimetres bends by whole ones, so a quantile would jump.
        quarter = np.sort(bends)[: len(bends) // 2].mean() if len(bends) > 20 else 0.0
        return float(np.clip(3 * quarter / (0.325 * 6**0.5), self.finest, 0.008))


def grown(mask: Mask, pixels: int) -> Mask:
    """Larger by so many pixels all round, or smaller if that is negative."""
    kernel = np.ones((2 * abs(pixels) + 1,) * 2, np.uint8)
    return np.asarray((cv2.dilate if pixels > 0 else cv2.erode)(mask.view(np.uint8), kernel) > 0)


def straightened(picture: Picture, boxes: list[Box]) -> tuple[Rgb, Floats, list[Box]]:
    """Colour, depth and boxes without the lens's distortion, for the same camera matrix."""
    lens, rgb = picture.intrinsics, picture.rgb
    depth = np.full(rgb.shape[:2], np.nan, np.float32)
    if picture.depth is not None:
        np.copyto(depth, picture.depth, where=np.isfinite(picture.depth) & (picture.depth > 0))
    if not lens.distortion.any():
        return rgb, depth, boxes
    maps = _maps(lens.width, lens.height, tuple(lens.matrix.flat), tuple(lens.distortion.flat))
    return (
        np.asarray(cv2.remap(rgb, *maps, cv2.INTER_LINEAR), np.uint8),
        cv2.remap(depth, *maps, cv2.INTER_NEAREST, borderValue=(np.nan,)),
        [_straight(box, lens) for box in boxes],
    )


@lru_cache(maxsize=1)
def _maps(
    width: int, height: int, matrix: tuple[float, ...], distortion: tuple[float, ...]
) -> tuple[Floats, Floats]:
    k, size = np.reshape(matrix, (3, 3)), (width, height)
    return cv2.initUndistortRectifyMap(k, np.array(distortion), np.eye(3), k, size, cv2.CV_32FC1)


def _straight(box: Box, lens: Intrinsics) -> Box:
    x0, y0, x1, y1 = np.subtract(box.box, 0.5)
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    sides = np.array([[[x0, y], [x, y0], [x1, y], [x, y1]]])
    at = cv2.undistortPoints(sides, lens.matrix, lens.distortion, P=lens.matrix).reshape(4, 2)
    x0, y0, x1, y1 = (np.clip(np.nan_to_num(at), -1e4, 1e4) + 0.5)[range(4), [0, 1, 0, 1]].tolist()
    return box._replace(box=(x0, y0, x1, y1))
