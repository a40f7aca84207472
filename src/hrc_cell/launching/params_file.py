"""A launch's `params_file`, in ROS's format. Its settings go to every node, whichever it names."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hrc_cell.documents import parse_yaml
from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded, read_text
from hrc_cell.launching.arguments import NodePlan, parameters_of
from hrc_cell.launching.overrides import as_text, same
from hrc_cell.launching.setting_names import SettingNames
from hrc_cell.settings import MAX_FILE_BYTES, nearest

_MARK = "ros__parameters"
_OF_ROS = {"use_sim_time": "false", "start_type_description_service": "true"}


class ParamsFile:
    """Without a path, it is empty."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._entries: list[tuple[str, str, Any]] = []
        """The nodes that each is for, its name, and its value."""
        if path:
            self._entries = list(self._read(home_expanded(path)))
        self.settings: dict[str, Any] = {}
        for _, name, value in self._entries:
            if "." not in name:
                continue
            if name in self.settings and not same(self.settings[name], value):
                raise InputError(
                    f"{path}: '{name[:200]}' has two values, but all nodes work from one cell. "
                    "Keep one."
                )
            self.settings[name] = value

    def check(self, nodes: Sequence[NodePlan], names: SettingNames) -> None:
        """Raises `InputError` for an entry that would have no effect on these nodes."""
        for pattern, name, value in self._entries:
            if not (meant := [node for node in nodes if _matches(pattern, node)]):
                near = nearest(pattern, [_full_name(node) for node in nodes])
                raise InputError(
                    f"{self._path}: this launch has no node '{pattern[:200]}'. The nearest is "
                    f"'{near}', and '/**' stands for all."
                )
            if "." not in name:
                self._check_argument(meant, name, as_text(value), names)

    def _check_argument(
        self, nodes: list[NodePlan], name: str, text: str, names: SettingNames
    ) -> None:
        """A dump has these too. They may only repeat what the launch says."""
        launched = [_launched(node) for node in nodes]
        if not (values := [one[name] for one in launched if name in one]):
            others = {key for one in launched for key in one}
            raise InputError(f"{self._path}: {names.unknown(name, others)}")
        for value in values:
            if text.removesuffix(".0") != value.removesuffix(".0"):
                raise InputError(
                    f"{self._path}: '{name}' is '{text[:200]}', and this launch makes it "
                    f"'{value}'. It follows from the launch arguments: give it there."
                )

    def _read(self, path: Path) -> Iterator[tuple[str, str, Any]]:
        data = parse_yaml(read_text(path, MAX_FILE_BYTES, "parameter file"), path)
        if not isinstance(data, dict):
            raise InputError(f"{path}: a parameter file is a mapping with keys such as '/**:'.")
        for keys, value in _flat(data):
            if _MARK not in keys[1:-1]:
                raise InputError(
                    f"{path}: '{'.'.join(keys)[:200]}' is no node's parameter. Put it under "
                    f"'/**:' and, below that, '{_MARK}:', with two underscores."
                )
            at = keys.index(_MARK, 1)
            yield "/".join(key.strip("/") for key in keys[:at]), ".".join(keys[at + 1 :]), value


def _flat(data: dict[Any, Any]) -> Iterator[tuple[list[str], Any]]:
    for key, value in data.items():
        for keys, inner in _flat(value) if isinstance(value, dict) else [([], value)]:
            yield [str(key), *keys], inner


def _launched(node: NodePlan) -> dict[str, str]:
    defaults = {key: one.default for key, one in parameters_of(node.executable).items()}
    given = {key: as_text(value) for key, value in node.parameters.items() if "." not in key}
    return _OF_ROS | defaults | given


def _full_name(node: NodePlan) -> str:
    return f"{node.namespace.rstrip('/')}/{node.name}"


def _matches(pattern: str, node: NodePlan) -> bool:
    """As in ROS, except that a bare name is found in the cell's namespace too."""
    words = {"**": r"(/\w+)*", "*": r"/\w+"}
    parts = re.sub(r"(\*\*/)+\*\*", "**", pattern).split("/")
    expression = "".join(words.get(part) or f"/{re.escape(part)}" for part in parts)
    return pattern == node.name or bool(re.fullmatch(expression, _full_name(node)))
