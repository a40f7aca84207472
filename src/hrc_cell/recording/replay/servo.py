"""Replays the servo: its lease, its gate, trajectories, and the Cartesian and force laws."""

import base64
import math

import numpy as np

from hrc_cell.drivers.base import Reading
from hrc_cell.errors import InputError
from hrc_cell.recording.replay.cells import Cells
from hrc_cell.recording.replay.core import Core, Event, MissingInputError, Row
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo import link
from hrc_cell.servo.core import ServoCore
from hrc_cell.servo.loop import Scribe
from hrc_cell.servo.requests import Request, Start
from hrc_cell.servo.setup import servo_setup

_NOW, _SLOT, _DUE, _DONE, _LATCHED = (
    link.SCALARS.index(name) for name in ("now", "slot", "due", "done", "latched")
)
_MOST_TRAJECTORIES = 16
"""That wait for their start."""

_Inputs = tuple[Row, Reading | None, list[Request]]


class ServoReplay(Core):
    """Of a trajectory that began before the bag, each state brings the next stretch."""

    name, marker = "servo", "lease_left"
    exact = ("latched", "latch_count", "goal", "waiting_for")
    reports = (
        "Latched",
        "GoalEnded",
        "Progress",
        "Zeroed",
        "Held",
        "Refused",
        "Trouble",
        "Coupling",
    )
    _core: ServoCore
    _scribe: Scribe

    def __init__(self, cells: Cells) -> None:
        super().__init__(cells)
        self._setup = setup = servo_setup(cells.cell, "/")
        joints, at = len(setup.config.limits.names), len(link.SCALARS)
        self._position, self._velocity, self._command = (
            slice(at + k * joints, at + (k + 1) * joints) for k in range(3)
        )
        signals = [i for i, c in enumerate(setup.columns) if c.startswith(("signal_", "torque/"))]
        self._signals = slice(signals[0], signals[-1] + 1) if signals else slice(0)
        self._paces = [i for i, column in enumerate(setup.columns) if column.startswith("pace/")]
        self._whole: dict[int, bytes] = {}
        self._known: dict[int, tuple[float, float]] = {}
        """By goal: from when to when its trajectory is known, unless all of it is."""
        self._fault = ""
        self._last_command: Row = []

    def note(self, event: Event) -> None:
        """Keep a trajectory."""
        if event["kind"] == "Trajectory":
            self._whole[event["goal"]] = base64.b64decode(event["float64_base64"])
            if len(self._whole) > _MOST_TRAJECTORIES:
                del self._whole[next(iter(self._whole))]

    def restart(self) -> None:
        """A new servo numbers its goals from 1 again."""
        self._whole.clear()

    def restore(self, event: Event) -> None:
        """Into a new core."""
        if list(self.columns) != self._setup.columns:
            raise InputError(
                "the servo's log is of another robot, arm or source of force than the cell has. "
                "Give the cell that was running with --cell."
            )
        state, self._known = event["state"], {}
        joints = {goal: len(indices) for goal, indices, *_ in state["movers"]["paths"]}
        trajectories = {
            goal: Trajectory.from_buffer(self._whole[goal], joints[goal])
            if goal in self._whole
            else self._stretch(goal, duration, text, joints[goal])
            for goal, duration, text in event["ahead"]
        }
        self._core = ServoCore(self._setup.config, state["servo_id"])
        self._core.restore(state, trajectories)
        self._scribe = Scribe(self._setup, self._core)
        self._scribe.trouble = self._core.trouble
        self._scribe.fault = self._fault = event["fault"]
        self._last_command = []

    def glance(self, event: Event) -> None:
        """Take the next stretch of a trajectory."""
        for goal, duration, text in event["ahead"]:
            if goal in self._known and (path := self._core.movers.paths.get(goal)):
                path.follower.trajectory = self._stretch(goal, duration, text, len(path.joints))

    def inputs(self, row: Row, events: list[Event]) -> _Inputs:
        """The row, the reading and the requests."""
        for goal, (begin, end) in self._known.items():
            path = self._core.movers.paths.get(goal)
            if path and not begin <= path.follower.time < end - self._setup.config.period:
                raise MissingInputError("a trajectory began before the bag", lead_in=True)
        requests: list[Request] = []
        for event in events:
            if event["kind"] == "RobotFault":
                self._fault = event["fault"]
            elif event["kind"] not in (*self.reports, "State"):
                requests.append(self._request(event))
        if row[_SLOT] < 0:
            return row, None, requests
        signals = row[self._signals]
        felt = ((), signals) if self._setup.source == "flange_sensor" else (signals, ())
        joints = row[self._position], row[self._velocity]
        return row, Reading(int(row[_SLOT]), row[_DUE], *joints, self._fault, *felt), requests

    def step(self, inputs: _Inputs) -> tuple[Row, list[Event]]:
        """As the servo process does."""
        row, reading, requests = inputs
        if requests and any(isinstance(request, Start) for request in requests):
            self._round_as_recorded()
        self._last_command = row[self._command]
        events = self._core.step(row[_NOW], reading, requests)
        return self._scribe.row(row[_NOW], row[_DONE], reading), self._scribe.events(
            reading, events
        )

    def decision(self, row: Row) -> str:
        """Latched, moving or standing."""
        if row[_LATCHED]:
            return "latched"
        return "moving" if any(row[at] for at in self._paces) else "standing"

    def _round_as_recorded(self) -> None:
        """A trajectory must begin exactly at the command, whose last bits vary with the CPU."""
        gate, last = self._core.gate, self._last_command
        if last and np.allclose(gate.position, last, self.tolerance, self.tolerance):
            gate.position = last

    def _request(self, event: Event) -> Request:
        fields = {key: value for key, value in event.items() if key not in ("step", "kind")}
        if event["kind"] == "Start":
            if (whole := self._whole.get(event["goal"])) is None:
                raise MissingInputError(f"the trajectory of goal {event['goal']} is not in the bag")
            fields["trajectory"] = Trajectory.from_buffer(whole, len(event["joints"]))
        request: Request = link.REQUESTS[event["kind"]](**fields)
        return request

    def _stretch(self, goal: int, duration: float, text: str, joints: int) -> Trajectory:
        """A trajectory of the whole duration, which is NaN beyond what is known."""
        part = Trajectory.from_buffer(base64.b64decode(text), joints)
        is_last = part.duration == duration
        self._known[goal] = (float(part.knots[0]), math.inf if is_last else part.duration)
        if is_last:
            return part
        unknown = np.full_like(part.coefficients[:1], np.nan)
        return Trajectory(np.append(part.knots, duration), np.vstack([part.coefficients, unknown]))
