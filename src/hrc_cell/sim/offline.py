"""A whole cell in lock step, with no ROS and no clock: the live cell's cores, as fast as they go.

Messages take as long as they do live: scans and signals arrive after their devices' latency, and a
heartbeat or a permit in the cycle after it was sent.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from hrc_cell.cell.load import Cell
from hrc_cell.cell.parts import HeldPart
from hrc_cell.errors import HrcError
from hrc_cell.safety.interlock import Input, Interlock, Reset, Scan
from hrc_cell.safety.machine import State
from hrc_cell.safety.permit_holder import PermitHolder
from hrc_cell.safety.protocol import Heartbeat, Permit
from hrc_cell.safety.signals import Levels
from hrc_cell.servo.requests import Held, Zero, Zeroed
from hrc_cell.servo.room.rules import hold_request
from hrc_cell.sim import devices
from hrc_cell.sim.loose.parts import TICK, LooseParts
from hrc_cell.sim.offline_robot import OfflineRobot
from hrc_cell.sim.physics import World
from hrc_cell.sim.scanner_mishaps import ScannerMishaps
from hrc_cell.sim.sensors import Sensors, sweep_of
from hrc_cell.sim.together import Together
from hrc_cell.sim.world import build_world

_HEARTBEAT_PERIOD = 0.02


class OfflineCell(OfflineRobot):
    """It is the robot whose view it is given, and `robot` finds the others.

    Each `step` is one cycle of this robot's controller, and as many of theirs as fall into it.
    People walk in this one's `physics`.
    """

    def __init__(
        self,
        cell: Cell,
        world: World | None = None,
        seed: int = 0,
        feeders: Sequence[PermitHolder] = (),
    ) -> None:
        """`seed` is added to the cell's, for the sensors' noise.

        The `feeders` get their permits, and whoever steps one gives its heartbeats to `tell`.
        Any other that the cell has is left out.
        """
        world = world or build_world(cell)
        super().__init__(cell, world)
        worlds = [world if view is cell else build_world(view, ()) for view in cell.views]
        self.robots = [
            self if view is cell else OfflineRobot(view, own)
            for view, own in zip(cell.views, worlds, strict=True)
        ]
        """In the order of `arms`."""
        self.together = Together(cell, worlds, world.people) if cell.others else None
        """The ground truth of how near the robots come to each other."""
        self.loose = LooseParts(cell) if cell.settings.sim.part_kinds else None
        self._parts_time = 0.0
        for robot in self.robots:
            robot.physics.find_parts = self.loose.placed if self.loose else list
        absent = dict.fromkeys(cell.settings.feeders.keys() - {one.name for one in feeders})
        guarded = replace(cell, settings=cell.settings.model_copy(update=absent))
        self.interlock, self._holders = Interlock(guarded, issuer=1), feeders
        self.devices = devices.Devices(cell.settings)
        self.scanner_mishaps = ScannerMishaps(cell.settings.safety.scanners)
        self.silenced: set[str] = set()
        """Scanners, "inputs", "permits", "ROBOT/permit" or "ROBOT/heartbeat" that are lost."""
        self.senses_people = True
        """False leaves the cell unguarded, to see that a judge notices."""
        self.seen = seen = self.together.world if self.together else world
        """The world that sensors look into."""
        self._sensors = Sensors(seen, cell.settings.sim.seed + seed)
        self._scans: dict[str, deque[Scan]] = {
            s.name: deque() for s in cell.settings.safety.scanners
        }

    def robot(self, name: str = "") -> OfflineRobot:
        """The robot of that name, or the one with an arm of that name, or the first."""
        return self.robots[self.cell.view(name).index]

    def step(self) -> None:
        """One cycle."""
        self._cycle(self)
        if self.loose and self.is_due(TICK):
            self._move_parts(self.loose)
        if self.together is None:
            return
        while (last := min(self.robots, key=lambda robot: robot.time)).time < self.time - 1e-9:
            self._cycle(last)
        for index, robot in enumerate(self.robots):
            self.together.place(index, robot.physics.controller.data.qpos)
        self.together.judge()

    def run(self, duration: float, until: Callable[[], object] = lambda: False) -> bool:
        """Step for that long, or until the condition holds; say whether it does."""
        end = self.time + duration
        while self.time < end - 1e-9 and not until():
            self.step()
        return bool(until())

    def tell(self, event: Input) -> None:
        """Give the interlock an input, and send the permits that the safety node would."""
        before, now = self.interlock.decision, min(robot.time for robot in self.robots)
        changed = self.interlock.step(now, event) != before

        def permit_for(name: str) -> Permit | None:
            due = changed or (isinstance(event, Heartbeat) and event.arm == name)
            lost = self.silenced & {"permits", f"{name}/permit"}
            return self.interlock.permit(name) if due and not lost else None

        for robot in self.robots:
            if permit := permit_for(robot.cell.arm.name):
                robot.reason = permit.reason
                robot.send(permit)
        for holder in self._holders:
            if permit := permit_for(holder.name):
                holder.take(permit)

    def reset(self, patience: float = 5.0) -> None:
        """Ask for a reset until it is granted. Raises if it is not within `patience` seconds."""
        end, robots = self.time + patience, self.robots
        while self.interlock.decision.state == State.LATCHED or any(
            r.servo.latched for r in robots
        ):
            if self.time > end:
                raise HrcError(f"no reset: {self.interlock.decision.reason}")
            self.tell(Reset())
            self.run(2 * _HEARTBEAT_PERIOD)

    def hold(self, part: HeldPart | None, may_touch: Sequence[str] = (), arm: str = "") -> None:
        """Declare what an arm at rest holds, and what tool and part may touch."""
        robot = self.robot(arm) if arm else self
        robot.send(hold_request(robot.cell, arm, part, may_touch))
        self.run(robot.cell.robot.period)
        if refusal := next(e for e in reversed(robot.events) if isinstance(e, Held)).refusal:
            raise HrcError(refusal)

    def zero(self, arm: str = "") -> str:
        """Let the arm settle, and zero its wrench. Returns the reason if that is refused."""
        robot = self.robot(arm) if arm else self
        self.run(0.7)
        robot.send(Zero(robot.cell.limbs.index(robot.cell.limb(arm))))
        self.run(robot.cell.robot.period)
        return next(event for event in reversed(robot.events) if isinstance(event, Zeroed)).refusal

    def _cycle(self, robot: OfflineRobot) -> None:
        if not robot.frozen:
            robot.cycle()
        if robot is self:
            self._sense()
        lost = robot.frozen or f"{robot.cell.arm.name}/heartbeat" in self.silenced
        if robot.is_due(_HEARTBEAT_PERIOD) and not lost:
            self.tell(robot.heartbeat())
        robot.physics.advance()

    def _move_parts(self, loose: LooseParts) -> None:
        all_of = [robot.physics for robot in self.robots]
        tools = {arm: state for physics in all_of for arm, state in physics.tool_states().items()}
        loose.advance(self.time - self._parts_time, tools)
        self._parts_time = self.time
        for physics in all_of:
            for arm in physics.wiring.feedback:
                physics.wiring.feedback[arm] = loose.feedback(arm, physics.time)

    def _sense(self) -> None:
        settings, people = self.cell.settings, self.physics.people if self.senses_people else {}
        if settings.safety.switches and self.is_due(devices.PERIOD):
            levels = self.devices.levels(self.time, people.values())
            if "inputs" not in self.silenced:
                self.tell(Levels(devices.SOURCE, 0.0, list(levels), list(levels.values())))
        for scanner in settings.safety.scanners:
            in_transit = self._scans[scanner.name]
            silent = scanner.name in self.silenced or self.scanner_mishaps.is_pulled(scanner)
            if self.is_due(scanner.period) and not silent:
                own = self.physics.controller.data.qpos
                self._sensors.pose(self.together.qpos if self.together else own, people)
                ranges = self._sensors.scan(scanner, settings.sim.scanner)
                ranges = self.scanner_mishaps.seen(scanner, ranges)
                sweep = sweep_of(scanner, settings.sim.scanner)
                in_transit.append(Scan(scanner.name, self.time, scanner.latency, sweep, ranges))
            if in_transit and in_transit[0].stamp + scanner.latency <= self.time + 1e-9:
                self.tell(in_transit.popleft())
