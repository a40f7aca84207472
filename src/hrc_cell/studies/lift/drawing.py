"""The lifter from the side and from above, and the robots round the payload."""

import io
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, Rectangle, Wedge

from hrc_cell.cell.polygons import convex_hull
from hrc_cell.mechanisms.lifter import LifterDesign
from hrc_cell.mechanisms.lifter.design import landing_range, wheels
from hrc_cell.mechanisms.payload import Placing
from hrc_cell.mechanisms.payload.terms import SIGMAS
from hrc_cell.studies.lift.planning import Plan

_BLUE, _ORANGE, _GREEN, _RED = "#1f6fd0", "#e8762b", "#2a9d55", "#d03030"


def lifter_figure(design: LifterDesign) -> Figure:
    """To scale, in mm."""
    figure = Figure(figsize=(11, 5), layout="constrained")
    side, above = figure.subplots(1, 2, width_ratios=(3, 2))
    _side(side, design)
    _above(above, design)
    figure.draw_without_rendering()  # Equal scales change the ticks, after the layout made room.
    return figure


def placing_figure(plan: Plan) -> Figure:
    """To scale, in m."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    _payload(figure.subplots(), plan)
    return figure


def drawing(plan: Plan) -> bytes:
    """A PNG of both."""
    figure = Figure(figsize=(11, 11 if plan.layout else 5), layout="constrained")
    grid = figure.add_gridspec(2 if plan.layout else 1, 2, width_ratios=(3, 2))
    _side(figure.add_subplot(grid[0, 0]), plan.design)
    _above(figure.add_subplot(grid[0, 1]), plan.design)
    if plan.layout:
        _payload(figure.add_subplot(grid[1, :]), plan)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=110, bbox_inches="tight")
    return picture.getvalue()


def _side(plot: Axes, design: LifterDesign) -> None:
    lifter = design.lifter
    radius, height = 1000 * lifter.radius, 1000 * lifter.height
    plot.axhline(0, color="0.2", linewidth=1)
    plot.add_patch(Rectangle((-radius, 0), 2 * radius, height, fc="0.9", ec="0.5"))
    path = 1000 * np.array([design.plate(share) for share in np.linspace(0, 1, 100).tolist()])
    plot.plot(*path.T, "--", color=_GREEN, label=f"Path, radius {1000 * design.bar:.1f} mm")
    for share, colour, name in ((0.0, _BLUE, "On the floor"), (1.0, _ORANGE, "Landed")):
        a, b, c, d, p = 1000 * design.linkage(share)
        label = f"{name}, {math.degrees(design.angle(share)):.1f}\N{DEGREE SIGN}"
        plot.plot(*np.array([a, b, c, d]).T, "o-", color=colour, linewidth=2, label=label)
        plot.plot([b[0], p[0], p[0]], [b[1], b[1], p[1]], color=colour, linewidth=1)
        plot.plot([p[0], p[0]], [p[1], (p[1] + b[1]) / 2], color=colour, linewidth=4)
    a, b, c, d, _ = 1000 * design.linkage(0.0)
    plot.fill([a[0], d[0], d[0], a[0]], [a[1], d[1], height, height], color="0.6")
    clear = (radius + 1000 * lifter.clearance_ahead, height + 1000 * lifter.clearance_above)
    centre = 1000 * np.array(design.centre)
    plot.plot(*np.array([path[0], centre, path[-1]]).T, ":", color=_GREEN, linewidth=1)
    marks = {"A": (a, -4, 8), "D": (d, -14, 0), "B": (b, 5, 5), "C": (c, 5, 5)}
    marks |= {"P1": (path[0], 6, 4), "P2": (path[-1], 4, -12), "P3": (clear, 4, -12)}
    for name, (point, right, up) in (marks | {"I": (centre, -10, -4)}).items():
        plot.plot(*point, ".", color="black")
        plot.annotate(name, tuple(point), (right, up), textcoords="offset points")
    plot.set(title="The lifter", xlabel="ahead of the axle (mm)", ylabel="up (mm)")
    _finish(plot, columns=3)


def _above(plot: Axes, design: LifterDesign) -> None:
    lifter, corners = design.lifter, 1000 * wheels(design.lifter)
    least, most = (1000 * (lifter.radius - end) for end in landing_range(lifter))
    plot.add_patch(Circle((0, 0), 1000 * lifter.radius, fc="0.9", ec="0.5"))
    plot.add_patch(Polygon(corners, fill=False, ec=_BLUE, label="The wheels' support"))
    plot.plot(*corners.T, "s", color=_BLUE)
    safe = Wedge((0, 0), least, -90, 90, width=least - most, fc=_GREEN, alpha=0.3)
    plot.add_patch(safe).set_label("Safe for any load")
    turns = 1000 * design.tucked * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 60))
    plot.plot(turns.real, turns.imag, color=_ORANGE, label="Landing, as the turret turns")
    plot.plot(1000 * lifter.centre_ahead, 0, "x", color="black", label="Centre of mass")
    plot.set(title="Against tipping", xlabel="ahead of the axle (mm)", ylabel="left (mm)")
    plot.locator_params(nbins=5)
    _finish(plot, columns=2)


def _payload(plot: Axes, plan: Plan) -> None:
    payload, layout = plan.payload, plan.layout
    if not (payload and payload.outline and layout):
        return
    plot.add_patch(Polygon(payload.outline, fc="#e9d8b8", ec="0.3", label="Payload"))
    for areas, name, style in (
        (payload.restricted, "Restricted", {"fill": False, "ec": _RED, "hatch": "///"}),
        (payload.obstacles, "Obstacle", {"fc": "0.45"}),
    ):
        for index, area in enumerate(areas):
            plot.add_patch(Polygon(area, label=None if index else name)).set(**style)
    x, y = layout.load.centre
    plot.plot(x, y, "x", color="black", label="Centre of mass")
    plot.add_patch(Circle((x, y), SIGMAS * layout.load.centre_sigma, fc="black", alpha=0.15))
    title = "No placing was found"
    if placing := layout.placing:
        _robots(plot, plan.design, placing)
        label = f"Stability margin, {placing.margin:.3f} m"
        plot.add_patch(Circle((x, y), placing.margin, fill=False, ec=_GREEN, ls=":", label=label))
        title = f"{len(placing.stances)} robots round {payload.mass:g} kg"
    plot.set(title=title, xlabel="x (m)", ylabel="y (m)")
    _finish(plot, columns=4)


def _robots(plot: Axes, design: LifterDesign, placing: Placing) -> None:
    radius, half = design.lifter.radius, design.lifter.plate_width / 2
    plot.add_patch(Polygon(convex_hull(placing.contacts), fill=False, ec=_GREEN, label="Support"))
    for number, stance in enumerate(placing.stances, 1):
        across = half * stance.normal[::-1] * [1, -1]
        plate = np.array([stance.contact - across, stance.contact + across])
        (lane,) = plot.plot(*np.array([stance.entry, stance.contact]).T, color=_BLUE, linewidth=1)
        plot.plot(*plate.T, color=_BLUE, linewidth=4, solid_capstyle="butt")
        body = plot.add_patch(Circle(tuple(stance.stand), radius, fc="#cfe0f7", ec=_BLUE, zorder=3))
        under = plot.add_patch(Circle(tuple(stance.carry), radius, fill=False, ec=_ORANGE, ls="--"))
        plot.annotate(str(number), tuple(stance.stand), ha="center", va="center")
        if number == 1:
            lane.set_label("Line of approach")
            body.set_label("Squeezing")
            under.set_label("Carrying")


def _finish(plot: Axes, columns: int) -> None:
    plot.set_aspect("equal", adjustable="datalim")
    plot.autoscale_view()
    plot.grid(alpha=0.3)
    plot.set_axisbelow(True)
    plot.legend(
        ncols=columns,
        frameon=False,
        fontsize="small",
        loc="upper center",
        bbox_to_anchor=(0.5, -0.13),
    )
