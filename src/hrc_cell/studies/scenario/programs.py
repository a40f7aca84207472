"""Starting a controller, and seeing that it ends."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.files import real_path
from hrc_cell.studies.scenario.schema import shipped_folder
from hrc_cell.studies.scenario.terms import Scenario

_LAST_BYTES, _LAST_LINES = 2000, 6


def command_for(
    scenario: Scenario, words: Sequence[str], scratch: Path, tell: Callable[[str], None]
) -> list[str]:
    """`words`, or else the file's program. A source file gets its interpreter, or is compiled."""
    if not (words or scenario.program):
        raise InputError(
            f"{scenario.path} names no controller. Give <CONTROLLER> a program, name one with "
            "--controller, or wait for one with --socket."
        )
    first, *rest = words or [scenario.program]
    if (suffix := Path(first).suffix) not in (".py", ".c", ".m"):
        if not shutil.which(first):
            raise InputError(f"the controller '{first}' is no program that can be run. Check it.")
        return list(words)
    source = _found(first, [*([Path()] if words else []), *_folders(scenario)])
    tell(f"The controller is {source}.")
    if suffix == ".py":
        return [sys.executable, "-B", str(source), *rest]
    if suffix == ".m":
        paths = ["--path", str(source.parent), "--path", str(_harnesses())]
        return [
            _tool("octave-cli", "octave"),
            "--quiet",
            "--norc",
            "--no-history",
            *paths,
            str(source),
            *rest,
        ]
    return [str(_compiled(source, scratch)), *rest]


def foreign_program(scenario: Scenario) -> Path | None:
    """The program that the file would start, unless it is a shipped one."""
    if not scenario.program:
        return None
    source = _found(scenario.program, _folders(scenario))
    return None if real_path(source).is_relative_to(real_path(shipped_folder())) else source


def _folders(scenario: Scenario) -> list[Path]:
    own = scenario.path.parent
    return [own, own / "controllers", shipped_folder(), _harnesses()]


def _found(name: str, folders: Sequence[Path]) -> Path:
    for folder in folders:
        if os.path.isfile(folder / name):  # noqa: PTH113 (it never raises)
            return (folder / name).absolute()
    raise InputError(f"the controller {folders[0] / name} is missing. Check the path.")


def _harnesses() -> Path:
    return shipped_folder() / "controllers"


def _tool(name: str, package: str) -> str:
    if found := shutil.which(name):
        return found
    raise InputError(f"this controller needs {name}. Install it, as with 'apt install {package}'.")


def _compiled(source: Path, scratch: Path) -> Path:
    program = scratch / "controller"
    command = [
        _tool("cc", "gcc"),
        "-O2",
        f"-I{_harnesses()}",
        str(source),
        "-o",
        str(program),
        "-lm",
    ]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise InputError(f"{source} does not compile:\n{done.stderr[:_LAST_BYTES].rstrip()}")
    return program


class Program:
    """It has a session of its own, so Ctrl-C reaches only the run, and its children end too."""

    def __init__(self, command: Sequence[str], address: Path, output: Path) -> None:
        path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(_harnesses())]))
        own = {"HRC_SOCKET": str(address), "PYTHONPATH": path, "PYTHONUNBUFFERED": "1"}
        self._output = output
        try:
            with output.open("wb") as file:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    env=os.environ | own,
                    start_new_session=True,
                )
        except OSError as error:
            raise InputError(f"cannot start {shlex.join(command)}: {error.strerror}.") from error

    def fate(self, patience: float = 0.0) -> str:
        """How it has ended, if it has after so many seconds."""
        try:
            status = self._process.wait(patience)
        except subprocess.TimeoutExpired:
            return ""
        if status < 0:
            return f"the controller died of signal {-status} ({signal.strsignal(-status)})"
        return f"the controller exited with status {status}"

    def last_words(self) -> str:
        """The end of what it has printed."""
        with suppress(OSError), self._output.open("rb") as file:
            file.seek(max(0, self._output.stat().st_size - _LAST_BYTES))
            lines = file.read(_LAST_BYTES).decode(errors="replace").strip().splitlines()
            return "\n".join(f"  {line}" for line in lines[-_LAST_LINES:])
        return ""

    def close(self, patience: float) -> None:
        """Kill all that is left of it after so many seconds."""
        self.fate(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
