"""`hrc sim sweep`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.options import RUNS, ask_to_start
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import InputError
from hrc_cell.processes import StopSignal

_INTERRUPTED = 130


def sweep(
    study: Annotated[
        str, typer.Argument(help="A sweep file, or a shipped one: grip or scanner_latency.")
    ],
    *,
    out: Annotated[
        Path | None, typer.Option(help="The folder. Without it, sweep_NAME in runs/.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Local processes. Without it, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on the Dask cluster at this tcp://HOST:PORT.")
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Repeat the runs that failed, crashed or timed out.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Start a scenario's own controller without asking.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Simulate a scenario or a cell with every combination of some settings, into one table.

    The same command goes on where an interrupted one stopped. If a run fails, the others go on,
    and the exit status is 1.
    """
    from hrc_cell.studies.examples import file_or_example
    from hrc_cell.studies.sweep.cluster import require_dask
    from hrc_cell.studies.sweep.running import TABLE, Sweep
    from hrc_cell.studies.sweep.table import NOT_RUN

    if scheduler is not None:
        if workers:
            raise InputError("--workers counts local processes. Leave it out with --scheduler.")
        require_dask(scheduler)
    path = file_or_example(study, "sweeps", "sweep file")
    work = Sweep(path, out or RUNS / f"sweep_{path.stem[:50]}", say)
    if work.foreign and not yes:
        ask_to_start("The scenario", ", ".join(map(str, work.foreign)))
    stop = StopSignal()
    try:
        with progress() as show:
            work.run(
                scheduler or workers or len(os.sched_getaffinity(0)),
                retry=retry,
                progress=lambda share: show(f"Sweep of {len(work.runs)}", share),
                interrupted=lambda: stop.received,
            )
    finally:
        stop.restore()
    outcomes = [work.outcomes.get(index, NOT_RUN) for index in range(len(work.runs))]
    counts = Counter(outcome.status for outcome in outcomes)
    say(f"Runs: {', '.join(f'{n} {status}' for status, n in counts.items()).replace('_', ' ')}.")
    say("\n".join([f"Table: {work.folder / TABLE}", *(f"Plot: {plot}" for plot in work.plots)]))
    if as_json:
        runs = [
            {"settings": given, "status": one.status, "figures": one.result, "message": one.message}
            for given, one in zip(work.runs, outcomes, strict=True)
        ]
        files = {"table": str(work.folder / TABLE), "plots": list(map(str, work.plots))}
        print_json(files | {"counts": counts, "reused": work.reused, "runs": runs})
    if stop.received:
        say("Interrupted. The same command goes on from here.")
        raise typer.Exit(_INTERRUPTED)
    raise typer.Exit(int(counts["done"] < len(outcomes)))
