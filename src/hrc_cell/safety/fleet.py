"""All the robots of a cell as the interlock sees them. What holds for one holds for the cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.safety.arm_watch import ArmWatch
from hrc_cell.safety.claims.arbiter import Arbiter
from hrc_cell.safety.contact import contact_speed
from hrc_cell.safety.feeder_watch import FeederWatch
from hrc_cell.safety.protocol import Heartbeat
from hrc_cell.safety.separation import Allowance, SeparationMonitor
from hrc_cell.safety.turns import Turns

_NO_CLAIMS = "it does not know of the other robots; give all nodes the same cell file"


class Fleet:
    """Each reason is that of the first robot which has one; `BeatWatch` describes them."""

    def __init__(self, cell: Cell) -> None:
        safety = cell.settings.safety
        self._watches = watches = [ArmWatch(view) for view in cell.views]
        self._by_name = {watch.name: watch for watch in watches}
        self.feeders = {name: FeederWatch(name, cell) for name in cell.settings.feeders}
        self.turns = Turns(cell, watches, list(self.feeders.values()))
        self._all: list[ArmWatch | FeederWatch] = [*watches, *self.feeders.values()]
        self._arbiter = Arbiter(cell) if cell.others else None
        both = list(zip(cell.views, watches, strict=True))
        self._monitors = [
            SeparationMonitor(view, safety.separation, watch.envelope)
            for view, watch in both
            if safety.separation
        ]
        self._allowed: list[tuple[object, object, Allowance]] = [
            (None, None, Allowance(1.0, "")) for _ in self._monitors
        ]
        self.contact_speed = safety.power_and_force and min(
            contact_speed(
                safety.power_and_force,
                watch.envelope.moving_mass,
                sum(tool.mass for tool in view.arm.tools),
            )
            for view, watch in both
        )
        self.swept: Array = watches[0].swept
        self.stations = 0

    @property
    def free(self) -> bool:
        """Whether no servo is latched."""
        return all(watch.beat and not watch.beat.latched for watch in self._all)

    def watch(self, name: str = "") -> ArmWatch:
        """That of the arm with this name, or else the first's."""
        return self._by_name.get(name, self._watches[0])

    def take(self, now: float, beat: Heartbeat) -> None:
        """Note a heartbeat."""
        if feeder := self.feeders.get(beat.arm):
            feeder.take(now, beat)
            return
        if self._arbiter and not self._arbiter.take(beat) and np.isfinite(beat.position).all():
            beat = beat._replace(trouble=beat.trouble or _NO_CLAIMS)
        self.watch(beat.arm).take(now, beat)
        self._gather()

    def answer(self, beat: Heartbeat) -> tuple[Sequence[float], str]:
        """The claim that is granted, and which robot is in the way of a larger one."""
        return self._arbiter.answer(beat) if self._arbiter else ((), "")

    def fault(self, now: float) -> str:
        """Why some robot cannot be given a permit."""
        return _first([watch.fault(now) for watch in self._all])

    def unrest(self, *, must_be_latched: bool) -> str:
        """Why some robot does not count as still."""
        return _first([watch.unrest(must_be_latched=must_be_latched) for watch in self._all])

    def new_latch(self) -> str:
        """Why some servo has latched by itself."""
        return _first([watch.new_latch() for watch in self._all])

    def creep(self, stopped_for: float | None) -> str:
        """Call in each step. Says if some arm moved in a monitored stop."""
        return _first([watch.creep(stopped_for) for watch in self._watches])

    def feeder_creep(self, now: float, held: str) -> str:
        """Likewise, as `FeederWatch.creep`."""
        return _first([feeder.creep(now, held) for feeder in self.feeders.values()])

    def acknowledge(self) -> None:
        """A reset is for all."""
        for watch in self._all:
            watch.acknowledge()

    def allow(self, people: Array) -> Allowance:
        """What separation allows the robot that it allows least."""
        least = Allowance(2.0, "")
        for index, monitor in enumerate(self._monitors):
            (seen, placed, allowance), centres = self._allowed[index], self._watches[index].centres
            if placed is not centres:
                monitor.place(centres)
            if seen is not people or placed is not centres:
                allowance = monitor.allow(people)
                self._allowed[index] = (people, centres, allowance)
            if allowance.speed_scale < least.speed_scale:
                least = allowance
        return least

    def link_speed(self, scale: float) -> float:
        """The lowest cap that separation needs with this scale, in m/s; 0 for none."""
        return min((monitor.link_speed(scale) for monitor in self._monitors), default=0.0)

    def state(self) -> dict[str, Any]:
        """Everything that `restore` needs, as JSON types."""
        first, *others = (watch.state() for watch in self._watches)
        state: dict[str, Any] = {"arm": first}
        if self._arbiter:
            state |= {"other_arms": others, "claims": self._arbiter.state()}
        if self.feeders:
            feeders = {name: feeder.state() for name, feeder in self.feeders.items()}
            state |= {"feeders": feeders, "turns": self.turns.state()}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """Take up a logged state."""
        kept = [state["arm"], *state.get("other_arms", ())]
        for watch, own in zip(self._watches, kept, strict=True):
            watch.restore(own)
        if self._arbiter:
            self._arbiter.restore(state["claims"])
        if self.feeders:
            self.turns.restore(state["turns"])
        for name, feeder in self.feeders.items():
            feeder.restore(state["feeders"][name])
        self._gather()

    def _gather(self) -> None:
        swept = [watch.swept for watch in self._watches]
        self.swept, self.stations = np.concatenate(swept) if self._arbiter else swept[0], 0
        for watch in self._watches:
            self.stations |= watch.stations


def _first(reasons: list[str]) -> str:
    return next(filter(None, reasons), "")
