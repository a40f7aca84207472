"""A soft slab of known forces, and a probe that moves exactly, to judge replay by.

Its top is z = 0. It stiffens as Hertz's law has it, is viscous as in Hunt and Crossley's, is harder
over a lump, and sticks and slips. No replay knows any of that.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hrc_cell.haptics.contacts import Recording
from hrc_cell.robot.frames import Array

DEPTH, _HOVER, _STROKE = 0.006, 0.002, 0.006
_HERTZ, _SHEAR, _LUMP_WIDTH = 2e4, 2000.0, 0.02


@dataclass(frozen=True)
class Tissue:
    """`lump` is how much harder it is at the origin; `ridges` the ripple of its friction."""

    viscosity: float = 4.0
    friction: float = 0.3
    lump: float = 0.0
    ridges: float = 0.0
    ridge_spacing: float = 0.002

    def forces(self, points: Array, dt: float) -> Array:
        """On a probe that is at these points, one step after the other."""
        forces, shear, last = np.zeros_like(points), 0j, points[0].tolist()
        for row, (x, y, z) in enumerate(points.tolist()):
            hardness = _HERTZ * (1 + self.lump * math.exp(-(x**2 + y**2) / _LUMP_WIDTH**2 / 2))
            normal = (
                hardness * max(-z, 0.0) ** 1.5 * max(1 + self.viscosity * (last[2] - z) / dt, 0)
            )
            wave = math.sin(math.tau * (x + y) / self.ridge_spacing)
            most = self.friction * normal * (1 + self.ridges * wave)
            shear -= _SHEAR * complex(x - last[0], y - last[1])
            shear *= most / abs(shear) if abs(shear) > most else 1.0
            forces[row], last = (shear.real, shear.imag, normal), [x, y, z]
        return forces

    def probed(
        self, sites: Sequence[tuple[float, float]], noise: float = 0.05, seed: int = 0
    ) -> Recording:
        """Presses much like those of `hrc haptics probe`, at 100 Hz."""
        legs: list[tuple[float, float, float, float]] = []
        for x, y in sites:
            legs.append((x, y, _HOVER, 0.05))
            for speed in (0.004, 0.016):
                legs += [(x, y, -DEPTH, speed), (x, y, _HOVER, speed)]
            for depth, count in ((DEPTH, 8), (DEPTH / 2, 4)):
                for angle in np.arange(count) * math.tau / count:
                    aside = x + _STROKE * math.cos(angle), y + _STROKE * math.sin(angle)
                    legs += [(x, y, -depth, 0.008), (*aside, -depth, 0.006)]
                    legs += [(*aside, _HOVER, 0.016), (x, y, _HOVER, 0.016)]
        points = way_through(np.array([(*sites[0], 2 * _HOVER, 0.0), *legs]), 0.01)
        flaws = np.random.default_rng(seed).normal(0, noise, points.shape)
        time = np.arange(len(points), dtype=float) / 100
        return Recording(time, points, self.forces(points, 0.01) + flaws)


def way_through(legs: Array, dt: float) -> Array:
    """Rows of x, y, z and the mean speed to there. It comes to rest at each."""
    parts = [legs[:1, :3]]
    for start, (*end, speed) in zip(legs[:-1, :3], legs[1:], strict=True):
        count = max(round(math.dist(start, end) / speed / dt), 1)
        shares = (1 - np.cos(np.linspace(0, math.pi, count + 1)[1:])) / 2
        parts.append(start + np.outer(shares, end - start))
    return np.vstack(parts)


def strokes(count: int, depth: float, span: float, dt: float, seed: int) -> Array:
    """Each presses somewhere within `span` of the origin, wanders in contact, and lifts off."""
    random, legs = np.random.default_rng(seed), []
    for _ in range(count):
        place = random.uniform(-span, span, 2)
        legs.append((*place, _HOVER, 0.1))
        for _leg in range(4):
            place = (place + random.uniform(-0.005, 0.005, 2)).clip(-span, span)
            legs.append((*place, -depth * random.uniform(0.2, 0.95), random.uniform(0.004, 0.015)))
        legs.append((*place, _HOVER, 0.01))
    return way_through(np.array(legs), dt)
