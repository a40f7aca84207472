"""One robot of a cell in lock step: its physics, its servo's core, and what it is sent."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.control.requests import Mode, Task
from hrc_cell.control.translate import Translator
from hrc_cell.drivers import sim_protocol
from hrc_cell.drivers.base import Reading
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Waypoints, interpolate
from hrc_cell.safety.protocol import Heartbeat
from hrc_cell.servo.core import ServoCore
from hrc_cell.servo.departure import Departures
from hrc_cell.servo.requests import Begin, Event, GoalEnded, Request, Start, Target
from hrc_cell.servo.setup import servo_config
from hrc_cell.servo.wishes import claims
from hrc_cell.sim.physics import Physics, World


class OfflineRobot:
    """An `OfflineCell` steps it."""

    def __init__(self, cell: Cell, world: World) -> None:
        self.cell, self.physics = cell, Physics(world)
        self.servo = ServoCore(servo_config(cell), servo_id=1 + cell.index)
        self.ended: dict[int, str] = {}
        """Goals that have ended, and why; the reason is empty for one that ran to its end."""
        self.events: list[Event] = []
        self.reading = Reading(0, 0.0, (), ())
        self.tamper: Callable[[Reading], Reading] = lambda reading: reading
        """What befalls each reading on its way to the servo."""
        self.frozen = False
        """Whether its servo does not run."""
        self.stopped_itself = False
        """Whether the robot is in a protective stop, and takes no command."""
        self.reason = ""
        """Why the interlock holds it back, as of its last permit."""
        self._translators: dict[str, Translator] = {}
        self._departures = Departures(self.servo.config)
        self._goals = itertools.count(1)
        self._requests: list[Request] = []

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self.physics.time

    def cycle(self) -> None:
        """The servo's part of one cycle."""
        robot, servo = self.physics.controller, self.servo
        fault, felt = sim_protocol.FAULTS[robot.fault], self.physics.feel()
        self.reading = reading = self.tamper(
            Reading(servo.cycle + 1, self.time, *robot.measure(), fault, *felt)
        )
        requests, self._requests = self._requests, []
        for event in servo.step(self.time, reading, requests):
            self.events.append(event)
            if isinstance(event, GoalEnded):
                self.ended[event.goal] = event.reason
        if self.stopped_itself:
            robot.stop(sim_protocol.COLLISION)
        else:
            robot.command(servo.gate.position, servo.gate.torque)
        servo.prepare()

    def heartbeat(self) -> Heartbeat:
        """Of the last cycle."""
        servo = self.servo
        state = servo.latch_count, servo.latched, servo.gate.moving, self.reading.position
        beat = Heartbeat(self.cell.arm.name, servo.servo_id, servo.cycle, *state)
        return beat._replace(reason=servo.reason, trouble=servo.trouble, **claims(servo.movers))

    def is_due(self, period: float) -> bool:
        """Whether something with this period falls into the present cycle."""
        dt = self.cell.robot.period
        return math.floor(self.time / period + 1e-6) > math.floor((self.time - dt) / period + 1e-6)

    def start(self, waypoints: Waypoints, joints: Sequence[str] = ()) -> int:
        """Send a goal for these joints, or else for all. Returns its number.

        Raises `RefusedError` if it would break a limit or come too close to anything.
        """
        limits = self.cell.limits.select(joints or self.cell.robot.joints)
        indices, q = self.cell.indices(limits.names), np.array(self.servo.gate.position)
        trajectory, goal = interpolate(waypoints, q[indices], limits), next(self._goals)
        movers, departures = self.servo.movers, self._departures
        busy = [j for j in range(len(q)) if j not in indices and movers.holder(j)]
        for hold in self.servo.room.holds:
            departures.preview.hold(hold)
        bare = Start(goal, self.servo.latch_count, [], indices, trajectory)
        self.send(departures.request(bare, q, busy, by_torque=movers.may_use_torque))
        return goal

    def send(self, request: Request) -> None:
        """For the servo's next cycle."""
        self._requests.append(request)

    def translator(self, arm: str = "") -> Translator:
        """For that arm, or else the first."""
        limb = self.cell.limb(arm)
        if limb.name not in self._translators:
            self._translators[limb.name] = Translator(self.cell, limb)
        return self._translators[limb.name]

    def begin(self, request: Mode | Task, arm: str = "") -> int:
        """Start a Cartesian mode or a task on an arm that has no goal. Returns its number."""
        spec = self.translator(arm).spec(request, np.array(self.servo.gate.position))
        goal, chain = next(self._goals), self.cell.limbs.index(self.cell.limb(arm))
        self.send(Begin(goal, self.servo.latch_count, chain, spec))
        return goal

    def stream(self, goal: int, kind: str, frame: str, values: Array, arm: str = "") -> None:
        """Send one target: a "pose", a "twist" or a "wrench"."""
        q = np.array(self.servo.gate.position)
        self.send(Target(goal, kind, self.translator(arm).target(kind, frame, values, q)))
