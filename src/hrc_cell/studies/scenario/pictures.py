"""A log as a plot, as a film and as a page."""

import io
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from matplotlib.figure import Figure

from hrc_cell.errors import InputError
from hrc_cell.files import read_text, write_atomic
from hrc_cell.recording import film
from hrc_cell.recording.report import drawing
from hrc_cell.recording.report.envelope import Envelope
from hrc_cell.recording.report.markup import escape, tag
from hrc_cell.recording.report.sheet import Chart, Section
from hrc_cell.robot.frames import Array
from hrc_cell.sim.arm_model import COLLISION_GROUP
from hrc_cell.studies.scenario.document import Document
from hrc_cell.studies.scenario.log import SUMMARY, Log
from hrc_cell.studies.scenario.reading import read_scenario
from hrc_cell.studies.scenario.rig import model_of
from hrc_cell.text import printable

_MOST_PANELS, _MOST_LINES = 12, 8
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_Panels = dict[tuple[str, str], list[tuple[str, Array]]]
"""By title and unit: each line's label and values."""


def _panels(log: Log, labels: Sequence[str]) -> _Panels:
    panels: _Panels = {}
    for signal, values in log.signals(labels):
        title = signal.kind.capitalize()
        if signal.kind == "toy":
            title = "Height" if signal.label.endswith(".z") else "Place"
        panels.setdefault((title, signal.unit), []).append((signal.label, values))
    return panels


def _usual(log: Log) -> list[str]:
    """Heights, slips and forces, if there are any."""
    signals = [signal for signal, _ in log.signals()]
    heights = [s.label for s in signals if s.kind == "toy" and s.label.endswith(".z")]
    return heights + [s.label for kind in ("slip", "force") for s in signals if s.kind == kind]


def _ending(log: Log) -> tuple[str, str] | None:
    """And its message, if the run's summary is beside the log."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        summary = json.loads(read_text(log.path.with_name(SUMMARY), 2**20, "summary"))
        return str(summary["ending"]), str(summary["message"])
    return None


def _title(log: Log) -> str:
    """A run that ended early must not pass for a whole one."""
    ending = (_ending(log) or ("finished",))[0]
    mark = "" if ending == "finished" else f" ({ending[:20]})"
    return printable(f"{log.header.name}, simulated{mark}")


def write_plot(log: Log, path: Path, labels: Sequence[str] = ()) -> None:
    """A PNG, with a panel for each quantity."""
    panels = _panels(log, labels or _usual(log))
    if not 0 < len(panels) <= _MOST_PANELS:
        raise InputError(
            f"{log.path}: a plot has 1 to {_MOST_PANELS} quantities, not {len(panels)}. "
            "Choose signals with --signal."
        )
    figure = Figure(figsize=(9, 0.6 + 2 * len(panels)), dpi=100, layout="constrained")
    rows = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, ((title, unit), lines) in zip(rows, panels.items(), strict=True):
        for index, (label, values) in enumerate(lines):
            axes.plot(log.times, values, "--" if index % 2 else "-", label=label, linewidth=1.2)
        axes.set_ylabel(f"{title} ({unit})")
        axes.grid(alpha=0.3)
        axes.margins(x=0)
        columns = 1 + len(lines) // _MOST_LINES
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, ncols=columns)
    rows[-1].set_xlabel("Time (s)")
    figure.suptitle(_title(log), parse_math=False)
    figure.savefig(picture := io.BytesIO(), format="png")
    write_atomic(path, picture.getvalue())


def write_page(log: Log, path: Path, labels: Sequence[str] = ()) -> None:
    """Every signal, drawn as in a bag's report. It runs no script and fetches nothing."""
    duration, charts = max(float(log.times[-1]), 1e-3), ""
    for (title, unit), lines in _panels(log, labels).items():
        chart = Chart(Section.MOTION, "", title, unit)
        for label, values in lines:
            chart.series.setdefault(label, Envelope(duration)).extend(log.times, values)
        charts += drawing.chart(chart, duration, [])
    name, ending = escape(log.header.name), "The run left no summary, so it may have been killed."
    if known := _ending(log):
        ending = f"{known[0].capitalize()}: {known[1]}"
    source = "\n".join(map(escape, log.header.scenario.splitlines()))
    body = tag("header", tag("h1", name) + tag("p", f"Simulated. {escape(ending)}"))
    body += tag(
        "section", charts + tag("details", tag("summary", "The scenario") + tag("pre", source))
    )
    style = files("hrc_cell.recording.report").joinpath("style.css").read_text(encoding="utf-8")
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', name)}{tag('style', style)}</head>{tag('body', body)}</html>\n"
    )
    write_atomic(path, page.encode())


def write_film(
    log: Log, path: Path, speed: float = 1.0, progress: Callable[[float], None] | None = None
) -> None:
    """From the logged positions, so nothing is simulated again."""
    scenario = read_scenario(Document(log.header.scenario, log.path))
    model, positions = model_of(scenario).model, log.rows[:, log.header.positions :]
    if positions.shape[1] != model.nq:
        raise InputError(f"{log.path}: the log does not fit its scenario. Run it again.")
    seen = (model.geom_group != COLLISION_GROUP) & (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE)
    solids = {int(geom): _solid(model.geom(geom)) for geom in np.flatnonzero(seen)}
    data, frames, title = mujoco.MjData(model), [], _title(log)
    for row in film.frame_rows(log.times / speed):
        data.qpos = positions[row]
        mujoco.mj_kinematics(model, data)
        poses = np.tile(np.eye(4), (model.ngeom, 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = data.geom_xmat.reshape(-1, 3, 3), data.geom_xpos
        moved = [solid.moved(poses[geom]) for geom, solid in solids.items()]
        frames.append(film.Frame(moved, f"{title}: {log.times[row]:.2f} s"))
    film.write_film(path, frames, floor=0.0 if scenario.floor else None, progress=progress)


def _solid(geom: Any) -> film.Solid:
    size, colour, kind = geom.size, geom.rgba[:3].tolist(), geom.type[0]
    if kind == mujoco.mjtGeom.mjGEOM_SPHERE:
        return film.sphere(np.zeros(3), size[0], colour)
    if kind == mujoco.mjtGeom.mjGEOM_CYLINDER:
        return film.cylinder(np.eye(4), size[0], 2 * size[1], colour)
    return film.box(np.eye(4), 2 * size, colour)
