"""The part of a YuMi's stand-in that does not depend on how it is moved."""

from abc import abstractmethod

import numpy as np

from hrc_cell.drivers import sim_protocol as protocol
from hrc_cell.drivers.abb.rws import account
from hrc_cell.drivers.abb.torques import TORQUE_PERIOD, TORQUES, torque_sources
from hrc_cell.drivers.abb.yumi import LETTERS, Axes, settings_of
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.stand_ins.abb.cabinet import Cabinet
from hrc_cell.sim.stand_ins.abb.port import TaskPort
from hrc_cell.sim.stand_ins.abb.web import WebServer
from hrc_cell.sim.stand_ins.base import StandIn


class Yumi(StandIn):
    """A started program first waits for the arms to rest. Whatever ends it stops both."""

    def __init__(self, hookup: Hookup, physics: Physics, cabinet: Cabinet) -> None:
        super().__init__(hookup, physics)
        cell = hookup.cell
        self.cabinet, cabinet.wiring = cabinet, physics.wiring
        self.web = WebServer(account(hookup), cabinet.serve)
        self.error = ""
        """Why the program last ended, as the event log would say."""
        self.sends_torques = True
        self._period, self._axes = cell.robot.period, Axes(cell)
        limits = cell.robot.limits
        self._lower, self._upper = (
            np.array(self._axes.to_abb(bound.tolist())) for bound in (limits.lower, limits.upper)
        )
        self._torque_port = TaskPort(hookup, settings_of(cell).torque_port)
        self._torque_sources = torque_sources(cell) if cell.wrench_source else []
        self._torque_cycles = max(round(TORQUE_PERIOD / self._period), 1)
        self._guided = False

    @property
    def attached(self) -> bool:
        """Whether the program is past its wait."""
        return self._guided

    def send(self, slot: int, due: float) -> None:  # noqa: ARG002
        """One cycle of the program, the hands and the torque task."""
        cabinet, controller = self.cabinet, self.controller
        if self._guided and controller.fault == protocol.COLLISION:
            self.protective_stop()
        elif self._guided and (controller.fault or not cabinet.running):
            self._end(protocol.FAULTS[controller.fault] or "it was told to stop")
        elif not self._guided and cabinet.running:
            controller.command(controller.position.tolist())
            if not controller.fault:
                self._guided = True
                self._begin(slot, self._axes.to_abb(controller.position.tolist()))
        for side, letter in LETTERS.items():
            cabinet.hands[letter].advance(self._period)
            cabinet.hands[letter].drive(cabinet.wiring, side)
        self._send_torques(slot)
        self._cycle(slot, self._axes.to_abb(controller.measure()[0]))

    def receive(self) -> None:
        """Serve the web, after the arms."""
        if not self.cable.pulled:
            self.web.poll(self.physics.time)

    def protective_stop(self) -> None:
        """The motors go off."""
        self.cabinet.state = "guardstop"
        self._end("a protective stop")

    def resume(self) -> None:
        """Turn the motors on. That starts no program."""
        self.cabinet.state = "motoron"

    def close(self) -> None:
        """Close every socket."""
        self.web.close()
        self._torque_port.close()

    @abstractmethod
    def _begin(self, slot: int, degrees: list[float]) -> None:
        """The program takes over the arms, which rest there."""

    @abstractmethod
    def _cycle(self, slot: int, degrees: list[float]) -> None:
        """Command the joints if the program has them, and tell the PC what was measured."""

    def _end(self, error: str) -> None:
        self.error, self._guided, self.cabinet.running = error, False, False
        self.controller.stop(protocol.STOP_REQUESTED)

    def _in_range(self, arm: int, degrees: list[float]) -> bool:
        axes = slice(7 * arm, 7 * arm + 7)
        return bool(((self._lower[axes] <= degrees) & (degrees <= self._upper[axes])).all())

    def _send_torques(self, slot: int) -> None:
        port = self._torque_port
        if self._torque_sources and not (slot % self._torque_cycles or self.cable.pulled):
            port.poll()
            port.received.clear()
            if port.connected and self.sends_torques:
                frame, felt = [0.0] * 14, self.physics.feel()[0]
                for torque, (at, scale) in zip(felt, self._torque_sources, strict=True):
                    frame[at] = torque / scale
                port.send(TORQUES.pack(slot, frame))
