"""A polygon through noisy points that are in order round it."""

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.polygons import Array

_CUTS = 160
"""The most places at which one side may end and the next begin."""
_PRICE = 18.0
"""A further side must take this many variances off the squared error."""
_PLENTY = 15
"""Points. A run of fewer cannot spare those at its ends."""


def fit_polygon(points: Array, noise: float, blur: float) -> Array:
    """The sides that explain them best, at a price for each, meeting where their lines do.

    Within `blur` of a corner, points may be out of order.
    """
    middle = points.mean(axis=0)
    points = points - middle
    points = np.roll(points, -int((points**2).sum(axis=1).argmax()), axis=0)  # Surely a corner.
    runs = [run for run in np.split(points, _cuts(points, noise)) if _extent(run) > 2 * blur]
    if len(runs) < 3:
        return np.zeros((0, 2))
    lines = [_line(run, noise, blur) for run in runs]
    corners = [
        corner
        for i in range(len(runs))
        for corner in _meeting(lines[i - 1], lines[i], runs[i - 1][-1], runs[i][0], blur)
    ]
    return np.asarray(middle + np.array(corners))


def _cuts(points: Array, noise: float) -> NDArray[np.int64]:
    """The best division into straight runs, by dynamic programming."""
    x, y = points.T
    places = np.unique(np.linspace(0, len(points), _CUTS + 1).round().astype(np.int64))
    moments = np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])
    sums = np.vstack([np.zeros(6), moments.cumsum(axis=0)])[places].T
    n, sx, sy, xx, xy, yy = sums[:, :, None] - sums[:, None, :]
    n = np.maximum(n, 1)
    xx, xy, yy = xx - sx * sx / n, xy - sx * sy / n, yy - sy * sy / n
    # With many points, an error in a scan's pose would otherwise pay for sides of its own.
    price = noise**2 * max(_PRICE, len(points) / 25)
    costs = (xx + yy) / 2 - np.sqrt((xx - yy) ** 2 / 4 + xy * xy) + price
    best, before = np.zeros(len(places)), np.zeros(len(places), np.int64)
    for end in range(1, len(places)):
        totals = best[:end] + costs[end, :end]
        before[end] = start = totals.argmin()
        best[end] = totals[start]
    chosen = [before[-1]]
    while chosen[-1]:
        chosen.append(before[chosen[-1]])
    return places[chosen[-2::-1]]


def _extent(run: Array) -> float:
    return float(np.hypot(*np.ptp(run, axis=0))) if len(run) > 2 else 0.0


def _line(run: Array, noise: float, blur: float) -> tuple[Array, Array]:
    """A point and a direction, fitted again without what belongs to a neighbour or to nothing."""
    centre, along = _axis(run)
    ahead, aside = (run - centre) @ along, (run - centre) @ [along[1], -along[0]]
    sure = (np.abs(aside) < 3 * noise) & (ahead > ahead.min() + blur) & (ahead < ahead.max() - blur)
    return _axis(run[sure]) if sure.sum() > max(len(run) / 2, _PLENTY) else (centre, along)


def _axis(run: Array) -> tuple[Array, Array]:
    centre = run.mean(axis=0)
    (xx, xy), (_, yy) = (run - centre).T @ (run - centre)
    angle = np.arctan2(2 * xy, xx - yy) / 2
    return centre, np.array([np.cos(angle), np.sin(angle)])


def _meeting(
    first: tuple[Array, Array], second: tuple[Array, Array], end: Array, start: Array, blur: float
) -> list[Array]:
    """Where the lines cross, if that is near the runs' ends. Otherwise those ends are joined."""
    (a, u), (b, v) = first, second
    end, start = a + (end - a) @ u * u, b + (start - b) @ v * v
    step, sine = float(np.hypot(*(start - end))), u[0] * v[1] - u[1] * v[0]
    if abs(sine) > 0.05:
        corner = a + ((b - a) @ [v[1], -v[0]]) / sine * u
        if np.hypot(*(corner - (end + start) / 2)) < step + 5 * blur:
            return [corner]
    return [(end + start) / 2] if step < 2 * blur else [end, start]
