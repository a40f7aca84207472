"""The controller: one move at a time under the permit, with the brakes set whenever it stands.

Only a move opens the brakes, so neither a start nor a reset moves anything. A pause, a latch or a
cancellation slows the platform on its line and then brakes. If the sensors fail, or the platform
strays, it brakes at once and holds the last tensions until the brakes have closed.
"""

import math
from dataclasses import dataclass

import numpy as np

from hrc_cell.cell.cable import SETTLING
from hrc_cell.errors import CancelledError, HrcError, RefusedError, StoppedError, TaskError
from hrc_cell.mechanisms.cable.law import PERIOD, Law
from hrc_cell.mechanisms.cable.pace import Pace
from hrc_cell.mechanisms.cable.planning import Move
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.senses import Senses
from hrc_cell.mechanisms.cable.signals import Command
from hrc_cell.safety.permit_holder import PermitHolder

_BRAKES_ANSWER = 1.0
"""s within which the drives must report what they were asked."""
_STILL, _LONGEST_SETTLING = 0.03, 6.0
"""rad/s and s: at the target, it brakes when the swing is below the one, or after the other."""
_LOOK_AHEAD = 0.5
"""s of the plan, beyond the braking time, whose stations it asks for."""
_UNTIL_BRAKED = 0.12
"""s for which a platform goes on as it is going, before the brakes or the law can turn it."""
_IMBALANCE = 1.5
"""m/s^2 sideways that the measured tensions may leave unexplained when the brakes are to open."""


@dataclass(eq=False)
class Trip:
    """A move that was started."""

    move: Move
    pace: Pace
    stays_live: bool
    failure: HrcError | None = None
    """Why it ends short of the target."""
    done: bool = False
    """It has ended, and the brakes hold unless the drives are silent."""
    ending: bool = False

    def cancel(self) -> None:
        """Stop on the line."""
        self.end(CancelledError("the move was cancelled."))

    def end(self, failure: HrcError | None) -> None:
        """The first reason counts."""
        if not self.ending:
            self.ending, self.failure = True, failure


