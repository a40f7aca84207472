"""The client's link to a cell simulated in this process. It does what the nodes would."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from hrc_cell.cell.arms import TRAJECTORY_MODES
from hrc_cell.cell.parts import HeldPart
from hrc_cell.control.requests import Mode, Task
from hrc_cell.drivers import sim
from hrc_cell.drivers.base import Order
from hrc_cell.drivers.grippers import Grip, grip, holds_part
from hrc_cell.errors import HrcError, InputError, NoPathError, RefusedError, TaskError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Waypoints
from hrc_cell.scripting.link import Tell, WireOrder
from hrc_cell.scripting.offline_base import Observer
from hrc_cell.scripting.terms import Status, WireResult
from hrc_cell.servo import requests as asked
from hrc_cell.servo.room.rules import hold_request
from hrc_cell.servo.tolerances import GOAL_TOLERANCE, SETTLING_TIME
from hrc_cell.sim.sensors import Sensors, camera_matrix
from hrc_cell.sim.world import build_world

_FEEDBACK_PERIOD, _LONGEST_STOP, _TIME_TO_STEADY = 0.1, 10.0, 0.2


class OfflineLink(Observer):
    """Everything passes the same gate and interlock as in a live cell."""

    def __init__(self, cell: str, robot: str, seed: int) -> None:
        super().__init__(cell, robot, seed)
        self._goals: dict[str, tuple[int, str, Mode | None]] = {}
        """By arm: its last goal's number and source, and its mode if it is one."""
        self._by_default = dict.fromkeys((v.arm.name for v in self.cell.views), "joint_trajectory")
        self._wiring = {view.arm.name: sim.Loopback() for view in self.cell.views}
        self._tickets = itertools.count(1)

    def status(self, arm: str) -> Status:
        """As the controller would publish it."""
        self.clock.tick()
        robot, (goal, _, mode) = self.offline.robot(arm), self._goals.get(arm, (0, "", None))
        movers, usual = robot.servo.movers, self._by_default[robot.cell.arm.name]
        if robot.servo.latched:
            return Status("latched", usual, robot.servo.reason)
        if motion := movers.motions.get(goal):
            name, reason = mode.mode if mode else "hybrid", motion.note or robot.reason
            return Status("moving" if motion.pace else "paused", name, reason)
        if goal not in movers.paths:
            return Status("idle", usual, robot.ended.get(goal, ""))
        reason = robot.reason
        if not reason and (station := movers.waiting_for(goal, robot.servo.bounds)) >= 0:
            reason = (
                f"its path enters {self.cell.settings.stations[station].name}, which is occupied"
            )
        return Status("moving" if movers.paths[goal].follower.pace else "paused", usual, reason)

    def holder(self, arm: str) -> str:
        """The source of its goal, if that has not ended."""
        goal, source, _ = self._goals.get(arm, (0, "", None))
        return "" if goal in self.offline.robot(arm).ended else source

    def follow(self, arm: str, waypoints: Waypoints) -> None:
        """To the end, through any pause."""
        robot, names = self.offline.robot(arm), self.cell.view(arm).limb(arm).joints
        self._play(arm, "follow_joint_trajectory", partial(robot.start, waypoints, names))
        joints = robot.cell.indices(names)

        def off() -> float:
            errors = np.subtract(robot.servo.gate.position, robot.reading.position)
            return float(np.abs(errors[joints]).max())

        if not self.clock.wait(lambda: off() <= GOAL_TOLERANCE, SETTLING_TIME):
            raise self.failure(f"goal tolerance: a joint is {off():.4f} rad from its command")

    def run(self, arm: str, name: str, task: Task, tell: Tell) -> None:
        """Likewise."""
        robot = self.offline.robot(arm)

        def feed_back(goal: int) -> None:
            if motion := robot.servo.movers.motions.get(goal):
                tell(motion.news[0], min(motion.pilot.progress, 1.0), motion.contact[1])

        self._play(arm, name, partial(robot.begin, task, arm), feed_back)

    def play_wire(self, order: WireOrder) -> WireResult:
        """With the steps of the `wire_loop` node."""
        try:
            return self._play_wire(order)
        except RefusedError as error:
            raise NoPathError(str(error)) from None

    def set_mode(self, arm: str, mode: Mode) -> None:
        """Returns once it runs."""
        robot, (goal, _, old) = self.offline.robot(arm), self._goals.get(arm, (0, "", None))
        robot.translator(arm).check_mode(mode.mode)
        if mode.mode in TRAJECTORY_MODES:
            self._cancel(arm)
            if robot.cell.robot.torque_control:
                self.clock.wait(lambda: not robot.servo.gate.moving, _LONGEST_STOP, firm=True)
            robot.send(asked.UseTorque(mode.mode == "model_based"))
            self._by_default[robot.cell.arm.name] = mode.mode
            return
        spec = robot.translator(arm).spec(mode, np.array(robot.servo.gate.position))
        running = robot.servo.movers.motions.get(goal)
        if running and not running.dropped and old and old.layout == mode.layout:
            robot.send(asked.Retune(goal, spec))
            return
        self._cancel(arm)
        self._goals[arm] = goal, *_ = robot.begin(mode, arm), f"{arm}/set_mode", mode
        self._deliver(arm)
        if goal in robot.ended:
            raise self.failure(robot.ended[goal])

    def target(self, arm: str, kind: str, frame: str, values: Array) -> None:
        """Raises if the mode has ended."""
        robot, (goal, *_) = self.offline.robot(arm), self._goals.get(arm, (0, "", None))
        if goal in robot.ended:
            raise self.failure(f"the mode has ended: {robot.ended[goal]}")
        robot.stream(goal, kind, frame, values, arm)

    def zero(self, arm: str) -> str:
        """Returns the refusal, if there is one."""
        events = self._deliver(arm, asked.Zero(chain := self._chain(arm)))
        return next(e.refusal for e in events if isinstance(e, asked.Zeroed) and e.chain == chain)

    def grip(self, arm: str, gap: float, force: float) -> Grip:
        """Until the gripper is at rest."""
        gripper = self.gripper(arm)

        def pause(seconds: float) -> None:
            self.clock.wait(lambda: False, seconds)

        try:
            return grip(gripper, arm, gap, force, partial(self._ask, arm), pause)
        except HrcError as error:
            raise self.failure(f"gripper: {error}") from None

    def holds(self, arm: str) -> bool:
        """What the gripper's sensor says now."""
        return bool(holds_part(self.gripper(arm), arm, partial(self._ask, arm)))

    def signal(self, arm: str, name: str, value: bool | None) -> bool:
        """Read a signal, or set an output."""
        if value is None:
            return bool(self._ask(arm, "get", name, [])[0])
        try:
            self._ask(arm, "set", name, [float(value)])
        except TaskError as error:
            raise self.failure(str(error)) from None
        return value

    def declare(self, arm: str, part: HeldPart | None, may_touch: Sequence[str]) -> None:
        """Tell the gate."""
        chain = self._chain(arm)
        for event in self._deliver(arm, hold_request(self.cell.view(arm), arm, part, may_touch)):
            if isinstance(event, asked.Held) and event.chain == chain and event.refusal:
                raise self.failure(event.refusal)

    def _deliver(self, arm: str, *requests: asked.Request) -> list[asked.Event]:
        """Until the servo has seen them. Returns its events since."""
        robot = self.offline.robot(arm)
        seen, cycle = len(robot.events), robot.servo.cycle
        for request in requests:
            robot.send(request)
        self.clock.wait(lambda: robot.servo.cycle > cycle, math.inf, firm=True)
        return robot.events[seen:]

    def _ask(self, arm: str, verb: str, name: str, values: Sequence[float]) -> Sequence[float]:
        robot, order = self.cell.view(arm).arm.name, Order(next(self._tickets), verb, name, values)
        for event in self._deliver(arm, order):
            if isinstance(event, asked.Refused) and event.ticket == order.ticket:
                raise TaskError(event.error)
        if verb == "get" and (robot, name) in self.inputs:
            return [self.inputs[robot, name]]
        looped = self._wiring[robot].order(order)
        return self.offline.robot(arm).physics.wiring.order(verb, name, values) or looped

    def _cancel(self, arm: str) -> None:
        if self.holder(arm):
            self.offline.robot(arm).send(asked.Cancel(self._goals[arm][0]))
            self.clock.wait(lambda: not self.holder(arm), _LONGEST_STOP, firm=True)

    def _play(
        self,
        arm: str,
        source: str,
        begin: Callable[[], int],
        feed_back: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._cancel(arm)
        ended = self.offline.robot(arm).ended
        try:
            self._goals[arm] = goal, *_ = begin(), f"{arm}/{source}", None
            while not self.clock.wait(lambda: goal in ended, _FEEDBACK_PERIOD):
                feed_back(goal)
        except BaseException:
            self._cancel(arm)
            raise
        if ended[goal]:
            raise self.failure(ended[goal])

    def _play_wire(self, order: WireOrder) -> WireResult:
        from hrc_cell.wire import decode_photo
        from hrc_cell.wire.arm_motion import ArmMotion

        view = next(view for view in self.cell.views if view.limb_with("ring"))
        motion, robot = ArmMotion(view), self.offline.robots[view.index]
        arm, camera = motion.limb.name, motion.limb.tool and motion.limb.tool.camera
        motion.refuse_if_on_wire(np.array(robot.reading.position))
        if order.photo:
            photo, scale = decode_photo(order.photo, "the photo"), order.mm_per_px / 1e3
        elif camera:
            matrix, size = camera_matrix(camera), (camera.width, camera.height)
            self.follow(arm, motion.to_photo(np.array(robot.reading.position), matrix, size)[1])
            self.clock.wait(lambda: False, _TIME_TO_STEADY)
            eye = Sensors(build_world(view), view.settings.sim.seed)
            eye.pose(robot.physics.controller.data.qpos, {})
            q, image = np.array(robot.reading.position), eye.photograph(camera)
            photo, scale = motion.rectify(q, image, matrix, np.zeros(5))
        else:
            raise InputError("The ring's tool has no camera. Give it one, or send a photo.")
        plan = motion.plan(photo, scale, seed=order.seed, ends_at_border=order.ends_at_border)
        poses = motion.ring_poses(plan.poses)
        moves = motion.along(np.array(robot.reading.position), plan.times, poses)
        for move in [] if order.preview_only else moves:
            self.require_no_stop()
            self.follow(arm, move.waypoints)
        return WireResult(plan.min_clearance, max(float(m.waypoints.times[-1]) for m in moves[1:]))
