"""What the interlock knows of a feeder, all of it from its heartbeats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.safety.beat_watch import BeatWatch
from hrc_cell.safety.layout.reach import Reach
from hrc_cell.safety.permit_holder import MOST_BALLS
from hrc_cell.safety.protocol import Heartbeat

CREEP = 0.05
"""m that a part may move while it must stand. A hanging platform swings a little."""


class FeederWatch(BeatWatch):
    """Where the feeder is, which stations it asks for, and whether it obeys."""

    def __init__(self, name: str, cell: Cell) -> None:
        super().__init__(name)
        settings, own = cell.settings, cell.settings.feeders[name]
        self.longest_stop = settings.safety.lease + own.stopping_time
        self.wanted = 0
        """A bit for each station that it asks for."""
        self._areas = [np.array(station.area) for station in settings.stations]
        self._floor, self._reach = own.floor, Reach(cell)
        self._balls: Array = np.empty((0, 4))
        self._rest: Array | None = None
        self._held_since: float | None = None
        self._astray = ""

    def take(self, now: float, beat: Heartbeat) -> None:
        """Note a heartbeat. Of one that makes no sense, the place and the wishes are not taken.

        Only the step out of bounds latches, so that it can be driven back after a reset.
        """
        trouble, was_in_bounds = "", len(self._balls) and not self._astray
        if not self._place(beat.position):
            trouble = "its place is not known"
        elif not all(index in range(len(self._areas)) for index in beat.wanted):
            trouble = "it asks for an unknown station; give all nodes the same cell file"
        else:
            self.wanted = sum({1 << int(index) for index in beat.wanted})
        if was_in_bounds:
            trouble = trouble or self._astray
        self.beat, self.heard = beat._replace(trouble=beat.trouble or trouble), now

    def creep(self, now: float, held: str) -> str:
        """Call in each step, with when it must stand for people, if it must. Says if it moved."""
        if not held or self._held_since is None:
            self._held_since = now if held else None
        if self._held_since is None or now - self._held_since < self.longest_stop:
            self._rest = None
            return ""
        centres = self._balls[:, :3]
        if self._rest is None or self._rest.shape != centres.shape:
            self._rest = centres
        moved = (np.linalg.norm(centres - self._rest, axis=1) > CREEP).any()
        return f"{self.name} moved {held}" if moved else ""

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        beat, rest = self.beat and self.beat.logged(), self._rest
        own = [self.wanted, self._balls.ravel().tolist(), None if rest is None else rest.tolist()]
        return [beat, self.acknowledged, self.heard, *own, self._held_since]

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        beat, (servo_id, latch_count), self.heard, self.wanted, balls, rest, held = state
        self._held_since = held
        self.beat, self.acknowledged = beat and Heartbeat(*beat), (servo_id, latch_count)
        self._rest = None if rest is None else np.reshape(rest, (-1, 3))
        self._balls, self.stations = np.empty((0, 4)), 0
        self._place(balls)

    def _place(self, numbers: Sequence[float]) -> bool:
        if len(numbers) % 4 or not 0 < len(numbers) <= 4 * MOST_BALLS:
            return False
        balls = np.reshape(np.array(numbers, float), (-1, 4))
        if not np.isfinite(balls).all() or (balls[:, 3] < 0).any():
            return False
        self._balls, self.stations = balls, 0
        in_the_way = self._reach.gap(balls[:, :3]) < 0
        for bit, area in enumerate(self._areas):
            inside = polygons.signed_distance(area, balls[:, :2]) <= balls[:, 3]
            self.stations |= int(inside.any()) << bit
            in_the_way &= ~inside
        self._astray = "it has entered an arm's reach outside a station" if in_the_way.any() else ""
        if not polygons.contains(self._floor, balls[:, :2]).all():
            self._astray = "it has left the floor that the cell file gives it"
        return True
