"""A simulated person who fills the trays in turn, empties full bins, and keeps the true score."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

import numpy as np

from hrc_cell.cell.common import Point
from hrc_cell.cell.pick_place import Bin, PickPlace, Tray
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.sim.arrangements import arrange
from hrc_cell.sim.placed import Placed

_WORK, _GLANCE, _COURTESY = 2.0, 0.25, 2.5
"""s at a tray, between two looks at the arm, and for it to leave before the person goes in."""


class Stage(Protocol):
    """The simulated cell, live or in lock step."""

    def walk(self, points: Sequence[Point]) -> None:
        """From the first, where the person is, to the last."""

    def sleep(self, seconds: float) -> None:
        """Let time pass."""

    def parts(self) -> list[Placed]:
        """The ground truth."""

    def change(self, add: Sequence[tuple[str, Array]], remove: Collection[int]) -> list[int]:
        """Returns the numbers of the new parts."""

    def tally(self) -> Any:
        """What the arm shows of its run, with the fields of a PickPlaceStatus."""


def require_a_round(settings: CellFile) -> PickPlace:
    """Raises `InputError` if the cell lacks what the person needs."""
    if not (settings.pick_place and settings.sim.round and settings.sim.visitor):
        raise InputError("give the cell file 'pick_place', 'sim.round' and 'sim.visitor'")
    if not settings.sim.part_kinds:
        raise InputError("give the cell file the parts to simulate, as 'sim.part_kinds'")
    return settings.pick_place


class Worker:
    """Of the arm, it knows only what that shows."""

    def __init__(
        self,
        settings: CellFile,
        stage: Stage,
        seed: int,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        group, sim, self._say = require_a_round(settings), settings.sim, say
        self._trays = {tray.name: tray for tray in group.trays}
        self._round, self._kinds, self._stage = sim.round, sim.part_kinds, stage
        self._labels = {kind.name: kind.label or kind.name for kind in self._kinds}
        self._random = np.random.default_rng([seed, 8])
        self._at = sim.visitor.route[0] if sim.visitor else sim.round[0].outside[0]
        self._batches: dict[str, list[int]] = {}
        self._way_out: list[Point] = []
        self._wanted = {name for tray in group.trays for one in tray.bins for name in one.takes}
        self._presented, self._binned = Counter[str](), Counter[str]()
        self._emptied = 0

    def work(self, parts: int, batch: range, good: float, impatience: float) -> None:
        """Until that many parts have been put out, and the arm has done with them.

        A share `good` of them is wanted. With the chance `impatience`, the person goes into a
        station without waiting for the arm, and comes back later.
        """
        stage, index = self._stage, 0
        while parts or stage.tally().full_bins or self._waits_outside(self._trays):
            stop = self._round[index % len(self._round)]
            tray, index = self._trays[stop.tray], index + 1
            self._go([*self._way_out, *stop.outside])
            self._way_out = []
            intrudes = tray.name in self._unfinished() and self._random.random() < impatience
            if intrudes:
                self._say(f"the person goes to {tray.name} without waiting for the arm")
                stage.sleep(self._random.uniform(0, 10))
                self._go([stop.place])
                stage.sleep(_WORK)
                self._go(stop.outside[-1:])
            self._waits_outside([tray.name])
            full = [one for one in tray.bins if one.name in stage.tally().full_bins]
            if parts or full:
                self._say(f"the person {'empties a bin at' if full else 'fills'} {tray.name}")
                self._go([stop.place])
                stage.sleep(_WORK)
                count = min(parts, int(self._random.choice(batch)))
                if full:
                    self._empty(full)
                else:
                    parts -= self._refill(tray, count, good)
                self._way_out = stop.outside[-1:]
        self.close_the_books()

    def close_the_books(self) -> None:
        """Count the parts that are still out, as they lie now."""
        for tray in self._trays.values():
            self._score(tray)

    def score(self) -> dict[str, int]:
        """A good part is one that a bin takes."""

        def total(counts: Counter[str], *, good: bool) -> int:
            return sum(n for label, n in counts.items() if (label in self._wanted) == good)

        return {
            "good": total(self._presented, good=True),
            "good_binned": total(self._binned, good=True),
            "bad": total(self._presented, good=False),
            "bad_binned": total(self._binned, good=False),
            "bins_emptied": self._emptied,
        }

    def _waits_outside(self, trays: Collection[str]) -> bool:
        """Until the arm has done with these. Says whether a bin is full then."""
        self._go(self._way_out)
        self._way_out, waited = [], False
        while any(name in self._unfinished() for name in trays):
            self._stage.sleep(_GLANCE)
            waited = True
        self._stage.sleep(_COURTESY * waited)
        return bool(self._stage.tally().full_bins)

    def _unfinished(self) -> set[str]:
        """An arm that has no room for its part goes nowhere until the person has made some."""
        tally = self._stage.tally()
        stuck = tally.holding and tally.stage == "waiting" and tally.full_bins
        return set() if stuck else {tally.tray, *tally.due}

    def _go(self, points: Sequence[Point]) -> None:
        route = [self._at, *points]
        route = [p for before, p in zip([None, *route], route, strict=False) if p != before]
        if len(route) > 1:
            self._stage.walk(route)
            self._at = route[-1]

    def _empty(self, bins: Sequence[Bin]) -> None:
        """What is still in the tray stays for the arm's next visit."""
        inside = [part for part in self._stage.parts() if _is_in(part, bins)]
        for part in inside:
            for numbers in self._batches.values():
                if part.number in numbers:
                    numbers.remove(part.number)
                    self._binned[self._labels[part.kind]] += 1
        self._stage.change([], [part.number for part in inside])
        self._emptied += 1

    def _refill(self, tray: Tray, count: int, good: float) -> int:
        left = self._score(tray)
        chosen = []
        for is_good in self._random.random(count) < good:
            fit = [k for k in self._kinds if (self._labels[k.name] in self._wanted) == is_good]
            chosen.append((fit or self._kinds)[self._random.integers(len(fit or self._kinds))])
        parts = arrange(chosen, tray.pose.matrix, tray.size, self._random)
        self._batches[tray.name] = self._stage.change(parts, left)
        self._presented.update(self._labels[kind] for kind, _ in parts)
        return len(parts)

    def _score(self, tray: Tray) -> list[int]:
        """Returns the parts of the tray's last batch that are in no bin."""
        numbers, left = self._batches.pop(tray.name, []), []
        for part in (part for part in self._stage.parts() if part.number in numbers):
            if _is_in(part, tray.bins):
                self._binned[self._labels[part.kind]] += 1
            else:
                left.append(part.number)
        return left


def _is_in(part: Placed, bins: Sequence[Bin]) -> bool:
    places = ((inverse(one.pose.matrix) @ part.world_T_part[:, 3], one.size) for one in bins)
    return any((2 * np.abs(at[:2]) < size[:2]).all() for at, size in places)
