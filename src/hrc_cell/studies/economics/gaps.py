"""What each phase of a worksheet still lacks."""

from collections.abc import Iterator
from typing import NamedTuple

from hrc_cell.settings import Settings
from hrc_cell.studies.economics.worksheet import Worksheet

PHASES = ("analysis", "concept", "planning")
_NEEDED = ("analysis.production.", "analysis.steps", "planning.years", "planning.interest")
_OPTIONAL = ("other_hazard", "interaction", "shift", "industrial", "cobot")
"""What a robot lacks depends on how it is measured, so `options.py` says that."""


class Gap(NamedTuple):
    """One entry that is not filled in."""

    key: str
    about: str
    needed: bool
    """Whether figures are missing for want of it."""

    @property
    def phase(self) -> str:
        """One of `PHASES`."""
        return self.key.partition(".")[0]


def gaps_of(worksheet: Worksheet) -> list[Gap]:
    """Those that are no matter of one robot."""
    return [gap for phase in PHASES for gap in _empty(getattr(worksheet, phase), phase)]


def gap_at(group: Settings, path: str, key: str, *, needed: bool) -> Gap:
    """In the schema's words."""
    return Gap(f"{path}.{key}", type(group).model_fields[key].description or "", needed)


def _empty(group: Settings, path: str) -> Iterator[Gap]:
    for key, field in type(group).model_fields.items():
        if key in _OPTIONAL:
            continue
        if isinstance(value := getattr(group, key), Settings):
            yield from _empty(value, f"{path}.{key}")
        elif value is None or value == field.default == []:
            yield gap_at(group, path, key, needed=f"{path}.{key}".startswith(_NEEDED))
