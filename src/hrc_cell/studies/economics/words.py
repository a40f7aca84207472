"""The comparison as a table and as sentences, for both the terminal and the page."""

from collections.abc import Callable

from hrc_cell.studies.economics.comparison import BreakEven, Comparison
from hrc_cell.studies.economics.formulas import MONEY, Formula, plain
from hrc_cell.studies.economics.model import ENDLESS, by_hand
from hrc_cell.studies.economics.options import COBOT, INDUSTRIAL, LABELS, MANUAL, SLOWER
from hrc_cell.studies.shift.tally import (
    COLLABORATIVE,
    FULL_SPEED,
    MODES,
    MOVING,
    SEPARATION,
    STOPPED,
)

CAVEAT = (
    'After Schneider et al., "Hybrid Workstations". This is a plan, and no risk assessment: only '
    "collision tests give the speed at which a cobot may touch a person."
)
_IN_A_SENTENCE = {MANUAL: "manual work", INDUSTRIAL: "the industrial robot", COBOT: "the cobot"}
_MODES = {
    FULL_SPEED: "at full speed",
    SEPARATION: "slowed",
    COLLABORATIVE: "collaborative",
    STOPPED: "stopped",
}


def whole(value: float) -> str:
    """Money, or a count."""
    return f"{round(value):,}"


def percent(share: float) -> str:
    """To a tenth."""
    return f"{100 * share:.1f} %"


def result_of(formula: Formula, currency: str) -> str:
    """Its value with its unit."""
    return f"{plain(formula.value)} {formula.unit.replace(MONEY, currency).lstrip()}".rstrip()


def table(comparison: Comparison) -> list[list[str]]:
    """A label, then a cell for manual work and for each robot. Rows with no figure are left out."""
    station, robots, results = comparison.station, comparison.robots, comparison.results
    options, money = comparison.options, comparison.worksheet.currency or "money"
    rows: list[list[str]] = []

    def row(label: str, manual: str, of: Callable[[str], str]) -> None:
        if any(cells := [manual, *map(of, options)]):
            rows.append([label, *cells])

    def sourced(name: str, key: str, text: str) -> str:
        return f"{text} ({options[name].sources[key]})"

    def figure(label: str, manual: str, field: str, show: Callable[[float], str]) -> None:
        def cell(name: str) -> str:
            if name not in results:
                return ""
            value = getattr(
                results[name] if field in results[name]._fields else robots[name], field
            )
            return "never" if value is None else show(value)

        row(label, manual, cell)

    for mode in MOVING[1:]:
        speeds = {
            n: sourced(n, f"{mode}_speed", f"{o.speeds[mode]:.2f}")
            for n, o in options.items()
            if mode in o.speeds
        }
        row(f"Speed, {_MODES[mode]} (m/s)", "", _from(speeds))
    zones = {
        n: f"{o.slowed.close:.2f} to {o.slowed.far:.2f}" for n, o in options.items() if o.slowed
    }
    row("Slowed, from its base (m)", "", _from(zones))
    if station is None:
        return rows
    manual = by_hand(station)
    alphas = {n: sourced(n, "shares", percent(robot.interaction)) for n, robot in robots.items()}
    row("Share of interaction", "", _from(alphas))
    for mode in MODES:
        row(
            f"Time {_MODES[mode]}",
            "",
            _from({n: percent(r.shares[mode]) for n, r in robots.items()}),
        )
    for mode in MOVING:
        times = {
            n: sourced(n, f"{mode}_cycle_time", _seconds(robot.cycle_times[mode]))
            for n, robot in robots.items()
            if mode in robot.cycle_times
        }
        row(f"Cycle, {_MODES[mode]} (s)", "", _from(times))
    figure("Mixed cycle time (s)", _seconds(station.manual_time), "mixed_cycle_time", _seconds)
    figure("Time a workpiece, in all (s)", _seconds(manual.piece_time), "piece_time", _seconds)
    figure("Output a year", whole(manual.output), "output", whole)
    figure("Change in output", "0", "output_change", lambda value: f"{round(value):+,}")
    figure("Operator's hours a year", whole(manual.labour_hours), "labour_hours", whole)
    figure("Labour release", percent(0), "labour_release", percent)
    figure(f"Investment ({money})", "0", "investment", whole)
    figure(f"Cash in a year ({money})", "0", "cash_in", whole)
    figure(f"Cash out a year ({money})", "0", "running_cost", whole)
    figure(f"Net present value ({money})", "0", "net_present_value", whole)
    cautious = {name: whole(value) for name, value in comparison.cautious_values.items()}
    row(f"The same, estimates {SLOWER:g} x as slow", "", _from(cautious))

    def years(time: float) -> str:
        return f"{time:.2f}" + " (after its use)" * (time > station.years)

    figure("Payback (years)", "", "payback", years)
    figure("Payback with interest (years)", "", "discounted_payback", years)
    return rows


def verdict(comparison: Comparison) -> str:
    """With what speaks against it."""
    best, station = comparison.best, comparison.station
    if best is None or station is None:
        return "No verdict yet: the entries marked as needed are missing."
    terms = f"over {station.years} year{'s' * (station.years > 1)} at {100 * station.interest:g} %"
    if best == MANUAL:
        return f"Manual work is best: no eligible robot has a positive net present value {terms}."
    value = f"{whole(comparison.results[best].net_present_value)} {comparison.worksheet.currency}"
    said = (
        f"{_IN_A_SENTENCE[best].capitalize()} pays best, with a net present value of "
        f"{value.rstrip()} {terms}."
    )
    other = COBOT if best == INDUSTRIAL else INDUSTRIAL
    if not comparison.no_contact:
        second = whole(comparison.results[other].net_present_value)
        said += f" {_IN_A_SENTENCE[other].capitalize()} has {second}."
    if (change := comparison.results[best].output_change) <= -1:
        said += f" It makes {whole(-change)} workpieces a year fewer than are made today."
    if rival := comparison.rival:
        said += (
            f" That rests on an estimated cycle time, and {_IN_A_SENTENCE[rival]} may well be "
            "better: measure it before you decide."
        )
    return said


def payback(comparison: Comparison, name: str) -> str:
    """Of a robot that can be worked out."""
    years, station = comparison.results[name].payback, comparison.station
    if years is None or station is None:
        return "never pays back"
    if years > station.years:
        return f"does not pay back in its {station.years} years of use"
    return f"pays back in {years:.1f} years, without interest"


def flag(comparison: Comparison) -> str:
    """Empty unless the workpiece rules out contact."""
    return comparison.no_contact and (
        f"The workpiece rules out contact ({comparison.no_contact.rstrip('.')}), so the cobot is "
        "not eligible. Its figures are those of a robot that stops when somebody is close."
    )


def break_even(one: BreakEven) -> str:
    """One sentence."""
    at_first = _IN_A_SENTENCE[one.better_without_interaction]
    second = _IN_A_SENTENCE[one.options[1]]
    lead = f"{LABELS[one.options[0]]} against {second}: "
    if not one.crossings:
        return f"{lead}no break-even; {at_first} is at least as good with any interaction."
    turns = (
        f"above a break-even share of {percent(share)}, {_IN_A_SENTENCE[name]}"
        for share, name in one.crossings
    )
    return f"{lead}{at_first} is better with little interaction; {'; '.join(turns)}."


def _from(cells: dict[str, str]) -> Callable[[str], str]:
    return lambda name: cells.get(name, "")


def _seconds(time: float) -> str:
    return "endless" if time > ENDLESS / 2 else f"{time:.2f}"
