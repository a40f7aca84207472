"""The command that the servo's goals make together, in each cycle."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from hrc_cell.cell.jog import TOP_SPEED
from hrc_cell.control.spec import RESTING_SPEED, TASKS
from hrc_cell.drivers.base import Reading
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo import requests as asked
from hrc_cell.servo.gate import Bounds, Gate
from hrc_cell.servo.jogging import Jogging
from hrc_cell.servo.pacing import Pacer
from hrc_cell.servo.reservation import Restraint
from hrc_cell.servo.restraint import PermitRestraint, RoomRestraint
from hrc_cell.servo.roster import Roster

if TYPE_CHECKING:
    from hrc_cell.control.torque import ComputedTorque
    from hrc_cell.robot.envelope import Envelope
    from hrc_cell.safety.zones import Zones
    from hrc_cell.servo.config import ServoConfig
    from hrc_cell.servo.room.room import Room


class Movers(Roster):
    """Steps each goal within what the permit allows, and puts the result through the gate."""

    def __init__(
        self,
        config: "ServoConfig",
        gate: Gate,
        room: "Room",
        geometry: tuple["Envelope | None", "Zones | None"],
        report: Callable[[asked.Event], None],
    ) -> None:
        super().__init__(config, gate, room, geometry, report)
        self._pacer = Pacer(config.limits, config.period, geometry[0])
        self._granted = Bounds()
        """The last bounds that allowed motion: a stop keeps within them."""
        self._computed: ComputedTorque | None = None
        self._wants_torque = False
        self.robot_speed = 1.0
        """The share of its speed that the robot itself allows each goal."""

    @property
    def may_use_torque(self) -> bool:
        """Whether a goal may be followed by torque."""
        return self._wants_torque or any(m.spec.kind == "impedance" for m in self.motions.values())

    @property
    def gives_way(self) -> bool:
        """Whether the arm is meant to be away from its commanded position."""
        return any(motion.by_torque for motion in self.motions.values())

    @property
    def sensor_fault(self) -> str:
        """Why some arm has no wrench that should have one."""
        return max((arm.sensing.fault for arm in self.arms if arm.sensing), default="")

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
        """Also the way in which trajectories are followed."""
        if not isinstance(request, asked.UseTorque):
            super().take(now, request)
        elif not self._gate.moving:
            self._wants_torque = request.on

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
        """As JSON types."""
        return super().state() | {
            "granted": self._granted,
            "robot_speed": self.robot_speed,
            "torque": [self._wants_torque, self._computed and self._computed.state()],
        }

    def restore(self, state: Mapping[str, Any], trajectories: Mapping[int, Trajectory]) -> None:
        """Take up what `state` returned."""
        super().restore(state, trajectories)
        self._granted, self.robot_speed = Bounds(*state["granted"]), state["robot_speed"]
        self._wants_torque, computed = state["torque"]
        self._computed = computed and self.arms[0].computed_torque()
        if self._computed:
            self._computed.restore(computed)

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
        if self.motions:  # A robot that takes torques has one arm, and so one goal.
            return next(iter(self.motions.values())).torque
        gate = self._gate
        if not any(gate.velocity):
            self._computed = None
        elif self._wants_torque:
            self._computed = self._computed or self.arms[0].computed_torque()
            measured = np.array(reading.position), np.array(reading.velocity)
            self._computed.step(*measured, np.array(gate.position), np.array(gate.velocity))
            return self._computed.torque
        return None
