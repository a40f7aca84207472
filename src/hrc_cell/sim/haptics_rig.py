"""A virtual partner in lock step, with no arm: a simulated hand holds a haptic device."""

import itertools
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.teleop import Teleop
from hrc_cell.errors import InputError
from hrc_cell.haptics.terms import Readout
from hrc_cell.robot.frames import Array, transform
from hrc_cell.sim.operator import HeldStylus
from hrc_cell.teleop.bridge import Bridge
from hrc_cell.teleop.devices import DevicePort
from hrc_cell.teleop.dials import Panel, split
from hrc_cell.teleop.ends import ENGAGED
from hrc_cell.teleop.inputs import Inputs
from hrc_cell.teleop.words import PERIOD, Flaws


class DeviceRig:
    """The device, its end of the link and the partner are those of the teleop node."""

    def __init__(self, settings: Teleop) -> None:
        leader = settings.leader
        if not (leader and leader.device == "haptic" and settings.virtual):
            raise InputError("this simulation needs a haptic device as leader, and no follower.")
        self._inputs, self._origin = Inputs(settings), leader.origin.matrix
        self._device, self._stylus = DevicePort(settings, self._inputs), HeldStylus()
        ports, nonce = {"leader": self._device}, itertools.count(1).__next__
        self._bridge = Bridge(settings, ports, nonce, Flaws(), simulated=True)
        assert self._bridge.leader is not None  # noqa: S101
        self.leader, self.dt = self._bridge.leader, self._device.dt
        self.panel = Panel(settings.haptics) if settings.haptics else None
        self.closed: Collection[str] | None = ()
        """The stations that are."""
        self.held, self.now, self._due = True, 0.0, 0.0

    @property
    def offset(self) -> Array:
        """Of the device from where it began, in the world's axes."""
        return np.asarray(self._origin[:3, :3] @ self._stylus.position)

    @property
    def position(self) -> Array:
        """In the world."""
        return np.asarray(self._origin[:3, 3] + self.offset)

    @property
    def force(self) -> Array:
        """On the device, in the world's axes."""
        return np.asarray(self._origin[:3, :3] @ self._device.wrench[:3])

    @property
    def readout(self) -> Readout:
        """Of a scene."""
        return split(self.leader.report.figures)[1]

    def engage(self) -> str:
        """With the hand at rest. Returns why that has failed."""
        self._rest(0.05)
        if refusal := self.leader.engage(self.now):
            return refusal
        self._rest(0.05)
        return "" if self.leader.state == ENGAGED else self.leader.reason

    def step(self, aim: ArrayLike) -> None:
        """One of the device's, while the hand means to be at that offset."""
        aim, inputs = np.asarray(aim, float) @ self._origin[:3, :3], self._inputs
        self._stylus.advance(self.dt, aim, self._device.wrench[:3])
        self.now += self.dt
        inputs.take(self.now, "haptic", transform(self._stylus.position))
        self._device.advance(self.now)
        if self.now >= self._due - self.dt / 2:
            self._due = max(self._due + PERIOD, self.now)
            if self.panel:
                self.leader.dials = self.panel.dials(self.now, self.closed)
            self._bridge.step(self.now, inputs.grip(self.now)._replace(held=self.held))

    def _rest(self, seconds: float) -> None:
        for _ in range(round(seconds / self.dt)):
            self.step(self.offset)
