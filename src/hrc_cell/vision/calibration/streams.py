"""Pairs the poses of two streams that have clocks, rates and gaps of their own."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline, make_interp_spline
from scipy.optimize import minimize_scalar

from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.calibration.mistakes import FEWEST_POSES, require_count
from hrc_cell.vision.calibration.poses import angles, from_rows, inverses, to_rows

_MOST_PAIRS, _PROBES, _PEAKS = 3000, 240, 8
_GRID, _LAGS = 0.04, (0.5, 1.0, 2.0, 4.0)
"""s between the offsets that are tried, and between the two poses of a probe."""
_LEAST_OVERLAP, _LONGEST = 0.3, 7200.0
_JUMP = math.radians(8)
"""A stream that turns by more from row to row may be a list of separate poses."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """`base_T_flange` and `board_T_camera` of the same moments."""

    hands: Array
    cameras: Array
    labels: list[str]

    @property
    def discord(self) -> float:
        """Rad by which hand and camera differ in how far they turn, whatever the mounting."""
        hand, camera = (angles(inverses(p[:-1]) @ p[1:]) for p in (self.hands, self.cameras))
        return float(np.minimum(np.abs(hand - camera), _JUMP).mean())


@dataclass(frozen=True, eq=False)
class Stream:
    """Poses at rising times in s, or with none."""

    poses: Array
    times: Array | None = None
    linear: bool = False
    """Whether rows are joined by lines, which cut every corner, and not by cubics."""

    @cached_property
    def rows(self) -> Array:
        """Positions, and quaternions of which each has the sign nearer to the one before."""
        rows = to_rows(self.poses)
        rows[1:, 3:] *= np.copysign(1, (rows[1:, 3:] * rows[:-1, 3:]).sum(1)).cumprod()[:, None]
        return rows

    @cached_property
    def clock(self) -> Array:
        """The times, or else the rows' numbers."""
        return np.arange(1.0, len(self.poses) + 1) if self.times is None else self.times

    @cached_property
    def period(self) -> float:
        """The usual time from row to row."""
        return float(np.median(np.diff(self.clock)))

    @cached_property
    def jumps(self) -> bool:
        """Whether much happens between two rows."""
        turns = _between(self.rows[1:, 3:], self.rows[:-1, 3:])
        return self.times is None or bool(np.median(turns) > _JUMP)

    @cached_property
    def _curve(self) -> Callable[[Array], Array]:
        clock, rows = self.clock, self.rows
        before, after = ((np.arange(len(clock)) + n).clip(0, len(clock) - 1) for n in (-1, 1))
        slopes = (rows[after] - rows[before]) / (clock[after] - clock[before])[:, None]
        curve: Callable[[Array], Array] = (
            make_interp_spline(clock, rows, k=1)
            if self.linear
            else CubicHermiteSpline(clock, rows, slopes)
        )
        return curve

    def at(self, times: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Interpolated rows, and which of them lie neither in a gap nor beyond an end."""
        clock = self.clock
        within = times.clip(clock[0], clock[-1])
        after = np.searchsorted(clock, times).clip(1, len(clock) - 1)
        rows, gap = self._curve(within), clock[after] - clock[after - 1]
        rows[:, 3:] /= np.linalg.norm(rows[:, 3:], axis=1, keepdims=True)
        return rows, (within == times) & (gap <= max(2.5 * self.period, 0.1))


def still_pairs(hand: Stream, camera: Stream) -> Pairs | None:
    """Lists of separate poses go row by row or by their times, whichever fits. None for streams."""
    timed = hand.times is not None and camera.times is not None
    if timed and not (hand.jumps and camera.jumps):
        return None
    ways, counts = [], (len(hand.poses), len(camera.poses))
    if counts[0] == counts[1]:
        ways.append(Pairs(hand.poses, camera.poses, [f"row {n + 1}" for n in range(counts[0])]))
    if not timed:
        if not ways:
            raise RefusedError(
                f"the hand has {counts[0]} poses and the camera {counts[1]}, and no times pair "
                "them. Give both files a column t, or a row for each pose in the same order."
            )
        return ways[0]
    nearest = np.interp(camera.clock, hand.clock, np.arange(counts[0])).round().astype(int)
    rows = np.flatnonzero(np.abs(hand.clock[nearest] - camera.clock) < hand.period / 4)
    if len(rows) >= max(min(counts) / 2, FEWEST_POSES):
        labels = [f"t = {time:.3f}" for time in camera.clock[rows]]
        ways.append(Pairs(hand.poses[nearest[rows]], camera.poses[rows], labels))
    best = min(ways, key=lambda pairs: pairs.discord, default=None)
    with suppress(HrcError):  # They may also be slow streams of a fast motion.
        if best and paired(hand, camera, clock_offset(hand, camera)).discord < best.discord / 2:
            return None
    return best


def paired(hand: Stream, camera: Stream, offset: float, most: int = _MOST_PAIRS) -> Pairs:
    """At the times of the slower stream, which are labelled by the camera's clock."""
    slow, fast, sign = _by_rate(hand, camera)
    every = slice(None, None, -(-len(slow.poses) // most))
    rows, known = fast.at(slow.clock[every] + sign * offset)
    require_count(int(known.sum()), "at times that both streams cover")
    own, other = slow.poses[every][known], from_rows(rows[known])
    times = slow.clock[every][known] - (0 if slow is camera else offset)
    hands, cameras = (other, own) if slow is camera else (own, other)
    return Pairs(hands, cameras, [f"t = {time:.3f}" for time in times])


def clock_offset(hand: Stream, camera: Stream) -> float:
    """What to add to the camera's times, wherever the two clocks began.

    Between two moments, hand and camera turn by the same angle, however the camera is mounted and
    whichever way round its poses are. The offset is the one at which they do.
    """
    for whose, clock in (("hand", hand.clock), ("camera", camera.clock)):
        if np.ptp(clock) > _LONGEST:
            raise InputError(
                f"the {whose}'s times run from {clock[0]:.3f} to {clock[-1]:.3f}, and the limit is "
                f"{_LONGEST / 3600:g} hours. Give seconds, and remove rows that have no time."
            )
    slow, fast, sign = _by_rate(hand, camera)
    first = np.linspace(0, len(slow.poses) - 2, _PROBES).astype(int)
    lags = np.resize(_LAGS, _PROBES) * min(1.0, min(np.ptp(slow.clock), np.ptp(fast.clock)) / 20)
    last = np.searchsorted(slow.clock, slow.clock[first] + lags).clip(max=len(slow.poses) - 1)
    turned = _between(slow.rows[first, 3:], slow.rows[last, 3:])
    times = slow.clock[[first, last]]
    # On a grid, every offset is a shift of the index.
    marks = ((times - slow.clock[0]) / _GRID).round().astype(int)
    rows, known = fast.at(np.arange(fast.clock[0], fast.clock[-1], _GRID))
    lead = int(marks.max())
    grid = np.pad(
        np.where(known[:, None], rows[:, 3:], np.nan),
        ((lead, lead), (0, 0)),
        constant_values=np.nan,
    )
    count = len(grid) - lead
    totals, overlap = np.zeros(count), np.zeros(count)
    for (one, other), angle in zip(marks.T, turned, strict=True):
        apart = _apart(_between(grid[one : one + count], grid[other : other + count]), angle)
        totals += np.nan_to_num(apart)
        overlap += np.isfinite(apart)
    if not overlap.any():
        raise RefusedError("the streams are too short to be paired. Record both for half a minute.")
    enough = overlap >= _LEAST_OVERLAP * overlap.max()
    costs = np.where(enough, totals / np.maximum(overlap, 1), np.inf)

    def cost(shift: float, offset: float) -> float:
        (one, known), (other, too) = (fast.at(t + offset + shift) for t in times)
        apart = _apart(_between(one[:, 3:], other[:, 3:]), turned)[known & too]
        return float(apart.mean()) if len(apart) else 1.0

    peaks: list[tuple[float, float, float]] = []
    while len(peaks) < _PEAKS and np.isfinite(costs[index := int(costs.argmin())]):
        costs[max(index - 12, 0) : index + 13] = np.inf
        offset = fast.clock[0] - slow.clock[0] + (index - lead) * _GRID
        fine = minimize_scalar(cost, bounds=(-2 * _GRID, 2 * _GRID), args=(offset,))
        peaks.append((fine.fun, overlap[index], offset + fine.x))
    # A motion that repeats fits at several offsets, and the one that uses the most of it is taken.
    least = min(peaks)[0]
    _, _, offset = max((p for p in peaks if p[0] <= 1.2 * least + 1e-3), key=lambda p: p[1])
    return float(sign * offset)


def _by_rate(hand: Stream, camera: Stream) -> tuple[Stream, Stream, int]:
    """The one whose times are kept, the one that is interpolated, and the offset's sign."""
    if hand.period > 1.5 * camera.period if hand.jumps == camera.jumps else hand.jumps:
        return hand, camera, -1
    return camera, hand, 1


def _between(one: Array, other: Array) -> Array:
    """The angles between quaternions."""
    return np.asarray(2 * np.arccos(np.abs(np.einsum("ij,ij->i", one, other)).clip(max=1)))


def _apart(one: Array, other: Array | float) -> Array:
    """From 0 for equal angles to 1, so that an outlier weighs little."""
    return np.asarray(np.minimum(3 * np.abs(one - other) / (one + other + 0.05), 1))
