"""A sweep from start to end: what is left to run, the runs, and then the table and the plots."""

import queue
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hrc_cell.errors import InputError
from hrc_cell.files import make_folder, write_all, write_atomic
from hrc_cell.settings import load_settings, nearest
from hrc_cell.studies.isolation import DONE, Outcome
from hrc_cell.studies.sweep.backends import Backend, Ended, Local
from hrc_cell.studies.sweep.cluster import Cluster
from hrc_cell.studies.sweep.store import Store
from hrc_cell.studies.sweep.study import Study
from hrc_cell.studies.sweep.subjects import subject_of
from hrc_cell.studies.sweep.table import figure_names, shown, table

TABLE = "results.csv"
_POLL = 0.1


@dataclass
class Sweep:
    """Reads and checks the study when it is made. Then call `run`."""

    path: Path
    folder: Path
    tell: Callable[[str], None] = lambda _: None
    outcomes: dict[int, Outcome] = field(default_factory=dict, init=False)
    """By the index of the run."""
    reused: int = field(default=0, init=False)
    """Runs that had ended before this began."""
    plots: list[Path] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.study = load_settings(self.path, Study, "sweep file")
        self.runs = self.study.runs
        try:
            self._subject = subject_of(self.study, self.path.parent)
            self._subject.check()
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error
        self.foreign = self._subject.foreign

    def run(
        self,
        workers: int | str,
        *,
        retry: bool = False,
        progress: Callable[[float], None] = lambda _: None,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> None:
        """`workers` is a number of local processes, or the address of a Dask scheduler."""
        with Store(self.folder, self.study, self._subject.bundle) as store:
            self.outcomes = store.outcomes()
            kept = {at for at, one in self.outcomes.items() if one.status == DONE or not retry}
            self.reused, left = len(kept), [at for at in range(len(self.runs)) if at not in kept]
            if kept:
                self.tell(f"{len(kept)} of {len(self.runs)} runs are there from before.")
            try:
                if left:
                    with closing(self._backend(workers)) as backend:
                        self._work_off(left, backend, store, progress, interrupted)
            finally:
                write_atomic(self.folder / TABLE, table(self.runs, self.outcomes))
            self._plot()

    def _backend(self, workers: int | str) -> Backend:
        if isinstance(workers, str):
            return Cluster(self._subject, self.study.timeout, workers, self.tell)
        return Local(self._subject, self.study.timeout, workers)

    def _work_off(
        self,
        left: Sequence[int],
        backend: Backend,
        store: Store,
        progress: Callable[[float], None],
        interrupted: Callable[[], bool],
    ) -> None:
        ended: queue.SimpleQueue[tuple[int, Ended]] = queue.SimpleQueue()

        def arrive(index: int, outcome: Ended) -> None:
            ended.put((index, outcome))

        for index in left:
            backend.submit(self.runs[index], partial(arrive, index))
        waiting = len(left)
        while waiting and not (interrupted() and ended.empty()):  # What has ended is kept.
            progress(1 - waiting / len(self.runs))
            with suppress(queue.Empty):
                index, get = ended.get(timeout=_POLL)
                store.keep(index, outcome := get())
                self.outcomes[index], waiting = outcome, waiting - 1
                if outcome.status != DONE:
                    what = outcome.status.replace("_", " ")
                    self.tell(
                        f"Run {index + 1} ({_named(self.runs[index])}) {what}: {outcome.message}"
                    )

    def _plot(self) -> None:
        from hrc_cell.studies.sweep import plots

        known, chosen = figure_names(self.outcomes), self.study.plot
        for name in (name for name in chosen if known and name not in known):
            self.tell(
                f"'plot' has no figure '{name[:200]}'. The nearest is '{nearest(name, known)}'."
            )
        if not (figures := [name for name in chosen if name in known]):
            figures = plots.varying_figures(self.outcomes)
            if figures[plots.MOST_FIGURES :]:
                self.tell(
                    f"{plots.MOST_FIGURES} of {len(figures)} figures are plotted; see 'plot'."
                )
            del figures[plots.MOST_FIGURES :]
        if pictures := plots.pictures(self.study, self.outcomes, figures):
            make_folder(folder := self.folder / "plots")
            self.plots = [folder / name for name in pictures]
            write_all(dict(zip(self.plots, pictures.values(), strict=True)))


def _named(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {shown(value)[:60]}" for name, value in settings.items())
