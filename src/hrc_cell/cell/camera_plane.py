"""The map from a camera's pixels to one plane, as `hrc calibrate plane` stores it."""

from typing import Literal

from hrc_cell.cell.common import Pose
from hrc_cell.settings import Count, Number, Settings, setting

_Row = tuple[Number, Number, Number]


class PlaneMap(Settings):
    """It needs neither depth, intrinsics nor the camera's pose."""

    version: Literal[1] = setting(doc="The version of this form.")
    pose: Pose = setting(doc="The plane in the world. Its z axis points to the camera's side.")
    flange: Pose | None = setting(
        None, doc="For a camera on a flange: that flange in the world, where the map holds."
    )
    size: tuple[Count, Count] = setting(unit="px", doc="The images' width and height.")
    matrix: tuple[_Row, _Row, _Row] = setting(doc="From undistorted pixels to its x and y in m.")
    distortion: tuple[Number, Number] = setting((0, 0), doc="Radial terms, 1 in the corners.")
    covered: list[tuple[Number, Number]] = setting(
        unit="px", min_length=3, max_length=200, doc="The outline of the measured points."
    )
    error: Number | None = setting(
        None, unit="m", ge=0, doc="The largest held-out error. Four points give none."
    )
