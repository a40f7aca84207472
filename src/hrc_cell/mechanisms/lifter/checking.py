"""The closed form against the geometry, by constructions that share none of its formulas."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from hrc_cell.cell.polygons import Array, edges, signed_distance
from hrc_cell.mechanisms.lifter.design import LifterDesign, landing_range, wheels

TOLERANCE = 1e-6
"""m or rad."""
_STEPS = 721


class Check(NamedTuple):
    """One quantity, found both ways."""

    name: str
    unit: str
    closed_form: float
    numerical: float

    @property
    def agrees(self) -> bool:
        """Whether they are the same within `TOLERANCE`."""
        return abs(self.closed_form - self.numerical) <= TOLERANCE


def check_design(design: LifterDesign) -> list[Check]:
    """The bars' length by a root search, the rest by moving the four bars through their swing."""
    lifter = design.lifter
    plate, opening = _swing(design)
    flat = float(np.minimum(opening, math.pi - opening).min())
    return [
        Check("Bar length", "m", design.bar, _bar(design)),
        Check("Plate's height at the start", "m", 0.0, float(plate[0, 1])),
        Check("Plate's height at the end", "m", lifter.height, float(plate[-1, 1])),
        Check("Landing", "m", design.landing, lifter.radius - float(plate[-1, 0])),
        Check("Depth of the path in the body", "m", 0.0, _depth_in_body(design, plate)),
        Check("Singularity margin", "rad", design.singularity_margin, flat),
        Check("Least landing", "m", landing_range(lifter)[0], _least_landing(design)),
    ]


def _bar(design: LifterDesign) -> float:
    """Of the circles through P2 and P3, the one that meets the floor at the start angle."""
    lifter = design.lifter
    landed = np.array([design.tucked, lifter.height])
    clear = np.array([lifter.radius + lifter.clearance_ahead, landed[1] + lifter.clearance_above])
    chord = clear - landed

    def circle(along: float) -> tuple[Array, float]:
        centre = (landed + clear) / 2 + along * np.array([chord[1], -chord[0]])
        return centre, math.dist(centre, landed)

    def start_height(along: float) -> float:
        centre, radius = circle(along)
        return float(centre[1]) + radius * math.sin(lifter.start_angle)

    far = 1.0
    while start_height(far) > 0 and far < 1e12:
        far *= 2
    return circle(brentq(start_height, 0.0, far, xtol=1e-14))[1]


def _swing(design: LifterDesign) -> tuple[Array, Array]:
    """P and the angle BAD. Only AB is driven: C is where the circles about B and D meet."""
    a, b, c, d, p = design.linkage(0.0) @ np.array([1, 1j])
    driven = a + (b - a) * np.exp(
        1j * np.linspace(0, design.end_angle - design.lifter.start_angle, _STEPS)
    )
    span, coupler, follower = np.abs(d - driven), abs(c - b), abs(c - d)
    cosine = (span**2 + coupler**2 - follower**2) / (2 * span * coupler)
    side = np.sign(np.angle((c - b) / (d - b)))
    turned = (d - driven) / span * coupler * np.exp(1j * side * np.arccos(cosine.clip(-1, 1)))
    plate = driven + (p - b) * turned / (c - b)
    return np.column_stack([plate.real, plate.imag]), np.abs(np.angle((d - a) / (driven - a)))


def _depth_in_body(design: LifterDesign, plate: Array) -> float:
    radius, height = design.lifter.radius, design.lifter.height
    body = [(-radius, 0), (radius, 0), (radius, height), (-radius, height)]
    return max(0.0, -float(signed_distance(body, plate).min()))


def _least_landing(design: LifterDesign) -> float:
    """From the widest circle about the turret's axis that stays inside the front of the wheels."""
    start, end = edges(wheels(design.lifter))

    def from_axis(share: float) -> float:
        return math.hypot(*(start[0] + share * (end[0] - start[0])))

    nearest = minimize_scalar(from_axis, bounds=(0, 1), options={"xatol": 1e-10})
    return design.lifter.radius - float(nearest.fun)
