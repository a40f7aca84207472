"""The `shift` group of a worksheet or a sweep: what the arm does, and where a person goes."""

from typing import Annotated, Self

from pydantic import Discriminator, JsonValue, Tag, model_validator

from hrc_cell.cell.common import FilePath, Point, Pose
from hrc_cell.settings import Count, Number, Settings, setting

Goal = Annotated[
    Annotated[str, Tag("name")] | Annotated[Pose, Tag("pose")],
    Discriminator(lambda given: "name" if isinstance(given, str) else "pose"),
]


class Halt(Settings):
    """One place on the person's route."""

    at: Point = setting(unit="m", doc="World x and y.")
    stay: Number = setting(0.0, unit="s", ge=0, le=3600, doc="Time spent there on the way in.")


class Shift(Settings):
    """The arm repeats one cycle, while a person comes and goes."""

    poses: list[Goal] = setting(
        [],
        max_length=100,
        doc="One cycle visits these: names of taught poses, or {xyz, rpy} of the tool point.",
    )
    speed: Number = setting(1.0, unit="m/s", ge=0.01, le=10, doc="Of the tool point, at most.")
    acceleration: Number = setting(5.0, unit="m/s^2", ge=0.1, le=100, doc="Likewise.")
    dwell: Number = setting(0.2, unit="s", ge=0, le=600, doc="The wait at each pose, as to grip.")
    arm: str = setting("", doc="The arm that works. Empty: the first.")
    script: FilePath | None = setting(None, doc="A Python file, in place of 'poses'.")
    function: str = setting("run", doc="Its function, which takes the cell and does one cycle.")
    arguments: dict[str, JsonValue] = setting({}, max_length=32, doc="That function's keywords.")
    route: list[Halt] = setting(
        [],
        max_length=100,
        doc="From outside the cell inwards; the person returns the same way. Without it, that of "
        "the cell's 'sim.visitor'.",
    )
    walking_speed: Number = setting(1.2, unit="m/s", ge=0.1, le=3, doc="Along 'route'.")
    away: Number = setting(20.0, unit="s", ge=1, le=3600, doc="The time outside before each visit.")
    visits: Count = setting(1, ge=0, le=1000, doc="The shift ends after these. 0: after 'away'.")

    @model_validator(mode="after")
    def _has_one_job(self) -> Self:
        if self.poses and self.script:
            raise ValueError("give 'poses' or 'script', and not both")
        if len(self.poses) == 1 or len(self.route) == 1:
            raise ValueError("'poses' and 'route' need two entries or more")
        if self.arguments and not self.script:
            raise ValueError("'arguments' are for a 'script'")
        return self
