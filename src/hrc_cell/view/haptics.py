"""What the views show of a scene. A maze is blind, so nothing of it is drawn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hrc_cell.cell.haptics import Haptics, Region
from hrc_cell.haptics.terms import PHASES, RESTING, Readout
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Shape

_OBJECT, _FORBIDDEN = (0.2, 0.75, 0.65, 0.7), (0.9, 0.2, 0.2, 0.3)
_PATH, _GUIDE, _LOAD = (0.3, 0.6, 1.0, 1.0), (1.0, 0.8, 0.1, 1.0), (0.7, 0.5, 0.3, 0.8)
_BEADS = 60


def note(settings: Haptics, now: Readout, *, blends: bool) -> str:
    """Alpha, a warning and the trial, in a sentence each."""
    shares = [f"{value:.2f}" for value in now[:3]]
    notes = [f"Alpha is {', '.join(shares[: 1 if len(set(shares)) == 1 else 3])}."] * blends
    if 0 <= now.warning < len(regions := settings.cues.forbidden):
        notes.append(f"Keep out of {regions[int(now.warning)].name}.")
    if now.phase != RESTING:
        notes.append(f"Trial: {PHASES[int(now.phase)].replace('_', ' ')}, {now.time_s:.0f} s.")
    elif settings.lesson:
        notes.append("No trial runs.")
    return " ".join(notes)


class SceneProps:
    """The same shapes at all times, in the world. A station is on the floor's picture already."""

    def __init__(self, settings: Haptics) -> None:
        from hrc_cell.haptics.scene import shape_of
        from hrc_cell.haptics.tasks import course_of

        self._fixed = [replace(shape_of(thing), rgba=_OBJECT) for thing in settings.objects]
        for region in settings.cues.forbidden:
            self._fixed += [] if region.station else _outline(region)
        self._beads, self._lesson = np.zeros((0, 3)), settings.lesson
        if self._lesson and self._lesson.path:
            _, track, _, rotation = course_of(self._lesson)
            beads = [track.at(place) for place in np.linspace(0, track.length, _BEADS)]
            self._beads = np.array(beads) @ rotation.T

    def at(self, places: Sequence[Sequence[float]]) -> list[Shape]:
        """With the scene's `PLACES`."""
        _, start, guide, load = places
        shapes = [
            Shape("sphere", (0.0015,), transform(at), rgba=_PATH) for at in self._beads + start
        ]
        if shapes:
            shapes.append(Shape("sphere", (0.005,), transform(guide), rgba=_GUIDE))
        if self._lesson and self._lesson.kind == "carry":
            shapes.append(Shape("box", (0.04,) * 3, transform(load), rgba=_LOAD))
        return self._fixed + shapes


def _outline(region: Region) -> list[Shape]:
    """A box, or for an area a pane 2 m high on each of its sides."""
    if region.size:
        size = tuple(side + 2 * region.margin for side in region.size)
        return [Shape("box", size, region.pose.matrix, rgba=_FORBIDDEN)]
    corners: Array = np.array(region.area)
    return [
        Shape(
            "box",
            (float(np.hypot(*way)), 2 * region.margin + 0.002, 2.0),
            transform((*(corner + way / 2), 1.0), (0, 0, np.arctan2(way[1], way[0]))),
            rgba=_FORBIDDEN,
        )
        for corner, way in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True)
    ]
