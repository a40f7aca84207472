"""Contact points of the convex pairs that have no closed form, by coal.

A distance query gives one point, and a face needs several, each with a gap of its own. So the
query is made again with one solid tipped a little to each side, which finds the patch's corners.
"""

from typing import Any, NamedTuple

import coal
import numpy as np
import pinocchio as pin
from scipy.spatial import ConvexHull, HalfspaceIntersection

from hrc_cell.mechanisms.contact.gaps import COLUMNS, MARGIN
from hrc_cell.mechanisms.contact.solids import corners_of
from hrc_cell.mechanisms.contact.vectors import across
from hrc_cell.robot.frames import Array, cross_matrix
from hrc_cell.robot.tree import Shape

_SKIN = 0.01
"""A solid is a core and a skin, of this share of its least half-width. Cores that do not touch
have a sharp normal. The price is that edges are rounded by as much."""
_TIP = 0.02
"""rad"""
_SAME = 0.05
"""Points nearer than this share of the smaller solid's least half-width count as one."""
_LEVEL = 1e-9
"""m: gaps that differ by less are the same, as far as coal can tell."""
_NEARLY_LYING, _LYING = 0.01, 1e-5
"""Cosines between a cylinder's axis and the normal: as coal finds it, and as it truly is."""
_SIDES = [(np.cos(angle), np.sin(angle)) for angle in 0.6 + np.pi / 2 * np.arange(4)]


class Core(NamedTuple):
    """A solid, as coal sees it. Lengths are in m."""

    geometry: Any
    skin: float
    width: float
    reach: float
    shape: Shape


def core_of(shape: Shape) -> Core:
    """Of anything but a plane."""
    size = np.array(shape.size)
    if shape.kind in ("sphere", "capsule"):
        core = {"sphere": coal.Sphere, "capsule": coal.Capsule}[shape.kind](0.0, *size[1:])
        return Core(core, size[0], size[0], size.sum(), shape)
    if shape.kind == "cylinder":
        width = min(size[0], size[1] / 2)
        core = coal.Cylinder(size[0] - _SKIN * width, size[1] - 2 * _SKIN * width)
        return Core(core, _SKIN * width, width, size.sum(), shape)
    corners = corners_of(shape)
    faces, middle = ConvexHull(corners).equations, corners.mean(axis=0)
    width = float(-(faces[:, :3] @ middle + faces[:, 3]).max())
    reach = float(np.linalg.norm(np.ptp(corners, axis=0)))
    if shape.kind == "box":
        return Core(coal.Box(*(size - 2 * _SKIN * width)), _SKIN * width, width, reach, shape)
    faces = np.unique(faces.round(12), axis=0)
    faces[:, 3] += _SKIN * width
    inner = HalfspaceIntersection(faces, middle).intersections
    points = coal.StdVec_Vec3s()
    points.extend(list(inner[ConvexHull(inner).vertices]))
    return Core(coal.Convex.convexHull(points, False, "Qt"), _SKIN * width, width, reach, shape)


class Patches:
    """Keeps coal's request and result between queries."""

    def __init__(self) -> None:
        self._request, self._result = coal.DistanceRequest(), coal.DistanceResult()
        self._request.gjk_tolerance = self._request.epa_tolerance = 1e-12

    def between(self, a: Core, world_T_a: Array, b: Core, world_T_b: Array) -> Array:
        """Rows as in `gaps`, but for the pair's number."""
        gap, n, middle = self._touch(a, world_T_a, b, world_T_b)
        if not gap <= MARGIN:
            return np.zeros((0, COLUMNS))
        # Coal's normal on a round side is off by 1e-4, so that a stack of logs would roll.
        thin_a, thin_b = _as_line(a, world_T_a, n), _as_line(b, world_T_b, n)
        if axes := [at[:3, 2] for thin, at in ((thin_a, world_T_a), (thin_b, world_T_b)) if thin]:
            exact = self._touch(thin_a or a, world_T_a, thin_b or b, world_T_b)
            if np.abs(np.array(axes) @ exact[1]).max() < _LYING:
                gap, n, middle = exact
        first = np.array(across((n[0], n[1], n[2])))
        second, points = cross_matrix(n) @ first, [(middle, gap)]
        for x, y in () if "sphere" in (a.shape.kind, b.shape.kind) else _SIDES:
            tip = np.eye(4)
            tip[:3, :3] = pin.exp3(_TIP * (x * first + y * second))
            lift = max(0.0, -gap) + _TIP * min(a.reach, b.reach)
            tip[:3, 3] = middle - tip[:3, :3] @ middle + lift * n
            _, _, on_a, on_b = self._nearest(a, world_T_a, b, tip @ world_T_b)
            on_a, on_b = on_a + a.skin * n, tip[:3, :3].T @ (on_b - tip[:3, 3]) - b.skin * n
            line_a, line_b = _facing(a, world_T_a, on_a, n), _facing(b, world_T_b, on_b, -n)
            height = float(n @ (line_b - line_a))
            point = line_a + height / 2 * n if line_b is on_b else line_b - height / 2 * n
            height = gap if height < gap + _LEVEL else height
            nearest = min(float(np.linalg.norm(point - other)) for other, _ in points)
            if height <= MARGIN and nearest > _SAME * min(a.width, b.width):
                points.append((point, height))
        radii = _radius(a, world_T_a, n), _radius(b, world_T_b, n)
        return np.array([[*point, *n, height, *radii, 0.0] for point, height in points])

    def _touch(
        self, a: Core, world_T_a: Array, b: Core, world_T_b: Array
    ) -> tuple[float, Array, Array]:
        """The gap of the skins, its normal and its middle."""
        gap, n, on_a, on_b = self._nearest(a, world_T_a, b, world_T_b)
        return gap - a.skin - b.skin, n, (on_a + on_b + (a.skin - b.skin) * n) / 2

    def _nearest(
        self, a: Core, world_T_a: Array, b: Core, world_T_b: Array
    ) -> tuple[float, Array, Array, Array]:
        result = self._result
        result.clear()
        at_a, at_b = (coal.Transform3s(at[:3, :3], at[:3, 3]) for at in (world_T_a, world_T_b))
        gap = coal.distance(a.geometry, at_a, b.geometry, at_b, self._request, result)
        return gap, np.array(result.normal), result.getNearestPoint1(), result.getNearestPoint2()


def _as_line(core: Core, world_T_shape: Array, n: Array) -> Core | None:
    """A cylinder that is touched on its side, as its axis in a thick skin."""
    if core.shape.kind != "cylinder" or abs(n @ world_T_shape[:3, 2]) > _NEARLY_LYING:
        return None
    radius, length = core.shape.size
    return core._replace(geometry=coal.Capsule(0.0, length - 2 * core.skin), skin=radius)


def _facing(core: Core, world_T_shape: Array, point: Array, n: Array) -> Array:
    """Tipping rolls a lying cylinder. This takes a point back to the line that faces `n`."""
    axis, centre = world_T_shape[:3, 2], world_T_shape[:3, 3]
    if core.shape.kind != "cylinder" or abs(n @ axis) > 0.7:
        return point
    radial, height = n - (n @ axis) * axis, (point - core.skin * n - centre) @ axis
    radial *= (core.shape.size[0] - core.skin) / np.linalg.norm(radial)
    return np.asarray(centre + height * axis + radial + core.skin * n)


def _radius(core: Core, world_T_shape: Array, n: Array) -> float:
    if core.shape.kind != "cylinder":
        return core.skin
    return core.shape.size[0] * float(np.linalg.norm(n @ world_T_shape[:3, :2]))
