"""The arithmetic. `formulas.py` spells each line of it out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from hrc_cell.studies.shift.tally import FULL_SPEED, MODES, MOVING

HOUR = 3600.0
ENDLESS = 1e12
"""s: the cycle time of a robot that never moves."""
SWING = 0.2
"""By which the sensitivity moves each input."""
_INPUTS = {
    "interaction": "Share of interaction",
    "cycle_times": "Robot's cycle times",
    "manual_time": "Manual cycle time",
    "labour_cost": "Labour cost",
    "value": "Value per workpiece",
    "batches": "Batches wanted",
    "investment": "Investment",
    "running_cost": "Running cost",
    "interest": "Interest",
}


@dataclass(frozen=True)
class Station:
    """What holds for manual work and both robots. Times are in s, and money is a year's."""

    labour_cost: float
    hours: float
    value: float
    batches: float
    batch_size: float
    manual_time: float
    manual_changeover: float
    left_time: float
    """Of the steps that stay with the person."""
    years: int
    interest: float


@dataclass(frozen=True)
class Robot:
    """One way to automate it."""

    interaction: float
    """Alpha."""
    near: Mapping[str, float]
    """How that time is shared among the modes other than full speed."""
    cycle_times: Mapping[str, float]
    """By mode; one that takes no time may be missing."""
    changeover: float
    investment: float
    running_cost: float
    residual_value: float
    exposure: float = 1.0
    """Its alpha over the other robot's: the same people slow a larger robot for longer."""

    @property
    def shares(self) -> dict[str, float]:
        """Of the time, by mode."""
        near = {mode: self.interaction * self.near.get(mode, 0.0) for mode in MODES}
        return near | {FULL_SPEED: 1 - self.interaction}

    @property
    def is_known_throughout(self) -> bool:
        """Whether it can be worked out at any other share of interaction."""
        needed = {FULL_SPEED, *(mode for mode in MOVING if self.near.get(mode))}
        return any(self.near.values()) and needed <= self.cycle_times.keys()


class Manual(NamedTuple):
    """The baseline."""

    piece_time: float
    output: float
    labour_hours: float


class Result(NamedTuple):
    """For one robot, against manual work."""

    mixed_cycle_time: float
    cycle_time: float
    piece_time: float
    output: float
    output_change: float
    labour_hours: float
    labour_release: float
    cash_in: float
    cash_flow: float
    annuity: float
    net_present_value: float
    payback: float | None
    discounted_payback: float | None


def by_hand(station: Station) -> Manual:
    """As much is made as is wanted and as the year allows."""
    piece_time = station.manual_time + station.manual_changeover / station.batch_size
    output = _output(station, piece_time)
    return Manual(piece_time, output, output * piece_time / HOUR)


def loss_each(station: Station) -> float:
    """What a workpiece costs that is made today and no longer: at least the wage for making it.

    With less than that, a robot would earn by standing still while the operator is released.
    """
    wage = station.labour_cost * by_hand(station).piece_time / (HOUR * station.hours)
    return max(station.value, wage)


def evaluate(station: Station, robot: Robot) -> Result:
    """Shares are of time, so it is the rates that add up, and not the cycle times."""
    manual, shares = by_hand(station), robot.shares
    rate = sum(shares[mode] / robot.cycle_times[mode] for mode in MOVING if shares[mode])
    mixed = 1 / max(rate, 1 / ENDLESS)
    cycle, changeover = max(mixed, station.left_time), robot.changeover / station.batch_size
    output = _output(station, cycle + changeover)
    hours = output * (max(robot.interaction * cycle, station.left_time) + changeover) / HOUR
    release, change = 1 - hours / manual.labour_hours, output - manual.output
    wages = station.labour_cost * manual.labour_hours / station.hours
    cash_in = release * wages + change * (station.value if change >= 0 else loss_each(station))
    flow, i, cost = cash_in - robot.running_cost, station.interest, robot.investment
    annuity = sum((1 + i) ** -year for year in range(1, station.years + 1))
    value = -cost + flow * annuity + robot.residual_value * (1 + i) ** -station.years
    payback = discounted = cost / flow if flow > 0 else None
    if payback is not None and i:
        discounted = -math.log1p(-payback * i) / math.log1p(i) if payback * i < 1 else None
    return Result(
        *(mixed, cycle, cycle + changeover, output, change, hours, release),
        *(cash_in, flow, annuity, value, payback, discounted),
    )


def cash_flows(station: Station, robot: Robot) -> list[tuple[float, float]]:
    """From year 0 on: the year's cash flow, and its present value."""
    flows = [-robot.investment, *[evaluate(station, robot).cash_flow] * station.years]
    flows[-1] += robot.residual_value
    return [(flow, flow / (1 + station.interest) ** year) for year, flow in enumerate(flows)]


def value_at(station: Station, robot: Robot | None, interaction: float) -> float:
    """The net present value at that alpha times its `exposure`. None is manual work."""
    if robot is None:
        return 0.0
    own = min(interaction * robot.exposure, 1.0)
    return evaluate(station, replace(robot, interaction=own)).net_present_value


def break_even(station: Station, one: Robot, other: Robot | None) -> list[tuple[float, bool]]:
    """Each share of interaction at which they are worth the same, and whether `one` leads above."""

    def lead(interaction: float) -> float:
        return value_at(station, one, interaction) - value_at(station, other, interaction)

    signs = [(at, gap > 0) for at in np.linspace(0, 1, 401).tolist() if abs(gap := lead(at)) > 1e-6]
    return [
        (float(brentq(lead, low, high, xtol=1e-12)), above)
        for (low, below), (high, above) in pairwise(signs)
        if below != above
    ]


def sensitivity(station: Station, robot: Robot) -> dict[str, tuple[float, float]]:
    """The net present value with one input lower and higher by `SWING`."""
    found = {}
    for name, label in _INPUTS.items():
        if name != "interaction" or robot.is_known_throughout:
            low, high = (_with(station, robot, name, 1 + swing) for swing in (-SWING, SWING))
            found[label] = low.net_present_value, high.net_present_value
    return found


def _with(station: Station, robot: Robot, name: str, factor: float) -> Result:
    if name == "cycle_times":
        robot = replace(
            robot, cycle_times={m: factor * time for m, time in robot.cycle_times.items()}
        )
    elif name == "interaction":
        robot = replace(robot, interaction=min(factor * robot.interaction, 1.0))
    elif hasattr(robot, name):
        robot = replace(robot, **{name: factor * getattr(robot, name)})
    else:
        station = replace(station, **{name: factor * getattr(station, name)})
    return evaluate(station, robot)


def _output(station: Station, piece_time: float) -> float:
    return min(station.batches * station.batch_size, HOUR * station.hours / piece_time)
