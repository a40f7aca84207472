"""A teleoperation in lock step: the teleop node's core, the cell's servos, and a simulated hand."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.cell.teleop import ROLES, Teleop, with_stations
from hrc_cell.errors import HrcError, InputError
from hrc_cell.robot.frames import Array
from hrc_cell.servo.requests import Begin, Cancel, Coupling, Target
from hrc_cell.sim.hand import STIFFNESS, Hand
from hrc_cell.sim.offline import OfflineCell
from hrc_cell.sim.operator import Gesture, between
from hrc_cell.teleop.bridge import Bridge
from hrc_cell.teleop.devices import DevicePort
from hrc_cell.teleop.dials import Panel
from hrc_cell.teleop.ends import ENGAGED, ENGAGING
from hrc_cell.teleop.inputs import Inputs
from hrc_cell.teleop.specs import spec_of
from hrc_cell.teleop.words import PERIOD, Figures, Flaws, Order, Port, Report

_FIRST_GOAL = 1000


class OfflineArm:
    """A `Port`, which also does the controller's part."""

    def __init__(self, offline: OfflineCell, settings: Teleop, role: str) -> None:
        name = settings.side(role).arm
        self.robot = robot = offline.robot(name)
        self.chain = robot.cell.limbs.index(robot.cell.limb(name))
        self.tool, self.tcp = robot.physics.tools[self.chain], tcp_frame(name)
        self._spec = spec_of(settings, role, robot.translator(name), robot.cell.robot.home)
        self._goals = itertools.count(_FIRST_GOAL * (1 + self.chain))
        self._goal = self._session = self._seen = 0
        self._report = Report()

    def obstacle(self, _now: float) -> str:
        """Why it cannot begin a session."""
        servo = self.robot.servo
        if servo.latched:
            return f"the arm is stopped ({servo.reason})"
        if servo.movers.holder(servo.movers.arms[self.chain].setup.joints[0]):
            return "the arm has a goal"
        guided = bool(self._spec.teleop and self._spec.teleop["guided"])
        held_back = guided != servo.guiding or not servo.bounds.speed_scale
        return "the interlock holds the arm" if held_back else ""

    def report(self, _now: float) -> Report:
        """The same object, until there is a newer one."""
        events, self._seen = self.robot.events[self._seen :], len(self.robot.events)
        for event in events:
            if isinstance(event, Coupling) and event.goal == self._goal:
                self._report = Report(self._session, *event[1:-1], Figures(*event.figures))
        if reason := self.robot.ended.get(self._goal):
            self._report = self._report._replace(session=self._session, reason=reason, packet=())
        return self._report

    def order(self, _now: float, order: Order) -> None:
        """Pass it on."""
        robot = self.robot
        if order.session != self._session:
            robot.send(Cancel(self._goal))
            self._session, self._goal = order.session, next(self._goals)
            if order.session:
                robot.send(Begin(self._goal, robot.servo.latch_count, self.chain, self._spec))
        elif order.session:
            robot.send(Target(self._goal, "teleop", order.numbers))


class Trace(NamedTuple):
    """A row for each `PERIOD`. All is the simulator's ground truth, but a device's position."""

    time: Array
    hand: Array
    """The force on a leading arm."""
    leader: Array
    follower: Array
    force: Array
    """Between the follower and what it touches."""


