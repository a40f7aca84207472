"""Waiting, and calls in the background: on the wall clock, or in turns with a simulator."""

# ruff: noqa: SLF001 (`cancel_all` is a part of `Job` that users do not see)
import math
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from hrc_cell.errors import CancelledError, InputError, TimedOutError

T = TypeVar("T")
_POLL = 0.005


class Caller(threading.local):
    """What belongs to one thread of a script."""

    job: "Job[Any] | None" = None
    stops_known = 0
    """How many of the cell's latched stops it has been told of."""


class Clock:
    """The wall clock. Every call that blocks does so in `wait`."""

    def __init__(self) -> None:
        self.caller = Caller()
        self.jobs: list[Job[Any]] = []
        """Those that run, or whose failure nobody has seen."""
        self.on_interrupt: Callable[[], None] = lambda: None

    def now(self) -> float:
        """In s."""
        return time.monotonic()

    def wait(self, until: Callable[[], object], timeout: float, *, firm: bool = False) -> bool:
        """Says whether it came to hold. Only a `firm` wait goes on in a cancelled job."""
        if not timeout >= 0:
            raise InputError(f"the time is {timeout!r}. Give 0 or more seconds")
        end = self.now() + timeout
        try:
            while True:
                if not firm:
                    self.check()
                if until():
                    return True
                if self.now() >= end - 1e-9:
                    return False
                self.tick()
        except KeyboardInterrupt:  # The jobs' arms brake while the caller stops its own.
            for job in list(self.jobs):
                job.cancelled = job.cancelled or not job.done
            raise

    def check(self) -> None:
        """Raises in a job that has been cancelled."""
        if self.caller.job and self.caller.job.cancelled:
            raise CancelledError("cancelled")

    def tick(self) -> None:
        """Let a little time pass."""
        time.sleep(_POLL)

    def enter(self) -> None:
        """A job's thread calls this first."""

    def leave(self) -> None:
        """And this last."""

    def launch(self, thread: threading.Thread) -> None:
        """Start a job's thread."""
        thread.start()


class LockStep(Clock):
    """Simulated time, which passes only while the script waits.

    One thread runs at a time, and each job has its turn after each step, so every run is the same.
    """

    def __init__(self, now: Callable[[], float], step: Callable[[], None]) -> None:
        super().__init__()
        self._now, self._step = now, step
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._turn: threading.Thread | None = None

    def now(self) -> float:
        """In s."""
        return self._now()

    def tick(self) -> None:
        """A job gives up its turn; the script itself steps the simulator and gives the turns."""
        if self.caller.job:
            self._give(None)
            self.enter()
            return
        self._await(None)  # Ctrl-C may have come in a job's turn.
        self._step()
        for thread in list(self._threads):
            self._give(thread)
            self._await(None)

    def enter(self) -> None:
        """Wait for a turn."""
        self._await(threading.current_thread())

    def leave(self) -> None:
        """For good."""
        self._threads.remove(threading.current_thread())
        self._give(None)

    def launch(self, thread: threading.Thread) -> None:
        """Its first turn comes after the next step."""
        thread.start()
        self._threads.append(thread)

    def _give(self, turn: threading.Thread | None) -> None:
        with self._changed:
            self._turn = turn
            self._changed.notify_all()

    def _await(self, turn: threading.Thread | None) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._turn is turn)


class Job(Generic[T]):
    """A call that runs in the background, as `Cell.start` returns it."""

    def __init__(self, clock: Clock, work: Callable[[], T], tidy: Callable[[], None]) -> None:
        self.cancelled = False
        """Whether it has been asked to stop."""
        self.done = False
        """Whether it has ended, in whatever way."""
        self._clock, parent = clock, clock.caller.job
        self._ancestors: tuple[Job[Any], ...] = (*parent._ancestors, parent) if parent else ()
        self._cancels_others = False
        self._value: T
        self._error: BaseException | None = None
        arguments = work, tidy, clock.caller.stops_known
        clock.jobs.append(self)
        if parent and parent.cancelled:
            self.cancelled = True
        clock.launch(threading.Thread(target=self._run, args=arguments, daemon=True))

    def result(self, timeout: float = math.inf) -> T:
        """Wait for what the call returns, or raise what it raised. It goes on after a timeout."""
        try:
            if not self._clock.wait(lambda: self.done, timeout):
                raise TimedOutError(f"the job is still running after {timeout:g} s")
        except KeyboardInterrupt:
            self._clock.on_interrupt()
            raise
        self._forget()
        if self._error:
            raise self._error
        return self._value

    def cancel(self) -> None:
        """Stop it and the jobs that it started. Returns when their arms are at rest."""
        cancel_all(self._clock, [self])

    def _forget(self) -> None:
        if self in self._clock.jobs:
            self._clock.jobs.remove(self)

    def _run(self, work: Callable[[], T], tidy: Callable[[], None], stops_known: int) -> None:
        clock = self._clock
        clock.caller.job, clock.caller.stops_known = self, stops_known
        clock.enter()
        try:
            try:
                clock.check()
                self._value = work()
            except BaseException:
                tidy()
                raise
        except BaseException as error:  # noqa: BLE001 (`result` raises it)
            self._error = error
        finally:
            if not self._error or (self.cancelled and isinstance(self._error, CancelledError)):
                self._forget()
            self.done = True
            clock.leave()


def cancel_all(clock: Clock, jobs: list[Job[Any]]) -> None:
    """With all that stem from them, even from now on. All are told before any is waited for."""
    own = clock.caller.job

    def have_ended() -> bool:
        family = jobs + [j for j in list(clock.jobs) if any(a in jobs for a in j._ancestors)]
        for job in family:
            job.cancelled = job.cancelled or not job.done
        # A job that waits here moves nothing, and two that waited for each other would never end.
        return all(job.done or (own and job._cancels_others) for job in family)

    if own:
        own._cancels_others = True
    try:
        clock.wait(have_ended, math.inf, firm=True)
    finally:
        if own:
            own._cancels_others = False
