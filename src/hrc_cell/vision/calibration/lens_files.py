"""Intrinsics as the cell file has them, and as ROS's camera_info YAML."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import ConfigDict

from hrc_cell.cell.cameras import Lens
from hrc_cell.files import write_atomic
from hrc_cell.settings import Count, Number, Settings, load_settings, setting, validate_settings
from hrc_cell.vision.images import Intrinsics
from hrc_cell.vision.optics import from_lens


class _Lenient(Settings):
    model_config = ConfigDict(extra="ignore")


class _Matrix(_Lenient):
    data: list[Number] = setting(min_length=9, max_length=9, doc="Row by row.")


class _Coefficients(_Lenient):
    data: list[Number] = setting(doc="k1, k2, p1, p2, k3...")


class _CameraInfo(_Lenient):
    image_width: Count = setting(unit="px", doc="Of the images.")
    image_height: Count = setting(unit="px", doc="Likewise.")
    camera_matrix: _Matrix = setting(doc="With fx, fy, cx and cy.")
    distortion_model: Literal["plumb_bob", "rational_polynomial"] = setting(
        "plumb_bob", doc="OpenCV's models."
    )
    distortion_coefficients: _Coefficients = setting(doc="Of that model.")


def plain(lens: Intrinsics) -> dict[str, Any]:
    """The keys of a `Lens`."""
    (fx, _, cx), (_, fy, cy), _ = lens.matrix.round(3).tolist()
    size, distortion = {"width": lens.width, "height": lens.height}, lens.distortion.round(7) + 0.0
    return size | {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "distortion": distortion.tolist()}


def read_camera_info(path: Path) -> Intrinsics:
    """As ROS's camera_calibration writes it."""
    info = load_settings(path, _CameraInfo, "camera_info file")
    matrix, distortion = info.camera_matrix.data, info.distortion_coefficients.data
    given = Intrinsics(
        info.image_width, info.image_height, np.reshape(matrix, (3, 3)), np.array(distortion)
    )
    return from_lens(validate_settings(plain(given), Lens, str(path)))


def write_camera_info(path: Path, lens: Intrinsics) -> None:
    """For a camera driver's `camera_info_url`."""

    def matrix(values: Any) -> dict[str, Any]:
        rows, columns = values.shape
        return {"rows": rows, "cols": columns, "data": values.ravel().round(7).tolist()}

    info = {
        "image_width": lens.width,
        "image_height": lens.height,
        "camera_name": "camera",
        "camera_matrix": matrix(lens.matrix),
        "distortion_model": "plumb_bob",
        "distortion_coefficients": matrix(lens.distortion[None]),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(lens.matrix @ np.eye(3, 4)),
    }
    write_atomic(path, yaml.safe_dump(info, sort_keys=False, default_flow_style=None).encode())
