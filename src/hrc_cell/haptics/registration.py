"""Where an object is, from points that a probe has touched on it."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.haptics.surface import Surface, nearest
from hrc_cell.robot.frames import Array, inverse, transform

MOST_POINTS = 500
_ROUNDS, _WEAK = 60, 0.05
"""A motion is undetermined if it moves the points off the surface by less than this share of it."""
_LEAST_SPREAD = 0.01


class Registration(NamedTuple):
    """`gaps` are the m from each point to the surface."""

    world_T_object: Array
    gaps: Array
    undetermined: int
    """Of the six degrees of freedom. These stay as the first guess had them."""

    @property
    def rms(self) -> float:
        """Of the gaps."""
        return float(np.sqrt(np.mean(self.gaps**2)))


def register(surface: Surface, points: Array, guess: Array, tolerance: float) -> Registration:
    """By iterated closest points, from a guess that has each point nearest to its own face."""
    _require_count(len(points))
    pose = guess.copy()
    spread = max(float(np.sqrt(points.var(axis=0).sum())), _LEAST_SPREAD)
    for _ in range(_ROUNDS):
        local = (points - pose[:3, 3]) @ pose[:3, :3]
        found, normals = nearest(surface, local)
        centre = local.mean(axis=0)
        rows = np.hstack([normals, np.cross(local - centre, normals) / spread])
        step, _, rank, _ = np.linalg.lstsq(rows, ((found - local) * normals).sum(axis=1), _WEAK)
        if np.abs(step).max() < 1e-8:
            break
        move = transform()
        move[:3, :3] = Rotation.from_rotvec(step[3:] / spread).as_matrix()
        move[:3, 3] = centre + step[:3] - move[:3, :3] @ centre
        pose = pose @ inverse(move)
    local = (points - pose[:3, 3]) @ pose[:3, :3]
    gaps = np.linalg.norm(nearest(surface, local)[0] - local, axis=1)
    return _accepted(Registration(pose, gaps, 6 - int(rank)), tolerance)


def register_pairs(marks: Array, points: Array, tolerance: float) -> Registration:
    """From marks in the object's frame and where each was touched. It needs no guess."""
    _require_count(len(points))
    centred = marks - marks.mean(axis=0)
    if (sizes := np.linalg.svd(centred, compute_uv=False))[1] <= _WEAK * sizes[0]:
        raise RefusedError("the marks lie on one line, so the turn about it is unknown. Add one.")
    pose = transform()
    turn = Rotation.align_vectors(points - points.mean(axis=0), centred)[0]
    pose[:3, :3] = turn.as_matrix()
    pose[:3, 3] = points.mean(axis=0) - pose[:3, :3] @ marks.mean(axis=0)
    gaps = np.linalg.norm(marks @ pose[:3, :3].T + pose[:3, 3] - points, axis=1)
    return _accepted(Registration(pose, gaps, 0), tolerance)


def _require_count(count: int) -> None:
    if count < 3:
        raise RefusedError(f"too few points: {count}. Touch 3 or more, on several faces.")
    if count > MOST_POINTS:
        raise InputError(f"{count} points are above the limit of {MOST_POINTS}. Give fewer.")


def _accepted(found: Registration, tolerance: float) -> Registration:
    if not found.gaps.max() <= tolerance:
        raise RefusedError(
            f"point {found.gaps.argmax() + 1} stays {1e3 * found.gaps.max():.2f} mm from the "
            f"object, and {1e3 * tolerance:g} mm are allowed. Check that point, the mesh's 'scale' "
            "and the tool point, or begin from a nearer 'pose'."
        )
    return found
