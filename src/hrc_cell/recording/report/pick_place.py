"""Pick and place: its counts, and what it has left."""

from collections import Counter
from typing import Any

from hrc_cell.recording.report.markup import escape, tag
from hrc_cell.recording.report.sheet import Figure, Reader, Section, Sheet

_COUNTS = {"binned": "Parts binned", "missed": "Missed grasps", "dropped": "Dropped parts"}
_MOST_NOTES = 200


class Sorting(Reader):
    """A status counts for one run, so the runs are added up."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        self._chart = self.chart(Section.PICKING, "Parts so far", "parts", "By the arm's sensors.")
        self._totals, self._last = Counter[str](), Counter[str]()
        self._standing = Counter[str]()
        self._notes: list[str] = []

    def take(self, time: float, _received: int, message: Any) -> None:
        """One PickPlaceStatus."""
        for key in _COUNTS:
            self._totals[key] += max(getattr(message, key) - self._last[key], 0)
            self._last[key] = getattr(message, key)
            self.sheet.add(self._chart, key, time, self._totals[key])
        standing = Counter(f"left in {part}" for part in message.left)
        standing.update(f"{name} is full" for name in message.full_bins)
        self._notes += [f"{time:.1f} s: {note}" for note in (standing - self._standing).elements()]
        self._standing = standing
        del self._notes[:-_MOST_NOTES]

    def finish(self) -> None:
        """Add the totals."""
        for key, label in _COUNTS.items():
            count, detail = self._totals[key], "by the gripper's sensor"
            alarming = key == "dropped" and count > 0
            self.sheet.figures.append(Figure(key, self.topic, label, count, "", detail, alarming))
        if self._notes:
            notes = "".join(tag("li", escape(note)) for note in self._notes)
            self.sheet.blocks.append((Section.PICKING, tag("ul", notes)))
