"""The fits behind `hrc calibrate`. Each refuses samples that do not fix its answer, or disagree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array, transform

FEWEST = {"tcp": 4, "frame": 3, "scanner": 3, "plane": 4}
MOST_SAMPLES = 200
_GREATEST_GAIN = 3.0
"""How many times a touch's error may be magnified in the tool point."""
_SHORTEST_SIDE, _NARROWEST_SPREAD = 0.03, 0.3
"""m: of a frame's points, and of the places of a scanner's post."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Fit:
    """A pose, and by how many m each sample misses it: None if none is spare to tell that."""

    pose: Array
    residuals: Array | None
    position_error: float | None = None
    """m: one standard deviation, in its worst direction, if the samples' errors are random."""
    angle_error: float | None = None
    """rad, likewise."""


def tool_point(flanges: Array, labels: Sequence[str], tolerance: float) -> Fit:
    """The point in the flange's frame that stays in one place in all of these `world_T_flange`."""
    _require_count("tcp", len(flanges))
    turns, places = flanges[:, :3, :3], flanges[:, :3, 3]

    def solve(used: Mask) -> Fit:
        design, offsets = turns - turns[used].mean(axis=0), places - places[used].mean(axis=0)
        point, _, _, strengths = np.linalg.lstsq(
            design[used].reshape(-1, 3), -offsets[used].ravel()
        )
        if strengths[-1] < 1 / _GREATEST_GAIN:
            cause = "are too much alike"
            if strengths[1] > 1 / _GREATEST_GAIN:
                cause = "differ about nearly one axis, which leaves the point free along it"
            raise RefusedError(
                f"the orientations {cause}. Tilt the tool by 30 degrees or more, to several sides."
            )
        misses = np.linalg.norm(design @ point + offsets, axis=1)
        noise = math.sqrt((misses[used] ** 2).sum() / (3 * used.sum() - 6))
        return Fit(transform(point), misses, noise / strengths[-1])

    causes = "Every touch must be on the same point, with the same tip, and must not bend the tool."
    return _agreed(solve, labels, tolerance, FEWEST["tcp"], causes)


def work_frame(points: Array, labels: Sequence[str], tolerance: float) -> Fit:
    """From its origin, a point on its +x axis, one on its +y side, and any more in its plane."""
    _require_count("frame", len(points))
    along, beside = points[1] - points[0], points[2] - points[0]
    if (length := float(np.linalg.norm(along))) < _SHORTEST_SIDE:
        raise RefusedError(
            f"{labels[0]} and {labels[1]} are {length * 1e3:.1f} mm apart, which fixes no x axis. "
            f"Touch points at least {_SHORTEST_SIDE * 1e3:.0f} mm apart; further is better."
        )
    up = np.cross(along, beside) / length
    if (width := float(np.linalg.norm(up))) < max(_SHORTEST_SIDE, length / 20):
        raise RefusedError(
            f"the first three points are nearly in line: {labels[2]} is {width * 1e3:.1f} mm from "
            "the x axis, which fixes no plane. Touch a point further to the side."
        )

    def solve(used: Mask) -> Fit:
        centre = points[used].mean(axis=0)
        _, spreads, axes = np.linalg.svd(points[used] - centre, full_matrices=False)
        z = axes[2] * math.copysign(1, axes[2] @ up)
        y = np.cross(z, along)
        y /= max(np.linalg.norm(y), 1e-12)
        heights, pose = (points - centre) @ z, np.eye(4)
        pose[:3] = np.column_stack([np.cross(y, z), y, z, points[0] - heights[0] * z])
        if used.sum() == FEWEST["frame"]:
            return Fit(pose, None)
        noise = math.sqrt((heights[used] ** 2).sum() / (used.sum() - 3))
        angle = noise * max(1 / max(spreads[1], 1e-9), math.sqrt(2) / length)
        return Fit(pose, np.abs(heights), noise, angle)

    causes = "All points must lie in one plane, and the tool point must be calibrated first."
    return _agreed(solve, labels, tolerance, FEWEST["frame"] + 1, causes)


