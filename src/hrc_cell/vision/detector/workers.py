"""Threads that share training's work, in a way that leaves its result the same."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

Progress = Callable[[str, float], None]
"""Takes the name of a stage and the share of it that is done."""
Job = Callable[[np.random.Generator, Callable[[], None]], Any]
"""Takes random numbers of its own, and a function to call after each small step."""


class Workers:
    """Runs jobs, and reports their progress from the calling thread."""

    def __init__(self, threads: int, rng: np.random.Generator, progress: Progress | None) -> None:
        self._threads, self._rng = threads, rng
        self._progress = progress or (lambda _stage, _share: None)

    def run(self, stage: str, steps: int, jobs: Sequence[Job]) -> list[Any]:
        """The jobs' results. Together they take about `steps` steps."""
        ended, done = threading.Event(), 0

        def tick() -> None:
            nonlocal done
            done += 1
            if ended.is_set():
                raise CancelledError

        self._progress(stage, 0.0)
        pool = ThreadPoolExecutor(self._threads)
        try:
            seeded = zip(jobs, self._rng.spawn(len(jobs)), strict=True)
            futures = [pool.submit(job, rng, tick) for job, rng in seeded]
            while (state := wait(futures, 0.2, FIRST_EXCEPTION)).not_done:
                for future in state.done:
                    future.result()
                self._progress(stage, min(done / max(steps, 1), 0.99))
            self._progress(stage, 1.0)
            return [future.result() for future in futures]
        finally:
            ended.set()
            pool.shutdown(cancel_futures=True)
