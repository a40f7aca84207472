"""Refuses poses that fix no hand-eye transform, and names the usual reasons why they do not fit."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.calibration import solver
from hrc_cell.vision.calibration.poses import angles, from_rows, inverses, to_rows

FEWEST_POSES = 6
_LEAST_TURN = math.radians(2.5)
"""RMS, of the flange's axis that moves least."""
_OTHER_POSE = 0.01, math.radians(2)
_WORST_SHARE = 0.06
"""Of the board's distance: a typical miss beyond this is no noise."""
_UNITS = {0.001: "millimetres", 0.01: "centimetres", 0.0254: "inches"}


def _w_first(poses: Array) -> Array:
    return from_rows(to_rows(poses)[:, [0, 1, 2, 4, 5, 6, 3]])


def _turned_back(poses: Array) -> Array:
    return from_rows(to_rows(poses) * [1, 1, 1, 1, 1, 1, -1])


_READINGS: dict[str, Callable[[Array], Array]] = {
    "": lambda poses: poses,
    "quaternions have w first, where it must be last": _w_first,
    "rotations are inverted, and its positions are not": _turned_back,
}


def require_count(count: int, what: str = "poses") -> None:
    """Three would do for exact data. More are needed to tell that they are not."""
    if count < FEWEST_POSES:
        raise RefusedError(
            f"too few poses: this takes {FEWEST_POSES} or more, and has {count} {what}. Record 15 "
            "or more, tilted to different sides."
        )


def require_variety(hands: Array) -> None:
    """Enough different poses, turned about more than one axis."""
    require_count(len(hands))
    turns = hands[:, :3, :3]
    spread = np.linalg.svd((turns - turns.mean(axis=0)).reshape(-1, 3), compute_uv=False)
    most, _, least = spread / math.sqrt(len(hands))
    if least < _LEAST_TURN:
        cause = "hardly turns, which leaves the camera's position unknown"
        if most > 2 * _LEAST_TURN:
            cause = "turns about a single rotation axis, which leaves the camera free along it"
        raise RefusedError(
            f"the hand {cause}: one of its axes moves by {math.degrees(least):.1f} degrees RMS. "
            "Tilt it by 20 degrees or more, to several sides."
        )
    left = hands
    for count in range(FEWEST_POSES):
        if not len(left):
            require_count(count, "different ones")
        apart = inverses(left[:1]) @ left
        far = np.linalg.norm(apart[:, :3, 3], axis=1) > _OTHER_POSE[0]
        left = left[far | (angles(apart) > _OTHER_POSE[1])]


def require_fit(hands: Array, cameras: Array, *, fixed: bool, photos: bool) -> None:
    """`base_T_flange` and `board_T_camera` fit, and no other way to read them fits far better."""
    few = slice(None, None, -(-len(hands) // 60))
    hands, cameras = hands[few], cameras[few]

    def fit(h: Array, c: Array, *, other: bool, scaled: bool, trials: int) -> tuple[float, float]:
        h, boards = inverses(h) if fixed != other else h, inverses(c)
        found = solver.start(h, boards, trials, scaled=scaled)
        reach = max(solver.distance(boards) * found.scale, 0.1)
        return found.typical_miss(h, boards) / reach, found.scale

    given = fit(hands, cameras, other=False, scaled=False, trials=60)[0]
    best, causes = given, []
    for (of_hand, read_hand), (of_camera, read_camera), other, scaled in sorted(
        product(_READINGS.items(), _READINGS.items(), (False, True), (False, True)),
        key=lambda way: bool(way[0][0]) + bool(way[1][0]) + way[2] + way[3],
    )[1:]:
        if (photos and of_camera) or (scaled and (of_hand or of_camera)) or best < 1e-4:
            continue
        h, c = read_hand(hands), read_camera(cameras)
        miss, scale = fit(h, c, other=other, scaled=scaled, trials=12)
        # A board that is a little off its size is measured later, and is no reason to refuse.
        if miss < min(best / 2, _WORST_SHARE) and not (scaled and abs(scale - 1) < 0.03):
            best = miss
            causes = [f"the hand's {of_hand}"] * bool(of_hand)
            causes += [f"the camera's {of_camera}"] * bool(of_camera)
            causes += [_inverted(fixed=fixed, photos=photos)] * other
            causes += [_scaled(scale)] if scaled else []
    if causes:
        raise RefusedError(
            f"the poses do not fit as they are given. They fit {min(given / best, 999):.0f} times "
            f"better if {'; and if '.join(causes)}."
        )
    if given > _WORST_SHARE:
        raise RefusedError(
            f"the poses do not fit: the board seems to move by {given:.0%} of its distance. Check "
            "that both records are of the same run and in the same order, and that neither the "
            "camera nor the board has slipped."
        )


def _inverted(*, fixed: bool, photos: bool) -> str:
    mounting = "on the flange (leave out --fixed)" if fixed else "fixed (give --fixed)"
    which = "the hand's poses are" if photos else "one file's poses are"
    wanted = "" if photos else ", and the camera in the target's"
    return (
        f"the camera is {mounting}, or else {which} inverted (give the hand in the base's "
        f"frame{wanted})"
    )


def _scaled(scale: float) -> str:
    for size, unit in _UNITS.items():
        for whose, factor in (("camera", scale), ("hand", 1 / max(scale, 1e-9))):
            if abs(factor / size - 1) < 0.1:
                return f"the {whose}'s positions are in {unit}, where they must be in metres"
    return f"the board is {scale:.3f} times the size that it was taken for: measure it"
