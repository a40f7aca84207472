"""A shift that a bag has recorded."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic import model_validator

from hrc_cell.cell.common import FilePath
from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.settings import Number, Settings, setting
from hrc_cell.studies.shift.tally import MODES, Cycle, Measured, measure, mode_of

_STATE = "safety/state"
_SILENCE = 1.0
"""s for which a state is believed. They come ten times a second."""
_ARRIVED, _LEFT = 0.05, 0.1
"""rad from `cycle_pose`."""
_LEFT_OUT = "left out"

Counter = Callable[[Any], int]
"""Takes a message, and says how many workpieces it reports as finished."""


class Recorded(Settings):
    """A bag with `safety/state`, and how to tell in it that a workpiece is finished."""

    bag: FilePath = setting(doc="A bag of a shift, from record:=true.")
    namespace: str = setting("", doc="If the bag has several cells.")
    cycle_pose: dict[str, Number] = setting(
        {},
        unit="rad",
        max_length=32,
        doc="Positions of some joints, by name, that the arm passes once for each workpiece.",
    )
    cycle_topic: str = setting("", doc="Or a topic with one message for each workpiece.")

    @model_validator(mode="after")
    def _counts_one_way(self) -> Self:
        if self.cycle_pose and self.cycle_topic:
            raise ValueError("give 'cycle_pose' or 'cycle_topic', and not both")
        return self


def read_shift(recorded: Recorded) -> tuple[Measured, list[str]]:
    """With notes on what was left out. Without counted cycles, it has only the time in each mode.

    A cycle in which the cell was latched, guided by hand or unheard is left out whole.
    """
    with Bag(recorded.bag, recorded.namespace) as bag:
        try:
            states = bag.find(_STATE)
        except InputError as error:
            raise InputError(str(error).replace("--namespace", "'namespace'")) from None
        if states is None or bag.topics[states] != kinds.SAFETY_STATE:
            raise InputError(f"{bag.path}: the bag has no {_STATE}. Record it with record:=true.")
        try:
            spent, cycles = _spells(bag, states, _counters(bag, states, recorded))
        except InputError:
            raise
        except kinds.MISFIT as error:
            raise InputError(f"{bag.path}: a message is not laid out as expected.") from error
        notes = [f"{bag.path.name}: {warning}" for warning in bag.warnings]
    whole = [cycle for cycle in cycles if not cycle.seconds.get(_LEFT_OUT)]
    if not whole and (recorded.cycle_pose or recorded.cycle_topic):
        raise InputError(
            f"{recorded.bag}: the bag has no whole cycle without a latched stop. Check "
            f"'{'cycle_pose' if recorded.cycle_pose else 'cycle_topic'}', or record for longer."
        )
    kept = {m: sum(cycle.seconds.get(m, 0.0) for cycle in whole) for m in MODES} if whole else spent
    measured = measure(whole, kept)
    if not measured.duration:
        raise InputError(f"{recorded.bag}: the cell is latched throughout. Record it at work.")
    if (lost := sum(spent.values()) - measured.duration) > _SILENCE:
        why = "latched, guided by hand or unheard" + ", or outside a whole cycle" * bool(whole)
        notes.append(f"{recorded.bag.name}: {lost:.1f} s are left out, as {why}.")
    return measured, notes


def _spells(
    bag: Bag, states: str, counters: Mapping[str, Counter]
) -> tuple[dict[str, float], list[Cycle]]:
    """The seconds in each mode: of the whole bag, and of each cycle."""
    spent: dict[str, float] = defaultdict(float)
    since_last: dict[str, float] = defaultdict(float)
    cycles: list[Cycle] = []
    mode, heard, before = _LEFT_OUT, 0, None
    for topic, received, message in bag.messages([states, *counters]):
        passed = 0.0 if before is None else (received - before) / 1e9
        known = passed >= 0 and (received - heard) / 1e9 <= _SILENCE
        for seconds in (spent, since_last):
            seconds[mode if known else _LEFT_OUT] += passed if passed >= 0 else _SILENCE
        before = received
        if topic == states:
            mode, heard = mode_of(message.state, message.closed_stations) or _LEFT_OUT, received
        elif finished := counters[topic](message):
            cycles.append(Cycle(dict(since_last), finished))
            since_last.clear()
    return spent, cycles[1:]  # Nothing says when the first began.


def _counters(bag: Bag, states: str, recorded: Recorded) -> dict[str, Counter]:
    if recorded.cycle_topic:
        if (topic := bag.find(recorded.cycle_topic)) is None:
            raise InputError(f"{bag.path}: there is no topic '{recorded.cycle_topic[:100]}'.")
        return {topic: lambda _: 1}
    kind = kinds.JOINT_STATE if recorded.cycle_pose else kinds.PICK_PLACE
    name = "joint_states" if recorded.cycle_pose else "pick_place/status"
    topic = states.removesuffix(_STATE) + name
    if bag.topics.get(topic) != kind:
        return {}
    return {topic: _Arrivals(recorded.cycle_pose) if recorded.cycle_pose else _Binned()}


class _Arrivals:
    def __init__(self, pose: Mapping[str, float]) -> None:
        self._pose, self._has_left = pose, False

    def __call__(self, message: Any) -> int:
        at = dict(zip(message.name, message.position, strict=False))
        if not self._pose.keys() <= at.keys():
            return 0
        off = max(abs(at[joint] - position) for joint, position in self._pose.items())
        arrives = bool(self._has_left and off < _ARRIVED)
        self._has_left = (self._has_left or off > _LEFT) and not arrives
        return int(arrives)


class _Binned:
    """Pick and place counts from 0 in each run."""

    def __init__(self) -> None:
        self._last: int | None = None

    def __call__(self, message: Any) -> int:
        last, self._last = self._last, int(message.binned)
        return 0 if last is None else max(self._last - last, 0)
