"""The plots of a finger's report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hrc_cell.mechanisms.finger.anatomy import BALL, centres_of
from hrc_cell.mechanisms.finger.simulation import Run
from hrc_cell.robot.frames import Array
from hrc_cell.studies.finger.rating import pressure
from hrc_cell.studies.finger.verdict import AT_REST, Verdict

_MOST_IN_A_LEGEND, _FLOOR = 10, 1e-18


def phalanx_speeds(run: Run) -> Array:
    """Of each block's centre: (N, fingers, phalanges), m/s."""
    frames = run.anatomy.frames(run.postures)
    turns = run.rates.angles[..., None] * frames[..., :3, 1]
    velocities = np.cross(turns.cumsum(axis=2), centres_of(run.anatomy.blocks, frames))
    velocities -= np.cross(turns, frames[..., :3, 3]).cumsum(axis=2)
    velocities[..., 2] += run.rates.lift[:, None, None]
    return np.asarray(np.linalg.norm(velocities, axis=-1))


def ball_forces(run: Run) -> dict[str, Array]:
    """The normal force of each part that ever presses on the ball, N."""
    forces: dict[str, Array] = {}
    for row, touches in enumerate(run.touches):
        for one in (one for one in touches if one.second == BALL):
            if one.first not in forces:
                forces[one.first] = np.zeros(len(run.times))
            forces[one.first][row] += pressure(one)
    return dict(sorted(forces.items()))


def speed_plot(verdict: Verdict) -> Figure:
    """The jumps, and on a logarithmic scale the rest."""
    run, figure = verdict.run, Figure(figsize=(11, 6), layout="constrained")
    plain, fine = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    for name, speeds in zip(run.anatomy.names, phalanx_speeds(run)[:, 0].T, strict=False):
        plain.plot(run.times, 1e3 * speeds, label=name)
    plain.plot(run.times, 1e3 * np.linalg.norm(run.rates.ball, axis=1), "k", lw=1.2, label=BALL)
    plain.set_ylabel("speed of the centre (mm/s)")
    for row in {event.row for event in verdict.events}:
        plain.axvline(run.times[row], color="0.8", lw=0.8, zorder=0)
    fine.semilogy(run.times, np.maximum(verdict.speeds, _FLOOR), label="fastest point (m/s)")
    fine.semilogy(
        run.times, np.maximum(verdict.penetration, _FLOOR), label="deepest penetration (m)"
    )
    fine.axhline(AT_REST, color="0.5", ls=":", lw=1)
    fine.set(xlabel="time (s)", ylabel=f"zero is drawn at {_FLOOR:g}")
    _finish(plain, fine)
    return figure


def force_plot(run: Run) -> Figure:
    """The cable, the hinges of one finger, and the ball."""
    figure = Figure(figsize=(11, 9), layout="constrained")
    cable, hinges, pressed, ways = figure.subplots(4, sharex=True)
    cable.plot(run.times, run.pull, "0.7", lw=4, label="pull")
    cable.plot(run.times, run.tension.sum(axis=1), label="tension, in all")
    cable.set_ylabel("force (N)")
    for name, angles in zip(run.anatomy.names, run.postures.angles[:, 0].T, strict=False):
        hinges.plot(run.times, angles, label=name)
    hinges.set_ylabel("hinge (rad)")
    for name, forces in ball_forces(run).items():
        pressed.plot(run.times, forces, label=name)
    pressed.set_ylabel("normal force on the ball (N)")
    moved = run.postures.ball - run.postures.ball[0]
    if run.anatomy.scenario.palm:
        ways.plot(run.times, 1e3 * run.postures.lift, "0.7", lw=4, label="palm, up")
        ways.plot(run.times, 1e3 * moved[:, 2], label="ball, up")
    else:
        ways.plot(run.times, 1e3 * moved[:, 0], label="ball, along x")
    ways.plot(run.times, 1e3 * run.slider, label="slider")
    ways.plot(run.times, 1e3 * run.slack.max(axis=1), label="slack cable")
    ways.set(xlabel="time (s)", ylabel="way (mm)")
    _finish(cable, hinges, pressed, ways)
    return figure


def _finish(*plots: Axes) -> None:
    for plot in plots:
        plot.grid(color="0.93")
        if 0 < len(plot.get_legend_handles_labels()[1]) <= _MOST_IN_A_LEGEND:
            plot.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
