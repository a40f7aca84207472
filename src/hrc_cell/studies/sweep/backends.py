"""Where the runs go. Both kinds hand each run to `Runners`, so their results are the same."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

from hrc_cell.studies.isolation import Outcome, Runners, Work

Ended = Callable[[], Outcome]
"""Gives the outcome of a run that has ended, or raises `HrcError` if the sweep cannot go on."""


class Backend(Protocol):
    """Takes all runs at once, and works them off in about that order."""

    def submit(self, values: Mapping[str, Any], then: Callable[[Ended], None]) -> None:
        """`then` is called from another thread."""

    def close(self) -> None:
        """End what is under way, and drop what waits."""


class Local:
    """Processes on this machine."""

    def __init__(self, work: Work, timeout: float, workers: int) -> None:
        self._runners = Runners(work, timeout)
        self._pool = ThreadPoolExecutor(workers)

    def submit(self, values: Mapping[str, Any], then: Callable[[Ended], None]) -> None:
        """`then` is called from another thread."""
        future: Future[Outcome] = self._pool.submit(self._runners.perform, values)
        future.add_done_callback(lambda done: then(done.result))

    def close(self) -> None:
        """End what is under way, and drop what waits."""
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._runners.close()
        self._pool.shutdown()
