"""A sweep's folder: which study it belongs to, and a file for each run that has ended."""

import fcntl
import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import hrc_cell
from hrc_cell.documents import parse_json
from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, make_folder, read_text, write_atomic
from hrc_cell.settings import MAX_FILE_BYTES, Settings, validate_settings
from hrc_cell.studies.isolation import Outcome
from hrc_cell.studies.sweep.bundle import RECORD, Bundle
from hrc_cell.studies.sweep.study import Study

_RUNS = "runs"


class _Kept(Settings):
    version: Literal[1]
    status: Literal["done", "failed", "crashed", "timed_out"]
    settings: dict[str, Any]
    figures: dict[str, int | float]
    message: str


class Store:
    """A context manager. One sweep at a time has the folder."""

    def __init__(self, folder: Path, study: Study, bundle: Bundle) -> None:
        self.folder, self._runs = folder, study.runs
        self._identity = {  # All that a result depends on. The keys are for a person to read.
            "version": 1,
            "hrc_cell itself": _program(),
            "the cell or scenario": Path(study.cell or study.scenario).name,
            "'shift'": study.shift.model_dump(mode="json", exclude={"script"}),
            "'shift.script'": study.shift.script and study.shift.script.name,
            "'fixed'": study.fixed,
            "'vary'": list(study.axes.items()),
            "files": bundle.digests,
        }

    def __enter__(self) -> Self:
        check_folder(self.folder)
        make_folder(self.folder)
        self._lock = os.open(self.folder, os.O_RDONLY)
        try:
            self._claim()
        except BaseException:
            os.close(self._lock)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def outcomes(self) -> dict[int, Outcome]:
        """By the run's index. A run whose file is damaged counts as not yet run."""
        found = {}
        for index, settings in enumerate(self._runs):
            with suppress(InputError):
                kept = validate_settings(_read(self._file(index)), _Kept, "")
                if kept.settings == settings:
                    found[index] = Outcome(kept.status, dict(kept.figures), kept.message)
        return found

    def keep(self, index: int, outcome: Outcome) -> None:
        """It is on the disk, whole, when this returns."""
        kept = {"version": 1, "status": outcome.status, "settings": self._runs[index]}
        kept |= {"figures": outcome.result, "message": outcome.message}
        write_atomic(self._file(index), json.dumps(kept).encode())

    def _file(self, index: int) -> Path:
        return self.folder / _RUNS / f"{index + 1:05}.json"

    def _claim(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{self.folder}: another sweep is at work here. Let it end.") from None
        except OSError:  # Some network file systems have no locks on folders.
            pass
        path, text = self.folder / RECORD, json.dumps(self._identity)
        if not path.exists():
            if any(one.suffix != ".partial" for one in self.folder.iterdir()):
                raise InputError(f"{self.folder} has other files. Give --out a new folder.")
            write_atomic(path, text.encode())
        elif changes := _changes(_read(path), json.loads(text)):
            raise InputError(
                f"{self.folder} has the results of another study; changed since: {changes}. Undo "
                "that to go on, or give --out a new folder."
            )
        make_folder(self.folder / _RUNS)


@cache
def _program() -> str:
    """The release and a hash of the source, which in a checkout changes under one release."""
    digest = hashlib.sha256()
    for path in sorted(Path(hrc_cell.__file__).parent.rglob("*.py")):
        with suppress(OSError):  # An editor's lock file.
            digest.update(path.read_bytes())
    return f"{hrc_cell.__version__} {digest.hexdigest()}"


def _read(path: Path) -> Any:
    return parse_json(read_text(path, 16 * MAX_FILE_BYTES, "sweep's record"), path)


def _changes(before: object, now: dict[str, Any]) -> str:
    if not isinstance(before, dict) or before.get("version") != now["version"]:
        return f"the format of {RECORD}"
    changed = [key for key in now if before.get(key) != now[key]]
    if "files" in changed and isinstance(kept := before.get("files"), list):
        changed[-1:] = [file[0] for file in now["files"] if file not in kept][:10] or ["files"]
    return ", ".join(changed)
