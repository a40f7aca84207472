"""Where the platform can hang, on level slices of the room."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon
from numpy.typing import NDArray

from hrc_cell.cell.load import Cell
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.room import Room
from hrc_cell.mechanisms.cable.statics import Verdict, equilibria, verdicts
from hrc_cell.robot.frames import Array

_BLOCKED = len(Verdict)
_KINDS = {
    "feasible": "#bfe3c6",
    "no equilibrium": "#ffffff",
    "a cable too taut": "#e8867c",
    "a cable slack": "#8db9e6",
    "tilted too far": "#f4d58d",
    "unstable when braked": "#c5a3d9",
    "held, but without clearance": "#c4c7cc",
}
"""In the order of `Verdict`, and then `_BLOCKED`."""
_CHUNK, _PANELS_IN_A_ROW = 500, 4
_USUAL_HEIGHTS = np.array([0.8, 1.5, 2.0, 2.3]) / 3


class Workspace(NamedTuple):
    """`kinds` and `tilts` are indexed by height, y and x."""

    rig: Rig
    cell: Cell | None
    mass: float
    x: Array
    y: Array
    heights: Array
    kinds: NDArray[np.int_]
    tilts: Array

    def summary(self) -> dict[str, Any]:
        """The area of each kind at each height, in m^2."""
        tile = float((self.x[1] - self.x[0]) * (self.y[1] - self.y[0]))
        names = [name.replace(",", "").replace(" ", "_") for name in _KINDS]
        slices = [
            {"height_m": height}
            | {
                f"{name}_m2": round(tile * int((kinds == i).sum()), 3)
                for i, name in enumerate(names)
            }
            for height, kinds in zip(self.heights.tolist(), self.kinds, strict=True)
        ]
        return {"mass_kg": self.mass, "slices": slices}


def survey(
    rig: Rig,
    cell: Cell | None = None,
    heights: Sequence[float] = (),
    mass: float | None = None,
    cells: int = 60,
    show: Callable[[float], None] = lambda _: None,
) -> Workspace:
    """By the planner's own checks, at the middle of each of `cells` x `cells` tiles."""
    mass, room = mass or rig.settings.mass, Room(rig, cell)
    z = np.array(heights) if heights else (_USUAL_HEIGHTS * rig.anchors[:, 2].min()).round(2)
    low, size = rig.anchors.min(axis=0)[:2], np.ptp(rig.anchors, axis=0)[:2]
    x, y = (low + size * (np.arange(cells)[:, None] + 0.5) / cells).T
    grid = np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], axis=-1)
    points, kinds, tilts = grid.reshape(-1, 3), [], []
    for first in range(0, len(points), _CHUNK):
        show(first / len(points))
        hanging = equilibria(rig, points[first : first + _CHUNK])
        kind = verdicts(rig, hanging, mass)
        if len(held := np.flatnonzero(kind == Verdict.HELD)):
            balls = rig.balls(hanging.positions[held], hanging.rotations[held])
            for _, gaps in room.gaps(balls):
                kind[held[gaps.min(axis=1) < rig.settings.clearance]] = _BLOCKED
        kinds.append(kind)
        tilts.append(hanging.tilts)
    shape = grid.shape[:3]
    found = np.concatenate(kinds).reshape(shape), np.concatenate(tilts).reshape(shape)
    return Workspace(rig, cell, mass, x, y, z, *found)


def picture(space: Workspace) -> Figure:
    """A panel for each height, with lines of equal tilt."""
    settings, count = space.rig.settings, len(space.heights)
    rows, columns = -(-count // _PANELS_IN_A_ROW), min(count, _PANELS_IN_A_ROW)
    figure = Figure(figsize=(max(3 * columns, 8), 3 * rows + 1.3), layout="constrained")
    figure.suptitle(
        f"Where {space.mass:g} kg can hang with {settings.min_tension:g} to "
        f"{settings.max_tension:g} N, less a reserve of {settings.tension_reserve:g} N. "
        "Lines: tilt."
    )
    colours = ListedColormap(list(_KINDS.values()))
    for index, (height, kinds) in enumerate(zip(space.heights, space.kinds, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1, aspect="equal")
        axes.pcolormesh(space.x, space.y, kinds, cmap=colours, vmin=-0.5, vmax=_BLOCKED + 0.5)
        if (held := np.isin(kinds, (Verdict.HELD, _BLOCKED))).sum() > 4:
            tilts = np.ma.masked_array(np.degrees(space.tilts[index]), ~held)
            lines = axes.contour(
                space.x, space.y, tilts, [5, 10, 20, 30], colors="0.3", linewidths=0.6
            )
            axes.clabel(lines, fmt="%d\N{DEGREE SIGN}", fontsize=7)
        for number, (x, y, _) in enumerate(space.rig.anchors, 1):
            box = {"boxstyle": "circle,pad=0.15", "fc": "white", "ec": "0.3"}
            axes.text(x, y, str(number), ha="center", va="center", fontsize=7, bbox=box)
        for station in space.cell.settings.stations if space.cell else ():
            axes.add_artist(Polygon(station.area, fill=False, ec="#0b62a4", ls="--"))
        for place in settings.places:
            if np.abs(space.heights - place.xyz[2]).argmin() == index:
                axes.plot(*place.xyz[:2], "k+")
                axes.annotate(place.name, place.xyz[:2], (4, 4), textcoords="offset points", size=8)
        axes.set(title=f"z = {height:g} m", xlabel="x (m)", ylabel="y (m)" * (index % columns == 0))
    shown = [Patch(fc=hue, ec="0.6", label=name) for name, hue in _KINDS.items()]
    shown = [patch for kind, patch in enumerate(shown) if (space.kinds == kind).any()]
    figure.legend(
        handles=shown, loc="outside lower center", ncols=min(len(shown), 5), frameon=False
    )
    return figure
