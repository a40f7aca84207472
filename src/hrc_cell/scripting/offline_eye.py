"""What the `vision` node does, for a cell that is simulated in this process."""

from functools import partial
from pathlib import Path

from hrc_cell.errors import NoAnswerError
from hrc_cell.scripting.link import Link, Look
from hrc_cell.scripting.terms import Grasp, Pose, Sighting
from hrc_cell.vision.grasping.terms import Found
from hrc_cell.vision.looking import Looker
from hrc_cell.vision.viewpoint import STILL_FOR, Viewpoint

_PROCESSING = 0.3
"""Simulated seconds from a picture to its result."""


class Eye:
    """It knows the rendered picture and the measured joints, and nothing of the ground truth."""

    def __init__(self, link: Link, model: Path | None) -> None:
        self._link, self._looker = link, Looker(link.cell, model)
        self._viewpoint = Viewpoint(link.cell)

    def look(self, timeout: float) -> Look:
        """As soon as the camera stands still."""
        link, began = self._link, self._link.clock.now()
        while True:
            since = self._measure()
            while (now := self._measure()) < since + 1.05 * STILL_FOR:
                pass
            try:
                self._viewpoint.at(now)
                picture = link.picture()
                self._measure()
                pose = self._viewpoint.at(picture.stamp)
                break
            except NoAnswerError as error:
                if now - began >= timeout:
                    raise NoAnswerError(f"no picture to use in {timeout:g} s: {error}") from None
        survey = self._looker.look(picture, pose)
        link.clock.wait(lambda: False, _PROCESSING)
        return Look(list(map(_sighting, survey.found)), partial(self._looker.annotated, survey))

    def _measure(self) -> float:
        self._link.clock.check()
        joints = self._link.joints()
        self._viewpoint.add(now := self._link.clock.now(), joints)
        return now


def _sighting(found: Found) -> Sighting:
    box, body = found.box, found.body
    grasps = tuple(Grasp(Pose.from_matrix(h.world_T_tcp), h.opening, h.width) for h in found.holds)
    pose, size = (Pose.from_matrix(body.world_T_centre), body.size) if body else (None, (0, 0, 0))
    return Sighting(box.label, box.score, pose, size, grasps, found.reason)
