"""Replays a bag: finds its step logs and its cell, and streams each log through its core."""

import json
from collections import deque
from collections.abc import Callable, Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.replay.cells import Cells, choose
from hrc_cell.recording.replay.core import Core
from hrc_cell.recording.replay.result import CoreResult, Gap, Result
from hrc_cell.recording.replay.safety import SafetyReplay
from hrc_cell.recording.replay.servo import ServoReplay
from hrc_cell.recording.replay.text import describe
from hrc_cell.recording.replay.track import Track
from hrc_cell.recording.replay.vision import VisionReplay
from hrc_cell.recording.replay.wire import WireReplay
from hrc_cell.recording.steps import delay_of

CORES: dict[str, type[Core]] = {
    core.name: core for core in (SafetyReplay, ServoReplay, WireReplay, VisionReplay)
}
_HELD_BACK = 10**9
"""ns by which a log is read behind the bag, since a scan may be stored after its step."""


def replay(
    bag: Path | str,
    *,
    cell: Path | str = "",
    settings: Mapping[str, object] | None = None,
    only: Collection[str] = (),
    namespace: str = "",
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Run the cores again on a bag. With the recorded settings, it ends at the first difference.

    Args:
        bag: A bag's folder, or one of its files.
        cell: A cell file or a shipped cell, in place of the recorded one.
        settings: Values to replace, such as `{"safety.resume_delay": 2.0}`.
        only: Some of "safety", "servo", "wire" and "vision". By default, every log in the bag.
        namespace: Of the cell, if the bag has several.
        progress: Told now and then how many seconds of the bag are done.

    Raises:
        InputError: The bag has nothing to replay, or an argument is wrong.
    """
    for name in set(only) - CORES.keys():
        raise InputError(f"there is no core '{name[:80]}'. Choose from {', '.join(CORES)}.")
    with Bag(bag, namespace) as opened:
        found = _cores_of(opened, _logs(opened))
        cells = choose(_recorded_cell(opened, found), str(cell), settings or {})
        if absent := set(only) - {kind.name for kind in found.values() if kind}:
            raise _lacking(opened, f"has no steps of the {min(absent)} core.")
        if not found:
            raise _lacking(opened, "has step logs, but no step in them.")
        tracks = {
            topic: Track(kind(cells.of(topic)), topic, goes_on=bool(cells.changes))
            for topic, kind in found.items()
            if kind and (kind.name in only or not only)
        }
        seconds = _stream(opened, tracks, progress, goes_on=bool(cells.changes))
        results = [track.result for track in tracks.values()]
        results += [_unknown(topic) for topic, kind in found.items() if not (kind or only)]
        notes = [note for track in tracks.values() for note in track.core.notes]
        notes += _remarks(cells, results, only) + _warnings(opened)
    return Result(results, seconds, cells.changes, notes)


def assert_replays(bag: Path | str, *, allow_gaps: bool = False, **options: Any) -> Result:
    """For a test: fail, with the report, unless the bag replays as it was recorded.

    `options` are those of `replay`. Any gap but a lead-in fails too, unless `allow_gaps`.
    """
    __tracebackhide__ = True  # pytest then points at the caller.
    result = replay(bag, **options)
    if not result.passed(allow_gaps=allow_gaps):
        raise AssertionError(f"{bag}\n{describe(result)}")
    return result


def _warnings(bag: Bag) -> list[str]:
    return [f"Warning: {warning}." for warning in bag.warnings]


def _lacking(bag: Bag, text: str) -> InputError:
    """With the bag's warnings, since damage may be why."""
    return InputError(" ".join([f"{bag.path} {text}", *_warnings(bag)]))


def _logs(bag: Bag) -> list[str]:
    """The step logs of one cell. Each is named NAMESPACE/CORE/steps."""
    spaces: dict[str, list[str]] = {}
    for topic, kind in sorted(bag.topics.items()):
        if kind == kinds.STEP_LOG:
            spaces.setdefault("/" + "/".join(topic.strip("/").split("/")[:-2]), []).append(topic)
    if not spaces:
        raise _lacking(
            bag,
            "has no step log, so there is nothing to compare. Record safety/steps, the scans and "
            "arm/steps, as record:=true does.",
        )
    wanted = "/" + bag.namespace.strip("/")
    if not bag.namespace and len(spaces) == 1:
        (wanted,) = spaces
    elif not bag.namespace or wanted not in spaces:
        raise InputError(
            f"{bag.path} has step logs in {', '.join(list(spaces)[:10])}. "
            "Choose one of these with --namespace."
        )
    return spaces[wanted]


def _cores_of(bag: Bag, logs: list[str]) -> dict[str, type[Core] | None]:
    """For each log that is not empty, the class that replays it, if there is one."""
    return {
        topic: next((core for core in CORES.values() if core.marker in message.columns), None)
        for topic in logs
        for _, _, message in islice(bag.messages([topic]), 1)
    }


def _recorded_cell(bag: Bag, logs: Mapping[str, type[Core] | None]) -> str | None:
    """What the safety node ran with, or else what the recorder did."""
    topics = [topic for topic, core in logs.items() if core is SafetyReplay]
    for _, _, message in bag.messages(topics):
        if (text := logged_cell(message)) is not None:
            return text
    return bag.cell_file


def logged_cell(message: Any) -> str | None:
    """The cell file in a batch of steps, if it has one."""
    for text in message.events:
        try:
            if '"cell": "' in text and isinstance(cell := json.loads(text)["cell"], str):
                return cell
        except (ValueError, LookupError, TypeError, RecursionError):
            continue  # The track reports the damage.
    return None


def _stream(
    bag: Bag, tracks: dict[str, Track], progress: Callable[[float], None] | None, *, goes_on: bool
) -> float:
    """Returns the seconds that were read."""
    hearers = {
        topic: cores
        for topic, kind in bag.topics.items()
        if (cores := [track.core for track in tracks.values() if kind in track.core.hears])
    }
    held: deque[tuple[str, int, Any]] = deque()
    start = next(bag.records(), (0,))[0]
    origin: int | None = None
    seconds = 0.0

    def take_oldest() -> bool:
        nonlocal origin, seconds
        topic, received, message = held.popleft()
        origin = received if origin is None else origin
        seconds = (received - origin) / 1e9
        tracks[topic].take(message, (received - start) / 1e9 - delay_of(message, received))
        if progress:
            progress(seconds)
        return goes_on or not tracks[topic].result.differences

    for topic, received, message in bag.messages([*tracks, *hearers]):
        for core in hearers.get(topic, ()):
            core.hear(topic, message)
        if topic in tracks:
            held.append((topic, received, message))
        while held and abs(received - held[0][1]) > _HELD_BACK:
            if not take_oldest():
                return seconds
    while held and take_oldest():
        pass
    return seconds


def _unknown(topic: str) -> CoreResult:
    gap = Gap(0, -1, 0.0, "this release has no core for this log", lead_in=False)
    return CoreResult("unknown", topic, 0.0, gaps=[gap])


def _remarks(cells: Cells, results: list[CoreResult], only: Collection[str]) -> list[str]:
    optional = {"wire": cells.cell.settings.wire, "vision": cells.cell.settings.vision}
    expected = only or [name for name in CORES if optional.get(name, True)]
    remarks = [
        f"The bag has no steps of the {name} core."
        for name in expected
        if all(result.core != name for result in results)
    ]
    if cells.recorded_text is None:
        remarks.append("The bag does not hold its cell file, so the given one is taken for it.")
    return remarks
