"""Settings files: each key is declared once, with its unit, range and default.

A schema is a tree of `Settings` classes whose fields come from `setting`. `load_settings` reads a
YAML file against it, and its errors name the file, line, key, unit and the nearest valid key.
"""

import difflib
import reprlib
import typing
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from hrc_cell.documents import parse_yaml_with_nodes
from hrc_cell.errors import InputError
from hrc_cell.files import read_text

MAX_FILE_BYTES = 2**20
_MAX_REPORTED = 10
_SHORT = reprlib.Repr()
_SHORT.maxlevel, _SHORT.maxlist, _SHORT.maxstring = 2, 20, 80
_A_GROUP = "should be a group of keys"
_A_LIST = "should be a list, in [brackets] or with '- ' before each item"
_COMPLAINTS = {
    "model_type": _A_GROUP,
    "dict_type": _A_GROUP,
    "list_type": _A_LIST,
    "tuple_type": _A_LIST,
    "too_long": "should have at most {max_length} items",
    "float_parsing": "should be a number with no unit after it, and a point for decimals",
    "string_pattern_mismatch": (
        "should be a name that ROS takes, with a letter first and no space, hyphen or accent "
        "({pattern})"
    ),
}
"""By pydantic's type of error."""

Location = tuple[int | str, ...]
S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """A group of settings. Unknown keys, NaN and infinity are refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _refuse_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Number = Annotated[float, BeforeValidator(_refuse_truth_value)]
"""A float that accepts 2, 2.0 and 1e-3, and does not take `true` for 1."""
Count = Annotated[int, BeforeValidator(_refuse_truth_value)]


def setting(default: Any = ..., *, doc: str, unit: str = "", **limits: Any) -> Any:
    """Declare a key. `limits` are pydantic's: `ge`, `gt`, `le`, `min_length`, `pattern`..."""
    return Field(default, description=doc, json_schema_extra={"unit": unit}, **limits)


def unit_of(field: FieldInfo) -> str:
    """The unit that `setting` declared, or an empty string."""
    extra = field.json_schema_extra
    return str(extra.get("unit", "")) if isinstance(extra, dict) else ""


def range_of(field: FieldInfo) -> str:
    """The declared numeric range in words, or an empty string."""
    words = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
    return ", ".join(
        f"{word} {getattr(limit, name):g}"
        for name, word in words.items()
        for limit in field.metadata
        if hasattr(limit, name)
    )


def group_of(annotation: object) -> type[Settings] | None:
    """The `Settings` class inside an annotation such as `list[Arm] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(group_of, typing.get_args(annotation))), None)


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name that is most like `name`."""
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    return by_folded[difflib.get_close_matches(name.casefold()[:100], by_folded, 1, 0.0)[0]]


def load_settings(path: Path, schema: type[S], what: str) -> S:
    """Read and validate a YAML file. Validators find its folder in `info.context["folder"]`."""
    return parse_settings(read_text(path, MAX_FILE_BYTES, what), path, schema, what)


def parse_settings(text: str, path: Path, schema: type[S], what: str) -> S:
    """Likewise for a file that has been read already."""
    data, root = parse_yaml_with_nodes(text, path)
    if not isinstance(data, dict):
        start = " that starts with 'version: 1'" if "version" in schema.model_fields else ""
        raise InputError(f"{path}: a {what} is a YAML mapping{start}.")
    return validate_settings(data, schema, str(path), root=root, folder=path.parent)


def validate_settings(
    data: object,
    schema: type[S],
    source: str,
    *,
    root: yaml.Node | None = None,
    folder: Path = Path(),
) -> S:
    """Validate plain data; `source` says in errors where it came from."""
    try:
        return schema.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        problems = error.errors()
        # Of a file from another release, nothing but its version is worth reporting.
        if any(problem["loc"] == ("version",) for problem in problems):
            problems = [p for p in problems if _key(p["loc"]).casefold() == "version"]
        lines = [
            f"{source}{_line(root, problem['loc'])}: {_explain(problem, schema)}{_slip(problem)}"
            for problem in problems[:_MAX_REPORTED]
        ]
        if len(problems) > _MAX_REPORTED:
            lines.append(f"... and {len(problems) - _MAX_REPORTED} more.")
        raise InputError("\n".join(lines)) from error


