"""The servo's goals: which one holds which joints, and the command that they make together."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hrc_cell.cell.jog import TOP_SPEED
from hrc_cell.control.follower import PathFollower
from hrc_cell.control.spec import RESTING_SPEED, TASKS, Spec
from hrc_cell.drivers.base import Reading
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo import requests as asked
from hrc_cell.servo.gate import Bounds, Gate
from hrc_cell.servo.jogging import Jogging
from hrc_cell.servo.pacing import Goal, Pacer
from hrc_cell.servo.reservation import Reservation, Restraint
from hrc_cell.servo.restraint import PermitRestraint, RoomRestraint

if TYPE_CHECKING:
    from hrc_cell.control.torque import ComputedTorque
    from hrc_cell.robot.envelope import Envelope
    from hrc_cell.safety.zones import Zones
    from hrc_cell.servo.arms import ServoArm
    from hrc_cell.servo.config import ServoConfig
    from hrc_cell.servo.motion import Motion
    from hrc_cell.servo.room.room import Room


class Movers:
    """Trajectories are in `paths`, and Cartesian modes and tasks in `motions`, both by number."""

    def __init__(
        self,
        config: "ServoConfig",
        gate: Gate,
        room: "Room",
        geometry: tuple["Envelope | None", "Zones | None"],
        report: Callable[[asked.Event], None],
    ) -> None:
        self._config, self._gate, self._room, self._report = config, gate, room, report
        self._geometry = geometry[0] and (geometry[0], geometry[1])
        self._pacer = Pacer(config.limits, config.period, geometry[0])
        self._acceleration: list[float] = config.limits.acceleration.tolist()
        self.arms = _arms(config)
        self.paths: dict[int, Goal] = {}
        self.motions: dict[int, Motion | Jogging] = {}
        self._told: dict[int, list[str]] = {}
        self._granted = Bounds()
        """The last bounds that allowed motion: a stop keeps within them."""
        self._computed: ComputedTorque | None = None
        self._wants_torque = False
        self.robot_speed = 1.0
        """The share of its speed that the robot itself allows each goal."""
        self.reservation = gate.reservation = config.sharing and Reservation(
            config.sharing, config.limits, gate, config.period
        )

    @property
    def may_use_torque(self) -> bool:
        """Whether a goal may be followed by torque."""
        return self._wants_torque or any(m.spec.kind == "impedance" for m in self.motions.values())

    @property
    def busy(self) -> bool:
        """Whether there is any goal."""
        return bool(self.paths or self.motions)

    @property
    def gives_way(self) -> bool:
        """Whether the arm is meant to be away from its commanded position."""
        return any(motion.by_torque for motion in self.motions.values())

    @property
    def sensor_fault(self) -> str:
        """Why some arm has no wrench that should have one."""
        return max((arm.sensing.fault for arm in self.arms if arm.sensing), default="")

    def holder(self, joint: int) -> int:
        """The goal that holds a joint, or 0."""
        return next((number for number, goal in self._goals().items() if joint in goal.joints), 0)

    def waiting_for(self, goal: int, bounds: Bounds) -> int:
        """The index of the closed station that a trajectory stands in front of, or -1."""
        held = self.paths[goal]
        ahead = None if held.follower.pace else self._pacer.closed_ahead(held, bounds)
        return ahead[0] if ahead else -1

    def sense(self, reading: Reading, dt: float) -> str:
        """Update the wrenches. Returns the reason for a latch, if there is one."""
        reason = ""
        for arm in self.arms:
            busy = bool(self.holder(arm.setup.joints[0])) or self._gate.braking
            reason = arm.sense(reading, dt, busy=busy) or reason
        return reason

    def take(self, now: float, request: asked.Request) -> None:
        """Any request but a permit or a halt. The servo is not latched for a new goal."""
        if isinstance(request, asked.Start | asked.Begin | asked.Jog):
            if refusal := self._open(now, request):
                self._report(asked.GoalEnded(request.goal, refusal))
            else:
                self._room.set_out(self._gate.position)
        elif isinstance(request, asked.Hold):
            self._report(asked.Held(request.chain, self._hold(request)))
        elif isinstance(request, asked.UseTorque) and not self._gate.moving:
            self._wants_torque = request.on
        elif isinstance(request, asked.Zero):
            sensing = self.arms[request.chain].sensing
            self._report(asked.Zeroed(request.chain, sensing.zero() if sensing else "it has none"))
        elif isinstance(request, asked.Cancel) and (goal := self._goals().get(request.goal)):
            goal.dropped = goal.dropped or "cancelled"
        elif isinstance(request, asked.Retune):
            if (motion := self.motions.get(request.goal)) and not isinstance(motion, Jogging):
                motion.retune(Spec(*request.spec))
        elif isinstance(request, asked.Target) and request.goal in self.motions:
            self.motions[request.goal].pilot.take(now, request.stream, request.values)

    def drop_all(self, reason: str, *, but_guided: bool = False) -> None:
        """Have every goal stop in its own way."""
        for number, goal in self._goals().items():
            if number in self.paths or not (but_guided and self.motions[number].guided):
                goal.dropped = goal.dropped or reason

    def end_all(self) -> None:
        """End every goal at once: the gate or the robot does the braking."""
        for number, goal in self._goals().items():
            self._report(asked.GoalEnded(number, goal.dropped))
        self.paths, self.motions, self._told = {}, {}, {}

    def step(self, now: float, reading: Reading | None, bounds: Bounds, *, guiding: bool) -> str:
        """Put this cycle's command through the gate. Returns its violation, if there is one."""
        gate, gave_way = self._gate, self.gives_way
        if self.reservation and reading:
            self.reservation.measured = reading.position, reading.velocity
        if guiding and not any(m.guided for m in self.motions.values()):
            bounds = bounds._replace(speed_scale=0.0)
        if any(isinstance(motion, Jogging) for motion in self.motions.values()):
            bounds = bounds._replace(link_speed=min(bounds.link_speed or TOP_SPEED, TOP_SPEED))
        if bounds.speed_scale:
            self._granted = bounds
        self._room.allow({m.joints[-1]: m.spec.may_touch for m in self.motions.values()})
        wanted = list(gate.position)
        self._follow(wanted, bounds._replace(speed_scale=0.0) if guiding else bounds)
        if reading is None:
            return gate.step(wanted, bounds)
        for number, motion in list(self.motions.items()):
            scale = bounds.speed_scale * (guiding == motion.guided)
            self._move(number, now, wanted, scale * self.robot_speed)
        if gave_way and not self.gives_way:
            fast = max(map(abs, reading.velocity)) >= RESTING_SPEED
            gate.brake_from(reading.position, [v * fast for v in reading.velocity])
            return ""
        unloading = any(motion.unloading for motion in self.motions.values())
        violation = gate.step(wanted, bounds, unloading=unloading)
        torque = None if violation or gate.braking else self._torque(reading)
        if torque is not None:
            return gate.pass_torque(torque.tolist(), reading.position, reading.velocity)
        if gate.torque and violation:
            gate.brake_from(reading.position, reading.velocity)
        gate.torque = []
        return violation

    def state(self) -> dict[str, Any]:
        """As JSON types. Trajectories are named by their goal."""
        return {
            "paths": [
                [
                    goal,
                    list(g.joints),
                    g.follower.time,
                    g.follower.pace,
                    g.passages,
                    g.dropped,
                    g.slow,
                ]
                for goal, g in self.paths.items()
            ],
            "motions": [
                [goal, *self._origin(m), m.state(), self._told[goal]]
                for goal, m in self.motions.items()
            ],
            "arms": [arm.state() for arm in self.arms],
            "granted": self._granted,
            "robot_speed": self.robot_speed,
            "torque": [self._wants_torque, self._computed and self._computed.state()],
            **({"reservation": self.reservation.state()} if self.reservation else {}),
        }

    def restore(self, state: Mapping[str, Any], trajectories: Mapping[int, Trajectory]) -> None:
        """Take up what `state` returned."""
        self.paths, self.motions, self._granted = {}, {}, Bounds(*state["granted"])
        self.robot_speed = state["robot_speed"]
        if self.reservation:
            self.reservation.restore(state["reservation"])
            self.reservation.parts = self._room.reaches()
        for goal, joints, time, pace, passages, dropped, slow in state["paths"]:
            follower = self._follower(trajectories[goal], joints)
            follower.seek(time, pace)
            self.paths[goal] = Goal(joints, follower, passages, dropped, slow)
        for goal, chain, spec, kept, self._told[goal] in state["motions"]:
            self.motions[goal] = (
                Jogging(asked.Jog(*spec), self._config, self._geometry[0])
                if chain < 0 and self._geometry
                else self.arms[chain].motion(Spec(*spec), self._config.stream_timeout)
            )
            self.motions[goal].restore(kept)
        for arm, kept in zip(self.arms, state["arms"], strict=True):
            arm.restore(kept)
        self._wants_torque, computed = state["torque"]
        self._computed = computed and self.arms[0].computed_torque()
        if self._computed:
            self._computed.restore(computed)

    def _goals(self) -> "dict[int, Goal | Motion | Jogging]":
        return {**self.paths, **self.motions}

    def _chain(self, motion: "Motion") -> int:
        return next(i for i, arm in enumerate(self.arms) if motion.joints[0] in arm.setup.joints)

    def _origin(self, motion: "Motion | Jogging") -> tuple[int, Sequence[Any]]:
        """Its chain and spec; a jog has no chain."""
        if isinstance(motion, Jogging):
            return -1, motion.request
        return self._chain(motion), motion.spec

    def _open(self, now: float, request: asked.Start | asked.Begin | asked.Jog) -> str:
        if not isinstance(request, asked.Jog):
            return (
                self._begin(request) if isinstance(request, asked.Begin) else self._start(request)
            )
        if not self._geometry:
            return "the servo has no model of the arm"
        if self.busy or self._gate.moving:
            return "another goal holds these joints"
        self.motions[request.goal] = jog = Jogging(request, self._config, self._geometry[0])
        self._told[request.goal] = []
        jog.take(now)
        for arm in self.arms:
            arm.left_pressed = 0.0
        return ""

    def _follower(self, trajectory: Trajectory, joints: Sequence[int]) -> PathFollower:
        return PathFollower(trajectory, [self._acceleration[joint] for joint in joints])

    def _start(self, request: asked.Start) -> str:
        follower = self._follower(request.trajectory, request.joints)
        if any(map(self.holder, request.joints)):
            return "another goal holds these joints"
        if follower.position != [self._gate.position[joint] for joint in request.joints]:
            return "the trajectory does not begin where the arm stands"
        self.paths[request.goal] = Goal(
            request.joints, follower, request.passages, slow=request.slow
        )
        for arm in self.arms:
            arm.left_pressed *= arm.setup.joints[0] not in request.joints
        return ""

    def _begin(self, request: asked.Begin) -> str:
        if not self.arms:
            return "the cell file turns Cartesian control off"
        arm, spec = self.arms[request.chain], Spec(*request.spec)
        if any(map(self.holder, arm.setup.joints)):
            return "another goal holds these joints"
        if not (refusal := arm.refusal(spec)):
            self.motions[request.goal] = arm.motion(spec, self._config.stream_timeout)
            self._told[request.goal] = []
        return refusal

    def _hold(self, request: asked.Hold) -> str:
        joints = self._room.rules.hands[request.chain].joints
        if self.holder(joints[-1]) in self.paths or any(self._gate.velocity[j] for j in joints):
            return "the arm is moving; declare a part while it stands still"
        self._room.hold(request)
        if self.reservation:
            self.reservation.parts = self._room.reaches()
        return ""

    def _follow(self, wanted: list[float], bounds: Bounds) -> None:
        for number, goal in list(self.paths.items()):
            follower = goal.follower
            # A goal ends one cycle after its last motion, so that its joints are at rest by then.
            if follower.finished or (goal.dropped and follower.pace == 0.0):
                self._report(asked.GoalEnded(number, goal.dropped))
                del self.paths[number]
                continue
            pace = self.robot_speed * self._pacer.pace(goal, bounds, self._gate.position)
            if self.reservation:
                pace = self.reservation.pace(number, goal, pace)
            position = follower.step(pace, self._config.period)
            for joint, value in zip(goal.joints, position, strict=True):
                wanted[joint] = value

    def _move(self, number: int, now: float, wanted: list[float], scale: float) -> None:
        motion, gate, granted = self.motions[number], self._gate, self._granted
        joints = motion.joints
        if gate.braking:
            return
        if motion.resting and (motion.dropped or motion.pilot.done):
            if not isinstance(motion, Jogging):
                self.arms[self._chain(motion)].leave(motion)
            self._report(asked.GoalEnded(number, "" if motion.pilot.done else motion.dropped))
            del self.motions[number], self._told[number]
            return
        restraint: Restraint | None = None
        if self._geometry and (granted.link_speed or granted.closed_stations):
            restraint = PermitRestraint(self._geometry, granted, gate.position, joints)
        restraint = near = RoomRestraint(self._room, joints, gate, restraint)
        if self.reservation:
            scale, restraint = self.reservation.restrain(number, motion, scale, restraint)
        if isinstance(motion, Jogging):
            position = motion.step(now, (gate.position, gate.velocity), scale, restraint)
        else:
            arm, braking = self.arms[self._chain(motion)], gate.braking_cycles(granted.speed_scale)
            position = motion.step(
                now, arm.pick(gate.position), arm.measured, (scale, restraint), braking
            )
        for joint, value in zip(joints, position, strict=True):
            wanted[joint] = value
        if motion.spec.kind in TASKS:
            motion.dropped = motion.dropped or near.obstacle
        if (news := motion.news) != self._told[number]:
            self._told[number] = news
            self._report(asked.Progress(number, *news))

    def _torque(self, reading: Reading) -> Array | None:
        for motion in self.motions.values():
            return motion.torque
        gate = self._gate
        if not any(gate.velocity):
            self._computed = None
        elif self._wants_torque:
            self._computed = self._computed or self.arms[0].computed_torque()
            measured = np.array(reading.position), np.array(reading.velocity)
            self._computed.step(*measured, np.array(gate.position), np.array(gate.velocity))
            return self._computed.torque
        return None


def _arms(config: "ServoConfig") -> "list[ServoArm]":
    """A cell with no Cartesian control does without the compiler, which is large."""
    if not config.arms:
        return []
    from hrc_cell.servo.arms import ServoArm

    return [ServoArm(setup, index) for index, setup in enumerate(config.arms)]
