"""A new worksheet, written from the schema so that it has every key with its meaning."""

import json
import textwrap
from collections.abc import Iterator

from pydantic.fields import FieldInfo

from hrc_cell.settings import Settings, group_of, unit_of
from hrc_cell.studies.economics.worksheet import Worksheet

_HEAD = """\
# Manual work, a fenceless industrial robot or a cobot: which pays?
# Fill in what you know, and leave the rest empty. `hrc plan economics FILE` says what each phase
# still lacks. Write numbers with a decimal point and no thousands separator.
"""
_WIDTH = 100


def blank_worksheet() -> str:
    """It loads as it is."""
    return _HEAD + "".join(f"{line}\n" for line in _lines(Worksheet, 0))


def _lines(group: type[Settings], depth: int) -> Iterator[str]:
    indent = "  " * depth
    for key, field in group.model_fields.items():
        unit, inner = unit_of(field), group_of(field.annotation)
        about = f"{field.description}{f' ({unit})' if unit else ''}"
        yield from [""] * (depth == 0 or (depth == 1 and isinstance(field.default, Settings)))
        comment = f"{indent}# "
        yield from textwrap.wrap(about, _WIDTH, initial_indent=comment, subsequent_indent=comment)
        if inner and isinstance(field.default, Settings):
            yield f"{indent}{key}:"
            yield from _lines(inner, depth + 1)
        elif inner and field.default is None:  # It has keys that cannot be empty.
            yield f"{indent}# {key}:"
            for name, one in inner.model_fields.items():
                yield f"{indent}#   {name}: {_default(name, one)}  # {one.description}"
        else:
            yield f"{indent}{key}: {_default(key, field)}".rstrip()


def _default(key: str, field: FieldInfo) -> str:
    if field.is_required():
        return "1" if key == "version" else ""
    return "" if field.default is None else json.dumps(field.default)
