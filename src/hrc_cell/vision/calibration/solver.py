"""Solves `hands[i] @ camera @ boards[i] = board` for the two poses that stay the same.

`boards` are `camera_T_board`. For a camera on the flange, `hands` are `base_T_flange`; for a fixed
one they are its inverses, so that the base is what carries the camera.

A pose misses by how far the board, as the camera saw it, is from where the arm says that it is. In
the camera's frame those errors are small across the line of sight and larger along it, so each
direction gets the weight that its own scatter earns.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.calibration.poses import angles, inverses, rotation_vectors, step

Mask = NDArray[np.bool_]
_SUBSET, _MOST_JUDGED, _MOST_STEPS = 4, 100, 30
_LEAST_NOISE = np.repeat([1e-5, 1e-5], 3)
"""m and rad: no arm repeats better, so exact data get no outliers from rounding."""
_KNEE, _OUTLIER = 3.5, 8.0
"""Lengths of a weighted miss, whose usual length is 2.3: half weight, and none."""
_NEVER_OUTLIER = 3e-4, 2e-3
"""m and rad."""


@dataclass(frozen=True, eq=False)
class Solution:
    """The camera on what carries it, and the board on what carries that."""

    camera: Array
    board: Array
    scale: float = 1.0
    """By which the camera's distances are multiplied."""

    def boards(self, hands: Array) -> Array:
        """`camera_T_board`, as the arm has it."""
        return np.asarray(inverse(self.camera) @ inverses(hands) @ self.board)

    def misses(self, hands: Array, boards: Array) -> Array:
        """(N, 6): m and rad along and about the camera's axes."""
        return _misses(self.boards(hands), boards, self.scale)

    def typical_miss(self, hands: Array, boards: Array) -> float:
        """The median, in m, with the angle counted at a third of the board's distance."""
        expected, seen = self.boards(hands), self.scale * boards[:, :3, 3]
        shifts = np.linalg.norm(expected[:, :3, 3] - seen, axis=1)
        turns = angles(expected[:, :3, :3] @ boards[:, :3, :3].mT)
        return float(np.median(shifts + turns * max(distance(boards) * self.scale, 0.1) / 3))


def distance(boards: Array) -> float:
    """The usual one between camera and board."""
    return float(np.median(np.linalg.norm(boards[:, :3, 3], axis=1)))


def closed_form(hands: Array, boards: Array, *, scaled: bool = False) -> Solution:
    """The rotations from one singular vector of their Kronecker products, and then the places."""
    turns, camera, board = hands[:, :3, :3], np.eye(4), np.eye(4)
    products = np.einsum("nij,nlk->ikjl", turns, boards[:, :3, :3]).reshape(9, 9)
    left, _, right = np.linalg.svd(products)
    board[:3, :3], camera[:3, :3] = _rotation(left[:, 0]), _rotation(right[0])
    sights = turns @ camera[:3, :3] @ boards[:, :3, 3:]
    columns = [turns, np.broadcast_to(-np.eye(3), turns.shape), *[sights] * scaled]
    design = np.concatenate(columns, axis=2).reshape(-1, 6 + scaled)
    found = np.linalg.lstsq(design, -(hands[:, :3, 3:] + sights * (not scaled)).ravel())[0]
    camera[:3, 3], board[:3, 3] = found[:3], found[3:6]
    return Solution(camera, board, abs(float(found[6])) if scaled else 1.0)


def start(hands: Array, boards: Array, trials: int = 60, *, scaled: bool = False) -> Solution:
    """The closed form of all poses or of a few, whichever most of the poses agree with."""
    random = np.random.default_rng(0)
    few = np.arange(0, len(hands), -(-len(hands) // _MOST_JUDGED))
    subsets = [random.choice(len(hands), _SUBSET, replace=False) for _ in range(trials)]
    found = [closed_form(hands[s], boards[s], scaled=scaled) for s in (few, *subsets)]
    return min(found, key=lambda one: one.typical_miss(hands[few], boards[few]))


def robust_fit(hands: Array, boards: Array, guess: Solution) -> tuple[Solution, Mask, Array]:
    """The solution, the poses that it keeps, and their noise in each of the six directions."""
    solution, kept = guess, np.ones(len(hands), bool)
    for lap in range(5):
        misses = solution.misses(hands, boards)
        noise = _noise(misses[kept])
        if lap:
            kept = np.linalg.norm(misses / noise, axis=1) < _OUTLIER
            kept |= (lengths(misses) < _NEVER_OUTLIER).all(axis=1)
        solution = refine(hands[kept], boards[kept], solution, noise)[0]
    return solution, kept, noise


def refine(
    hands: Array, boards: Array, guess: Solution, noise: Array, *, scaled: bool = False
) -> tuple[Solution, Array]:
    """Gauss-Newton on both poses at once, with Cauchy's weights; and the covariance.

    Its order is the camera's place and turn in its own axes, the board's, and the scale.
    """
    solution = guess
    for _ in range(_MOST_STEPS):
        expected = solution.boards(hands)
        misses = _misses(expected, boards, solution.scale) / noise
        slopes = np.zeros((len(hands), 6, 13))
        slopes[:, :, :6] = -np.eye(6)
        slopes[:, :3, 3:6] = np.cross(np.eye(3), expected[:, None, :3, 3])
        slopes[:, :3, 6:9] = slopes[:, 3:, 9:12] = expected[:, :3, :3]
        slopes[:, :3, 12] = -boards[:, :3, 3]
        weights = (1 + (misses**2).sum(axis=1, keepdims=True) / _KNEE**2) ** -0.5
        design = (slopes * (weights / noise)[..., None]).reshape(-1, 13)[:, : 12 + scaled]
        covariance = np.linalg.pinv(design.T @ design, rcond=1e-13, hermitian=True)
        change = -covariance @ (design.T @ (misses * weights).ravel())
        solution = Solution(
            solution.camera @ step(change[:6]),
            solution.board @ step(change[6:12]),
            solution.scale + float(change[12:].sum()),
        )
        if np.abs(change).max() < 2e-6:
            break
    return solution, covariance


def cost(misses: Array, noise: Array) -> float:
    """What `refine` makes least, for each pose."""
    return float(np.log1p(((misses / noise) ** 2).sum(axis=1) / _KNEE**2).mean())


def lengths(misses: Array) -> Array:
    """(N, 2): the distance and the angle of each miss."""
    return np.asarray(np.linalg.norm(misses.reshape(-1, 2, 3), axis=2))


def _misses(expected: Array, boards: Array, scale: float) -> Array:
    turns = rotation_vectors(expected[:, :3, :3] @ boards[:, :3, :3].mT)
    return np.column_stack([expected[:, :3, 3] - scale * boards[:, :3, 3], turns])


def _noise(misses: Array) -> Array:
    """From medians. With few poses the fit could zero one direction, so none gets far ahead."""
    count, sizes = len(misses), np.abs(misses).reshape(-1, 2, 3)
    across, along = np.median(sizes[..., :2], axis=(0, 2)), np.median(sizes[..., 2], axis=0)
    spread = np.column_stack([across, across, along])
    spread = np.maximum(spread, spread.max(axis=1, keepdims=True) * min(1.0, 0.1 + 4 / count))
    noise: Array = 1.4826 * spread.ravel() * count / max(count - 2, 1)
    return noise.clip(_LEAST_NOISE)


def _rotation(vector: Array) -> Array:
    matrix = vector.reshape(3, 3)
    left, _, right = np.linalg.svd(matrix * (1 if np.linalg.det(matrix) > 0 else -1))
    return np.asarray(left * [1, 1, np.linalg.det(left @ right)] @ right)
