"""The floor plan of a checked cell."""

import io
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from numpy.typing import ArrayLike

from hrc_cell.cell.load import Cell
from hrc_cell.safety.check import Report
from hrc_cell.safety.layout.findings import Spacing
from hrc_cell.safety.layout.floor import is_fence

_INK, _GREY, _RED, _GREEN = "#22272e", "#6b7480", "#d1242f", "#1a7f37"
_ARM, _BLUE, _TEAL, _PURPLE, _AMBER = "#e8710a", "#1f6feb", "#14919b", "#8250df", "#bf8700"
_WIDTH, _PLAN_WIDTH, _LINE = 10.0, 7.0, 0.17
"""Inches: the picture, the plan in it, and a line of text."""
_MOST_PROBLEMS = 12
_PAPER = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none", "alpha": 0.95}


def floor_plan(cell: Cell, report: Report, title: str) -> bytes:
    """A PNG of the cell from above, with its distances, and its problems numbered."""
    low, high = report.floor.points[0, 0], report.floor.points[-1, -1]
    height = float(np.clip(_PLAN_WIDTH * (high - low)[1] / (high - low)[0], 3.2, 9.0))
    lines = _problem_lines(report)
    below = 1.0 + _LINE * len(lines)
    figure = Figure(figsize=(_WIDTH, below + height + 0.9))
    total = figure.get_figheight()
    axes = figure.add_axes((0.07, below / total, _PLAN_WIDTH / _WIDTH, height / total))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", axisbelow=True)
    axes.set_xlabel("x in m", color=_GREY)
    axes.set_ylabel("y in m", color=_GREY)
    axes.grid(color="#eceff2")
    axes.tick_params(colors=_GREY, length=0)
    axes.spines[:].set_color("#d0d7de")
    _fixtures(axes, cell)
    _devices(axes, cell)
    _arm(axes, cell, report)
    for spacing in report.spacings:
        _distance(axes, cell, report, spacing)
    _problems(axes, report)
    entries = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    axes.legend(
        entries.values(), entries, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False
    )

    def write(inches: float, text: str, **style: Any) -> None:
        figure.text(0.07, inches / total, text, va="top", parse_math=False, **style)

    count = len(report.problems)
    verdict = "passes" if report.passed else f"{count} problem{'s' * (count > 1)}"
    colour = _GREEN if report.passed else _RED
    write(total - 0.2, f"{title}: {verdict}", size=15, weight="bold", color=colour)
    robots = " and ".join(view.robot.name for view in cell.views)
    facts = f"{robots}, at rest {report.stopping_time:.3f} s after it begins to brake"
    write(total - 0.55, facts, size=10, color=_GREY)
    write(below - 0.6, "\n".join(lines), size=9, color=_INK, linespacing=1.3)
    caveat = "No certified assessment. The standards' constants are from secondary sources."
    write(0.28, caveat, size=8, color=_GREY)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=120)
    return file.getvalue()


def _problem_lines(report: Report) -> list[str]:
    lines = []
    for number, problem in enumerate(report.problems[:_MOST_PROBLEMS], 1):
        lines += textwrap.wrap(f"{number}.  {problem.message}", 135, subsequent_indent="     ")
    if (more := len(report.problems) - _MOST_PROBLEMS) > 0:
        lines.append(f"And {more} more, which the command lists.")
    return lines


def _patch(
    axes: Axes, corners: ArrayLike, colour: str, fill: float, label: str, **style: Any
) -> None:
    face = to_rgba(colour, fill)
    axes.add_patch(Polygon(np.asarray(corners), fc=face, ec=colour, label=label, **style))


def _name(axes: Axes, at: ArrayLike, text: str, colour: str, **style: Any) -> None:
    x, y = np.asarray(at, float)
    style = {"ha": "center", "va": "center", "size": 8, **style}
    axes.annotate(text, (x, y), color=colour, zorder=8, parse_math=False, **style)


def _shifted(direction: ArrayLike, points: float) -> dict[str, Any]:
    """The style of a label that stands this far from its place."""
    vector = np.asarray(direction, float)
    vector = vector / max(float(np.linalg.norm(vector)), 1e-9)
    return {"xytext": tuple(points * vector), "textcoords": "offset points"}


def _angle(direction: ArrayLike) -> float:
    """Degrees by which text along it is turned, never upside down."""
    dx, dy = np.asarray(direction, float)
    return float(90 - (90 - np.degrees(np.arctan2(dy, dx)).round()) % 180)


def _fixtures(axes: Axes, cell: Cell) -> None:
    for fixture in cell.settings.blocks:
        if is_fence(fixture):
            _patch(axes, fixture.footprint(), _INK, 1.0, "fence", lw=1.2, zorder=5)
        else:
            _patch(
                axes, fixture.footprint(), "#9aa4af", 0.35, "bench or the like", lw=0.8, zorder=1
            )
    for station in cell.settings.stations:
        _patch(axes, station.area, _PURPLE, 0.07, "station's area", lw=0.9, ls=":", zorder=2)
        _name(axes, _towards_a_corner(station.area, 1), station.name, _PURPLE, weight="bold")


def _towards_a_corner(area: ArrayLike, index: int) -> ArrayLike:
    """A place for a name that keeps clear of the distance, which mostly runs down the middle."""
    corners = np.asarray(area, float)
    return np.asarray(0.62 * corners.mean(axis=0) + 0.38 * corners[index])


