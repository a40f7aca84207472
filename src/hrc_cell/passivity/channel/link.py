"""One direction of a bad link, from a seed: delay, jitter, loss, repeats and reordering."""

import heapq
import math
from typing import Generic, TypeVar

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.settings import Number, Settings, setting

T = TypeVar("T")


class LinkSettings(Settings):
    """Both directions are alike. Packets overtake each other once jitter exceeds their period."""

    round_trip: Number = setting(0.0, unit="s", ge=0, le=5, doc="The mean, there and back.")
    jitter: Number = setting(
        0.0, ge=0, le=1, doc="Each packet's delay is off the mean by up to this share, either way."
    )
    loss: Number = setting(0.0, ge=0, le=1, doc="The chance that a packet is lost.")
    repeats: Number = setting(0.0, ge=0, le=1, doc="The chance that it arrives a second time.")

    @property
    def spread(self) -> float:
        """The longest one-way delay less the shortest, in seconds: a side's `jitter`."""
        return self.jitter * self.round_trip


def delays(settings: LinkSettings, random: np.random.Generator, count: int) -> Array:
    """For each of `count` packets, its delay and its repeat's. Infinity is never."""
    draws = random.random((count, 4))
    delay = settings.round_trip / 2 + settings.spread * (draws[:, :2] - 0.5)
    delay[draws[:, 2] < settings.loss] = math.inf
    delay[draws[:, 3] >= settings.repeats, 1] = math.inf
    return delay


class Link(Generic[T]):
    """Carries anything. While it is `cut`, what is sent or falls due is lost."""

    def __init__(self, settings: LinkSettings, seed: int) -> None:
        self.settings, self.cut = settings, False
        self._random = np.random.default_rng(seed)
        self._flying: list[tuple[float, int, T]] = []
        self._count = 0

    def send(self, packet: T, now: float) -> None:
        """Put a packet in at the time `now`, in seconds."""
        for delay in delays(self.settings, self._random, 1)[0].tolist():
            if math.isfinite(delay) and not self.cut:
                self._count += 1
                heapq.heappush(self._flying, (now + delay, self._count, packet))

    def arrivals(self, now: float) -> list[T]:
        """What has come out by `now`, in the order in which it did."""
        arrived = []
        while self._flying and self._flying[0][0] <= now:
            arrived.append(heapq.heappop(self._flying)[2])
        return [] if self.cut else arrived
