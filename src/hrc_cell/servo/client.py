"""The controller node's end of the servo: starts the process, and keeps what it last reported."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hrc_cell.drivers.base import Answer, Order
from hrc_cell.processes import Helper
from hrc_cell.servo import link
from hrc_cell.servo.core import STARTED
from hrc_cell.servo.loop import ServoSetup
from hrc_cell.servo.requests import Request

Array = NDArray[np.float64]
_LONGEST_SHUTDOWN = 5.0
_PATIENCE = {"start": 20.0, "stop": 10.0}


@dataclass(frozen=True)
class Step:
    """One row of the servo's log; `link.SCALARS` describes the fields."""

    step: int
    now: float
    connected: bool
    latched: bool
    latch_count: int
    position: Array
    velocity: Array
    command: Array
    command_velocity: Array
    goals: Array
    """A row of `link.PER_CHAIN` for each chain."""
    felt: Array
    """A row of `link.FELT` for each chain, if the cell senses force."""
    effort: Array
    """The joints' or motors' torques, if they are the source of the wrench."""
    moving: bool

    @classmethod
    def from_row(cls, row: Array, setup: ServoSetup) -> Self:
        """Name the numbers of a row."""
        joints, chains = len(setup.config.limits.names), len(setup.chains)
        scalars = dict(zip(link.SCALARS, row.tolist(), strict=False))
        goals_at = len(link.SCALARS) + len(link.VECTORS) * joints
        position, velocity, command, speed = row[len(link.SCALARS) : goals_at].reshape(-1, joints)
        felt_at = goals_at + chains * len(link.PER_CHAIN)
        effort_at = felt_at + chains * len(link.FELT) * bool(setup.source)
        return cls(
            step=int(scalars["step"]),
            now=scalars["now"],
            connected=bool(np.isfinite(position).all()),
            latched=bool(scalars["latched"]),
            latch_count=int(scalars["latch_count"]),
            position=position,
            velocity=velocity,
            command=command,
            command_velocity=speed,
            goals=row[goals_at:felt_at].reshape(chains, -1),
            felt=row[felt_at:effort_at].reshape(-1, len(link.FELT)),
            effort=row[effort_at : effort_at + joints * setup.source.endswith("torque")],
            moving=bool(speed.any() or (setup.torque_control and np.isfinite(row[-1]))),
        )


class ServoClient:
    """One thread calls `receive` in a loop; any thread may `send`, and wait on `changed`."""

    def __init__(self, setup: ServoSetup) -> None:
        self.setup = setup
        self.changed = threading.Condition()
        self.latest: Step | None = None
        self.reason = STARTED
        """Why the servo last latched."""
        self.trouble = ""
        self.ended: dict[int, str] = {}
        """Goals that have ended and why, until whoever waits for them takes them out."""
        self.progress: dict[int, tuple[str, str]] = {}
        """Of each mode or task that runs: its stage, and why it is slowed."""
        self.zeroed: dict[int, str] = {}
        """By chain: the answer to `Zero`, until whoever asked takes it out."""
        self.claims: dict[str, Any] = {}
        """For the heartbeat of `latest`, if other robots share the cell."""
        self.held: dict[int, str] = {}
        """Likewise for `Hold`."""
        self.alive = True
        self._tickets = itertools.count(1)
        self._answers: dict[int, Answer | None] = {}
        self._width = len(setup.columns)
        self.helper = Helper("hrc_cell.servo.loop", setup)

    def send(self, request: Request) -> bool:
        """False if the servo is frozen or gone. Its lease then stops the arm."""
        with contextlib.suppress(OSError):
            link.send_request(self.helper.link, request)
            return True
        return False

    def receive(self) -> tuple[Array, list[dict[str, Any]]] | None:
        """Wait for the next batch of rows and events. None once the servo has ended."""
        packet = self.helper.receive()
        with self.changed:
            self.changed.notify_all()
            if not packet:
                self.alive = False
                return None
            rows, events = link.parse_batch(packet, self._width)
            self.latest = Step.from_row(rows[-1], self.setup)
            if events and events[-1]["kind"] == "Claims":  # The interlock logs them.
                self.claims = events.pop()["fields"]
            for event in events:
                if event["kind"] == "Latched":
                    self.reason = event["reason"]
                elif event["kind"] == "Trouble":
                    self.trouble = event["trouble"]
                elif event["kind"] == "GoalEnded":
                    self.ended[event["goal"]] = event["reason"]
                    self.progress.pop(event["goal"], None)
                elif event["kind"] == "Progress":
                    self.progress[event["goal"]] = event["stage"], event["note"]
                elif event["kind"] in ("Zeroed", "Held"):
                    answers = self.zeroed if event["kind"] == "Zeroed" else self.held
                    answers[event["chain"]] = event["refusal"]
                elif event["kind"] in ("Answer", "Refused") and event["ticket"] in self._answers:
                    answer = Answer(event["ticket"], event["error"], event.get("values", ()))
                    self._answers[answer.ticket] = answer
        return rows, events

    def ask(
        self, verb: str, name: str = "", values: Sequence[float] = (), grace: float = 0.0
    ) -> Answer:
        """Give the driver an order, and wait for what comes of it, `grace` s longer than usual."""
        ticket, patience = next(self._tickets), _PATIENCE.get(verb, 3.0) + grace
        self._answers[ticket] = None
        if self.send(Order(ticket, verb, name, values)):
            self.wait(lambda: self._answers[ticket], patience)
        with self.changed:
            answer = self._answers.pop(ticket)
        return answer or Answer(ticket, f"the robot did not answer in {patience:g} s")

    def wait(self, condition: Callable[[], object], timeout: float) -> bool:
        """Wait until `condition` holds, the servo ends or the time is up; say whether it holds."""
        with self.changed:
            self.changed.wait_for(lambda: condition() or not self.alive, timeout)
            return bool(condition())

    def close(self) -> None:
        """Have the servo brake along its path and end."""
        self.helper.close(_LONGEST_SHUTDOWN)