def _line(node: yaml.Node | None, location: Location) -> str:
    """`:N` for the deepest part of `location` that the file has."""
    line = ""
    for part in location:
        if isinstance(node, yaml.MappingNode):
            mark, node = next(((k, v) for k, v in node.value if k.value == str(part)), (None, None))
        elif isinstance(node, yaml.SequenceNode) and part in range(len(node.value)):
            mark = node = node.value[part]
        else:
            break
        if mark is not None:
            line = f":{mark.start_mark.line + 1}"
    return line


def _field_at(schema: type[Settings], location: Location) -> FieldInfo | None:
    field = None
    group: type[Settings] | None = schema
    for part in location:
        if group is not None and isinstance(part, str) and part in group.model_fields:
            field = group.model_fields[part]
            group = group_of(field.annotation)
    return field


def _describe(field: FieldInfo | None) -> str:
    if field is None:
        return ""
    facts = [f"unit: {unit_of(field)}"] if unit_of(field) else []
    facts += filter(None, [range_of(field)])
    return f" ({'; '.join(facts)})" if facts else ""


def _groups_with(key: str, group: type[Settings], prefix: str = "") -> Iterator[str]:
    """The groups below `group` that have this key."""
    for name, field in group.model_fields.items():
        if inner := group_of(field.annotation):
            if key in inner.model_fields:
                yield prefix + name
            yield from _groups_with(key, inner, f"{prefix}{name}.")


def _complaint(problem: ErrorDetails) -> str:
    """What is wrong with a value, in the words of a YAML file and not of Python."""
    given, kind = problem["input"], problem["type"]
    if kind in _COMPLAINTS:
        return _COMPLAINTS[kind].format_map(problem.get("ctx", {}))
    if kind == "string_type" and isinstance(given, bool | int | float):
        return "should be text, so put it in quotes"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if problem["loc"] == ("version",) and isinstance(given, str):
        return f"{message}, as a number with no quotes"
    if problem["loc"] == ("version",):
        return f"{message}; a file from a newer release needs that release of hrc_cell"
    return message


def _slip(problem: ErrorDetails) -> str:
    """A sentence on the slip in typing or pasting that is likely to be behind a problem."""
    kind, given = problem["type"], problem["input"]
    if kind == "invalid_key" or (kind == "too_long" and problem["ctx"]["field_type"] == "Tuple"):
        return " In brackets or braces a comma ends a number, so decimals take a point."
    if kind == "extra_forbidden":
        given = problem["loc"][-1]
    elif kind not in ("float_parsing", "int_parsing", "literal_error"):
        return ""
    if not isinstance(given, str):
        return ""
    if odd := next((character for character in given if not character.isascii()), ""):
        return f" It has the character {unicodedata.name(odd, ascii(odd))}."
    return " Commas separate a list's items, not semicolons." if ";" in given else ""


def _key(location: Location) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p[:80]}" for p in location).lstrip(".")


def _explain(problem: ErrorDetails, schema: type[Settings]) -> str:
    location = problem["loc"]
    key, field = _key(location), _field_at(schema, location)
    if problem["type"] in ("extra_forbidden", "invalid_key"):
        group = (group_of(field.annotation) if field else None) or schema
        near = nearest(str(location[-1]), group.model_fields)
        homes = list(_groups_with(str(location[-1]), schema))
        moved = f" '{location[-1]}' belongs under '{homes[0]}'." if len(homes) == 1 else ""
        return (
            f"unknown key '{key}'. The nearest valid key is "
            f"'{near}'{_describe(group.model_fields[near])}.{moved}"
        )
    if problem["type"] == "missing":
        about = f" {field.description}" if field and field.description else ""
        return f"'{key}'{_describe(field)} is missing.{about}"
    message = _complaint(problem).removesuffix(".")
    if not key:
        return f"{message}."
    given = problem["input"]
    value = "empty" if given is None else _SHORT.repr(given)[:80]
    shown = "" if isinstance(given, dict) else f" is {value}"
    return f"'{key}'{_describe(field)}{shown}: {message}."
