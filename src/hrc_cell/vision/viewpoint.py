"""Where the camera was when it took a picture, and whether it stood still."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import CAMERA
from hrc_cell.errors import NoAnswerError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.kinematics import Kinematics

STILL_FOR = 0.1
"""s before its stamp. That covers the exposure, and a stamp that is a little late."""
_REACH, _MOST_MOTION = 0.3, 0.0005
"""No point that near to the camera may seem to move by more, in m."""
_LONGEST_GAP, _KEPT = 0.25, 2000


class Viewpoint:
    """Give `add` the measured joints as they come."""

    def __init__(self, cell: Cell) -> None:
        self._pose, limb = cell.require_camera().pose.matrix, cell.camera_limb
        self.view = view = cell.view(limb.name) if limb else None
        """The robot that carries the camera."""
        self._model = Kinematics(view.urdf, view.robot.joints) if view else None
        self._heard = deque[tuple[float, list[float]]](maxlen=_KEPT)

    def add(self, stamp: float, joints: Mapping[str, float]) -> None:
        """Those of another robot are left out."""
        q = [joints.get(name, np.nan) for name in self._model.joints] if self._model else [np.nan]
        if np.isfinite(q).all():
            if self._heard and stamp < self._heard[-1][0] - _LONGEST_GAP:
                self._heard.clear()  # A bag has begun again.
            self._heard.append((stamp, q))

    def knows(self, stamp: float) -> bool:
        """Whether there is nothing left to wait for."""
        return self._model is None or (bool(self._heard) and self._heard[-1][0] >= stamp)

    def at(self, stamp: float) -> Array:
        """`world_T_camera`. Raises `NoAnswerError` if the camera moved then, or may have."""
        if self._model is None:
            return self._pose
        heard = list(self._heard)
        times = np.array([at for at, _ in heard])
        first, last = times.searchsorted(stamp - STILL_FOR, "right") - 1, times.searchsorted(stamp)
        if first < 0 or last == len(times) or np.diff(times[first : last + 1]).max() > _LONGEST_GAP:
            raise NoAnswerError(
                "the arm's joints at the picture's stamp are not known. Is the controller "
                "running, and on the camera's clock?"
            )
        some = np.unique(np.linspace(first, last, 8).round().astype(int))
        poses = np.array([self._model.pose(heard[index][1], CAMERA) for index in some])
        points = poses[:, :3, 3:] + _REACH * poses[:, :3, :3]
        if (motion := np.linalg.norm(points - points[-1], axis=1).max()) > _MOST_MOTION:
            raise NoAnswerError(
                f"the camera's view moved by {motion * 1e3:.1f} mm while it took the picture. "
                "Keep its arm still"
            )
        return np.asarray(poses[-1])
