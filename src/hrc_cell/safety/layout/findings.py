"""What the layout check finds."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.polygons import Array
from hrc_cell.safety.distances import ROUNDING, Distance, Term

ProblemKind = Literal[
    "way_round",
    "too_close",
    "unwatched_floor",
    "reach_in",
    "reach_over",
    "reach_out_of_station",
    "narrow_mat",
    "unseen",
    "scanner_mounting",
    "power_and_force",
    "grip_force",
]


@dataclass(frozen=True, eq=False)
class Problem:
    """One reason why a layout fails."""

    kind: ProblemKind
    names: tuple[str, ...]
    """The devices, fixtures or stations concerned."""
    message: str
    """What is wrong, and the fix."""
    where: Array | None = None
    """World x and y."""
    points: Array = field(default_factory=lambda: np.empty((0, 2)))
    """The floor concerned, or for a way round, that way."""


@dataclass(frozen=True, eq=False)
class Spacing:
    """How far one device stands from the arm's reach, against how far it must."""

    name: str
    kind: Literal["curtain", "mat", "protective_field", "separation"]
    station: str
    required: Distance
    times: tuple[Term, ...]
    """The parts of the whole time T."""
    actual: float | None
    """m. None if people meet another device first, or the arm cannot reach its station."""
    ends: tuple[Array, Array] | None
    """The two points that `actual` lies between: on the device, and on the reach."""
    remark: str = ""

    @property
    def too_close(self) -> bool:
        """Whether it fails."""
        return self.actual is not None and self.actual < self.required.value - ROUNDING

    @property
    def required_mm(self) -> int:
        """Rounded up."""
        return millimetres_up(self.required.value)

    @property
    def actual_mm(self) -> int | None:
        """Rounded down."""
        return None if self.actual is None else math.floor(self.actual * 1e3 + 1e-6)

    @property
    def short_mm(self) -> int:
        """By how much it stands too close."""
        return self.required_mm - (self.actual_mm or 0) if self.too_close else 0


def millimetres_up(length: float) -> int:
    """A least distance in whole millimetres."""
    return math.ceil(length * 1e3 - 1e-6)


def place(point: ArrayLike) -> str:
    """World x and y, for a message."""
    x, y = np.asarray(point, float).round(2) + 0.0
    return f"({x:.2f}, {y:.2f})"


def middle_of(points: Array) -> Array:
    """The one of the points that is nearest to their mean."""
    return np.asarray(points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])
