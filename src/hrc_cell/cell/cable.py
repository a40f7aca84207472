"""The `cable` group of the cell file. The defaults are the robot of Kumar et al."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from hrc_cell.cell import polygons
from hrc_cell.cell.common import NAME, Coordinate
from hrc_cell.cell.feeders import Feeder
from hrc_cell.cell.polygons import Array
from hrc_cell.settings import Number, Settings, setting

Position = tuple[Coordinate, Coordinate, Coordinate]
_Near = Annotated[Number, Field(ge=-3, le=3)]
_Offset = tuple[_Near, _Near, _Near]
_Edge = Annotated[Number, Field(ge=0.02, le=3)]
_Radius = Annotated[Number, Field(ge=0.01, le=3)]

SETTLING = 0.3
"""s from the end of a stop's ramp until the brakes are asked for."""
_BRAKES_CLOSE = 0.1
"""s"""


class CablePlace(Settings):
    """A target with a name."""

    name: str = setting(pattern=NAME, doc="For `hrc cable move --to`.")
    xyz: Position = setting(unit="m", doc="The platform's centre, in the world frame.")


class CableSim(Settings):
    """The simulated platform, winches and tracker. The controller reads none of this."""

    start: Position | None = setting(
        None, unit="m", doc="Where it hangs at first. By default, at the first of `places`."
    )
    mass: Number | None = setting(
        None, unit="kg", ge=0.5, le=5000, doc="The true mass, if it is not the model's."
    )
    centre: _Offset = setting((0, 0, 0), unit="m", doc="The true centre of mass, from the model's.")
    inertia_error: Number = setting(
        0.05, ge=-0.5, le=1, doc="The share by which the true inertia exceeds the model's."
    )
    position_noise: Number = setting(0.0002, unit="m", ge=0, le=0.01, doc="Of the pose, RMS.")
    angle_noise: Number = setting(0.0005, unit="rad", ge=0, le=0.05, doc="Likewise.")
    pose_delay: Number = setting(0.02, unit="s", ge=0, le=0.5, doc="Until a pose is published.")
    tension_noise: Number = setting(0.5, unit="N", ge=0, le=50, doc="Of each load cell, RMS.")
    tension_error: Number = setting(
        0.005, ge=0, le=0.1, doc="Each load cell's gain is wrong by a share of up to this."
    )
    winch_lag: Number = setting(
        0.015, unit="s", ge=0.002, le=0.2, doc="The true time constant of a winch's tension."
    )
    watchdog: Number = setting(
        0.1, unit="s", ge=0.03, le=0.5, doc="The drives brake when no command has come for this."
    )
    brake_delay: Number = setting(
        0.04, unit="s", ge=0, le=0.1, doc="For the brakes to close or open."
    )
    stretch: Number = setting(
        0.015, unit="m", ge=0.002, le=0.1, doc="Of a braked cable, at `max_tension`."
    )


