"""The views of a board that a calibration needs, and the flange's pose for each."""

import math

import numpy as np

from hrc_cell.cell.boards import Board
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.calibration.poses import step
from hrc_cell.vision.images import Intrinsics
from hrc_cell.vision.viewpoints import GOLDEN_ANGLE

_NEARER, _FURTHER = 0.1, 0.15
_ROLL = 1.4
"""As a multiple of the tilt."""


class Tour:
    """Every view is relative to the first one, so a wrong `camera` only shifts the aim a little.

    `camera` is the optical frame in the flange's or, if `fixed`, in the world's.
    """

    def __init__(
        self,
        board: Board,
        lens: Intrinsics,
        camera: Array,
        world_T_flange: Array,
        camera_T_board: Array,
        *,
        fixed: bool,
    ) -> None:
        self._board, self._lens, self._camera, self._fixed = board, lens, camera, fixed
        self._seen, carrier = camera_T_board, inverse(world_T_flange) if fixed else world_T_flange
        self.board = carrier @ camera @ camera_T_board
        """In the world or, if the camera is fixed, in the flange's frame."""

    def flange(self, index: int, count: int, tilt: float, share: float = 1.0) -> Array:
        """`world_T_flange` for one of `count` views; a `share` below 1 is nearer the first view."""
        around, place = 2 * math.pi * index / count, self._seen[:3, 3]
        lean = (
            tilt * (1.0 if index % 2 else 0.65) * np.array([math.cos(around), math.sin(around), 0])
        )
        roll = _ROLL * tilt * math.sin(2.5 * around + 1)
        distance = np.linalg.norm(place) * (1 + np.interp(index % 3, (0, 2), (-_NEARER, _FURTHER)))
        aim = self._aim(index * GOLDEN_ANGLE, float(distance))
        # The turn that carries the line of sight along, so that the lean is about that line.
        carried = np.cross(place / np.linalg.norm(place), aim)
        seen = self._seen.copy()
        seen[:3, 3] = 0
        for turn in ((0, 0, roll), lean, carried):
            seen = step(np.array([0, 0, 0, *turn]) * share) @ seen
        seen[:3, 3] = place + share * (aim * distance - place)
        if self._fixed:
            return self._camera @ seen @ inverse(self.board)
        return self.board @ inverse(seen) @ inverse(self._camera)

    def _aim(self, around: float, distance: float) -> Array:
        """Towards the image's edge, as far as leaves enough of the board in view."""
        lens, partial = self._lens, self._board.kind == "charuco"
        half = np.array([lens.width, lens.height]) / 2 / np.diag(lens.matrix)[:2]
        radius = math.hypot(*self._board.size) / 2 / distance * (0.5 if partial else 1.0)
        way = np.array([math.cos(around), math.sin(around)])
        aim = np.append((half - radius).clip(0) * way / np.abs(way).max(), 1.0)
        return np.asarray(aim / np.linalg.norm(aim))
