"""How long each stop of a moving arm took, from the servo's steps."""

import math
from typing import NamedTuple

import numpy as np

from hrc_cell.recording.report.envelope import Array
from hrc_cell.recording.report.markup import escape, number, table, tag
from hrc_cell.recording.report.sheet import Section, Sheet

_MOST_STOPS = 100
_AT_REST = 0.01
"""rad/s, as in the stop test."""
_NOTE = (
    "From the cycle in which the servo knew of the stop until every joint is below 0.01 rad/s. "
    "The device's own reaction comes before that. The interlock's table has the cause."
)


class _Stop(NamedTuple):
    time: float
    latched: bool
    speed: float
    position: Array


class Braking:
    """A stop that has steps missing, or that is lifted before the arm stands, is left out."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        self._sheet, self._topic = sheet, topic
        self._rows: list[list[str]] = []
        self._stop: _Stop | None = None
        self._step, self._free = math.nan, False

    def take(self, times: Array, log: dict[str, Array]) -> None:
        """One batch."""
        joints = [name.removeprefix("velocity/") for name in log if name.startswith("velocity/")]
        if not joints:
            return
        speeds = np.abs([log[f"velocity/{joint}"] for joint in joints]).max(axis=0)
        positions = np.transpose([log[f"position/{joint}"] for joint in joints])
        free = (log["latched"] == 0) & (log["speed_scale"] > 0)
        follows = np.diff(log["step"], prepend=self._step) == 1
        begins = follows & ~free & np.r_[self._free, free[:-1]] & (speeds >= _AT_REST)
        self._step, self._free = log["step"][-1], free[-1]
        for row in range(len(times)) if self._stop or begins.any() else ():
            if begins[row]:
                latched = bool(log["latched"][row])
                self._stop = _Stop(times[row], latched, speeds[row], positions[row])
            elif free[row] or not follows[row]:
                self._stop = None
            elif self._stop and speeds[row] < _AT_REST:
                self._end(self._stop, times[row], positions[row])

    def finish(self) -> None:
        """Add the table, if there was such a stop."""
        if self._rows:
            fastest = f"Fastest joint ({self._sheet.unit('rad/s', 'm/s')})"
            farthest = f"Farthest joint ({self._sheet.unit('mrad', 'mm')})"
            head = ("From (s)", "Stop", fastest, "At rest after (ms)", farthest)
            title = tag("b", f"Stops in motion: {escape(self._topic)}. ")
            html = tag("p", title + escape(_NOTE)) + table(head, self._rows, numbers=(0, 2, 3, 4))
            self._sheet.blocks.append((Section.SAFETY, tag("figure", html)))

    def _end(self, stop: _Stop, time: float, position: Array) -> None:
        self._stop = None
        if len(self._rows) == _MOST_STOPS:
            self._sheet.warn(f"{self._topic}: only the first {_MOST_STOPS} stops are timed")
            return
        figures = stop.speed, 1e3 * (time - stop.time), 1e3 * np.abs(position - stop.position).max()
        kind = "latched" if stop.latched else "monitored"
        self._rows.append([f"{stop.time:.2f}", kind, *(number(float(x)) for x in figures)])
