"""The passivity library's plots in docs/figures.md."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from PIL import Image

import _teleop_library_runs as runs
from _teleop_library_runs import DT, MASS, STIFFNESS
from hrc_cell.robot.frames import Array

Figures = dict[str, Any]


def _times(rows: Array, period: float = DT) -> Array:
    return period * np.arange(len(rows))


def _mass_and_spring(figure: Figure, _: Figures) -> None:
    models = {
        "forward Euler": runs.one_block(120, "euler")[:120],
        "one block": runs.one_block(120, "approximate")[:120],
        "two blocks, symmetric leap": runs.two_blocks(120, "symmetric"),
        "two blocks, Euler leap": runs.two_blocks(120, "euler"),
    }
    axes = figure.subplots(3, 4, sharey="row")
    for (orbit, swing, error), (name, rows) in zip(axes.T, models.items(), strict=True):
        ms = 1e3 * _times(rows)
        angle = np.sqrt(STIFFNESS / MASS) * _times(rows)
        orbit.plot(np.cos(angle), np.sqrt(STIFFNESS * MASS) * np.sin(angle), "0.7")
        orbit.plot(rows[:, 0], rows[:, 1], ".", markersize=3)
        orbit.set(title=name, xlabel="stretch (m)", xlim=(-2, 2), ylim=(-64, 64))
        swing.plot(ms, np.cos(angle), "0.7", label="exact")
        swing.plot(ms, rows[:, 0])
        swing.set(ylim=(-2, 2), xlabel="time (ms)")
        if rows.shape[1] > 2:
            error.plot(ms, rows[:, 2:4], label=["spring", "mass"])
        else:
            error.plot(ms, STIFFNESS * (rows[:, 0] ** 2 - 1) / 2 + rows[:, 1] ** 2 / (2 * MASS))
        error.set(ylim=(-20, 400), xlabel="time (ms)")
    for plot, label in zip(
        axes[:, 0], ("momentum (N s)", "stretch (m)", "energy error (J)"), strict=True
    ):
        plot.set_ylabel(label)
    axes[1, 1].legend()
    axes[2, 3].legend()


def _hold(figure: Figure, figures: Figures) -> None:
    above, below = figure.subplots(2, 2)
    sweeps = figures["e_norm"]
    sides = {"by_stiffness": "stiffness (N/m), with 0.2 kg", "by_mass": "1/mass (1/kg), 400 N/m"}
    for plot, (name, label) in zip(above, sides.items(), strict=True):
        heights = np.array(list(sweeps[name]), float) ** (-1 if name == "by_mass" else 1)
        grid = sweeps["periods_ms"], heights, np.array(list(sweeps[name].values()), float)
        colours = plot.pcolormesh(*grid, norm=LogNorm(1e-3, 10, clip=True), shading="nearest")
        plot.clabel(plot.contour(*grid, [0.2], colors="red"))
        plot.set(xlabel="the mass's period (ms)", ylabel=label)
    figure.colorbar(colours, ax=above, label="E_norm (white: diverges)")
    for plot, (name, e_norm) in zip(below, sweeps["cases"].items(), strict=True):
        stiffness, ms = (int(part.split()[0]) for part in name.split(","))
        rows = runs.two_blocks(600 // ms, ratio=ms, stiffness=stiffness, stretch=0.2)
        times = _times(rows, ms * DT)
        plot.plot(times, -stiffness * rows[:, 0], "--", label="the spring's")
        plot.step(times, rows[:, 5], where="post", label="given to the mass")
        plot.set(title=f"{name}: E_norm = {e_norm:.2f}", xlabel="time (s)", ylabel="force (N)")
    figure.legend(*below[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _contacts(figure: Figure, _: Figures) -> None:
    left, right = figure.subplots(3, 2, sharex="col").T
    rows = runs.bouncing_ball(10)
    left[0].plot(_times(rows), rows[:, 0])
    left[0].set(title="bouncing ball", ylabel="height (m)")
    left[1].plot(_times(rows), rows[:, 1], label="in the states")
    left[1].plot(_times(rows), rows[:, 1] - rows[:, 2] - rows[:, 3], label="less the errors")
    left[1].set(ylabel="energy (J)", ylim=(1.95, 2.09))
    left[2].plot(_times(rows), 1e3 * rows[:, 2:], label=["PCDC", "wall"])
    left[2].set(ylabel="energy error (mJ)", xlabel="time (s)", ylim=(-5, 125))
    rows = runs.soft_object(10)
    right[0].plot(_times(rows), 1e3 * rows[:, :2], label=["device", "surface"])
    right[0].set(
        title="soft object, with the force 2 ms late", ylabel="position (mm)", ylim=(-25, 90)
    )
    right[1].plot(_times(rows), -rows[:, 2])
    right[1].set_ylabel("force (N)")
    right[2].plot(_times(rows), 1e3 * rows[:, 3])
    right[2].set(ylabel="the PCDC's error (mJ)", xlabel="time (s)")
    for plot in (left[1], left[2], right[0]):
        plot.legend(loc="upper right", ncols=2)


def _coupling(figure: Figure, figures: Figures) -> None:
    (motion, force), (error, limits) = figure.subplots(2, 2)
    on, off = (runs.coupled(15500.0, 0, "trapezoidal", pcdc, 8) for pcdc in (True, False))
    motion.plot(_times(on), on[:, 0], label="leader")
    motion.plot(_times(on), on[:, 1], "--", label="follower")
    motion.set(title="15500 N/m, no delay, with the PCDCs", ylabel="position (m)")
    force.plot(_times(on)[:2000], on[:2000, 2], label="with the PCDCs", zorder=3)
    force.plot(_times(on)[:2000], np.clip(off[:2000, 2], -99, 99), label="without", linewidth=0.5)
    force.set(ylim=(-10, 10), ylabel="the coupling's force (N)", xlabel="time (s)")
    error.plot(_times(on), 1e6 * on[:, 3])
    error.set(ylabel="the leader's PCDC: error (\N{MICRO SIGN}J)", xlabel="time (s)")
    found = figures["coupling_stiffness"]
    delays = [int(name.split()[0]) for name in found["trapezoidal"]]
    for key, label in (("with", "with the PCDCs"), ("without", "without")):
        values = [one["smooth"][key] for one in found["trapezoidal"].values()]
        (line,) = limits.semilogy(delays, values, "o-", label=label)
        limits.axhline(found["thesis"][key], color=line.get_color(), linestyle=":")
    limits.plot([], [], ":", color="0.3", label="the thesis's")
    limits.set(xlabel="delay each way (ms)", ylabel="stiffest smooth coupling (N/m)", xticks=delays)
    for plot in (motion, force, limits):
        plot.legend(loc="upper right", framealpha=1)


def draw(figures: Figures, folder: Path) -> None:
    """Write small PNG files."""
    plots = {"swing": _mass_and_spring, "hold": _hold, "contact": _contacts, "pcdc": _coupling}
    for name, plot in plots.items():
        figure = Figure(figsize=(11, 6.4), dpi=88, layout="constrained")
        plot(figure, figures)
        save(figure, folder / f"passivity-{name}.png")


def save(figure: Figure, path: Path) -> None:
    """With few colours, which keeps the file small."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    few = image.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    few.save(path, optimize=True)
