"""What the vision node has found, as lines."""

from collections.abc import Iterable

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.robot.sketch import BOX_EDGES

SHOWN_FOR = 5.0
"""s after a look. The parts may have been moved since."""
GRASPABLE, STUCK = (40, 210, 90), (255, 180, 0)


def edges(boxes: Iterable[tuple[Array, Array]]) -> Array:
    """The two ends of each edge in the world, for boxes as `world_T_centre` and size."""
    lines = [(BOX_EDGES * size) @ pose[:3, :3].T + pose[:3, 3] for pose, size in boxes]
    return np.reshape(lines, (-1, 2, 3))
