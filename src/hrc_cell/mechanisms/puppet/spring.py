"""The spring as every view draws it."""

import numpy as np

from hrc_cell.robot.frames import Array

SPRING, END = (0.96, 0.55, 0.15), (0.87, 0.25, 0.22)
"""The colours of the wire and of its free end."""
_TURNS, _PER_TURN, _STRAIGHT = 10, 10, 0.1


def coil(start: Array, end: Array, radius: float) -> Array:
    """Points along a helix with a straight piece at each end. Their number never changes."""
    way = end - start
    along = way / length if (length := np.linalg.norm(way)) > 1e-9 else np.array([0.0, 0.0, 1.0])
    across = np.cross(along, (0.6, 0.8, 0.0) if abs(along @ (0.6, 0.8, 0)) < 0.99 else (0, 0, 1))
    across *= radius / np.linalg.norm(across)
    share = np.linspace(0, 1, _TURNS * _PER_TURN + 1)[:, None]
    angle = 2 * np.pi * _TURNS * share
    axis = start + (_STRAIGHT + (1 - 2 * _STRAIGHT) * share) * way
    helix = axis + np.cos(angle) * across + np.sin(angle) * np.cross(along, across)
    return np.vstack([start, axis[0], helix, axis[-1], end])
