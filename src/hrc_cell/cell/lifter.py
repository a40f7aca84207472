"""One of the mobile robots that lift a payload together: its body, its lifter and its friction."""

from typing import Self

from pydantic import model_validator

from hrc_cell.settings import Number, Settings, setting


class Lifter(Settings):
    """A round robot on two driven wheels and a castor, with a parallelogram on a free turret.

    The body and the turret are centred on the middle of the axle.
    """

    radius: Number = setting(0.18, unit="m", ge=0.02, le=2, doc="Of the body, wheels and all.")
    height: Number = setting(
        0.12, unit="m", ge=0.005, le=2, doc="Of the platform on which the payload lands."
    )
    mass: Number = setting(25.0, unit="kg", ge=0.05, le=5000, doc="Of one robot with its lifter.")
    wheel_base: Number = setting(
        0.16, unit="m", ge=0.005, le=2, doc="How far the castor is ahead of the axle."
    )
    track: Number = setting(0.32, unit="m", ge=0.01, le=4, doc="Between the driven wheels.")
    centre_ahead: Number = setting(
        0.05, unit="m", gt=0, le=2, doc="How far the robot's centre of mass is ahead of the axle."
    )
    wheel_friction: Number = setting(0.7, ge=0.01, le=2, doc="Of the wheels on the floor.")
    plate_friction: Number = setting(0.7, ge=0.01, le=2, doc="Of the plate on the payload.")
    plate_width: Number = setting(
        0.08, unit="m", ge=0.005, le=2, doc="Of the plate that presses on the payload."
    )
    landing: Number | None = setting(
        None,
        unit="m",
        gt=0,
        le=4,
        doc="How far behind the robot's front the payload's edge lands. "
        "Without it, the middle of the range in which no load tips the robot.",
    )
    mount_length: Number = setting(
        0.12, unit="m", gt=0, le=4, doc="Of the platform behind the landing, kept for the pivots."
    )
    clearance_ahead: Number = setting(
        0.02, unit="m", ge=0.001, le=1, doc="The plate passes this far ahead of the front edge."
    )
    clearance_above: Number = setting(
        0.02, unit="m", ge=0.001, le=1, doc="It is then this far above the platform."
    )
    start_angle: Number = setting(
        0.175, unit="rad", gt=0, le=1.5, doc="Of the bars above the level, with the plate down."
    )
    pivot_setback: Number = setting(
        0.02, unit="m", ge=0, le=2, doc="How far the first pivot is behind the landing."
    )
    pivot_height: Number = setting(
        0.02, unit="m", ge=0, le=2, doc="Of the first pivot above the platform."
    )
    pivot_spacing: Number = setting(
        0.05,
        unit="m",
        ge=0.002,
        le=2,
        doc="Between the two pivots: the parallelogram's short side.",
    )
    least_singularity_margin: Number = setting(
        0.26, unit="rad", ge=0, le=1.5, doc="How near to flat the parallelogram may come."
    )
    force_accuracy: Number = setting(
        0.3, unit="N", gt=0, le=1000, doc="Standard deviation of the error in a lifter's reading."
    )
    safety_factor: Number = setting(
        1.25, ge=1, le=10, doc="The robots must be able to lift this many times the payload."
    )
    least_margin: Number = setting(
        0.03, unit="m", ge=0.001, le=10, doc="The least static stability margin of a payload."
    )
    gap: Number = setting(
        0.05, unit="m", ge=0.001, le=2, doc="Kept between placed robots, and to obstacles."
    )
    approach: Number = setting(
        0.2, unit="m", ge=0, le=5, doc="The least straight run before the plate touches."
    )

    @model_validator(mode="after")
    def _fits_its_body(self) -> Self:
        if self.wheel_base > self.radius:
            raise ValueError("the castor is outside the body: 'wheel_base' is more than 'radius'")
        if max(self.track, self.plate_width) > 2 * self.radius:
            key = "track" if self.track > 2 * self.radius else "plate_width"
            raise ValueError(f"'{key}' is wider than the body, which is twice 'radius'")
        if self.centre_ahead >= self.wheel_base:
            raise ValueError("the robot would tip: 'centre_ahead' must be less than 'wheel_base'")
        return self
