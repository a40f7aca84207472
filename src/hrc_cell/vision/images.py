"""What a camera sees, and the boxes that a detector draws on it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array

Rgb = NDArray[np.uint8]
"""Rows, columns, and red, green and blue."""


@dataclass(frozen=True, eq=False)
class Intrinsics:
    """As in sensor_msgs/CameraInfo: (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    """In OpenCV's order."""

    @property
    def known(self) -> bool:
        """False for a camera that nobody has calibrated, whose matrix is all zeros."""
        return bool(self.matrix[0, 0] > 0)


@dataclass(frozen=True, eq=False)
class Picture:
    """Colour and depth of one moment, pixel for pixel."""

    rgb: Rgb
    depth: NDArray[np.float32] | None
    """m along the optical axis, and NaN where there is none."""
    intrinsics: Intrinsics
    stamp: float = 0.0
    frame: str = ""
    """The optical frame: x right, y down, z forward."""

    def points(self) -> Array:
        """Where each pixel with a depth is in that frame, as rows of x, y and z."""
        import cv2

        if not self.intrinsics.known:
            raise InputError("the camera is not calibrated. Run 'hrc calibrate intrinsics'")
        if self.depth is None or not (seen := np.isfinite(self.depth)).any():
            return np.zeros((0, 3))
        pixels, lens = np.argwhere(seen)[:, None, ::-1].astype(float), self.intrinsics
        rays = cv2.undistortPoints(pixels, lens.matrix, lens.distortion).reshape(-1, 2)
        return np.asarray(
            np.column_stack([rays, np.ones(len(rays))]) * self.depth[seen, None], float
        )


class Box(NamedTuple):
    """Something that a detector has found, or a label."""

    label: str
    score: float
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in pixels, from the top left corner of the image."""
