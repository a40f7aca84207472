"""Sends the arm to each tray that a person has left, and calls it off when they come back."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from hrc_cell.cell.pick_place import Tray
from hrc_cell.cell.scene import CAMERA, tcp_frame
from hrc_cell.client import Cell, Job, Pose, Safety
from hrc_cell.errors import CancelledError, HrcError, InputError, NoPathError, StoppedError
from hrc_cell.pick_place.hand import Hand
from hrc_cell.pick_place.heap import Heap
from hrc_cell.pick_place.moves import Moves
from hrc_cell.pick_place.tally import Tally
from hrc_cell.pick_place.turns import Turns, is_free, may_move
from hrc_cell.pick_place.visit import Visit

_NEWS = 0.3
"""s in which the closing of a station that has refused a path is heard of."""


class Sorter:
    """Does what the cell file's `pick_place` group says, on a live cell or a simulated one.

    Keep it from one run to the next: it knows the part that a stop has left in the gripper.
    """

    def __init__(self, cell: Cell, on_change: Callable[[Tally], None] = lambda _: None) -> None:
        settings, vision = cell.settings.pick_place, cell.settings.vision
        if settings is None or vision is None:
            raise InputError("this cell has no trays. Give the cell file a 'pick_place' group")
        self._cell, self._settings, self._on_change = cell, settings, on_change
        arm = cell.arm(vision.arm or next(name for name in cell.arms if cell.arm(name).has_gripper))
        fixed, self._emptied = cell.settings.camera, False
        camera_T_tool = None if fixed else cell.express(Pose(frame=tcp_frame(arm.name)), CAMERA)
        self._moves = Moves(arm, self._settings, camera_T_tool)
        self._hand = Hand(arm, self._moves, self._settings, self._count)
        self._heaps = {one.name: Heap(one) for tray in self._settings.trays for one in tray.bins}
        self._turns = Turns(self._settings.trays)
        self._telling = threading.Lock()
        self.tally = Tally()
        """Of the present run, or else of the last."""

    def run(self, parts: int = 0, *, once: bool = False, wait_first: bool = False) -> Tally:
        """Until cancelled, or until that many parts are binned.

        It begins with every tray, or with `wait_first` only goes where a person has been since.
        With `once` it ends when no free tray is due. A latched stop raises `StoppedError`.
        """
        if not (isinstance(parts, int) and parts >= 0):
            raise InputError(f"the number of parts is {parts!r:.80}. Give 0 or more")
        self._turns, self.tally = Turns(self._settings.trays), Tally()
        for tray in () if wait_first else self._settings.trays:
            self._turns.add(tray)
        self._moves.forget()
        if self._hand.load:
            self._turns.put_first(self._hand.load.tray)
        try:
            self._sort(lambda: 0 < parts <= self.tally.binned, once=once)
        finally:
            self._change(stage="idle", tray="")
        return self.tally

    def emptied(self) -> None:
        """Somebody has emptied the bins. Only those with a `capacity` need to be told."""
        self._emptied = True

    def _sort(self, enough: Callable[[], bool], *, once: bool) -> None:
        while not enough():
            if tray := self._next_tray():
                self._visit(tray, enough)
            elif self._withdraw() and once and not self._next_tray():
                return
            else:
                self._change(stage="waiting", tray="")
                self._cell.wait_until(lambda: self._next_tray() or self._must_withdraw())
        while not self._withdraw():
            self._cell.wait_until(self._must_withdraw)

    def _next_tray(self) -> Tray | None:
        """A part in the gripper goes to its own tray's bins before anything else is picked."""
        load = self._hand.load
        return self._turns.next(self._safety(), only=load.tray if load else None)

    def _must_withdraw(self) -> bool:
        return may_move(self._safety()) and self._moves.is_inside

    def _withdraw(self) -> bool:
        def work() -> None:
            self._change(stage="withdrawing")
            self._hand.resume()
            self._moves.withdraw()

        return not self._moves.is_inside or self._try(work, may_move)

    def _visit(self, tray: Tray, enough: Callable[[], bool]) -> None:
        self._turns.remove(tray)
        self._change(stage="going in", tray=tray.name)
        tell = partial(self._change, tray=tray.name)
        parts = self._moves, self._hand, self._heaps
        visit = Visit(self._cell, self._settings, tray, *parts, lambda stage: tell(stage=stage))
        if not self._try(partial(visit.work, enough), partial(is_free, tray)):
            self._turns.put_first(tray)
            return
        others = set(self.tally.full_bins) - {one.name for one in tray.bins}
        left = {**self.tally.left, tray.name: tuple(visit.left)}
        self._change(full_bins=tuple(sorted(others | visit.full)), left=left)

    def _try(self, work: Callable[[], object], goes_on: Callable[[Safety], bool]) -> bool:
        """False if a person has come in between. What the arm had seen is then out of date."""
        if not goes_on(self._safety()):
            return False
        job: Job[Any] = self._cell.start(work)
        try:
            self._cell.wait_until(lambda: not goes_on(self._safety()) or job.done)
        except BaseException:
            job.cancel()
            with suppress(HrcError):  # It has the same cause.
                job.result()
            raise
        job.cancel()
        try:
            job.result()
        except (CancelledError, NoPathError):
            if not job.cancelled and self._stays(goes_on):
                raise
            return False
        return not job.cancelled

    def _stays(self, goes_on: Callable[[Safety], bool]) -> bool:
        until = self._cell.time + _NEWS
        self._cell.wait_until(lambda: not goes_on(self._safety()) or self._cell.time > until)
        return goes_on(self._safety())

    def _safety(self) -> Safety:
        """Everything that waits calls this all the time, so no visit of a person is missed."""
        safety = self._cell.safety()
        try:
            self._cell.require_no_stop()
        except StoppedError as error:
            load = self._hand.load
            held = f". The gripper keeps its {load.label} part for the next run" if load else ""
            raise StoppedError(f"{error}{held}") from None
        if safety.state == "hand_guiding":
            raise CancelledError(f"the arm is being guided by hand: {safety.reason}")
        self._turns.observe(safety)
        if self._emptied:
            self._emptied = False
            for heap in self._heaps.values():
                heap.count = 0
            for tray in self._settings.trays:
                if any(one.name in self.tally.full_bins for one in tray.bins):
                    self._turns.add(tray)
        if self._turns.due != self.tally.due:
            self._change()
        return safety

    def _count(self, what: str) -> None:
        self._change(**{what: getattr(self.tally, what) + 1})

    def _change(self, **changes: Any) -> None:
        with self._telling:
            load = self._hand.load
            changes |= {"holding": load.label if load else "", "due": self._turns.due}
            if (tally := replace(self.tally, **changes)) != self.tally:
                self.tally = tally
                self._on_change(tally)
