"""Pairs the poses of two streams that have clocks, rates and gaps of their own."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.calibration.mistakes import require_count
from hrc_cell.vision.calibration.poses import from_rows, to_rows

_MOST_PAIRS, _PROBES, _PEAKS = 3000, 240, 8
_GRID, _LAGS = 0.04, (0.5, 1.0, 2.0, 4.0)
"""s between the offsets that are tried, and between the two poses of a probe."""
_LEAST_OVERLAP = 0.3
_JUMP = math.radians(8)
"""A stream that turns by more from row to row is a list of separate poses."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """`base_T_flange` and `board_T_camera` of the same moments."""

    hands: Array
    cameras: Array
    labels: list[str]


@dataclass(frozen=True, eq=False)
class Stream:
    """Poses at rising times in s, or with none."""

    poses: Array
    times: Array | None = None

    @cached_property
    def rows(self) -> Array:
        """Positions and quaternions."""
        return to_rows(self.poses)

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
        """Whether nothing can be said of the time between two rows."""
        turns = _between(self.rows[1:, 3:], self.rows[:-1, 3:])
        return self.times is None or bool(np.median(turns) > _JUMP)

    def at(self, times: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Interpolated rows, and which of them lie neither in a gap nor beyond an end."""
        clock = self.clock
        after = np.searchsorted(clock, times).clip(1, len(clock) - 1)
        first, second, gap = self.rows[after - 1], self.rows[after], clock[after] - clock[after - 1]
        share = ((times - clock[after - 1]) / gap)[:, None]
        second[:, 3:] *= np.copysign(1, (first[:, 3:] * second[:, 3:]).sum(axis=1, keepdims=True))
        rows = first + share.clip(0, 1) * (second - first)
        rows[:, 3:] /= np.linalg.norm(rows[:, 3:], axis=1, keepdims=True)
        return rows, (np.abs(share[:, 0] - 0.5) <= 0.5) & (gap <= max(2.5 * self.period, 0.1))


def still_pairs(hand: Stream, camera: Stream) -> Pairs | None:
    """Lists of separate poses go row by row, or else by their times. None for streams."""
    untimed = hand.times is None or camera.times is None
    if not (untimed or (hand.jumps and camera.jumps)):
        return None
    if len(hand.poses) == len(camera.poses):
        return Pairs(hand.poses, camera.poses, [f"row {n + 1}" for n in range(len(hand.poses))])
    nearest = np.interp(camera.clock, hand.clock, np.arange(len(hand.poses))).round().astype(int)
    rows = np.flatnonzero(np.abs(hand.clock[nearest] - camera.clock) < hand.period / 4)
    if untimed or len(rows) < min(len(hand.poses), len(camera.poses)) / 2:
        raise RefusedError(
            f"the hand has {len(hand.poses)} separate poses and the camera {len(camera.poses)}, "
            "and no times pair them. Give both files a row for each pose, in the same order."
        )
    return Pairs(hand.poses[nearest[rows]], camera.poses[rows], [f"row {n + 1}" for n in rows])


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
    if hand.jumps or (hand.period > 1.5 * camera.period and not camera.jumps):
        return hand, camera, -1
    return camera, hand, 1


def _between(one: Array, other: Array) -> Array:
    """The angles between quaternions."""
    return np.asarray(2 * np.arccos(np.abs(np.einsum("ij,ij->i", one, other)).clip(max=1)))


def _apart(one: Array, other: Array | float) -> Array:
    """From 0 for equal angles to 1, so that an outlier weighs little."""
    return np.asarray(np.minimum(3 * np.abs(one - other) / (one + other + 0.05), 1))
