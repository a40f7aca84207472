"""The lines along which a robot comes to rest when the gate brakes it."""

from collections.abc import Sequence

import numpy as np

from hrc_cell.robot.braking import BRAKING_FACTOR
from hrc_cell.servo.room.layout import Mask
from hrc_cell.servo.room.lookout import Lookout
from hrc_cell.servo.room.rules import Rules, Strictness
from hrc_cell.servo.room.sweep import Sweep

Floats = Sequence[float]


class Stops:
    """Each arm brakes on a straight line in joint space, in its own time.

    So between two arms that both move, the way has a knee where the first comes to rest.
    """

    def __init__(self, rules: Rules, sweep: Sweep, strictness: Strictness) -> None:
        self._groups = rules.groups
        self._brakings: list[float] = (BRAKING_FACTOR * rules.limits.acceleration).tolist()
        self._across = sum(sweep.layout.moved_by(g).astype(int) for g in self._groups) > 1
        count = 3 if len(self._groups) > 1 else 1
        none = np.zeros(len(sweep.layout.first), bool)
        self._whole, *self._legs = (Lookout(sweep, strictness, none) for _ in range(count))
        self._has_knee = False

    def watch(self, watched: Mask, changed: Mask | None = None) -> None:
        """As `Lookout.watch`."""
        self._whole.watch(watched, changed)
        for lookout in self._legs:
            lookout.watch(watched & self._across, changed)

    def blocked(self, tail: Floats, position: Floats, velocity: Floats, delay: float) -> int:
        """The pair that leaves no room if braking begins after `delay`, or -1.

        The way is taken from `tail`, so that it cuts corners as a lagging arm does.
        """
        rest, brakings, times = list(position), self._brakings, []
        for group in self._groups:
            times.append(time := max([abs(velocity[j]) / brakings[j] for j in group]))
            for joint in group:
                rest[joint] += velocity[joint] * (delay + time / 2)
        pair = self._whole.look(tail, rest)[1]
        self._has_knee = bool(self._legs) and sum(map(bool, times)) > 1
        if pair >= 0 or not self._has_knee:
            return pair
        knee, first = list(rest), min(filter(None, times))
        for group, time in zip(self._groups, times, strict=True):
            for joint in group if time else ():
                knee[joint] -= velocity[joint] * (time - first) ** 2 / (2 * time)
        return max(self._legs[0].look(tail, knee)[1], self._legs[1].look(knee, rest)[1])

    def prepare(self, resting_at: Floats | None = None) -> None:
        """As `Lookout.prepare`."""
        resting = resting_at is not None
        for lookout in (self._whole, *self._legs) if self._has_knee or resting else (self._whole,):
            if resting_at is not None:
                lookout.note(resting_at, resting_at)
            lookout.prepare()
