"""Judges by the ground truth whether the arm goes into a station in which somebody is."""

from collections.abc import Sequence

import mujoco
import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.safety import Station
from hrc_cell.sim.arm_model import COLLISION_GROUP

_ARMS_LENGTH = 1.0


class StationJudge:
    """It takes the box round each link, and the middle of the person."""

    def __init__(self, model: mujoco.MjModel, stations: Sequence[Station]) -> None:
        self._model, self._data, self._stations = model, mujoco.MjData(model), stations
        moving = model.body_weldid[model.geom_bodyid] > 0
        self._geoms = np.flatnonzero((model.geom_group == COLLISION_GROUP) & moving)
        signs, boxes = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1, model.geom_aabb[self._geoms]
        self._corners = boxes[:, None, :3] + signs * boxes[:, None, 3:]
        self._inside: dict[str, bool] = {}
        self._before = 0.0, np.zeros(0)
        self.entries = 0
        """Times that the arm has come into a station's area while the person was in it."""
        self.intrusions = 0
        """Times that the person has come into the one where the arm was."""
        self.fastest_beside = 0.0
        """m/s of any point of the arm, while the person was in its station and within 1 m."""

    def observe(self, time: float, qpos: Sequence[float], person: Sequence[float]) -> None:
        """Call this every few hundredths of a second."""
        occupied = [s for s in self._stations if polygons.contains(s.area, [person[:2]])[0]]
        before, self._inside = self._inside, {}
        if not occupied:
            return
        data = self._data
        data.qpos[:] = qpos
        mujoco.mj_kinematics(self._model, data)
        turns = data.geom_xmat[self._geoms].reshape(-1, 3, 3)
        points = (self._corners @ turns.mT + data.geom_xpos[self._geoms, None]).reshape(-1, 3)
        (then, were), self._before = self._before, (time, points)
        near = np.linalg.norm(points[:, :2] - person[:2], axis=1).min() < _ARMS_LENGTH
        for station in occupied:
            self._inside[station.name] = bool(polygons.contains(station.area, points[:, :2]).any())
            if not self._inside[station.name]:
                continue
            self.intrusions += station.name not in before
            self.entries += before.get(station.name) is False
            if near and station.name in before and time > then:
                speed = np.linalg.norm(points - were, axis=1).max() / (time - then)
                self.fastest_beside = max(self.fastest_beside, float(speed))
