"""The cell that was recorded, and the one that is replayed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hrc_cell.cell.load import Cell, build_cell, cell_path
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.settings import load_settings, parse_settings, validate_settings

_RECORDED = "the bag's cell file"
_SAME_LAYOUT = (
    "A replay feeds the recorded inputs, so the robot, its source of force, and the names of the "
    "arm, devices and stations must stay as they were."
)


@dataclass(frozen=True)
class Cells:
    """`changes` has, by setting, the recorded value and the one in `cell`."""

    cell: Cell
    recorded_text: str | None
    changes: dict[str, tuple[Any, Any]]

    def of(self, log: str) -> "Cells":
        """With the view of the robot that the log on this topic is of, if it is a robot's."""
        name = log.removesuffix("/steps").rpartition("/")[2]
        own = (view for view in self.cell.views if view.arm.name == name)
        player = (view for view in self.cell.views if view.limb_with("ring"))
        return replace(self, cell=next(own, None) or next(player, self.cell))


def choose(recorded_text: str | None, other: str, settings: Mapping[str, object]) -> Cells:
    """The recorded cell, or else the `other` one, with these `settings` replaced."""
    recorded = None if recorded_text is None else _parse(recorded_text)
    if other:
        source = str(cell_path(other))
        chosen = load_settings(Path(source), CellFile, "cell file")
    elif recorded:
        source, chosen = _RECORDED, recorded
    else:
        raise InputError(
            "the bag does not hold its cell file, which comes with safety/steps. "
            "Give the one that was running with --cell."
        )
    baseline = recorded or chosen
    if settings:
        data = chosen.model_dump(mode="json")
        for key, value in settings.items():
            _replace(data, key, value)
        chosen = validate_settings(data, CellFile, "--set")
    return compared(build_cell(chosen, source), baseline, recorded_text)


def beside(cell: Cell, recorded_text: str) -> Cells:
    """For a cell that is loaded already."""
    return compared(cell, _parse(recorded_text), recorded_text)


def compared(cell: Cell, baseline: CellFile, recorded_text: str | None) -> Cells:
    """Raises `InputError` if `cell` could not take the inputs of `baseline`."""
    before, after = _layout(baseline), _layout(cell.settings)
    for what in before:
        if before[what] != after[what]:
            raise InputError(
                f"the bag has {what} {before[what]}, and not {after[what]}. {_SAME_LAYOUT}"
            )
    old, new = (s.model_dump(mode="json", exclude={"sim"}) for s in (baseline, cell.settings))
    return Cells(cell, recorded_text, dict(_changes(old, new, "")))


def _parse(text: str) -> CellFile:
    return parse_settings(text, Path(_RECORDED), CellFile, "cell file")


def _layout(settings: CellFile) -> dict[str, object]:
    arms, safety = settings.arms, settings.safety
    return {
        # A robot's own file may have moved since.
        "the robot": ", ".join(Path(arm.robot).name for arm in arms),
        "the arm": ", ".join(arm.name for arm in arms),
        "the source of force": ", ".join(a.force.source if a.force else "none" for a in arms),
        "the scanners": sorted(scanner.name for scanner in safety.scanners),
        "the devices": sorted(switch.name for switch in safety.switches),
        "the stations": [station.name for station in settings.stations],
    }


def _replace(data: Any, key: str, value: object) -> None:
    """`key` is written as in `safety.scanners[0].timeout`. The schema judges the names."""
    if not re.fullmatch(r"\w+(\.\w+|\[\d+\])*", key, re.ASCII):
        raise InputError(
            f"--set: '{key[:80]}' is no key. Write it as in arms[0].servo.longest_gap."
        )
    if key.partition(".")[0] == "sim":
        raise InputError("--set: only the simulator reads 'sim', and a replay does not run it.")
    parts = re.findall(r"\w+", key)
    for count, part in enumerate(parts, 1):
        above = ".".join(parts[: count - 1])
        place: int | str = part
        if isinstance(data, list):
            if not (part.isdigit() and len(part) < 9 and int(part) < len(data)):
                raise InputError(
                    f"--set: '{above}' is a list of {len(data)}, and has no item '{part}'. "
                    f"Count from 0, as in {above}[0]."
                )
            place = int(part)
        elif not isinstance(data, dict):
            raise InputError(f"--set: '{above}' is one value, and has no '{part}'.")
        if count == len(parts):
            data[place] = value
        else:
            if isinstance(data, dict) and data.get(place) is None:
                data[place] = {}
            data = data[place]


def _changes(old: Any, new: Any, key: str) -> Iterator[tuple[str, tuple[Any, Any]]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changes(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif _groups(old) and _groups(new) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(pair[0], pair[1], f"{key}[{index}]")
    else:
        yield key, (old, new)


def _groups(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
