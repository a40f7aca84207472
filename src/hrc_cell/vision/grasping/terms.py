"""What is found out about a part."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.vision.grasping.scene import Floats, Mask, Window
from hrc_cell.vision.images import Box


class UnfitError(Exception):
    """A part has no pose or no grasp. The message is the reason."""


@dataclass(frozen=True, eq=False)
class Body:
    """A part as a box under its largest face, and whatever stands on that face."""

    world_T_face: Array
    """In the middle of the face: x along it, and z out of it."""
    length: float
    width: float
    below: float
    above: float
    floor: float
    """The world z of the table, or of the bin's floor."""
    window: Window
    own: Mask
    """Its pixels in the window."""
    flat: Mask
    """Those on the face."""
    points: Floats
    """Rows of x, y and z in the face's frame, of all that the box under the face leaves out."""
    boxy: bool = True
    """Whether it fills that box. If not, `points` are all of it."""
    covered: float = 0.0
    """The share of the face that something else lies over."""

    @property
    def size(self) -> tuple[float, float, float]:
        """Of the box round it."""
        return self.length, self.width, self.below + self.above

    @property
    def world_T_centre(self) -> Array:
        """Of that box."""
        pose = self.world_T_face.copy()
        pose[:3, 3] += pose[:3, 2] * (self.above - self.below) / 2
        return pose

    def corners(self, *, with_pieces: bool = True) -> Array:
        """In the world. The odd ones are the upper ones."""
        x, y, pose = self.length / 2, self.width / 2, self.world_T_face
        local = np.array(list(product((-x, x), (-y, y), (-self.below, self.above * with_pieces))))
        return np.asarray(local @ pose[:3, :3].T + pose[:3, 3])


class Hold(NamedTuple):
    """A grasp, with what it is ranked by."""

    world_T_tcp: Array
    opening: float
    width: float
    spare: float
    """m of error to either side that it forgives."""
    bite: float
    """How far the fingers reach down the part, as a share of what is wanted."""
    off_centre: float
    """As a share of half the part's length. Only the first ranking goes by it."""
    contacts: tuple[tuple[float, float], ...]
    """Seen along the approach, from the part's middle, as shares of half its length."""
    skew: float = 0.0
    """rad between the approach and the part's own axis."""
    slants: tuple[float, float] = (0.0, 0.0)
    """rad by which the part's side under each finger is turned from that finger's face."""


class Found(NamedTuple):
    """All that became of one box."""

    box: Box
    body: Body | None
    holds: tuple[Hold, ...]
    reason: str
