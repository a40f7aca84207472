"""Turns scans, signals and heartbeats into the state machine's facts, and states into permits."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.load import Cell
from hrc_cell.safety import real_arm
from hrc_cell.safety.feeder_watch import FeederWatch
from hrc_cell.safety.fleet import Fleet
from hrc_cell.safety.guards import read_guards
from hrc_cell.safety.machine import Facts, State, next_state
from hrc_cell.safety.protocol import Heartbeat, Permit
from hrc_cell.safety.scans import Sweep
from hrc_cell.safety.signals import Levels, Signals
from hrc_cell.safety.watch import View, Watch

CONTACT_SCALE = 0.15
"""The speed scale while contact is allowed. The limit on the links' speed holds as well."""
GUIDING_SPEED = 0.25
"""m/s"""
STARTED = "the cell has just started"
STALL, BACKLOG = 0.5, 1.0
"""s: after a gap in the steps that is longer than the first, resets are refused for the second.

They may have waited behind the frozen process, and whoever asked may have walked in since.
"""

_next_state = cache(next_state)


class Scan(NamedTuple):
    """One sensor_msgs/LaserScan."""

    scanner: str
    stamp: float
    age: float
    sweep: Sweep
    ranges: NDArray[np.float32]


class Stop(NamedTuple):
    """A request to latch."""

    reason: str


class Reset(NamedTuple):
    """A request to clear the latch."""


Input = Scan | Levels | Heartbeat | Stop | Reset | None
"""None when only time has passed."""


class Decision(NamedTuple):
    """As `SafetyState.msg`."""

    state: State
    speed_scale: float = 0.0
    reason: str = ""
    link_speed: float = 0.0
    closed_stations: int = 0


