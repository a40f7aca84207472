"""Parsing YAML and JSON: no key twice, bounded work, and errors that name the line."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import yaml

from hrc_cell.errors import InputError

MAX_VALUES, MAX_DEPTH = 100_000, 50
"""Of YAML, with aliases expanded, so that a small file cannot stand for a huge one."""
_NOT_SPACES = {"\t": "a tab", "\u00a0": "a no-break space"}
_LINE_END = re.compile(r"\r\n|\r|\n")


def parse_yaml(text: str, source: Path | str, *, typed: bool = True) -> Any:
    """The data in `text`, or None if it has none. Unless it is `typed`, every value is text."""
    return parse_yaml_with_nodes(text, source, typed=typed)[0]


def parse_yaml_with_nodes(
    text: str, source: Path | str, *, typed: bool = True
) -> tuple[Any, yaml.Node | None]:
    """Likewise, with the nodes, which know their lines."""
    root = compose_yaml(text, source, typed=typed)
    try:
        return root and Loader("").construct_document(root), root
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}{_syntax_problem(error, text)}.") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{source}: a value does not fit its !!tag. Leave that out.") from error


def compose_yaml(text: str, source: Path | str, *, typed: bool = True) -> yaml.Node | None:
    """Only the nodes, so that a file with another program's tags can be checked too."""
    try:
        return (Loader if typed else _TextLoader)(text).get_single_node()
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}{_syntax_problem(error, text)}.") from error
    except yaml.reader.ReaderError as error:
        line = len(_LINE_END.split(text[: error.position]))
        raise InputError(
            f"{source}:{line}: not valid YAML: this line has the control character "
            f"{text[error.position]!r}. Remove it."
        ) from error
    except (OverflowError, ValueError) as error:  # Such as the escape "\U99999999".
        raise InputError(f"{source}: not valid YAML: {error}.") from error


def parse_json(text: str, source: Path | str) -> Any:
    """The data in `text`."""

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(group := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{source}: the key {key[:80]!r} is given twice; keep one.")
        return group

    try:
        return json.loads(text, object_pairs_hook=once_each)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{source}:{error.lineno}: not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"{source}: the JSON nests too deeply, or a number is too long."
        ) from error


def children(node: yaml.Node) -> list[yaml.Node]:
    """The values of a mapping, or the items of a list."""
    if isinstance(node, yaml.MappingNode):
        return [value for _, value in node.value]
    return node.value if isinstance(node, yaml.SequenceNode) else []


class Loader(yaml.SafeLoader):
    """Reads numbers and dates as YAML 1.2 does: 1e-3 is a number, 010 is ten, a date is text."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._values = self._depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        """As PyYAML's, which it stops as soon as a limit is passed."""
        event = self.peek_event()  # type: ignore[no-untyped-call]
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        self._depth += 1
        self._count(0 if is_key else 1, self._depth, event.start_mark)
        node = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            self._count_inside(node, event.start_mark)
        elif isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
        self._depth -= 1
        return node

    def construct_decimal(self, node: yaml.ScalarNode) -> int | float | str:
        """Text that is no decimal number (1:30, 0x10, .nan) stays text for the schema to refuse."""
        text = str(self.construct_scalar(node))
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
        return text

    def _count_inside(self, aliased: yaml.Node, mark: Any) -> None:
        if not aliased.end_mark:  # It is still open.
            _refuse(mark, f"an alias inside its own anchor passes the limit of {MAX_VALUES} values")
        level, depth = children(aliased), self._depth
        while level:
            depth += 1
            self._count(len(level), depth, mark)
            level = [child for node in level for child in children(node)]

    def _count(self, values: int, depth: int, mark: Any) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            _refuse(mark, f"this passes the limit of {MAX_VALUES} values, counting aliases in full")
        if depth > MAX_DEPTH:
            _refuse(mark, f"this nests deeper than the limit of {MAX_DEPTH} levels")


Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"^[-+]?(\d+(\.\d*)?|\.\d+)[eE][-+]?\d+$"),
    "-+.0123456789",
)
for _tag in ("int", "float", "timestamp"):
    Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", Loader.construct_decimal)


class _TextLoader(Loader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


def _refuse(mark: Any, problem: str) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    seen: dict[str, int] = {}
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                name, first = key.value[:80], seen[key.value]
                problem = f"the key '{name}' is given twice, first on line {first}; keep one"
                _refuse(key.start_mark, problem)
            seen[key.value] = key.start_mark.line + 1


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> str:
    """`:N: not valid YAML: ...`. The parser often notices a slip only some lines after it."""
    if error.problem_mark is None:
        return f": not valid YAML: {error.problem}"
    noticed = error.problem_mark.line
    lines = (line.partition("#")[0].rstrip(" \t") for line in _LINE_END.split(text, noticed + 1))
    written = [
        (number, line) for number, line in enumerate(lines, 1) if line and number <= noticed + 1
    ]
    for number, line in written[-2:]:
        for character, name in _NOT_SPACES.items():
            if character in line:
                return f":{number}: not valid YAML: this line has {name}. Use plain spaces"
    if len(written) == 2 and not re.search(r"[-:\[{%]", written[0][1]):
        return f":{written[0][0]}: not valid YAML: this line has no key. Start a title with #"
    began = error.context_mark.line if error.context_mark else noticed
    context = f"{error.context} from line {began + 1}, " if began != noticed else ""
    return f":{noticed + 1}: not valid YAML: {context}{error.problem}"
