"""What the planner is told, and what it finds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from hrc_cell.cell.parts import HeldPart
from hrc_cell.errors import InputError

Place = Any
"""To the planner, joint positions or a 4x4 pose. To the client, whatever its moves take."""


@dataclass(frozen=True)
class Situation:
    """How the cell stands when a move begins. Everything but the planner's arm stands still."""

    joints: Mapping[str, ArrayLike]
    """By the name of an arm, or of a whole robot in its own order. Every arm must be given."""
    closed: Collection[str] = ()
    """Stations to keep out of."""
    held: Mapping[str, HeldPart] = field(default_factory=dict)
    """By the name of the arm that holds it."""
    touching: Collection[str] = ()
    """Fixtures, the floor or the other arm's tool: what this tool and its part may touch."""


@dataclass(frozen=True)
class Speed:
    """Upper bounds on a move. The joints' own limits always hold too."""

    tool: float = 0.25
    """m/s of the tool point."""
    turn: float = 1.5
    """rad/s at which the tool turns."""
    acceleration: float = 1.5
    """m/s^2 of the tool point."""
    joint: float = 10.0
    """rad/s of any joint."""
    joint_acceleration: float = 100.0
    """rad/s^2 of any joint."""
    ramp: float = 0.05
    """s in which a joint's acceleration may rise from zero to its limit; this bounds the jerk."""

    def __post_init__(self) -> None:
        for name in (one.name for one in fields(self)):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 1e-4 <= float(value) <= 1000):
                raise InputError(f"the speed's '{name}' is {value!r}. Give 0.0001 to 1000, in SI.")


@dataclass(frozen=True, eq=False)
class Joint:
    """A step along the straight line in joint space."""

    goal: Place
    blend: float = 0.0
    """m from the goal within which the tool point may cut the corner. At 0 it stops there."""


@dataclass(frozen=True, eq=False)
class Line:
    """A step on which the tool point goes straight, and the tool turns evenly."""

    goal: Place
    """Joint positions stand for their pose."""
    blend: float = 0.0


@dataclass(frozen=True, eq=False)
class Arc:
    """A step on which the tool point goes round a circle, and the tool turns evenly."""

    via: Place
    """Only its position counts. The planner also takes x, y and z in the world."""
    goal: Place
    blend: float = 0.0


Step = Joint | Line | Arc


@dataclass(frozen=True)
class Collision:
    """Two things that touch, or are too near."""

    part: str
    """A link of the arm, its tool or its held part."""
    obstacle: str
    """A fixture, a link, a held part or a closed station."""
    distance: float
    """m between them; 0 if they overlap."""
    time: float = 0.0
    """s into the waypoints."""

    def __str__(self) -> str:
        if self.distance <= 0:
            return f"{self.part} would hit {self.obstacle}"
        return f"{self.part} would come within {1e3 * self.distance:.1f} mm of {self.obstacle}"