class Pilot:
    """Give `senses` each message, and call `step` every `PERIOD`."""

    def __init__(self, rig: Rig) -> None:
        self._settings, self._radius = rig.settings, rig.radius
        self.senses, self.law = Senses(rig), Law(rig)
        self.trip: Trip | None = None
        self.trouble = "it has just started"
        """For the permit's holder: this latches the cell, and bars a reset."""
        self._open = self._opened = False
        self._now = self._asked_at = math.nan
        self._stood = self._settled = 0.0

    @property
    def moving(self) -> bool:
        """Until the drives report that the brakes hold."""
        winches = self.senses.winches
        return self._open or (winches is not None and not winches.braked)

    @property
    def state(self) -> str:
        """In one word."""
        if (trip := self.trip) is None or not self.moving:
            return "waiting" if trip else "braking" if self.moving else "braked"
        if not self._open:
            return "braking"
        return "stopping" if trip.ending else "settling" if trip.pace.stands else "moving"

    @property
    def wanted(self) -> list[int]:
        """The stations that it may enter before it could stop."""
        if (trip := self.trip) is None:
            return []
        stations, ahead = trip.move.stations, self._settings.braking_time + _LOOK_AHEAD
        first, last = (int(trip.pace.fraction(t) * (len(stations) - 1)) for t in (0.0, ahead))
        return [int(index) for index in np.flatnonzero(stations[first : last + 2].any(axis=0))]

    def start(self, move: Move, *, stay_live: bool = False) -> Trip:
        """With `stay_live`, the law goes on holding the target, until the trip is cancelled."""
        if self.trip:
            raise RefusedError("a move is under way. Cancel it first.")
        self.trip = Trip(move, Pace(move.duration, self._settings.braking_time), stay_live)
        self.law.forget()
        return self.trip

    def obey(self, holder: PermitHolder, now: float) -> Command | None:
        """A `step` under the cell's permit, whose holder has just ticked."""
        holder.want(self.wanted)
        latch = (holder.reason or "no reason was given") if holder.latched else ""
        return self.step(now, holder.allowed(self._settings.top_speed), latch)

    def step(self, now: float, allowed: float = 1.0, latch: str = "") -> Command | None:
        """`allowed` is the permit's share of the top speed, and `latch` its reason if it has one.

        There is no command until the drives have been heard.
        """
        dt, self._now = (PERIOD if math.isnan(self._now) else now - self._now), now
        law, winches, settings = self.law, self.senses.winches, self._settings
        if winches and (winches.braked or not law.tensions[0]):
            law.tensions[:] = winches.tensions.clip(settings.min_tension, settings.max_tension)
        self.trouble = blind = self.senses.update(now, law.tensions)
        if winches is None:
            return None
        if math.isnan(self._asked_at):
            self._asked_at = now
        self.trouble = blind or self._trouble_with_drives(now, dt, braked=winches.braked)
        if trip := self.trip:
            if latch:
                trip.end(StoppedError(f"the cell has latched: {latch}."))
            if not blind:
                self._follow(trip, allowed, min(dt, settings.timeout), braked=winches.braked)
            if self.trouble:
                trip.end(StoppedError(f"the cable robot has braked: {self.trouble}."))
                self._ask(opened=False)
            silent = now - winches.time > settings.timeout
            if trip.ending and not self._open and (winches.braked or silent):
                trip.done, self.trip = True, None
        if winches.braked and not self._open:
            self._opened = False
        return Command(law.tensions.copy(), not self._open)

    def _ask(self, *, opened: bool) -> None:
        if opened != self._open:
            self._open, self._asked_at = opened, self._now

    def _trouble_with_drives(self, now: float, dt: float, *, braked: bool) -> str:
        if self._open and dt > self._settings.timeout:
            return f"its controller did not run for {1e3 * dt:.0f} ms"
        if self._open and self._opened and braked:
            return "the drives have braked by themselves"
        if self._open == braked and now - self._asked_at > _BRAKES_ANSWER:
            return f"the brakes do not {'open' if braked else 'close'}"
        return ""

    def _follow(self, trip: Trip, allowed: float, dt: float, *, braked: bool) -> None:
        settings, pace, observer = self._settings, trip.pace, self.senses.observer
        wanted = min(allowed * settings.top_speed / max(trip.move.peak_speed, 1e-9), 1.0)
        wanted *= self._open and not trip.ending
        if braked:
            pace.halt()
        else:
            pace.advance(wanted, dt)
        fraction, rate, acceleration = pace.motion()
        stray = self.law.compare(observer.state, trip.move.table, fraction, rate)
        if not (self._open or self._opened):
            if allowed > 0 and not (trip.ending or self.trouble):
                self._set_out(trip, stray)
            if braked or not self._open:
                return
        if braked:
            if trip.ending or allowed == 0:
                self._ask(opened=False)
            return
        self._opened = True
        self.law.command(observer, acceleration, dt)
        if not stray + _UNTIL_BRAKED * (drift := self.law.drift) <= settings.following_error:
            self.trouble = (
                f"the platform has strayed {1e3 * stray:.0f} mm from its plan, at {drift:.2f} m/s"
            )
        self._stood = self._stood + dt if pace.stands else 0.0
        if trip.ending or allowed == 0:
            self._stood = min(self._stood, SETTLING)
            if self._stood >= SETTLING:
                self._ask(opened=False)
        elif pace.arrived and not trip.stays_live:
            self._arrive(trip, dt)

    def _set_out(self, trip: Trip, stray: float) -> None:
        """The load may have changed, or the platform been pushed, since the move was planned."""
        if objection := self._objection(trip.move, stray):
            trip.end((TaskError if trip.pace.time else RefusedError)(objection))
        else:
            self._stood = self._settled = 0.0
            self._ask(opened=True)

    def _objection(self, move: Move, stray: float) -> str:
        """Why the brakes must stay set."""
        settings, observer = self._settings, self.senses.observer
        if (sideways := math.hypot(*observer.bias[:2])) > _IMBALANCE:
            return (
                f"the measured tensions pull the platform sideways with "
                f"{observer.mass * sideways:.0f} N. See that nothing touches it or a cable, and "
                "check the load cells."
            )
        least, greatest = (observer.mass * share for share in move.shares)
        if least < settings.min_tension or greatest > settings.max_tension:
            need = f"{least:.0f} to {greatest:.0f} N"
            return f"with the {observer.mass:.1f} kg that it has now, the move needs {need}."
        if stray > 0.75 * settings.following_error:
            off = f"a point of the platform hangs {1e3 * stray:.0f} mm from where the plan has it"
            return f"{off}. Centre the load, and let the platform come to rest."
        speed = self.law.drift + self._radius * self.law.swing
        if stray + _UNTIL_BRAKED * speed > settings.following_error:
            return f"the platform swings at {speed:.2f} m/s. Let it come to rest."
        return ""

    def _arrive(self, trip: Trip, dt: float) -> None:
        near = self.law.error <= self._settings.tolerance
        late = self._stood > _LONGEST_SETTLING
        self._settled = self._settled + dt if near and (late or self.law.swing < _STILL) else 0.0
        if self._settled >= SETTLING:
            trip.end(None)
        elif self._stood > 2 * _LONGEST_SETTLING:
            trip.end(TaskError("the platform does not settle within 'cable.tolerance'."))
