"""What the three file formats share."""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Collection, Iterator
from typing import Any, BinaryIO, NamedTuple, Protocol

import lz4.frame  # type: ignore[import-untyped]

from hrc_cell.documents import parse_yaml
from hrc_cell.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["zstd"]

MAX_RECORD = 256 * 2**20
"""Bytes in one message or chunk, packed or unpacked."""
MAX_METADATA = 16 * 2**20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
DAMAGE = (
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
    sqlite3.Error,
    struct.error,
    zstd.ZstdError,
)
"""What reading a broken file can raise. lz4 raises RuntimeError, and bz2 OSError."""
_UNPACKERS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
Warn = Callable[[str], None]


class Qos(NamedTuple):
    """What every publisher of a topic offered."""

    reliable: bool = True
    latched: bool = False
    depth: int = 10


class Channel(NamedTuple):
    """A topic, as one file describes it."""

    topic: str
    type: str
    definition: str
    """The .msg or .idl text of the type and of those inside it; empty if the file has none."""
    encoding: str = "cdr"
    qos: Qos = Qos()


Record = tuple[int, Channel, bytes]
"""When a message was received, in nanoseconds, its topic, and its bytes."""


class Storage(Protocol):
    """One file of a bag. It is open only while it is read."""

    channels: dict[int, Channel]
    metadata: str
    """rosbag2's metadata as YAML, if the file holds a copy."""

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages on these topics. Raises one of `DAMAGE` where the file is broken."""


def read_exactly(file: BinaryIO, size: int) -> bytes:
    """Raises `EOFError` if the file ends first."""
    if size > MAX_RECORD:
        raise ValueError(f"a record is larger than the limit of {MAX_RECORD >> 20} MiB")
    if len(data := file.read(size)) < size:
        raise EOFError("it ends inside a record")
    return data


def unpack(data: bytes, compression: str) -> bytes:
    """Decompress at most `MAX_RECORD` bytes."""
    if compression in ("", "none"):
        return data
    if compression not in _UNPACKERS:
        raise ValueError(f"the compression '{compression[:20]}' is not known")
    parts, room = [], MAX_RECORD
    while data:
        unpacker = _UNPACKERS[compression]()
        while not unpacker.eof:  # In pieces, since lz4 allocates all that it is allowed.
            parts.append(unpacker.decompress(data, 2**20))
            data, room = b"", room - len(parts[-1])
            if room < 0:
                raise ValueError(f"a record unpacks to more than {MAX_RECORD >> 20} MiB")
            if not (parts[-1] or unpacker.eof):
                raise ValueError("a compressed record is incomplete")
        data = unpacker.unused_data
    return b"".join(parts)


def load_yaml(text: str) -> Any:
    """None if `text` is not YAML, or is past its limits."""
    try:
        return parse_yaml(text, "")
    except InputError:
        return None


def parse_qos(text: str) -> Qos:
    """From rosbag2's `offered_qos_profiles`, which has numbers up to version 8 and words after."""
    offers = load_yaml(text)
    if not (offers and isinstance(offers, list) and all(isinstance(o, dict) for o in offers)):
        return Qos()
    depths = [depth for offer in offers if isinstance(depth := offer.get("depth"), int)]
    return Qos(
        reliable=all(offer.get("reliability") not in (2, "best_effort") for offer in offers),
        latched=all(offer.get("durability") in (1, "transient_local") for offer in offers),
        depth=max([0, *depths]) or Qos().depth,
    )
