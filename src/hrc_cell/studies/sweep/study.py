"""The sweep file."""

import json
import math
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from hrc_cell.cell.common import FilePath, beside_the_file
from hrc_cell.settings import Count, Number, Settings, setting
from hrc_cell.studies.shift.settings import Shift

MAX_RUNS, MAX_VARIED = 10_000, 8
_LONGEST_VALUES = 50_000
"""Characters of one run's settings."""


class Range(Settings):
    """Evenly spaced numbers, with both ends."""

    start: Number = setting(ge=-1e15, le=1e15, doc="The first.")
    stop: Number = setting(ge=-1e15, le=1e15, doc="The last.")
    count: Count = setting(ge=2, le=MAX_RUNS, doc="How many.")
    log: bool = setting(False, doc="In equal ratios, and not in equal steps.")

    @model_validator(mode="after")
    def _has_a_logarithm(self) -> Self:
        if self.log and min(self.start, self.stop) <= 0:
            raise ValueError("with 'log', both 'start' and 'stop' must be above 0")
        return self

    @property
    def values(self) -> list[Any]:
        """Rounded to 12 digits, so that a table shows 0.3 and every machine gets the same."""
        spaced = (np.geomspace if self.log else np.linspace)(self.start, self.stop, self.count)
        noise = 0.0 if self.log else 1e-13 * abs(self.stop - self.start)
        rounded = (float(f"{x:.12g}") if abs(x) > noise else 0.0 for x in spaced.tolist())
        return [int(value) if value.is_integer() else value for value in rounded]


Values = Annotated[
    Annotated[list[JsonValue], Field(min_length=1), Tag("list")] | Annotated[Range, Tag("range")],
    Discriminator(lambda given: "range" if isinstance(given, dict | Range) else "list"),
]


class Study(Settings):
    """Every combination of the values under `vary` is one run."""

    version: Literal[1] = setting(doc="Version of the file format: 1.")
    scenario: str = setting("", doc="A scenario file or a shipped scenario.")
    cell: str = setting("", doc="Or a cell file or a shipped cell.")
    shift: Shift = setting(Shift(), doc="What that cell does in each run.")
    fixed: dict[str, JsonValue] = setting({}, max_length=200, doc="Settings for every run.")
    vary: dict[str, Values] = setting(
        min_length=1,
        max_length=MAX_VARIED,
        doc="For each setting, a list of values or {start, stop, count}.",
    )
    files: list[FilePath] = setting([], max_length=100, doc="More files or folders that runs need.")
    timeout: Number = setting(
        600.0, unit="s", ge=0.1, le=604_800, doc="A run that takes longer is ended."
    )
    plot: list[str] = setting([], max_length=24, doc="The figures to plot. Empty: those that vary.")

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The values of each varied setting."""
        return {n: v.values if isinstance(v, Range) else v for n, v in self.vary.items()}

    @property
    def runs(self) -> list[dict[str, Any]]:
        """The varied settings of each. The last changes fastest."""
        return [dict(zip(self.vary, one, strict=True)) for one in product(*self.axes.values())]

    @field_validator("scenario", "cell")
    @classmethod
    def _find_the_file(cls, name: str, info: ValidationInfo) -> str:
        return str(beside_the_file(Path(name), info)) if Path(name).suffix else name

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if bool(self.scenario) == bool(self.cell):
            raise ValueError("give either 'scenario' or 'cell'")
        if self.scenario and "shift" in self.model_fields_set:
            raise ValueError("'shift' is for a cell; a scenario has its controller")
        if both := self.fixed.keys() & self.vary.keys():
            raise ValueError(f"'{min(both)[:200]}' is under 'fixed' and 'vary'; keep one")
        axes = self.axes
        if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
            raise ValueError(f"'vary' makes {count:,} runs, and the limit is {MAX_RUNS:,}")
        longest = {name: max(values, key=_size) for name, values in axes.items()}
        if _size(self.fixed | longest) > _LONGEST_VALUES:
            raise ValueError(f"one run's settings are longer than {_LONGEST_VALUES:,} characters")
        return self


def _size(value: object) -> int:
    try:
        return len(json.dumps(value, allow_nan=False))
    except ValueError:
        raise ValueError("a value under 'fixed' or 'vary' is no finite number") from None
