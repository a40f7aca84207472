"""Holds a replayed step against the recorded one: decisions exactly, floats within a tolerance."""

import json
import math
from typing import Any

from hrc_cell.recording.replay.core import Core, Event, Row

_MOST_VALUES = 12
_UNSHOWN = ("step", "kind", "checksum", "photo_base64", "depth_base64")


class Comparison:
    """Of one step. `values` has the first few that differ, and `error` the worst that does not."""

    def __init__(self, core: Core) -> None:
        self.values: dict[str, tuple[Any, Any]] = {}
        self.error = 0.0
        self._core = core

    def rows(self, recorded: Row, replayed: Row) -> None:
        """NaN equals NaN."""
        core = self._core
        for column, old, new in zip(core.columns, recorded, replayed, strict=True):
            if old == new:
                continue
            if column.partition("/")[0] in core.exact or not self._is_close(old, new):
                self._differs(column, core.shown(column, old), core.shown(column, float(new)))

    def events(self, recorded: list[Event], replayed: list[Event]) -> None:
        """Those that came out of the step, in their order."""
        replayed = json.loads(json.dumps(replayed))
        if [event["kind"] for event in recorded] != [event["kind"] for event in replayed]:
            self._differs("events", *([in_short(e) for e in side] for side in (recorded, replayed)))
            return
        for old, new in zip(recorded, replayed, strict=True):
            self._documents(old["kind"], old, new)

    def _documents(self, name: str, old: Any, new: Any) -> None:
        if old == new or len(self.values) >= _MOST_VALUES:
            return
        if isinstance(old, dict) and isinstance(new, dict):
            for key in old | new:
                self._documents(f"{name}.{key}", old.get(key), new.get(key))
        elif isinstance(old, list) and isinstance(new, list):
            if len(old) != len(new):
                self._differs(f"length of {name}", len(old), len(new))
                return
            for index, pair in enumerate(zip(old, new, strict=True)):
                self._documents(f"{name}[{index}]", pair[0], pair[1])
        elif not (isinstance(old, float) and isinstance(new, float) and self._is_close(old, new)):
            self._differs(name, old, new)

    def _is_close(self, old: float, new: float) -> bool:
        if not (math.isfinite(old) and math.isfinite(new)):
            return math.isnan(old) and math.isnan(new)
        error = abs(old - new) / max(abs(old), 1.0)
        if close := error <= self._core.tolerance:
            self.error = max(self.error, float(error))
        return close

    def _differs(self, name: str, old: Any, new: Any) -> None:
        if len(self.values) < _MOST_VALUES:
            self.values[name] = (old, new)


def in_short(event: Event) -> str:
    """An event on one line."""
    fields = (f"{key}={value!r:.160}" for key, value in event.items() if key not in _UNSHOWN)
    return f"{event['kind']}({', '.join(fields)})"
