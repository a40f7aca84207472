"""Changes one entry of a cell file, and keeps its comments, order, anchors and line endings.

The result is validated as a whole cell before it replaces the file in one step. Values are plain
data: numbers, text, lists and dictionaries.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hrc_cell.cell.load import build_cell, shipped_cells
from hrc_cell.cell.schema import CellFile
from hrc_cell.commissioning.splicing import spliced
from hrc_cell.documents import MAX_VALUES, parse_yaml
from hrc_cell.errors import InputError
from hrc_cell.files import decode_text, read_bytes, write_atomic
from hrc_cell.settings import MAX_FILE_BYTES, nearest, parse_settings

_ENCODINGS = ("utf-8", "utf-8-sig", "cp1252", "utf-16-le", "utf-16-be")


def require_editable(path: Path) -> None:
    """Raises `InputError` for a shipped cell or a file that cannot be written. Ask before work."""
    read_bytes(path, MAX_FILE_BYTES, "cell file")
    if any(path.samefile(shipped) for shipped in shipped_cells().values()):
        raise InputError(
            f"{path.stem} is a shipped cell, which is never changed. Give a cell file of your own: "
            "a copy of it, or one from 'hrc cell new'."
        )
    if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        raise InputError(f"{path}: the cell file or its folder is read-only. Make it writable.")


def put_entry(path: Path, group: str, entry: Mapping[str, object]) -> bool:
    """Add to a list such as `poses`, or replace the entry of that `name`; True if it replaced."""
    replaced = False

    def change(data: Any) -> None:
        nonlocal replaced
        entries = data.setdefault(group, [])
        names = [other["name"] for other in entries]
        if replaced := entry["name"] in names:
            entries[names.index(entry["name"])] = dict(entry)
        else:
            entries.append(dict(entry))

    _edit(path, change)
    return replaced


def remove_entry(path: Path, group: str, name: str) -> None:
    """Take the entry of that name out of a list such as `poses`, which must have it."""

    def change(data: Any) -> None:
        names = [entry["name"] for entry in data.get(group, [])]
        if name not in names:
            hint = f"The nearest is '{nearest(name, names)}'." if names else "It is empty."
            raise InputError(f"{path}: '{group}' has no '{name[:80]}'. {hint}")
        del data[group][names.index(name)]

    _edit(path, change)


def set_value(path: Path, location: Sequence[str | int], value: object) -> None:
    """Set a key such as `("arms", 0, "tools", 0, "tcp")`. Missing groups are made.

    The index just past the end of a list adds to it.
    """

    def change(data: Any) -> None:
        for part, inner in zip(location, [*location[1:], None], strict=True):
            empty: object = [] if isinstance(inner, int) else {}
            if isinstance(part, str):
                data.setdefault(part, empty)
            elif part == len(data):
                data.append(empty)
            if inner is None:
                data[part] = value
            data = data[part]

    _edit(path, change)


def set_values(path: Path, location: Sequence[str | int], values: Mapping[str, object]) -> None:
    """Set several keys of a group that is there, in one step."""

    def change(data: Any) -> None:
        for part in location:
            data = data[part]
        data.update(values)

    _edit(path, change)


def _edit(path: Path, change: Callable[[Any], None]) -> None:
    require_editable(path)
    real = path.resolve()
    with _locked(real.parent):
        before = read_bytes(real, MAX_FILE_BYTES, "cell file")
        text = decode_text(before, path, "cell file")
        parse_settings(text, path, CellFile, "cell file")
        wanted = _unshared(parse_yaml(text, path))
        change(wanted)
        wanted = _unshared(wanted)
        if _values_in(wanted) > MAX_VALUES:
            raise InputError(f"{path} would pass the limit of {MAX_VALUES} values. Remove paths.")
        result = spliced(text, wanted)
        try:
            is_right = parse_yaml(result, path) == wanted
        except InputError:
            is_right = False
        if not is_right:
            raise InputError(
                f"{path}: this entry is written in a way that cannot be changed safely, so the "
                "file is as it was. Write the entry out plainly, or remove it."
            )
        try:
            build_cell(parse_settings(result, path, CellFile, "cell file"), str(path))
        except InputError as error:
            raise InputError(
                f"{error}\nThe change would cause this, so it was not made."
            ) from error
        if len(after := _encoded(result, text, before)) > MAX_FILE_BYTES:
            raise InputError(f"{path} would pass the limit of 1 MiB. Remove paths from it first.")
        write_atomic(real, after)


def _values_in(data: Any) -> int:
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return 1 + sum(map(_values_in, inner))


def _unshared(data: Any) -> Any:
    """A copy in which an alias is no longer the same object as its anchor."""
    return json.loads(json.dumps(data, default=lambda array: array.tolist()))


def _encoded(new: str, old: str, old_bytes: bytes) -> bytes:
    """In the encoding that made `old_bytes` of `old`."""
    for encoding in _ENCODINGS:
        mark = "\ufeff" if encoding.startswith("utf-16") else ""
        with suppress(UnicodeError):
            if (mark + old).encode(encoding) == old_bytes:
                return (mark + new).encode(encoding)
    return new.encode()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Two commands that save at once take turns, where the file system has locks."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
