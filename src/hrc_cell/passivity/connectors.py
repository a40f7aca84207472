"""The two passive connectors of Borghesan's chapter 5: the PCDC, and the sample and hold.

Each axis is one record with a ledger of its own, `stored`: the energy that has come in at one port
and not left by the other. Below zero, the connector has made energy. It pays that back, and gives
back what it has swallowed, by bending one signal within a bound. `reach` scales the bound: 1 is
the thesis's, and with 0 the connector only observes. Zeros, but for `reach` and `delay`, are the
state at rest.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.passivity.checks import MOST_AXES, positive, vector, whole
from hrc_cell.passivity.compiling import Record, Records, compiled, layout, part, records
from hrc_cell.robot.frames import Array

MOST_DELAY = 31
"""Samples, from asking for a force until it acts."""
NEAR_ZERO = 1e-9
"""No power can be corrected through a signal smaller than this."""
PCDC = layout("reach delay impedance stored estimate flow", efforts=MOST_DELAY + 1)
HOLD = layout("reach stored sampled held")


@part
def correction(stored: float, partner: float, bound: float, dt: float) -> float:
    """What to add to a signal for `dt`, so that with its partner it carries `stored` away."""
    if abs(partner) < NEAR_ZERO:
        return 0.0
    whole_of_it = stored / (dt * partner)
    return math.copysign(min(abs(whole_of_it), bound), whole_of_it)


@part
def pcdc_flow(pcdc: Record, moved: float, effort: float, dt: float) -> float:
    """The velocity for the digital side, after the device has `moved` since the last sample.

    `effort` is what the digital side resists with now: the device is to get its negative. Where
    that rises with the velocity at once, as a damper's does, set `impedance` to that slope, give
    here the effort at the uncorrected velocity, and give the true one to `pcdc_hold`.
    """
    pcdc.stored += pcdc.efforts[int(pcdc.delay)] * moved
    estimate = moved / dt
    bound = pcdc.reach * (abs(estimate - pcdc.estimate) + abs(estimate - pcdc.flow))
    if pcdc.impedance > 0:
        # More could turn the effort round, and each payment would then add to the debt.
        bound = min(bound, abs(effort) / (2 * pcdc.impedance))
    flow: float = estimate + correction(pcdc.stored, effort, bound, dt)
    pcdc.estimate, pcdc.flow = estimate, flow
    return flow


@part
def pcdc_hold(pcdc: Record, effort: float, dt: float) -> None:
    """End the sample that `pcdc_flow` began: this effort goes out to the device."""
    pcdc.stored -= dt * effort * pcdc.flow
    for age in range(int(pcdc.delay), 0, -1):
        pcdc.efforts[age] = pcdc.efforts[age - 1]
    pcdc.efforts[0] = effort


@compiled
def pcdc_step(pcdcs: Records, moved: Array, effort: Array, dt: float, flow: Array) -> None:
    """Algorithm 3 on every axis. Sets `flow`."""
    for axis in range(len(pcdcs)):
        flow[axis] = pcdc_flow(pcdcs[axis], moved[axis], effort[axis], dt)
        pcdc_hold(pcdcs[axis], effort[axis], dt)


@part
def hold_sample(hold: Record, fast: float, slow: float, period: float) -> float:
    """Begin a slow period with both sides' outputs. Returns the slow side's input (Algorithm 4).

    The power into the slow side is its input times its output. `period` is the expected one: the
    ledger stays true if the next sample comes early or late.
    """
    bound = 2 * hold.reach * abs(fast - hold.sampled)
    sampled: float = fast + correction(hold.stored, slow, bound, period)
    hold.sampled, hold.held = sampled, slow
    return sampled


@part
def hold_tick(hold: Record, fast: float, dt: float) -> float:
    """Every fast step, after `hold_sample` where both are due. Returns the slow side's output."""
    held: float = hold.held
    hold.stored += dt * held * (fast - hold.sampled)
    return held


@compiled
def hold_step(holds: Records, fast: Array, slow: Array, dt: float, period: float) -> None:
    """One fast step on every axis. A `period` above 0 begins a slow one."""
    for axis in range(len(holds)):
        if period > 0:
            hold_sample(holds[axis], fast[axis], slow[axis], period)
        hold_tick(holds[axis], fast[axis], dt)


class Pcdc:
    """The passive continuous-discrete connection: between a device's positions and a power port.

    `delay` is the number of samples until a force acts on the device (Note 6).
    """

    def __init__(self, dt: float, axes: int = 1, *, delay: int = 0, reach: float = 1.0) -> None:
        self.dt = positive("dt", dt)
        self.records = records(
            PCDC,
            whole("axes", axes, 1, MOST_AXES),
            delay=whole("delay", delay, 0, MOST_DELAY),
            reach=positive("reach", reach, or_zero=True),
        )
        self._position: Array | None = None
        self._settled = 0.0

    @property
    def energy_error(self) -> float:
        """J that it had made and not paid back, when the last position was read."""
        return self._settled

    def step(self, position: ArrayLike, effort: ArrayLike) -> Array:
        """The velocity for the digital side. That resists with `effort`: send its negative out."""
        axes = len(self.records)
        position, effort = vector("position", position, axes), vector("effort", effort, axes)
        moved = position - (position if self._position is None else self._position)
        flow = np.zeros(axes)
        pcdc_step(self.records, moved, effort, self.dt, flow)
        self._position = position
        self._settled = -float(self.records["stored"].sum() + self.dt * effort @ flow)
        return flow


class SampleAndHold:
    """Joins a system stepped every `dt` to one that is stepped `ratio` times more slowly."""

    def __init__(self, dt: float, ratio: int, axes: int = 1, *, reach: float = 1.0) -> None:
        self.dt, self.ratio = positive("dt", dt), whole("ratio", ratio, 1, 1_000_000)
        self.records = records(
            HOLD, whole("axes", axes, 1, MOST_AXES), reach=positive("reach", reach, or_zero=True)
        )
        self._phase = 0

    @property
    def due(self) -> bool:
        """Whether the next step begins a slow period."""
        return self._phase == 0

    @property
    def energy_error(self) -> float:
        """J that it has made and not paid back."""
        return -float(self.records["stored"].sum())

    def step(self, fast: ArrayLike, slow: ArrayLike) -> tuple[Array, Array]:
        """One fast step, from both outputs: `slow` as held, and `fast` as sampled."""
        axes, period = len(self.records), self.due * self.ratio * self.dt
        fast, slow = vector("fast", fast, axes), vector("slow", slow, axes)
        hold_step(self.records, fast, slow, self.dt, period)
        self._phase = (self._phase + 1) % self.ratio
        return np.array(self.records["held"]), np.array(self.records["sampled"])
