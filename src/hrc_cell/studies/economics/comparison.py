"""From a worksheet to all that the report shows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from hrc_cell.errors import InputError
from hrc_cell.studies.economics import formulas, model
from hrc_cell.studies.economics.gaps import Gap, gaps_of
from hrc_cell.studies.economics.measuring import simulate_all
from hrc_cell.studies.economics.options import COBOT, INDUSTRIAL, LABELS, MANUAL, SLOWER, Option
from hrc_cell.studies.economics.reading import read_worksheet
from hrc_cell.studies.economics.worksheet import Worksheet
from hrc_cell.studies.shift.recorded import read_shift

_PAIRS = ((COBOT, INDUSTRIAL), (INDUSTRIAL, MANUAL), (COBOT, MANUAL))


class BreakEven(NamedTuple):
    """Of two options. Shares are the industrial robot's, and the cobot's keeps in proportion."""

    options: tuple[str, str]
    crossings: list[tuple[float, str]]
    """Each share at which they are worth the same, and the one that is better above it."""
    better_without_interaction: str


@dataclass(frozen=True)
class Comparison:
    """What cannot be worked out yet is None, or missing from its dict."""

    worksheet: Worksheet
    station: model.Station | None
    options: dict[str, Option]
    no_contact: str
    """Why the workpiece rules out contact, or empty."""
    gaps: list[Gap]

    @property
    def robots(self) -> dict[str, model.Robot]:
        """Those that can be worked out."""
        robots = {n: o.robot for n, o in self.options.items() if o.robot and self.station}
        if len(robots) == 2 and all(robot.interaction for robot in robots.values()):
            exposure = robots[COBOT].interaction / robots[INDUSTRIAL].interaction
            robots[COBOT] = replace(robots[COBOT], exposure=exposure)
        return robots

    @property
    def results(self) -> dict[str, model.Result]:
        """Of those."""
        station = self.station
        return {n: model.evaluate(station, robot) for n, robot in self.robots.items() if station}

    @property
    def best(self) -> str | None:
        """By net present value, once all that are eligible are known. Manual work wins a tie."""
        return self._best_of(self._values)

    @property
    def cautious_values(self) -> dict[str, float]:
        """The net present value of each robot with an estimate, if its motions are `SLOWER`."""
        return {
            name: model.evaluate(self.station, robot).net_present_value
            for name, option in self.options.items()
            if self.station and (robot := option.cautious)
        }

    @property
    def rival(self) -> str | None:
        """What is best if the estimates of the best are too hopeful, unless that is the same."""
        if (best := self.best) not in (cautious := self.cautious_values) or best is None:
            return None
        then = self._best_of(self._values | {best: cautious[best]})
        return None if then == best else then

    @property
    def _eligible(self) -> list[str]:
        return [INDUSTRIAL] if self.no_contact else list(self.options)

    @property
    def _values(self) -> dict[str, float]:
        return {name: result.net_present_value for name, result in self.results.items()}

    def _best_of(self, values: dict[str, float]) -> str | None:
        if not values.keys() >= set(self._eligible):
            return None
        return max([MANUAL, *self._eligible], key=lambda name: values.get(name, 0.0))

    @property
    def break_evens(self) -> list[BreakEven]:
        """For each eligible pair that is known at every share."""
        robots = self.robots.items()
        known = {
            n: robot for n, robot in robots if robot.is_known_throughout and n in self._eligible
        }
        found = []
        for first, second in _PAIRS:
            if self.station and first in known and (second in known or second == MANUAL):
                one, other = known[first], known.get(second)
                crossings = model.break_even(self.station, one, other)
                values = [model.value_at(self.station, robot, 0.0) for robot in (one, other)]
                leads = not crossings[0][1] if crossings else values[0] > values[1]
                named = [(share, first if above else second) for share, above in crossings]
                found.append(BreakEven((first, second), named, first if leads else second))
        return found

    @property
    def formulas(self) -> dict[str, list[formulas.Formula]]:
        """By option."""
        lines = {name: list(option.sheet.lines) for name, option in self.options.items()}
        if self.station:
            lines = {MANUAL: formulas.of_manual_work(self.station).lines} | lines
            for name, robot in self.robots.items():
                lines[name] += formulas.of_a_robot(self.station, robot)
        return {name: some for name, some in lines.items() if some}

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the figures."""
        notes = [f"{LABELS[n]}: {note}" for n, o in self.options.items() for note in o.notes]
        notes += [
            f"{LABELS[name]}: an estimated cycle time is a lower bound. If those motions take "
            f"{SLOWER:g} times as long, as they can, its net present value is {round(value):,}. "
            "Simulate or record a shift before you decide."
            for name, value in self.cautious_values.items()
        ]
        notes += [
            f"{LABELS[name]}: it makes {-round(result.output_change):,} workpieces a year fewer "
            "than are made today."
            for name, result in self.results.items()
            if result.output_change <= -1
        ]
        if (cobot := self.robots.get(COBOT)) and cobot.exposure != 1:
            notes.append(
                "Break-even shares are the industrial robot's. The cobot's is "
                f"{cobot.exposure:.3g} times as large, as planned."
            )
        if self.station and self.station.labour_cost < 0.1 * self.station.hours:
            rate = self.station.labour_cost / self.station.hours
            notes.append(f"Labour costs {rate:.2g} an hour. Is 'labour_cost' a whole year's?")
        if self.results and self.worksheet.concept.left_to_person is None:
            notes.append("'concept.left_to_person' is empty, so the robot takes every step.")
        if COBOT in self.results and self.worksheet.analysis.workpiece.sharp_edges is None:
            notes += ["The workpiece is taken to have no sharp edges."] * (not self.no_contact)
        return notes


