"""What a watched transport leaves: its motion, its signals and its report. All is ground truth."""

from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from hrc_cell.cell.polygons import Array
from hrc_cell.mechanisms.transport.chart import placed
from hrc_cell.mechanisms.transport.drawing import Cargo, Drawing
from hrc_cell.mechanisms.transport.simulator import COLUMNS
from hrc_cell.recording.film.sketches import write_moment
from hrc_cell.recording.motion import Motion
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.robot import sketch
from hrc_cell.robot.sketch import Body, Lines
from hrc_cell.studies.transport.runs import Watched
from hrc_cell.tabular import write_numbers

_TITLE = "Mobile robots carry a payload"
_UNITS = ("_m", "_m", "_rad", "", "_m_s", "_m_s", "_n", "_n", "", "_m")
_SHOWN_HEIGHT, _WALL = 0.4, 0.1
"""m: how tall a fixture is drawn, and the width under which it is only outlined."""


def motion_of(run: Watched) -> Motion:
    """Played at three times its speed."""
    site, drawing, sketches = run.site, Drawing(run.site.settings), []
    solids = [*site.fixtures, *map(np.array, site.settings.sim.unmapped)]
    low, high = site.settings.floor.min(axis=0), site.settings.floor.max(axis=0)
    inside = [one for one in solids if ((one > low + _WALL) & (one < high - _WALL)).all(1).any()]
    scenery = {"fixtures": Body([sketch.prism(one, 0, _SHOWN_HEIGHT) for one in inside], np.eye(4))}
    areas = {"floor": (site.settings.floor, sketch.GREY)}
    areas |= {f"station {name}": (area, sketch.GREEN) for name, area in site.stations.items()}
    lines = {
        name: Lines(sketch.polyline(area, closed=True), colour, 0.02)
        for name, (area, colour) in areas.items()
    }
    start, facing, held = run.moments[0][1].time, np.zeros(0), list[int]()
    for stage, truth in run.moments:
        if stage != "carrying":
            held = [int(k) for k in np.flatnonzero(truth.robots[:, COLUMNS.index("press")])]
            facing = truth.robots[held, 2] - truth.payload[2]
        cargo = Cargo(run.outline, truth.payload, run.payload.height, held, facing)
        dead = np.flatnonzero(truth.robots[:, COLUMNS.index("dead")]).tolist()
        one = drawing.sketch(
            truth.robots, cargo, (), dead, f"t = {truth.time - start:.0f} s: {stage}"
        )
        bodies = {**one.bodies, **(scenery if inside else {})}
        sketches.append(one._replace(bodies=bodies, lines={**one.lines, **lines}))
    times = [truth.time - start for _, truth in run.moments]
    return Motion(_TITLE, times, sketches, speed=3.0, azimuth=-1.75, elevation=0.7)


