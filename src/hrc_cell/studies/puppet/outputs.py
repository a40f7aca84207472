"""A run as a table, a plot of its energy, a film and a summary."""

import io
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from hrc_cell.files import write_atomic
from hrc_cell.mechanisms.puppet.dynamics import Dynamics
from hrc_cell.mechanisms.puppet.robots import Marionette
from hrc_cell.mechanisms.puppet.simulation import Run
from hrc_cell.mechanisms.puppet.spring import END, SPRING, coil
from hrc_cell.studies.puppet.cases import Case
from hrc_cell.text import printable

_MOST_PLOTTED = 20_000
_TRAIL, _TRAIL_STEP = 1.0, 0.01
"""s for which the tool's path stays in a film, and from one of its points to the next."""
_MOST_TRIANGLES, _HULL_POINTS = 20_000, 2000
"""A link with more is filmed as the hull of so many of its points."""


def write_table(path: Path, run: Run) -> None:
    """No header, and the shortest digits that read back to the same floats."""
    rows = (",".join(map(repr, row.tolist())) + "\n" for row in run.positions)
    write_atomic(path, "".join(rows).encode())


def summary(case: Case, marionette: Marionette, run: Run) -> dict[str, Any]:
    """Of plain values. Energies are in J."""
    start, rates = case.start(marionette)
    return {
        "settings": asdict(case) | {"q0": start.tolist(), "dq0": rates.tolist()},
        "joints": list(marionette.joints),
        "rows": len(run.states),
        "simulated_s": float(run.times[-1]),
        "diverged": bool(run.divergence),
        "energy_start": float(run.energies[0].sum()),
        "energy_end": float(run.energies[-1].sum()),
        "energy_taken_by_damping": float(run.states[-1, -1]),
        "energy_in_play": run.in_play,
        "energy_error_percent": 100 * run.energy_error,
    }


def write_plot(path: Path, case: Case, marionette: Marionette, run: Run) -> None:
    """A PNG: each kind of energy, and below it what the integrator has made."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 5.2), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    figure.suptitle(f"{printable(marionette.name)[:40]}: {case.describe()}", parse_math=False)
    rows = np.unique(np.linspace(0, len(run.states) - 1, _MOST_PLOTTED).round().astype(int))
    times, (kinetic, height, spring) = run.times[rows], run.energies[rows].T
    above.plot(times, kinetic, color="#0b62a4", linewidth=1, label="kinetic")
    if case.gravity:
        above.plot(times, height, color="#3d9150", linewidth=1, label="of height")
    if case.stiffness:
        above.plot(times, spring, color=SPRING, linewidth=1, label="in the spring")
    above.plot(times, kinetic + height + spring, color="0.1", linewidth=2, label="total")
    label = "start less damping's work" if case.damping else "at the start"
    above.plot(times, run.expected[rows], "--", color="0.6", linewidth=1.2, label=label)
    above.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    above.set_ylabel("energy (J)")
    below.plot(times, 100 * run.errors[rows] / run.in_play, color=END, linewidth=1)
    below.set(xlabel="time (s)", ylabel=f"integrator's error\n(% of {run.in_play:.3g} J)")
    if run.divergence:
        above.text(0.02, 0.92, _diverged(run), color=END, weight="bold", transform=above.transAxes)
    for plot in (above, below):
        plot.grid(alpha=0.3)
        plot.margins(x=0)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    write_atomic(path, picture.getvalue())


def write_film(
    path: Path,
    case: Case,
    marionette: Marionette,
    run: Run,
    progress: Callable[[float], None] | None = None,
) -> None:
    """In real time. The floor is only a backdrop, and lies below all that the arm reaches."""
    from hrc_cell.recording import film

    links = [film.of_shapes(shapes) for shapes in marionette.shapes]
    for index, parts in enumerate([link.parts for link in links]):
        if (count := len(parts.kinds)) > _MOST_TRIANGLES:
            links[index] = film.hull(parts.centres[:: count // _HULL_POINTS], parts.looks[0])
    loads, rows = case.loads(), film.frame_rows(run.times)
    dynamics = Dynamics(marionette.chain, loads)
    arms = [[*map(film.Solid.moved, links, dynamics.placed(q)[0])] for q in run.positions[rows]]
    points = np.concatenate([link.span() for arm in arms for link in arm])
    size, floor = float(np.linalg.norm(points, axis=1).max()), float(points[:, 2].min())
    fixed = [film.sphere(loads.spring_end, 0.025 * size, END)] if case.stiffness else []
    floor = min(floor, loads.spring_end[2] - 0.03 * size) if case.stiffness else floor
    marks = np.union1d(rows, np.arange(0, rows[-1], max(1, round(_TRAIL_STEP / run.dt))))
    tools = np.array([dynamics.placed(q)[1] for q in run.positions[marks]])
    total = run.energies.sum(axis=1)
    title, frames = f"{marionette.name[:40]}: {case.describe()}", []
    for row, arm in zip(rows, arms, strict=True):
        trail = tools[(row - _TRAIL / run.dt <= marks) & (marks <= row)]
        solids = [*arm, *fixed, film.line(trail, 0.003 * size, film.BLUE)]
        if case.stiffness:
            wire = coil(trail[-1], loads.spring_end, 0.022 * size)
            solids.append(film.line(wire, 0.004 * size, SPRING))
        state = f"t = {run.times[row]:.2f} s    energy {total[row]:.2f} J"
        state += f"    {_diverged(run)}" if run.divergence else ""
        frames.append(film.Frame(solids, f"{title}\n{state}"))
    camera = film.Camera(azimuth=1.15, elevation=0.3)
    film.write_film(path, frames, camera=camera, floor=floor, progress=progress)


def _diverged(run: Run) -> str:
    return f"diverged at {len(run.states) * run.dt:.4g} s"
