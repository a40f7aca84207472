"""The pictures of the paper's cases, and of a run in a cell."""

import io
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from hrc_cell.cell.cable import CableRobot
from hrc_cell.mechanisms.cable.dynamics import QUATERNION, SPIN
from hrc_cell.mechanisms.cable.gains import Kind
from hrc_cell.mechanisms.cable.signals import Sample
from hrc_cell.robot.frames import Array
from hrc_cell.studies.cable.cases import CASES, END, LAWS, SWING_FROM, Comparison, Run, deviations

_BLUE, _ORANGE, _GREY = "#0b62a4", "#c2570c", "0.9"


def png(figure: Figure) -> bytes:
    """A file's content."""
    figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()


def laws_plot(runs: Mapping[Kind, Run]) -> Figure:
    """Side by side: angles, angular speed and tensions."""
    figure = Figure(figsize=(11, 7), layout="constrained")
    columns = figure.subplots(3, 2, sharex=True, sharey="row").T
    for (angles, swing, tensions), law in zip(columns, LAWS, strict=True):
        log, rms = runs[law].log, runs[law].figures["swing_rad_s"]
        degrees = Rotation.from_quat(log.states[:, QUATERNION]).as_euler("xyz", degrees=True)
        angles.plot(log.times, degrees, lw=0.9, label=["roll", "pitch", "yaw"])
        angles.set_title(f"The {law} law")
        swing.axvspan(SWING_FROM, END, color=_GREY)
        swing.plot(log.times, np.linalg.norm(log.states[:, SPIN], axis=1), _BLUE, lw=0.6)
        swing.text(0.98, 0.9, f"RMS {rms:.3f} rad/s", transform=swing.transAxes, ha="right")
        _tensions(tensions, log.times, log.tensions, CableRobot())
        tensions.set(xlabel="time (s)", xlim=(0, END))
    for axes, label in zip(
        columns[0], ("angle (deg)", "swing (rad/s)", "tension (N)"), strict=True
    ):
        axes.set_ylabel(label)
    columns[1, 0].legend(ncols=3, frameon=False)
    columns[1, 2].legend(ncols=4, frameon=False, loc=(0.08, 0.76), fontsize=9)
    return figure


def loads_plot(comparison: Comparison) -> Figure:
    """The modified law, in each case with a change of load or a wrong model."""
    names = [name for name in CASES if name != "move"]
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    columns = figure.subplots(3, len(names), sharex=True, sharey="row").T
    for (tensions, errors, masses), name in zip(columns, names, strict=True):
        log = comparison[name]["modified"].log
        _tensions(tensions, log.times, log.tensions, CableRobot())
        tensions.set_title(CASES[name].title, fontsize=10)
        errors.semilogy(log.times, 1e3 * deviations(log), _BLUE, lw=0.7)
        errors.axhline(1, color="0.5", lw=0.8, ls=":")
        errors.set_ylim(0.03, 100)
        masses.plot(log.times, log.masses, "0.7", lw=3, label="true")
        masses.plot(log.times, log.estimated_masses, _ORANGE, lw=0.8, label="estimate")
        masses.set(xlabel="time (s)", xlim=(0, END))
    labels = "tension (N)", "from the plan (mm)", "mass (kg)"
    for axes, label in zip(columns[0], labels, strict=True):
        axes.set_ylabel(label)
    columns[0, 0].legend(ncols=2, frameon=False, loc=(0.1, 0.68), fontsize=8)
    columns[0, 2].legend(frameon=False, fontsize=8)
    return figure


def run_plot(samples: Sequence[Sample], settings: CableRobot) -> Figure:
    """Speed, tensions and the estimated mass. It is braked where the ground is grey."""
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    speeds, tensions, masses = all_axes = figure.subplots(3, sharex=True, height_ratios=[3, 3, 2])
    times = np.array([sample.time for sample in samples])
    speeds.plot(times, [sample.speed for sample in samples], _BLUE)
    speeds.set(ylabel="true speed (m/s)", ylim=(0, 1.25 * settings.top_speed))
    _tensions(tensions, times, np.array([sample.tensions for sample in samples]), settings)
    tensions.set_ylabel("true tension (N)")
    tensions.legend(ncols=4, frameon=False, loc=(0.5, 0.75))
    masses.plot(times, [sample.estimated_mass for sample in samples], _ORANGE)
    masses.set(ylabel="estimated mass (kg)", xlabel="time (s)", xlim=(times[0], times[-1]))
    for state, group in groupby(samples, lambda sample: sample.state):
        span = list(group)
        for axes in all_axes if state in ("braked", "waiting") else ():
            axes.axvspan(span[0].time, span[-1].time, color=_GREY, lw=0, zorder=0)
        if reason := next((one.reason for one in span if one.reason and state == "waiting"), ""):
            place = (span[0].time + span[-1].time) / 2, 0.97
            words = "\n".join(reason[:80].split(", "))
            style = {"ha": "center", "va": "top", "fontsize": 8, "parse_math": False}
            speeds.text(*place, words, transform=speeds.get_xaxis_transform(), **style)
    return figure


def _tensions(axes: Axes, times: Array, tensions: Array, settings: CableRobot) -> None:
    for number, tension in enumerate(tensions.T, 1):  # Two of them are often equal.
        axes.plot(times, tension, lw=2.0 if number < 3 else 0.8, label=f"cable {number}")
    for limit in (settings.min_tension, settings.max_tension):
        axes.axhline(limit, color="#d62f2f", lw=0.8, ls=":")
