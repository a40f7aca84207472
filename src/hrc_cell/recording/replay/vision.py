"""Replays the detector, and the search for poses and grasps."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.recording.replay.cells import Cells
from hrc_cell.recording.replay.core import Core, Event, MissingInputError, Row
from hrc_cell.robot.frames import Array
from hrc_cell.vision.images import Box, Picture

if TYPE_CHECKING:
    from hrc_cell.vision.looking import Looker

_SAME_SCORE, _SAME_PIXELS = 0.02, 0.5
_Inputs = tuple[Row, "Looker", Picture, Array, list[Box]]


class VisionReplay(Core):
    """Looks at each picture again."""

    name, marker = "vision", "graspable"
    tolerance = 1e-3  # It works on float32, in which another CPU rounds otherwise.
    exact = ("detections", "graspable")
    reports = ("Sighting",)
    remembers = False

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        self._loaded: tuple[Path, Looker] | None = None

    def inputs(self, row: Row, events: list[Event]) -> _Inputs:
        """The row, the model, the picture with its pose, and the boxes that were found in it."""
        from hrc_cell.vision import log

        if tuple(self.columns) != log.COLUMNS:
            raise InputError("vision/steps has other columns than this release logs.")
        (event,) = (event for event in events if event["kind"] == "Picture")
        looker = self._looker(Path(event["model"]), str(event["digest"]))
        try:
            picture, pose = log.picture_of(event)
            looker.surveyor.ranking = log.ranking_of(event)
        except InputError as error:
            raise MissingInputError(str(error)) from error
        boxes = [
            Box(event["label"], float(event["score"]), (x0, y0, x1, y1))
            for event in events
            if event["kind"] == "Sighting"
            for x0, y0, x1, y1 in [map(float, event["box"])]
        ]
        return row, looker, picture, pose, boxes

    def step(self, inputs: _Inputs) -> tuple[Row, list[Event]]:
        """A box within the detector's rounding of a recorded one goes on as that one."""
        from hrc_cell.vision import log

        (step, now, *_), looker, picture, pose, recorded = inputs
        boxes = [next((r for r in recorded if _same(r, box)), box) for box in looker.boxes(picture)]
        found = looker.surveyor.survey(picture, boxes, pose).found
        return log.row(int(step), now, found), log.given(int(step), found)

    def decision(self, row: Row) -> str:
        """The two counts."""
        return f"{row[2]:.0f} parts, {row[3]:.0f} with a grasp"

    def _looker(self, logged: Path, digest: str) -> "Looker":
        from hrc_cell.vision.looking import Looker, vision_of

        given = vision_of(self.cells.cell).model if "vision.model" in self.cells.changes else None
        advice = "Give its file with --set vision.model=FILE"
        if self._loaded is None or self._loaded[0] != (given or logged):
            try:
                self._loaded = given or logged, Looker(self.cells.cell, given or logged)
            except InputError as error:
                if given:
                    raise
                raise MissingInputError(f"{str(error).rstrip('.')}. {advice}") from error
        if (looker := self._loaded[1]).detector.digest != digest:
            text = f"{looker.model} is not the recorded model, whose SHA-256 is {digest:.64}."
            if not given:
                raise MissingInputError(f"{text} {advice}")
            self.notes += [text] * (text not in self.notes)
        return looker


def _same(a: Box, b: Box) -> bool:
    near = np.abs(np.subtract(a.box, b.box)).max() <= _SAME_PIXELS
    return bool(near and a.label == b.label and abs(a.score - b.score) <= _SAME_SCORE)
