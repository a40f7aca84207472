"""Plots of the 24-joint hand's runs and gestures, each as a PNG."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrc_cell.mechanisms.hand.anatomy import FINGERS
from hrc_cell.mechanisms.hand.gestures import Gestures
from hrc_cell.mechanisms.hand.runs import Run
from hrc_cell.mechanisms.hand.trial import Trial
from hrc_cell.robot.frames import Array
from hrc_cell.text import printable

_MOST_IN_A_LEGEND = 12


def run_plot(run: Run, bodies: Sequence[str]) -> bytes:
    """The fingertips' forces, and how far each body has moved and turned."""
    figure = Figure(figsize=(9, 7), layout="constrained")
    figure.suptitle("The simulated hand")
    forces, ways, turns = figure.subplots(3, sharex=True)
    _fingertips(forces, run.times, run.forces)
    for name, poses in zip(bodies, run.poses.swapaxes(0, 1), strict=True):
        way = np.linalg.norm(poses[:, :3, 3] - poses[0, :3, 3], axis=1)
        ways.plot(run.times, 1e3 * way, label=name)
        traces = (poses[:, :3, :3] * poses[0, :3, :3]).sum(axis=(1, 2))
        turns.plot(run.times, np.arccos(((traces - 1) / 2).clip(-1, 1)))
    ways.set_ylabel("shift of its origin (mm)")
    turns.set(ylabel="turn (rad)", xlabel="time (s)")
    return _png(figure)


def trial_plot(trial: Trial, title: str) -> bytes:
    """What the fingertips met, and what the leader felt."""
    figure = Figure(figsize=(9, 7), layout="constrained")
    figure.suptitle(title, wrap=True)
    forces, felt, work = figure.subplots(3, sharex=True)
    _fingertips(forces, trial.times, trial.forces)
    felt.plot(trial.times, trial.forces[..., 2].sum(axis=1), "0.6", lw=4, label="all fingertips")
    felt.plot(trial.times, trial.felt[:, 2], "#0b62a4", label="on the leader")
    felt.set_ylabel("upward force (N)")
    work.plot(trial.times, 1e3 * trial.work, "#c2570c", label="taken in at the leader")
    work.set(ylabel="work (mJ)", xlabel="time (s)")
    for index, stage in enumerate(trial.stages):
        if not index or stage != trial.stages[index - 1]:
            work.axvline(trial.times[index], color="0.7", lw=0.8)
            place = {"xycoords": ("data", "axes fraction"), "rotation": 90, "va": "top"}
            work.annotate(stage, (trial.times[index] + 0.05, 0.97), fontsize=8, **place)
    return _png(figure)


def gesture_plot(model: Gestures, postures: Array, labels: Sequence[str]) -> bytes:
    """The examples along the first two components."""
    figure = Figure(figsize=(7, 5.5), layout="constrained")
    plot, along, given = figure.subplots(), model.project(postures), np.array(labels)
    for name, (x, y, *_) in zip(model.names, model.centres, strict=True):
        plot.scatter(along[given == name, 0], along[given == name, 1], s=8, alpha=0.5)
        plot.text(x, y, printable(name)[:30], ha="center", va="center", parse_math=False)
    plot.set(xlabel="first component (rad)", ylabel="second component (rad)")
    plot.set_title("Simulated gestures" if model.simulated else "Gestures")
    return _png(figure)


def _fingertips(plot: Axes, times: Array, forces: Array) -> None:
    for finger, force in zip(FINGERS, np.linalg.norm(forces, axis=2).T, strict=True):
        plot.plot(times, force, label=finger)
    plot.set_ylabel("fingertip force (N)")


def _png(figure: Figure) -> bytes:
    for plot in figure.axes:
        plot.grid(alpha=0.3)
        if 0 < len(plot.get_legend_handles_labels()[1]) <= _MOST_IN_A_LEGEND:
            plot.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    figure.savefig(image := io.BytesIO(), format="png", dpi=100)
    return image.getvalue()
