"""Reading users' files within a size limit, and writing without ever leaving half a file."""

# ruff: noqa: PTH110, PTH111, PTH112, PTH113 (os.path's functions never raise, and pathlib's do)

import codecs
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from hrc_cell.errors import InputError

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ZIP_MARK = b"PK\3\4"


def home_expanded(path: Path | str) -> Path:
    """With ~ replaced. The name of an unknown user stays, and is then a file that is missing."""
    return Path(os.path.expanduser(path))


def real_path(path: Path) -> Path:
    """Absolute, and with links followed as far as they lead."""
    return Path(os.path.realpath(path))


def read_bytes(path: Path, limit: int, what: str) -> bytes:
    """The content of a regular file of at most `limit` bytes; `what` names it in errors."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise InputError(f"{path}: this is {kind}, not a regular file. Give the {what} itself.")
        if status.st_size <= limit:
            with path.open("rb") as file:
                if len(data := file.read(limit + 1)) <= limit:  # It may have grown.
                    return data
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the {what}: {error.strerror}. Check the path and its permissions."
        ) from error
    raise InputError(f"{path}: the {what} is larger than the limit of {limit / 2**20:g} MiB.")


def read_text(path: Path, limit: int, what: str) -> str:
    """Like `read_bytes`, as `decode_text` makes text of it."""
    return decode_text(read_bytes(path, limit, what), path, what)


def decode_text(data: bytes, path: Path, what: str) -> str:
    """From UTF-8, UTF-16 with a byte order mark, or Windows-1252."""
    for encoding in ["utf-16"] if data.startswith(UTF16_MARKS) else ["utf-8-sig", "cp1252"]:
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := data.decode(encoding)):
                return text
    if data.startswith(_ZIP_MARK):
        raise InputError(
            f"{path}: the {what} is not text, but a workbook or an archive. Export it."
        )
    raise InputError(f"{path}: the {what} is not text. Save it as UTF-8.")


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None] = (), *, overwrite: bool = True
) -> None:
    """Refuse, before any work, a file that cannot be written or would replace another one given."""
    taken = {real_path(path) for path in inputs if path}
    for path in filter(None, outputs):
        _check_replaceable(path)
        if (real := real_path(path)) in taken:
            raise InputError(f"{path} is given twice, and would be overwritten. Rename one.")
        if not overwrite and os.path.lexists(path):
            raise InputError(f"{path} exists. Choose another name, or --overwrite.")
        taken.add(real)


def check_folder(folder: Path) -> None:
    """Refuse, before any work, a folder that can neither be written in nor be made."""
    there = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not _takes_files(there):
        why = "is read-only" if os.path.isdir(there) else "is no folder"
        raise InputError(
            f"{folder}: cannot write here, since {there} {why}. Choose another folder."
        )


def write_atomic(path: Path, data: bytes) -> None:
    """Replace `path` in one step, so that a failure leaves the old content in place."""
    write_all({path: data})


def write_all(files: Mapping[Path, bytes]) -> None:
    """Replace no file until all are on the disk. Each keeps its permissions, and its links."""
    scratches: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            _check_replaceable(path)
            scratches[path] = real_path(path).with_name(f".{secrets.token_hex(6)}.partial")
            with scratches[path].open("xb") as file:
                with suppress(OSError):  # It may be new, or its file system may have no modes.
                    shutil.copymode(path, scratches[path])
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for path, scratch in scratches.items():
            scratch.replace(real_path(path))
    except OSError as error:
        raise _write_error(path, error) from error
    finally:
        for scratch in scratches.values():
            with suppress(OSError):
                scratch.unlink()


def create_file(path: Path, data: bytes) -> bool:
    """Write a file that is not there yet. False, with nothing written, if it is."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    except OSError as error:
        raise _write_error(path, error) from error
    try:
        write_atomic(path, data)
    except BaseException:
        path.unlink()
        raise
    return True


def numbered(folder: Path, stem: str, suffix: str = "") -> Iterator[Path]:
    """`stem`, `stem-2`, `stem-3`... without end."""
    return (folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))


def new_file(folder: Path, stem: str, suffix: str, data: bytes) -> Path:
    """Write to the first of the `numbered` names that is free: nothing is overwritten."""
    make_folder(folder)
    return next(path for path in numbered(folder, stem, suffix) if create_file(path, data))


def make_folder(folder: Path) -> None:
    """With those above it, unless it is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _folder_error(folder, error) from error


def new_folder(parent: Path, stem: str) -> Path:
    """Create the first of the `numbered` names that is free: nothing is overwritten."""

    def made(folder: Path) -> bool:
        try:
            folder.mkdir()
        except FileExistsError:
            return False
        except OSError as error:
            raise _folder_error(parent, error) from error
        return True

    make_folder(parent)
    return next(filter(made, numbered(parent, stem)))


def _takes_files(folder: Path) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)


def _check_replaceable(path: Path) -> None:
    folder = real_path(path).parent
    if os.path.exists(path) and not os.path.isfile(path):
        why = "it is a folder" if os.path.isdir(path) else "it is a pipe or a device"
    elif not _takes_files(folder):
        why = f"{folder} is {'read-only' if os.path.isdir(folder) else 'not an existing folder'}"
    elif os.path.exists(path) and not os.access(path, os.W_OK):
        why = "it is read-only"
    elif len(os.fsencode(path.name)) > os.pathconf(folder, "PC_NAME_MAX") > 0:
        why = "its name is too long"
    else:
        return
    raise InputError(f"{path}: cannot write here, since {why}. Choose another file.")


def _write_error(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot write: {error.strerror}. Choose a writable folder with room."
    )


def _folder_error(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"{folder}: cannot create a folder here: {error.strerror}. Choose a writable folder."
    )
