"""Blocks that are joined at their power ports, and stepped together."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.passivity.blocks import Block, Device, Part, Port
from hrc_cell.passivity.checks import vector
from hrc_cell.passivity.connectors import SampleAndHold
from hrc_cell.robot.frames import Array

End = Part | Port


@dataclass(frozen=True)
class _Link:
    """`slow` takes `sign` times the output of `fast`, and `fast` minus that of the other's."""

    fast: Part
    fast_axes: list[int]
    slow: Part
    slow_axes: list[int]
    sign: int
    hold: SampleAndHold | None


class Network:
    """In each link, the first takes the output of the second, which takes minus the first's.

    So a link neither makes nor loses power. Inputs from several links add up. Between blocks with
    different `dt` the link is a passive sample and hold.
    """

    def __init__(self, links: Sequence[tuple[End, End]]) -> None:
        pairs = [_ports(link) for link in links]
        if not pairs:
            raise InputError("A network needs at least one link.")
        self._parts = list(dict.fromkeys(port.block for pair in pairs for port in pair))
        names = [part.name for part in self._parts]
        if twice := {name for name in names if names.count(name) > 1}:
            raise InputError(f"Two blocks are called {twice.pop()!r}; give each its own name.")
        self.dt = min(part.dt for part in self._parts)
        """Of one step: the shortest of its blocks'."""
        quickest = min(self._parts, key=lambda part: part.dt)
        self._every = {part: _ratio(quickest, part) for part in self._parts}
        self._links = [_link(*pair) for pair in pairs]
        self._blocks = [part for part in self._parts if isinstance(part, Block)]
        self._inputs: dict[Part, Array] = {}
        self._steps = 0

    @property
    def time(self) -> float:
        """Since it was made."""
        return self._steps * self.dt

    @property
    def energy(self) -> float:
        """J in all blocks."""
        return sum(block.energy for block in self._blocks)

    def energy_errors(self) -> dict[str, float]:
        """J that each block, device and hold has made and not paid back. One that grows leaks."""
        errors = {part.name: part.energy_error for part in self._parts}
        for link in self._links:
            if link.hold:
                name = f"hold from {link.fast.name} to {link.slow.name}"
                errors[name] = errors.get(name, 0.0) + link.hold.energy_error
        return errors

    def step(self, inputs: Mapping[Block, ArrayLike] | None = None) -> None:
        """Advance by `dt`. `inputs` add to those from links.

        A slower block takes its input when its period begins, and changes when that ends.
        """
        due = {p: np.zeros(p.axes) for p in self._parts if self._steps % self._every[p] == 0}
        for block, given in (inputs or {}).items():
            if block not in self._blocks:
                raise InputError("Inputs are for the blocks of this network; a device takes none.")
            extra = vector(f"The input of {block.name}", given, block.axes)
            if block in due:
                due[block] += extra
        for block in self._blocks:
            if block in due:
                block.sense()
        self._exchange(due)
        self._inputs |= due
        self._steps += 1
        for block in self._blocks:
            if self._steps % self._every[block] == 0:
                block.advance(self._inputs[block])

    def _exchange(self, due: dict[Part, Array]) -> None:
        """Add what comes through the links to the inputs that are due."""
        outputs: dict[Part, Array] = {block: block.output for block in self._blocks}
        links = [link for link in self._links if link.fast in due]
        # A device is always the fast end, and its velocity depends on its force.
        for link in links:
            due[link.fast][link.fast_axes] -= link.sign * outputs[link.slow][link.slow_axes]
        outputs |= {part: part.exchange(u) for part, u in due.items() if isinstance(part, Device)}
        for link in links:
            sent = link.sign * outputs[link.fast][link.fast_axes]
            if link.hold:
                sent = link.hold.step(sent, outputs[link.slow][link.slow_axes])[1]
            if link.slow in due:
                due[link.slow][link.slow_axes] += sent


def _ports(link: object) -> tuple[Port, Port]:
    ends = link if isinstance(link, tuple | list) else ()
    if len(ends) != 2 or not all(isinstance(end, Part | Port) for end in ends):
        raise InputError("Each link must be a pair of blocks, devices or ports.")
    first, second = (end if isinstance(end, Port) else end.port() for end in ends)
    return first, second


def _ratio(fast: Part, slow: Part) -> int:
    ratio = round(slow.dt / fast.dt)
    if not math.isclose(ratio * fast.dt, slow.dt, rel_tol=1e-9):
        raise InputError(
            f"The dt of {slow.name}, {slow.dt:g} s, must be a whole multiple of that of "
            f"{fast.name}, {fast.dt:g} s."
        )
    return ratio


def _link(first: Port, second: Port) -> _Link:
    if len(first.axes) != len(second.axes):
        raise InputError(
            f"{first.block.name} has {len(first.axes)} axes, and {second.block.name} has "
            f"{len(second.axes)}; choose as many of each with `port`."
        )
    swap = isinstance(second.block, Device) or (
        not isinstance(first.block, Device) and second.block.dt < first.block.dt
    )
    fast, slow = (second, first) if swap else (first, second)
    if isinstance(slow.block, Device) or slow.block.dt < fast.block.dt * (1 - 1e-9):
        raise InputError(
            f"Link the device {fast.block.name} to a block, such as a spring, whose dt is not "
            f"shorter than its own; {slow.block.name} is none."
        )
    ratio = _ratio(fast.block, slow.block)
    hold = SampleAndHold(fast.block.dt, ratio, len(fast.axes)) if ratio > 1 else None
    return _Link(fast.block, list(fast.axes), slow.block, list(slow.axes), 1 if swap else -1, hold)
