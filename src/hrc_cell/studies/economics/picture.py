"""The sensitivity plot."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from hrc_cell.studies.economics import model
from hrc_cell.studies.economics.comparison import Comparison
from hrc_cell.studies.economics.options import COBOT, INDUSTRIAL, LABELS, MANUAL
from hrc_cell.studies.economics.words import percent
from hrc_cell.text import printable

_COLOURS = {INDUSTRIAL: "#e8762b", COBOT: "#1f6fd0"}


def sensitivity_picture(comparison: Comparison) -> bytes | None:
    """A PNG: net present value against interaction, and against each input. None with no robot."""
    if comparison.station is None or not comparison.robots:
        return None
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    _against_interaction(left, comparison, comparison.station)
    _against_each_input(right, comparison, comparison.station)
    currency = printable(comparison.worksheet.currency)
    label = f"net present value{f' ({currency})' if currency else ''}"
    left.set_ylabel(label, parse_math=False)
    right.set_xlabel(label, parse_math=False)
    for axis in (left.yaxis, right.xaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    right.xaxis.set_major_locator(MaxNLocator(5))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def _against_interaction(plot: Axes, comparison: Comparison, station: model.Station) -> None:
    shares, robots = np.linspace(0, 1, 201), comparison.robots
    plot.axhline(0, color="0.3", linewidth=1, label=LABELS[MANUAL])
    for name, robot in robots.items():
        barred, colour = name == COBOT and bool(comparison.no_contact), _COLOURS[name]
        label = LABELS[name] + " (not eligible)" * barred
        if robot.is_known_throughout:
            values = [model.value_at(station, robot, share) for share in shares.tolist()]
            plot.plot(shares, values, "--" if barred else "-", color=colour, label=label)
        planned = robot.interaction / robot.exposure, comparison.results[name].net_present_value
        plot.plot(*planned, "o", color=colour)
    for index, one in enumerate(comparison.break_evens):
        for share, _ in one.crossings:
            at = share, model.value_at(station, robots[one.options[0]], share)
            plot.plot(*at, "x", color="black")
            offset, side = ((-6, -13), "right") if index == 1 else ((6, 6), "left")
            plot.annotate(percent(share), at, offset, textcoords="offset points", ha=side)
    plot.plot([], [], "o", color="0.4", label="As planned")
    plot.plot([], [], "x", color="black", label="Break-even")
    whose = " of the industrial robot" * any(robot.exposure != 1 for robot in robots.values())
    plot.set(
        xlim=(0, 1), xlabel=f"share of interaction{whose}", title="With more or less interaction"
    )
    plot.xaxis.set_major_formatter(PercentFormatter(1))
    plot.grid(alpha=0.3)
    plot.legend()


def _against_each_input(plot: Axes, comparison: Comparison, station: model.Station) -> None:
    swings = {name: model.sensitivity(station, robot) for name, robot in comparison.robots.items()}
    widths: dict[str, float] = {}
    for label, (low, high) in (one for some in swings.values() for one in some.items()):
        widths[label] = max(widths.get(label, 0.0), abs(high - low))
    labels, height = sorted(widths, key=widths.__getitem__), 0.76 / len(swings)
    for index, (name, some) in enumerate(swings.items()):
        planned, colour = comparison.results[name].net_present_value, _COLOURS[name]
        rows = [labels.index(label) + 0.38 - (index + 0.5) * height for label in some]
        for side, alpha in enumerate((0.35, 1.0)):
            changes = [both[side] - planned for both in some.values()]
            plot.barh(rows, changes, height, planned, color=colour, alpha=alpha)
        plot.axvline(planned, color=colour, linewidth=0.8)
    plot.use_sticky_edges = False
    plot.set_yticks(range(len(labels)), labels)
    plot.set_title(f"One input {100 * model.SWING:.0f} % lower (pale) or higher")
    plot.grid(axis="x", alpha=0.3)
