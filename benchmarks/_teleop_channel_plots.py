"""The channel's plots in docs/figures.md: chapter 8 of the thesis, on the product's channel."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from _teleop_channel import along_x, pressing, sine
from _teleop_library_plots import save
from _teleop_rig import DT, Run, Scene, simulate
from hrc_cell.passivity import LinkSettings


def _free() -> dict[str, Run]:
    scene, slow = Scene(sine(0.25, 0.25, 3)), LinkSettings(round_trip=0.4)
    stiff = {"stiffness": 15500, "damping": 10.4}
    gains = {"stiffness": 3500, "damping": 10.4}
    return {
        "8 ms, 15500 N/m": simulate(scene, LinkSettings(round_trip=0.008), **stiff),
        "400 ms, 3500 N/m": simulate(scene, slow, **gains),
        "same, no PCDC": simulate(scene, slow, pcdc=False, **gains),
        "PCDC and 100 N s/m": simulate(scene, slow, stiffness=3500, damping=100),
    }


def _wall() -> dict[str, Run]:
    x = pressing(0.05, 15, "stiff")
    path = along_x((0, 0), (1, 0), (2.5, -0.1), (5, x), (8, x), (10, -0.05), (12, x), (15, x))
    scene, slow = Scene(path, wall=0.05), LinkSettings(round_trip=0.4)
    x = pressing(0.05, 10, "soft")
    soft = Scene(along_x((0, 0), (1, 0), (2.5, -0.1), (6, x), (15, x)), "soft", 0.05)
    return {
        "200 ms": simulate(scene, LinkSettings(round_trip=0.2)),
        "400 ms": simulate(scene, slow),
        "400 ms, soft grip": simulate(soft, slow),
        "same, no passivity": simulate(soft, slow, guarded=False),
    }


def draw(folder: Path) -> None:
    """Write small PNG files."""
    for name, runs in {"free": _free(), "wall": _wall()}.items():
        figure = Figure(figsize=(11, 6.4), dpi=88, layout="constrained")
        axes = figure.subplots(3, len(runs), sharex=True)
        for (place, force, energy), (title, run) in zip(axes.T, runs.items(), strict=True):
            times = DT * np.arange(len(run.position))
            for own, label in ((1, "follower"), (0, "leader")):
                style, sign = {"color": f"C{own}", "linewidth": 1, "label": label}, 1 - 2 * own
                place.plot(times, run.position[:, own, 0], **style)
                force.plot(times, -sign * run.wrench[:, own, 0], **style)
                style["label"] = "out to the follower" if own else "in from the leader"
                energy.plot(times, sign * run.energy[:, own, 0], **style)
            place.set_title(title)
            energy.set_xlabel("time (s)")
        for plot, label in zip(axes[:, 0], ("x (m)", "force (N)", "energy (J)"), strict=True):
            plot.set_ylabel(label)
        axes[0, 0].legend(loc="lower right", fontsize=8)
        axes[2, 0].legend(fontsize=8)
        save(figure, folder / f"channel-{name}.png")
