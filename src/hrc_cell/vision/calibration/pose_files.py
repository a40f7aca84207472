"""Users' tables of poses."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.tabular import Columns, read_table
from hrc_cell.vision.calibration.poses import from_rows
from hrc_cell.vision.calibration.streams import Stream

_FURTHEST = 20.0
"""m of a usual position."""
_ROS = ("", "pose.", "field.pose.", "transform.", "field.transform.")
_TIME: Columns = {
    "t": [
        "seconds",
        *(
            name + unit
            for name in ("t", "time", "stamp", "timestamp")
            for unit in ("", "_s", "_sec", "_ms", "_us", "_ns")
        ),
    ]
}
_TURN: Columns = {
    f"q{a}": [
        f"quat_{a}",
        *(f"{p}{word}.{a}" for p in _ROS for word in ("orientation", "rotation")),
    ]
    for a in "xyzw"
}
_PLACE: Columns = {
    a: [
        *(f"{p}{a}{unit}" for p in ("", "t", "p", "pos_") for unit in ("", "_m")),
        *(f"{p}{word}.{a}" for p in _ROS for word in ("position", "translation")),
    ]
    for a in "xyz"
}
POSE: Columns = {**_PLACE, **_TURN}
_IN_MM: Columns = {**{f"{a}_mm": () for a in "xyz"}, **_TURN}


def read_stream(path: Path) -> Stream:
    """Rows of t, x, y, z, qx, qy, qz and qw, in s and m. Without t, they are separate poses."""
    layouts = [{**_TIME, **POSE}, POSE, {**_TIME, **_IN_MM}, _IN_MM]
    layout, rows = read_table(path, layouts, "table of poses")
    if "x_mm" in layout:
        rows[:, -7:-4] /= 1e3
    poses = checked_poses(rows[:, -7:], path)
    if "t" not in layout or not np.ptp(rows[:, 0]):
        return Stream(poses)
    times, order = np.unique(rows[:, 0], return_index=True)
    with suppress(StopIteration):  # Since 1970, in ms, µs or ns.
        times = times / next(unit for unit in (1e3, 1e6, 1e9) if 1e9 < times[0] / unit < 5e9)
    if len(times) < len(rows) / 4:
        raise InputError(
            f"{path}: {len(rows)} rows share {len(times)} times. A spreadsheet may have rounded "
            "them: save them with three decimals or more."
        )
    return Stream(poses[order], times)


def checked_poses(rows: Array, source: Path) -> Array:
    """From rows of positions in m and unit quaternions."""
    rows = rows.clip(-1e9, 1e9)
    lengths = np.linalg.norm(rows[:, 3:], axis=1)
    if (wrong := np.abs(lengths - 1) > 0.02).any():
        raise InputError(
            f"{source}: the quaternion of pose {wrong.argmax() + 1} has the length "
            f"{lengths[wrong][0]:.3g}, and not 1. The columns are t, x, y, z, qx, qy, qz, qw. "
            "Remove the rows in which the target was not seen."
        )
    if (usual := float(np.median(np.linalg.norm(rows[:, :3], axis=1)))) > _FURTHEST:
        raise InputError(
            f"{source}: positions such as {usual:.0f} are too far for a cell. Give metres, or head "
            "millimetres with x_mm, y_mm and z_mm."
        )
    return from_rows(rows)
