"""Writes a bag's topics as CSV files."""

import csv
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, check_outputs, numbered
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.survey import Survey, survey
from hrc_cell.recording.tables import MAX_ARRAY, Cell, Rows, rows_for
from hrc_cell.text import as_text

_TIMES = ("time_s", "time_ns")
MAX_COLUMNS = 16_384 - len(_TIMES)
"""What a spreadsheet can show."""
Progress = Callable[[str, float], None]


@dataclass
class Table:
    """One CSV file."""

    topic: str
    path: Path
    columns: dict[str, int] = field(default_factory=dict)
    rows: int = 0


def export_csv(
    bag: Bag,
    folder: Path,
    names: Sequence[str] = (),
    *,
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> list[Table]:
    """One file in `folder` for each of these topics, or for each that the bag has.

    The bag is read twice, since a late message can bring a new column.
    """
    check_folder(folder)
    extent = survey(bag, names)
    tables = _lay_out(bag, _rows(bag, extent, "finding the columns", progress), folder)
    if not tables:
        raise InputError(" ".join([f"{bag.path}: no topic can be decoded.", *bag.warnings]))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_outputs([table.path for table in tables.values()], [bag.path], overwrite=overwrite)
        with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
            _write(_rows(bag, extent, "writing", progress), tables, Path(scratch), extent)
            for table in tables.values():
                Path(scratch, table.path.name).replace(table.path)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write: {error.strerror}. Choose a writable folder with room."
        ) from error
    return list(tables.values())


def _rows(bag: Bag, extent: Survey, stage: str, progress: Progress) -> Iterator[tuple[str, Rows]]:
    for number, (topic, received, message) in enumerate(bag.messages(extent.counts)):
        if number % 1000 == 0:
            progress(stage, number / extent.counts.total())
        if received > extent.end:  # The bag is still being recorded.
            continue
        try:
            for rows in rows_for(bag.topics[topic], received, message):
                yield topic, rows._replace(rows=list(rows.rows))
        except kinds.MISFIT:
            bag.warn(f"{topic}: messages that are not laid out as expected are left out")


def _lay_out(
    bag: Bag, batches: Iterable[tuple[str, Rows]], folder: Path
) -> dict[tuple[str, str], Table]:
    tables: dict[tuple[str, str], Table] = {}
    for topic, (part, columns, _) in batches:
        if (topic, part) not in tables:
            stem = re.sub(r"[^A-Za-z0-9]+", "_", f"{topic}/{part}").strip("_")[-200:] or "topic"
            taken = {table.path.name.lower() for table in tables.values()}
            path = next(p for p in numbered(folder, stem, ".csv") if p.name.lower() not in taken)
            tables[topic, part] = Table(topic, path)
        known = tables[topic, part].columns
        for name in (name for name in columns if name not in known):
            if len(known) == MAX_COLUMNS:
                bag.warn(f"{topic}: columns beyond {MAX_COLUMNS} are left out")
                break
            if name.endswith("[].length"):
                bag.warn(f"{topic}: of an array longer than {MAX_ARRAY}, only the length is given")
            known[name] = len(known)
    return tables


def _write(
    batches: Iterable[tuple[str, Rows]],
    tables: dict[tuple[str, str], Table],
    folder: Path,
    extent: Survey,
) -> None:
    with ExitStack() as files:
        writers: dict[tuple[str, str], Any] = {}
        for key, table in tables.items():
            path = folder / table.path.name
            file = files.enter_context(path.open("x", encoding="utf-8", newline=""))
            writers[key] = csv.writer(file)
            writers[key].writerow([*_TIMES, *map(as_text, table.columns)])
        for topic, (part, columns, rows) in batches:
            table = tables[topic, part]
            places = [table.columns.get(name, -1) for name in columns]
            for time, values in rows:
                cells: list[Cell] = [""] * (len(table.columns) + 1)  # The last is for the unwanted.
                for place, value in zip(places, values, strict=True):
                    cells[place] = as_text(value) if isinstance(value, str) else value
                writers[topic, part].writerow([f"{extent.seconds(time):.9f}", time, *cells[:-1]])
                table.rows += 1
