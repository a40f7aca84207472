"""What the interlock knows of a feeder, all of it from its heartbeats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.polygons import Array
from hrc_cell.cell.schema import CellFile
from hrc_cell.safety.beat_watch import BeatWatch
from hrc_cell.safety.permit_holder import MOST_BALLS
from hrc_cell.safety.protocol import Heartbeat

CREEP = 0.05
"""m that a part may move during a monitored stop. A hanging platform swings a little."""


class FeederWatch(BeatWatch):
    """Where the feeder is, which stations it asks for, and whether it obeys."""

    def __init__(self, name: str, cell: CellFile) -> None:
        super().__init__(name)
        self.longest_stop = cell.safety.lease + cell.feeders[name].stopping_time
        self.wanted = 0
        """A bit for each station that it asks for."""
        self._areas = [np.array(station.area) for station in cell.stations]
        self._balls: Array = np.empty((0, 4))
        self._rest: Array | None = None

    def take(self, now: float, beat: Heartbeat) -> None:
        """Note a heartbeat. Of one that makes no sense, the place and the wishes are not taken."""
        trouble = ""
        if not self._place(beat.position):
            trouble = "its place is not known"
        elif not all(index in range(len(self._areas)) for index in beat.wanted):
            trouble = "it asks for an unknown station; give all nodes the same cell file"
        else:
            self.wanted = sum({1 << int(index) for index in beat.wanted})
        self.beat, self.heard = beat._replace(trouble=beat.trouble or trouble), now

    def creep(self, stopped_for: float | None) -> str:
        """Call in each step, with how long a monitored stop has lasted. Says if it moved."""
        if stopped_for is None or stopped_for < self.longest_stop:
            self._rest = None
            return ""
        centres = self._balls[:, :3]
        if self._rest is None or self._rest.shape != centres.shape:
            self._rest = centres
        moved = (np.linalg.norm(centres - self._rest, axis=1) > CREEP).any()
        return f"{self.name} moved during a monitored stop" if moved else ""

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        beat, rest = self.beat and self.beat.logged(), self._rest
        own = [self.wanted, self._balls.ravel().tolist(), None if rest is None else rest.tolist()]
        return [beat, self.acknowledged, self.heard, *own]

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        beat, (servo_id, latch_count), self.heard, self.wanted, balls, rest = state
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
        for bit, area in enumerate(self._areas):
            if (polygons.signed_distance(area, balls[:, :2]) <= balls[:, 3]).any():
                self.stations |= 1 << bit
        return True
