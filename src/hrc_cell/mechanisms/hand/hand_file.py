"""The hand file: its size and its thimble, and for a simulation its motion and all around it."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from hrc_cell.cell.common import NAME, Coordinate, Pose
from hrc_cell.cell.hand import Descriptor, HandSize, Solid
from hrc_cell.files import home_expanded
from hrc_cell.mechanisms.hand.anatomy import FINGERS, LINKS, PALM
from hrc_cell.mechanisms.hand.thimble import Thimble
from hrc_cell.resources import shipped_files
from hrc_cell.robot.tree import WORLD
from hrc_cell.settings import Number, Settings, load_settings, nearest, setting

LONGEST_RUN = 120.0
OF_THE_HAND = (PALM, *LINKS, *(f"{finger}_tip" for finger in FINGERS))
Vector = tuple[Coordinate, Coordinate, Coordinate]
Time = Annotated[Number, Field(ge=0, le=LONGEST_RUN)]
Kind = Literal[
    "fixed", "translational", "rotational", "cylindrical", "universal", "spherical", "free"
]


def _require_rising(times: Sequence[float]) -> None:
    if any(later <= earlier for earlier, later in pairwise(times)):
        raise ValueError("the times of a 'motion' must rise")


class Body(Settings):
    """A rigid body, and the joint that carries it."""

    name: str = setting(pattern=NAME, doc="Its own.")
    parent: str = setting(WORLD, max_length=100, doc="The world, a body, or a link of the hand.")
    joint: Kind = setting("fixed", doc="Along or about z; a universal one about x, and then y.")
    pose: Pose = setting(Pose(), doc="Of the joint in the parent. It is the body's frame at first.")
    solid: Solid | None = setting(None, doc="In its frame, of even density.")
    mass: Number = setting(0.1, unit="kg", ge=1e-4, le=1000, doc="With no solid, at its origin.")
    friction: Number = setting(
        0.8, ge=0, le=5, doc="Under a fingertip; of a plane, under a body too."
    )
    damping: Number = setting(0.0, unit="N s/m, N m s/rad", ge=0, le=1e4, doc="In its joint.")
    effort: Number = setting(0.0, unit="N, N m", ge=-1e4, le=1e4, doc="Of an actuator.")
    motion: list[tuple[Time, Coordinate]] = setting(
        [], unit="s, and m or rad", max_length=1000, doc="Or times and positions that it enforces."
    )

    @model_validator(mode="after")
    def _is_driven_one_way(self) -> Self:
        if (self.effort or self.motion) and self.joint not in ("translational", "rotational"):
            raise ValueError("only a translational or a rotational joint has an actuator")
        if self.effort and self.motion:
            raise ValueError("give an actuator either an 'effort' or a 'motion'")
        _require_rising([time for time, _ in self.motion])
        return self


class _Element(Settings):
    between: tuple[str, str] = setting(doc="Two of the world, the bodies and the hand's links.")
    points: tuple[Vector, Vector] = setting(
        ((0, 0, 0), (0, 0, 0)), unit="m", doc="Its ends, each in the frame of what it is fixed to."
    )


class Spring(_Element):
    """A spring and a damper side by side."""

    stiffness: Number = setting(unit="N/m", ge=0, le=1e8, doc="Along it.")
    damping: Number = setting(0.0, unit="N s/m", ge=0, le=1e6, doc="Along it.")
    length: Number | None = setting(None, unit="m", ge=0, le=100, doc="Slack; or as at the start.")


class Beam(_Element):
    """A Timoshenko beam with no mass, clamped at both ends, and straight at the start."""

    section: list[Annotated[Number, Field(ge=1e-5, le=1)]] = setting(
        unit="m", min_length=1, max_length=2, doc="Its radius; or its level width and its height."
    )
    young: Number = setting(2.1e11, unit="Pa", ge=1e3, le=2e12, doc="Young's modulus.")
    poisson: Number = setting(0.3, ge=0, le=0.5, doc="Poisson's ratio.")
    damping: Number = setting(0.0, unit="s", ge=0, le=1, doc="Its damping over its stiffness.")


class Key(Settings):
    """One posture of a motion."""

    time: Time = setting(unit="s", doc="When.")
    posture: Descriptor = setting(unit="rad", doc="The second descriptor.")


class HandFile(Settings):
    """Only `version` is needed."""

    version: Literal[1] = setting(doc="Of the format.")
    size: HandSize = setting(HandSize(), doc="Of the hand.")
    thimble: Thimble = setting(Thimble(), doc="Its sensors.")
    parent: str = setting(WORLD, max_length=100, doc="The world, or the body that carries it.")
    pose: Pose = setting(Pose(), doc="Of the palm, in that.")
    gravity: Vector = setting((0, 0, -9.81), unit="m/s^2", doc="In the world.")
    stiffness: Number = setting(2.0, unit="N m/rad", ge=0, le=1000, doc="Towards the motion.")
    damping: Number = setting(0.005, unit="N m s/rad", ge=0, le=10, doc="In each of its joints.")
    motion: list[Key] = setting([], max_length=1000, doc="What the fingers mean to do.")
    bodies: list[Body] = setting([], max_length=32, doc="Bodies.")
    springs: list[Spring] = setting([], max_length=64, doc="Springs.")
    beams: list[Beam] = setting([], max_length=64, doc="Beams.")

    @field_validator("motion")
    @classmethod
    def _rises(cls, keys: list[Key]) -> list[Key]:
        _require_rising([key.time for key in keys])
        return keys

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        parents = dict.fromkeys(OF_THE_HAND, self.parent)
        for body in self.bodies:
            if body.name in (WORLD, *parents):
                raise ValueError(f"the name '{body.name}' is taken; give each body its own")
            parents[body.name] = body.parent
        ends = [element.between for element in (*self.springs, *self.beams)]
        for name in (*parents.values(), *(end for pair in ends for end in pair)):
            if name not in (WORLD, *parents):
                near = nearest(name, (WORLD, *parents))
                raise ValueError(f"there is no body '{name[:80]}'; the nearest is '{near}'")
        if any(first == second for first, second in ends):
            raise ValueError("a spring or a beam is 'between' two different bodies")
        for name in parents:
            above = name
            for _ in parents:
                above = parents.get(above, WORLD)
            if above != WORLD:
                raise ValueError(f"the parents of '{name}' go round, and never reach the world")
        return self


def hand_file_path(name: str) -> Path:
    """A file, or else the shipped example of that name."""
    path = home_expanded(name)
    return path if path.is_file() else shipped_files("hands").get(name, path)


def load_hand_file(name: str) -> HandFile:
    """With an empty name, the usual hand by itself."""
    if not name:
        return HandFile.model_validate({"version": 1})
    return load_settings(hand_file_path(name), HandFile, "hand file")
