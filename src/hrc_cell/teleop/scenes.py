"""The partners behind `haptics.guard`: a scene or a hand alone, or blended with a follower."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hrc_cell.cell.haptics import Haptics
from hrc_cell.cell.teleop import Teleop
from hrc_cell.haptics.guard import Guard
from hrc_cell.haptics.scene import Scene, Stock, stock_of
from hrc_cell.haptics.terms import Dials, towards
from hrc_cell.passivity.channel.layouts import PACKET_SIZE
from hrc_cell.robot.frames import Array
from hrc_cell.teleop.partners import Linked, Rendered, limited, world_of
from hrc_cell.teleop.words import Order

_DIALS, _NO_NUMBER = len(Dials._fields), "a virtual force was not finite"
_stocks: list[tuple[object, Stock]] = []


def stock_for(settings: Haptics, *, afresh: bool = False) -> Stock:
    """As this process read it last, since a session begins inside a cycle."""
    key = settings.model_dump(include={"objects", "lesson"})
    if afresh or not (found := [stock for known, stock in _stocks if known == key]):
        _stocks[:] = [(key, stock_of(settings)), *_stocks[:3]]
        return _stocks[0][1]
    return found[0]


def _without_dials(order: Order, scene: Scene) -> Order:
    if len(order.packet) < _DIALS:
        return order
    scene.turn(Dials(*order.packet[-_DIALS:]))
    return order._replace(packet=order.packet[:-_DIALS])


class Guarded(Rendered):
    """With no follower: the scene, and the world's hand, walls and soft objects."""

    def __init__(self, settings: Teleop, dt: float) -> None:
        super().__init__(settings, dt)
        haptics, world = settings.haptics, settings.world
        self._guard, self._stored, self._supplied = Guard(dt), 0.0, 0.0
        self._scene = Scene(haptics, stock_for(haptics), dt, blends=False) if haptics else None
        self._world = world_of(world, dt) if world and world.has_things else None
        self._hand = None
        if world and world.hand:
            from hrc_cell.mechanisms.hand.partner import HandPartner

            self._hand = HandPartner(world.hand, dt)

    def take(self, order: Order) -> None:
        """Its packet has a glove's values, and then the dials."""
        super().take(order := _without_dials(order, self._scene) if self._scene else order)
        if self._hand:
            self._hand.take(order.packet)

    def render(self, position: Array, rotation: Array, twist: Array) -> Array:
        """The sum of its parts."""
        wrench, self._stored, self._supplied = np.zeros(6), 0.0, 0.0
        if scene := self._scene:
            wrench[:3] = scene.step(position, twist[:3], math.hypot(*self._wrench.tolist()[:3]))
            self._stored, self._supplied = scene.energy, scene.supplied
        if world := self._world:
            wrench[:3] += world.step(position)
            self._stored += world.energy
        if hand := self._hand:
            wrench += hand.step(position, rotation, twist)
            self._stored += hand.energy
            self._supplied += hand.supplied
            if hand.failure:
                self.give_up(hand.failure)
        if not math.isfinite(sum(wrench.tolist()) + self._stored + self._supplied):
            self.give_up(_NO_NUMBER)
            wrench, self._stored, self._supplied = np.zeros(6), 0.0, 0.0
        return wrench

    def state(self) -> dict[str, Any]:
        """With the world's."""
        return super().state() | ({"world": self._world.state()} if self._world else {})

    def restore(self, state: Mapping[str, Any]) -> None:
        """With the world's."""
        super().restore({name: value for name, value in state.items() if name != "world"})
        if self._world:
            self._world.restore(state["world"])

    def _feel(self, position: Array, rotation: Array, twist: Array) -> Array:
        wanted, scale = super()._feel(position, rotation, twist), self._scale
        energies = scale * self._stored, scale * self._supplied
        wrench = self._guard.passed(position, twist, wanted, *energies)
        if self._scene and (buzz := self._scene.buzz) is not None:
            return limited(wrench + np.append(self._presence * buzz, (0, 0, 0)), *self._limits)
        return wrench

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        shapes = self._world.shapes().values() if self._world else ()
        places = [v for s in shapes if s.kind == "sphere" for v in s.link_T_shape[:3, 3].tolist()]
        places += self._scene.places() if self._scene else []
        places += self._hand.places() if self._hand else []
        places += self._scene.readout() if self._scene else []
        return [], [self.work, 0.0, 0.0, self._guard.reserve], places


class Anchored(Linked):
    """The follower of a blend. Its packets also say where in its world the leader began."""

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        packet, energies, places = super()._news()
        side = self._side.records[0]
        anchor = (side["goal"][:3] - side["peer"]["pose"][:3]).tolist() if self.coupled else []
        return [*packet, *anchor], energies, places


class Blended(Linked):
    """The leader of a blend: alpha times the objects' force, and the rest of the follower's.

    The virtual probe is where the leader wants the follower to be, so it has no delay.
    """

    def __init__(self, settings: Teleop, haptics: Haptics, dt: float) -> None:
        super().__init__(settings, "leader", dt)
        self._scene, self._guard = Scene(haptics, stock_for(haptics), dt, blends=True), Guard(dt)
        own, coupling = settings.side("leader"), settings.coupling
        self._limits = own.max_force, own.max_torque
        self._scales = coupling.motion_scale, coupling.force_scale
        self._anchor, self._anchored, self._presence, self._real = np.zeros(3), False, 0.0, 0.0

    def take(self, order: Order) -> None:
        """Its packet has the follower's, that one's anchor, and the dials."""
        packet = (order := _without_dials(order, self._scene)).packet
        if len(packet) == PACKET_SIZE + 3 and not self._anchored:
            self._anchor, self._anchored = np.array(packet[PACKET_SIZE:], float), True
        super().take(order._replace(packet=packet[:PACKET_SIZE]))

    def _feel(self, position: Array, rotation: Array, twist: Array) -> Array:
        scene, turn, (motion, scale) = self._scene, self._turn, self._scales
        real, virtual, buzz = super()._feel(position, rotation, twist), np.zeros(6), np.zeros(3)
        live = self._anchored and self._side.live
        self._presence = towards(self._presence, live, self._dt / self._fade_time)
        if self._anchored:
            probe = self._anchor + self._side.records[0]["shown"][:3]
            force = scene.step(probe, motion * turn @ twist[:3], 0.0)
            if math.isfinite(force.sum() + scene.energy):
                virtual[:3] = self._presence * scale * force @ turn
                buzz += 0.0 if scene.buzz is None else self._presence * scene.buzz
            else:
                self.give_up(_NO_NUMBER)
        energies = scale / motion * scene.energy, scale / motion * scene.supplied
        virtual = self._guard.passed(position, twist, limited(virtual, *self._limits), *energies)
        halves, self._real = real.reshape(2, 3) @ turn.T, math.hypot(*real[:3]) / scale
        halves *= 1 - scene.alpha
        halves[0] += buzz
        return limited((halves @ turn).ravel() + virtual, *self._limits)

    def _news(self) -> tuple[Sequence[float], Sequence[float], Sequence[float]]:
        packet, energies, _ = super()._news()
        return packet, energies, [*self._scene.places(), *self._scene.readout(self._real)]
