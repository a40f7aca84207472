"""The two ends of a link, which agree on sessions. A session begins only on a request.

The follower offers a number, and takes a new one whenever it could not follow or has stopped. The
leader engages by quoting that number, once. So no word that is late, repeated or from before a
restart can start an arm.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hrc_cell.cell.teleop import Teleop
from hrc_cell.teleop.words import Order, Port, Report, Word

IDLE, ENGAGING, ENGAGED, CLUTCHED = "idle", "engaging", "engaged", "clutched"
RELEASED = "the dead-man switch is not held"
_DISPUTE = 1.0
"""s after a word from another sender during which no session begins."""
_PATIENCE = 3.0
"""s, beyond three round trips, in which the arms must have begun."""
_MUTE_ARM = 0.5


class Grip(NamedTuple):
    """What the operator's hand is doing."""

    held: bool = False
    clutch: bool = False
    fault: str = ""


class End:
    """In each tick: `hear` what has come, and then `step`, whose word goes to the other end."""

    name = other = ""

    def __init__(
        self, settings: Teleop, port: Port, nonce: Callable[[], int], *, simulated: bool
    ) -> None:
        """`nonce` gives numbers above 0 that nobody has used. `simulated`: no real arm is here."""
        self.settings, self.port, self.simulated = settings, port, simulated
        self.session = 0
        """The one that runs, or 0."""
        self.reason = ""
        """Why the last one ended."""
        self.report, self.peer = Report(), Word()
        self.round_trip = 0.0
        self._nonce, self._word = nonce, Word(nonce(), agreement=settings.agreement)
        self._heard = self._disputed = self._began = self._reported = -math.inf
        self._packet: Sequence[float] = ()

    @property
    def state(self) -> str:
        """As in `TeleopState.msg`."""
        if not self.session:
            return IDLE
        return ENGAGED if self.report.session == self.session and self.report.coupled else ENGAGING

    def hear(self, now: float, word: Word) -> None:
        """A word that is no newer than the last is dropped."""
        if self.peer.sender not in (0, word.sender):
            self._disputed = now + _DISPUTE
        elif word.sequence <= self.peer.sequence:
            return
        self.peer, self._heard, self._packet = word, now, word.packet or self._packet
        if word.echo and 0 <= (trip := now - word.echo) < 60:
            self.round_trip += (trip - self.round_trip) * (0.05 if self.round_trip else 1.0)

    def obstacle(self, now: float) -> str:
        """Why no session can begin."""
        return self.port.obstacle(now) or self.link_trouble(now)

    def release(self, reason: str) -> None:
        """End the session, if there is one."""
        if self.session:
            self.session, self.reason = 0, reason

    def link_trouble(self, now: float) -> str:
        """Why the link carries no session."""
        if not self.peer.sender:
            return f"nothing has been heard of the {self.other}"
        if now - self._heard > self.settings.silence:
            return f"the link was silent for {1e3 * self.settings.silence:g} ms"
        if now < self._disputed:
            return f"the {self.other} has restarted, or there is a second one"
        if self.round_trip > (longest := self.settings.max_round_trip):
            return f"the round trip is above the {longest:g} s of 'teleop.max_round_trip'"
        if self.peer.agreement != self._word.agreement:
            groups = "'teleop.coupling'" + " or 'teleop.haptics'" * bool(self.settings.haptics)
            return f"the two sides' cell files differ in {groups}; make them the same"
        return ""

    def _watch_port(self, now: float) -> None:
        if (report := self.port.report(now)) is not self.report:
            self.report, self._reported = report, now
        if report.session == self.session and report.reason:
            self.release(f"the {self.name} stopped: {report.reason}")
        elif self.state == ENGAGING and now - self._began > _PATIENCE + 3 * self.round_trip:
            self.release("the two sides did not begin in time")
        elif self.state != ENGAGING and now - self._reported > _MUTE_ARM:
            self.release(f"the {self.name}'s controller is silent")

    def _take_packet(self) -> Sequence[float]:
        packet, self._packet = self._packet, ()
        return packet if self.session and self.peer.session == self.session else ()

    def _say(self, now: float, session: int, obstacle: str) -> Word:
        # A packet is sent once, so that an arm that hangs leaves the other side with silence.
        news = self._reported == now and self.session and self.report.session == self.session
        self._word = self._word._replace(
            sequence=self._word.sequence + 1,
            sent=now,
            echo=self.peer.sent + now - self._heard if self.peer.sender else 0.0,
            simulated=self.simulated,
            session=session,
            engaged=bool(self.session),
            obstacle=obstacle,
            reason=self.reason,
            packet=self.report.packet if news else (),
        )
        return self._word


