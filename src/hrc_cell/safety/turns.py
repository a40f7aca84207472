"""Feeders and arms take turns at the stations."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hrc_cell.cell.load import Cell
from hrc_cell.safety.arm_watch import ArmWatch
from hrc_cell.safety.feeder_watch import FeederWatch
from hrc_cell.safety.stopping import stopping_time


class _Turn(NamedTuple):
    feeder: str
    closed_at: float
    needed_at: float
    granted: bool


class Turns:
    """A station that a feeder asks for is closed to the arms once they are out of it.

    It is granted when each arm has had time to stop, and has then reported that it is still out. It
    stays the feeder's until that has neither asked for it nor been in it for its own time to stop.
    """

    def __init__(
        self, cell: Cell, arms: Sequence[ArmWatch], feeders: Sequence[FeederWatch]
    ) -> None:
        self._names = [station.name for station in cell.settings.stations]
        self._arms, self._feeders = arms, {feeder.name: feeder for feeder in feeders}
        self._settling = cell.settings.safety.lease + max(map(stopping_time, cell.views))
        self._turns: list[_Turn | None] = [None] * len(self._names)

    @property
    def closed(self) -> int:
        """A bit for each station that is closed to the arms."""
        return sum(1 << bit for bit, turn in enumerate(self._turns) if turn)

    def step(self, now: float) -> None:
        """After each input."""
        for bit, turn in enumerate(self._turns if self._feeders else ()):
            self._turns[bit] = self._next(now, bit, turn)

    def granted(self, feeder: str) -> int:
        """A bit for each station that this feeder may enter."""
        turns = enumerate(self._turns)
        return sum(1 << bit for bit, t in turns if t and t.granted and t.feeder == feeder)

    def wait(self, feeder: FeederWatch, occupied: int) -> str:
        """Why it has to stand, if it lacks a station or anybody is in one that it asks for."""
        barred = occupied | ~self.granted(feeder.name)
        for arm in self._arms:  # One that was pushed, or moved by its own controls.
            barred |= arm.stations
        for bit, name in self._each((feeder.wanted | feeder.stations) & barred):
            turn = self._turns[bit]
            if occupied >> bit & 1:
                return f"it waits for {name}, which is occupied"
            if turn and turn.feeder != feeder.name:
                return f"it waits for {name}, which {turn.feeder} has"
            return f"it waits for {name}, until the arm is surely out of it"
        return ""

    def trespass(self) -> str:
        """Why the cell latches, if a feeder moves in a station that it has not been granted."""
        for feeder in self._feeders.values():
            if feeder.beat and feeder.beat.moving:
                for _, name in self._each(feeder.stations & ~self.granted(feeder.name)):
                    return f"{feeder.name} moves in {name}, which it has not been granted"
        return ""

    def shared(self, occupied: int) -> str:
        """Why the cell stands, if a feeder is in a station with somebody or with an arm."""
        for feeder in self._feeders.values():
            for bit, name in self._each(feeder.stations):
                if occupied >> bit & 1:
                    return f"somebody is in {name} with {feeder.name}"
                if arm := next((arm for arm in self._arms if arm.stations >> bit & 1), None):
                    return f"{arm.name} is in {name} with {feeder.name}"
        return ""

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        return list(self._turns)

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        self._turns = [turn and _Turn(*turn) for turn in state]

    def _each(self, mask: int) -> Iterator[tuple[int, str]]:
        return ((bit, name) for bit, name in enumerate(self._names) if mask >> bit & 1)

    def _next(self, now: float, bit: int, turn: _Turn | None) -> _Turn | None:
        inside = [f.name for f in self._feeders.values() if f.stations >> bit & 1]
        needing = inside + [f.name for f in self._feeders.values() if f.wanted >> bit & 1]
        arm_inside = any(arm.stations >> bit & 1 for arm in self._arms)
        if turn is None:
            free = needing and not arm_inside
            return _Turn(needing[0], now, now, granted=False) if free else None
        if turn.feeder in needing:
            turn = turn._replace(needed_at=now)
        if turn.granted:
            return turn if now - turn.needed_at <= self._feeders[turn.feeder].longest_stop else None
        if arm_inside or turn.feeder not in (inside or needing):
            return None
        heard = min(arm.heard for arm in self._arms)
        return turn._replace(granted=heard - turn.closed_at > self._settling)
