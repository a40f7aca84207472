"""Puts the results of a camera's calibration into the cell file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.commissioning.editing import set_values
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


def change(cell: Cell, pose: Array) -> tuple[float, float]:
    """The m and rad from the cell file's camera to this pose."""
    moved = inverse(cell.require_camera().pose.matrix) @ pose
    return float(np.linalg.norm(moved[:3, 3])), float(angles(moved))