class Interlock:
    """Starts latched."""

    def __init__(self, cell: Cell, issuer: int) -> None:
        self._settings, self._arm = cell.settings, cell.arm
        self._safety = safety = cell.settings.safety
        self._stations = [station.name for station in cell.settings.stations]
        self.issuer = issuer
        self.arms = Fleet(cell)
        self.arm = self.arms.watch()
        """The first."""
        self.decision = Decision(State.LATCHED, reason=STARTED)
        self._signals, self._watch = Signals(safety.switches), Watch(cell.settings)
        self._buttons = {button.name for button in safety.reset_buttons}
        self._guards = read_guards(self._settings, self._signals.on)
        self._contact_speed = self.arms.contact_speed
        self._reduced_speed = any(arm.reduced_speed for arm in cell.settings.arms)
        self._cause = STARTED
        """Of the present latch or monitored stop."""
        self._since = 0.0
        self._stepped: float | None = None
        self._backlog_until = 0.0
        self._last_stop: float | None = None
        self._last_occupied: list[float | None] = [None] * len(self._stations)
        self._held: tuple[float, str, float] = (1.0, "", 0.0)
        self._occupied = 0
        """A bit for each station that somebody is in, or has just left."""
        self._last_seen: tuple[float, str] | None = None
        """With 'separation', whom the feeders stand for."""

    def step(self, now: float, event: Input) -> Decision:
        """Take one input at monotonic time `now`."""
        if self._stepped is not None and now - self._stepped > STALL:
            self._backlog_until = now + BACKLOG
        self._stepped = now
        reset = self._take(now, event)
        state, guards, view = self.decision.state, self._guards, self._watch.view(now)
        self.arms.turns.step(now)
        self._occupied = self._occupied_stations(now)
        closed = self._occupied | self.arms.turns.closed
        self._look_out_for_feeders(now, view)
        trip = self._trip(now, event, view)
        intruder = guards.intruder or view.protective or self._shared_station()
        scale, near = self._speed_scale(now, view)
        close = scale < CONTACT_SCALE if self._contact_speed else scale == 0.0
        too_close = near if close and not self._contact_speed else ""
        if halt := guards.enabled or intruder or too_close:
            self._last_stop = now
        anybody = guards.anybody or view.learning or self._seen(view)
        # No reset before the servo has heard of the latch, and so has dropped its goal.
        restless = self.arms.unrest(must_be_latched=state == State.LATCHED)
        facts = Facts(
            trip=bool(trip),
            reset=reset,
            empty=not anybody,
            still=not restless,
            enabled=bool(guards.enabled),
            intruder=bool(intruder),
            close=close,
            cobot=bool(self._contact_speed),
            near=bool(near or view.warning),
            waited=self._last_stop is None or now - self._last_stop > self._safety.resume_delay,
        )
        new = _next_state(state, facts)
        if state == State.LATCHED and new != state:
            self.arms.acknowledge()
            self._last_stop = None
            new = _next_state(new, facts._replace(reset=False, waited=True))
        if new != state:
            self._since, self._cause = now, trip or halt or self._cause
        if new == State.LATCHED:
            # A press that began before a trip was over does not vouch for the cell.
            if new != state or guards.trip or self._signals.fault(now):
                self._signals.forget_presses()
            backlog = "the interlock catches up after a stall" if now < self._backlog_until else ""
            obstacle = trip or anybody or guards.enabled or restless or backlog
            self.decision = Decision(new, 0.0, self._advice(obstacle), 0.0, closed)
        else:
            self._cause = halt or self._cause
            self.decision = self._reduced(self._grant(new, scale, near, closed, view))
        return self.decision

    def permit(self, arm: str = "") -> Permit | None:
        """The present decision, as an answer to the last heartbeat of that robot, or the first."""
        feeder = self.arms.feeders.get(arm)
        if (beat := (watch := feeder or self.arms.watch(arm)).beat) is None:
            return None
        state, speed_scale, reason, link_speed, closed = (
            self._for_feeder(feeder) if feeder else self.decision
        )
        servo_id, latch_count = watch.acknowledged
        claim, hindrance = ((), "") if feeder else self.arms.answer(beat)
        if hindrance and speed_scale:
            reason = f"{hindrance}; {reason}" if reason else hindrance
        return Permit(
            issuer=self.issuer,
            servo_id=beat.servo_id,
            cycle=beat.cycle,
            acknowledged_latch=latch_count if servo_id == beat.servo_id else 0,
            latch=state == State.LATCHED,
            speed_scale=speed_scale,
            link_speed=link_speed,
            closed_stations=closed,
            hand_guiding=state == State.HAND_GUIDING,
            reason=self._cause if state == State.LATCHED else reason,
            claim=claim,
        )

    def station_names(self, mask: int) -> list[str]:
        """The stations whose bits are set."""
        return [name for bit, name in enumerate(self._stations) if mask >> bit & 1]

    def state(self) -> dict[str, Any]:
        """The state between two steps, as JSON types."""
        own = [self.issuer, self.decision, self._cause, self._since, self._last_stop]
        return {
            "own": [*own, list(self._last_occupied), self._held],
            "stall": [self._stepped, self._backlog_until],
            **self.arms.state(),
            **({"last_seen": self._last_seen} if self.arms.feeders else {}),
            "signals": self._signals.state(),
            "watch": self._watch.state(),
        }

    def restore(self, state: dict[str, Any], *, relearn: bool = False) -> None:
        """Take up what `state` returned. `relearn`: the scanners' surroundings have changed."""
        self.issuer, decision, self._cause, self._since, self._last_stop, *rest = state["own"]
        self.decision = Decision(State(decision[0]), *decision[1:])
        self._last_occupied, self._held = list(rest[0]), rest[1]
        self._stepped, self._backlog_until = state["stall"]
        self._last_seen = state.get("last_seen")
        self.arms.restore(state)
        self._signals.restore(state["signals"])
        self._watch.restore(state["watch"], relearn=relearn)
        self._guards = read_guards(self._settings, self._signals.on)

    def _take(self, now: float, event: Input) -> bool:
        """Returns whether this input is a reset."""
        reset = isinstance(event, Reset)
        if isinstance(event, Scan):
            self._watch.scan(now, *event, self.arms.swept)
        elif isinstance(event, Heartbeat):
            self.arms.take(now, event)
        elif isinstance(event, Levels):
            if event.source == real_arm.SIMULATED_SOURCE and not self._arm.simulated:
                event = event._replace(fault=real_arm.NO_SIMULATION)
            reset = bool(self._signals.take(now, event) & self._buttons)
            self._guards = read_guards(self._settings, self._signals.on)
        reset = reset and now >= self._backlog_until
        if reset and self.decision.state == State.LATCHED:
            self._watch.acknowledge()
        return reset

    def _trip(self, now: float, event: Input, view: View) -> str:
        state, arm = self.decision.state, self.arms
        creep = arm.creep(now - self._since if state == State.MONITORED_STOP else None)
        feeder_creep = arm.feeder_creep(now, self._feeders_held()) if arm.feeders else ""
        trip = self._signals.fault(now) or self._guards.trip or view.fault
        if state == State.LATCHED:
            return trip or arm.fault(now)
        asked = event.reason if isinstance(event, Stop) else ""
        unruly = arm.new_latch() or arm.fault(now) or creep or feeder_creep or arm.turns.trespass()
        return asked or trip or view.learning or unruly

    def _occupied_stations(self, now: float) -> int:
        closed = 0
        for bit, last in enumerate(self._last_occupied):
            if self._guards.occupied >> bit & 1:
                self._last_occupied[bit] = now
            elif last is None or now - last > self._safety.resume_delay:
                continue
            closed |= 1 << bit
        return closed

    def _shared_station(self) -> str:
        if shared := self.arms.stations & self._guards.occupied:
            return f"somebody is in {self.station_names(shared)[0]} with the arm"
        return self.arms.turns.shared(self._guards.occupied)

    def _look_out_for_feeders(self, now: float, view: View) -> None:
        """Separation is worked out for arms only, so a feeder stands for anybody in the area."""
        if not (self.arms.feeders and self._safety.separation):
            return
        if seen := self._seen(view):
            self._last_seen = (now, seen)
        elif self._last_seen and now - self._last_seen[0] > self._safety.resume_delay:
            self._last_seen = None

    def _feeders_held(self) -> str:
        """When they must stand, if somebody may be beside them now."""
        state = self.decision.state
        if state == State.MONITORED_STOP:
            return "during a monitored stop"
        if state == State.HAND_GUIDING:
            return "during hand guiding"
        return (
            "while somebody was in the area" if self._last_seen and state != State.LATCHED else ""
        )

    def _for_feeder(self, feeder: FeederWatch) -> Decision:
        """Every station is closed to it but those that it has been granted."""
        turns, decision = self.arms.turns, self.decision
        everywhere = (1 << len(self._stations)) - 1
        closed = everywhere & ~turns.granted(feeder.name) | self._occupied
        seen = self._last_seen[1] if self._last_seen else ""
        wait = seen or turns.wait(feeder, self._occupied)
        if decision.state == State.HAND_GUIDING or (wait and decision.speed_scale):
            decision = decision._replace(speed_scale=0.0, reason=wait or decision.reason)
        return decision._replace(closed_stations=closed)

    @staticmethod
    def _seen(view: View) -> str:
        if not len(view.people):
            return ""
        x, y, _ = view.people[0].tolist()
        return view.protective or f"somebody or something is in the area at ({x:.1f}, {y:.1f})"

    def _speed_scale(self, now: float, view: View) -> tuple[float, str]:
        """What separation allows, and why. It falls at once, and rises after the resume delay."""
        if not self._safety.separation:
            return 1.0, ""
        allowance = self.arms.allow(view.people)
        scale, link, until = self._held
        if allowance.speed_scale <= scale or now > until or scale == 0.0:
            scale, link = allowance
            self._held = (scale, link, now + self._safety.resume_delay)
        return scale, f"somebody is within the separation distance of {link}" if scale < 1 else ""

    def _advice(self, obstacle: str) -> str:
        if not obstacle:
            return f"{self._cause}; call safety/reset"
        return obstacle if obstacle == self._cause else f"{self._cause}; no reset while {obstacle}"

    def _reduced(self, granted: Decision) -> Decision:
        if not (self._reduced_speed and granted.speed_scale):
            return granted
        return granted._replace(
            speed_scale=min(granted.speed_scale, real_arm.FIRST_SPEED_SCALE),
            link_speed=min(granted.link_speed or math.inf, real_arm.FIRST_LINK_SPEED),
            reason=granted.reason or real_arm.FIRST_RUN,
        )

    def _grant(self, state: State, scale: float, near: str, closed: int, view: View) -> Decision:
        ceiling = self._safety.warning_speed if view.warning else math.inf
        if state == State.FULL_SPEED:
            return Decision(state, 1.0, "", 0.0, closed)
        if state == State.SEPARATION:
            link_speed = self.arms.link_speed(scale)
            reason = near if scale < ceiling else view.warning
            return Decision(state, min(scale, ceiling), reason, link_speed, closed)
        if state == State.POWER_AND_FORCE:
            return Decision(
                state, min(CONTACT_SCALE, ceiling), near, self._contact_speed or 0.0, closed
            )
        if state == State.HAND_GUIDING:
            return Decision(state, CONTACT_SCALE, self._cause, GUIDING_SPEED, closed)
        return Decision(state, 0.0, self._cause, 0.0, closed)
