"""The three CSV formats that can be fitted."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError
from hrc_cell.identify.coupling import AXES
from hrc_cell.identify.logs import LARGEST, AtRest, JointLog
from hrc_cell.robot.frames import Array
from hrc_cell.tabular import Columns, read_numbers

_WRENCH = {
    name: [f"{spelling}{unit}" for spelling in (name, *others) for unit in ("", f" {si}")]
    for name, si, *others in (
        *((name, "N", f"force {name[1]}") for name in AXES[:3]),
        *((name, "Nm", f"torque {name[1]}", f"m{name[1]}") for name in AXES[3:]),
    )
}
_QUANTITIES = {
    "position": ("q", "rad"),
    "velocity": ("qd", "rad/s"),
    "effort": ("tau", "Nm"),
}


def read_joint_log(
    path: Path,
    joints: Sequence[str],
    wanted: Sequence[str],
    window: tuple[float, float] = (0.0, math.inf),
) -> JointLog:
    """Numbered columns count through all the robot's `joints`; `window` is in s from the start."""
    columns = {"time": ["t", "time s", "t s"]}
    for quantity, (short, unit) in _QUANTITIES.items():
        for joint in wanted:
            names = f"{joint}_{quantity}", f"{short}{joints.index(joint) + 1}"
            columns[names[0]] = [names[1], *(f"{name} {unit}" for name in names)]
    rows = _read(path, columns, "joint log")
    elapsed = np.abs(rows[:, 0] - rows[0, 0])  # A row that goes back stays, and is reported.
    rows = rows[(elapsed >= window[0]) & (elapsed <= window[1])]
    return JointLog(tuple(wanted), rows[:, 0], *np.hsplit(rows[:, 1:], 3))


def read_poses(path: Path) -> AtRest:
    """The flange's orientation in the world as a quaternion, and the wrench on the tool."""
    rows = _read(path, {f"q{axis}": [] for axis in "xyzw"} | _WRENCH, "table of poses")
    lengths = np.linalg.norm(rows[:, :4], axis=1)
    if (wrong := np.abs(lengths - 1) > 0.02).any():
        raise InputError(
            f"{path}: the quaternion in row {wrong.argmax() + 1} of the data has the length "
            f"{lengths[wrong][0]:.3g}. Give qx, qy, qz and qw of a unit quaternion."
        )
    return AtRest(Rotation.from_quat(rows[:, :4]).as_matrix()[:, 2], rows[:, 4:])


def read_loads(path: Path) -> tuple[Array, Array]:
    """Known loads, and the signals that they gave."""
    signals = {f"s{number}": [f"signal {number}"] for number in range(1, 7)}
    rows = _read(path, _WRENCH | signals, "table of loads")
    return rows[:, :6], rows[:, 6:]


def _read(path: Path, columns: Columns, what: str) -> Array:
    rows = read_numbers(path, columns, what)
    if np.abs(rows).max() >= LARGEST:
        name = list(columns)[np.abs(rows).max(axis=0).argmax()]
        raise InputError(f"{path}: {name} goes beyond {LARGEST:g}. Give SI units, and seconds.")
    return rows
