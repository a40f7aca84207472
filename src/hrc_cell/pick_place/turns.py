"""Which trays have had a person at them, and wait for the arm."""

from collections.abc import Sequence

from hrc_cell.cell.pick_place import Tray
from hrc_cell.client import Safety


class Turns:
    """The tray that has waited longest comes first."""

    def __init__(self, trays: Sequence[Tray]) -> None:
        self._trays = trays
        self._due: list[Tray] = []

    @property
    def due(self) -> tuple[str, ...]:
        """Their names, in order."""
        return tuple(tray.name for tray in self._due)

    def observe(self, safety: Safety) -> None:
        """In a cell with no stations, whoever pauses the arm may have been at any tray."""
        for tray in self._trays:
            if tray.station in safety.closed_stations if tray.station else not may_move(safety):
                self.add(tray)

    def add(self, tray: Tray) -> None:
        """It keeps its place if it is due already."""
        if tray not in self._due:
            self._due.append(tray)

    def put_first(self, tray: Tray) -> None:
        """For one whose visit was cut short."""
        self._due = [tray, *(other for other in self._due if other != tray)]

    def remove(self, tray: Tray) -> None:
        """Its visit begins."""
        self._due.remove(tray)

    def next(self, safety: Safety, only: Tray | None = None) -> Tray | None:
        """The first that is due and free."""
        return next((t for t in self._due if only in (None, t) and is_free(t, safety)), None)


def may_move(safety: Safety) -> bool:
    """Not beside a person, even where a cobot may: they can change what it has seen."""
    return safety.speed_scale > 0 and safety.state != "power_and_force"


def is_free(tray: Tray, safety: Safety) -> bool:
    """Whether the interlock lets the arm work there."""
    return may_move(safety) and tray.station not in safety.closed_stations
