"""What is wrong with a cell that its file's schema cannot see."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from hrc_cell.cell.fixtures import Block, Solid
from hrc_cell.cell.load import Cell, Limb
from hrc_cell.cell.places import misfit
from hrc_cell.cell.scene import WORLD, tcp_frame, tool_link
from hrc_cell.cell.taught import NamedPath, NamedPose
from hrc_cell.errors import InputError
from hrc_cell.robot.collision import CollisionModel
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.robot.tree import Shape
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.safety.check import check_cell
from hrc_cell.safety.real_arm import objections

_SEATED = 0.002
"""m by which a base may be above or below what bears it."""
_FLOOR = Block("the floor", (400.0, 400.0, 200.0), transform((0, 0, -100)))
_UNDER_THE_BASE = [(0, 0, 0, 1), *((x, y, 0, 1) for x, y in product((-0.04, 0.04), repeat=2))]


@dataclass(frozen=True)
class Remark:
    """One finding. `verdict` is ok, warning or failed."""

    verdict: str
    subject: str
    message: str
    parts: tuple[str, ...] = ()
    """Links and fixtures that touch at home."""


@dataclass(frozen=True, eq=False)
class Trace:
    """Where the tool point is in a taught pose, or along a taught path."""

    name: str
    points: Array
    is_free: bool


@dataclass(frozen=True, eq=False)
class Review:
    """What `review` found. `refusals` are a real arm's, and do not fail a simulated cell."""

    remarks: tuple[Remark, ...]
    traces: tuple[Trace, ...]
    refusals: tuple[str, ...]

    @property
    def failures(self) -> list[Remark]:
        """The remarks that fail the cell."""
        return [remark for remark in self.remarks if remark.verdict == "failed"]


def review(cell: Cell, path: Path) -> Review:
    """Check the bases, the meshes, home and taught poses, the safety layout and real arms."""
    remarks = [*map(_base, cell.views), *_meshes(cell), _home(cell)]
    traces = []
    for remark, trace in _taught(cell):
        remarks.append(remark)
        traces += [trace] if trace else []
    remarks += _layout(cell)
    refusals = tuple(dict.fromkeys(why for view in cell.views for why in _refusals(view, path)))
    if not cell.arm.simulated:
        remarks += [Remark("failed", "real arm", why) for why in refusals]
    return Review(tuple(remarks), tuple(traces), refusals)


def mounting(cell: Cell) -> str:
    """Floor, wall, ceiling, or how far the base is tilted."""
    tilt = float(np.degrees(np.arccos(cell.arm.base.matrix[2, 2].clip(-1, 1))))
    named = {0: "floor", 90: "wall", 180: "ceiling"}
    return named.get(round(tilt), f"tilted {tilt:.0f} degrees")


def _base(cell: Cell) -> Remark:
    subject, base = f"base of {cell.arm.name}", cell.arm.base.matrix
    faces = [
        (top, block.name)
        for block in (*cell.settings.blocks, _FLOOR)
        for point in _UNDER_THE_BASE
        if (top := _face(block, base @ point, base[:, 2])) is not None
    ]
    top, name = max(faces, default=(-np.inf, ""))
    if abs(top) <= _SEATED:
        return Remark("ok", subject, f"it is on {name} (mounting: {mounting(cell)}).")
    if top > 0:
        message = f"it is sunk {top * 1e3:.0f} mm into {name}. A box's pose is its centre."
    else:
        gap = f" {-top * 1e3:.0f} mm from {name}" if name else ", with nothing behind it"
        message = f"it floats{gap}. Declare what bears it, so that the arm keeps clear of that."
    return Remark("failed", subject, f"{message} Correct 'base' or the fixture.")


def _face(block: Block, point: Array, axis: Array) -> float | None:
    """How far along the axis it comes out of a block that lies behind the point, or round it."""
    block_T_world, half = inverse(block.world_T_centre), np.array(block.size) / 2
    start, rate = (block_T_world @ point)[:3], (block_T_world @ axis)[:3]
    ends = (np.array([-half, half]) - start) / np.where(np.abs(rate) < 1e-9, 1e-9, rate)
    enters, leaves = ends.min(axis=0).max(), ends.max(axis=0).min()
    return float(leaves) if enters <= min(leaves, _SEATED) else None