class TeleopRig:
    """Reset, zeroed, and with the dead-man switch held."""

    def __init__(self, cell: Cell, flaws: Flaws | None = None, grip: float = STIFFNESS) -> None:
        if (settings := with_stations(cell.settings)) is None or settings.leader is None:
            raise InputError("the cell file has no 'teleop.leader'.")
        self.settings, self.offline = settings, OfflineCell(cell)
        self.offline.reset()
        names = {role: side.arm for role in ROLES if (side := getattr(settings, role))}
        self.arms = {r: OfflineArm(self.offline, settings, r) for r, n in names.items() if n}
        for name in filter(None, names.values()):
            if cell.view(name).wrench_source and (refusal := self.offline.zero(name)):
                raise HrcError(f"the wrench cannot be zeroed: {refusal}")
        self.inputs = Inputs(settings)
        self.panel = Panel(settings.haptics) if settings.haptics else None
        ports: dict[str, Port] = dict(self.arms)
        self.device = self.hand = None
        if arm := self.arms.get("leader"):
            self.hand = Hand(arm.robot.physics, arm.tcp, arm.chain, grip)
        else:
            ports["leader"] = self.device = DevicePort(settings, self.inputs)
        nonce = itertools.count(1 + 1000 * cell.settings.sim.seed).__next__
        self.bridge = Bridge(settings, ports, nonce, flaws or Flaws(), simulated=True)
        assert self.bridge.leader is not None  # noqa: S101
        self.leader = self.bridge.leader
        self.held, self.clutch, self.offset = True, False, np.zeros(6)
        self.hung = False
        """Whether the teleop node does not run."""
        self.work: Callable[[float], None] = lambda _: None
        """Is given the time before each of a device's steps, to feed `inputs`."""
        self.now = self.offline.time
        self._rows: list[list[float]] = []
        self.peak = 0.0
        """The follower's greatest force, over all steps of the physics."""
        if follower := self.arms.get("follower"):
            follower.robot.physics.controller.loads.append(self._note_peak)

    @property
    def trace(self) -> Trace:
        """So far."""
        rows = np.array(self._rows).reshape(-1, 11)
        return Trace(rows[:, 0], rows[:, 1:4], rows[:, 4:7], rows[:, 7:10], rows[:, 10])

    def run(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """For that long, or until the condition holds; say whether it does."""
        for _ in range(round(seconds / PERIOD)):
            if until():
                break
            self._tick()
        return bool(until())

    def engage(self) -> str:
        """Wait until that is possible, ask once, and wait for it. Returns why it has failed."""
        self.run(3.0, lambda: not self.leader.obstacle(self.now))
        if refusal := self.leader.engage(self.now):
            return refusal
        self.run(12.0, lambda: self.leader.state != ENGAGING)
        return "" if self.leader.state == ENGAGED else self.leader.reason

    def perform(self, gestures: Sequence[Gesture]) -> None:
        """Move the hand, unless the session ends."""
        for gesture in gestures:
            start, self.clutch = self.offset.tolist(), gesture.clutch
            for tick in range(round(gesture.seconds / PERIOD) if self.leader.session else 0):
                self.offset = between(start, gesture, (tick + 1) * PERIOD)
                self._tick()
        self.clutch = False

    def _note_peak(self, _dt: float) -> None:
        self.peak = max(self.peak, self.arms["follower"].tool.normal_force)

    def _tick(self) -> None:
        offline, inputs, device = self.offline, self.inputs, self.device
        switches = offline.cell.settings.safety.enabling_switches
        if self.settings.deadman_source == "enabling_switch":
            offline.devices.force({switches[0].name: self.held})
        if self.hand:
            self.hand.reach(self.offset)
        steps = round(PERIOD / device.dt) if device else 1
        for _ in range(steps):
            self.now += PERIOD / steps
            offline.run(self.now - offline.time)
            self.work(self.now)
            if device and not self.hung:
                device.advance(self.now)
        inputs.take(self.now, "enabling_switch", offline.interlock.decision.state == "hand_guiding")
        inputs.take(self.now, "topic", self.held)
        inputs.take(self.now, "clutch", self.clutch)
        if self.panel:
            closed = offline.interlock.station_names(offline.interlock.decision.closed_stations)
            self.leader.dials = self.panel.dials(self.now, closed)
        if not self.hung:
            self.bridge.step(self.now, inputs.grip(self.now))
            if inputs.engage_pressed():
                self.leader.engage(self.now)
        leader, follower = self.arms.get("leader"), self.arms.get("follower")
        row = [self.now, *(leader.tool.push[:3] if leader else np.zeros(3))]
        row += [*(leader.tool.position if leader else self.leader.report.figures.position)]
        row += [*follower.tool.position, follower.tool.normal_force] if follower else [0.0] * 4
        self._rows.append(row)
