"""The servo process: read, step the core, write. It imports no ROS and is paced by the robot."""

import math
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from hrc_cell import processes
from hrc_cell.drivers.base import Driver, Reading
from hrc_cell.servo import link
from hrc_cell.servo.config import ServoConfig
from hrc_cell.servo.core import ServoCore
from hrc_cell.servo.plug import Plug
from hrc_cell.servo.requests import Event, Halt, Request
from hrc_cell.servo.wishes import claims

_STATE_PERIOD = 1.0
_SETTLING_TIME = 0.15
"""s: after the last motion, how long a lagging arm is given to arrive before the servo lets go."""


@dataclass(frozen=True)
class ServoSetup:
    """What the controller node hands to a new servo process."""

    config: ServoConfig
    servo_id: int
    make_driver: Callable[[], Driver]
    chains: dict[str, list[int]]
    """The indices of each arm's joints."""
    source: str = ""
    torque_control: bool = False

    @property
    def columns(self) -> list[str]:
        """The names of the numbers in one row of the log."""
        names = self.config.limits.names
        return link.columns(names, list(self.chains), self.source, torques=self.torque_control)


class Scribe:
    """Puts a step into the log's terms, for the servo and for a replay of it."""

    def __init__(self, setup: ServoSetup, core: ServoCore) -> None:
        self.fault = self.trouble = ""
        """As last logged."""
        self._core = core
        self._first_joints = [joints[0] for joints in setup.chains.values()]
        unknown = [math.nan] * len(setup.config.limits.names)
        self._silence = Reading(-1, math.nan, unknown, unknown)
        self._by_flange = setup.source == "flange_sensor"
        self._signals = 0
        if setup.source:
            self._signals = 6 * len(setup.chains) if self._by_flange else len(unknown)
        self._no_torque = unknown if setup.torque_control else []

    def row(self, now: float, done: float, reading: Reading | None) -> list[float]:
        """The columns of the step that has just run."""
        core, seen = self._core, reading or self._silence
        row = [core.cycle, now, core.config.period, seen.slot, seen.stamp, done]
        row += [core.latched, core.latch_count, core.bounds.speed_scale, core.lease.remaining(now)]
        row += [*seen.position, *seen.velocity, *core.gate.position, *core.gate.velocity]
        row += self._goals_and_forces()
        signals = seen.flange if self._by_flange else seen.torque
        row += signals if len(signals) == self._signals else [math.nan] * self._signals
        row += core.gate.torque or self._no_torque
        return row

    def events(
        self, reading: Reading | None, items: Sequence[Request | Event]
    ) -> list[dict[str, Any]]:
        """That step's requests and events, and what is new of the robot's fault and the trouble."""
        core, fault = self._core, reading.fault if reading else ""
        events = [link.describe(core.cycle, item) for item in items]
        if fault != self.fault:
            self.fault = fault
            events.append({"step": core.cycle, "kind": "RobotFault", "fault": fault})
        if core.trouble != self.trouble:
            self.trouble = core.trouble
            events.append({"step": core.cycle, "kind": "Trouble", "trouble": core.trouble})
        return events

    def state(self) -> dict[str, Any]:
        """With the next stretch of each trajectory, which may have begun before a recording."""
        core, paths = self._core, self._core.movers.paths
        ahead = [
            [
                goal,
                path.follower.trajectory.duration,
                link.stretch(
                    path.follower.trajectory, path.follower.time, 1.1 * _STATE_PERIOD, len(paths)
                ),
            ]
            for goal, path in paths.items()
        ]
        state = {"state": core.state(), "fault": self.fault, "ahead": ahead}
        return {"step": core.cycle, "kind": "State", **state}

    def _goals_and_forces(self) -> list[float]:
        movers = self._core.movers
        goals: list[float] = []
        forces: list[float] = []
        for chain, joint in enumerate(self._first_joints):
            goal = movers.holder(joint)
            if motion := movers.motions.get(goal):
                goals += goal, motion.pilot.progress, motion.pace, -1
            elif path := movers.paths.get(goal):
                station = movers.waiting_for(goal, self._core.bounds)
                goals += goal, path.follower.time, path.follower.pace, station
            else:
                goals += 0, 0, 0, -1
            if self._signals and (sensing := movers.arms[chain].sensing):
                forces += [math.nan] * 12 if sensing.fault else sensing.values[:2].ravel().tolist()
                forces += sensing.confidence, *(motion.contact if motion else (0, 0))
        return goals + forces


class ServoLoop:
    """Everything in a cycle but the waiting."""

    def __init__(self, setup: ServoSetup, connection: socket.socket) -> None:
        self.core = ServoCore(setup.config, setup.servo_id)
        self.link = link.ServoEnd(connection, len(setup.columns))
        self.plug = Plug(setup.make_driver(), self.core, time.monotonic)
        self._scribe = Scribe(setup, self.core)
        self._batch_steps = setup.config.batch_steps
        self._state_steps = round(_STATE_PERIOD / setup.config.period)

    def cycle(self, reading: Reading | None, *, ending: bool) -> None:
        """Answer one reading, then log the step."""
        core, now = self.core, time.monotonic()
        requests = self.plug.news() + self.link.receive()
        if ending or self.link.closed:
            requests.append(Halt("the controller is shutting down"))
        events = core.step(now, reading, requests)
        self.plug.write()
        self._log(now, time.monotonic(), reading, [*requests, *events])
        core.prepare()

    def _log(
        self, now: float, done: float, reading: Reading | None, items: list[Request | Event]
    ) -> None:
        scribe, cycle = self._scribe, self.core.cycle
        events = scribe.events(reading, items)
        # A state shares lists with the core, so it must be sent before the next step.
        if with_state := cycle % self._state_steps == 0:
            events.append(scribe.state())
        last = with_state or cycle % self._batch_steps == 0 or reading is None
        if last and self.core.movers.reservation:
            events.append({"kind": "Claims", "fields": claims(self.core.movers)})
        self.link.log(scribe.row(now, done, reading), events)
        if last:
            self.link.flush()


def run(setup: ServoSetup, connection: socket.socket) -> None:
    """Serve until a signal comes or the node hangs up; then brake along the path and let go."""
    stop = processes.StopSignal()
    loop = ServoLoop(setup, connection)
    driver = loop.plug.driver
    processes.stop_collecting_garbage()
    processes.stay_in_memory()
    processes.go_realtime(processes.SERVO_PRIORITY)
    at_rest = 0.0
    try:
        while at_rest < _SETTLING_TIME:
            reading = loop.plug.read(setup.config.longest_gap)
            loop.cycle(reading, ending=stop.received)
            if stop.received or loop.link.closed:
                if reading is None:
                    break
                at_rest = 0.0 if loop.core.gate.moving else at_rest + setup.config.period
    finally:
        driver.stop()
        driver.close()


if __name__ == "__main__":
    processes.serve_parent(run)