class Follower(End):
    """It never takes its arm from another goal."""

    name, other = "follower", "leader"
    _offer = 0

    def obstacle(self, now: float) -> str:
        """Why no session can begin."""
        if self.peer.simulated and not self.simulated:
            return "the leader is simulated, and a real arm takes no simulated input"
        return super().obstacle(now)

    def step(self, now: float, _grip: Grip) -> Word:
        """One tick."""
        peer, was = self.peer, self.session
        self._watch_port(now)
        if trouble := self.link_trouble(now):
            self.release(trouble)
        elif not (peer.engaged and peer.session == self.session):
            self.release(peer.reason)
        obstacle = "" if self.session else self.obstacle(now)
        if not self.session:
            asked = peer.session == self._offer
            if was or obstacle or not self._offer or (asked and not peer.engaged):
                self._offer = self._nonce()
            elif asked:
                self.session, self.reason, self._began = self._offer, "", now
        self.port.order(now, Order(self.session, packet=self._take_packet()))
        return self._say(now, self._offer, obstacle)


class Leader(End):
    """With a virtual world it has no other end, and nobody hears its words."""

    name, other = "leader", "follower"
    grip = Grip()
    glove: Sequence[float] = ()
    """For a virtual hand. It and `dials`, for a scene, follow the packet in each order."""
    dials: Sequence[float] = ()
    _used = 0
    _now = _fading_until = -math.inf

    @property
    def state(self) -> str:
        """As in `TeleopState.msg`."""
        state = super().state
        return (
            CLUTCHED
            if state == ENGAGED and self.grip.clutch and not self.settings.virtual
            else state
        )

    @property
    def all_simulated(self) -> bool:
        """Whether it is known that no real arm would move."""
        return self.simulated and (self.peer.simulated or self.settings.virtual)

    def obstacle(self, now: float) -> str:
        """Why no session can begin."""
        if not self.settings.virtual:
            if trouble := self.link_trouble(now):
                return trouble
            if self.peer.obstacle:
                return f"the follower is not ready: {self.peer.obstacle}"
        stale = self.peer.session == self._used or self.peer.engaged
        if now < self._fading_until or (stale and not self.settings.virtual):
            return "the last session is still ending"
        return self.grip.fault or self.port.obstacle(now) or ("" if self.grip.held else RELEASED)

    def engage(self, now: float) -> str:
        """Returns the reason if that is refused."""
        if self.session or (obstacle := self.obstacle(now)):
            return "" if self.session else obstacle
        self.session = self._used = self._nonce() if self.settings.virtual else self.peer.session
        self.reason, self._began = "", now
        return ""

    def step(self, now: float, grip: Grip) -> Word:
        """One tick. A dead-man switch that is let go stops the leader at once; the rest fade."""
        begun, self.grip, self._now = self.state != ENGAGING, grip, now
        if grip.fault or not grip.held:
            self.release(grip.fault or RELEASED)
        if not self.settings.virtual:
            if trouble := self.link_trouble(now):
                self.release(trouble)
            elif self.peer.session != self.session:
                peer = self.peer
                self.release((begun and peer.reason) or peer.obstacle or peer.reason)
        self._watch_port(now)
        fading = now < self._fading_until and grip.held and not grip.fault
        self._fading_until = self._fading_until if fading else -math.inf
        session = self._used if fading else self.session
        packet = [*self._take_packet(), *self.glove, *self.dials]
        self.port.order(now, Order(session, fading, grip.clutch, packet))
        return self._say(now, self._used, "")

    def release(self, reason: str) -> None:
        """End the session, if there is one."""
        if self.session and self.state != ENGAGING:
            self._fading_until = self._now + self.settings.fade_time + 0.1
        super().release(reason or "the follower has left the session")
