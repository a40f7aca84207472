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

    here: list[Sighting]
    """Those that are, or may be, in the tray."""
    to_take: list[Sighting]
    """In the order of the sightings, which is topmost first."""
    left: list[str]
    in_doubt: bool
    """Whether a look from elsewhere might give something to take."""


class Judge:
    """For one visit to a tray. It weighs every look at a part, so no single slip decides."""

    def __init__(self, settings: PickPlace, tray: Tray) -> None:
        self._settings, self._tray = settings, tray
        self.wanted = {label for one in tray.bins for label in one.takes}
        self._tray_T_world = inverse(tray.pose.matrix)
        self._seen: list[tuple[Array, Sighting]] = []
        self._failures: list[tuple[Array, str]] = []

    def judge(self, sightings: Sequence[Sighting], no_room_for: Collection[str]) -> Verdict:
        """The poses are in the world frame."""
        to_take, left, in_doubt = [], [], False
        here = [one for one in sightings if one.pose is None or self._is_in_the_tray(one.pose)]
        self._seen += [(one.pose.xyz, one) for one in here if one.pose and one.grasps]
        for one in here:
            earlier = self._history(one)
            if one.label in no_room_for:
                reason = "no bin has room"
            elif one.label not in self.wanted:
                labels = {other.label for other in earlier}
                in_doubt |= 0 < len(earlier) < self._settings.looks or bool(labels & self.wanted)
                reason = ""
            elif not (reason := self._given_up(one)):
                if not (reason := self._doubt(one, earlier)):
                    to_take.append(one)
                    continue
                in_doubt = True
            if one.pose or one.label in self.wanted:
                left.append(f"{one.label}: {reason}" if reason else one.label)
        return Verdict(here, to_take, left, in_doubt)

    def failed(self, part: Sighting, reason: str, *, for_good: bool = False) -> None:
        """An attempt has come to nothing."""
        if part.pose:
            times = self._settings.attempts if for_good else 1
            self._failures += [(part.pose.xyz, reason)] * times

    def taken(self, part: Sighting) -> None:
        """What shows up in its place is another part."""
        if pose := part.pose:
            self._seen = [(at, one) for at, one in self._seen if not _is_at(pose, at)]

    def _history(self, part: Sighting) -> list[Sighting]:
        """Those from this place, this one among them. Only a part that lay free counts."""
        return [one for at, one in self._seen if part.pose and _is_at(part.pose, at)]

    def _given_up(self, part: Sighting) -> str:
        failures = [why for at, why in self._failures if part.pose and _is_at(part.pose, at)]
        return failures[-1] if len(failures) >= self._settings.attempts else ""

    def _doubt(self, part: Sighting, history: Sequence[Sighting]) -> str:
        if not (part.pose and part.grasps):
            return part.reason
        if len(history) < self._settings.looks:
            return f"it has lain free in only {len(history)} of the looks"
        score = sum(one.score for one in history if one.label == part.label) / len(history)
        if score >= self._settings.least_score:
            return ""
        others = sorted({one.label for one in history} - {part.label})
        return f"it also looks {' and '.join(others)}" if others else f"its score is {score:.2f}"

    def _is_in_the_tray(self, pose: Pose) -> bool:
        *across, up, _ = self._tray_T_world @ [*pose.xyz, 1.0]
        inside = (np.abs(across) <= np.array(self._tray.size) / 2).all()
        return bool(inside and -_BELOW <= up <= self._tray.height + _ABOVE)


def _is_at(pose: Pose, at: Array) -> bool:
    return bool(np.linalg.norm(pose.xyz - at) < _SAME_PLACE)
