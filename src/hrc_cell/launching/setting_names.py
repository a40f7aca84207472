"""The settings of a cell under the names that they have as ROS parameters, such as `safety.lease`.

An item of a list goes by its `name`, as in `arms.arm.servo.clearance`, or else by its place, as in
`arms.arm.tools_0.mass`.
"""

import difflib
import re
import typing
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pydantic import Field
from pydantic.fields import FieldInfo

from hrc_cell.cell import plugins
from hrc_cell.cell.arms import DRIVERS, Arm
from hrc_cell.cell.common import NAME
from hrc_cell.cell.schema import CellFile
from hrc_cell.settings import Location, Settings, group_of, nearest, range_of, unit_of

_ONLY_IN_THE_FILE = "is not a parameter. Change it in the cell file"
_LAYOUT = ("fixtures", "frames", "poses", "paths")
"""These can be thousands of values."""


class Setting(NamedTuple):
    """One value of the cell file."""

    name: str
    location: Location
    field: FieldInfo
    value: Any
    """As in JSON."""

    @property
    def kinds(self) -> set[type]:
        """The types that it, or its items, may have."""
        parts = _parts(self.field.annotation)
        return {part for part in parts if isinstance(part, type)} | set(map(type, self.choices))

    @property
    def choices(self) -> list[Any]:
        """Empty unless it takes only certain values."""
        parts = _parts(self.field.annotation)
        literals = (part for part in parts if typing.get_origin(part) is typing.Literal)
        return list(dict.fromkeys(one for part in literals for one in typing.get_args(part)))

    @property
    def bounds(self) -> dict[str, float]:
        """By pydantic's names, such as `ge`. Of a list, those that all of its items share."""
        fields = [
            self.field,
            *(p for p in _parts(self.field.annotation) if isinstance(p, FieldInfo)),
        ]
        found = {
            (name, getattr(limit, name))
            for field in fields
            for limit in field.metadata
            for name in ("gt", "ge", "lt", "le")
            if hasattr(limit, name)
        }
        return dict(found) if len(dict(found)) == len(found) else {}

    @property
    def facts(self) -> str:
        """Its unit and what it may be, in words."""
        unit, choices = unit_of(self.field), ", ".join(repr(one) for one in self.choices)
        bounds: dict[str, Any] = self.bounds
        facts = unit and f"unit: {unit}", range_of(Field(**bounds)), choices and f"one of {choices}"
        return "; ".join(filter(None, facts))


class SettingNames(dict[str, Setting]):
    """By name. Settings that this cell does not use, such as another driver's, are not here."""

    def __init__(self, settings: CellFile, *, layout: bool = False) -> None:
        """`layout` adds the fixtures, frames, poses and paths, which are no parameters."""
        self._left_out: dict[str, str] = {}
        data = settings.model_dump(mode="json", exclude=set(() if layout else _LAYOUT))
        self._add(settings, data, "", ())

    def unknown(self, name: str, others: Collection[str] = ()) -> str:
        """What to tell somebody who gave a name that is neither here nor among `others`."""
        for group, reason in self._left_out.items():
            if f"{name}.".startswith(f"{group}."):
                return f"unknown key '{name[:200]}': '{group}' {reason}."
        near = self.nearest(name, others)
        facts = f" ({facts})" if near in self and (facts := self[near].facts) else ""
        return f"unknown key '{name[:200]}'. The nearest valid key is '{near}'{facts}."

    def has_word(self, word: str) -> bool:
        """Whether a name ends in it."""
        return any(name.endswith(f".{word}") for name in self)

    def nearest(self, name: str, others: Collection[str] = ()) -> str:
        """The one that is most like `name`, here or among `others`."""
        # By the last word first: comparing every whole name would hold a node up.
        by_word: dict[str, list[str]] = {}
        for valid in (*self, *others):
            by_word.setdefault(valid.rpartition(".")[2], []).append(valid)
        word = name.rpartition(".")[2][:100].casefold()
        words = difflib.get_close_matches(word, by_word) or [nearest(word, by_word)]
        words = [word] if word in by_word else words
        return nearest(name, [valid for word in words for valid in by_word[word]])

    def _add(self, group: Settings, data: dict[str, Any], prefix: str, at: Location) -> None:
        for key, field in type(group).model_fields.items():
            name, value, location = prefix + key, getattr(group, key), (*at, key)
            if isinstance(group, Arm) and key in ("drivers", "controllers"):
                for plugin, inner in _plugged(group, key).items():
                    dumped = inner.model_dump(mode="json")
                    self._add(inner, dumped, f"{name}.{plugin}.", (*location, plugin))
            elif isinstance(group, Arm) and key in DRIVERS and key != group.driver:
                self._left_out[name] = f"is not used, because the driver is {group.driver}"
            elif key not in data or key in ("name", "version") or isinstance(value, dict):
                self._left_out[name] = _ONLY_IN_THE_FILE
            elif isinstance(value, Settings):
                self._add(value, data[key], f"{name}.", location)
            elif group_of(field.annotation) is None or isinstance(value, str):
                self[name] = Setting(name, location, field, data[key])
            elif not value:
                self._left_out[name] = "is not in this cell. Add it to the cell file"
            else:
                for index, label in enumerate(_labels(value)):
                    self._add(value[index], data[key][index], f"{name}{label}.", (*location, index))


def _plugged(arm: Arm, key: str) -> dict[str, Settings]:
    """The settings of what the arm uses from other packages, with their defaults."""
    if key == "drivers":
        return {} if arm.driver in DRIVERS else {arm.driver: arm.driver_settings}
    return {
        name: plugins.settings_of(plugins.load(plugins.CONTROLLER, name), Settings, given, name)
        for name, given in arm.controllers.items()
    }


def _labels(items: list[Settings]) -> list[str]:
    names = [getattr(item, "name", "") for item in items]
    if len(set(names)) == len(names) and all(re.fullmatch(NAME, name) for name in names):
        return [f".{name}" for name in names]
    return [f"_{index}" for index in range(len(items))]


def _parts(annotation: object) -> Iterator[object]:
    yield typing.get_origin(annotation)
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _parts(argument)
