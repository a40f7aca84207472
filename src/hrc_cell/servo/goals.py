"""Takes goals from any source to the servo, so that one source commands an arm at a time.

A new goal pre-empts those that hold any of its arms: they stop in their own way, and the new
one begins from rest where they end.
"""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from hrc_cell.control.spec import Spec
from hrc_cell.errors import HrcError, InputError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Trajectory, Waypoints, check_waypoints, interpolate
from hrc_cell.servo.client import ServoClient, Step
from hrc_cell.servo.departure import Departures
from hrc_cell.servo.requests import Begin, Cancel, Hold, Jog, Start
from hrc_cell.servo.tolerances import Tolerances, excess

_FEEDBACK_PERIOD = 0.1
_LONGEST_SILENCE = 3.0
"""s: a servo that reports nothing for this long is frozen, and its goal has failed."""


class Ending(Enum):
    """How a goal ended."""

    DONE = auto()
    INVALID = auto()
    CANCELLED = auto()
    STOPPED = auto()
    OFF_PATH = auto()
    OFF_GOAL = auto()


class Outcome(NamedTuple):
    """How a goal ended, and why."""

    ending: Ending
    reason: str = ""


@dataclass
class Ticket:
    """A goal's claim on some arms, from the moment that it arrived."""

    number: int
    source: str
    chains: frozenset[str]
    latch_count: int
    mode: str
    """Empty for a trajectory."""
    interrupted: Outcome | None = None