def compare(path: Path, tell: Callable[[str], None] = lambda _: None) -> Comparison:
    """Read a worksheet, and measure what it asks for. `tell` hears of what takes long."""
    worksheet = read_worksheet(path)
    workpiece, options = worksheet.analysis.workpiece, dict[str, Option]()
    hazards = ["it has sharp edges"] if workpiece.sharp_edges else []
    no_contact = "; ".join([*hazards, *filter(None, [workpiece.other_hazard])])
    for name in (INDUSTRIAL, COBOT):
        try:
            options[name] = option = Option(worksheet, name, may_touch=not no_contact)
            if option.given.recorded:
                tell(f"Reading the recorded shift: {LABELS[name].lower()}")
                option.measured, notes = read_shift(option.given.recorded)
                option.notes += notes
        except InputError as error:
            raise InputError(f"{path}: 'planning.{name}': {error}") from error
    if cells := {n: o.cell for n, o in options.items() if o.cell and o.can_be_simulated}:
        tell(f"Simulating the shift: {' and '.join(LABELS[name].lower() for name in cells)}")
        for name, measured in simulate_all(cells, worksheet.planning.shift).items():
            options[name].measured = measured
    gaps = gaps_of(worksheet)
    station = None if any(gap.needed for gap in gaps) else _station(worksheet)
    for option in options.values():
        option.settle()
        gaps += [gap for gap in option.gaps if gap not in gaps]
    return Comparison(worksheet, station, options, no_contact, gaps)


def _station(worksheet: Worksheet) -> model.Station:
    """Of a worksheet that has all of these."""
    steps, left = worksheet.analysis.steps, worksheet.concept.left_to_person or ()
    given = worksheet.analysis.production.model_dump()
    return model.Station(
        labour_cost=given["labour_cost"],
        hours=given["working_hours"],
        value=given["value_per_workpiece"],
        batches=given["batches"],
        batch_size=given["batch_size"],
        manual_time=sum(step.time for step in steps),
        manual_changeover=given["changeover"],
        left_time=sum(step.time for step in steps if step.name in left),
        **worksheet.planning.model_dump(include={"years", "interest"}),
    )
