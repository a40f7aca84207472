"""Finds the files of a bag, and opens each by what it holds and not by its name."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hrc_cell.errors import InputError
from hrc_cell.files import read_text
from hrc_cell.recording.storage import mcap, ros1, sqlite
from hrc_cell.recording.storage.base import MAX_METADATA, ZSTD_MAGIC, Storage, Warn, load_yaml, zstd

METADATA, METADATA_KEY = "metadata.yaml", "rosbag2_bagfile_information"
MAX_UNPACKED = 32 * 2**30
"""Bytes in one file that was compressed as a whole, and so is unpacked to a temporary folder."""
_PART = re.compile(r"[^.].*\.(mcap|db3|bag|bag\.active)(\.zstd)?", re.DOTALL | re.IGNORECASE)
_ADVICE = "Give a rosbag2 folder, or a .mcap, .db3 or .bag file."


def find_parts(path: Path, warn: Warn) -> tuple[list[Path], dict[str, Any]]:
    """The files of the bag in order, and what its metadata.yaml says."""
    if path.name == METADATA and path.is_file():
        path = path.parent
    if path.is_file():
        return [path], {}
    if not path.is_dir():
        raise InputError(f"{path}: there is no bag here. {_ADVICE}")
    found = {p.name: p for p in path.iterdir() if _PART.fullmatch(p.name) and p.is_file()}
    if not found:
        inside = min(path.glob("*/*.mcap"), default=None)
        advice = f"Did you mean {inside.parent}?" if inside else _ADVICE
        raise InputError(f"{path}: this folder holds no bag file. {advice}")
    metadata = _read_metadata(path / METADATA)
    listed = metadata.get("relative_file_paths")
    if isinstance(listed, list):
        names = dict.fromkeys(Path(name).name for name in listed if isinstance(name, str))
        if parts := [found[name] for name in names if name in found]:
            for name in names.keys() - found.keys():
                warn(f"{name} is part of the bag, but is missing")
            return parts, metadata
    # A recorder that is killed while it compresses a file leaves both.
    order = sorted(
        (n for n in found if n.removesuffix(".zstd") not in found.keys() - {n}), key=_nth
    )
    read = f"its {len(order)} files are read as one recording" if order[1:] else "it is not needed"
    warn(f"{METADATA} is missing or unusable; {read}")
    return [found[name] for name in order], metadata


def open_part(path: Path, scratch: Callable[[], Path], warn: Warn) -> Storage:
    """`scratch()` makes an empty folder, which lasts until the bag is closed."""
    if _start(path).startswith(ZSTD_MAGIC):
        path = _unpacked(path, scratch() / "unpacked", warn)
    start = _start(path)
    if start.startswith(mcap.MAGIC):
        return mcap.McapFile(path, warn)
    if start.startswith(ros1.MAGIC):
        return ros1.Ros1File(path, warn)
    if not start.startswith(sqlite.MAGIC):
        raise ValueError("it is not MCAP, sqlite3 or a ROS 1 bag" if start else "it is empty")
    if log := sqlite.write_ahead_log(path):  # sqlite3 reads one only by writing beside it.
        folder = scratch()
        shutil.copyfile(log, folder / log.name)
        path = shutil.copyfile(path, folder / path.name)
    return sqlite.SqliteFile(path)


def _read_metadata(path: Path) -> dict[str, Any]:
    try:
        document = load_yaml(read_text(path, MAX_METADATA, "metadata"))
    except InputError:
        return {}
    metadata = document.get(METADATA_KEY) if isinstance(document, dict) else None
    return metadata if isinstance(metadata, dict) else {}


def _nth(name: str) -> str:
    """Sorts `run_2` before `run_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _unpacked(path: Path, target: Path, warn: Warn) -> Path:
    room = min(MAX_UNPACKED, shutil.disk_usage(target.parent).free * 9 // 10)
    with zstd.open(path) as packed, target.open("xb") as file:
        try:
            while block := packed.read1(2**16):
                if (room := room - file.write(block)) < 0:
                    raise InputError(
                        f"{path}: this unpacks to more than {MAX_UNPACKED >> 30} GiB, or than "
                        "the temporary folder can hold. Unpack it with 'zstd -d', or set TMPDIR."
                    )
        except (EOFError, zstd.ZstdError) as error:
            warn(f"is cut off or damaged, and is read up to there: {error}")
    return target