def write_outputs(
    folder: Path, run: Watched, motion: Motion, result: dict[str, Any], how: str
) -> dict[str, Path]:
    """`how` says in a sentence what has run. Returns the files."""
    files = {"report": "report.html", "plan": "plan.png", "picture": "carrying.png"}
    paths = {key: folder / name for key, name in (files | {"signals": "signals.csv"}).items()}
    settings, times, stages = run.site.settings, np.array(motion.times), [s for s, _ in run.moments]
    robots = np.array([truth.robots for _, truth in run.moments])
    payload = np.array([truth.payload for _, truth in run.moments])
    head = ["time_s", *(f"payload_{name}" for name in ("x_m", "y_m", "theta_rad", "z_m"))]
    head += [
        f"{r}_{c}{unit}" for r in settings.names for c, unit in zip(COLUMNS, _UNITS, strict=True)
    ]
    write_numbers(
        paths["signals"], head, np.column_stack([times, payload, robots.reshape(len(times), -1)])
    )
    _plan(run, robots, payload, stages).savefig(paths["plan"], dpi=110)
    carrying = [k for k, stage in enumerate(stages) if stage == "carrying"] or [len(stages) - 1]
    write_moment(paths["picture"], motion, carrying[len(carrying) // 3])
    firsts = [next(some) for _, some in groupby(range(len(stages)), stages.__getitem__)]
    table = [(stages[k], times[k], times[end] - times[k]) for k, end in pairwise([*firsts, -1])]
    figures = [
        Headline(
            "Delivered", "yes" if result["completed"] else "no", alarming=not result["completed"]
        ),
        Headline(
            "Collisions",
            result["collisions"],
            detail=f"least gap {result['least_gap_mm']:g} mm",
            alarming=result["collisions"] > 0,
        ),
        Headline("Formation error", result["formation_error_mm"], "mm", "the most, under the load"),
        Headline("Weighed", result["mass_kg"], "kg", f"truly {result['true_mass_kg']:g} kg"),
        Headline(
            "Carriers",
            len(result["carriers"]),
            detail=f"stability margin {result['margin_m']:.2f} m",
        ),
        Headline("Duration", result["duration_s"], "s"),
    ]
    failure = f" {run.failed} was made to fall silent, and was taken out." * bool(run.failed)
    sections = [
        Part(
            "The way",
            "Lines are the robots' tracks, thick while they carry.",
            [paths["plan"], paths["picture"]],
        ),
        Part("Signals", pictures=[_signals(run, times, robots)]),
        Part("Stages", table=(("Stage", "From (s)", "Lasted (s)"), table)),
    ]
    lead = (
        f"{how}{failure} Pictures and figures are the simulator's ground truth, which the robots "
        "never saw; only the weight and the margin are their own."
    )
    write_study(
        paths["report"],
        _TITLE,
        lead,
        figures,
        sections,
        warnings=[result["message"]] * bool(result["message"]),
    )
    return paths


def _plan(run: Watched, robots: Array, payload: Array, stages: list[str]) -> Figure:
    site, figure = run.site, Figure(figsize=(9, 6), layout="constrained")
    axes, carrying = figure.subplots(), np.array(stages) == "carrying"
    for name, area in site.stations.items():
        axes.fill(*area.T, color="tab:green", alpha=0.12, label=name)
    for x, y, radius in site.reach:
        axes.add_patch(Circle((x, y), radius, fill=False, linestyle=":", color="0.4"))
    for corners in (*site.fixtures, *map(np.array, site.settings.sim.unmapped)):
        axes.fill(*corners.T, color="0.6")
    for pose, alpha in ((payload[0], 0.25), (payload[-1], 0.7)):
        axes.fill(*placed(pose, run.outline).T, color="goldenrod", alpha=alpha)
    for k, name in enumerate(site.settings.names):
        track = robots[:, k, :2]
        axes.plot(
            *track.T, color=f"C{k}", linewidth=0.9, label=name + " (failed)" * (name == run.failed)
        )
        axes.plot(*np.where(carrying[:, None], track, np.nan).T, color=f"C{k}", linewidth=2.5)
        axes.add_patch(Circle(track[-1], site.settings.lifter.radius, color=f"C{k}", alpha=0.5))
    (left, bottom), (right, top) = site.settings.floor.min(axis=0), site.settings.floor.max(axis=0)
    axes.set(xlim=(left - 0.3, right + 0.3), ylim=(bottom - 0.3, top + 0.3), aspect="equal")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    figure.legend(loc="outside upper center", ncols=6, frameon=False)
    return figure


def _signals(run: Watched, times: Array, robots: Array) -> Figure:
    figure, column = Figure(figsize=(11, 7), layout="constrained"), COLUMNS.index
    plots = {
        "faster wheel (m/s)": np.abs(robots[..., [column("left"), column("right")]]).max(axis=2),
        "squeeze (N)": robots[..., column("press")],
        "load (N)": robots[..., column("load")],
        "formation error (mm)": 1e3 * robots[..., column("slid")],
    }
    rows = figure.subplots(len(plots), sharex=True)
    for axes, (label, values) in zip(rows, plots.items(), strict=True):
        lines = axes.plot(times, values, linewidth=1)
        axes.set_ylabel(label)
    rows[0].axhline(run.site.settings.driving.wheel_speed, color="0.4", linestyle="--")
    rows[-1].set_xlabel("time (s)")
    figure.legend(
        lines, run.site.settings.names, loc="outside upper center", ncols=6, frameon=False
    )
    return figure
