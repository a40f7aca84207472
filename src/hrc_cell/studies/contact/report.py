"""The report of a contact scenario, with its table of signals and its motion."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
from matplotlib.figure import Figure

from hrc_cell.files import write_atomic
from hrc_cell.recording.film.sketches import write_moment
from hrc_cell.recording.motion import Motion
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.studies.contact.building import Scene
from hrc_cell.studies.contact.drawing import Drawing
from hrc_cell.studies.contact.running import Run, doubts, summary
from hrc_cell.tabular import write_numbers

SCHEME_NAMES = {"alpha": "nonsmooth generalised-alpha", "moreau": "Moreau-Jean"}
_WEIGHT_ARROW = 0.3
"""m: the length of an arrow that bears a body of the mean weight."""
_PLOTTED, _FLOOR = 8, 1e-16


def motion_of(scene: Scene, done: Run) -> Motion:
    """With the contact forces as arrows."""
    drawing, scenario = Drawing(scene.world), scene.scenario
    mass = pin.computeTotalMass(scene.world.model) / len(scene.followed)
    scale = _WEIGHT_ARROW / (9.81 * mass) * (25 if scenario.robots else 1)
    sketches = []
    for step in done.moments:
        caption = f"t = {step.t:.2f} s, {len(step.contacts.gaps)} contacts"
        caption += "" if step.converged else ". This step did not converge."
        sketches.append(drawing.sketch(step, caption, {}, scale, 2 * _WEIGHT_ARROW, 0.004))
    times = [step.t for step in done.moments]
    return Motion(scenario.title, times, sketches, speed=min(1.0, scenario.duration / 4))


def write_report(folder: Path, scene: Scene, runs: Sequence[Run], motion: Motion) -> dict[str, Any]:
    """The first run is the scenario's; a second is drawn beside it. Returns the summary."""
    done, scenario = runs[0], scene.scenario
    figures, *others = (summary(scene, one) for one in runs)
    warnings = doubts(scene, done)
    result = {"completed": not warnings, "simulated": True, "folder": str(folder), **figures}
    result |= {"warnings": warnings, "compared": others[0] if others else None}
    write_atomic(folder / "summary.json", json.dumps(result, indent=2).encode())
    signals = np.column_stack([*done.signals.values()])
    write_numbers(folder / "signals.csv", list(done.signals), signals)
    stills = {folder / "start.png": 0, folder / "end.png": -1}
    for path, index in stills.items():
        write_moment(path, motion, index)
    plots = {"motion.png": _motion_plot(scene, runs), "solver.png": _solver_plot(scene, runs)}
    missed = figures["unconverged_steps"]
    load = f"median processor time, with up to {figures['most_contacts']} contacts"
    headlines = [
        Headline("Deepest penetration", f"{figures['penetration_m']:.1e}", "m"),
        Headline("Steps not converged", missed, "", f"of {figures['steps']}", bool(missed)),
        Headline("Largest residual", f"{figures['residual']:.1e}", "m/s"),
        Headline("A step takes", figures["median_step_ms"], "ms", load),
    ]
    head = [
        "Body",
        "Scheme",
        "Moved (m)",
        "Last speed (m/s)",
        "Last spin (rad/s)",
        "At rest from (s)",
    ]
    rows = [
        [name, SCHEME_NAMES[one["scheme"]], *list(one["bodies"][name].values())[1:]]
        for name in scene.followed
        for one in (figures, *others)
    ]
    keys = "penetration_m", "loop_error_m", "unconverged_steps", "median_step_ms"
    schemes = (
        ["Scheme", "Penetration (m)", "Loops open by (m)", "Steps not converged", "A step (ms)"],
        [[SCHEME_NAMES[one["scheme"]], *(one[key] for key in keys)] for one in (figures, *others)],
    )
    cut_short = " ".join(
        f"The {SCHEME_NAMES[other.scheme]} run ended early, at {other.signals['t'][-1]:g} s."
        for other in runs[1:]
        if other.failure
    )
    parts = [
        Part("Scene", "The start and the end. Red arrows are contact forces.", list(stills)),
        Part("Motion", cut_short, [plots["motion.png"]], (head, rows)),
        Part(
            "Solver",
            "The generalised-alpha scheme holds gaps and speeds; Moreau-Jean holds speeds alone, "
            "so its gaps drift. The residual is the largest violation of a contact law in a step.",
            [plots["solver.png"]],
            schemes,
        ),
    ]
    lead = (
        f"{scenario.about}\n\nSimulated for {scenario.duration:g} s in steps of "
        f"{scenario.step:g} s, by the {SCHEME_NAMES[done.scheme]} scheme."
    )
    write_study(folder / "report.html", scenario.title, lead, headlines, parts, warnings=warnings)
    for name, plot in plots.items():
        plot.savefig(folder / name, dpi=110)
    return result


def _motion_plot(scene: Scene, runs: Sequence[Run]) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True).ravel()
    for style, done in zip(("-", ":"), runs, strict=False):
        for name, colour in list(scene.followed.items())[:_PLOTTED]:
            x, y, z, speed, spin = (
                done.signals[f"{name}.{key}"] for key in ("x", "y", "z", "speed", "spin")
            )
            label = name if done is runs[0] else f"{name}, {SCHEME_NAMES[done.scheme]}"
            curves = speed, spin, np.hypot(x - x[0], y - y[0]), 1e3 * (z - z[0])
            for plot, values in zip(axes, curves, strict=True):
                label = label.replace("$", r"\$")
                plot.plot(done.signals["t"], values, style, color=colour[:3], lw=1.2, label=label)
    titles = "speed (m/s)", "spin (rad/s)", "level distance (m)", "rise (mm)"
    for plot, title in zip(axes, titles, strict=True):
        _finish(plot, title)
        if (ends := plot.get_ylim())[1] - ends[0] < 1e-3:  # Rounding is no motion.
            plot.set_ylim(np.mean(ends) - 1e-3, np.mean(ends) + 1e-3)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("time (s)", fontsize="medium")
    return figure


def _solver_plot(scene: Scene, runs: Sequence[Run]) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True).ravel()
    for colour, done in reversed(list(zip(("C0", "C1"), runs, strict=False))):
        signals = done.signals
        gaps = np.maximum(np.maximum(signals["penetration"], signals["loop_error"]), _FLOOR)
        curves = (
            signals["energy"],
            signals["contacts"],
            gaps,
            np.maximum(signals["residual"], _FLOOR),
        )
        for plot, values in zip(axes, curves, strict=True):
            plot.plot(signals["t"], values, color=colour, lw=0.8, label=SCHEME_NAMES[done.scheme])
    axes[3].axhline(scene.scenario.tolerance, color="0.3", ls="--", lw=0.8)
    titles = "energy of motion and height (J)", "contacts", "penetration, or loop error (m)"
    for plot, title in zip(axes, (*titles, "residual and tolerance (m/s)"), strict=True):
        _finish(plot, title)
    for plot in axes[2:]:
        plot.set_yscale("log")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.supxlabel("time (s)", fontsize="medium")
    return figure


def _finish(plot: Any, title: str) -> None:
    plot.set_ylabel(title)
    plot.grid(alpha=0.3)
    plot.spines[["top", "right"]].set_visible(False)
