"""Finds the rectangle in a plane that gathers the most evidence."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from hrc_cell.robot.frames import Array, transform
from hrc_cell.vision.grasping.scene import Floats, Scene, Window

_COARSE_CELLS, _FINE_CELLS, _COARSE_TURNS = 44, 100, 12
_RIM = 0.07
"""Of a rectangle's length: the band round it, in which evidence counts against it."""


class Side(NamedTuple):
    """One way in which a box of a known size can lie."""

    length: float
    width: float
    height: float
    likelihood: float


class Outline(NamedTuple):
    """A rectangle."""

    score: float
    world_T_centre: Array
    length: float
    width: float
    side: Side | None


class Evidence:
    """For each pixel of a window: above 0 if it seems to be on the face, and below 0 if not."""

    def __init__(self, scene: Scene, window: Window, values: Floats) -> None:
        shift = np.array([[1, 0, -window[1].start], [0, 1, -window[0].start], [0, 0, 1.0]])
        self._projection = shift @ scene.projection
        self._values = cv2.GaussianBlur(values.astype(np.float32), (0, 0), 0.9)

    def search(
        self,
        world_T_plane: Array,
        reach: float,
        sides: Sequence[Side],
        weight: Callable[[Outline], float],
    ) -> Outline:
        """Within `reach` of the plane's origin. Without `sides`, it may have any size."""
        both = [s for one in sides for s in (one, Side(one.width, one.length, *one[2:]))]
        turns = np.arange(_COARSE_TURNS) * math.pi / 2 / _COARSE_TURNS
        cell, cells = 2 * reach / _COARSE_CELLS, (_COARSE_CELLS, _COARSE_CELLS)
        tried = [o for t in turns for o in self._best(_turned(world_T_plane, t), cell, cells, both)]
        leaders = sorted(tried, key=lambda one: -one.score)[:_COARSE_TURNS]
        best = max(leaders, key=lambda one: max(one.score, 0) * weight(one))
        return self.refine(best, math.radians(3))

    def refine(self, outline: Outline, step: float) -> Outline:
        """Try five angles, `step` apart, and take the top of the parabola through the best."""
        border = 0.3 * max(outline.length, outline.width)
        cell = (max(outline.length, outline.width) + border) / _FINE_CELLS
        cells = round((outline.length + border) / cell), round((outline.width + border) / cell)

        def at(steps: float) -> Outline:
            frame = _turned(outline.world_T_centre, steps * step)
            return self._best(frame, cell, cells, [outline.side] if outline.side else [])[0]

        scores = [at(steps).score for steps in range(-2, 3)]
        best = int(np.argmax(scores))
        return at(best - 2 + _peak(np.array(scores), best))

    def _best(
        self, frame: Array, cell: float, cells: tuple[int, int], sides: Sequence[Side]
    ) -> list[Outline]:
        x0, y0 = (-(count - 1) * cell / 2 for count in cells)
        to_plane = np.array([[cell, 0, x0], [0, cell, y0], [0, 0, 0], [0, 0, 1]])
        grid = cv2.warpPerspective(
            self._values,
            self._projection @ frame @ to_plane,
            cells,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(-0.3,),
        )

        def outline(found: tuple[float, ...], side: Side | None) -> Outline:
            score, x, y, length, width = found
            centre = frame.copy()
            centre[:3, 3] += frame[:3, :2] @ (x0 + x * cell, y0 + y * cell)
            score -= (1 - side.likelihood) * abs(score) if side else 0
            return Outline(score * cell**2, centre, length * cell, width * cell, side)

        if not sides:
            return [outline(_any_size(grid), None)]
        rim = max(round(_RIM * max(sides[0][:2]) / cell), 1)
        sums = cv2.integral(cv2.copyMakeBorder(grid, rim, rim, rim, rim, cv2.BORDER_REPLICATE))
        return [outline(_of_size(sums, s.length / cell, s.width / cell, rim), s) for s in sides]


def _turned(frame: Array, angle: float) -> Array:
    return frame @ transform(rpy=(0, 0, angle))


def _peak(values: Floats, at: int) -> float:
    if not 0 < at < len(values) - 1:
        return 0.0
    before, top, after = values[at - 1 : at + 2].tolist()
    bend = before - 2 * top + after
    return float((before - after) / (2 * bend)) if bend < 0 else 0.0


def _of_size(sums: Floats, length: float, width: float, rim: int) -> tuple[float, ...]:
    """From a table of summed areas with a rim. Its true edges hold it among level neighbours."""

    def inside(table: Floats, n: int, m: int) -> Floats:
        return np.asarray(table[m:, n:] - table[:-m, n:] - table[m:, :-n] + table[:-m, :-n])

    core = sums[rim:-rim, rim:-rim]
    n = min(max(round(length), 1), core.shape[1] - 1)
    m = min(max(round(width), 1), core.shape[0] - 1)
    scores = 1.6 * inside(core, n, m) - 0.6 * inside(sums, n + 2 * rim, m + 2 * rim)
    row, column = divmod(int(scores.argmax()), scores.shape[1])
    x, y = column + _peak(scores[row], column), row + _peak(scores[:, column], row)
    return float(scores[row, column]), x + (n - 1) / 2, y + (m - 1) / 2, length, width


def _any_size(grid: Floats) -> tuple[float, float, float, float, float]:
    """The best columns for some rows, and the best rows for those, in turn."""
    top, bottom = len(grid) * 2 // 5, len(grid) * 3 // 5 + 1
    for _ in range(2):
        _, left, right = _best_run(grid[top:bottom].sum(axis=0))
        score, top, bottom = _best_run(grid[:, left:right].sum(axis=1))
    return score, (left + right - 1) / 2, (top + bottom - 1) / 2, right - left, bottom - top


def _best_run(values: Floats) -> tuple[float, int, int]:
    sums = np.concatenate([[0.0], np.cumsum(values)])
    end = int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax()) + 1
    start = int(sums[:end].argmin())
    return float(sums[end] - sums[start]), start, end
