"""The `transport` group of the cell file: mobile robots that bring a payload to a station."""

from itertools import combinations
from math import dist
from typing import Self

import numpy as np
from pydantic import model_validator

from hrc_cell.cell import polygons
from hrc_cell.cell.common import NAME, Angle, Point, Polygon
from hrc_cell.cell.feeders import Feeder
from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array
from hrc_cell.settings import Count, Number, Settings, setting

MOST_ROBOTS = 12
LONGEST_SIDE = 30.0
"""m, of the box round the floor."""
LAG = 0.15
"""s by which a base may follow its command late, with the age of its pose."""


class MobileRobot(Settings):
    """One of the group."""

    name: str = setting(pattern=NAME, doc="Named in reasons; also the namespace of its topics.")
    home: Point = setting(unit="m", doc="World x and y of where it parks.")
    heading: Angle = setting(0.0, unit="rad", doc="At its home, from the world's x axis.")


class Pickup(Settings):
    """Where payloads are left for the robots."""

    centre: Point = setting(unit="m", doc="The payload is the unknown thing nearest to this point.")
    radius: Number = setting(1.8, unit="m", ge=0.3, le=4, doc="It lies wholly within this.")
    restricted: list[Polygon] = setting(
        [], unit="m", max_length=16, doc="Areas, in world x and y, in which no plate may touch it."
    )
    areal_density: Number = setting(
        8.0, unit="kg/m^2", gt=0, le=5000, doc="For the guess of its mass before it is weighed."
    )
    height: Number = setting(0.5, unit="m", gt=0, le=3, doc="Of the tallest payload.")


class Driving(Settings):
    """What each base can do, and how it is steered."""

    wheel_speed: Number = setting(0.6, unit="m/s", ge=0.05, le=2, doc="At a wheel's rim, at most.")
    wheel_acceleration: Number = setting(1.2, unit="m/s^2", ge=0.1, le=5, doc="Likewise.")
    speed: Number = setting(0.45, unit="m/s", ge=0.03, le=1, doc="Of a robot by itself.")
    carry_speed: Number = setting(
        0.25, unit="m/s", ge=0.02, le=0.5, doc="Of the fastest point of the loaded group."
    )
    lift_time: Number = setting(4.0, unit="s", ge=2, le=60, doc="For a lifter's whole swing.")
    plate_stiffness: Number = setting(
        3000.0, unit="N/m", ge=10, le=1e6, doc="Of the spring behind each plate."
    )
    gain: Number = setting(4.0, unit="1/s", ge=1, le=30, doc="The law's k, on the heading's error.")
    sigma: Number = setting(0.1, unit="m", ge=0.01, le=1, doc="The law's distance of slowing down.")
    clearance: Number = setting(
        0.07, unit="m", ge=0.05, le=0.5, doc="That routes keep from obstacles and other robots."
    )
    formation_limit: Number = setting(
        0.025, unit="m", ge=0.005, le=0.2, doc="A carrier this far from its place latches a stop."
    )


class Links(Settings):
    """What the robots' topics are like."""

    stamped: bool = setting(False, doc="Whether cmd_vel is a TwistStamped and not a Twist.")
    frame: str = setting(
        "world", max_length=100, doc="The frame_id of odom. That frame must be the cell's world."
    )
    silence: Number = setting(
        0.2, unit="s", ge=0.05, le=1, doc="Without a robot's odom for this long, a stop latches."
    )
    watchdog: Number = setting(
        0.2,
        unit="s",
        ge=0.05,
        le=1,
        doc="Without a cmd_vel for this long, a base brakes by itself.",
    )
    echo_error: Number = setting(
        0.01, unit="m", ge=0.002, le=0.03, doc="Of a scanned point, with the pose's; one sigma."
    )


class SimPayload(Settings):
    """A prism that stands on the floor."""

    outline: Polygon = setting(unit="m", doc="Corners, as world x and y.")
    mass: Number = setting(unit="kg", gt=0, le=5000, doc="Its true mass.")
    centre: Point = setting(unit="m", doc="World x and y of its true centre of mass.")
    height: Number = setting(0.25, unit="m", gt=0, le=3, doc="As it is drawn.")