class CableRobot(Feeder):
    """A platform that hangs on four cables, whose winches follow a tension."""

    anchors: tuple[Position, Position, Position, Position] = setting(
        ((0, 0, 3), (0, 5, 3), (5, 5, 3), (5, 0, 3)),
        unit="m",
        doc="Where each cable leaves its pulley, in the world frame, in order round the room.",
    )
    attachments: tuple[_Offset, _Offset, _Offset, _Offset] = setting(
        ((-0.25, -0.25, 0.2), (-0.25, 0.25, 0.2), (0.25, 0.25, 0.2), (0.25, -0.25, 0.2)),
        unit="m",
        doc="Where each holds the platform, in its frame, whose origin is the centre of mass.",
    )
    size: tuple[_Edge, _Edge, _Edge] = setting(
        (0.5, 0.5, 0.2), unit="m", doc="A box about that origin which holds platform and load."
    )
    mass: Number = setting(
        30.0, unit="kg", ge=0.5, le=5000, doc="With the usual load. The estimate starts from it."
    )
    gyration: tuple[_Radius, _Radius, _Radius] | None = setting(
        None, unit="m", doc="Radii of gyration about x, y and z. By default, a solid box's."
    )
    min_tension: Number = setting(1.0, unit="N", gt=0, le=1e5, doc="No command is below it.")
    max_tension: Number = setting(500.0, unit="N", gt=0, le=1e5, doc="No command is above it.")
    tension_reserve: Number = setting(
        10.0, unit="N", ge=0, le=1e4, doc="What a plan leaves for feedback, at both limits."
    )
    tension_rate: Number = setting(
        600.0, unit="N/s", ge=1, le=1e6, doc="No command changes faster."
    )
    winch_lag: Number = setting(
        0.015, unit="s", ge=0.002, le=0.05, doc="The time constant of a winch's tension."
    )
    bandwidth: Number = setting(
        25.0, unit="1/s", ge=10, le=50, doc="Of the estimate. Lower it for a noisy tracker."
    )
    max_tilt: Number = setting(
        0.7, unit="rad", gt=0, le=1.2, doc="From level. The platform tilts towards the walls."
    )
    top_speed: Number = setting(
        0.5, unit="m/s", ge=0.01, le=2, doc="Of the platform's fastest point."
    )
    acceleration: Number = setting(0.4, unit="m/s^2", ge=0.01, le=3, doc="Of a planned move.")
    braking_time: Number = setting(
        0.9, unit="s", ge=0.3, le=5, doc="In which a move slows to a stand on its line."
    )
    tolerance: Number = setting(
        0.001, unit="m", ge=0.0001, le=0.1, doc="Within this of its target, a move has arrived."
    )
    clearance: Number = setting(
        0.12,
        unit="m",
        ge=0.01,
        le=2,
        doc="That a plan keeps from the floor, the fixtures and the arms' reach.",
    )
    following_error: Number = setting(
        0.08,
        unit="m",
        ge=0.005,
        le=1,
        doc="It brakes and latches when a point of the platform is this far from its plan.",
    )
    length_error: Number = setting(
        0.04,
        unit="m",
        ge=0.002,
        le=0.5,
        doc="Likewise when a winch's length differs by this from what the pose implies.",
    )
    timeout: Number = setting(
        0.1, unit="s", ge=0.03, le=0.5, doc="Likewise when the pose or the winches' state is older."
    )
    places: list[CablePlace] = setting([], max_length=100, doc="Targets with names.")
    sim: CableSim = setting(CableSim(), doc="Only the simulator reads it.")

    @property
    def floor(self) -> Array:
        """Between the anchors. No plan takes the platform out of it."""
        return polygons.convex_hull(np.array(self.anchors, float)[:, :2])

    @property
    def height(self) -> float:
        """The highest anchor's."""
        return max(z for _, _, z in self.anchors)

    @property
    def stopping_time(self) -> float:
        """Until the brakes hold. The ramp takes a third longer if the pace was rising."""
        return 4 / 3 * self.braking_time + SETTLING + _BRAKES_CLOSE

    @model_validator(mode="after")
    def _can_hang(self) -> Self:
        outline = np.array(self.anchors, float)[:, :2]
        start, end = polygons.edges(outline)
        if polygons.segments_cross(start, end, start, end).any():
            raise ValueError("the outline of 'anchors' crosses itself; give them in order round it")
        if len(self.floor) < 4 or abs(polygons.signed_area(outline)) < 0.25:
            raise ValueError(
                "seen from above, 'anchors' must be the corners of a convex area of at least "
                "0.25 m^2; give them in metres"
            )
        if min(z for _, _, z in self.anchors) <= self.size[2]:
            raise ValueError("an anchor is no higher than the platform is thick; z counts upwards")
        if np.linalg.matrix_rank(np.diff(self.attachments, axis=0), tol=0.005) < 2:
            raise ValueError("'attachments' lie on one line; spread them over the platform")
        return self

    @model_validator(mode="after")
    def _limits_leave_room(self) -> Self:
        if self.max_tension - self.min_tension <= 2 * self.tension_reserve:
            raise ValueError(
                "'max_tension' must exceed 'min_tension' by more than twice 'tension_reserve'"
            )
        if self.following_error >= self.clearance:
            raise ValueError("'following_error' must be less than 'clearance', which it uses up")
        names = [place.name for place in self.places]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two places are called '{twice[0]}'; give each its own name")
        return self
