"""The one gate that every command to every driver passes.

It trusts no control law. Each law is told to slow or brake in its own way when the permit narrows,
and the gate checks that it has done so within the braking time. After a violation the gate brakes
by itself, each arm in a straight line in joint space, and lets nothing through until all stand.
A command passes only if that line is free of fixtures, the floor and the robot itself.
In torque control it judges the torques, and the motion that is measured, and brakes by position.

The arithmetic is on plain floats: for a dozen joints that is several times as fast as NumPy.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hrc_cell.control.spec import TORQUE_RISE, TORQUE_SHARE
from hrc_cell.robot.braking import BRAKING_FACTOR, SPEED_SLACK, braking_time
from hrc_cell.robot.limits import JointLimits

if TYPE_CHECKING:
    from hrc_cell.robot.envelope import Envelope
    from hrc_cell.safety.zones import Zones
    from hrc_cell.servo.reservation import Reservation
    from hrc_cell.servo.room.room import Room

_POSITION_SLACK = 1e-3


class Bounds(NamedTuple):
    """What the permit allows."""

    speed_scale: float = 0.0
    """The share of its speed limit that each joint may use."""
    link_speed: float = 0.0
    """m/s that no point of the arm may exceed; 0 for no such limit."""
    closed_stations: int = 0


class Gate:
    """Holds the last command that passed, and judges the next against it."""

    def __init__(
        self,
        limits: JointLimits,
        dt: float,
        envelope: "Envelope | None" = None,
        zones: "Zones | None" = None,
        room: "Room | None" = None,
    ) -> None:
        """Without an `envelope` and `zones`, bounds that need them allow no motion."""
        self._dt, self._envelope, self._zones = dt, envelope, zones
        self.room = room
        self._groups = room.rules.groups if room else [range(len(limits.names))]
        self._joint_limits, self._graces = limits, dict[float, int]()
        self._most_torque: list[float] = (TORQUE_SHARE * limits.effort).tolist()
        self._names = limits.names
        self._limits = list(
            zip(
                (limits.lower - _POSITION_SLACK).tolist(),
                (limits.upper + _POSITION_SLACK).tolist(),
                (limits.velocity * SPEED_SLACK).tolist(),
                (limits.acceleration * BRAKING_FACTOR).tolist(),
                strict=True,
            )
        )
        self.position = [0.0] * len(limits.names)
        self.velocity = [0.0] * len(limits.names)
        self.torque: list[float] = []
        """In place of the position, unless it is empty."""
        self.reservation: Reservation | None = None
        """If other robots share the cell."""
        self.braking = False
        self._steps = 0
        self._recent: dict[Bounds, int] = {}
        """The bounds of the last braking time, each with the last step at which it may be used."""

    @property
    def moving(self) -> bool:
        """Whether the last command differed from the one before, or was a torque."""
        return any(self.velocity) or bool(self.torque)

    def braking_cycles(self, speed_scale: float) -> int:
        """How long a law has to obey a narrower permit, after one with this scale."""
        if speed_scale not in self._graces:
            time = braking_time(self._joint_limits, self._dt, speed_scale)
            self._graces = dict(list(self._graces.items())[-40:])
            self._graces[speed_scale] = math.ceil(time / self._dt)
        return self._graces[speed_scale]

    def hold_at(self, position: Sequence[float]) -> None:
        """Start again from rest at `position`: where the arm is, or the last command."""
        self.position = list(position)
        self.velocity = [0.0] * len(position)
        self.braking, self.torque = False, []
        if self.room:
            self.room.tail = self.position

    def brake_from(self, position: Sequence[float], velocity: Sequence[float]) -> None:
        """Leave torque control where the arm is, and brake it by position."""
        self.position, self.velocity, self.torque = list(position), list(velocity), []
        if self.room:
            self.room.tail = self.position
        self._brake()

    def step(self, wanted: Sequence[float], bounds: Bounds, *, unloading: bool = False) -> str:
        """Set `position` to the command for this cycle. Returns the violation, if there is one.

        An arm at rest has no braking time, unless it is `unloading` a force.
        """
        self._steps += 1
        recent = self._recent if self.moving or unloading else {}
        self._recent = {b: until for b, until in recent.items() if until >= self._steps}
        self._recent[bounds] = self._steps + self.braking_cycles(bounds.speed_scale) + 3
        violation, room = "", self.room
        if room:
            room.follow(self.position)
        if not self.braking:
            velocity = [(a - b) / self._dt for a, b in zip(wanted, self.position, strict=True)]
            violation = self._judge_joints(wanted, velocity, self.velocity)
            violation = violation or self._judge_links(wanted, velocity)
            if room and any(velocity) and not (violation or self.torque):
                violation = room.obstacle(wanted, velocity, measured=False)
            if not violation:
                self.position, self.velocity = list(wanted), velocity
                return ""
        self._brake()
        return violation

    def pass_torque(
        self, torque: Sequence[float], position: Sequence[float], velocity: Sequence[float]
    ) -> str:
        """After `step`, set `torque`, given the measured joints. Returns the violation, if any."""
        before, violation = self.torque or [0.0] * len(torque), ""
        for name, new, old, most in zip(
            self._names, torque, before, self._most_torque, strict=True
        ):
            if not abs(new) <= most:
                violation = f"{name} would be given {new:.3g} N m, and {most:.3g} is allowed"
            elif abs(new - old) > most * self._dt / TORQUE_RISE:
                violation = f"the torque of {name} would jump by {abs(new - old):.3g} N m"
        measured = list(velocity)
        violation = (
            violation
            or self._judge_joints(position, measured, measured)
            or self._judge_links(position, measured)
            or (self.room.obstacle(position, measured, measured=True) if self.room else "")
        )
        if violation:
            self.brake_from(position, velocity)
        else:
            self.torque = list(torque)
        return violation

    def state(self) -> list[Any]:
        """Everything that `restore` needs, as JSON types."""
        recent = list(self._recent.items())
        return [self.position, self.velocity, self.torque, self.braking, self._steps, recent]

    def restore(self, state: list[Any]) -> None:
        """Take up a logged state."""
        self.position, self.velocity, self.torque, self.braking, self._steps, recent = state
        self._recent = {Bounds(*bounds): step for bounds, step in recent}

    def _judge_joints(
        self, wanted: Sequence[float], velocity: list[float], before: list[float]
    ) -> str:
        scale = max(self._recent).speed_scale
        joints = zip(self._names, wanted, velocity, before, self._limits, strict=True)
        for name, q, v, v_before, (lower, upper, top_speed, braking) in joints:
            if not math.isfinite(q):
                return f"the command for {name} is {q}"
            if abs(v) > scale * top_speed:
                allowed = f"{scale * top_speed:.3g} is allowed" if scale else "there is no permit"
                return f"{name} would move at {abs(v):.3g} rad/s, and {allowed}"
            if abs(v - v_before) > braking * self._dt:
                return f"{name} would accelerate at {abs(v - v_before) / self._dt:.3g} rad/s^2"
            rest = q + v * abs(v) / (2 * braking)
            if (v > 0 and rest > upper) or (v < 0 and rest < lower):
                return f"{name} would have no room to brake before its limit"
        return ""

    def _judge_links(self, wanted: Sequence[float], velocity: list[float]) -> str:
        if self.reservation and (outside := self.reservation.judge(wanted, velocity)):
            return outside
        closed, link_speed = -1, 0.0
        for bounds in self._recent:
            closed &= bounds.closed_stations
            if bounds.speed_scale:
                link_speed = max(link_speed, bounds.link_speed or math.inf)
        if not any(velocity) or (not closed and link_speed == math.inf):
            return ""
        if self._envelope is None or (closed and self._zones is None):
            return "the permit has limits that this cell file lacks; give all nodes the same one"
        if self._zones and (
            entered := closed & self._zones.mask(self._envelope.centres(wanted), 0.0)
        ):
            return f"the arm would move in the closed {self._zones.names[entered.bit_length() - 1]}"
        if (
            link_speed < math.inf
            and (speed := self._envelope.fastest_above(link_speed, wanted, velocity)) > link_speed
        ):
            return f"a link would move at {speed:.3g} m/s, and {link_speed:.3g} is allowed"
        return ""

    def _brake(self) -> None:
        joints = list(zip(self.position, self.velocity, self._limits, strict=True))
        self.velocity = list(self.velocity)
        for group in self._groups:
            time_left = max(abs(joints[joint][1]) / joints[joint][2][3] for joint in group)
            kept = 1.0 - self._dt / time_left if time_left > self._dt else 0.0
            for joint in group:
                q, v, (lower, upper, _, braking) = joints[joint]
                # A joint that would pass its limit on the common line brakes as hard as it can.
                clear = lower <= q + v * time_left / 2 <= upper
                speed = abs(v) * kept if clear else max(abs(v) - braking * self._dt, 0.0)
                self.velocity[joint] = math.copysign(speed, v)
        self.position = [
            q + v * self._dt for q, v in zip(self.position, self.velocity, strict=True)
        ]
        self.braking = self.moving
