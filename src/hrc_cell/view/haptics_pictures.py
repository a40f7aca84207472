"""The pictures of `hrc haptics` and of its demo."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hrc_cell.haptics.material import Material
from hrc_cell.haptics.tasks import Course
from hrc_cell.robot.frames import Array

_BLUE, _ORANGE, _GREEN = "#0b62a4", "#c2570c", "#2a8a4a"


def canvas(title: str, layout: list[Any], size: tuple[float, float]) -> Any:
    """A figure, and its plots by name."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(title, wrap=True, parse_math=False)
    return figure, figure.subplot_mosaic(layout)


def png(figure: Any) -> bytes:
    """Of a figure."""
    figure.savefig(image := io.BytesIO(), format="png", dpi=90)
    return image.getvalue()


def draw_samples(normal: Any, shear: Any, material: Material) -> None:
    """Force against depth, and the shifts at which the probe still stuck."""
    given = np.vstack([site.interactions[:, :3] for site in material.sites]) * 1e3
    forces = np.vstack([site.forces for site in material.sites])
    sites = np.repeat(range(len(material.sites)), [len(site.forces) for site in material.sites])
    normal.scatter(given[:, 2], forces[:, 2], 6, sites % 10, cmap="tab10", vmin=0, vmax=10)
    normal.set(xlabel="depth (mm)", ylabel="normal force (N)", title="Samples, by site")
    dots = shear.scatter(given[:, 0], given[:, 1], 8, np.hypot(*forces[:, :2].T))
    shear.figure.colorbar(dots, label="sideways force (N)")
    shear.set(xlabel="shift x (mm)", ylabel="shift y (mm)", title="Before it slips", aspect=1)


def draw_blend(plot: Any, rows: Array) -> None:
    """Rows of time, alpha, the real, virtual and felt force, and the warning."""
    time, alpha, real, virtual, felt, warning = rows.T
    time = time - time[:1]
    plot.plot(time, real, _ORANGE, label="real: the follower's")
    plot.plot(time, virtual, _BLUE, label="virtual: replayed")
    plot.plot(time, felt, "k", linewidth=1, label="on the leader")
    plot.fill_between(
        time, 0, 1, warning >= 0, color="#f6d5d5", transform=plot.get_xaxis_transform(), label="cue"
    )
    plot.set(xlabel="time (s)", ylabel="force (N)", title="Blending")
    plot.legend(loc="upper left", fontsize=8)
    other = plot.twinx()
    other.plot(time, alpha, _GREEN, linestyle="--")
    other.set_ylim(-0.05, 1.6)
    other.set_yticks([0, 0.5, 1])
    other.set_ylabel("alpha", color=_GREEN)


def draw_trial(plot: Any, course: Course, offsets: Sequence[Array], title: str) -> None:
    """The hand's way, from above in the course's frame."""
    if maze := course.maze:
        low, high = -1.5e3 * maze.tile, (len(maze.free) - 1.5) * 1e3 * maze.tile
        plot.imshow(maze.free.T, "gray", vmin=-1.5, origin="lower", extent=(low, high, low, high))
    else:
        plot.plot(*1e3 * course.track.points[:, :2].T, "0.7", linewidth=4)
    way = 1e3 * np.reshape(offsets, (-1, 3)) @ course.world_R_course
    plot.plot(way[:, 0], way[:, 1], _ORANGE, linewidth=1)
    plot.set(aspect=1, xticks=[], yticks=[])
    plot.set_title(title, fontsize=9)


def lesson_picture(
    course: Course, ways: Mapping[str, Sequence[tuple[str, Sequence[Array]]]]
) -> bytes:
    """A row for each curriculum, with a titled way for each trial."""
    layout = [[f"{name}{at}" for at in range(len(row))] for name, row in ways.items()]
    size = 2.4 * len(layout[0]), 0.5 + 2.4 * len(layout)
    figure, plots = canvas("Simulated: the ways of a scripted trainee", layout, size)
    for name, row in ways.items():
        for at, (title, offsets) in enumerate(row):
            draw_trial(plots[f"{name}{at}"], course, offsets, title)
        plots[f"{name}0"].set_ylabel(name)
    return png(figure)
