"""One look: from a picture and the camera's pose to parts and grasps, with the real detector."""

from pathlib import Path

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.cell.vision import Vision
from hrc_cell.errors import InputError, NoAnswerError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.detector import load_model
from hrc_cell.vision.grasping import drawing
from hrc_cell.vision.grasping.hand import gripping_limb
from hrc_cell.vision.grasping.survey import Survey, Surveyor
from hrc_cell.vision.images import Box, Picture, Rgb

_BLACK, _WHITE, _LEAST_DEPTH = 12, 250, 0.02


def vision_of(cell: Cell) -> Vision:
    """Raises `InputError` if the cell has no such group."""
    if cell.settings.vision is None:
        raise InputError("this cell cannot look for parts. Give the cell file a 'vision' group")
    return cell.settings.vision


class Looker:
    """It keeps nothing from one picture to the next."""

    def __init__(self, cell: Cell, model: Path | None = None) -> None:
        """`model` replaces the cell's."""
        self._settings = settings = vision_of(cell)
        if (path := model or settings.model) is None:
            raise InputError(
                "the cell has no model. Make one with 'hrc vision train', and give it as "
                "'vision.model' in the cell file, or as the argument 'model'"
            )
        self.model, self.detector = path, load_model(path, settings.threads)
        self.surveyor, limb = Surveyor(cell), gripping_limb(cell)
        self._gripper = limb.tool.gripper if limb and limb.tool else None

    @property
    def unused_sizes(self) -> list[str]:
        """The labels in `vision.parts` that the model never gives."""
        return [p.label for p in self._settings.parts if p.label not in self.detector.classes]

    def boxes(self, picture: Picture) -> list[Box]:
        """Raises `NoAnswerError` for a blind camera, which would seem to see an empty table."""
        some = picture.rgb[::8, ::8].max(axis=2)
        if np.quantile(some, 0.999) < _BLACK:
            raise NoAnswerError("the picture is black. Is the lens covered, or the light off?")
        if np.quantile(picture.rgb[::8, ::8], 0.001) > _WHITE:
            raise NoAnswerError("the picture is white. Shorten the camera's exposure")
        if picture.depth is not None and (picture.depth[::8, ::8] > 0).mean() < _LEAST_DEPTH:
            raise NoAnswerError("the picture has no depth. Is the camera too near, or covered?")
        return self.detector.detect(picture.rgb, self._settings.threshold)

    def look(self, picture: Picture, world_T_camera: Array) -> Survey:
        """Both steps."""
        return self.surveyor.survey(picture, self.boxes(picture), world_T_camera)

    def annotated(self, survey: Survey) -> Rgb:
        """With this cell's gripper."""
        return drawing.annotated(survey, self._gripper)
