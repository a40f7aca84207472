"""The recent past of a cell, kept in memory so that a fault can save it."""

import heapq
import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from hrc_cell.recording import kinds
from hrc_cell.recording.decoding import Decoder
from hrc_cell.recording.storage.base import Channel, Record

BEFORE = 30.0
"""s before a fault that can be replayed."""
KEPT = BEFORE + 3.0
"""s: a replay starts from a whole state, and the interlock logs one only every 2 s."""
MAX_BYTES = 64 * 2**20
"""Of the recent messages. Half as much again is allowed for older trajectories."""
_PICTURES = "vision/steps"
"""These have as much room again, so that they never push other messages out."""
_BYTES_PER_RECORD = 150
_STATIC_PUBLISHERS = 16
_START_DELAY = 2 * 10**9
"""ns within which a trajectory that has been logged shows in the steps as a running goal."""


class History:
    """The last `KEPT` seconds, and of what is older, all that is needed to understand them."""

    def __init__(self, channels: Iterable[Channel]) -> None:
        self._batches: deque[tuple[float, Sequence[Record]]] = deque()
        self._pictures: deque[tuple[float, Record]] = deque()
        self._bytes = 0
        self._latched: dict[Channel, deque[bytes]] = {}
        self._logs: dict[Channel, Decoder] = {}
        self._trajectories: dict[tuple[Channel, int], Record] = {}
        for channel in channels:
            if channel.qos.latched:
                many = channel.type == kinds.TRANSFORMS
                self._latched[channel] = deque(maxlen=_STATIC_PUBLISHERS if many else 1)
            elif channel.type == kinds.STEP_LOG:
                self._logs[channel] = Decoder(channel)

    def add(self, now: float, records: Sequence[Record]) -> None:
        """`now` is monotonic, in seconds."""
        pictures = self._pictures
        pictures.extend((now, record) for record in records if record[1].topic.endswith(_PICTURES))
        records = [record for record in records if not record[1].topic.endswith(_PICTURES)]
        while pictures and (
            pictures[0][0] < now - KEPT or _size(record for _, record in pictures) > MAX_BYTES
        ):
            pictures.popleft()
        self._batches.append((now, records))
        self._bytes += _size(records)
        while len(self._batches) > 1 and (
            self._batches[0][0] < now - KEPT or self._bytes > MAX_BYTES
        ):
            _, old = self._batches.popleft()
            self._bytes -= _size(old)
            for record in old:
                self._retire(record)

    def records(self) -> Iterator[Record]:
        """The older messages come first, with the time of the first recent one."""
        start = next((batch[0][0] for _, batch in self._batches if batch), 0)
        for channel, messages in self._latched.items():
            yield from ((start, channel, data) for data in messages)
        yield from ((start, channel, data) for _, channel, data in self._trajectories.values())
        recent = (record for _, batch in self._batches for record in batch)
        yield from heapq.merge(recent, (r for _, r in self._pictures), key=lambda r: r[0])

    def _retire(self, record: Record) -> None:
        _, channel, data = record
        if (latched := self._latched.get(channel)) is not None:
            if data in latched:
                latched.remove(data)
            latched.append(data)
        elif channel in self._logs and (self._trajectories or b'"Trajectory"' in data):
            self._follow_goals(record)

    def _follow_goals(self, record: Record) -> None:
        received, channel, data = record
        log, held = self._logs[channel].message(data), self._trajectories
        for text in log.events:
            if '"Trajectory"' in text and (event := json.loads(text))["kind"] == "Trajectory":
                held.pop((channel, event["goal"]), None)
                held[channel, event["goal"]] = record
        if len(log.values):
            last = zip(log.columns, log.values[-len(log.columns) :], strict=True)
            running = {goal for name, goal in last if name.startswith("goal/")}
            for (source, goal), (logged, _, _) in list(held.items()):
                if source == channel and goal not in running and received > logged + _START_DELAY:
                    del held[source, goal]
        while _size(held.values()) > MAX_BYTES // 2:
            del held[next(iter(held))]


def _size(records: Iterable[Record]) -> int:
    return sum(len(data) + _BYTES_PER_RECORD for _, _, data in records)
