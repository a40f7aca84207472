"""The finger scenario: a finger or a gripper, the pull on its cable, and a ball on the ground."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded
from hrc_cell.resources import shipped_files
from hrc_cell.settings import Count, Number, Settings, load_settings, setting

LONGEST_RUN, SHORTEST_STEP, MOST_STEPS, MOST_PHALANGES = 120.0, 1e-5, 60_000, 48
Time = Annotated[Number, Field(ge=0, le=LONGEST_RUN)]
Force = Annotated[Number, Field(ge=-2000, le=2000)]
Place = Annotated[Number, Field(ge=-2, le=2)]
Keys = list[tuple[float, float]]


def _from_zero_on(keys: Keys) -> Keys:
    if any(keys[0]):
        raise ValueError("the run starts at rest, so the first pair must be [0, 0]")
    if any(later[0] <= earlier[0] for earlier, later in pairwise(keys)):
        raise ValueError("the times must rise")
    return keys


class Phalanx(Settings):
    """A rigid block, and the hinge in the middle of the notch before it."""

    length: Number = setting(0.015, unit="m", ge=0.002, le=0.5, doc="Of the block.")
    notch: Number = setting(
        math.pi / 2,
        unit="rad",
        ge=0.1,
        le=2.1,
        doc="The bend, either way, at which two blocks meet. The first meets its mount at half.",
    )
    stiffness: Number = setting(unit="N m/rad", ge=0, le=1000, doc="Of the hinge.")
    damping: Number = setting(unit="N m s/rad", ge=0, le=100, doc="Of the hinge.")
    cable_offset: Number = setting(
        unit="m", gt=0, le=0.1, doc="Of the cable from the hinge, while the finger is straight."
    )


class Finger(Settings):
    """All fingers of a gripper are alike."""

    thickness: Number = setting(0.015, unit="m", ge=0.001, le=0.2, doc="In the plane of bending.")
    width: Number = setting(0.015, unit="m", ge=0.001, le=0.2, doc="Along the hinges.")
    density: Number = setting(1100.0, unit="kg/m^3", ge=50, le=20_000, doc="Even throughout.")
    friction: Number = setting(0.0, ge=0, le=3, doc="Against the ball and other phalanges.")
    phalanges: list[Phalanx] = setting(min_length=1, max_length=MOST_PHALANGES, doc="Root first.")

    @model_validator(mode="after")
    def _holds_its_cable(self) -> Self:
        for index, one in enumerate(self.phalanges):
            if one.cable_offset > 0.475 * self.thickness:
                raise ValueError(
                    f"the cable of phalanges[{index}] must run inside it, with a 'cable_offset' "
                    f"of at most {0.475 * self.thickness:.3g} m"
                )
        return self


class Cable(Settings):
    """One for each finger. All end on one slider, which the pull acts on."""

    pull: Annotated[list[tuple[Time, Force]], AfterValidator(_from_zero_on)] = setting(
        unit="s and N",
        min_length=1,
        max_length=1000,
        doc="Times and forces, joined by straight lines. Below 0 it pushes the slider back.",
    )
    stiffness: Number = setting(1e7, unit="N/m", ge=10, le=1e8, doc="Of each cable.")
    slackens: bool = setting(True, strict=True, doc="If not, it also pushes, like a spring.")
    slider_mass: Number = setting(0.01, unit="kg", ge=1e-4, le=100, doc="Of the slider.")
    slider_damping: Number = setting(
        10.0, unit="N s/m", ge=0, le=1e5, doc="Against its motion. It has a stop where it starts."
    )


class Ball(Settings):
    """Solid and free."""

    radius: Number = setting(unit="m", ge=0.001, le=0.5, doc="It starts on the ground.")
    mass: Number = setting(unit="kg", ge=1e-5, le=100, doc="Even throughout.")
    at: tuple[Place, Place] = setting((0.0, 0.0), unit="m", doc="Its x and y at the start.")


class Palm(Settings):
    """Above the origin, with fingers that hang from it in a circle and close inwards."""

    fingers: Count = setting(3, ge=2, le=6, doc="Evenly spaced.")
    radius: Number = setting(unit="m", gt=0, le=0.5, doc="Of the circle of their first hinges.")
    height: Number = setting(unit="m", gt=0, le=2, doc="Of those hinges at the start.")
    splay: Number = setting(0.0, unit="rad", ge=-0.5, le=1.2, doc="Of a straight finger, outwards.")
    lift: Annotated[
        list[tuple[Time, Annotated[Number, Field(ge=0, le=2)]]], AfterValidator(_from_zero_on)
    ] = setting(
        [(0.0, 0.0)],
        unit="s and m",
        min_length=1,
        max_length=1000,
        doc="Times and rises. It moves smoothly from each to the next, and rests at each.",
    )


class Scenario(Settings):
    """With no `palm`, one finger stands on the ground at the origin, and closes towards +x."""

    version: Literal[1] = setting(doc="Of the format.")
    title: str = setting("", max_length=200, doc="For the report.")
    duration: Number = setting(6.0, unit="s", gt=0, le=LONGEST_RUN, doc="Of the run.")
    step: Number = setting(
        0.01, unit="s", ge=SHORTEST_STEP, le=0.05, doc="Shortened if the finger is too quick."
    )
    gravity: Number = setting(9.81, unit="m/s^2", ge=0, le=100, doc="Downwards.")
    restitution: Number = setting(0.0, ge=0, le=1, doc="Of the impacts between bodies.")
    ground_friction: Number = setting(
        0.0, ge=0, le=3, doc="Against the ball. A phalanx has this or its own, whichever is less."
    )
    finger: Finger = setting(doc="Its shape and its hinges.")
    cable: Cable = setting(doc="What closes it.")
    ball: Ball = setting(doc="What it closes on.")
    palm: Palm | None = setting(None, doc="Makes it a gripper.")
    expect: Literal["held", "lost"] | None = setting(
        None, doc="What must become of the ball, or else the run fails."
    )

    @property
    def fingers(self) -> int:
        """How many there are."""
        return self.palm.fingers if self.palm else 1

    @property
    def steps(self) -> int:
        """How many make up the run."""
        return round(self.duration / self.step)

    @property
    def most_steps(self) -> int:
        """The limit, which falls as the phalanges multiply."""
        return MOST_STEPS * 10 // max(self.fingers * len(self.finger.phalanges), 10)

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        if (count := self.fingers * len(self.finger.phalanges)) > MOST_PHALANGES:
            raise ValueError(
                f"all fingers together have {MOST_PHALANGES} phalanges at most, not {count}"
            )
        if not 2 <= self.steps <= self.most_steps:
            raise ValueError(
                f"this run can have 2 to {self.most_steps} steps, not {self.steps}; "
                "change 'duration' or 'step'"
            )
        return self


def load_scenario(name: str | Path) -> Scenario:
    """Read a scenario file, or else the shipped scenario of that name."""
    path, shipped = home_expanded(name), shipped_files("finger")
    if not path.is_file() and not path.suffix:
        if str(name) not in shipped:
            raise InputError(
                f"there is no finger scenario '{str(name)[:80]}'. "
                f"Give a YAML file, or one of {', '.join(shipped)}."
            )
        path = shipped[str(name)]
    return load_settings(path, Scenario, "finger scenario")