def scanner_pose(samples: Array, before: Array, labels: Sequence[str], tolerance: float) -> Fit:
    """From rows of a post's world x and y, and its x and y in the scan.

    The height, and which way up it hangs, are those of the pose `before`.
    """
    _require_count("scanner", len(samples))
    places, upright = samples[:, :2], before[2, 2] > 0
    centred = places - places.mean(axis=0)
    if np.ptp(centred @ np.linalg.svd(centred)[2][1]) < _NARROWEST_SPREAD:
        raise RefusedError(
            "the post's places are nearly in one line, so a scanner that hangs upside down would "
            f"fit too. Put it at least {_NARROWEST_SPREAD:g} m to the side; further is better."
        )

    def solve(used: Mask, *, upright: bool = upright) -> Fit:
        world = places @ [1, 1j]
        seen = samples[:, 2:] @ [1, 1j if upright else -1j]
        arms = seen[used] - seen[used].mean()
        yaw = float(np.angle(((world[used] - world[used].mean()) * arms.conj()).sum()))
        origins = world - np.exp(1j * yaw) * seen
        origin = origins[used].mean()
        misses = np.abs(origins - origin)
        noise = math.sqrt((misses[used] ** 2).sum() / (2 * used.sum() - 3))
        angle = noise / max(float(np.linalg.norm(arms)), 1e-9)
        shift = math.hypot(noise / math.sqrt(used.sum()), angle * abs(seen[used].mean()))
        pose = transform(
            (origin.real, origin.imag, before[2, 3]), (math.pi * (not upright), 0, yaw)
        )
        return Fit(pose, misses, shift, angle)

    every = np.ones(len(samples), bool)
    if _worst(solve(every, upright=not upright), every) <= tolerance < _worst(solve(every), every):
        way, roll = ("upside down", "3.1415927") if upright else ("upright", "0")
        raise RefusedError(
            f"the samples fit only a scanner that is {way}. If it is, set the roll in its "
            f"'pose.rpy' to {roll}; if not, x and y are swapped, or one has the wrong sign."
        )
    causes = "Check the measured places, and that nothing else was taken for the post."
    return _agreed(solve, labels, tolerance, FEWEST["scanner"], causes)


def _require_count(kind: str, count: int) -> None:
    if not FEWEST[kind] <= count <= MOST_SAMPLES:
        raise RefusedError(f"this takes {FEWEST[kind]} to {MOST_SAMPLES} samples, and has {count}.")


def _worst(fit: Fit, used: Mask) -> float:
    return 0.0 if fit.residuals is None else float(fit.residuals[used].max())


def _agreed(
    solve: Callable[[Mask], Fit], labels: Sequence[str], tolerance: float, fewest: int, causes: str
) -> Fit:
    """The fit of all samples. If they disagree, name the one without which the rest agree."""
    every = np.ones(len(labels), bool)
    fit = solve(every)
    if (worst := _worst(fit, every)) <= tolerance:
        return fit
    suspects = []
    for index, used in enumerate(~np.eye(len(labels), dtype=bool) if len(labels) > fewest else ()):
        try:
            without = solve(used)
        except RefusedError:
            continue
        if (left := _worst(without, used)) <= tolerance:
            suspects.append((left, labels[index], _worst(without, ~used)))
    suspects.sort()
    if len(suspects) == 1 or (suspects and suspects[1][0] > 2 * suspects[0][0]):
        left, label, miss = suspects[0]
        raise RefusedError(
            f"{label} is an outlier: it is {miss * 1e3:.2f} mm from what the others give, and they "
            f"agree within {left * 1e3:.2f} mm. Take it again, or leave it out."
        )
    raise RefusedError(
        f"the samples disagree by up to {worst * 1e3:.2f} mm, the tolerance is {tolerance * 1e3:g} "
        f"mm, and no single one can be blamed. {causes} More samples help to find an outlier."
    )
