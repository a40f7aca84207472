"""Reading a description file, through xacro where it needs that."""

import io
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.dom import minidom

from hrc_cell.documents import compose_yaml
from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.robot.packages import Packages
from hrc_cell.robot.urdf_reader import MAX_URDF_BYTES, parse_xml
from hrc_cell.settings import MAX_FILE_BYTES

MAX_EXPANSIONS = 50_000
"""Elements that xacro may visit, so that a runaway macro ends in an error."""
_XACRO_LOCK = threading.Lock()  # xacro keeps its state in module globals


def expand(path: Path, arguments: Mapping[str, str], packages: Packages) -> str:
    """The plain URDF text of a URDF or xacro file."""
    text = _read_xml(path)
    if not ("xacro:" in text or "$(" in text or arguments or path.suffix.lower() == ".xacro"):
        return text

    import xacro
    from xacro import substitution_args

    visits, eval_all = 0, xacro.eval_all
    declared: set[str] = set()

    def counted(*args: object) -> None:
        nonlocal visits
        visits += 1
        if visits > MAX_EXPANSIONS:
            raise InputError(
                f"it expands to more than the limit of {MAX_EXPANSIONS} elements. "
                "Look for a macro that calls itself."
            )
        eval_all(*args)

    def parse(_: None, filename: str) -> minidom.Document:
        document = minidom.parseString(_read_xml(Path(filename)))  # noqa: S318 (has no entities)
        declared.update(e.getAttribute("name") for e in document.getElementsByTagName("xacro:arg"))
        sources.append(document.toxml() if arguments else "")
        return document

    sources: list[str] = []
    # xacro has no hooks for finding packages or reading files, so its functions are swapped.
    with (
        _XACRO_LOCK,
        _swapped(vars(xacro), parse=parse, eval_all=counted, open=_open_yaml),
        _swapped(vars(substitution_args), _eval_find=packages.find),
        _swapped(substitution_args._eval_dict, find=packages.find),  # noqa: SLF001
    ):
        try:
            document = xacro.process_file(str(path.absolute()), mappings=dict(arguments))
            urdf: str = document.documentElement.toxml()
        except Exception as error:  # expressions in a xacro file can raise anything
            where = xacro.filestack[-1] if xacro.filestack else path
            raise InputError(f"{path}: {_explain(error, Path(where), path)}") from error
    for name in arguments:
        if name not in declared and not any(f"$(arg {name})" in source for source in sources):
            raise InputError(
                f"{path}: it has no argument '{name}'. Correct 'arguments' in the robot file; "
                f"the file declares {', '.join(sorted(declared)) or 'none'}."
            )
    if len(urdf) > MAX_URDF_BYTES:
        raise InputError(f"{path}: it expands to over the limit of {MAX_URDF_BYTES >> 20} MiB.")
    return urdf


def _read_xml(path: Path) -> str:
    text = read_text(path, MAX_URDF_BYTES, "robot description")
    try:
        parse_xml(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return text


def _open_yaml(filename: str) -> io.StringIO:
    """For `xacro.load_yaml`, with which makers' descriptions read their joints' limits."""
    text = read_text(Path(filename), MAX_FILE_BYTES, "YAML file")
    compose_yaml(text, filename)
    return io.StringIO(text)


@contextmanager
def _swapped(namespace: dict[str, Any], **values: object) -> Iterator[None]:
    before = {name: namespace[name] for name in values if name in namespace}
    namespace.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            del namespace[name]
        namespace.update(before)


def _explain(error: Exception, where: Path, path: Path) -> str:
    cause: object = error
    while isinstance(cause, Exception):
        if isinstance(cause, InputError):
            return str(cause)
        if isinstance(cause, RecursionError):
            return "it nests without end. Look for a macro or an include that calls itself."
        if type(cause).__name__ == "ArgException":
            return f"the xacro argument '{cause}' has no value. Add 'arguments' to a robot file."
        cause = getattr(cause, "exc", None)
    message = " ".join(str(error).split())[:500]
    return f"xacro failed: {message}. Correct {'it' if where == path.absolute() else where}."
