"""The stand-in itself: its ports, and the state that it reports."""

import socket
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.rtde.signals import BITS
from hrc_cell.robot.frames import cross_matrix
from hrc_cell.robot.ur_kinematics import base_in_root
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.stand_ins.base import StandIn
from hrc_cell.sim.stand_ins.cable import LASTING
from hrc_cell.sim.stand_ins.rtde import runtime, services
from hrc_cell.sim.stand_ins.rtde.exchange import Exchange
from hrc_cell.sim.stand_ins.rtde.sockets import Client, Servers

_VERSIONS = {"e": (5, 11, 1, 108318), "cb3": (3, 15, 8, 106339)}
_BANKS = {"standard": (0, 0xFF), "configurable": (8, 0xFF), "tool": (16, 0x03)}
_SAFETY_BITS = {1: 0x001, 2: 0x002, 3: 0x404, 5: 0x410, 6: 0x4A0, 7: 0x4C0}


class ControlBox(StandIn):
    """An e-Series or CB3 controller, powered on and in remote control."""

    def __init__(self, hookup: Hookup, physics: Physics) -> None:
        super().__init__(hookup, physics)
        cell, tool = hookup.cell, hookup.cell.limbs[0].tool
        self.version = _VERSIONS[cell.arm.rtde.series_of(cell.robot)]
        self.rate = 1 / cell.robot.period
        self.runtime = runtime.Runtime(self.controller)
        self.table = cell.arm.rtde.table(cell.robot)
        self.payload = tool.load if tool else (0.0, (0.0, 0.0, 0.0))
        """Mass and centre, as on the pendant."""
        self.slider, self.outputs = 1.0, 0
        self.fieldbus: set[str] = set()
        """The inputs that a fieldbus has claimed."""
        self._taken_out = self.payload if tool and tool.sensor.compensated else None
        self._base_R_world = (cell.arm.base.matrix @ base_in_root(cell.robot))[:3, :3].T
        self._values: dict[str, Any] = {}
        self._cycles, self._answered = 0, True
        ports: dict[int, Callable[[socket.socket], Client]] = {
            29999: self._dashboard,
            30001: self._primary,
            30002: partial(services.Scripts, self.runtime),
            30003: partial(services.Scripts, self.runtime),
            30004: partial(Exchange, self),
            30011: self._primary,
        }
        self.servers = Servers(hookup.robot_ip, ports)

    @property
    def attached(self) -> bool:
        """Whether a script is following a client's targets."""
        return self.runtime.state == runtime.PLAYING and bool(self.runtime.target)

    @property
    def exchanges(self) -> list[Exchange]:
        """The RTDE connections, oldest first."""
        return [client for client in self.servers.clients.values() if isinstance(client, Exchange)]

    def receive(self) -> None:
        """What was sent while the cable was pulled comes afterwards, as TCP has it."""
        if not self.cable.pulled:
            self.servers.serve()

    def send(self, slot: int, due: float) -> None:  # noqa: ARG002
        """A client that is behind loses packages. A single mishap befalls one at the full rate."""
        self.late += self.attached and not self._answered
        self._cycles, self._answered = self._cycles + 1, False
        self.runtime.cycle()
        self._measure(slot)
        for client in self.exchanges:
            if client.unsent:
                client.send(b"")
            elif client.started and self._cycles % client.every == 0:
                packages = [client.package(self._value)]
                if client.every == 1 or self.cable.fault in LASTING:
                    packages = self.cable.carry(packages[0], client.number)
                client.send(b"".join(packages))

    def claimed(self, asker: Exchange) -> set[str]:
        """The inputs that others have."""
        return self.fieldbus.union(*(each.inputs for each in self.exchanges if each is not asker))

    def take(self, inputs: Mapping[str, Any]) -> None:
        """One package's values."""
        self.runtime.registers.update(inputs)
        if runtime.COMMAND in inputs:
            self._answered = True
            self.runtime.commanded()
        for bank, (shift, pins) in _BANKS.items():
            if mask := (inputs.get(f"{bank}_digital_output_mask", 0) & pins) << shift:
                levels = inputs.get(f"{bank}_digital_output", 0) << shift
                self.outputs = self.outputs & ~mask | levels & mask
                for name, bit in BITS.items():
                    self.physics.wiring.switch(name, bool(self.outputs >> bit & 1))
        if inputs.get("speed_slider_mask") and 0 <= inputs.get("speed_slider_fraction", -1) <= 1:
            self.slider = inputs["speed_slider_fraction"]

    def protective_stop(self) -> None:
        """As for a collision."""
        self.runtime.halt(runtime.PROTECTIVE_STOP, "it felt a collision")

    def resume(self) -> None:
        """Unlock a protective stop."""
        if self.runtime.safety == runtime.PROTECTIVE_STOP:
            self.runtime.release()

    def close(self) -> None:
        """Close every socket."""
        self.servers.close()

    def _dashboard(self, link: socket.socket) -> Client:
        return services.Dashboard(self.runtime, self.version, link)

    def _primary(self, link: socket.socket) -> Client:
        return services.Primary(self.table, self.version, link)

    def _value(self, name: str) -> Any:
        return self._values[name] if name in self._values else self.runtime.registers[name]

    def _measure(self, slot: int) -> None:
        now, (position, velocity) = self.runtime, self.controller.measure()
        playing = now.state == runtime.PLAYING
        self._values = {
            "timestamp": slot / self.rate,
            "actual_q": position,
            "actual_qd": velocity,
            "actual_TCP_force": self._wrench(),
            "payload": self.payload[0],
            "payload_cog": self.payload[1],
            "speed_scaling": float(playing),
            "target_speed_fraction": self.slider,
            "robot_mode": now.mode,
            "safety_mode": now.safety,
            "safety_status": now.safety,
            "runtime_state": now.state,
            "robot_status_bits": (now.mode == runtime.RUNNING) | playing << 1,
            "safety_status_bits": _SAFETY_BITS.get(now.safety, 0x400),
            "actual_digital_input_bits": self._inputs(),
            "actual_digital_output_bits": self.outputs,
        }

    def _inputs(self) -> int:
        levels = self.outputs
        for name, holds in self.physics.wiring.sensors().items():
            if name in BITS:
                levels = levels & ~(1 << BITS[name]) | holds << BITS[name]
        return levels

    def _wrench(self) -> list[float]:
        """At the flange, in the base's axes, less the weight of the pendant's payload."""
        if not (signals := self.physics.feel()[1]):
            return [0.0] * 6
        world_R_flange = self.controller.data.site_xmat[0].reshape(3, 3)
        gravity = self.controller.model.opt.gravity @ world_R_flange
        wrench = np.reshape(signals, (2, 3))
        for sign, load in ((1, self._taken_out), (-1, self.payload)):
            if load:
                weight = sign * load[0] * gravity
                wrench += weight, cross_matrix(np.array(load[1])) @ weight
        turned: list[float] = (wrench @ (self._base_R_world @ world_R_flange).T).ravel().tolist()
        return turned


def make_stand_in(hookup: Hookup, physics: Physics) -> StandIn:
    """At the ports that Universal Robots has fixed."""
    return ControlBox(hookup, physics)
