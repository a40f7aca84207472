"""Where the parts of a finger are, for any number of moments at once.

A phalanx's frame is at its hinge, with z along the finger, y along the hinge, and x on the side
that it closes towards. Arrays over phalanges are (fingers, phalanges).
"""

import math
from typing import NamedTuple

import numpy as np

from hrc_cell.mechanisms.finger.scenario import Scenario
from hrc_cell.robot.frames import Array, transform

BALL, GROUND, PALM = "ball", "ground", "palm"
_WEB_SHARE = 0.15
"""Of the finger's thickness."""


class Postures(NamedTuple):
    """Each has a row for each moment."""

    angles: Array
    """(N, fingers, phalanges), rad. Positive closes."""
    lift: Array
    """(N,): how far the palm has risen, m."""
    ball: Array
    """(N, 3): its centre, m."""


class Boxes(NamedTuple):
    """One for each phalanx of a finger, on the z axis of its frame."""

    sides: Array
    """(phalanges, 3), m."""
    centres: Array
    """(phalanges,), m along z."""


class Anatomy:
    """The sizes that follow from a scenario."""

    def __init__(self, scenario: Scenario) -> None:
        finger, palm = scenario.finger, scenario.palm
        self.scenario = scenario
        self.shape = (scenario.fingers, len(finger.phalanges))
        lengths, notches, offsets, stiffness, damping = np.array(
            [(p.length, p.notch, p.cable_offset, p.stiffness, p.damping) for p in finger.phalanges]
        ).T
        self.offsets: Array = offsets
        self.stiffness: Array = stiffness
        self.damping: Array = damping
        self.setbacks: Array = finger.thickness / 2 * np.tan(notches / 2)
        """From each hinge to the blocks on either side of it."""
        self.pitches: Array = self.setbacks + lengths + np.append(self.setbacks[1:], 0.0)
        """From each hinge to the next, or to the tip."""
        self.reaches: Array = self.pitches[::-1].cumsum()[::-1] + finger.thickness / 2
        """Nothing that a hinge turns is further from it."""
        self.guide_radii: Array = np.hypot(offsets, self.setbacks)
        """From each hinge to the cable's guides on either side of it."""
        self.limits: Array = np.append(notches[0] / 2, notches[1:])
        self.blocks = _boxes(finger.thickness, finger.width, lengths, self.setbacks + lengths / 2)
        self.webs = _boxes(
            _WEB_SHARE * finger.thickness, finger.width, self.pitches, self.pitches / 2
        )
        """The thin backbone. It has no mass, and only keeps the ball out of the notches."""
        self.masses: Array = finger.density * self.blocks.sides.prod(axis=1)
        self.names = [
            f"{f'finger {f + 1} ' if palm else ''}phalanx {p + 1}"
            for f, p in np.ndindex(self.shape)
        ]
        self.ball_start: Array = np.array([*scenario.ball.at, scenario.ball.radius])
        self.world_T_mounts: Array = np.eye(4)[None]
        """The frames of the first phalanges while they are straight, before any lift."""
        self.palm_sides: Array = np.zeros(3)
        self.palm_centre: Array = np.zeros(3)
        if palm:
            hanging = transform((palm.radius, 0, palm.height), (0, math.pi - palm.splay, 0))
            turns = np.arange(palm.fingers) * math.tau / palm.fingers
            self.world_T_mounts = np.array([transform(rpy=(0, 0, a)) @ hanging for a in turns])
            across = 2 * palm.radius + finger.thickness
            self.palm_sides = np.array([across, across, finger.thickness])
            self.palm_centre = np.array([0, 0, palm.height + finger.thickness / 2])

    @property
    def start(self) -> Postures:
        """The one moment at which a run begins."""
        return Postures(np.zeros((1, *self.shape)), np.zeros(1), self.ball_start[None])

    def frames(self, postures: Postures) -> Array:
        """`world_T_phalanx`, as (N, fingers, phalanges, 4, 4)."""
        bends = postures.angles.cumsum(axis=-1)
        sin, cos = np.sin(bends), np.cos(bends)
        local = np.zeros((*bends.shape, 4, 4))
        local[..., 0, 0] = local[..., 2, 2] = cos
        local[..., 0, 2], local[..., 2, 0] = sin, -sin
        local[..., 1, 1] = local[..., 3, 3] = 1.0
        local[..., 1:, 0, 3] = (self.pitches * sin).cumsum(axis=-1)[..., :-1]
        local[..., 1:, 2, 3] = (self.pitches * cos).cumsum(axis=-1)[..., :-1]
        frames: Array = self.world_T_mounts[:, None] @ local
        frames[..., 2, 3] += postures.lift[:, None, None]
        return frames

    def guides(self, postures: Postures) -> Array:
        """Where the cable leaves a block and enters the next: (N, fingers, phalanges, 2, 3)."""
        frames = self.frames(postures)
        hinges, inwards, along = frames[..., :3, 3], frames[..., :3, 0], frames[..., :3, 2]
        offsets, setbacks = self.offsets[:, None], self.setbacks[:, None]
        sin, cos = np.sin(postures.angles)[..., None], np.cos(postures.angles)[..., None]
        before = offsets * (cos * inwards + sin * along) - setbacks * (cos * along - sin * inwards)
        return np.stack([hinges + before, hinges + offsets * inwards + setbacks * along], axis=-2)


def centres_of(boxes: Boxes, frames: Array) -> Array:
    """In the world, given `Anatomy.frames`."""
    return frames[..., :3, 3] + boxes.centres[:, None] * frames[..., :3, 2]


def _boxes(thickness: float, width: float, lengths: Array, centres: Array) -> Boxes:
    return Boxes(np.array([(thickness, width, length) for length in lengths]), centres)
