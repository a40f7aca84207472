"""A camera's intrinsics, from the cell file."""

import math

import numpy as np

from hrc_cell.cell.cameras import Camera, Lens
from hrc_cell.vision.images import Intrinsics


def from_lens(lens: Lens) -> Intrinsics:
    """The same numbers, as OpenCV takes them."""
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1.0]])
    return Intrinsics(lens.width, lens.height, matrix, np.array(lens.distortion or [0.0] * 5))


def declared(camera: Camera) -> Intrinsics:
    """The calibrated ones, or else a pinhole's with the camera's size and field of view."""
    if camera.intrinsics:
        return from_lens(camera.intrinsics)
    focal = camera.height / 2 / math.tan(camera.field_of_view / 2)
    centre_x, centre_y = (camera.width - 1) / 2, (camera.height - 1) / 2
    matrix = np.array([[focal, 0, centre_x], [0, focal, centre_y], [0, 0, 1.0]])
    return Intrinsics(camera.width, camera.height, matrix)
