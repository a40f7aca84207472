"""What finding, weighing and placing take and give. All points are in one frame of the floor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, edges, segments_cross, signed_area
from hrc_cell.errors import InputError

MOST_CORNERS = 400
SIGMAS = 3.0
"""A placing holds for errors in the mass and the centre of this many standard deviations."""


class Obstacles(NamedTuple):
    """What stands on the floor."""

    polygons: Sequence[ArrayLike] = ()
    discs: ArrayLike = ()
    """Rows of x, y and radius."""


NOTHING = Obstacles()


class Scan(NamedTuple):
    """One sweep of a range sensor."""

    pose: ArrayLike
    """The sensor's x, y and heading."""
    angles: ArrayLike
    """Of its beams from that heading, in order."""
    ranges: ArrayLike
    """Infinite where nothing is within `max_range`, and NaN where the beam says nothing."""
    max_range: float
    others: ArrayLike = ()
    """Rows of x, y and radius: robots that stood in view, and may have moved since."""


class Load(NamedTuple):
    """A payload's mass in kg and its centre of mass, with their standard deviations."""

    mass: float
    centre: Array
    mass_sigma: float = 0.0
    centre_sigma: float = 0.0
    """In the direction in which it is greatest."""


class Stance(NamedTuple):
    """Where one robot takes hold. It drives straight from `entry` through `stand` to `carry`."""

    contact: Array
    """The middle of its plate."""
    normal: Array
    """Into the payload."""
    entry: Array
    """The robot's centre, clear of the payload's convex hull."""
    stand: Array
    """Likewise, with the plate on the floor and touching."""
    carry: Array
    """Likewise, with the payload landed."""

    @property
    def heading(self) -> float:
        """The robot's, until the payload has landed."""
        return math.atan2(self.normal[1], self.normal[0])

    def footprint(self, lifter: Lifter) -> Array:
        """`Obstacles.discs` that cover a robot which has stopped at `stand` with its plate down."""
        step = lifter.plate_width / 2
        count = math.ceil((math.dist(self.contact, self.stand) - lifter.radius) / step)
        arm = self.contact - step * np.arange(count + 1)[:, None] * self.normal
        radii = np.full(len(arm), math.hypot(step, step / 2))
        return np.vstack([[*self.stand, lifter.radius], np.column_stack([arm, radii])])


def rows(what: str, given: ArrayLike, width: int) -> Array:
    """Any number of rows of `width` finite numbers."""
    try:
        table = np.array(given, float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be rows of {width} numbers.") from error
    if (table.size and table.shape[-1:] != (width,)) or not np.isfinite(table).all():
        raise InputError(f"{what} must be rows of {width} finite numbers.")
    return table.reshape(-1, width)


def is_simple(corners: Array) -> bool:
    """Whether they enclose an area, with none repeated and no edges that cross."""
    start, end = edges(corners)
    if len(corners) < 3 or (start == end).all(axis=1).any() or abs(signed_area(corners)) < 1e-6:
        return False
    apart = np.abs(np.subtract.outer(np.arange(len(start)), np.arange(len(start))))
    return not (
        segments_cross(start, end, start, end) & (apart > 1) & (apart < len(start) - 1)
    ).any()


def checked_outline(outline: ArrayLike) -> Array:
    """Anticlockwise."""
    corners = rows("An outline", outline, 2)
    if len(corners) > MOST_CORNERS or not is_simple(corners):
        raise InputError(
            f"An outline is 3 to {MOST_CORNERS} corners in order round an area, each given once, "
            "with no edges that cross."
        )
    return corners if signed_area(corners) > 0 else corners[::-1].copy()


def checked_load(load: Load) -> Load:
    """With its centre as an array."""
    centre = rows("A load's centre", load.centre, 2)
    figures = np.array([load.mass, load.mass_sigma, load.centre_sigma], float)
    if len(centre) != 1 or not (np.isfinite(figures).all() and figures.min() >= 0 < load.mass):
        raise InputError("A load has a mass above 0, one centre, and deviations of 0 or more.")
    return Load(float(load.mass), centre[0], float(load.mass_sigma), float(load.centre_sigma))
