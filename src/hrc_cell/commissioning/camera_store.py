"""Puts the results of a camera's calibration into the cell file."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

import numpy as np
import yaml

from hrc_cell.cell.load import Cell
from hrc_cell.commissioning.editing import set_value, set_values
from hrc_cell.files import write_atomic
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.calibration.poses import angles


def store(path: Path, cell: Cell, values: Mapping[str, object]) -> None:
    """Set these keys of the cell's camera, wherever that is, all or none."""
    carried = (
        ("arms", a, "tools", t, "camera")
        for a, arm in enumerate(cell.settings.arms)
        for t, tool in enumerate(arm.tools)
        if tool.camera
    )
    set_values(path, next(carried, ("camera",)), values)


def store_plane(path: Path, cell: Cell, plane: Mapping[str, object]) -> None:
    """In a new file beside the cell file, whose `vision.plane` then names it."""
    names = (path.with_name(f"{path.stem}_plane_{number}.yaml") for number in count(1))
    file = next(name for name in names if not name.exists())
    write_atomic(file, yaml.safe_dump(plane, sort_keys=False, default_flow_style=None).encode())
    if (vision := cell.settings.vision) and vision.table_height is not None:
        set_values(path, ("vision",), {"plane": file.name, "table_height": None})
    else:
        set_value(path, ("vision", "plane"), file.name)


def change(cell: Cell, pose: Array) -> tuple[float, float]:
    """The m and rad from the cell file's camera to this pose."""
    moved = inverse(cell.require_camera().pose.matrix) @ pose
    return float(np.linalg.norm(moved[:3, 3])), float(angles(moved))
