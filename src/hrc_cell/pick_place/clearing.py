"""Which part to move aside when none can be taken: one that hides another, or is hard to see."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from hrc_cell.cell.pick_place import PickPlace
from hrc_cell.client import Pose, Sighting
from hrc_cell.robot.frames import Array

_MOST_MOVES = 16
_FLAT = math.cos(0.25)
_FINGER_ROOM, _SAME_PLACE = 0.02, 0.02


class Clearing:
    """For one visit. No part is moved twice."""

    def __init__(self, settings: PickPlace, wanted: Collection[str]) -> None:
        self._allowed, self._of_interest = settings.rearrange, {*wanted, *settings.unclear}
        self._sure = settings.least_score
        self._settled: list[Array] = []

    def choose(self, sightings: Sequence[Sighting]) -> Sighting | None:
        """The sightings come topmost first."""
        if not self._allowed or len(self._settled) >= _MOST_MOVES:
            return None
        placed = [(one, one.pose) for one in sightings if one.pose]
        movable = [(one, pose) for one, pose in placed if one.grasps and not self._is_settled(pose)]
        unseen = [
            (one, pose)
            for one, pose in placed
            if one.label in self._of_interest or one.score < self._sure or pose.matrix[2, 2] < _FLAT
        ]
        for one, pose in movable:
            if any(one is other for other, _ in unseen):
                return one
            for other, at in unseen:
                reach = (max(one.size) + max(other.size)) / 2 + _FINGER_ROOM
                stuck = not other.grasps or (self._is_settled(at) and at.matrix[2, 2] < _FLAT)
                if stuck and np.linalg.norm(pose.xyz - at.xyz) < reach:
                    return one
        return None

    def leave(self, place: Pose) -> None:
        """What lies there has been moved, or cannot be."""
        self._settled.append(place.xyz[:2])

    def _is_settled(self, pose: Pose) -> bool:
        return any(math.dist(pose.xyz[:2], at) < _SAME_PLACE for at in self._settled)
