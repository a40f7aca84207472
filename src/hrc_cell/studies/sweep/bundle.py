"""A copy of a study's files, taken at its start. Every run works on that, on whichever host."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from hrc_cell.documents import children, compose_yaml
from hrc_cell.errors import InputError
from hrc_cell.files import decode_text, read_bytes

MAX_BYTES, MAX_FILES = 256 * 2**20, 1000
RECORD = "study.json"
"""In the folder of a sweep's results."""
_QUOTED = re.compile(r"\"([^\"<>\n]{1,1000})\"|'([^'<>\n]{1,1000})'")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_MATERIAL = re.compile(r"^mtllib[ \t]+(.*\S)", re.MULTILINE)


class Bundle:
    """The files given, and those that they name in turn, as far as that can be seen."""

    def __init__(self, given: Iterable[Path]) -> None:
        self._files: dict[Path, tuple[bytes, bool]] = {}
        """By absolute path: the content, and whether it can be run."""
        waiting, room = [file for path in given for file in _files_in(path)], MAX_BYTES
        while waiting:
            if (path := Path(os.path.normpath(waiting.pop().absolute()))) in self._files:
                continue
            data = read_bytes(path, MAX_BYTES, "file")
            if (room := room - len(data)) < 0 or len(self._files) == MAX_FILES:
                raise InputError(
                    f"{path}: with this, the study's files pass the limit of {MAX_FILES} files or "
                    f"{MAX_BYTES >> 20} MiB."
                )
            self._files[path] = data, bool(path.stat().st_mode & 0o100)
            named = (path.parent / name for name in set(_names_in(path, data)))
            waiting += filter(os.path.isfile, named)

    @property
    def digests(self) -> list[list[str]]:
        """Each file's name and hash. They stay the same if the whole study is moved."""
        files = self._files.items()
        return sorted([path.name, hashlib.sha256(data).hexdigest()] for path, (data, _) in files)

    def unpack(self, root: Path) -> None:
        """Each file goes to its whole path below `root`, so that relative names still hold."""
        for path, (data, can_run) in self._files.items():
            (copy := below(root, path)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
            copy.chmod(0o700 if can_run else 0o600)


def below(root: Path, path: Path) -> Path:
    """Where `unpack` puts the file of that absolute path."""
    return root.joinpath(*Path(os.path.normpath(path)).parts[1:])


def _files_in(path: Path) -> Iterator[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (it never raises)
        yield path
        return
    for folder, inner, names in os.walk(path):
        if RECORD in names:  # A sweep's own results.
            inner.clear()
            continue
        inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _names_in(path: Path, data: bytes) -> Iterator[str]:
    """Whatever might be the name of a file. One that cannot be parsed is refused by its reader."""
    kind = path.suffix.lower()
    with suppress(InputError):
        if kind in (".yaml", ".yml"):
            root = compose_yaml(decode_text(data, path, "file"), path)
            nodes = [root] if root else []
            for node in nodes:
                nodes += children(node)
                if isinstance(node, yaml.ScalarNode):
                    yield node.value
        elif kind in (".xml", ".urdf", ".xacro", ".c", ".h"):
            for value in map("".join, _QUOTED.findall(decode_text(data, path, "file"))):
                yield from (value, *value.split())
        elif kind == ".py":
            yield from (f"{name}.py" for name in _IMPORT.findall(decode_text(data, path, "file")))
        elif kind == ".m":  # Each function is a file of its name.
            yield from (f"{name}.m" for name in re.findall(r"\w+", decode_text(data, path, "file")))
        elif kind == ".obj":
            yield from _MATERIAL.findall(decode_text(data, path, "file"))
