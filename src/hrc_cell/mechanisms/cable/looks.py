"""What the cable robot looks like."""

import numpy as np

from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import Array
from hrc_cell.robot.sketch import Body, Lines, Sketch


class Looks:
    """The platform is orange while its brakes are open, and blue while they hold."""

    def __init__(self, rig: Rig) -> None:
        self._rig, size = rig, np.array(rig.settings.size)
        self._width = 0.003 * float(np.ptp(rig.anchors, axis=0).max())
        feet = rig.attachments.clip(-size / 2, size / 2)
        posts = [
            part
            for foot, top in zip(feet, rig.attachments, strict=True)
            for part in sketch.capsule(foot + 1e-4, top, self._width, sketch.GREY)
        ]
        self._platforms = [(sketch.box(size, hue), *posts) for hue in (sketch.ORANGE, sketch.BLUE)]
        pulleys = tuple(sketch.ball(4 * self._width, sketch.GREY, at) for at in rig.anchors)
        self._pulleys = Body(pulleys, np.eye(4))

    def at(self, pose: Array, *, braked: bool, caption: str, way: Array | None = None) -> Sketch:
        """With the platform at that pose in the world, and the two ends of its move."""
        ends = self._rig.ends(pose[:3, 3], pose[:3, :3])
        cables = np.stack([ends, self._rig.anchors], axis=1)
        lines = {"cables": Lines(cables, sketch.DARK, self._width)}
        if way is not None:
            lines["way"] = Lines(way[None], sketch.GREEN, self._width)
        bodies = {"platform": Body(self._platforms[braked], pose), "pulleys": self._pulleys}
        return Sketch(bodies, lines, caption)
