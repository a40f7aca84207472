"""One side of a teleoperation: its energies, the coupling's force, and why sessions ended."""

import math
from typing import Any

from hrc_cell.recording.report.markup import escape, table, tag
from hrc_cell.recording.report.sheet import Figure, Reader, Section, Sheet

_ENERGIES = {
    "work": "work taken in",
    "energy_sent": "sent",
    "energy_received": "received",
    "energy_reserve": "reserve",
}
_MOST_CHANGES = 200


class TeleopSide(Reader):
    """Signals are drawn only while a session runs."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        note = (
            "Since the session began. The link is passive while neither side's reserve is below 0."
        )
        self._energies = self.chart(Section.TELEOP, "Energies", "J", note)
        self._force = self.chart(Section.TELEOP, "Force of the coupling", "N", "In the world.")
        self._trip = self.chart(Section.TELEOP, "Round trip between the nodes", "ms")
        self._state, self._least = "idle", math.inf
        self._changes: list[list[str]] = []

    def take(self, time: float, _received: int, message: Any) -> None:
        """One `TeleopState`."""
        if message.state != self._state and len(self._changes) < _MOST_CHANGES:
            why = message.reason if message.state == "idle" else ""
            self._changes.append([f"{time:.2f} s", escape(message.state), escape(why)])
        self._state = message.state
        if message.state not in ("engaged", "clutched"):
            return
        for field, name in _ENERGIES.items():
            self.sheet.add(self._energies, name, time, getattr(message, field))
        for axis in "xyz":
            self.sheet.add(self._force, axis, time, getattr(message.wrench.force, axis))
        if message.round_trip:
            self.sheet.add(self._trip, "round trip", time, 1e3 * message.round_trip)
        self._least = min(self._least, message.energy_reserve)

    def finish(self) -> None:
        """Add the sessions, and the least reserve."""
        if self._changes:
            rows = table(["From", escape(self.topic), "Why"], self._changes, numbers=(0,))
            self.sheet.blocks.append((Section.TELEOP, tag("figure", rows)))
        label, detail = "Least energy reserve", "by this side's own account"
        self.sheet.figures.append(
            Figure("least_energy_reserve", self.topic, label, 1e3 * self._least, "mJ", detail)
        )
