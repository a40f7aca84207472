"""A scripted operator: where the hand means to be, and how it works a gamepad or a device."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.teleop import Gamepad
from hrc_cell.robot.frames import Array
from hrc_cell.sim.hand import STIFFNESS

_STYLUS_MASS, _STYLUS_DAMPING, _STYLUS_STEP = 1.0, 40.0, 0.001


class Gesture(NamedTuple):
    """In so many seconds, the hand goes smoothly to this offset from where it took hold."""

    name: str
    seconds: float
    offset: Sequence[float]
    """A shift and a rotation vector, in the world's axes."""
    clutch: bool = False


def down(depth: float) -> tuple[float, ...]:
    """An offset."""
    return 0.0, 0.0, -depth, 0.0, 0.0, 0.0


def routine(depth: float = 0.06, hold: float = 4.0) -> list[Gesture]:
    """It ends where it began. The hand aims `depth` down, at whatever is in the way."""
    aside = 0.02, 0.03, 0.0, 0.0, 0.0, 0.15
    return [
        Gesture("moving freely", 2.5, aside),
        Gesture("moving back", 2.5, down(0.0)),
        Gesture("approaching", 4.0, down(depth)),
        Gesture("pressing", hold, down(depth)),
        Gesture("leaving", 2.5, down(0.0)),
        Gesture("resting", 1.0, down(0.0)),
        Gesture("moving with the clutch", 1.2, (0.0, -0.02, 0.0, 0.0, 0.0, 0.0), clutch=True),
        Gesture("moving with the clutch", 1.2, down(0.0), clutch=True),
        Gesture("moving with the clutch", 0.6, down(0.0), clutch=True),
    ]


def between(start: Sequence[float], gesture: Gesture, time: float) -> Array:
    """The offset, that long after a gesture began at `start`."""
    share = (1 - math.cos(math.pi * min(time / gesture.seconds, 1.0))) / 2
    return np.asarray(start + share * np.subtract(gesture.offset, start))


def joy_for(pad: Gamepad, push: Array, buttons: Sequence[int]) -> tuple[list[float], list[int]]:
    """The axes and buttons that give these shares of the full push, with those buttons down."""
    axes = [0.0] * (max(pad.axes) + 1)
    for index, sign, share in zip(pad.axes, pad.signs, push.clip(-1, 1).tolist(), strict=False):
        if index >= 0 and share:
            axes[index] = sign * math.copysign(
                pad.dead_zone + abs(share) * (1 - pad.dead_zone), share
            )
    count = 1 + max(pad.deadman_button, pad.clutch_button, pad.engage_button)
    return axes, [int(index in buttons) for index in range(count)]


class HeldStylus:
    """A haptic device of three axes, with the hand's mass, damping and grip."""

    def __init__(self) -> None:
        self.position, self._velocity = np.zeros((2, 3))

    def advance(self, seconds: float, aim: Array, force: Array) -> None:
        """The device's motors hold `force` for that long."""
        for _ in range(round(min(seconds, 0.05) / _STYLUS_STEP)):
            net = STIFFNESS * (aim - self.position) - _STYLUS_DAMPING * self._velocity + force
            self._velocity = self._velocity + net * (_STYLUS_STEP / _STYLUS_MASS)
            self.position = self.position + self._velocity * _STYLUS_STEP
