"""Writes rosbag2 in MCAP, with the cell file and the definition of every message type inside."""

import errno
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

import hrc_cell
from hrc_cell.recording.decoding import Decoder
from hrc_cell.recording.reader import BAG_VERSION, Bag
from hrc_cell.recording.storage.base import Channel, Qos
from hrc_cell.recording.storage.folder import METADATA, METADATA_KEY
from hrc_cell.recording.storage.mcap_writer import McapWriter

RESERVE = 16 * 2**20
"""Bytes of the disk that a recording leaves free, besides the room for its own index."""
_ROSBAG2_VERSION = 8
"""The last with numbers in its QoS profiles, which every rosbag2 with MCAP can read."""


def channel_for(topic: str, kind: str, definitions: Mapping[str, str], *, latched: bool) -> Channel:
    """`definitions` has the .msg text of `kind` and of each type inside it."""
    inner = (
        f"{'=' * 80}\nMSG: {name.replace('/msg/', '/')}\n{text}\n"
        for name, text in definitions.items()
        if name != kind
    )
    qos = Qos(latched=latched, depth=1 if latched else 100)
    return Channel(topic, kind, "".join([f"{definitions[kind]}\n", *inner]), qos=qos)


class BagWriter:
    """Writes into the folder `path`, which must be new or empty. Its methods raise `OSError`."""

    def __init__(self, path: Path, cell_file: str, notes: Mapping[str, str] | None = None) -> None:
        """`notes` join the cell file and the versions in the bag's `custom_data`."""
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise FileExistsError(errno.EEXIST, "the folder is not empty", str(path))
        self.path, self._file_name = path, f"{path.name}_0.mcap"
        self._custom_data = {
            "hrc_cell_bag_version": str(BAG_VERSION),
            "hrc_cell_version": hrc_cell.__version__,
            "cell": cell_file,
            **(notes or {}),
        }
        self._keys: dict[Channel, int] = {}
        self._check_room(0)
        self._file = McapWriter(path / self._file_name, f"hrc_cell {hrc_cell.__version__}")
        self._store_metadata()  # Now as well as at the end, so that it outlives a kill.

    def add_channel(self, channel: Channel) -> None:
        """List a topic, even if nothing is ever written to it."""
        about = {"offered_qos_profiles": _offer(channel.qos), "topic_type_hash": _hash(channel)}
        self._keys[channel] = self._file.add_channel(channel, about)

    def write(self, channel: Channel, nanoseconds: int, serialised: bytes) -> None:
        """Add one message."""
        self._file.write(self._keys[channel], nanoseconds, serialised)

    def flush(self) -> None:
        """Make what has been written safe from a kill. Raises if the disk is nearly full."""
        self._file.flush()
        self._check_room(self._file.index_bytes)

    def close(self) -> None:
        """Finish the index and the metadata."""
        try:
            self._file.flush()
            metadata = self._store_metadata()
            self._file.close()
        finally:
            self._file.abandon()
        scratch = self.path / f".{METADATA}.partial"
        try:
            scratch.write_text(_dump({METADATA_KEY: metadata}), encoding="utf-8")
            scratch.replace(self.path / METADATA)
        finally:
            scratch.unlink(missing_ok=True)

    def _check_room(self, needed: int) -> None:
        if shutil.disk_usage(self.path).free < RESERVE + needed:
            raise OSError(errno.ENOSPC, "the disk is full")

    def _store_metadata(self) -> dict[str, Any]:
        (first, last), counts = self._file.span, self._file.counts
        extent = {
            "starting_time": {"nanoseconds_since_epoch": first},
            "duration": {"nanoseconds": last - first},
            "message_count": counts.total(),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": channel.topic,
                    "type": channel.type,
                    "serialization_format": channel.encoding,
                    "offered_qos_profiles": _offer(channel.qos),
                    "type_description_hash": _hash(channel),
                },
                "message_count": counts[key],
            }
            for channel, key in self._keys.items()
        ]
        metadata = {
            "version": _ROSBAG2_VERSION,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": topics,
            "compression_format": "",  # These two are not about MCAP's own compression of chunks.
            "compression_mode": "",
            "relative_file_paths": [self._file_name],
            "files": [{"path": self._file_name, **extent}],
            "custom_data": self._custom_data,
            "ros_distro": os.environ.get("ROS_DISTRO", ""),
        }
        self._file.add_metadata("rosbag2", {"serialized_metadata": _dump(metadata)})
        return metadata


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, _: object) -> bool:
        return True


def _dump(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=2**20)


@cache
def _offer(qos: Qos) -> str:
    unspecified = {"sec": 0, "nsec": 0}
    profile = {
        "history": 1,  # Keep the last `depth`.
        "depth": qos.depth,
        "reliability": 1 if qos.reliable else 2,
        "durability": 1 if qos.latched else 2,
        "deadline": unspecified,
        "lifespan": unspecified,
        "liveliness": 1,  # Automatic.
        "liveliness_lease_duration": unspecified,
        "avoid_ros_namespace_conventions": False,
    }
    return _dump([profile])


@cache
def _hash(channel: Channel) -> str:
    return Decoder(channel).type_hash()


def read_bag(path: Path, topics: Collection[str]) -> Iterator[tuple[str, float, Any]]:
    """The topic, time in seconds and message of everything on these topics, in any namespace."""
    with Bag(path) as bag:
        names = {topic: name for name in topics if (topic := bag.find(name))}
        for topic, nanoseconds, message in bag.messages(names):
            yield names[topic], nanoseconds / 1e9, message
