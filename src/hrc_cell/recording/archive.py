"""Decides what reaches the disk: the whole run if that was asked for, and every fault."""

import errno
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.files import new_folder
from hrc_cell.recording import kinds
from hrc_cell.recording.bag import BagWriter
from hrc_cell.recording.decoding import Decoder
from hrc_cell.recording.faults import FaultWatch
from hrc_cell.recording.history import History
from hrc_cell.recording.storage.base import Channel, Record
from hrc_cell.recording.storage.folder import METADATA

AFTER = 2.0
"""s after a fault that its bag goes on."""
MOST_FAULT_BAGS = 50
_FAULT_NAME = re.compile(r"fault_\d{8}_\d{6}(-\d+)?")
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Archive:
    """No failure of the disk raises: it ends the bag that it befalls, and is told to `complain`.

    Attributes:
        recording: The bag of the whole run, while it is being written.
        trouble: What last went wrong, or an empty string.
    """

    def __init__(
        self,
        folder: Path,
        cell_file: str,
        channels: Sequence[Channel],
        say: Callable[[str], None],
        complain: Callable[[str], None],
    ) -> None:
        self.recording: BagWriter | None = None
        self.trouble = ""
        self._folder, self._cell_file, self._channels = folder, cell_file, channels
        self._say, self._complain = say, complain
        self._history, self._watch = History(channels), FaultWatch()
        watched = (kinds.SAFETY_STATE, kinds.ARM_STATUS)
        self._states = {one: Decoder(one) for one in channels if one.type in watched}
        self._fault: BagWriter | None = None
        self._fault_until = 0.0

    def start_recording(self) -> None:
        """Raises `InputError` for a folder that cannot be written to, unless it is only full."""
        try:
            self.recording = self._open("bag", {})
        except OSError as error:
            text = f"cannot record to {self._folder}: {error.strerror}"
            if error.errno not in _FULL:
                raise InputError(f"{text}. Give record_to a writable folder.") from error
            self._fail(f"{text}. The cell goes on")
        else:
            self._say(f"recording to {self.recording.path}")

    def add(self, now: float, records: Sequence[Record], *, watch: bool = True) -> None:
        """Take the messages that have come by monotonic time `now`; `watch` them for faults."""
        self._history.add(now, records)
        if self.recording and not self._write(self.recording, records):
            self.recording = None
        if self._fault and not self._write(self._fault, records):
            self._fault = None
        for received, channel, data in records if watch else ():
            if decoder := self._states.get(channel):
                message = decoder.message(data)
                if cause := self._watch.cause(channel.topic, message.state, message.reason):
                    self._save_fault(now, received, cause)
        if self._fault and now >= self._fault_until:
            self._close(self._fault)
            self._fault = None

    def close(self) -> None:
        """Finish every bag."""
        for bag in filter(None, [self.recording, self._fault]):
            self._close(bag)
        self.recording = self._fault = None

    def _save_fault(self, now: float, received: int, cause: str) -> None:
        if self._fault:  # One bag at a time bounds the work. The open one holds this fault too.
            return
        try:
            bag = self._open("fault", {"fault": cause, "fault_time": str(received)})
        except OSError as error:
            self._fail(f"cannot save a fault to {self._folder}: {error.strerror}")
            return
        if self._write(bag, self._history.records()):
            self._fault, self._fault_until = bag, now + AFTER
            self._say(f"saving what led to the fault ({cause}) to {bag.path}")
            with suppress(OSError):
                self._remove_old_faults(bag.path)

    def _open(self, kind: str, notes: Mapping[str, str]) -> BagWriter:
        try:
            path = new_folder(self._folder, time.strftime(f"{kind}_%Y%m%d_%H%M%S"))
        except InputError as error:
            raise error.__cause__ or error from None  # The OSError tells a full disk from the rest.
        try:
            bag = BagWriter(path, self._cell_file, notes)
            for channel in self._channels:
                bag.add_channel(channel)
        except OSError:
            with suppress(OSError):
                _remove(path)
            raise
        return bag

    def _write(self, bag: BagWriter, records: Iterable[Record]) -> bool:
        try:
            for received, channel, data in records:
                bag.write(channel, received, data)
            bag.flush()
        except OSError as error:
            self._close(bag)
            self._fail(f"the recording to {bag.path} has ended: {error.strerror}. The cell goes on")
            return False
        return True

    def _close(self, bag: BagWriter) -> None:
        try:
            bag.close()
        except OSError as error:
            self._fail(f"{bag.path} is not finished: {error.strerror}. 'hrc bag' can read it")

    def _fail(self, text: str) -> None:
        self.trouble = text
        self._complain(text)

    def _remove_old_faults(self, newest: Path) -> None:
        """A bag that somebody has renamed, or put a file into, is theirs."""
        others = [
            path
            for path in self._folder.iterdir()
            if _FAULT_NAME.fullmatch(path.name)
            and path != newest
            and not path.is_symlink()
            and path.is_dir()
            and set(path.iterdir()) <= set(_own_files(path))
        ]
        if len(others) >= MOST_FAULT_BAGS:
            others = list(filter(self._is_of_this_cell, others))
        others.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        for path in others[MOST_FAULT_BAGS - 1 :]:
            _remove(path)
            self._say(f"removed {path}: the newest {MOST_FAULT_BAGS} faults are kept")

    def _is_of_this_cell(self, bag: Path) -> bool:
        """Cells in other namespaces may share the folder. An unfinished bag counts for each."""
        try:
            about = (bag / METADATA).read_text(encoding="utf-8", errors="replace")
        except FileNotFoundError:
            return True
        states = (one.topic for one in self._channels if one.type == kinds.SAFETY_STATE)
        return all(f"name: {topic}\n" in about for topic in states)


def _own_files(bag: Path) -> list[Path]:
    return [bag / METADATA, bag / f"{bag.name}_0.mcap"]


def _remove(bag: Path) -> None:
    for path in _own_files(bag):
        path.unlink(missing_ok=True)
    bag.rmdir()
