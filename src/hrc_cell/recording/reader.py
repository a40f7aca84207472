"""Streams the messages of any bag: rosbag2 in MCAP or sqlite3, or ROS 1. It needs no ROS."""

import heapq
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from rosbags.serde import SerdeError
from rosbags.typesys import TypesysError

from hrc_cell.errors import InputError
from hrc_cell.recording.decoding import Decoder, type_of
from hrc_cell.recording.storage.base import (
    DAMAGE,
    ZSTD_MAGIC,
    Channel,
    Qos,
    Record,
    Storage,
    load_yaml,
    unpack,
)
from hrc_cell.recording.storage.folder import find_parts, open_part
from hrc_cell.text import printable

T = TypeVar("T")

BAG_VERSION = 1
"""Of what hrc_cell keeps in a bag's `custom_data`."""
_MOST_WARNINGS = 100
_SORTED_NANOSECONDS, _SORTED_BYTES, _BYTES_PER_RECORD = 2 * 10**9, 32 * 2**20, 200


class Bag:
    """A context manager for a bag's folder, or for one file. Its memory does not grow with length.

    What cannot be read is left out and named in `warnings`, which can grow while messages are
    read. Only a bag of which nothing can be opened raises `InputError`.

    Attributes:
        topics: The type of each topic, such as `sensor_msgs/msg/JointState`.
        qos: What the publishers of each topic offered.
        custom_data: rosbag2's `custom_data`.
        warnings: What is missing, damaged or unknown.
    """

    def __init__(self, path: Path | str, namespace: str = "") -> None:
        """With a `namespace`, `find` looks only there. Commands take it as `--namespace`."""
        self.path, self.namespace = Path(path), namespace
        self.topics: dict[str, str] = {}
        self.qos: dict[str, Qos] = {}
        self.custom_data: dict[str, str] = {}
        self.warnings: list[str] = []
        self._parts: list[tuple[Path, Storage]] = []
        self._decoders: dict[Channel, Decoder | None] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._open()
        except BaseException as error:
            self._cleanup.close()
            if isinstance(error, OSError):
                raise InputError(f"{self.path}: cannot read the bag: {error.strerror}.") from error
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def cell_file(self) -> str | None:
        """The YAML of the cell that was recorded, if hrc_cell recorded it."""
        return self.custom_data.get("cell")

    def find(self, name: str) -> str | None:
        """The full topic for a name such as `safety/state`, or None if the bag has none.

        Raises:
            InputError: Several namespaces have it.
        """
        if name.startswith("/") or self.namespace:
            prefix = "" if name.startswith("/") else self.namespace
            full = "/" + f"{prefix.strip('/')}/{name}".strip("/")
            return next((topic for topic in (full, full[1:]) if topic in self.topics), None)
        found = sorted(topic for topic in self.topics if f"/{topic}".endswith(f"/{name}"))
        if len(found) > 1:
            spaces = [topic.removesuffix(name).rstrip("/") or "/" for topic in found[:10]]
            raise InputError(
                f"{self.path}: '{name}' is in {len(found)} namespaces. "
                f"Choose one with --namespace: {', '.join(spaces)}."
            )
        return found[0] if found else None

    def messages(self, topics: Iterable[str] | None = None) -> Iterator[tuple[str, int, Any]]:
        """The topic, time of receipt in nanoseconds, and message, on these full topics or all."""
        return self._converted(topics, self.decode)

    def raw(self, topics: Iterable[str] | None = None) -> Iterator[tuple[str, int, bytes]]:
        """As `messages`, in CDR. Messages of ROS 1 are converted field by field."""
        return self._converted(topics, self._cdr)

    def records(self, topics: Iterable[str] | None = None) -> Iterator[Record]:
        """As stored, for a caller that wants to `decode` only some."""
        wanted = set(self.topics if topics is None else topics)
        last = 0
        for record in _by_time(self._stored(wanted)):
            if record[0] < last:
                self.warn("the time of its messages jumps back; they are read as they are stored")
            last = record[0]
            yield record

    def decode(self, channel: Channel, data: bytes) -> Any:
        """The message of a record, or None with a warning."""
        return self._with_decoder(channel, data, Decoder.message)

    def warn(self, text: str) -> None:
        """Add to `warnings`, once, and as one printable line."""
        text = printable(text[:400])
        if text not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(text)

    def _open(self) -> None:
        paths, metadata = find_parts(self.path, self.warn)
        problem = ""
        for path in paths:
            try:
                part = open_part(path, self._scratch, partial(self._warn_of, path))
            except InputError:
                raise
            except DAMAGE as error:
                why = getattr(error, "strerror", None) or error
                problem = f"{path}: cannot read the bag: {why}."
                self._warn_of(path, f"is left out: {error}")
                continue
            self._parts.append((path, part))
            for channel in part.channels.values():
                self.qos.setdefault(channel.topic, channel.qos)
                if self.topics.setdefault(channel.topic, type_of(channel)) != type_of(channel):
                    self.warn(f"{channel.topic} has several types; only the first is read")
        if not self._parts:
            raise InputError(problem)
        for source in (metadata, load_yaml(self._parts[0][1].metadata)):
            if isinstance(source, dict) and isinstance(custom := source.get("custom_data"), dict):
                texts = {str(k): str(v) for k, v in custom.items() if isinstance(v, str | int)}
                self.custom_data = texts | self.custom_data
        if self.custom_data.get("hrc_cell_bag_version", str(BAG_VERSION)) != str(BAG_VERSION):
            raise InputError(f"{self.path}: a newer hrc_cell wrote this bag. Update to read it.")

    def _scratch(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="hrc_bag_")))

    def _warn_of(self, path: Path, text: str) -> None:
        self.warn(f"{path.name} {text}")

    def _stored(self, topics: Collection[str]) -> Iterator[Record]:
        for path, part in self._parts if topics else ():
            strangers = {c for c in part.channels.values() if type_of(c) != self.topics[c.topic]}
            try:
                for received, channel, data in part.read(topics):
                    if channel.encoding == "cdr" and data.startswith(ZSTD_MAGIC):
                        data = unpack(data, "zstd")  # noqa: PLW2901
                    if not (strangers and channel in strangers):
                        yield received, channel, data
            except DAMAGE as error:
                if not any(text.startswith(f"{path.name} is cut off") for text in self.warnings):
                    self._warn_of(path, f"is cut off or damaged, and is read up to there: {error}")

    def _converted(
        self, topics: Iterable[str] | None, convert: Callable[[Channel, bytes], T | None]
    ) -> Iterator[tuple[str, int, T]]:
        for received, channel, data in self.records(topics):
            if (message := convert(channel, data)) is not None:
                yield channel.topic, received, message

    def _cdr(self, channel: Channel, data: bytes) -> bytes | None:
        return data if channel.encoding == "cdr" else self._with_decoder(channel, data, Decoder.cdr)

    def _with_decoder(
        self, channel: Channel, data: bytes, use: Callable[[Decoder, bytes], T]
    ) -> T | None:
        if channel not in self._decoders:
            try:
                self._decoders[channel] = Decoder(channel)
            except TypesysError as error:
                self._decoders[channel] = None
                self.warn(f"{channel.topic} is left out: {str(error).splitlines()[0]}")
        if (decoder := self._decoders[channel]) is None:
            return None
        try:
            return use(decoder, data)
        except (SerdeError, AssertionError, *DAMAGE):
            self.warn(f"{channel.topic}: messages that do not fit their type are left out")
            return None


def _by_time(records: Iterator[Record]) -> Iterator[Record]:
    """Sorts within a window, since a recorder stores its topics only roughly in order."""
    heap: list[tuple[int, int, Record]] = []
    held = latest = 0
    for number, record in enumerate(records):
        if record[0] < latest - _SORTED_NANOSECONDS:  # A new clock, and not a late message.
            yield from (entry[2] for entry in sorted(heap))
            heap, held, latest = [], 0, 0
        heapq.heappush(heap, (record[0], number, record))
        held, latest = held + len(record[2]) + _BYTES_PER_RECORD, max(latest, record[0])
        while heap and (held > _SORTED_BYTES or heap[0][0] < latest - _SORTED_NANOSECONDS):
            _, _, oldest = heapq.heappop(heap)
            held -= len(oldest[2]) + _BYTES_PER_RECORD
            yield oldest
    yield from (entry[2] for entry in sorted(heap))