class TransportSim(Settings):
    """The simulated floor. Only the simulator reads it. Errors are standard deviations."""

    payload: SimPayload | None = setting(None, doc="What waits in the pickup area.")
    unmapped: list[Polygon] = setting(
        [], unit="m", max_length=50, doc="Things on the floor that the cell file does not list."
    )
    lag: Number = setting(0.06, unit="s", ge=0.01, le=0.5, doc="Of the wheels; 15 % apart.")
    slip: Number = setting(0.01, ge=0, le=0.2, doc="Of each wheel: a fixed and a changing share.")
    position_error: Number = setting(
        0.001, unit="m", ge=0, le=0.1, doc="Of a pose: white noise, and as much that wanders."
    )
    heading_error: Number = setting(0.002, unit="rad", ge=0, le=0.2, doc="Likewise.")
    range_error: Number = setting(0.005, unit="m", ge=0, le=0.1, doc="Of each beam.")
    seed: Count = setting(0, ge=0, lt=2**32, doc="For all of these.")


class Transport(Feeder):
    """Robots that lift a payload together, and carry it on their backs."""

    area: Polygon = setting(unit="m", doc="The floor that robots and payload keep to.")
    robots: list[MobileRobot] = setting(min_length=3, max_length=MOST_ROBOTS, doc="All alike.")
    pickup: Pickup = setting(doc="Where payloads are left.")
    station: str = setting(pattern=NAME, doc="Where they go, if a goal names no other station.")
    set_down: Point | None = setting(
        None, unit="m", doc="They go as near to this point in it as can be; else to its middle."
    )
    use_all: bool = setting(False, doc="Lift with every robot that fits, not with the fewest.")
    lifter: Lifter = setting(Lifter(), doc="Each robot's body and lifter.")
    driving: Driving = setting(Driving(), doc="Limits and gains.")
    links: Links = setting(Links(), doc="The robots' topics.")
    sim: TransportSim = setting(TransportSim(), doc="The simulated floor.")

    @property
    def floor(self) -> Array:
        """Its `area`."""
        return np.array(self.area, float)

    @property
    def height(self) -> float:
        """The tallest payload at the top of a swing, which is under twice the platform's height."""
        return self.pickup.height + 2 * (self.lifter.height + self.lifter.clearance_above)

    @property
    def stopping_time(self) -> float:
        """Also if the stop is left to the bases' watchdogs."""
        driving = self.driving
        return self.links.watchdog + driving.wheel_speed / driving.wheel_acceleration + LAG

    @property
    def names(self) -> list[str]:
        """The robots'."""
        return [robot.name for robot in self.robots]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if np.ptp(self.floor, axis=0).max() > LONGEST_SIDE:
            raise ValueError(f"'area' may be {LONGEST_SIDE:g} m long at most; give metres")
        if max(self.driving.speed, self.driving.carry_speed) > 0.9 * self.driving.wheel_speed:
            raise ValueError(
                "'driving.speed' and 'driving.carry_speed' may be 90 % of 'driving.wheel_speed' at "
                "most, or the wheels have nothing left to steer with"
            )
        if not polygons.contains(self.area, self.pickup.centre)[0]:
            raise ValueError("'pickup.centre' is outside 'area'")
        room = self.lifter.radius + self.driving.clearance
        for robot in self.robots:
            if polygons.signed_distance(self.area, robot.home)[0] > -room:
                raise ValueError(f"the home of {robot.name} must be {room:g} m inside 'area'")
        for one, other in combinations(self.robots, 2):
            if one.name == other.name:
                raise ValueError(f"two robots are called '{one.name}'; give each its own name")
            if dist(one.home, other.home) < (apart := room + self.lifter.radius):
                raise ValueError(
                    f"the homes of {one.name} and {other.name} must be {apart:g} m apart"
                )
        return self
