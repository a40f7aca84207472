"""From one box to the part in it: its own pixels, its pose and its size."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.vision.grasping import bodies, planes
from hrc_cell.vision.grasping.outline import Evidence, Outline, Side
from hrc_cell.vision.grasping.scene import Floats, Mask, Scene, grown
from hrc_cell.vision.grasping.terms import Body, UnfitError
from hrc_cell.vision.images import Box

_FEWEST_PIXELS, _MOST_PLANES = 30, 3
_GOOD_FIT, _POOR_FIT, _POOR_GUESS = 0.75, 0.35, 0.5
_MOST_SEEN_THROUGH = 0.15
_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (-1, 0))))
_SUNK = 0.005
"""m by which a part of a known size may seem to reach into what it lies on."""


class Patch:
    """The pixels in and round one box."""

    def __init__(self, scene: Scene, box: Box, taken: Mask, boxed: Mask) -> None:
        """`taken` has the pixels of the parts found so far, and `boxed` those in any box."""
        x0, y0, x1, y1 = box.box
        side = max(x1 - x0, y1 - y0)
        self._scene, self._box = scene, box
        self._window = window = scene.window(box, 8 + side / 4)
        rows, columns = (np.arange(s.start, s.stop, dtype=np.float32) + 0.5 for s in window)
        x, y = np.abs(columns - (x0 + x1) / 2), np.abs(rows - (y0 + y1) / 2)[:, None]
        slack = 2 + 0.03 * side
        self._inside: Mask = (x < (x1 - x0) / 2 + slack) & (y < (y1 - y0) / 2 + slack)
        self._weights = np.maximum(1.1 - (2 * x / (x1 - x0)) ** 2 - (2 * y / (y1 - y0)) ** 2, 0)
        self._points = scene.points(np.eye(4), window)
        self._valid: Mask = np.isfinite(self._points[2])
        self._taken, self._tolerance = taken[window], scene.tolerance(window)
        self._around = scene.window(box, side)
        self._boxed = boxed
        quantised = scene.rgb[window].astype(np.intp) >> 4
        self._colours = quantised[..., 0] << 8 | quantised[..., 1] << 4 | quantised[..., 2]

    def locate(self, size: Sequence[float] | None, least_depth: float) -> Body:
        """Raises `UnfitError` with the reason."""
        middle = self._weights > 0.5
        _require_depth(self._valid[middle], least_depth)
        floor = self._floor()
        free = self._valid & ~self._taken & (self._points[2] > floor + self._tolerance)
        left, tried = free & (self._weights > 0), list[tuple[float, Body]]()
        if (self._points[2][left] > floor + 2 * self._tolerance).sum() < _FEWEST_PIXELS:
            if self._taken[middle].mean() > 0.3:
                raise UnfitError("it is covered by another part, or is that part again")
            raise UnfitError("it does not stand out from what it lies on in the depth")
        while len(tried) < _MOST_PLANES and left.sum() >= _FEWEST_PIXELS:
            plane = planes.largest(self._points[:, left].T, self._weights[left], self._tolerance)
            if plane is None or plane[0][2] < floor + 2 * self._tolerance:
                break
            tried.append(self._on_plane(*plane, size, floor))
            if tried[-1][0] >= _GOOD_FIT:
                break
            left &= np.abs(self._heights(*plane)) > self._tolerance
        fit, body = max(tried, key=lambda one: one[0], default=(0.0, None))
        if size is None:
            lump = bodies.lump(self._scene, self._window, free, self._inside, body, floor)
            fit, body = (self._overlap(lump), lump) if lump else (fit, body)
        if body is None or fit < (_POOR_FIT if size else _POOR_GUESS):
            shape = "the size that 'vision.parts' gives" if size else "its box"
            raise UnfitError(f"nothing there fits {shape}; it may be partly hidden")
        _require_depth(self._valid[body.own], least_depth)
        return body

    def _floor(self) -> float:
        scene, heights = self._scene, self._points[2][self._valid & (self._weights > 0)]
        top, step_down = float(np.quantile(heights, 0.75)), 3 * self._tolerance
        # Neighbours that the detector has missed are as high as the part, so look lower first.
        for window, step, under in (
            (self._around, 3, top - step_down),
            (self._around, 3, top + step_down),
            (scene.whole, 6, top + step_down),
        ):
            some = (slice(None, None, step),) * 2
            level = planes.support(scene.heights[window][some][~self._boxed[window][some]], under)
            if level is not None:
                return level
        return float(np.nanmin(self._points[2]))

    def _heights(self, point: Array, normal: Array) -> Floats:
        return np.tensordot(normal.astype(np.float32), self._points, 1) - float(normal @ point)

    def _on_plane(
        self, point: Array, normal: Array, size: Sequence[float] | None, floor: float
    ) -> tuple[float, Body]:
        """The part, if this plane is its face, and how well that fits, up to 1."""
        scene, window, (x0, y0, x1, y1) = self._scene, self._window, self._box.box
        pixel = float(np.linalg.norm(point - scene.eye) / scene.matrix[0, 0])
        reach = pixel * (0.62 * max(x1 - x0, y1 - y0) + 4) / max(normal[2], 0.7)
        middle = slice(row := int(y0 + y1) // 2, row + 1), slice(c := int(x0 + x1) // 2, c + 1)
        origin = scene.points(
            np.eye(4), middle, scene.depth_of_plane(point, normal, middle)
        ).ravel()
        origin = origin if np.isfinite(origin).all() else point
        sides = _sides(size, (origin[2] - floor + _SUNK) / normal[2]) if size else []
        reach = max([reach, *(0.55 * side.length for side in sides)])
        evidence = self._evidence(self._heights(point, normal))
        outline = evidence.search(planes.frame_on(origin, normal), reach, sides, self._agreement)
        outline = self._levelled(outline)
        heights = self._heights(outline.world_T_centre[:3, 3], outline.world_T_centre[:3, 2])
        outline = self._evidence(heights).refine(outline, math.radians(1.2))
        body, through = bodies.block(
            scene, window, outline, self._taken, self._inside, self._tolerance, floor
        )
        fit = self._overlap(body) * (1 - min(body.covered, 0.3))
        return fit * (0.3 if size and through > _MOST_SEEN_THROUGH else 1 - through / 2), body

    def _levelled(self, outline: Outline) -> Outline:
        """In the plane of the points inside it, which leaves out those of its neighbours."""
        pose = outline.world_T_centre
        x, y, z = np.abs(self._scene.points(pose, self._window))
        on = (x < outline.length / 2) & (y < outline.width / 2) & (z < self._tolerance)
        if (inner := grown(on | ~self._valid, -1) & on).sum() < _FEWEST_PIXELS:
            return outline
        point, normal = planes.fitted(self._points[:, inner].T)
        origin = pose[:3, 3] - normal * (normal @ (pose[:3, 3] - point))
        return outline._replace(world_T_centre=planes.frame_on(origin, normal, pose[:3, 0]))

    def _evidence(self, heights: Floats) -> Evidence:
        """Depth tells the face's colours from the others, and they place its edges."""
        on, under = np.abs(heights) <= self._tolerance, heights < -self._tolerance
        mine = on & self._inside & ~self._taken
        face, other = (
            np.bincount(self._colours[mask], minlength=4096) / max(int(mask.sum()), 1)
            for mask in (grown(mine, -1) & (self._weights > 0), under | ~self._inside)
        )
        alike = ((face - other) / (face + other + 1e-3)).astype(np.float32)[self._colours]
        raised, elsewhere = heights > self._tolerance, self._taken | ~self._inside
        values = np.where(on, np.clip(0.7 + 1.2 * alike, -0.5, 1), under * (0.3 * alike - 0.8))
        values[raised] = 0.5
        near, known = (cv2.blur(a.astype(np.float32), (9, 9)) for a in (values, self._valid))
        values = np.where(self._valid, values, 0.6 * alike + 0.5 * near / (known + 0.05))
        values[elsewhere] = np.where(raised, 0, np.minimum(values, -0.3))[elsewhere]
        return Evidence(self._scene, self._window, values)

    def _agreement(self, outline: Outline) -> float:
        """With the detector's box, up to 1."""
        pose, height = outline.world_T_centre, outline.side.height if outline.side else 0.0
        corners = (_CORNERS * (outline.length, outline.width, height)) @ pose[:3, :3].T
        pixels = self._scene.pixels(corners + pose[:3, 3]) + 0.5
        return overlap([*pixels.min(axis=0).tolist(), *pixels.max(axis=0).tolist()], self._box.box)

    def _overlap(self, body: Body) -> float:
        """Intersection over union, of the detector's box and the one round the part's pixels."""
        outline = self._scene.pixels(body.corners(with_pieces=False)) + 0.5
        if not body.boxy:
            x, y, w, h = cv2.boundingRect(body.own.view(np.uint8))
            outline = np.array([[x, y], [x + w, y + h]]) + [s.start for s in self._window[::-1]]
        return overlap((*outline.min(axis=0), *outline.max(axis=0)), self._box.box)


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    """Intersection over union of two boxes."""
    both = math.prod(max(min(a[i + 2], b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))
    areas = sum((one[2] - one[0]) * (one[3] - one[1]) for one in (a, b))
    return float(both / max(areas - both, 1e-9))


def _require_depth(valid: Mask, least: float) -> None:
    if valid.sum() < max(_FEWEST_PIXELS, least * valid.size):
        raise UnfitError(
            f"too few of its pixels have a depth: {valid.sum()} of {valid.size}. "
            "It may be shiny, dark, small or too near"
        )


def _sides(size: Sequence[float], room: float) -> list[Side]:
    """Upright, and on whichever side there is room for under the face."""
    a, b, c = size
    others = [Side(max(a, c), min(a, c), b, 0.85), Side(max(b, c), min(b, c), a, 0.85)]
    return [Side(max(a, b), min(a, b), c, 1.0), *(s for s in others if s.height <= room)]
