"""Finds every point at which two solids touch, or nearly do."""

import math
from dataclasses import astuple
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hrc_cell.compiling import Record, Records, compiler, layout, part, records
from hrc_cell.errors import HrcError
from hrc_cell.mechanisms.contact import boxes, gaps
from hrc_cell.mechanisms.contact.gaps import COLUMNS, MARGIN, PAIR
from hrc_cell.mechanisms.contact.patches import Patches, core_of
from hrc_cell.mechanisms.contact.solids import corners_of
from hrc_cell.mechanisms.contact.world import World
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import Shape

MAX_CONTACTS = 2000
Indices = NDArray[np.int64]
_PLANE, _BOX, _CAPSULE, _CYLINDER, _HULL = range(5)
_KINDS = {"plane": _PLANE, "box": _BOX, "cylinder": _CYLINDER}
_KINDS |= {"sphere": _CAPSULE, "capsule": _CAPSULE, "prism": _HULL, "mesh": _HULL}
_SOLID = layout("kind joint radius first last", half=3, offset=(4, 4), pose=(4, 4), reach=3)
compiled = compiler(Path(__file__).parent, only=["boxes", "detection", "gaps", "vectors"])


class Detector:
    """For each pair, `pairs` has its solids, `joints` their joints and `surfaces` its surface."""

    def __init__(self, world: World) -> None:
        self._solids, corners = records(_SOLID, len(world.solids) + 1), [np.zeros((0, 3))]
        for record, solid in zip(self._solids[:-1], world.solids, strict=True):
            record["kind"], record["joint"] = _KINDS[solid.shape.kind], solid.joint
            record["offset"], record["first"] = solid.shape.link_T_shape, sum(map(len, corners))
            own, record["half"], record["radius"] = _outline(solid.shape)
            record["last"] = record["first"] + len(own)
            corners.append(own)
        self._corners = np.vstack(corners)
        listed, kinds = list(world.pairs()), self._solids["kind"].tolist()
        ordered = [(a, b) if kinds[a] <= kinds[b] else (b, a) for a, b, _ in listed]
        self.pairs: Indices = np.array(ordered, np.int64).reshape(-1, 2)
        self.joints: Indices = self._solids["joint"].astype(np.int64)[self.pairs]
        values = cache(astuple)
        self.surfaces = np.array([values(surface) for *_, surface in listed], float).reshape(-1, 4)
        self._found = np.zeros((MAX_CONTACTS, COLUMNS))
        self._others = np.zeros(len(listed), np.int64)
        self.axes: Indices = np.full(len(listed), -1)
        self._core, self._patches = cache(lambda i: core_of(world.solids[i].shape)), Patches()

    def find(self, poses: Array, hold: bool = False) -> Array:
        """Rows as in `gaps`, given `world_T_joint` for each joint. Boxes may `hold` axes."""
        arguments = self._solids, self._corners, self.pairs, self._found, self._others
        count, others = _search(poses, *arguments, self.axes, hold)
        found = [self._found[:count]]
        for pair in self._others[:others]:
            (a, b), at = self.pairs[pair], self._solids["pose"]
            found.append(self._patches.between(self._core(a), at[a], self._core(b), at[b]))
            found[-1][:, PAIR] = pair
            count += len(found[-1])
        if count > MAX_CONTACTS:
            raise HrcError(
                f"There are more than the limit of {MAX_CONTACTS} contact points. "
                "Use fewer solids, or coarser meshes."
            )
        return np.concatenate(found)


def _outline(shape: Shape) -> tuple[Array, Array, float]:
    """The corners, the half sides of a box around them, and the radius around that."""
    radius = shape.size[0]
    if shape.kind in ("sphere", "capsule"):
        half = np.array([0.0, 0.0, sum(shape.size[1:]) / 2])
        return np.array([-half, half][: len(shape.size)]), half, radius
    if shape.kind in ("plane", "cylinder"):
        return np.zeros((0, 3)), np.array([radius, radius, shape.size[1] / 2]), 0.0
    corners = corners_of(shape)
    return corners, np.abs(corners).max(axis=0), 0.0


@part
def _place(solid: Record, poses: Array) -> None:
    joint = int(solid.joint)
    for i in range(4):
        for j in range(4):
            solid.pose[i, j] = 0.0
            for k in range(4):
                solid.pose[i, j] += poses[joint, i, k] * solid.offset[k, j]
    for i in range(3):
        solid.reach[i] = math.inf if solid.kind == _PLANE else solid.radius + MARGIN / 2
        for k in range(3):
            solid.reach[i] += abs(solid.pose[i, k]) * solid.half[k]


@part
def _near(a: Record, b: Record) -> bool:
    near = True
    for k in range(3):
        near &= abs(a.pose[k, 3] - b.pose[k, 3]) <= a.reach[k] + b.reach[k]
    return near


@compiled
def _search(
    poses: Array,
    solids: Records,
    corners: Array,
    pairs: Indices,
    found: Array,
    others: Indices,
    axes: Indices,
    hold: bool,
) -> tuple[int, int]:
    """The counts of contacts, and of the near pairs that are left to coal."""
    for index in range(len(solids) - 1):
        _place(solids[index], poses)
    count, left = 0, 0
    spare_plane: Record = solids[-1]
    for pair in range(len(pairs)):
        a: Record = solids[pairs[pair, 0]]
        b: Record = solids[pairs[pair, 1]]
        if not _near(a, b):
            continue
        before = count
        if a.kind == _BOX and b.kind >= _CYLINDER and boxes.over_face(a, b, spare_plane):
            a = spare_plane
        if a.kind == _PLANE and b.kind == _CYLINDER:
            count = gaps.plane_cylinder(found, count, a, b)
        elif a.kind == _PLANE:
            count = gaps.plane_corners(found, count, a, b, corners)
        elif b.kind == _BOX:
            count, axis = boxes.box_box(found, count, a, b, axes[pair] if hold else -1)
            axes[pair] = axis if count > before else axes[pair]
        elif b.kind == _CAPSULE and a.kind == _BOX:
            count = gaps.box_capsule(found, count, a, b, corners)
        elif b.kind == _CAPSULE:
            count = gaps.capsule_capsule(found, count, a, b)
        else:
            others[left] = pair
            left += 1
        for row in range(before, min(count, len(found))):
            found[row, PAIR] = pair
    return count, left
