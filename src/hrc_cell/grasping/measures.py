"""How good a grasp's contacts are: by the grasp map, by their polygon, and with limited forces."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from hrc_cell.grasping.grasp import NEGLIGIBLE, Grasp
from hrc_cell.robot.frames import Array


class Quality(NamedTuple):
    """More is better, but for `polygon_shape` and `centre_offset`."""

    force_closure: bool
    least_singular_value: float
    """Of G. At 0, some wrench cannot be made even by contacts that could pull."""
    ellipsoid_volume: float
    """sqrt(det(G G^T))."""
    isotropy: float
    """G's least singular value over its greatest."""
    polygon_shape: float
    """0 if all its inner angles are equal, and 1 if it has collapsed to a line."""
    polygon_area: float
    """m^2."""
    centre_offset: float
    """m from the contacts' centroid to the centre of mass."""
    largest_ball: float
    """The least wrench, of any direction, that breaks a grasp whose normal forces sum to 1."""
    hull_volume: float
    """Of all the wrenches that it can then make."""


def quality(grasp: Grasp) -> Quality:
    """All measures. Torques count as forces at `grasp.length`."""
    values = singular_values(grasp.weights[:, None] * grasp.map / grasp.force_weights)
    return Quality(
        grasp.force_closure,
        float(values[-1]),
        float(values.prod()),
        float(values[-1] / values[0]),
        *polygon(grasp.positions),
        centre_offset(grasp.positions, grasp.centre),
        *wrench_hull(grasp),
    )


def singular_values(matrix: Array) -> Array:
    """One for each row, the greatest first. What is only rounding is 0."""
    values = np.zeros(len(matrix))
    values[: min(matrix.shape)] = np.linalg.svd(matrix, compute_uv=False)
    return np.where(values > NEGLIGIBLE * values[0], values, 0.0)


def centre_offset(positions: ArrayLike, centre: ArrayLike = 0.0) -> float:
    """The distance of the contacts' centroid from the centre of mass."""
    rows = np.asarray(positions, float)
    return math.hypot(*(rows.sum(axis=0) / len(rows) - np.asarray(centre)))


def polygon(positions: Array) -> tuple[float, float]:
    """The shape and area of the contacts' polygon, in the plane that fits them best.

    Its corners are taken in turn round their centroid.
    """
    centred, count = positions - positions.mean(axis=0), len(positions)
    if count < 3 or not singular_values(centred.T)[1]:
        return 1.0, 0.0
    x, y = np.linalg.svd(centred)[2][:2] @ centred.T
    corners = (x + 1j * y)[np.argsort(np.arctan2(y, x))]
    sides = np.roll(corners, -1) - corners
    turns = np.angle(sides * np.roll(sides, 1).conj())
    regular = math.tau / count
    worst = (count - 2) * regular + 2 * (math.pi - regular)
    shape = min(float(np.abs(turns - regular).sum()) / worst, 1.0)
    return shape, float((corners.conj() * sides).imag.sum() / 2)


def wrench_hull(grasp: Grasp) -> tuple[float, float]:
    """The radius of the largest ball about zero in the hull of the cones' edges, and its volume.

    The radius is Ferrari and Canny's measure, and is above 0 only with force closure.
    """
    points = np.vstack([grasp.wrenches.T, np.zeros(len(grasp.wrenches))])
    if not singular_values(points.T)[-1]:
        return 0.0, 0.0
    hull = ConvexHull(points, qhull_options="QJ")  # Each cone's edges lie in one plane.
    radius = -float(hull.equations[:, -1].max())
    return radius if radius > 10 * NEGLIGIBLE else 0.0, float(hull.volume)
