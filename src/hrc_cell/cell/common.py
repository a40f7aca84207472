"""Types that several groups of the cell file share."""

from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, ValidationInfo

from hrc_cell.cell import polygons
from hrc_cell.files import home_expanded, real_path
from hrc_cell.robot.frames import transform
from hrc_cell.settings import Number, Settings, setting

NAME = r"^[A-Za-z](_?[A-Za-z0-9]){0,40}$"
"""Names become parts of topics and frames, so they keep to what ROS allows there."""
TOPIC = r"^/?[A-Za-z](_?[A-Za-z0-9])*(/[A-Za-z](_?[A-Za-z0-9])*)*$"

Coordinate = Annotated[Number, Field(ge=-100, le=100)]
Extent = Annotated[Number, Field(gt=0, le=100)]
Angle = Annotated[Number, Field(ge=-6.3, le=6.3)]
Share = Annotated[Number, Field(ge=0, le=1)]
Point = tuple[Coordinate, Coordinate]


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    """Make a path absolute, counting from the folder of the cell file."""
    folder: Path = (info.context or {}).get("folder", Path())
    return real_path(folder / home_expanded(path))


def _is_simple(corners: list[Point]) -> list[Point]:
    start, end = polygons.edges(corners)
    if (start == end).all(axis=1).any():
        raise ValueError("a corner is repeated; give each once, and do not close the outline")
    if polygons.segments_cross(start, end, start, end).any():
        raise ValueError("the outline crosses itself; give the corners in order round it")
    if abs(polygons.signed_area(corners)) < 1e-4:
        raise ValueError("the corners enclose no area")
    return corners


def _is_convex(corners: list[Point]) -> list[Point]:
    if not polygons.is_convex(corners):
        raise ValueError("the outline must be convex")
    return corners


FilePath = Annotated[Path, AfterValidator(beside_the_file)]
Polygon = Annotated[list[Point], Field(min_length=3, max_length=200), AfterValidator(_is_simple)]
ConvexPolygon = Annotated[Polygon, AfterValidator(_is_convex)]


class Pose(Settings):
    """Where one frame is in another, as in a URDF."""

    xyz: tuple[Coordinate, Coordinate, Coordinate] = setting((0, 0, 0), unit="m", doc="Position.")
    rpy: tuple[Angle, Angle, Angle] = setting(
        (0, 0, 0), unit="rad", doc="Roll, pitch and yaw about fixed axes."
    )

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 4x4 transform parent_T_this."""
        return transform(self.xyz, self.rpy)
