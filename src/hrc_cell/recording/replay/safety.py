"""Replays the interlock."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.replay.cells import Cells
from hrc_cell.recording.replay.core import Core, Event, MissingInputError, Row
from hrc_cell.safety import log
from hrc_cell.safety.interlock import Input, Interlock, Reset, Scan, Stop
from hrc_cell.safety.machine import State
from hrc_cell.safety.protocol import Heartbeat
from hrc_cell.safety.scans import Sweep
from hrc_cell.safety.signals import Levels

_INPUTS: dict[str, Any] = {kind.__name__: kind for kind in (Levels, Heartbeat, Stop, Reset)}
_STATES = dict(enumerate(map(str, State)))
_MOST_SCANS = 600
"""Of each topic, that wait for their step."""
_SURROUNDINGS = re.compile(r"fixtures|safety\.area|safety\.scanners\[\d+\]\.(pose|reach)")
_RELEARNED = (
    "The scanners' background was learned in other surroundings. The replay learns it again from "
    "one scan, where the node would take its 'learning_time'."
)


class SafetyReplay(Core):
    """A scan is found by its stamp and checksum, so its topic may have any name."""

    name, marker = "safety", "closed_stations"
    exact = ("state", "closed_stations", "acknowledged_latch")
    reports = ("Reason",)
    hears = (kinds.SCAN,)
    interlock: Interlock

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        self._scans: dict[str, dict[tuple[float, int], NDArray[np.float32]]] = {}
        self._all_heard_from = -math.inf

    def hear(self, topic: str, message: Any) -> None:
        """Keep a scan for its step."""
        stamp = float(message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec)
        ranges = np.array(message.ranges, np.float32)
        if topic not in self._scans:
            self._all_heard_from = max(self._all_heard_from, stamp)
        scans, key = self._scans.setdefault(topic, {}), (stamp, log.checksum(ranges))
        scans.pop(key, None)
        scans[key] = ranges
        if len(scans) > _MOST_SCANS:
            del scans[next(iter(scans))]

    def restore(self, event: Event) -> None:
        """Into a new interlock."""
        if tuple(self.columns) != log.COLUMNS:
            raise InputError("safety/steps has other columns than this release logs.")
        if event["cell"] != self.cells.recorded_text:
            raise MissingInputError("the node was running with another cell file")
        relearn = any(map(_SURROUNDINGS.match, self.cells.changes))
        self.interlock = Interlock(self.cells.cell, issuer=0)
        self.interlock.restore(event["state"], relearn=relearn)
        if relearn and any(s["learned"] for s in event["state"]["watch"]["scanners"].values()):
            self.notes = [_RELEARNED]

    def inputs(self, row: Row, events: list[Event]) -> tuple[int, float, Input]:
        """The step's number, time and input."""
        given: Input = None
        for event in events:
            if event["kind"] == "Scan":
                scanner, stamp, age, sweep = event["input"]
                ranges = self._ranges(scanner, stamp, event["checksum"])
                given = Scan(scanner, stamp, age, Sweep(*sweep), ranges)
            elif event["kind"] not in ("Reason", "State"):
                given = _INPUTS[event["kind"]](*event["input"])
        return int(row[0]), row[1], given

    def step(self, inputs: tuple[int, float, Input]) -> tuple[Row, list[Event]]:
        """As the safety node does."""
        (number, now, given), core = inputs, self.interlock
        before = core.decision.reason
        core.step(now, given)
        return log.row(number, now, core), log.new_reason(number, before, core)

    def decision(self, row: Row) -> str:
        """The state."""
        return str(self.shown("state", row[log.COLUMNS.index("state")]))

    def shown(self, column: str, value: float) -> object:
        """A state by its name."""
        return _STATES.get(value, value) if column == "state" else value  # type: ignore[call-overload]

    def _ranges(self, scanner: str, stamp: float, checksum: int) -> NDArray[np.float32]:
        for scans in self._scans.values():
            if (key := (stamp, checksum)) in scans:
                while (oldest := next(iter(scans)))[0] < stamp:
                    del scans[oldest]
                return scans[key]
        if stamp < self._all_heard_from:
            raise MissingInputError(f"a scan of {scanner} came before the bag", lead_in=True)
        raise MissingInputError(f"a scan of {scanner} is not in the bag")