class Dispatcher:
    """`claim` in the order of arrival, then `run` in a thread of the goal's own."""

    def __init__(
        self, servo: ServoClient, on_start: Callable[[int, Trajectory], None] | None = None
    ) -> None:
        self.servo = servo
        self._on_start = on_start
        self._limits = servo.setup.config.limits
        self._departures, self._departing = Departures(servo.setup.config), threading.Lock()
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._newest: dict[str, int] = {}
        self.tickets: dict[int, Ticket] = {}
        self.last_reason = dict.fromkeys(servo.setup.chains, "")
        """By chain: why its last goal ended early."""
        self.trajectory_mode = "joint_trajectory"

    def claim(self, source: str, chains: frozenset[str], mode: str = "") -> Ticket:
        """Pre-empt whatever holds these chains, even if the new goal then turns out to be bad."""
        latest = self.servo.latest
        latch_count = latest.latch_count if latest and not latest.latched else 0
        with self._lock:
            ticket = Ticket(next(self._numbers), source, chains, latch_count, mode)
            for older in self._rivals(ticket):
                self.interrupt(older, Outcome(Ending.STOPPED, f"pre-empted by a goal on {source}"))
            self.tickets = self.tickets | {ticket.number: ticket}
            self._newest.update(dict.fromkeys(chains, ticket.number))
            self.last_reason.update(dict.fromkeys(chains, ""))
        return ticket

    def interrupt(self, ticket: Ticket, outcome: Outcome) -> None:
        """Brake the goal along its path, or see that it never starts."""
        with self.servo.changed:
            if ticket.interrupted is None:
                ticket.interrupted = outcome
                self.servo.send(Cancel(ticket.number))

    def run(
        self,
        ticket: Ticket,
        read: Callable[[], tuple[Waypoints, Tolerances]],
        feedback: Callable[[Step], None] | None = None,
    ) -> Outcome:
        """Play the goal that `read` returns, and wait until the arm is at rest."""
        return self._run(ticket, lambda: self._play(ticket, *read(), feedback))

    def run_motion(
        self,
        ticket: Ticket,
        chain: int,
        read: Callable[[Array], Spec],
        feedback: Callable[[Step], None] | None = None,
    ) -> Outcome:
        """Likewise for a Cartesian mode or a task. `read` is given the joints where it begins."""
        return self.run_request(
            ticket, lambda q: Begin(ticket.number, ticket.latch_count, chain, read(q)), feedback
        )

    def run_request(
        self,
        ticket: Ticket,
        make: Callable[[Array], Begin | Jog],
        feedback: Callable[[Step], None] | None = None,
    ) -> Outcome:
        """Likewise for any goal that has no path."""

        def play() -> Outcome:
            if isinstance(latest := self.wait_for_turn(ticket), Outcome):
                return latest
            request = make(latest.command)
            ending = self._send(ticket, request) or self._watch(ticket, Tolerances(), feedback)
            return ending or Outcome(Ending.DONE)

        return self._run(ticket, play)

    def hold(self, request: Hold) -> None:
        """Tell the servo of a held part. Raises `HrcError` unless it has taken it."""
        servo, chain = self.servo, request.chain
        with self._departing:
            servo.held.pop(chain, None)
            if not (
                servo.send(request) and servo.wait(lambda: chain in servo.held, _LONGEST_SILENCE)
            ):
                raise HrcError("the servo does not answer")
            if refusal := servo.held.pop(chain):
                raise HrcError(refusal)
            self._departures.preview.hold(request)

    def wait_for_turn(self, ticket: Ticket) -> Step | Outcome:
        """Until older goals have let go. Returns the resting arm, or why the goal cannot start."""
        servo = self.servo
        while self._rivals(ticket) and not ticket.interrupted and servo.alive:
            servo.wait(lambda: not self._rivals(ticket), _FEEDBACK_PERIOD)
        latest = servo.latest
        if latest is None or latest.latched or latest.latch_count != ticket.latch_count:
            reason = f"the arm is stopped ({servo.reason}); call safety/reset, then send it again"
            return Outcome(Ending.STOPPED, reason)
        if self._rivals(ticket):
            return ticket.interrupted or Outcome(Ending.STOPPED, "the servo has ended")
        return latest

    def _send(self, ticket: Ticket, request: Start | Begin | Jog) -> Outcome | None:
        with self.servo.changed:  # So that a Cancel is either seen here or sent after the request.
            if ticket.interrupted or self.servo.send(request):
                return ticket.interrupted
        return Outcome(Ending.STOPPED, "the servo does not answer")

    def _run(self, ticket: Ticket, play: Callable[[], Outcome]) -> Outcome:
        outcome = Outcome(Ending.STOPPED, "the controller failed")
        try:
            outcome = play()
        except HrcError as error:
            outcome = Outcome(Ending.INVALID, str(error))
        finally:
            self.release(ticket, outcome)
        return outcome

    def release(self, ticket: Ticket, outcome: Outcome) -> None:
        """Give up a claim, and see that nothing of its goal is left in the servo."""
        self.interrupt(ticket, outcome)
        with self._lock:
            self.tickets = {k: t for k, t in self.tickets.items() if t is not ticket}
            for chain in ticket.chains:
                if ticket.number == self._newest[chain]:
                    self.last_reason[chain] = outcome.reason

    def _rivals(self, ticket: Ticket) -> list[Ticket]:
        tickets = self.tickets.values()
        return [t for t in tickets if t.number < ticket.number and t.chains & ticket.chains]

    def _play(
        self,
        ticket: Ticket,
        waypoints: Waypoints,
        tolerances: Tolerances,
        feedback: Callable[[Step], None] | None,
    ) -> Outcome:
        servo = self.servo
        joints = sorted(joint for chain in ticket.chains for joint in servo.setup.chains[chain])
        limits = self._limits.select([self._limits.names[joint] for joint in joints])
        check_waypoints(waypoints, limits.names)
        if unknown := (set(tolerances.path) | set(tolerances.goal)) - set(waypoints.names):
            raise InputError(f"a tolerance names {min(unknown)[:80]!r}, which the goal does not")
        if isinstance(latest := self.wait_for_turn(ticket), Outcome):
            return latest
        trajectory = interpolate(waypoints, latest.command[joints], limits)
        others = {name for other in self.tickets.values() for name in other.chains} - ticket.chains
        busy = [joint for chain in others for joint in servo.setup.chains[chain]]
        bare = Start(ticket.number, ticket.latch_count, [], joints, trajectory)
        by_torque = self.trajectory_mode == "model_based"
        with self._departing:
            request = self._departures.request(bare, latest.command, busy, by_torque=by_torque)
        if self._on_start:
            self._on_start(ticket.number, trajectory)
        return (
            self._send(ticket, request)
            or self._watch(ticket, tolerances, feedback)
            or self._settle(ticket, waypoints.names, tolerances)
        )

    def _watch(
        self, ticket: Ticket, tolerances: Tolerances, feedback: Callable[[Step], None] | None
    ) -> Outcome | None:
        """Until the servo ends the goal. None if it ran to its end."""
        servo, seen, next_feedback = self.servo, self.servo.latest, 0.0
        while ticket.number not in servo.ended:
            if not servo.wait(lambda: servo.latest is not seen, _LONGEST_SILENCE):
                return Outcome(Ending.STOPPED, "the servo does not answer")
            if (seen := servo.latest) is None:
                continue
            if off := excess(seen, self._limits.names, tolerances.path):
                self.interrupt(ticket, Outcome(Ending.OFF_PATH, f"path tolerance: {off}"))
            if feedback and seen.now >= next_feedback:
                next_feedback = seen.now + _FEEDBACK_PERIOD
                feedback(seen)
        if reason := servo.ended.pop(ticket.number):
            return ticket.interrupted or Outcome(Ending.STOPPED, reason)
        return None

    def _settle(self, ticket: Ticket, names: tuple[str, ...], tolerances: Tolerances) -> Outcome:
        servo, deadline = self.servo, time.monotonic() + tolerances.settling_time
        allowed = tolerances.at_goal(names)
        while (seen := servo.latest) and (off := excess(seen, self._limits.names, allowed)):
            if ticket.interrupted:
                return ticket.interrupted
            if seen.latched:
                return Outcome(Ending.STOPPED, servo.reason)
            if time.monotonic() > deadline:
                return Outcome(Ending.OFF_GOAL, f"goal tolerance: {off}")
            servo.wait(lambda: servo.latest is not seen, _FEEDBACK_PERIOD)
        return Outcome(Ending.DONE)
