"""The picture of a pick-and-place run: what the arm saw, and where the parts truly ended."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from hrc_cell.cell.load import Cell
from hrc_cell.cell.pick_place import Tray
from hrc_cell.files import write_atomic
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.sim.camera import SimCamera
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.worker import require_a_round

_MOST_TRAYS = 4


def draw_trays(
    cell: Cell, first_looks: Mapping[str, bytes], parts: Sequence[Placed], title: str, path: Path
) -> None:
    """`first_looks` has an annotated image's file for each tray that the arm has seen."""
    trays = require_a_round(cell.settings).trays
    trays = [tray for tray in trays if tray.name in first_looks][:_MOST_TRAYS] or trays[:1]
    rows, columns = (2, len(trays)) if len(trays) > 1 else (1, 2)
    figure = Figure(figsize=(4.4 * columns, 3.6 * rows + 0.4), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    panels, camera = figure.subplots(rows, columns).reshape(2, -1), SimCamera(cell)
    for tray, (first, last) in zip(trays, panels.T, strict=False):
        if file := first_looks.get(tray.name):
            first.imshow(Image.open(io.BytesIO(file)))
        camera.place(_over(tray, camera.intrinsics.matrix), parts)
        last.imshow(camera.picture().rgb)
        first.set_title(f"{tray.name}: the arm's first look", fontsize=10)
        last.set_title(f"{tray.name}: the simulator's truth at the end", fontsize=10)
    for panel in panels.flat:
        panel.set_axis_off()
    file_content = io.BytesIO()
    figure.savefig(file_content, format="png", dpi=100)
    write_atomic(path, file_content.getvalue())


def _over(tray: Tray, matrix: Array) -> Array:
    """High enough to see it and its bins."""
    places = [(inverse(tray.pose.matrix) @ p.pose.matrix, p.size) for p in tray.places]
    corners = [at[:2, 3] + side * np.array(size[:2]) / 2 for at, size in places for side in (-1, 1)]
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    height = 0.1 + float(((high - low) / 2 * matrix.diagonal()[:2] / matrix[:2, 2]).max())
    return np.asarray(tray.pose.matrix @ transform((*(low + high) / 2, height), (math.pi, 0, 0)))
