"""Results go to standard output; messages and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from hrc_cell.text import printable

JsonOption = Annotated[
    bool, typer.Option("--json", help="Print the result as one JSON document on standard output.")
]

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
"""Markup is off, so that a file name or a reason is always shown as it is."""


def say(message: str) -> None:
    """Show a message on standard error. It may quote a file, so it is made printable."""
    console.print("\n".join(map(printable, message.split("\n"))))


def print_json(result: Mapping[str, object]) -> None:
    """Print the one JSON document of a `--json` run."""
    sys.stdout.write(json.dumps(result, allow_nan=False) + "\n")


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """Yield `report(stage, fraction)`: a bar on a terminal, and a line per quarter in a log."""
    if not console.is_terminal:
        shown: dict[str, int] = {}

        def log(stage: str, fraction: float) -> None:
            quarter = int(fraction * 4)
            if shown.get(stage) != quarter:
                shown[stage] = quarter
                say(f"{stage}: {quarter * 25} %" if quarter else stage)

        yield log
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda stage, fraction: bar.update(task, description=stage, completed=fraction)