def _meshes(cell: Cell) -> Iterator[Remark]:
    solids: list[tuple[str, Solid]] = [(f.name, f) for f in cell.settings.fixtures]
    for limb in cell.all_limbs:
        solids += [(tool_link(limb.name), s) for s in (limb.tool.shapes if limb.tool else ())]
    for name, solid in solids:
        if solid.mesh:
            boxes = solid.cover()
            size = " x ".join(f"{side * 1e3:.0f}" for side in boxes.bounds()[1])
            fit = f"on a grid of {boxes.grain * 1e3:.1f} mm" if boxes.grain else "exactly"
            message = f"{solid.mesh.name} is {size} mm; {len(boxes.sizes)} boxes cover it {fit}."
            yield Remark("ok", f"mesh of {name}", message)


def _solids(urdf: str, joints: tuple[str, ...]) -> CollisionModel:
    floor = Shape("box", (400.0, 400.0, 2.0), transform((0, 0, -1.0001)))
    return CollisionModel(urdf, joints, {_FLOOR.name: (WORLD, floor)})


def _home(cell: Cell) -> Remark:
    joints = tuple(joint for view in cell.views for joint in view.robot.joints)
    home = np.concatenate([view.robot.home for view in cell.views])
    if hit := _solids(cell.description, joints).first_collision(np.array([home, home])):
        message = f"{hit[0]} hits {hit[1]}. Move one of them, or give the arm another 'home'."
        return Remark("failed", "home pose", message, hit)
    return Remark("ok", "home pose", "it is free.")


def _taught(cell: Cell) -> Iterator[tuple[Remark, Trace | None]]:
    entries: list[tuple[str, NamedPose | NamedPath, list[list[float]]]]
    entries = [("pose", pose, [pose.joints]) for pose in cell.settings.poses]
    entries += [("path", path, path.points) for path in cell.settings.paths]
    checks: dict[str, _Check] = {}
    for kind, entry, rows in entries:
        name, arm, subject = entry.name, entry.arm, f"{kind} {entry.name}"
        try:
            if problem := misfit(cell, entry):
                raise InputError(f"{problem}.")
            if arm not in checks:
                view = cell.view(arm)
                checks[arm] = _Check(view, view.own_limb(arm))
            verdict, message, points = checks[arm].judge(rows)
        except InputError as error:
            yield Remark("failed", subject, str(error)), None
        else:
            yield Remark(verdict, subject, message), Trace(name, points, verdict != "failed")


class _Check:
    """Judges one arm alone, since other arms may stand anywhere."""

    def __init__(self, cell: Cell, limb: Limb) -> None:
        self._cell, self._limb = cell, limb
        self._model = _solids(cell.urdf, cell.robot.joints)
        tree = read_urdf(cell.urdf)
        others = [link for link in tree.links if set(tree.drivers_of(link)) - set(limb.joints)]
        self._excused = list(product(others, [*tree.links, _FLOOR.name]))
        self._touches = [(tool_link(limb.name), f.name) for f in cell.settings.fixtures]

    def judge(self, rows: list[list[float]]) -> tuple[str, str, Array]:
        cell, limb = self._cell, self._limb
        limits = cell.limits.select(limb.joints)
        for number, row in enumerate(rows, 1):
            if problem := limits.misfit(row):
                raise InputError(f"{f'point {number}' if len(rows) > 1 else 'it'} {problem}.")
        q = np.tile(cell.robot.home, (max(len(rows), 2), 1))
        q[:, cell.indices(limb.joints)] = rows
        fine = np.linspace(q[:-1], q[1:], 1 + 200 // len(q) + 1, axis=1).reshape(-1, q.shape[1])
        shown = fine if len(rows) > 1 else q[:1]
        points = np.array([self._model.pose(at, tcp_frame(limb.name))[:3, 3] for at in shown])
        if not (touch := self._model.first_collision(q, self._excused)):
            return "ok", "it is free.", points
        if hit := self._model.first_collision(q, self._excused + self._touches):
            return "failed", f"{hit[0]} hits {hit[1]}. Teach it again, or move one of them.", points
        message = f"{touch[0]} touches {touch[1]}. A move there must be allowed to touch it."
        return "warning", message, points


def _layout(cell: Cell) -> list[Remark]:
    if not (problems := check_cell(cell).problems):
        return [Remark("ok", "safety layout", "'hrc safety check' passes; it certifies nothing.")]
    verdict = "warning" if cell.settings.safety.own_wiring else "failed"
    return [Remark(verdict, "safety layout", problem.message) for problem in problems]


def _refusals(cell: Cell, path: Path) -> list[str]:
    found = objections(cell, path)
    if cell.arm.driver != "sim":
        return found
    found = [why for why in found if not why.startswith("the driver sim ")]
    return [f"the driver of {cell.arm.name} is the simulator. Give it the robot's own.", *found]
