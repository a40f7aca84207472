"""The camera's pose on the flange or in the world, with its error on poses that it has not seen."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.calibration import mistakes, solver
from hrc_cell.vision.calibration.poses import angles, inverses, rotation_vectors
from hrc_cell.vision.calibration.solver import Mask, Solution
from hrc_cell.vision.calibration.streams import Pairs, Stream, clock_offset, paired, still_pairs

_MOST_ALONE, _BLOCKS, _GUARD = 40, 8, 0.1
"""Up to that many poses are held out one by one. More go in blocks, and a share of a block to
either side is neither fitted nor judged."""
_MOST_DROPPED, _MOST_UNCERTAIN = 1 / 3, 0.02
_PROBES = 400
_CUBIC_SHARE = 0.25
"""Of what cubics between the rows change against lines, the share that may still be wrong."""


@dataclass(frozen=True, eq=False)
class HandEye:
    """Misses have a row for each pair of poses, with m and rad at the board's origin."""

    fixed: bool
    solution: Solution
    pairs: Pairs
    kept: Mask
    misses: Array
    held_out: Array
    """Of a fit without that pose and its neighbours."""
    expected: Array
    """`camera_T_board` by those fits."""
    uncertainty: tuple[float, float]
    """m and rad: one standard deviation of the camera's pose, in its worst direction."""
    scale: tuple[float, float]
    """The board's size by the arm's motion, over its given size; and a standard deviation."""
    clock_offset: float | None = None
    """s to add to the camera's times to get the hand's, where the motion shows that."""

    def rms(self, misses: Array) -> tuple[float, float]:
        """M and rad, over the poses that were kept."""
        shift, turn = np.sqrt((misses[self.kept] ** 2).mean(axis=0))
        return float(shift), float(turn)


def from_streams(hand: Stream, camera: Stream, *, fixed: bool = False) -> HandEye:
    """From `base_T_flange` and `board_T_camera`, each on its own clock."""
    mistakes.require_count(min(len(hand.poses), len(camera.poses)))
    mistakes.require_variety(hand.poses)
    if still := still_pairs(hand, camera):
        return from_pairs(still, fixed=fixed)
    offset = clock_offset(hand, camera)
    pairs = paired(hand, camera, offset)
    solution, _, noise = _fitted(pairs, fixed=fixed, photos=False)

    def cost(shift: float) -> float:
        hands, boards = _arranged(paired(hand, camera, offset + shift, _PROBES), fixed=fixed)
        found = solver.refine(hands, boards, solution, noise)[0]
        return solver.cost(found.misses(hands, boards), noise)

    offset += minimize_scalar(cost, bounds=(-0.06, 0.06), options={"xatol": 2e-5}).x
    pairs = paired(hand, camera, offset)
    fit = solver.robust_fit(*_arranged(pairs, fixed=fixed), solution)
    found = _judged(pairs, *fit, fixed=fixed)
    # A slow stream gives every pair a like error, which no residual shows.
    cut = paired(replace(hand, linear=True), replace(camera, linear=True), offset)
    rough = solver.robust_fit(*_arranged(cut, fixed=fixed), found.solution)[0]
    moved = inverse(found.solution.camera) @ rough.camera
    shift, turn = np.hypot(
        found.uncertainty, _CUBIC_SHARE * np.array([np.linalg.norm(moved[:3, 3]), angles(moved)])
    )
    # If the camera looked only while the arm stood, other offsets fit as well.
    rise = (min(cost(-0.1), cost(0.1)) - cost(0.0)) * min(len(pairs.hands), _PROBES)
    return replace(
        found, uncertainty=(shift, turn), clock_offset=float(offset) if rise > 2 else None
    )


def from_pairs(pairs: Pairs, *, fixed: bool = False, photos: bool = False) -> HandEye:
    """With `photos`, the camera's poses are our own, and so beyond suspicion."""
    return _judged(pairs, *_fitted(pairs, fixed=fixed, photos=photos), fixed=fixed)


def _arranged(pairs: Pairs, *, fixed: bool) -> tuple[Array, Array]:
    return inverses(pairs.hands) if fixed else pairs.hands, inverses(pairs.cameras)


def _fitted(pairs: Pairs, *, fixed: bool, photos: bool) -> tuple[Solution, Mask, Array]:
    mistakes.require_variety(pairs.hands)
    mistakes.require_fit(pairs.hands, pairs.cameras, fixed=fixed, photos=photos)
    hands, boards = _arranged(pairs, fixed=fixed)
    return solver.robust_fit(hands, boards, solver.start(hands, boards))


def _judged(pairs: Pairs, solution: Solution, kept: Mask, noise: Array, *, fixed: bool) -> HandEye:
    if (~kept).mean() > _MOST_DROPPED:
        raise RefusedError(
            f"the poses do not fit: {(~kept).sum()} of {len(kept)} disagree with the others. The "
            "camera or the board may have slipped. Fasten both, and record again."
        )
    mistakes.require_count(int(kept.sum()), "that agree")
    mistakes.require_variety(pairs.hands[kept])
    hands, boards = _arranged(pairs, fixed=fixed)
    held_out, expected, cameras = np.empty((len(kept), 2)), np.empty_like(boards), []
    for out, near in _folds(len(kept)):
        without = solver.refine(hands[kept & ~near], boards[kept & ~near], solution, noise)[0]
        held_out[out] = solver.lengths(without.misses(hands[out], boards[out]))
        expected[out] = without.boards(hands[out])
        cameras.append(inverse(solution.camera) @ without.camera)
    # The jackknife sees errors that neighbours share, which the fit's own covariance does not.
    moves = np.column_stack([np.array(cameras)[:, :3, 3], rotation_vectors(np.array(cameras))])
    jackknife = np.cov(moves.T, bias=True) * (len(moves) - 1)
    own = solver.refine(hands[kept], boards[kept], solution, noise)[1]
    shift, turn = (
        math.sqrt(max(np.linalg.eigvalsh(both[part, part])[-1] for both in (jackknife, own)))
        for part in (slice(3), slice(3, 6))
    )
    if shift > _MOST_UNCERTAIN:
        raise RefusedError(
            f"these poses fix the camera only to {shift * 1e3:.0f} mm. Record more, nearer the "
            "board, and tilted further about more than one rotation axis."
        )
    sized, covariance = solver.refine(hands[kept], boards[kept], solution, noise, scaled=True)
    misses = solver.lengths(solution.misses(hands, boards))
    scale = sized.scale, math.sqrt(covariance[12, 12] * max(1, len(kept) / _MOST_ALONE))
    return HandEye(fixed, solution, pairs, kept, misses, held_out, expected, (shift, turn), scale)


def _folds(count: int) -> list[tuple[Mask, Mask]]:
    """What is judged, and what is not fitted."""
    blocks, guard = (count, 0.0) if count <= _MOST_ALONE else (_BLOCKS, _GUARD)
    place = (np.arange(count) + 0.5) * blocks / count
    return [(place // 1 == n, np.abs(place - n - 0.5) <= 0.5 + guard) for n in range(blocks)]
