"""Which of the parts in a tray to take, and why the others stay."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.pick_place import PickPlace, Tray
from hrc_cell.client import Pose, Sighting
from hrc_cell.robot.frames import Array, inverse

_SAME_PLACE = 0.012
"""m between two sightings of a part that has not moved."""
_BELOW, _ABOVE = 0.02, 0.02


class Verdict(NamedTuple):
    """Of one look."""

    to_take: list[Sighting]
    """In the order of the sightings, which is topmost first."""
    left: list[str]
    in_doubt: bool
    """Whether a look from elsewhere might give something to take."""


class Judge:
    """For one visit to a tray. It remembers, or a faulty part would get a new chance each look."""

    def __init__(self, settings: PickPlace, tray: Tray) -> None:
        self._settings, self._tray = settings, tray
        self._wanted = {label for one in tray.bins for label in one.takes}
        self._tray_T_world = inverse(tray.pose.matrix)
        self._seen: list[tuple[Array, str]] = []
        self._failures: list[tuple[Array, str]] = []

    def judge(self, sightings: Sequence[Sighting], no_room_for: Collection[str]) -> Verdict:
        """The poses are in the world frame."""
        to_take, left, in_doubt = [], [], False
        here = [one for one in sightings if one.pose is None or self._is_in_the_tray(one.pose)]
        sure = [one for one in here if one.score >= self._settings.least_score and one.grasps]
        self._seen += [(one.pose.xyz, one.label) for one in sure if one.pose]
        for one in here:
            if one.label not in self._wanted:
                left += [one.label] * bool(one.pose)
            elif one.label in no_room_for:
                left += [f"{one.label}: no bin has room"] * bool(one.pose)
            elif reason := self._ruled_out(one):
                left.append(f"{one.label}: {reason}")
            elif reason := self._doubt(one):
                left.append(f"{one.label}: {reason}")
                in_doubt = True
            else:
                to_take.append(one)
        return Verdict(to_take, left, in_doubt)

    def failed(self, part: Sighting, reason: str, *, for_good: bool = False) -> None:
        """An attempt has come to nothing."""
        if part.pose:
            times = self._settings.attempts if for_good else 1
            self._failures += [(part.pose.xyz, reason)] * times

    def taken(self, part: Sighting) -> None:
        """What shows up in its place is another part."""
        if pose := part.pose:
            self._seen = [(at, label) for at, label in self._seen if not _is_at(pose, at)]

    def _ruled_out(self, part: Sighting) -> str:
        if (pose := part.pose) is None:
            return ""
        others = {label for at, label in self._seen if _is_at(pose, at)} - {part.label}
        if others:
            return f"it has also looked like {' and '.join(sorted(others))}"
        failures = [reason for at, reason in self._failures if _is_at(pose, at)]
        return failures[-1] if len(failures) >= self._settings.attempts else ""

    def _doubt(self, part: Sighting) -> str:
        if part.score < self._settings.least_score:
            return f"its score is only {part.score:.2f}"
        return "" if part.pose and part.grasps else part.reason

    def _is_in_the_tray(self, pose: Pose) -> bool:
        *across, up, _ = self._tray_T_world @ [*pose.xyz, 1.0]
        inside = (np.abs(across) <= np.array(self._tray.size) / 2).all()
        return bool(inside and -_BELOW <= up <= self._tray.height + _ABOVE)


def _is_at(pose: Pose, at: Array) -> bool:
    return bool(np.linalg.norm(pose.xyz - at) < _SAME_PLACE)
