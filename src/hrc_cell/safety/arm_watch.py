"""What the interlock knows of an arm, all of it from the servo's heartbeats."""

from collections import deque
from typing import Any

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.robot.envelope import Envelope
from hrc_cell.safety.beat_watch import BeatWatch
from hrc_cell.safety.protocol import Heartbeat
from hrc_cell.safety.stopping import stopping_time
from hrc_cell.safety.zones import INSIDE, Zones

CREEP = 0.01
"""rad that a joint may move during a monitored stop."""


class ArmWatch(BeatWatch):
    """Where the arm is, and whether it obeys."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell.arm.name)
        safety = cell.settings.safety
        self.envelope = Envelope(cell.urdf, cell.limits)
        self.centres = self.envelope.centres(cell.robot.home)
        self.swept: Array = np.empty((0, 4))
        """The spheres of the last few heartbeats, to tell the arm's echoes from a person's."""
        self._zones = (
            Zones(self.envelope, cell.settings.stations) if cell.settings.stations else None
        )
        self._memory = max(
            (scanner.latency + scanner.timeout for scanner in safety.scanners), default=0.0
        )
        self._longest_stop = safety.lease + stopping_time(cell)
        self._recent: deque[tuple[float, list[float], Array]] = deque()
        self._rest: list[float] | None = None

    def take(self, now: float, beat: Heartbeat) -> None:
        """Note a heartbeat."""
        position = list(beat.position)
        if len(position) != len(self.envelope.joints) or not np.isfinite(position).all():
            beat = beat._replace(trouble=beat.trouble or "its joint positions are not known")
        else:
            self._note(now, position)
        self.beat, self.heard = beat, now

    def creep(self, stopped_for: float | None) -> str:
        """Call in each step, with how long a monitored stop has lasted. Says if the arm moved."""
        if stopped_for is None or stopped_for < self._longest_stop or not self._recent:
            self._rest = None
            return ""
        position = self._recent[-1][1]
        self._rest = self._rest or position
        for joint, q, rest in zip(self.envelope.joints, position, self._rest, strict=True):
            if abs(q - rest) > CREEP:
                return f"{self.name}: {joint} moved during a monitored stop"
        return ""

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        recent = [[when, position] for when, position, _ in self._recent]
        return [
            self.beat and self.beat.logged(),
            self.acknowledged,
            self.heard,
            self._rest,
            recent,
        ]

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        beat, (servo_id, latch_count), self.heard, self._rest, recent = state
        self.beat, self.acknowledged = beat and Heartbeat(*beat), (servo_id, latch_count)
        self._recent.clear()
        for when, position in recent:
            self._note(when, position)

    def _note(self, now: float, position: list[float]) -> None:
        self.centres = self.envelope.centres(position)
        self._recent.append((now, position, np.column_stack([self.centres, self.envelope.radii])))
        while now - self._recent[0][0] > self._memory:
            self._recent.popleft()
        self.swept = np.concatenate([spheres for _, _, spheres in self._recent])
        if self._zones:
            self.stations = self._zones.mask(self.centres, INSIDE)
