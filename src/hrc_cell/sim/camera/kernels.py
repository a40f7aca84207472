"""The camera's inner loops. They are compiled on first use, and kept on disk."""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., object])
Numbers = NDArray[Any]
Vector = tuple[float, float, float]

BOX, CYLINDER, BALL, TRIANGLE = range(4)
GRAIN = 512
"""Texels along each side of the texture, which repeats."""
_TEXEL = 0.002
_NEAR = 0.005
_EYE, _KIND = 9, 12
_SAMPLES = ((-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125))
"""Within a pixel at an edge."""
_OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": {"contract", "nsz", "arcp"}}


def _compiled(function: F) -> F:
    """For a function that makes no array, and so need not count references."""
    try:
        return cast("F", njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder for the cache is writable.
        return cast("F", njit(**_OPTIONS)(function))


def _part(function: F) -> F:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast("F", njit(forceinline=True, **options, **_OPTIONS)(function))


@_part
def _slab(origin: float, way: float, enter: float, leave: float) -> tuple[float, float]:
    scale = 1.0 / (way if way != 0.0 else 1e-30)
    middle, half = -origin * scale, abs(scale)
    return max(enter, middle - half), min(leave, middle + half)


@_part
def _ray(table: Numbers, n: int, x: float, y: float) -> Vector:
    return (
        table[n, 0] * x + table[n, 1] * y + table[n, 2],
        table[n, 3] * x + table[n, 4] * y + table[n, 5],
        table[n, 6] * x + table[n, 7] * y + table[n, 8],
    )


@_part
def hit(table: Numbers, n: int, x: float, y: float) -> float:
    """The depth at which the ray (x, y, 1) enters solid n, or infinity."""
    ox, oy, oz, kind = table[n, _EYE], table[n, _EYE + 1], table[n, _EYE + 2], table[n, _KIND]
    dx, dy, dz = _ray(table, n, x, y)
    if kind == TRIANGLE:
        enter = -oz / dz
        u, v = ox + enter * dx, oy + enter * dy
        leave = enter if u >= -1e-9 and v >= -1e-9 and u + v <= 1 + 1e-9 else -math.inf
    elif kind == BOX:
        enter, leave = _slab(ox, dx, -math.inf, math.inf)
        enter, leave = _slab(oy, dy, enter, leave)
        enter, leave = _slab(oz, dz, enter, leave)
    else:
        ball = 1.0 if kind == BALL else 0.0
        a = dx * dx + dy * dy + ball * dz * dz + 1e-30
        b = ox * dx + oy * dy + ball * oz * dz
        square = b * b - a * (ox * ox + oy * oy + ball * oz * oz - 1)
        if square < 0:
            return math.inf
        enter, leave = (-b - math.sqrt(square)) / a, (-b + math.sqrt(square)) / a
        if kind == CYLINDER:
            enter, leave = _slab(oz, dz, enter, leave)
    return enter if _NEAR < enter <= leave else math.inf


@_compiled
def extents(axes: Numbers, centres: Numbers, corners: Numbers, result: Numbers) -> None:
    """The least and greatest x / z, then y / z, of each one's box in front of the eye."""
    for n in range(len(axes)):
        for k in range(8):
            for i in range(3):
                corners[k, i] = centres[n, i]
                for j in range(3):
                    corners[k, i] += axes[n, i, j] * ((k >> j & 1) * 2 - 1)
        x0, x1, y0, y1 = math.inf, -math.inf, math.inf, -math.inf
        for k in range(8):
            for step in (0, 1, 2, 4):  # The corner, and where its edges leave the front.
                z, other = corners[k, 2], corners[k ^ step, 2]
                if z >= _NEAR and (step == 0 or other < _NEAR):
                    share = (z - _NEAR) / (z - other) if step else 0.0
                    z += share * (other - z)
                    x = (corners[k, 0] + share * (corners[k ^ step, 0] - corners[k, 0])) / z
                    y = (corners[k, 1] + share * (corners[k ^ step, 1] - corners[k, 1])) / z
                    x0, x1, y0, y1 = min(x0, x), max(x1, x), min(y0, y), max(y1, y)
        result[n, 0], result[n, 1], result[n, 2], result[n, 3] = x0, x1, y0, y1


@_compiled
def draw(
    table: Numbers, windows: Numbers, xs: Numbers, ys: Numbers, depth: Numbers, rows: Numbers
) -> None:
    """Draw each solid into `depth` and `rows`, within its window."""
    for n in range(len(table)):
        for i in range(windows[n, 2], windows[n, 3]):
            for j in range(windows[n, 0], windows[n, 1]):
                z = hit(table, n, xs[i, j], ys[i, j])
                if z < depth[i, j]:
                    depth[i, j], rows[i, j] = z, n


@_part
def normal(table: Numbers, n: int, x: float, y: float, z: float) -> Vector:
    """Of unit length, and towards the eye."""
    dx, dy, dz = _ray(table, n, x, y)
    u, v, w = table[n, _EYE] + z * dx, table[n, _EYE + 1] + z * dy, table[n, _EYE + 2] + z * dz
    kind = table[n, _KIND]
    if kind == TRIANGLE:
        u, v, w = 0.0, 0.0, -dz
    elif kind != BALL:
        if w * w >= (max(u * u, v * v) if kind == BOX else u * u + v * v):
            u, v = 0.0, 0.0
        elif kind == BOX:
            u, v, w = (u, 0.0, 0.0) if u * u > v * v else (0.0, v, 0.0)
        else:
            w = 0.0
    nx = table[n, 0] * u + table[n, 3] * v + table[n, 6] * w
    ny = table[n, 1] * u + table[n, 4] * v + table[n, 7] * w
    nz = table[n, 2] * u + table[n, 5] * v + table[n, 8] * w
    scale = 1.0 / math.sqrt(nx * nx + ny * ny + nz * nz)
    return nx * scale, ny * scale, nz * scale


@_compiled
def shade(
    table: Numbers,
    looks: Numbers,
    rays: tuple[Numbers, Numbers, float],
    seen: tuple[Numbers, Numbers],
    lamp: tuple[float, ...],
    texture: tuple[Numbers, Numbers],
    gain: Numbers,
    out: tuple[Numbers, Numbers, Numbers],
) -> None:
    """Fill `out`: colour, how squarely each pixel is seen, and how much it shines.

    `lamp` is the way to the light, its strength, and that of the light from all round. `texture`
    has its texels, and the two rows that take a point to its place on them.
    """
    (xs, ys, step), (depth, rows), (grain, mapping), (rgb, squarely, gloss) = (
        rays,
        seen,
        texture,
        out,
    )
    lx, ly, lz, direct, ambient = lamp
    height, width = depth.shape
    for i in range(height):
        up, down = max(i - 1, 0), min(i + 1, height - 1)
        for j in range(width):
            own, left, right = rows[i, j], max(j - 1, 0), min(j + 1, width - 1)
            near = own, rows[up, j], rows[down, j], rows[i, left], rows[i, right]
            edge = near[1] != own or near[2] != own or near[3] != own or near[4] != own
            red = green = blue = 0.0
            for sample in range(4 if edge else 1):
                n, x, y, z = own, xs[i, j], ys[i, j], 1.0 * depth[i, j]
                if edge:
                    n, x, y, z = _sample(table, near, x, y, z, step, sample)
                if n < 0:
                    continue
                nx, ny, nz = normal(table, n, x, y, z)
                back = -1.0 / math.sqrt(x * x + y * y + 1.0)
                facing, lit = (nx * x + ny * y + nz) * back, nx * lx + ny * ly + nz * lz
                mirrored = max(2 * lit * facing - (lx * x + ly * y + lz) * back, 0.0)
                glint = looks[n, 3] * mirrored**12
                light = ambient * (0.6 + 0.4 * facing) + direct * max(lit, 0.0)
                u = z * (mapping[0, 0] * x + mapping[0, 1] * y + mapping[0, 2]) + mapping[0, 3]
                v = z * (mapping[1, 0] * x + mapping[1, 1] * y + mapping[1, 2]) + mapping[1, 3]
                texel = grain[math.floor(u / _TEXEL) % GRAIN, math.floor(v / _TEXEL) % GRAIN]
                light *= 1.0 + looks[n, 4] * texel
                red += looks[n, 0] * light + direct * glint
                green += looks[n, 1] * light + direct * glint
                blue += looks[n, 2] * light + direct * glint
                if n == own:
                    squarely[i, j], gloss[i, j] = facing, looks[n, 3] + glint
            scale = gain[i, j] * (0.25 if edge else 1.0)
            rgb[i, j, 0], rgb[i, j, 1], rgb[i, j, 2] = red * scale, green * scale, blue * scale


@_part
def _sample(
    table: Numbers, near: tuple[int, ...], x: float, y: float, z: float, step: float, sample: int
) -> tuple[int, float, float, float]:
    """A ray beside a pixel's own, against the solids of that pixel and its neighbours."""
    best, nearest = near[0], math.inf
    u, v = x + step * _SAMPLES[sample][0], y + step * _SAMPLES[sample][1]
    for n in near:
        depth = hit(table, n, u, v) if n >= 0 else math.inf
        if depth < nearest:
            best, nearest = n, depth
    return (best, u, v, nearest) if nearest < math.inf else (best, x, y, z)
