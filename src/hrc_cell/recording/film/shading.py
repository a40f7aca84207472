"""The film's inner loop: light, shadows and smooth edges, over a backdrop that is already there."""

import math
from pathlib import Path

from hrc_cell.compiling import compiler, part
from hrc_cell.sim.camera import kernels
from hrc_cell.sim.camera.kernels import Numbers, Vector, hit, normal

_compiled = compiler(Path(__file__).parent, Path(kernels.__file__), only=["shading"], _nrt=False)
_SAMPLES = ((-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125))


@part
def _sunlit(shadows: Numbers, lamp: Numbers, x: float, y: float, z: float) -> float:
    """The share of the lamp's four nearest rays that get as far as this point."""
    depth = lamp[2, 0] * x + lamp[2, 1] * y + lamp[2, 2] * z + lamp[2, 3]
    u = (lamp[0, 0] * x + lamp[0, 1] * y + lamp[0, 2] * z + lamp[0, 3]) / depth
    v = (lamp[1, 0] * x + lamp[1, 1] * y + lamp[1, 2] * z + lamp[1, 3]) / depth
    if not (depth > 0 and 0 <= u < len(shadows) - 1 and 0 <= v < len(shadows) - 1):
        return 1.0
    i, j = int(v), int(u)
    a, b = u - j, v - i
    upper = (1 - a) * (shadows[i, j] > depth) + a * (shadows[i, j + 1] > depth)
    lower = (1 - a) * (shadows[i + 1, j] > depth) + a * (shadows[i + 1, j + 1] > depth)
    return float((1 - b) * upper + b * lower)


@part
def _colour(
    table: Numbers, looks: Numbers, n: int, ray: Vector, light: tuple[Numbers, Numbers, Numbers]
) -> Vector:
    (x, y, z), (shadows, lamp, ways) = ray, light
    nx, ny, nz = normal(table, n, x, y, z)
    back = -1.0 / math.sqrt(x * x + y * y + 1.0)
    facing = (nx * x + ny * y + nz) * back
    lit = nx * ways[0, 0] + ny * ways[0, 1] + nz * ways[0, 2]
    upward = nx * ways[1, 0] + ny * ways[1, 1] + nz * ways[1, 2]
    level, glint = 0.36 + 0.27 * facing + 0.1 * upward, 0.0
    if lit > 0:
        lift = ways[2, 0]  # Off the surface, which would otherwise shade itself.
        sun = _sunlit(shadows, lamp, x * z + lift * nx, y * z + lift * ny, z + lift * nz)
        mirrored = 2 * lit * facing - (ways[0, 0] * x + ways[0, 1] * y + ways[0, 2]) * back
        level += 0.45 * lit * sun
        glint = 0.6 * looks[n, 3] * sun * max(mirrored, 0.0) ** 16
    return (
        255 * min(looks[n, 0] * level + glint, 1.0),
        255 * min(looks[n, 1] * level + glint, 1.0),
        255 * min(looks[n, 2] * level + glint, 1.0),
    )


@part
def _nearest(
    table: Numbers, near: tuple[int, ...], x: float, y: float, limit: float
) -> tuple[int, float]:
    best, nearest = -1, limit
    for k in range(len(near)):
        n = near[k]
        depth = hit(table, n, x, y) if n >= 0 and (k == 0 or n != near[0]) else math.inf
        if depth < nearest:
            best, nearest = n, depth
    return best, nearest


@_compiled
def paint(
    solids: tuple[Numbers, Numbers],
    rays: tuple[Numbers, Numbers, float],
    seen: tuple[Numbers, Numbers, Numbers],
    light: tuple[Numbers, Numbers, Numbers],
    image: Numbers,
) -> None:
    """Paint a `View` over `image`, with four rays for a pixel at an edge.

    `seen` is its depths and rows, and the floor's depths. `light` is the depths from the lamp, the
    projection onto them, and the rows: the way to the lamp, up, and how far a point is lifted.
    """
    (table, looks), (xs, ys, step), (depth, rows, floor) = solids, rays, seen
    height, width = rows.shape
    for i in range(height):
        up, down = max(i - 1, 0), min(i + 1, height - 1)
        for j in range(width):
            own, left, right = rows[i, j], max(j - 1, 0), min(j + 1, width - 1)
            near = own, rows[up, j], rows[down, j], rows[i, left], rows[i, right]
            if near[1] == own and near[2] == own and near[3] == own and near[4] == own:
                if own >= 0:
                    ray = xs[i, j], ys[i, j], 1.0 * depth[i, j]
                    red, green, blue = _colour(table, looks, own, ray, light)
                    image[i, j, 0], image[i, j, 1], image[i, j, 2] = red, green, blue
                continue
            red = green = blue = 0.0
            for across, along in _SAMPLES:
                x, y = xs[i, j] + step * across, ys[i, j] + step * along
                n, z = _nearest(table, near, x, y, 1.0 * floor[i, j])
                if n >= 0:
                    r, g, b = _colour(table, looks, n, (x, y, z), light)
                elif own >= 0 and min(near) >= 0:  # A triangle too small to own a pixel.
                    r, g, b = _colour(table, looks, own, (x, y, 1.0 * depth[i, j]), light)
                else:
                    r, g, b = 1.0 * image[i, j, 0], 1.0 * image[i, j, 1], 1.0 * image[i, j, 2]
                red, green, blue = red + r, green + g, blue + b
            image[i, j, 0], image[i, j, 1], image[i, j, 2] = red / 4, green / 4, blue / 4
