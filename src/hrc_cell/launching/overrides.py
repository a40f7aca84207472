"""Settings that are given as launch arguments or parameters, in place of the cell file's."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hrc_cell.cell.load import Cell, build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.documents import parse_yaml
from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import OF_THE_ARM
from hrc_cell.launching.setting_names import Setting, SettingNames
from hrc_cell.settings import Location, validate_settings

LIVE = {
    "wire.speed": "A change counts from the next plan on.",
    "vision.rate": "A change counts from the next look on.",
}
"""What may change while the cell runs. One node alone reads each, and never in mid-motion.

The wire's step log has the speed of each plan, and a replay takes the looks as they came.
"""
FREE_ON_A_REAL_ARM = ("wire.speed", "wire.margin", "vision.", "pick_place.", "teleop.coupling.")
"""The gate and the interlock read none of these."""
MAX_CHARACTERS = 10_000
_SOURCE = "settings"


def overridden(cell: Cell, given: Mapping[str, object], *, layout: bool = False) -> Cell:
    """The cell with these values, by parameter name. Text is read as the cell file's would be."""
    if not given:
        return cell
    names = SettingNames(cell.settings, layout=layout)
    if unknown := [name for name in given if name not in names]:
        raise InputError("\n".join(names.unknown(name) for name in unknown[:10]))
    values = {name: read_value(names[name], value) for name, value in given.items()}
    changed = {name: value for name, value in values.items() if not same(value, names[name].value)}
    if not changed:
        return cell
    data = cell.settings.model_dump(mode="json")
    for name, value in changed.items():
        _require_free(cell, names[name])
        _put(data, names[name].location, value)
    try:
        result = build_cell(validate_settings(data, CellFile, _SOURCE), _SOURCE).view(cell.arm.name)
    except InputError as error:
        raise InputError(_renamed(str(error), [names[name] for name in changed])) from error
    taken = SettingNames(result.settings, layout=layout)
    for name, value in changed.items():  # A driver raises the delays that are too short for it.
        used, facts = taken[name].value, taken[name].facts
        if isinstance(used, float) and isinstance(value, int | float) and used != value:
            raise InputError(f"'{name}' ({facts}) is {value:g}: this driver needs {used:g}.")
    return result


def changed_live(cell: Cell, setting: Setting, value: object) -> Cell:
    """With one of `LIVE` changed. Only its group is checked, so this is quick."""
    key, _, inner = setting.name.partition(".")
    group = getattr(cell.settings, key)
    try:
        new = validate_settings(group.model_dump() | {inner: value}, type(group), _SOURCE)
    except InputError as error:
        raise InputError(_renamed(str(error), [setting._replace(location=(inner,))])) from error
    return replace(cell, settings=cell.settings.model_copy(update={key: new}))


def read_value(setting: Setting, given: object) -> Any:
    """What was meant. ROS's tools guess a value's type from its looks, and each guesses its way."""
    kinds = setting.kinds
    if given is None:  # What rcl makes of `[]`.
        return None if type(None) in kinds else []
    if isinstance(given, str) and len(given) > MAX_CHARACTERS:
        raise InputError(f"'{setting.name}' is longer than {MAX_CHARACTERS} characters.")
    if given in ("null", "None") and type(None) in kinds:
        return None
    if not kinds & {bool, int, float, list, tuple}:
        # A number has lost its leading zeros, so it does only for the text that is there.
        return setting.value if as_text(given) == setting.value else given
    return parsed(given) if isinstance(given, str) else given


def parsed(text: str) -> Any:
    """As YAML. What is not stays text, for the schema to refuse."""
    try:
        return json.loads(text)  # A hundred times as quick.
    except (ValueError, RecursionError):
        pass
    try:
        return parse_yaml(text, _SOURCE) if text.strip() else text
    except InputError:
        return text


def as_text(value: object) -> str:
    """As `read_value` reads it back."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def same(one: object, other: object) -> bool:
    """2 is 2.0, but true is not 1."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _require_free(cell: Cell, setting: Setting) -> None:
    name, key = setting.name, setting.location[-1]
    if setting.location[0] == "arms" and len(setting.location) == 3 and key in OF_THE_ARM:
        raise InputError(f"'{name}' is {setting.value!r}. Change it with {key}:= or in the file.")
    if not (cell.arm.simulated or name.startswith(FREE_ON_A_REAL_ARM)):
        raise InputError(
            f"with a real arm, '{name}' comes from the cell file alone, so that what is checked "
            "is what runs. Change it there."
        )


def _put(data: Any, location: Location, value: object) -> None:
    for part in location[:-1]:  # Another package's groups have only the keys that the file gives.
        data = data.setdefault(part, {}) if isinstance(data, dict) else data[part]
    data[location[-1]] = value


def _renamed(message: str, settings: list[Setting]) -> str:
    """With parameters' names in place of keys such as `arms[0].home`."""
    for setting in settings:
        parts = (f"[{p}]" if isinstance(p, int) else f".{p}" for p in setting.location)
        message = message.replace(f"'{''.join(parts).lstrip('.')}", f"'{setting.name}")
    return message.replace(f"{_SOURCE}: ", "")
