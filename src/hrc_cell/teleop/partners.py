"""What one side feels: the other side of a link, or a virtual world.

Whatever else a leader is to feel derives from `Rendered`, and is chosen in `make_partner`. It then
runs at the servo's rate on an arm and at `device_rate` on a device, with the same limits and stops.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hrc_cell.cell.teleop import LEAST_SILENCE, Teleop, VirtualWorld
from hrc_cell.control.state import Stateful
from hrc_cell.passivity import ChannelSettings, Side, SoftObject, Wall, World
from hrc_cell.robot.frames import Array, transform
from hrc_cell.teleop.words import Figures, Order, Report

_SLACK, _LEAST_LAG = 1.25, (0.01, 0.05)
"""A follower may lag by this many times the stretch of its greatest force, plus these m and rad."""
_JOLT, _JOLT_OF_A_HAND = (10.0, 100.0), (30.0, 600.0)
"""m/s^2 and rad/s^2 that a virtual mass within an arm's limits, and a held device, stay below."""


def limited(six: Array, linear: float, angular: float) -> Array:
    """Each half shortened, if it is longer than its limit."""
    values = six.tolist()
    sizes = math.hypot(*values[:3]) / linear, math.hypot(*values[3:]) / angular
    return six if max(sizes) <= 1 else six / np.repeat(np.maximum(sizes, 1.0), 3)


class Partner(Stateful):
    """For one session. Poses, twists and wrenches are at the tool point, in the world's axes."""

    def __init__(self, settings: Teleop, role: str, dt: float) -> None:
        self._dt, self._fade_time = dt, settings.fade_time * (role == "leader")
        self.coupled, self.reason, self._faded = False, "", 0.0
        self._position, self._wrench = np.zeros(3), np.zeros(6)

    @property
    def failure(self) -> str:
        """The `reason` for which it has given up, once the force has faded."""
        return self.reason if self._faded > self._fade_time * self.coupled else ""

    def take(self, order: Order) -> None:
        """One from the teleop node."""
        if order.fading:
            self.give_up("teleoperation has ended")

    def give_up(self, reason: str) -> None:
        """Begin to end the session."""
        self.reason = self.reason or reason

    def step(self, position: Array, rotation: Array, twist: Array) -> Array:
        """The wrench on this side until the next step."""
        self._position, self._wrench = position.copy(), self._feel(position, rotation, twist)
        self._faded += self._dt * bool(self.reason)
        return self._wrench

    def report(self, session: int) -> Report:
        """Call it once in each `PERIOD`."""
        packet, energies, places = self._news()
        figures = Figures(self._position.tolist(), self._wrench.tolist(), energies, places)
        return Report(session, self.coupled, self.reason, packet, figures)

    def _feel(self, position: Array, rotation: Array, twist: Array) -> Array:
        raise NotImplementedError

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        """The packet, the energies and the places."""
        raise NotImplementedError


