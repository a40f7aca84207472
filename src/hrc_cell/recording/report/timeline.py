"""The states of the interlock and of each arm, with their causes."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from hrc_cell.recording.faults import FaultWatch, cause_of
from hrc_cell.recording.report import drawing
from hrc_cell.recording.report.envelope import BINS, bin_of
from hrc_cell.recording.report.markup import escape, table, tag
from hrc_cell.recording.report.sheet import Figure, Reader, Section, Sheet

MAX_ROWS = 200
_OPEN_ROWS = 15
_SILENCE = 1.0
"""s after a message for which its state is believed. They come ten times a second."""
_UNHEARD = "not_heard"
_RANKS = (
    *("", "idle", "full_speed", "moving", "other", "separation", "power_and_force"),
    *("hand_guiding", "paused", "monitored_stop", _UNHEARD, "latched"),
)
"""Of the states in one slice of time, the last in this list is drawn, so no stop is lost."""


@dataclass
class _Spell:
    start: float
    end: float
    state: str
    cause: str
    gist: str
    fault: bool = False


class Faults:
    """Those of one cell, counted as the recorder counts them."""

    def __init__(self) -> None:
        self.watch, self.count, self.first = FaultWatch(), 0, ""


class States(Reader):
    """A band over time, the time in each state, and a table of the changes."""

    def __init__(self, sheet: Sheet, topic: str, faults: Faults) -> None:
        super().__init__(sheet, topic)
        self._faults, self._band = faults, [""] * BINS
        self._totals: dict[str, float] = {}
        self._first: list[_Spell] = []
        self._last: deque[_Spell] = deque(maxlen=MAX_ROWS // 2)
        self._spells, self._heard = 0, 0.0
        self._spell: _Spell | None = None

    def take(self, time: float, _received: int, message: Any) -> None:
        """A reason that differs only in its numbers is no change."""
        state = message.state if message.state in _RANKS[1:] else "other"
        cause = cause_of(message.reason) or getattr(message, "source", "")
        if fault := self._faults.watch.cause(self.topic, message.state, message.reason):
            self._faults.count += 1
            self._faults.first = self._faults.first or f"first at {time:.2f} s: {fault[:120]}"
        time = max(time, self._heard)
        self._note_silence(time)
        self._heard = time
        self._enter(time, state, cause[:400], fault=bool(fault))

    def finish(self) -> None:
        """Add the band and the table."""
        self._draw("Arm", always_open=False)

    def _draw(self, title: str, *, always_open: bool) -> None:
        self._note_silence(self.sheet.duration)
        self._leave(self.sheet.duration)
        rows = [_row(spell) for spell in self._first]
        if hidden := self._spells - len(self._first) - len(self._last):
            rows.append(["", "", "", f"… and {hidden:,} more changes, which the CSV export has"])
        rows += map(_row, self._last)
        changes = tag(
            "details",
            tag("summary", f"States and causes ({self._spells:,})")
            + table(("From (s)", "For (s)", "State", "Cause"), rows, numbers=(0, 1)),
            open="" if always_open and self._spells <= _OPEN_ROWS else None,
        )
        band = drawing.band(title, self.topic, self._band, self._totals, self.sheet.duration)
        place = 0 if always_open else len(self.sheet.blocks)
        self.sheet.blocks.insert(place, (Section.SAFETY, tag("figure", band + changes)))

    def _note_silence(self, time: float) -> None:
        if self._spell and time > self._heard + _SILENCE:
            self._enter(self._heard + _SILENCE, _UNHEARD, "the bag has no message for this time")

    def _enter(self, time: float, state: str, cause: str, *, fault: bool = False) -> None:
        old, gist = self._spell, re.sub(r"-?\d+\.\d+", "", cause)
        if old and (old.state, old.gist) == (state, gist) and not fault:
            return
        self._leave(time)
        self._spell = _Spell(time, time, state, cause, gist, fault)

    def _leave(self, time: float) -> None:
        if (spell := self._spell) is None:
            return
        spell.end, self._spells = max(time, spell.start), self._spells + 1
        self._totals[spell.state] = self._totals.get(spell.state, 0.0) + spell.end - spell.start
        first, last = bin_of([spell.start, spell.end], self.sheet.duration)
        for index in range(first, last + 1):
            self._band[index] = max(self._band[index], spell.state, key=_RANKS.index)
        (self._first if len(self._first) < MAX_ROWS // 2 else self._last).append(spell)


class SafetyStates(States):
    """The interlock's, with its speed scale."""

    def __init__(self, sheet: Sheet, topic: str, faults: Faults) -> None:
        super().__init__(sheet, topic, faults)
        note = "The share of its speed limit that each joint may use."
        self._scale = self.chart(Section.SAFETY, "Speed scale", "%", note)
        self._stops, self._state = 0, ""

    def take(self, time: float, received: int, message: Any) -> None:
        """One SafetyState."""
        super().take(time, received, message)
        if message.state == "monitored_stop" and self._state != "monitored_stop":
            self._stops += 1
        self._state = message.state
        self.sheet.add(self._scale, "allowed", time, 100 * message.speed_scale)

    def finish(self) -> None:
        """Add the counts of stops too."""
        self._draw("Interlock", always_open=True)
        self.sheet.stops[self.topic.removesuffix("safety/state")] = self._band
        faults, stood = self._faults, self._totals.get("monitored_stop", 0.0)
        stops, detail = self._stops, f"{stood:.1f} s in all" if stood else ""
        self.sheet.figures[:0] = [
            Figure(
                "faults", self.topic, "Faults", faults.count, "", faults.first, faults.count > 0
            ),
            Figure("monitored_stops", self.topic, "Monitored stops", stops, "", detail),
        ]


def _row(spell: _Spell) -> list[str]:
    return [
        f"{spell.start:.2f}",
        f"{spell.end - spell.start:.2f}",
        drawing.key(spell.state, spell.state.replace("_", " ")),
        (tag("b", "Fault: ", class_="alarm") if spell.fault else "") + escape(spell.cause),
    ]
