"""Whether the other hosts of a cell are there, and mean the same cell. It compares no clocks."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from pathlib import PurePath

from hrc_cell.cell.schema import CellFile
from hrc_cell.safety.stalls import BACKLOG

TOPIC = "safety/hosts"
REPORT_PERIOD = 0.05
_SILENCE = 0.4
"""s beyond the lease."""
_MAY_DIFFER = {"frames", "poses", "paths", "vision"}
"""These are taught, or a launch replaces them, on one host alone."""


def fingerprints(settings: CellFile) -> dict[str, str]:
    """For each group of a cell file. Of a path only the file's name counts."""

    def portable(value: object) -> object:
        if isinstance(value, Mapping):
            return {key: portable(item) for key, item in value.items()}
        if isinstance(value, list):
            return [portable(item) for item in value]
        return PurePath(value).name if isinstance(value, str) else value

    return {
        group: hashlib.sha256(json.dumps(portable(content)).encode()).hexdigest()[:16]
        for group, content in settings.model_dump(mode="json", exclude=_MAY_DIFFER).items()
    }


class Hosts:
    """Each host reports the names of its nodes. Times are this host's, and monotonic."""

    def __init__(self, settings: CellFile, expected: Iterable[str]) -> None:
        self._own, self._timeout = fingerprints(settings), settings.safety.lease + _SILENCE
        self._heard = dict.fromkeys(expected, -math.inf)
        self._back: dict[str, float] = {}
        self._differs: dict[str, str] = {}

    def take(self, now: float, nodes: Iterable[str], theirs: Mapping[str, str]) -> None:
        """Note a report."""
        for node in self._heard.keys() & nodes:
            if self._timeout < now - self._heard[node] < math.inf:
                self._back[node] = now
            self._heard[node] = now
            self._differs[node] = next((k for k, v in self._own.items() if theirs.get(k) != v), "")

    def fault(self, now: float) -> str:
        """Why the arm may not move, or an empty string."""
        for node, heard in self._heard.items():
            if heard == -math.inf:
                return f"no host has launched {node}, or discovery is not open to it"
            if now - heard > self._timeout:
                return f"the host of {node} is silent"
            if group := self._differs[node]:
                return f"the host of {node} has other settings under '{group}'; launch both alike"
            if now - self._back.get(node, -math.inf) < BACKLOG:
                return f"the host of {node} has just come back"
        return ""
