"""The robot's geometry, for any number of poses at once.

A pose is the position of the centre of mass in the world, and a rotation matrix. A wrench on the
platform has its force in the world's axes, and its moment about that centre in the platform's.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.cell.cable import CableRobot
from hrc_cell.cell.load import Cell
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array

GRAVITY = 9.81
BALLS_PER_CABLE, _FEW_PER_CABLE = 24, 8
_MOST_BALLS_PER_EDGE = 4
_NUDGE = 1e-6
_NUDGED = Rotation.from_rotvec(_NUDGE * np.eye(3)).as_matrix()


@dataclass(frozen=True, eq=False)
class Rig:
    """A cable robot's settings, with its geometry as arrays."""

    settings: CableRobot
    anchors: Array
    attachments: Array
    inertia: Array
    """m^2: the principal moments for each kg. A load is taken to scale them with the mass."""

    @classmethod
    def of(cls, settings: CableRobot | None = None) -> Self:
        """By default, the paper's."""
        settings = settings or CableRobot()
        squares = np.square(settings.size)
        inertia = np.square(settings.gyration or np.sqrt((squares.sum() - squares) / 12))
        anchors, attachments = np.array([settings.anchors, settings.attachments], float)
        return cls(settings, anchors, attachments, inertia)

    @classmethod
    def in_cell(cls, cell: Cell) -> Self:
        """Raises `InputError` if it has none."""
        if cell.settings.cable is None:
            raise InputError("this cell has no cable robot. Give its file a 'cable' group.")
        return cls.of(cell.settings.cable)

    @cached_property
    def radius(self) -> float:
        """From the centre of mass to the platform's farthest point."""
        corner = np.linalg.norm(self.settings.size) / 2
        return float(max(corner, np.linalg.norm(self.attachments, axis=1).max()))

    def ends(self, position: Array, rotation: Array) -> Array:
        """(..., 4, 3): the attachments in the world."""
        return np.asarray(position[..., None, :] + self.attachments @ rotation.mT)

    def lengths(self, position: Array, rotation: Array) -> Array:
        """(..., 4)."""
        return np.asarray(np.linalg.norm(self.anchors - self.ends(position, rotation), axis=-1))

    def wrenches(self, position: Array, rotation: Array) -> Array:
        """(..., 6, 4): each column is the wrench of one cable for 1 N. It is the paper's -J^T."""
        spans = self.anchors - self.ends(position, rotation)
        pulls = spans / np.linalg.norm(spans, axis=-1, keepdims=True).clip(1e-9)
        return np.concatenate([pulls, np.cross(self.attachments, pulls @ rotation)], axis=-1).mT

    def stiffness(self, position: Array, rotation: Array, tensions: Array) -> Array:
        """(..., 6, 6): how the wrench of constant tensions grows with a shift and a turn."""
        shifts = np.vstack([_NUDGE * np.eye(3), np.zeros((4, 3))])
        turns = np.concatenate([np.tile(np.eye(3), (3, 1, 1)), _NUDGED, np.eye(3)[None]])
        nudged = self.wrenches(position[..., None, :] + shifts, rotation[..., None, :, :] @ turns)
        totals = np.matvec(nudged, tensions[..., None, :])
        return np.asarray((totals[..., :6, :] - totals[..., 6:, :]).mT / _NUDGE)

    def balls(self, position: Array, rotation: Array) -> Array:
        """(..., N, 4): x, y, z and radius of balls that cover each cable, and then the platform."""
        return self._balls(position, rotation, BALLS_PER_CABLE, *self._platform_balls)

    def few_balls(self, position: Array, rotation: Array) -> Array:
        """Likewise, but fewer and larger: what the interlock is told."""
        return self._balls(position, rotation, _FEW_PER_CABLE, np.zeros((1, 3)), self.radius)

    def _balls(
        self, position: Array, rotation: Array, each: int, centres: Array, radius: float
    ) -> Array:
        ends = self.ends(position, rotation)
        spans, shares = self.anchors - ends, (np.arange(each)[:, None] + 0.5) / each
        balls = np.empty((*ends.shape[:-2], 4 * each + len(centres), 4))
        cables, platform = balls[..., : 4 * each, :], balls[..., 4 * each :, :]
        along = ends[..., None, :] + shares * spans[..., None, :]
        cables[..., :3] = along.reshape(cables[..., :3].shape)
        cables[..., 3] = np.repeat(np.linalg.norm(spans, axis=-1) / (2 * each), each, axis=-1)
        platform[..., :3], platform[..., 3] = position[..., None, :] + centres @ rotation.mT, radius
        return balls

    @cached_property
    def _platform_balls(self) -> tuple[Array, float]:
        size = np.array(self.settings.size, float)
        counts = np.ceil(size / size.min()).clip(2, _MOST_BALLS_PER_EDGE).astype(int)
        cells = np.array(list(product(*map(range, counts))))
        return (cells + 0.5) * size / counts - size / 2, float(np.linalg.norm(size / counts) / 2)


def spare_tensions(wrenches: Array) -> Array:
    """(..., 4): the unit mix of tensions that exerts no force. Its sign is smooth in the pose."""
    minors = [(-1) ** i * np.linalg.det(np.delete(wrenches[..., :3, :], i, -1)) for i in range(4)]
    spare = np.stack(minors, axis=-1)
    return np.asarray(spare / np.linalg.norm(spare, axis=-1, keepdims=True).clip(1e-12))
