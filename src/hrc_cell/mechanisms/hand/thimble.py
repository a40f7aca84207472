"""A fingertip's force from a thimble's three sensors: one under the pad, and one on each side.

The finger squeezes both side sensors, so only their difference is a force on the thimble. Nothing
senses a force along the finger.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from hrc_cell.errors import InputError
from hrc_cell.passivity.checks import numbers
from hrc_cell.robot.frames import Array
from hrc_cell.settings import Number, Settings, setting

SENSORS = ("pad", "left", "right")
"""Left and right are as seen from the back of the finger, looking towards its tip."""
_NEARLY = 0.95
"""Of the range, since the finger's own squeeze is in the zeros and has taken up some of it."""
_Gain = Annotated[Number, Field(gt=0, le=1e9)]
_Reading = Annotated[Number, Field(ge=-1e9, le=1e9)]


class Thimble(Settings):
    """A sensor's force is its gain times its reading less its zero."""

    gains: tuple[_Gain, _Gain, _Gain] = setting((1, 1, 1), unit="N", doc="For each unit read.")
    zeros: tuple[_Reading, _Reading, _Reading] = setting((0, 0, 0), doc="Worn, touching nothing.")
    max_force: Number = setting(111.0, unit="N", gt=0, le=1e4, doc="A sensor's range: 25 lb.")
    min_force: Number = setting(0.05, unit="N", gt=0, le=100, doc="Less on the pad is no touch.")
    height: Number = setting(0.008, unit="m", ge=0, le=0.1, doc="Of the side sensors over the pad.")
    friction: Number = setting(0.8, gt=0, le=5, doc="Between the thimble and what it holds.")


class ThimbleForces(NamedTuple):
    """What the finger does to what it touches; a value for each row of readings."""

    normal: Array
    """N along the tip's y, out of the pad."""
    lateral: Array
    """N along its z, to the left."""
    torque: Array
    """N m about its x, at the pad."""
    margin: Array
    """The share of the normal force beyond what keeps it from slipping; 0 with no touch."""
    saturated: NDArray[np.bool_]
    """Whether a sensor is at the end of its range, so that the others are too small."""


def thimble_forces(readings: ArrayLike, thimble: Thimble) -> ThimbleForces:
    """From rows of the three `SENSORS`."""
    rows = np.atleast_2d(numbers("The readings", readings))
    if rows.shape[1:] != (3,):
        raise InputError(f"A thimble has three readings: {', '.join(SENSORS)}.")
    pad, left, right = ((rows - thimble.zeros) * thimble.gains).T
    normal, lateral = np.maximum(pad, 0.0), left - right
    margin = 1 - np.abs(lateral) / (thimble.friction * np.maximum(normal, thimble.min_force))
    saturated = np.max([pad, left, right], axis=0) >= _NEARLY * thimble.max_force
    margin = np.where(normal >= thimble.min_force, margin, 0.0)
    return ThimbleForces(normal, lateral, -thimble.height * lateral, margin, saturated)
