"""One cycle of the servo: a reading and requests in, a joint command and events out.

There is no clock, socket or file here, so the same core runs live, in lock step and in replay.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from hrc_cell.drivers.base import MOVING_VERBS, SILENT, Order, Reading
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.safety.lease import Lease
from hrc_cell.safety.protocol import ISSUER_MEMORY, SECOND_ISSUER, Permit
from hrc_cell.servo.config import ServoConfig
from hrc_cell.servo.gate import Bounds, Gate
from hrc_cell.servo.jogging import Jogging
from hrc_cell.servo.movers import Movers
from hrc_cell.servo.requests import (
    Begin,
    Coupling,
    Event,
    GoalEnded,
    Halt,
    Jog,
    Latched,
    Refused,
    Request,
    RobotNews,
    Start,
)
from hrc_cell.servo.room.room import Room

STARTED = "the servo has just started"


class ServoCore:
    """Starts latched. Moves only with a goal, under a fresh permit, after a reset."""

    def __init__(self, config: ServoConfig, servo_id: int) -> None:
        self.config = config
        self.servo_id = servo_id
        self.cycle = -1
        self.latched = True
        self.latch_count = 1
        self.reason = STARTED
        self.trouble = ""
        """What stands in the way of a reset."""
        self.bounds = Bounds()
        self.guiding = False
        """Whether `bounds` are for hand guiding alone."""
        self.lease = Lease(config.lease)
        period = config.period
        envelope, zones = config.geometry()
        self.room = Room(config.room)
        self.gate = Gate(config.limits, period, envelope, zones, self.room)
        self._events: list[Event] = []
        self.movers = Movers(config, self.gate, self.room, (envelope, zones), self._events.append)
        if config.teleop:
            config.teleop()
        self.orders: list[Order] = []
        """Those that the last step let through."""
        self._silence = ""
        self._issuer: int | None = None
        self._disputed_until = 0.0
        self.seeded = False
        """Whether a good reading has come; before that there is no command to send."""
        self._now, self._slot = 0.0, 0
        self._recent_speed = [0.0] * len(config.limits.names)
        self._fading = math.exp(-period / config.following_lag)

    def step(self, now: float, reading: Reading | None, requests: Sequence[Request]) -> list[Event]:
        """Run one cycle at monotonic time `now`; the command is then `gate.position`.

        `reading` is None when the robot did not answer. A trajectory advances by one period in
        each cycle however late that is, so a lost cycle delays the motion and never makes it jump.
        """
        self._events.clear()
        self.orders.clear()
        for request in requests:
            if isinstance(request, RobotNews):
                self._silence, self.movers.robot_speed = request
        self.cycle += 1
        gap, self._now = now - self._now, now
        self.lease.tick(self.cycle, now)
        self.trouble = self._check_robot(reading, gap)
        if reading and self.seeded:
            self._sense(reading)
        if now < self._disputed_until:
            self.trouble = SECOND_ISSUER
        for request in requests:
            self._take(request)
        if not self.latched and self.lease.remaining(now) == 0.0:
            self._latch(f"the permit ran out: none came for {1e3 * self.config.lease:g} ms")
        bounds = Bounds() if self.latched else self.bounds
        good = reading if self.seeded else None
        if violation := self.movers.step(now, good, bounds, guiding=self.guiding):
            self._latch(f"the gate refused a command: {violation}")
            self.movers.end_all()
        for motion in self.movers.motions.values():
            if motion.fault:
                self._latch(motion.fault)
        self._report_couplings()
        for request in requests:  # Last, so that a trip in this very cycle holds them back.
            if isinstance(request, Order):
                self._judge(request)
        return list(self._events)

    def prepare(self) -> None:
        """Once the command has been sent: work that makes later steps quicker, and changes none."""
        if self.seeded and not self.gate.braking:
            self.room.prepare(None if self.gate.moving else self.gate.position)

    def state(self) -> dict[str, Any]:
        """The state between two steps, as JSON types. Trajectories are named by their goal."""
        plain = {name: getattr(self, name) for name in _PLAIN_STATE}
        return plain | {
            "bounds": self.bounds,
            "lease": self.lease.state(),
            "gate": self.gate.state(),
            "room": self.room.state(),
            "movers": self.movers.state(),
        }

    def restore(self, state: Mapping[str, Any], trajectories: Mapping[int, Trajectory]) -> None:
        """Take up what `state` returned."""
        for name in _PLAIN_STATE:
            setattr(self, name, state[name])
        self.bounds = Bounds(*state["bounds"])
        self.lease.restore(state["lease"])
        self.gate.restore(state["gate"])
        self.room.restore(state["room"])
        self.movers.restore(state["movers"], trajectories)

    def _report_couplings(self) -> None:
        """In the last step of a batch, so that no packet waits."""
        if not self.config.teleop or self.cycle % self.config.batch_steps:
            return
        for goal, motion in self.movers.motions.items():
            if not isinstance(motion, Jogging) and (report := motion.report()):
                self._events.append(Coupling(goal, *report))

    def _latch(self, reason: str) -> None:
        if not self.latched:
            self.latched, self.reason = True, reason
            self.latch_count += 1
            self._events.append(Latched(reason))
        self.bounds = Bounds()
        self.movers.drop_all(reason)

    def _abandon(self, reason: str, position: Sequence[float]) -> None:
        """Latch with no braking: the robot has stopped following, and has to stop by itself."""
        self._latch(reason)
        self.movers.end_all()
        self.gate.hold_at(position)

    def _sense(self, reading: Reading) -> None:
        dt = min(max(reading.slot - self._slot, 1), 50) * self.config.period
        self._slot = reading.slot
        if reason := self.movers.sense(reading, dt):
            self._latch(reason)
            self.trouble = self.trouble or self.movers.sensor_fault

    def _check_robot(self, reading: Reading | None, gap: float) -> str:
        """Latch if the robot is not under control. Returns what stands in the way of a reset."""
        if reading is None or not math.isfinite(sum(reading.position) + sum(reading.velocity)):
            silence = self._silence or SILENT
            trouble = "the robot's joint values are not finite" if reading else silence
            self._abandon(trouble, self.gate.position)
            self.seeded = False
            return trouble
        if not self.seeded:
            self.gate.hold_at(reading.position)
            self.seeded = True
        elif gap > self.config.longest_gap:
            self._abandon(f"the servo did not run for {1e3 * gap:.0f} ms", self.gate.position)
        if reading.fault:
            self._abandon(f"the robot stopped itself: {reading.fault}", reading.position)
            return f"the robot is stopped: {reading.fault}"
        if trouble := self._following_error(reading):
            self._latch(trouble)
            if not self.gate.moving:
                self._abandon(trouble, reading.position)
        return trouble

    def _following_error(self, reading: Reading) -> str:
        config, fading = self.config, self._fading
        if self.movers.gives_way:
            self._recent_speed = [abs(v) for v in reading.velocity]
            return ""
        self._recent_speed = [
            max(abs(v), fading * recent)
            for v, recent in zip(self.gate.velocity, self._recent_speed, strict=True)
        ]
        joints = zip(
            config.limits.names,
            reading.position,
            self.gate.position,
            self._recent_speed,
            strict=True,
        )
        for name, measured, commanded, speed in joints:
            if abs(measured - commanded) > config.following_error + config.following_lag * speed:
                return f"{name} is {abs(measured - commanded):.3f} rad from its command"
        return ""

    def _take(self, request: Request) -> None:
        if isinstance(request, Permit):
            self._take_permit(request)
        elif isinstance(request, Halt):
            self._latch(request.reason)
        elif isinstance(request, Start | Begin | Jog) and (
            self.latched or request.latch_count != self.latch_count
        ):
            refusal = self.reason or "the arm was stopped after this goal was sent"
            self._events.append(GoalEnded(request.goal, refusal))
        else:
            self.movers.take(self._now, request)

    def _judge(self, order: Order) -> None:
        if order.verb in MOVING_VERBS and (self.latched or not self.bounds.speed_scale):
            reason = self.reason if self.latched else "the interlock allows no motion"
            self._events.append(Refused(order.ticket, f"the arm is stopped: {reason}"))
            return
        if order.verb == "stop":
            self._latch("the robot's program was told to stop")
        self.orders.append(order)

    def _take_permit(self, permit: Permit) -> None:
        """Any permit may slow or stop the arm; only a fresh one for this servo may free it."""
        if self._issuer not in (None, permit.issuer):
            self.trouble, self._disputed_until = SECOND_ISSUER, self._now + ISSUER_MEMORY
            self._latch(SECOND_ISSUER)
        self._issuer = permit.issuer
        fresh = permit.servo_id == self.servo_id and self.lease.renew(permit.cycle)
        bounds = Bounds(permit.speed_scale, permit.link_speed, permit.closed_stations)
        if fresh and self.movers.reservation:
            self.movers.reservation.take(permit, self.movers)
        if not (0.0 <= permit.speed_scale <= 1.0 and 0.0 <= permit.link_speed < math.inf):
            self._latch("a permit has a speed that is out of range")
        elif permit.latch:
            self._latch(permit.reason or "the safety node latched a stop")
        elif not fresh:
            if (bounds, permit.hand_guiding) != (self.bounds, self.guiding):
                self.bounds = self.bounds._replace(speed_scale=0.0)
        else:
            self.bounds, self.guiding = bounds, permit.hand_guiding
            if self.latched and permit.acknowledged_latch == self.latch_count:
                self.latched, self.reason = False, ""
                if self.trouble or self.movers.busy or self.gate.moving:
                    self._latch(self.trouble or "the reset came before the arm was at rest")
        if permit.hand_guiding:
            self.movers.drop_all("the arm is being guided by hand", but_guided=True)


_PLAIN_STATE = (
    "servo_id",
    "cycle",
    "latched",
    "latch_count",
    "reason",
    "trouble",
    "_silence",
    "_issuer",
    "_disputed_until",
    "seeded",
    "_now",
    "_slot",
    "guiding",
    "_recent_speed",
)