class Linked(Partner):
    """One side of the passive channel, whose axes are the follower's world's."""

    def __init__(self, settings: Teleop, role: str, dt: float) -> None:
        super().__init__(settings, role, dt)
        coupling, own, self._leads = settings.coupling, settings.side(role), role == "leader"
        channel = ChannelSettings(
            **coupling.model_dump(include={"method", "motion_scale", "force_scale"}),
            stiffness=coupling.stiffness[0],
            angular_stiffness=coupling.stiffness[1],
            damping=coupling.damping[0],
            angular_damping=coupling.damping[1],
            leader_damping=coupling.leader_damping[0],
            leader_angular_damping=coupling.leader_damping[1],
            force_limit=own.max_force,
            torque_limit=own.max_torque,
            silence=LEAST_SILENCE,
            jitter=settings.jitter,
            fade=settings.fade_time,
        )
        by_hand = getattr(own, "device", "") == "haptic"
        jolt = _JOLT_OF_A_HAND if by_hand else _JOLT
        self._side = Side("leader" if self._leads else "follower", channel, jolt=jolt)
        self._turn = transform(rpy=coupling.rpy if self._leads else (0, 0, 0))[:3, :3].copy()
        stretches = np.divide((own.max_force, own.max_torque), coupling.stiffness)
        self._most_lag = tuple(np.minimum(_SLACK * stretches + _LEAST_LAG, (1.0, 2.0)).tolist())
        self._speeds, self._clutch = (own.max_speed, own.max_turn_rate), False

    def take(self, order: Order) -> None:
        """The first one names the session."""
        super().take(order)
        if self._side.phase == "idle":
            self._side.engage(order.session)
        self._clutch = order.clutch
        if len(order.packet):
            self._side.receive(order.packet)

    def give_up(self, reason: str) -> None:
        """The channel fades the force."""
        super().give_up(reason)
        self._side.release()

    def state(self) -> dict[str, Any]:
        """With the channel's."""
        return super().state() | {"channel": self._side.state().tolist()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """With the channel's."""
        super().restore({name: value for name, value in state.items() if name != "channel"})
        self._side.restore(state["channel"])

    def _feel(self, position: Array, rotation: Array, twist: Array) -> Array:
        side, turn, pose = self._side, self._turn, np.eye(4)
        pose[:3, :3], pose[:3, 3] = turn @ rotation, turn @ position
        turned = (twist.reshape(2, 3) @ turn.T).ravel()
        wrench = side.step(pose, turned, self._dt, clutch=self._clutch)
        self.coupled = self.coupled or side.live or (self._clutch and side.phase == "engaged")
        if side.reason:
            self.give_up(side.reason)
        return np.asarray((wrench.reshape(2, 3) @ turn).ravel())

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        lags = np.linalg.norm(self._side.offset.reshape(2, 3), axis=1)
        unfelt = np.multiply(self._speeds, self._side.round_trip)
        if (lags > self._most_lag + unfelt).any():  # It would have all that way to catch up.
            self.give_up(
                f"it was held back, and the leader went on by {1e3 * lags[0]:.0f} mm and "
                f"{lags[1]:.2f} rad"
            )
        return self._side.send().tolist(), list(self._side.energies), []


class Rendered(Partner):
    """A wrench that is computed here. It comes on and goes gradually, scaled and bounded."""

    def __init__(self, settings: Teleop, dt: float) -> None:
        super().__init__(settings, "leader", dt)
        own, self._scale = settings.side("leader"), settings.coupling.force_scale
        self._limits = own.max_force, own.max_torque
        self._presence = self.work = 0.0

    def render(self, position: Array, rotation: Array, twist: Array) -> Array:
        """The wrench on the leader."""
        raise NotImplementedError

    def _feel(self, position: Array, rotation: Array, twist: Array) -> Array:
        if self.coupled:
            self.work -= float(self._wrench[:3] @ (position - self._position))
            self.work -= float(self._wrench[3:] @ twist[3:]) * self._dt
        change = self._dt / self._fade_time * (-1 if self.reason else 1)
        self.coupled, self._presence = True, min(max(self._presence + change, 0.0), 1.0)
        wrench = self._scale * self.render(position, rotation, twist)
        return self._presence * limited(wrench, *self._limits)

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        return [], [self.work, 0.0, 0.0, 0.0], []


def world_of(settings: VirtualWorld, dt: float) -> World:
    """Its things are `wall_0` and so on, and then `soft_object_0`."""
    things: list[Wall | SoftObject] = [
        Wall(**wall.model_dump(), name=f"wall_{index}") for index, wall in enumerate(settings.walls)
    ]
    for index, ball in enumerate(settings.soft_objects):
        things.append(SoftObject(**ball.model_dump(), name=f"soft_object_{index}"))
    return World(things, dt)


class Touched(Rendered):
    """Walls and soft objects."""

    def __init__(self, settings: Teleop, world: VirtualWorld, dt: float) -> None:
        super().__init__(settings, dt)
        self._world, self._has_balls = world_of(world, dt), bool(world.soft_objects)

    def render(self, position: Array, _rotation: Array, _twist: Array) -> Array:
        """A point feels no torque."""
        return np.concatenate([self._world.step(position), np.zeros(3)])

    def state(self) -> dict[str, Any]:
        """With the world's."""
        return super().state() | {"world": self._world.state()}

    def restore(self, state: Mapping[str, Any]) -> None:
        """With the world's."""
        super().restore({name: value for name, value in state.items() if name != "world"})
        self._world.restore(state["world"])

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        shapes = self._world.shapes().values() if self._has_balls else ()
        centres = (shape.link_T_shape[:3, 3] for shape in shapes if shape.kind == "sphere")
        places = [value for centre in centres for value in centre.tolist()]
        return [], [self.work, 0.0, 0.0, self._world.energy], places


def make_partner(settings: Teleop, role: str, dt: float) -> Partner:
    """For a new session."""
    haptics, world = settings.haptics, settings.world
    if not (haptics or (world and world.hand)):
        return Touched(settings, world, dt) if world else Linked(settings, role, dt)
    from hrc_cell.teleop import scenes

    if settings.virtual or haptics is None:
        return scenes.Guarded(settings, dt)
    if role == "leader":
        return scenes.Blended(settings, haptics, dt)
    return scenes.Anchored(settings, role, dt)


def warm_up(settings: Teleop, role: str, dt: float) -> None:
    """Load or compile all that a session runs, by running it once."""
    if settings.haptics and role == "leader":
        from hrc_cell.teleop.scenes import stock_for

        stock_for(settings.haptics, afresh=True)
    partner = make_partner(settings, role, dt)
    partner.take(Order(1))
    partner.step(np.zeros(3), np.eye(3), np.zeros(6))
    partner.take(Order(1, packet=partner.report(1).packet))
