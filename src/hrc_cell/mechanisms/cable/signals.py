"""What passes between the controller, the drives and the tracker."""

from typing import NamedTuple

from hrc_cell.robot.frames import Array


class Pose(NamedTuple):
    """From the tracker."""

    time: float
    """When it was measured."""
    values: Array
    """The platform's position in the world, and its quaternion."""


class Winches(NamedTuple):
    """From the drives."""

    time: float
    lengths: Array
    """m of cable that are paid out, from the anchor to the platform."""
    tensions: Array
    braked: bool


class Command(NamedTuple):
    """To the drives, which follow the tensions for as long as their brakes are open."""

    tensions: Array
    brakes: bool


class Outcome(NamedTuple):
    """How a goal has ended."""

    status: int
    """As the exit status of hrc."""
    message: str


class Sample(NamedTuple):
    """One moment of a simulated cell, for judging it. Pose, speed and tensions are true ones."""

    time: float
    world_T_platform: Array
    speed: float
    tensions: Array
    estimated_mass: float
    state: str
    reason: str
