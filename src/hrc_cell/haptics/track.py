"""A recorded path, from its own start, at even steps along its length."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.haptics.contacts import layouts, metres
from hrc_cell.robot.frames import Array
from hrc_cell.tabular import read_table

COLUMNS = ("t_s", "x_m", "y_m", "z_m")
STEP = 0.001
SHORTEST, LONGEST = 0.02, 10.0
_WIRE = {"t_s": (), "x_mm": (), "y_mm": (), "heading_rad": ()}
_LONGEST_PAUSE = 2.0


class Track(NamedTuple):
    """A place on it is its distance from the start."""

    points: Array
    times: Array
    places: Array

    @property
    def length(self) -> float:
        """In m."""
        return float(self.places[-1])

    def at(self, place: float) -> Array:
        """The point."""
        index = min(max(place / self.places[1], 0.0), len(self.points) - 1.0)
        row = min(int(index), len(self.points) - 2)
        first, second = self.points[row : row + 2]
        return np.asarray(first + (index - row) * (second - first))

    def nearest(self, point: Array, around: float, within: float) -> float:
        """The place that is nearest to a point, of those within that distance of another."""
        step, last = float(self.places[1]), len(self.points) - 1
        low = min(max(int((around - within) / step), 0), last - 1)
        high = min(int((around + within) / step) + 1, last)
        ways, offsets = np.diff(self.points[low : high + 1], axis=0), point - self.points[low:high]
        shares = ((offsets * ways).sum(axis=1) / ((ways**2).sum(axis=1) + 1e-18)).clip(0, 1)
        best = int(((offsets - shares[:, None] * ways) ** 2).sum(axis=1).argmin())
        return (low + best + float(shares[best])) * step


def track_of(times: Array, points: Array, speed: float) -> Track:
    """At the recorded pace, but never above `speed`. Tremor below `STEP` is left out."""
    kept, last = [0], points[0]
    for index, point in enumerate(points):
        if ((point - last) ** 2).sum() >= STEP**2:
            kept.append(index)
            last = point
    arcs = np.append(0.0, np.linalg.norm(np.diff(points[kept], axis=0), axis=1).cumsum())
    if not SHORTEST <= arcs[-1] <= LONGEST:
        raise RefusedError(
            f"the path is {arcs[-1]:.3g} m long, and a lesson takes {SHORTEST:g} to {LONGEST:g} m. "
            "Record another, or check its unit."
        )
    places = np.linspace(0, arcs[-1], round(arcs[-1] / STEP) + 1)
    even = np.column_stack([np.interp(places, arcs, axis) for axis in points[kept].T])
    spans = np.diff(np.interp(places, arcs, times[kept])).clip(places[1] / speed, _LONGEST_PAUSE)
    spans[0] = spans[1]  # The wait before the first move is no part of it.
    return Track(even - even[0], np.append(0.0, spans.cumsum()), places)


def read_track(path: Path, speed: float) -> Track:
    """A recorded path, or a wire's plan, whose picture has y downwards."""
    columns, rows = read_table(path, [*layouts(COLUMNS), _WIRE], "path")
    rows = metres(columns, rows) * ((1, 1, -1, 0) if columns is _WIRE else 1)
    if len(back := np.flatnonzero(np.diff(rows[:, 0]) < 0)):
        raise InputError(f"{path}: the time goes back after {rows[back[0], 0]:g} s. Sort it.")
    try:
        return track_of(rows[:, 0], rows[:, 1:].clip(-1e6, 1e6), speed)
    except RefusedError as error:
        raise RefusedError(f"{path}: {error}") from None
