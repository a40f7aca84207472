"""Where a calibration's samples come from, and where its result goes in the cell file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.cell.places import arm_of, misfit
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.commissioning import editing
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, rpy_of
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.settings import nearest
from hrc_cell.tabular import Columns, read_numbers, read_table

POINT: Columns = {name: (f"{name}_m",) for name in ("x", "y", "z")}
POST: Columns = {name: (f"{name}_m",) for name in ("x", "y", "scan_x", "scan_y")}
_PIXEL: Columns = {"column": ("column_px", "col", "u", "u_px"), "row": ("row_px", "v", "v_px")}
MARK: Columns = {**_PIXEL, **POINT}
_FURTHEST = 50.0


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of numbers, and what each is called in a report."""

    rows: Array
    labels: list[str]

    @classmethod
    def numbered(cls, rows: Sequence[Array] | Array) -> "Samples":
        """Counted from 1."""
        return cls(np.array(rows, float), [f"sample {n + 1}" for n in range(len(rows))])


def read_lengths(path: Path, columns: Columns) -> Samples:
    """A table of positions."""
    return Samples.numbered(_in_metres(read_numbers(path, columns, "table of samples"), path))


def read_marks(path: Path) -> Array:
    """Rows of a pixel's column and row, and the x, y and z in m of what it shows."""
    in_mm = {**_PIXEL, **{f"{name}_mm": () for name in POINT}}
    layout, rows = read_table(path, [MARK, in_mm], "table of points")
    rows[:, 2:] = _in_metres(rows[:, 2:] / (1 if layout is MARK else 1e3), path)
    return rows


def _in_metres(rows: Array, path: Path) -> Array:
    if (largest := float(np.abs(rows).max())) > _FURTHEST:
        raise InputError(
            f"{path}: {largest:g} is too far for a cell. Give metres, not millimetres."
        )
    return rows


class Probe:
    """One arm, as an instrument that touches points."""

    def __init__(self, cell: Cell, arm: str) -> None:
        self.cell, self.limb = cell.view(arm), cell.view(arm).own_limb(arm)
        self._model = Kinematics(self.cell.urdf, self.limb.joints)
        self.columns: Columns = {f"q{n}": (name,) for n, name in enumerate(self.limb.joints, 1)}

    def flanges(self, joints: Array) -> Array:
        """`world_T_flange` for each row."""
        return np.array([self._model.pose(q, self.limb.flange) for q in joints])

    def point(self, q: Array) -> Array:
        """Where the tool point is."""
        return self._model.pose(q, tcp_frame(self.limb.name))[:3, 3]

    def read(self, path: Path) -> Samples:
        """A table of joint positions."""
        samples = Samples.numbered(read_numbers(path, self.columns, "table of samples"))
        for label, row in zip(samples.labels, samples.rows, strict=True):
            self._require_fit(row.tolist(), f"{path}: {label}")
        return samples

    def taught(self, names: Sequence[str]) -> Samples:
        """The joint positions of taught poses."""
        poses = {pose.name: pose for pose in self.cell.settings.poses}
        for name in names:
            if name not in poses:
                hint = f"The nearest is '{nearest(name, poses)}'." if poses else "See 'hrc teach'."
                raise InputError(f"the cell has no pose '{name[:80]}'. {hint}")
            if names.count(name) > 1:
                raise InputError(f"the pose {name} is given twice. Give each once.")
            if problem := misfit(self.cell, poses[name]):
                raise InputError(f"{problem}.")
            if (owner := arm_of(self.cell, poses[name])) != self.limb.name:
                raise InputError(f"the pose {name} is for {owner}. Give --arm {owner}.")
            self._require_fit(poses[name].joints, f"the pose {name}")
        return Samples(np.array([poses[name].joints for name in names]), list(names))

    def save_tool_point(self, path: Path, pose: Array) -> None:
        """The tool's orientation stays. A bare flange gets a tool."""
        tools, xyz = self.cell.arm.tools, plain(pose)["xyz"]
        where = ("arms", self.cell.index, "tools")
        if self.limb.tool:
            editing.set_value(path, (*where, tools.index(self.limb.tool), "tcp", "xyz"), xyz)
            return
        side = self.cell.robot.chains[self.cell.limbs.index(self.limb)].name
        tool = ({"side": side} if side else {}) | {"tcp": {"xyz": xyz}}
        editing.set_value(path, (*where, len(tools)), tool)

    def _require_fit(self, q: Sequence[float], what: str) -> None:
        if problem := self.cell.limits.select(self.limb.joints).misfit(q):
            raise InputError(f"{what} {problem}.")


def plain(pose: Array) -> dict[str, list[float]]:
    """As a cell file has it, to a micrometre and a microradian."""
    xyz, rpy = (values.round(6) + 0.0 for values in (pose[:3, 3], rpy_of(pose)))
    return {"xyz": xyz.tolist(), "rpy": rpy.tolist()}
