"""Where a loose part is: ground truth, for the simulated camera and for judges."""

from typing import NamedTuple

from hrc_cell.robot.frames import Array


class Placed(NamedTuple):
    """One part."""

    number: int
    """It keeps this for as long as it is in the world."""
    kind: str
    world_T_part: Array
