"""A calibration board, and the simulated one."""

import re
from typing import Literal, Self

from pydantic import field_validator, model_validator

from hrc_cell.cell.common import Pose
from hrc_cell.errors import InputError
from hrc_cell.settings import Count, Number, Settings, setting, validate_settings

DEFAULT_BOARD = "charuco:9x7:25"
_NUMBER = r"(\d{1,4}(?:\.\d{1,6})?)"
_FORM = re.compile(rf"([a-z]+):(\d{{1,3}})x(\d{{1,3}}):{_NUMBER}(?::{_NUMBER}(?::([4-7])x\6)?)?")


class Board(Settings):
    """Its origin is the pattern's centre, with x right, y down and z into the paper."""

    kind: Literal["charuco", "chessboard", "dots"] = setting(doc="The pattern.")
    columns: Count = setting(ge=4, le=40, doc="Of squares or dots.")
    rows: Count = setting(ge=4, le=40, doc="Likewise.")
    spacing_mm: Number = setting(unit="mm", ge=1, le=300, doc="From one to the next.")
    marker_mm: Number | None = setting(None, unit="mm", gt=0, doc="A ChArUco marker's side.")
    bits: Count = setting(4, ge=4, le=7, doc="Along that side: OpenCV's DICT_4X4 to DICT_7X7.")

    @model_validator(mode="after")
    def _has_room_for_markers(self) -> Self:
        if self.marker_mm and self.kind != "charuco":
            raise ValueError("only a ChArUco board has markers")
        if self.marker_mm and not 0.4 <= self.marker_mm / self.spacing_mm <= 0.9:
            raise ValueError("a marker's side is 40 to 90 % of a square's")
        return self

    @classmethod
    def named(cls, name: str) -> "Board":
        """From KIND:COLUMNSxROWS:MM, and for ChArUco perhaps :MARKER_MM and :5x5."""
        if not (found := _FORM.fullmatch(name.strip().casefold())):
            raise InputError(
                f"'{name[:80]}' names no board. Give its kind (charuco, chessboard or dots), its "
                f"squares or dots, and their spacing in mm, as in {DEFAULT_BOARD}"
            )
        given = zip(cls.model_fields, found.groups(), strict=True)
        return validate_settings({key: value for key, value in given if value}, cls, name)

    @property
    def name(self) -> str:
        """The reverse."""
        marker = f":{self.marker_mm:g}:{self.bits}x{self.bits}" if self.marker_mm else ""
        return f"{self.kind}:{self.columns}x{self.rows}:{self.spacing_mm:g}{marker}"

    @property
    def size(self) -> tuple[float, float]:
        """m, with a white margin of half a spacing."""
        return (self.columns + 1) * self.spacing_mm / 1e3, (self.rows + 1) * self.spacing_mm / 1e3


class SimBoard(Settings):
    """The camera sees it, and nothing collides with it."""

    pattern: str = setting(DEFAULT_BOARD, doc="As `hrc calibrate board` takes it.")
    pose: Pose = setting(doc="Of its centre, with x right, y down and z into the paper.")
    arm: str = setting("", doc="The arm whose flange carries it, and in whose frame `pose` is.")

    @field_validator("pattern")
    @classmethod
    def _names_a_board(cls, pattern: str) -> str:
        Board.named(pattern)
        return pattern
