"""The file that `hrc plan lift` reads."""

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from hrc_cell.cell.common import Point, Polygon
from hrc_cell.cell.lifter import Lifter
from hrc_cell.settings import Count, Number, Settings, load_settings, setting

MOST_ROBOTS, MOST_AREAS = 16, 100
_NEED_AN_OUTLINE = ("centre", "centre_sigma", "robots", "restricted", "obstacles")


class Payload(Settings):
    """What is to be lifted, as it lies on the floor."""

    mass: Number = setting(unit="kg", ge=0.001, le=100_000, doc="The payload's mass.")
    mass_sigma: Number = setting(0.0, unit="kg", ge=0, le=100_000, doc="Its standard deviation.")
    outline: Polygon | None = setting(None, unit="m", doc="Its corners, in order round it.")
    centre: Point | None = setting(None, unit="m", doc="Of mass. Without it, the centroid.")
    centre_sigma: Number = setting(0.0, unit="m", ge=0, le=10, doc="Its standard deviation.")
    robots: Count | None = setting(
        None, ge=1, le=MOST_ROBOTS, doc="How many to place. Without it, the fewest that can be."
    )
    restricted: list[Polygon] = setting(
        [], unit="m", max_length=MOST_AREAS, doc="Areas that no plate may touch."
    )
    obstacles: list[Polygon] = setting(
        [], unit="m", max_length=MOST_AREAS, doc="What stands near it."
    )

    @model_validator(mode="after")
    def _has_an_outline(self) -> Self:
        if self.outline is None and (keys := [k for k in _NEED_AN_OUTLINE if getattr(self, k)]):
            raise ValueError(f"'{keys[0]}' is for placing the robots, which needs an 'outline'")
        return self


class LiftFile(Settings):
    """A robot, and perhaps a payload."""

    version: Literal[1] = setting(doc="Of this format: write 'version: 1'.")
    lifter: Lifter = setting(Lifter(), doc="One robot, as in the cell file's 'transport.lifter'.")
    payload: Payload | None = setting(None, doc="What is to be lifted.")


def read_lift_file(path: Path) -> LiftFile:
    """Raises `InputError` with the line and the key."""
    return load_settings(path, LiftFile, "lift file")