def _devices(axes: Axes, cell: Cell) -> None:
    safety, base = cell.settings.safety, np.array(cell.arm.base.xyz[:2])
    if safety.area and safety.area != safety.protective_field:
        _patch(axes, safety.area, _BLUE, 0.06, "scanned area", lw=1.2, zorder=2)
    if safety.warning_field:
        _patch(axes, safety.warning_field, _AMBER, 0.1, "warning field", lw=1, zorder=2)
    if safety.protective_field:
        _patch(axes, safety.protective_field, _BLUE, 0.16, "protective field", lw=1.2, zorder=2)
    for mat in safety.mats:
        _patch(axes, mat.area, _TEAL, 0.16, "mat", lw=0.8, zorder=2)
        _name(axes, _towards_a_corner(mat.area, 2), mat.name, _TEAL)
    for curtain in safety.curtains:
        ends = np.array(curtain.line, float)
        axes.plot(*ends.T, "s-", color=_BLUE, lw=2, ms=4, label="light curtain", zorder=6)
        middle, turn = ends.mean(axis=0), _angle(ends[1] - ends[0])
        _name(axes, middle, curtain.name, _BLUE, rotation=turn, **_shifted(middle - base, 10))
    for scanner in safety.scanners:
        at = np.array(scanner.pose.xyz[:2], float)
        axes.plot(*at, "D", color="#f2c200", mec=_INK, ms=6, label="scanner", zorder=7)
        side = 1 if at[1] >= base[1] else -1
        _name(axes, at, scanner.name, _INK, bbox=_PAPER, **_shifted((0, side), 13))


def _arm(axes: Axes, cell: Cell, report: Report) -> None:
    for centre, radius in zip(report.reach.centres, report.reach.radii, strict=True):
        face = to_rgba(_ARM, 0.2 / len(report.reach.radii))
        axes.add_patch(Circle(tuple(centre[:2]), radius, fc=face, ec=_ARM, label="arm's reach"))
    for name, feeder in cell.settings.feeders.items():
        axes.add_patch(Polygon(feeder.floor, fc=to_rgba(_ARM, 0.1), ec=_ARM, ls="--", label=name))
    for arm in cell.settings.arms:
        axes.plot(*arm.base.xyz[:2], "o", color=_ARM, mec="white", ms=9, zorder=7)


def _distance(axes: Axes, cell: Cell, report: Report, spacing: Spacing) -> None:
    """The line that the device must stay beyond, and the arrow to where it is."""
    if spacing.ends is None:
        return
    colour = _RED if spacing.too_close else _GREEN
    device, arm = spacing.ends
    points = report.floor.points[::3, ::3]
    area = {station.name: station.area for station in cell.settings.stations}.get(spacing.station)
    # Only the part of that line which faces the device is of interest.
    corners = next(b.corners for b in report.floor.barriers if b.name == spacing.name)
    shown = report.floor.near([corners if area is None else area], 0.3)
    shown |= report.floor.near([corners], spacing.short_mm / 1e3 + 0.3)
    gaps = np.full(points.shape[:2], np.nan)
    wanted = shown[::3, ::3]
    gaps[wanted] = report.reach.gap_within(points[wanted], area)
    if np.nanmin(gaps) < spacing.required.value < np.nanmax(gaps):
        axes.contour(
            *np.moveaxis(points, 2, 0),
            np.ma.masked_invalid(gaps),
            [spacing.required.value],
            colors=colour,
            linestyles="--",
            linewidths=1.1,
            zorder=4,
        )
        label = "distance not kept" if spacing.too_close else "minimum distance"
        axes.plot([], [], "--", color=colour, lw=1.1, label=label)
    arrow = {"arrowstyle": "<|-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "lw": 1.1}
    axes.annotate("", tuple(device), tuple(arm), arrowprops=arrow, zorder=7)
    text = f"is {spacing.actual_mm} mm\nneeds {spacing.required_mm} mm"
    _name(axes, (device + arm) / 2, text, colour, bbox=_PAPER, rotation=_angle(device - arm))


def _problems(axes: Axes, report: Report) -> None:
    floor = report.floor
    marked = np.full(floor.gap.shape, np.nan)
    for number, problem in enumerate(report.problems, 1):
        if problem.kind == "way_round":
            axes.plot(*problem.points.T, color=_RED, lw=2, label="unguarded way", zorder=6)
        else:
            columns, rows = ((problem.points - floor.points[0, 0]) / floor.step).round().T
            marked[rows.astype(int), columns.astype(int)] = 1
        if problem.where is not None:
            badge = {"boxstyle": "circle,pad=0.25", "facecolor": _RED, "edgecolor": "white"}
            leader = {"arrowstyle": "-", "color": _RED, "shrinkB": 0}
            turn = np.radians(-35 - 110 * (number - 1))
            style = {"bbox": badge, "arrowprops": leader, "weight": "bold"}
            shift = _shifted((np.cos(turn), np.sin(turn)), 34)
            _name(axes, problem.where, str(number), "white", **style, **shift)
    if not np.isnan(marked).all():
        (left, bottom), (right, top) = floor.points[0, 0], floor.points[-1, -1]
        shades, extent = ListedColormap([_RED]), (left, right, bottom, top)
        axes.imshow(marked, shades, alpha=0.45, origin="lower", extent=extent, zorder=3)
        axes.fill([], [], color=_RED, alpha=0.45, lw=0, label="problem")
