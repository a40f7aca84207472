"""The hand's CSV files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand.anatomy import FINGERS, JOINTS
from hrc_cell.mechanisms.hand.postures import LAYOUTS, layout_of, whole_postures
from hrc_cell.robot.frames import Array, from_quaternion, quaternion_xyzw
from hrc_cell.tabular import Columns, columns_in, read_cells, read_numbers, write_numbers

MOST_ROWS = 100_000
TIME = "t_s"
POSE = ("x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")
TORQUES = tuple(f"{joint}_nm" for joint in JOINTS)
FORCES = tuple(f"{finger}_f{axis}_n" for finger in FINGERS for axis in "xyz")
_TIME = {TIME: ("t", "time", "time_s")}
_LABEL, _SIMULATED = {"gesture": ("label",)}, {"simulated": ()}
_NO = {"", "0", "0.0", "0,0", "false", "no"}
_UNIT_QUATERNION = 0.01


class Table(NamedTuple):
    """`times` is None if the file has none."""

    times: Array | None
    values: Array


def read_columns(path: Path, columns: Columns, what: str) -> Table:
    """With the times, if it has them."""
    timed = TIME in columns_in(path, {**_TIME, **columns}, what)
    rows = read_numbers(path, {**columns, **_TIME} if timed else columns, what)
    if len(rows) > MOST_ROWS:
        raise InputError(f"{path}: the {what} has over {MOST_ROWS} rows. Split it.")
    if np.abs(rows).max() > 1e12:
        raise InputError(f"{path}: the {what} has a value above 1e12. Give SI units.")
    return Table(rows[:, -1] if timed else None, rows[:, : len(columns)])


def write_columns(path: Path, times: Array | None, names: Sequence[str], values: Array) -> None:
    """The times come first, if there are any."""
    if times is not None:
        names, values = [TIME, *names], np.column_stack([times, values])
    write_numbers(path, names, values)


def read_postures(path: Path) -> tuple[Table, int]:
    """Rows of 24 joints, and the number of the descriptor that they are made from, or 0."""
    known = {name: [f"{name}_rad"] for name in JOINTS}
    known |= {f"{name}_deg": [] for name in JOINTS}
    found = columns_in(path, known, "table of postures")
    headings = {name.removesuffix("_deg"): name for name in reversed(found)}
    try:
        layout = layout_of(headings)
    except InputError as error:
        raise InputError(f"{path}: of its columns, {error}") from None
    columns = {headings[name]: known[headings[name]] for name in LAYOUTS[layout]}
    times, rows = read_columns(path, columns, "table of postures")
    rows = np.where([name.endswith("_deg") for name in columns], np.radians(rows), rows)
    try:
        return Table(times, whole_postures(rows, layout)), layout
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def rising_times(path: Path, table: Table) -> Array:
    """Counted from the first. A single row needs none."""
    if table.times is None:
        if len(table.values) > 1:
            raise InputError(f"{path}: a motion needs its times. Add the column {TIME}.")
        return np.zeros(1)
    for row in np.flatnonzero(np.diff(table.times) < 1e-7)[:1].tolist():
        raise InputError(
            f"{path}: {TIME} goes from {table.times[row]:g} to {table.times[row + 1]:g} after "
            f"sample {row + 1}. The times must rise."
        )
    return np.asarray(table.times - table.times[0])


def read_labels(path: Path) -> tuple[list[str], bool]:
    """Each row's gesture, if it has that column, and whether a row says that it is simulated."""
    optional = {**_LABEL, **_SIMULATED}
    found = columns_in(path, {**optional, "thumb_ip": ("thumb_ip_rad", "thumb_ip_deg")}, "table")
    if not (columns := {name: optional[name] for name in found if name in optional}):
        return [], False
    columns["thumb_ip"] = ("thumb_ip_rad", "thumb_ip_deg")  # So that no title is taken for them.
    rows = read_cells(path, [columns], "table of postures")
    simulated = any(row.get("simulated", "").casefold() not in _NO for _, row in rows)
    for line in [line for line, row in rows if row.get("gesture") == ""][:1]:
        raise InputError(f"{path}:{line}: this row has no gesture. Name it, or remove it.")
    return [row["gesture"] for _, row in rows if "gesture" in row], simulated


def pose_columns(names: Sequence[str]) -> list[str]:
    """Seven for each."""
    return [f"{name}_{part}" for name in names for part in POSE]


def pose_rows(poses: Array) -> Array:
    """For rows of several transforms."""
    parts = [[*pose[:3, 3], *quaternion_xyzw(pose)] for pose in poses.reshape(-1, 4, 4)]
    return np.reshape(parts, (len(poses), -1))


def read_tips(path: Path) -> tuple[list[str], Table]:
    """The fingers that the file has, and rows of their `palm_T_tip`."""
    what = "table of fingertip poses"
    known = {name: [name.removesuffix("_m")] for name in pose_columns(FINGERS)}
    found = {name.partition("_")[0] for name in columns_in(path, known, what)}
    fingers = [finger for finger in FINGERS if finger in found] or ["index"]
    times, rows = read_columns(path, {name: known[name] for name in pose_columns(fingers)}, what)
    rows = rows.reshape(len(rows), -1, len(POSE))
    lengths = np.linalg.norm(rows[..., 3:], axis=2)
    for row, finger in np.argwhere(np.abs(lengths - 1) > _UNIT_QUATERNION)[:1].tolist():
        raise InputError(
            f"{path}: in pose {row + 1}, the quaternion of the {fingers[finger]} has the length "
            f"{lengths[row, finger]:.3g}. Give one of length 1."
        )
    poses = [[from_quaternion(one[:3], one[3:]) for one in row] for row in rows]
    return fingers, Table(times, np.array(poses))
