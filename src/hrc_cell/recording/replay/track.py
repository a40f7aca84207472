"""Follows one step log: finds its gaps, resumes at the next state, and compares the rest."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.replay.compare import Comparison, in_short
from hrc_cell.recording.replay.core import Core, Event, MissingInputError, Row
from hrc_cell.recording.replay.result import CoreResult, Difference, Gap
from hrc_cell.servo.link import LOG_VERSION

MOST_DECISIONS = 200


class Track:
    """Give `take` the log's messages in their order."""

    def __init__(self, core: Core, topic: str, *, goes_on: bool) -> None:
        """Unless it `goes_on`, it does nothing after its first difference."""
        self.core, self._goes_on = core, goes_on
        self.result = CoreResult(core.name, topic, core.tolerance)
        self._next: int | None = None
        self._now = self._time = 0.0
        self._waiting: tuple[str, bool] | None = None
        """Why steps are not compared until the next state, and whether that is a lead-in."""
        self._wait("the bag begins before a logged state", lead_in=True)

    @property
    def in_step(self) -> bool:
        """Whether the core has reached the log's last step."""
        return self._waiting is None

    def take(self, message: Any, time: float) -> None:
        """One StepLog, whose last step ran at about `time`."""
        if message.version != LOG_VERSION:
            raise InputError(
                f"{self.result.topic} is a log of version {message.version}, and this release "
                f"replays version {LOG_VERSION}. Use the release that recorded it."
            )
        try:
            steps = self._read(message)
        except kinds.MISFIT as error:
            # The next message shows which steps these were. If none comes, this gap stands.
            at = self._next or 0
            self.result.gaps.append(
                Gap(at, at - 1, time, f"a batch is damaged: {error!r:.200}", False)
            )
            return
        now_at = self.core.columns.index("now")
        for number, row, events in steps:
            self._time = time - (steps[-1][1][now_at] - row[now_at])
            if number != self._next and self._next is not None:
                self._jump(self._next, number, later=row[now_at] > self._now)
            self._next, self._now = number + 1, row[now_at]
            self._step(number, row, events)
            if self.result.differences and not self._goes_on:
                return

    def _read(self, message: Any) -> list[tuple[int, Row, list[Event]]]:
        columns = list(message.columns)
        step_at, now_at = columns.index("step"), columns.index("now")
        table = np.asarray(message.values, float).reshape(-1, len(columns))
        if not np.isfinite(table[:, [step_at, now_at]]).all():
            raise ValueError("a step's number or time is not finite")
        if self.core.columns and columns != self.core.columns:
            raise ValueError("its columns are not those of the batches before it")
        self.core.columns = columns
        by_step: dict[int, list[Event]] = {}
        for text in message.events:
            event = json.loads(text)
            if not isinstance(event["kind"], str):
                raise TypeError("an event has no kind")
            if "step" in event:
                by_step.setdefault(event["step"], []).append(event)
            else:
                self.core.note(event)
        return [(n := int(row[step_at]), row, by_step.get(n, [])) for row in table.tolist()]

    def _jump(self, expected: int, number: int, *, later: bool) -> None:
        if number > expected:
            self._skip(expected, number - 1, "they are not in the bag", lead_in=False)
            self._wait("they follow steps that are not in the bag", lead_in=False)
        elif later:
            self.core.restart()
            self._wait("the node was started again", lead_in=True)
        else:
            self._wait("the log goes back to steps that it has passed", lead_in=False)

    def _step(self, number: int, row: Row, events: list[Event]) -> None:
        if self._waiting:
            self._skip(number, number, self._waiting[0], lead_in=self._waiting[1])
        else:
            try:
                inputs = self.core.inputs(row, events)
            except InputError:
                raise
            except MissingInputError as missing:
                self._lose(number, str(missing), lead_in=missing.lead_in)
            except kinds.MISFIT as error:
                self._lose(number, f"its inputs cannot be read: {error!r:.200}", lead_in=False)
            else:
                self._compare(number, row, events, inputs)
        for event in events:
            if event["kind"] == "State":
                self._meet_state(event)

    def _meet_state(self, event: Event) -> None:
        try:
            (self.core.restore if self._waiting else self.core.glance)(event)
        except InputError:
            raise
        except MissingInputError as missing:
            self._wait(str(missing), lead_in=missing.lead_in)
        except kinds.MISFIT as error:
            self._wait(f"the state before them cannot be taken up: {error!r:.200}", lead_in=False)
        else:
            self._waiting = None

    def _compare(self, number: int, row: Row, events: list[Event], inputs: Any) -> None:
        core, result = self.core, self.result
        result.compared += 1
        comparison = Comparison(core)
        try:
            again, said = core.step(inputs)
        except Exception as error:  # noqa: BLE001 (the recorded step ended, so any error differs)
            comparison.values["error"] = (None, f"{error!r:.400}")
            self._differ(number, comparison, events)
            self._wait("the core failed in the step before them", lead_in=False)
            return
        if events or said:
            reports = core.reports
            comparison.events(
                *([e for e in side if e["kind"] in reports] for side in (events, said))
            )
        if again != row:
            comparison.rows(row, again)
        if comparison.values:
            self._differ(number, comparison, events)
        if not result.differences:
            result.largest_error = max(result.largest_error, comparison.error)
        elif self._goes_on and len(result.decisions) < MOST_DECISIONS:
            pair = core.decision(row), core.decision(again)
            if not result.decisions or result.decisions[-1][1:] != pair:
                result.decisions.append((self._time, *pair))

    def _differ(self, number: int, comparison: Comparison, events: Sequence[Event]) -> None:
        self.result.differences += 1
        if self.result.first_difference is None:
            outputs = (*self.core.reports, "State")
            inputs = [in_short(event) for event in events if event["kind"] not in outputs]
            self.result.first_difference = Difference(number, self._time, comparison.values, inputs)

    def _lose(self, number: int, reason: str, *, lead_in: bool) -> None:
        self._skip(number, number, reason, lead_in=lead_in)
        self._wait(reason, lead_in=lead_in)

    def _wait(self, reason: str, *, lead_in: bool) -> None:
        if self.core.remembers:
            self._waiting = (reason, lead_in)

    def _skip(self, first: int, last: int, reason: str, *, lead_in: bool) -> None:
        gaps = self.result.gaps
        self.result.not_compared += last - first + 1
        if gaps and (gaps[-1].last_step + 1, gaps[-1].reason) == (first, reason):
            gaps[-1].last_step = last
        else:
            gaps.append(Gap(first, last, self._time, reason, lead_in))
