"""What a network is made of: blocks with power ports, and devices."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.passivity.checks import MOST_AXES, positive, vector, whole
from hrc_cell.passivity.connectors import Pcdc
from hrc_cell.robot.frames import Array


@dataclass(frozen=True)
class Port:
    """Some axes of a block."""

    block: "Part"
    axes: tuple[int, ...]


class Part(ABC):
    """On each axis, the input times the output is the power that goes in."""

    def __init__(self, name: str, dt: float, axes: int) -> None:
        self.name, self.dt = name, positive("dt", dt)
        self.axes = whole("axes", axes, 1, MOST_AXES)

    @property
    @abstractmethod
    def energy_error(self) -> float:
        """J that it has made and not paid back. Below zero, it has lost some."""

    def port(self, *axes: int) -> Port:
        """These of its axes, or all."""
        chosen = [whole(f"An axis of {self.name}", axis, 0, self.axes - 1) for axis in axes]
        if len(set(chosen)) < len(chosen):
            raise InputError(f"A port of {self.name} names an axis twice: {axes}.")
        return Port(self, tuple(chosen or range(self.axes)))


class Block(Part):
    """Its output follows from its state alone, so no network of blocks has an algebraic loop."""

    @property
    @abstractmethod
    def output(self) -> Array:
        """For the coming step."""

    @property
    @abstractmethod
    def energy(self) -> float:
        """J in its state."""

    @abstractmethod
    def advance(self, u: Array) -> None:
        """Take a step with an input that has been checked."""

    def sense(self) -> None:
        """Read what does not come through a port. No block of the network has advanced yet."""

    def step(self, u: ArrayLike | None = None) -> Array:
        """Hold this input, or none, for `dt`. Returns the output that it was paired with."""
        held = np.zeros(self.axes) if u is None else vector("The input", u, self.axes)
        output = self.output
        self.sense()
        self.advance(held)
        return output


class Device(Part):
    """Something that moves in continuous time, behind a PCDC. It gives velocity and takes force.

    Set `position` before each step of its network, and apply `force` afterwards.
    """

    def __init__(
        self,
        position: ArrayLike,
        dt: float,
        *,
        delay: int = 0,
        reach: float = 1.0,
        name: str = "device",
    ) -> None:
        self._position = vector("position", position)
        super().__init__(name, dt, len(self._position))
        self._pcdc = Pcdc(dt, self.axes, delay=delay, reach=reach)
        self.force = np.zeros(self.axes)

    @property
    def position(self) -> Array:
        """As last set."""
        return self._position.copy()

    @position.setter
    def position(self, position: ArrayLike) -> None:
        self._position = vector("position", position, self.axes)

    @property
    def energy_error(self) -> float:
        """That of its PCDC."""
        return self._pcdc.energy_error

    def exchange(self, force: Array) -> Array:
        """Take the force for the coming step, and give the velocity."""
        flow = self._pcdc.step(self._position, -force)
        self.force = force
        return flow
