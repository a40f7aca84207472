"""The log of a run: a line of JSON, then rows of little-endian doubles, written as it goes.

A row is the time, the readings at that time, the demands that answered them, and the model's
positions. The header names the columns and holds the scenario, so a log needs no other file.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from hrc_cell.errors import InputError
from hrc_cell.files import read_bytes
from hrc_cell.robot.frames import Array
from hrc_cell.settings import nearest
from hrc_cell.studies.scenario.terms import Signal
from hrc_cell.tabular import write_numbers

LOG, SUMMARY, PRINTED = "signals.log", "summary.json", "controller.txt"
MAX_ROW_BYTES, MAX_HEADER_BYTES = 2**28, 2**23


class Column(BaseModel):
    """A signal, and its place in a row."""

    label: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.\-]{0,80}$")]
    unit: Annotated[str, Field(pattern=r"^[A-Za-z0-9/^*.+\-]{0,40}$")]
    kind: Annotated[str, Field(pattern=r"^[a-z]{1,20}$")]
    at: Annotated[int, Field(ge=1)]


class Header(BaseModel):
    """`positions` is the first column of the model's."""

    format: Literal["hrc_cell scenario log"] = "hrc_cell scenario log"
    version: Literal[1] = 1
    name: Annotated[str, Field(max_length=300)]
    period: Annotated[float, Field(gt=0, le=1)]
    width: Annotated[int, Field(ge=1, le=10_000)]
    positions: Annotated[int, Field(ge=1)]
    columns: Annotated[list[Column], Field(max_length=1000)]
    scenario: str

    def line(self) -> bytes:
        """The first of the file."""
        return json.dumps(self.model_dump()).encode() + b"\n"


@dataclass(frozen=True, eq=False)
class Log:
    """One that has been read."""

    path: Path
    header: Header
    rows: Array

    @property
    def times(self) -> Array:
        """In s."""
        return self.rows[:, 0]

    def signals(self, labels: Sequence[str] = ()) -> list[tuple[Signal, Array]]:
        """Those named, or else all."""
        known = {column.label: column for column in self.header.columns}
        for label in labels:
            if label not in known:
                hint = f" The nearest is '{nearest(label, known)}'." if known else ""
                raise InputError(f"{self.path} has no signal '{label[:80]}'.{hint}")
        columns = [known[label] for label in labels or known]
        return [(Signal(c.label, c.unit, c.kind), self.rows[:, c.at]) for c in columns]

    def figures(self) -> dict[str, float]:
        """As `Outcome.figures`."""
        figures = {"time": round(float(self.times[-1]), 9), "steps": len(self.rows) - 1}
        for signal, values in self.signals():
            found = {"min": values.min(), "max": values.max(), "final": values[-1]}
            if signal.kind == "slip":
                found["total"] = values.sum() * self.header.period
            figures |= {f"{signal.label}.{name}": float(value) for name, value in found.items()}
        return figures

    def write_csv(self, path: Path, labels: Sequence[str] = ()) -> None:
        """Each heading is a label and its unit."""
        signals = self.signals(labels)
        headings = ["time (s)", *(f"{signal.label} ({signal.unit})" for signal, _ in signals)]
        write_numbers(path, headings, np.column_stack([self.times, *(v for _, v in signals)]))


def log_path(run: Path) -> Path:
    """Given a run's folder, or the log itself."""
    return run / LOG if os.path.isdir(run) else run  # noqa: PTH112


def read_log(run: Path) -> Log:
    """A last row that was cut off is left out."""
    data = read_bytes(path := log_path(run), MAX_ROW_BYTES + MAX_HEADER_BYTES, "log")
    start = data.find(b"\n", 0, MAX_HEADER_BYTES) + 1
    try:
        header = Header.model_validate(json.loads(data[:start]))
    except (ValueError, RecursionError) as error:
        places = [p["loc"] for p in error.errors()] if isinstance(error, ValidationError) else []
        if ("version",) in places and ("format",) not in places:
            raise InputError(f"{path}: this log needs a newer release of hrc_cell.") from error
        raise InputError(
            f"{path} is no log of a scenario. Give a folder that 'hrc sim run' has made."
        ) from error
    if not (count := (len(data) - start) // (8 * header.width)):
        raise InputError(f"{path}: the log has no row, since its run was killed as it began.")
    rows = np.frombuffer(data, "<f8", count * header.width, start).reshape(count, -1)
    fits = all(column.at < header.width for column in header.columns)
    sound = fits and (np.abs(rows) < 1e100).all()
    if not (sound and np.allclose(rows[:, 0], np.arange(count) * header.period)):
        raise InputError(f"{path}: the log is damaged. Run the scenario again.")
    return Log(path, header, rows)
