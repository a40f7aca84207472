"""One picture of a wire game, drawn from its bag."""

import io
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from numpy.typing import NDArray
from PIL import Image

from hrc_cell.cell.load import Cell
from hrc_cell.files import write_atomic
from hrc_cell.recording.bag import read_bag
from hrc_cell.robot.frames import inverse

Array = NDArray[np.float64]
Series = list[tuple[float, Any]]
_BLUE, _GREEN, _AMBER, _RED, _GREY = "#1f77d0", "#19b36b", "#f2a900", "#d62f2f", "#8a8f98"
_STOPPED = ("latched", "monitored_stop")
_TOPICS = ("sim/truth", "safety/state", "wire/path", "wire/photo/compressed")


def draw_run(bag: Path, cell: Cell, title: str, out: Path) -> None:
    """The photo with the planned and the true path, the floor plan, and speed and clearance."""
    topics: dict[str, Series] = defaultdict(list)
    for topic, time, message in read_bag(bag, _TOPICS):
        topics[topic].append((time, message))
    truths = [message for _, message in topics["sim/truth"]]
    start = topics["sim/truth"][0][0] if truths else 0.0
    times = np.array([time - start for time, _ in topics["sim/truth"]])
    stops = _stops([(time - start, m.state) for time, m in topics["safety/state"]])

    figure = Figure(figsize=(13, 8), dpi=100, layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    axes = figure.subplot_mosaic(
        [["wire", "floor"], ["wire", "speed"], ["wire", "clearance"]], height_ratios=[2, 1, 1]
    )
    paused_at = [min(int(times.searchsorted(end)), len(times)) - 1 for _, end, _ in stops if truths]
    _draw_wire(axes["wire"], cell, topics, truths, paused_at)
    _draw_floor(axes["floor"], cell, truths)
    axes["speed"].plot(times, [1e3 * truth.ring_speed for truth in truths], color=_BLUE)
    axes["speed"].set(ylabel="ring speed (mm/s)", ylim=(0, None))
    axes["clearance"].sharex(axes["speed"])
    axes["clearance"].plot(times, [1e3 * truth.clearance for truth in truths], color=_GREEN)
    axes["clearance"].axhline(0, color=_RED, linewidth=1)
    top = _clearance_scale(cell)
    axes["clearance"].set(xlabel="time (s)", ylabel="true clearance (mm)", ylim=(-top / 12, top))
    for begin, end, state in stops:
        for name in ("speed", "clearance"):
            colour = _AMBER if state == "monitored_stop" else _RED
            axes[name].axvspan(begin, end, color=colour, alpha=0.25, linewidth=0)
        where = axes["speed"].get_xaxis_transform()
        axes["speed"].text(
            (begin + end) / 2, 0.95, state.replace("_", " "), transform=where, ha="center", va="top"
        )
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomic(out, picture.getvalue())


def _clearance_scale(cell: Cell) -> float:
    """Twice the clearance of a centred ring, in mm: what is greater is the ring off the wire."""
    tools = [limb.tool for limb in cell.all_limbs if limb.tool]
    bore = next((tool.ring.inner_diameter for tool in tools if tool.ring), None)
    return 1e3 * (bore - cell.settings.wire.diameter) if bore and cell.settings.wire else 12.0


def _stops(states: list[tuple[float, str]]) -> list[tuple[float, float, str]]:
    """When the cell was not running, between its first reset and the last time that it ran."""
    stops, began = [], None
    for (_, before), (time, state) in pairwise(states):
        if before not in _STOPPED and state in _STOPPED:
            began = (time, state)
        elif began and state not in _STOPPED:
            stops.append((began[0], time, began[1]))
            began = None
    return stops


def _points(items: list[Any]) -> Array:
    return np.array([[item.x, item.y, item.z, 1.0] for item in items]).reshape(-1, 4)


def _draw_wire(
    axes: Axes, cell: Cell, topics: dict[str, Series], truths: list[Any], paused_at: list[int]
) -> None:
    board = cell.settings.wire
    if board is None:
        return
    to_board = 1e3 * inverse(board.pose.matrix)[:3].T
    width, height = (500 * side for side in board.size)
    for _, photo in topics["wire/photo/compressed"][-1:]:
        image = Image.open(io.BytesIO(photo.data.tobytes())).convert("RGB")
        axes.imshow(image, extent=(-width, width, -height, height))
    for _, path in topics["wire/path"][-1:]:
        planned = _points([pose.pose.position for pose in path.poses]) @ to_board
        axes.plot(*planned[:, :2].T, color=_BLUE, linewidth=3, label="planned path")
    ring = _points([truth.ring.position for truth in truths]) @ to_board
    on_wire = np.where(np.abs(ring[:, 2:]) < 5, ring[:, :2], np.nan)
    axes.plot(*on_wire.T, color="white", linewidth=0.8, label="the ring's true path")
    marks = {
        ("safety stop", "s", _AMBER): paused_at,
        ("least clearance", "o", _GREEN): [int(np.argmin([t.clearance for t in truths]))]
        if truths
        else [],
        ("touch", "X", _RED): np.flatnonzero(np.diff([t.touches for t in truths])).tolist(),
    }
    for (label, marker, colour), rows in marks.items():
        if np.isfinite(on_wire[rows]).any():
            axes.plot(*on_wire[rows].T, marker, color=colour, markersize=9, label=label)
    axes.set(xlabel="board x (mm)", ylabel="board y (mm)", aspect="equal", facecolor="0.1")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1.0), ncols=2, facecolor="0.75")


def _draw_floor(axes: Axes, cell: Cell, truths: list[Any]) -> None:
    for fixture in cell.settings.blocks:
        axes.add_patch(Polygon(fixture.footprint(), facecolor="0.88", edgecolor=_GREY))
    if field := cell.settings.safety.protective_field:
        axes.add_patch(Polygon(field, color=_AMBER, alpha=0.2, label="protective field"))
    for view in cell.views:
        name = view.robot.name.replace("$", r"\$")  # Or Matplotlib takes it for a formula.
        axes.plot(*view.arm.base.xyz[:2], "o", color="0.25", markersize=10, label=name)
    axes.plot(
        *_points([truth.ring.position for truth in truths])[:, :2].T, color=_BLUE, label="ring"
    )
    people = _points([person for truth in truths for person in truth.people])
    axes.plot(*people[:, :2].T, ".", color=_RED, markersize=2, label="person")
    axes.set(xlabel="world x (m)", ylabel="world y (m)", aspect="equal")
    axes.legend(loc="center left", bbox_to_anchor=(1.0, 0.5), frameon=False)
