"""Finding ROS packages and the files that `package://` names, with or without ROS installed."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.robot.urdf_reader import parse_xml

MAX_FOLDERS = 5000
"""How many folders are searched below each search path."""


class Packages:
    """The packages that one description file can see; `_candidates` gives the order of search."""

    def __init__(self, file: Path, package_paths: Sequence[Path] = ()) -> None:
        self._folder = Path(os.path.normpath(file.absolute())).parent
        self._package_paths = package_paths
        self._found: dict[str, str] = {}

    def find(self, name: str) -> str:
        """The folder of a package, as `$(find name)` gives it."""
        if name not in self._found:
            folder = next(self._candidates(name), None)
            if folder is None:
                raise InputError(
                    f"cannot find the package '{name}'. Source the workspace that has it, "
                    "or add its folder to 'package_paths' in the robot file."
                )
            self._found[name] = str(folder.resolve())
        return self._found[name]

    def resolve(self, uri: str) -> Path:
        """The existing file that a `package://`, a `file://` or a plain path names."""
        scheme, separator, rest = uri.partition("://")
        if not separator:
            path = self._folder / uri
        elif scheme == "package":
            package, _, inside = rest.partition("/")
            path = Path(self.find(package), inside.lstrip("/"))
        elif scheme == "file":
            path = self._folder / rest
        else:
            raise InputError(f"cannot read '{uri}'. Use package://, file:// or a relative path.")
        for spelling in (str(path), unquote(str(path))):
            if os.path.isfile(spelling):  # noqa: PTH113 (Path.is_file raises on some bad names)
                return Path(os.path.normpath(spelling))
        raise InputError(f"'{uri}' is not at {path}. Correct the name, or put the file there.")

    def _candidates(self, name: str) -> Iterator[Path]:
        for root in self._package_paths:
            yield from _search(root, name)
            yield from (path for path in (root / name, root) if path.name == name and path.is_dir())
        own = [p for p in (self._folder, *self._folder.parents) if _package_name(p)]
        yield from (folder for folder in own if _package_name(folder) == name)
        for prefix in _paths_in("AMENT_PREFIX_PATH"):
            if os.path.isdir(share := prefix / "share" / name):  # noqa: PTH112
                yield share
        for root in _paths_in("ROS_PACKAGE_PATH"):
            yield from _search(root, name)
        # Descriptions that are cloned but not built keep their shared parts next door.
        yield from (f.parent / name for f in own if _package_name(f.parent / name) == name)


def _paths_in(variable: str) -> list[Path]:
    return [Path(part) for part in os.environ.get(variable, "").split(os.pathsep) if part]


def _package_name(folder: Path) -> str:
    try:
        manifest = parse_xml(read_text(folder / "package.xml", 2**20, "package manifest"))
    except InputError:
        return ""
    return manifest.findtext("name", "").strip()


def _search(root: Path, name: str) -> Iterator[Path]:
    for folder, subfolders, files in islice(os.walk(root, followlinks=True), MAX_FOLDERS):
        is_package = "package.xml" in files
        subfolders[:] = [] if is_package else sorted(s for s in subfolders if s[0] != ".")
        if is_package and _package_name(Path(folder)) == name:
            yield Path(folder)
