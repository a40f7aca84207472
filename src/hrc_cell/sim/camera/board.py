"""The calibration board as the simulated camera sees it: a white plate, and the ink on it."""

import math
from itertools import product

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.boards import Board, SimBoard
from hrc_cell.cell.load import Cell
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.sim.camera.kernels import BOX
from hrc_cell.sim.camera.solids import Solids
from hrc_cell.sim.camera.view import View
from hrc_cell.vision.calibration.printing import pattern

_PITCH, _LEVELS = 96, 5
_HALF_THICKNESS, _ON_FACE = 0.0005, 1e-4
_PAPER, _INK = 0.85, 0.08
_SAMPLES = (-1 / 3, 0.0, 1 / 3)


class PrintedBoard:
    """Drawn from the image that `hrc calibrate board` prints."""

    def __init__(self, cell: Cell, settings: SimBoard) -> None:
        board = Board.named(settings.pattern)
        self._size, self._pose = np.array(board.size), settings.pose.matrix
        self._flange = settings.arm and cell.view(settings.arm).limb(settings.arm).flange
        self._levels = [(_INK + (1 - _INK) / 255 * pattern(board, _PITCH)).astype(np.float32)]
        for _ in range(_LEVELS):
            half = cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half, np.float32))

    def plate(self, data: mujoco.MjData) -> Solids:
        """In the world."""
        axes, look = np.diag([*self._size / 2, _HALF_THICKNESS]), (_PAPER, _PAPER, _PAPER, 0, 0)
        return Solids.alike(BOX, axes, (0, 0, _HALF_THICKNESS), look).moved(self._in_world(data))

    def ink(self, data: mujoco.MjData, view: View, world_T_camera: Array) -> NDArray[np.float32]:
        """The share of its light that each pixel keeps, as the mean of nine rays."""
        board_T_camera = inverse(self._in_world(data)) @ world_T_camera
        turn, eye = board_T_camera[:3, :3], board_T_camera[:3, 3]
        ink, rays = np.ones(view.depth.shape, np.float32), view.rays
        depth = np.minimum(view.depth, 1e3)
        x, y, z = (
            (row[0] * rays.x + row[1] * rays.y + row[2]) * depth + start
            for row, start in zip(turn, eye, strict=True)
        )
        face = (abs(z) < _ON_FACE) & (abs(x) < self._size[0] / 2) & (abs(y) < self._size[1] / 2)
        left, top, width, height = cv2.boundingRect(face.astype(np.uint8))
        if eye[2] >= 0 or min(width, height) < 2:
            return ink
        window = slice(top, top + height), slice(left, left + width)
        ways = np.dstack([rays.x[window], rays.y[window], np.ones((height, width))]) @ turn.T
        places = eye[:2] - eye[2] * ways[..., :2] / np.maximum(ways[..., 2:], 1e-6)
        # The coarsest image whose texels are no larger than the step from one ray to the next.
        texels = self._levels[0].shape[1] / self._size[0] * np.median(depth[face]) * rays.step / 3
        image = self._levels[min(int(math.log2(max(texels, 1))), _LEVELS)]
        at = ((places / self._size + 0.5) * image.shape[::-1] - 0.5).astype(np.float32)
        down, right = np.gradient(at, axis=(0, 1))
        shares = [
            cv2.remap(image, at + a * down + b * right, None, cv2.INTER_LINEAR, borderValue=1.0)
            for a, b in product(_SAMPLES, repeat=2)
        ]
        ink[window] = np.where(face[window], np.mean(shares, axis=0), 1)
        return ink

    def _in_world(self, data: mujoco.MjData) -> Array:
        carrier = np.eye(4)
        if self._flange:
            body = data.body(self._flange)
            carrier[:3, :3], carrier[:3, 3] = body.xmat.reshape(3, 3), body.xpos
        return carrier @ self._pose
