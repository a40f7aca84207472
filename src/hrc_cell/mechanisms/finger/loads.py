"""The smooth forces on a finger: its hinges, its cable and the pull. Also the path of the palm.

The cable is straight between its guides. Across a hinge at the angle q it is 2 r cos(a + q / 2)
long, where the guides on both sides are r from the hinge and at the angle a to the finger. Its
tension is its stiffness times its stretch (equations 2 to 5 of Devigne, Cosimo and Brüls).
"""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.mechanisms.contact import Load
from hrc_cell.mechanisms.finger.anatomy import Anatomy
from hrc_cell.mechanisms.finger.scenario import Keys
from hrc_cell.robot.frames import Array


class Places(NamedTuple):
    """Where each coordinate is, in positions and in velocities alike."""

    hinges: NDArray[np.int64]
    """(fingers, phalanges)"""
    slider: int
    lift: int | None
    ball: int
    """The first of its own, which come last."""


class Loads:
    """Called as the solver's `forces`."""

    def __init__(self, anatomy: Anatomy, places: Places) -> None:
        self._cable, self._places = anatomy.scenario.cable, places
        self._pull_times, self._pulls = np.array(self._cable.pull).T
        self._radii = anatomy.guide_radii
        self._bearings = np.arctan2(anatomy.offsets, anatomy.setbacks)
        self._springs, self._dampers = np.zeros((2, places.ball + 6))
        self._springs[places.hinges] = anatomy.stiffness
        self._dampers[places.hinges] = anatomy.damping
        self._dampers[places.slider] = self._cable.slider_damping
        self._damping = np.diag(self._dampers)
        self._fingers = np.arange(len(places.hinges))[:, None]

    def pull(self, t: float) -> float:
        """On the slider, in N."""
        return float(np.interp(t, self._pull_times, self._pulls))

    def stretch(self, q: Array) -> Array:
        """Of each cable, in m, for one q or for rows of them."""
        quarter = q[..., self._places.hinges] / 4
        freed = 4 * self._radii * np.sin(self._bearings + quarter) * np.sin(quarter)
        return np.asarray(q[..., self._places.slider, None] - freed.sum(axis=-1))

    def tension(self, stretch: Array) -> Array:
        """Of cables with that stretch, in N."""
        return self._cable.stiffness * (np.maximum(stretch, 0) if self._cable.slackens else stretch)

    def __call__(self, t: float, q: Array, v: Array) -> Load:
        """The forces, and tangents that are exact where the cable bears no more than the pull.

        A trial state that is a hair off has a slack cable, or a huge tension. The exact tangents
        there would throw Newton's method from the one to the other for ever.
        """
        hinges, slider = self._places.hinges, self._places.slider
        stretch, bearings = self.stretch(q), self._bearings + q[hinges] / 2
        tension = self.tension(stretch)
        gradient = np.zeros((len(hinges), len(v)))
        gradient[self._fingers, hinges] = -self._radii * np.sin(bearings)
        gradient[:, slider] = 1.0
        force = -self._springs * q[:-1] - self._dampers * v - tension @ gradient
        force[slider] += (pull := self.pull(t))
        share = (pull - self._cable.slider_damping * v[slider]) / len(hinges)
        stiffness = gradient.T * self._slopes(stretch, share) @ gradient + np.diag(self._springs)
        bounded = np.clip(tension, -abs(pull), abs(pull))
        stiffness[hinges, hinges] -= bounded[:, None] * self._radii * np.cos(bearings) / 2
        return Load(force, stiffness, self._damping)

    def _slopes(self, stretch: Array, share: float) -> Array:
        """Of tension over stretch. A slack cable's is the secant to its `share` of the pull."""
        stiffness = self._cable.stiffness
        if not self._cable.slackens:
            return np.full(len(stretch), stiffness)
        if share <= 0:
            return np.where(stretch >= 0, stiffness, 0.0)
        return share / (share / stiffness + np.maximum(-stretch, 0.0))


def rise(keys: Keys, t: float) -> tuple[float, float]:
    """The palm's height and speed: a cycloid from key to key, so its acceleration never jumps."""
    index = max(bisect_right(keys, t, key=lambda key: key[0]), 1)
    if index == len(keys):
        return keys[-1][1], 0.0
    (begin, low), (end, high) = keys[index - 1], keys[index]
    turn = math.tau * (t - begin) / (end - begin)
    speed = (high - low) / (end - begin) * (1 - math.cos(turn))
    return low + (high - low) * (turn - math.sin(turn)) / math.tau, speed
