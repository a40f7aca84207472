"""The one table of a sweep."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from hrc_cell.studies.isolation import Outcome
from hrc_cell.text import as_text, printable

NOT_RUN = Outcome("not_run", {})


def figure_names(outcomes: Mapping[int, Outcome]) -> list[str]:
    """In the order of the runs, whichever of them ended first."""
    return list(dict.fromkeys(name for at in sorted(outcomes) for name in outcomes[at].result))


def table(runs: Sequence[Mapping[str, Any]], outcomes: Mapping[int, Outcome]) -> bytes:
    """CSV with a row for each run, and numbers in full."""
    text, figures = io.StringIO(), figure_names(outcomes)
    writer = csv.writer(text, lineterminator="\n")
    # A scenario can have a setting and a figure of one name.
    headings = [f"figure.{name}" if name in runs[0] else name for name in figures]
    writer.writerow(map(_cell, ("run", *runs[0], "status", *headings, "message")))
    for index, settings in enumerate(runs):
        status, result, message, _ = outcomes.get(index, NOT_RUN)
        found = (result.get(name, "") for name in figures)
        writer.writerow(map(_cell, (index + 1, *settings.values(), status, *found, message)))
    return text.getvalue().encode()


def shown(value: object) -> str:
    """A setting's value, as the sweep file would have it."""
    return printable(value if isinstance(value, str) else json.dumps(value))


def _cell(value: object) -> str:
    return shown(value) if isinstance(value, int | float) else as_text(shown(value))
