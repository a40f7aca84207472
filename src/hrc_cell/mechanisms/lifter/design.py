"""The lifter in closed form, after Hichri and Plapper, "Mobile Robot Lifting Mechanism Design".

Points are (ahead, up) in the turret's side view, from the floor under the middle of the axle. The
plate's lower edge P goes on a circle from P1 on the floor, through P3 off the platform's front
edge, to P2 on the platform. The bars AB and DC turn about the fixed pivots A and D.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, half_planes
from hrc_cell.errors import InputError, RefusedError

GRAVITY = 9.81
FEWEST_ROBOTS = 3
"""Two can lift a payload, but it would roll off their backs."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class LifterDesign:
    """What follows from a `Lifter`. Lengths are in m."""

    lifter: Lifter
    landing: float
    """From the robot's front back to P2."""
    bar: float
    """The length of each bar, and so the radius of the plate's path."""
    centre: tuple[float, float]
    """Of that path."""
    end_angle: float
    """Of the bars above the level, with the payload landed."""

    @property
    def reach(self) -> float:
        """From the axle to the plate on the floor."""
        return self.plate(0.0)[0]

    @property
    def tucked(self) -> float:
        """From the axle to the plate with the payload landed."""
        return self.lifter.radius - self.landing

    @property
    def rise(self) -> float:
        """The greatest height of the payload's underside, which is just before it lands."""
        return self.centre[1] + self.bar

    @property
    def top(self) -> float:
        """The greatest height of any joint."""
        return float(self.pivots[:, 1].max()) + self.bar

    @property
    def pivots(self) -> Array:
        """A and D. AD is square to the bars at half their swing, which is farthest from flat."""
        lifter = self.lifter
        first = np.array([self.tucked - lifter.pivot_setback, lifter.height + lifter.pivot_height])
        middle = (lifter.start_angle + self.end_angle) / 2
        across = np.array([-math.sin(middle), math.cos(middle)])
        return np.array([first, first + lifter.pivot_spacing * across])

    @property
    def singularity_margin(self) -> float:
        """The least angle between the parallelogram and a flat one, in rad."""
        return (math.pi - self.end_angle + self.lifter.start_angle) / 2

    @property
    def traction(self) -> float:
        """N that it can push with while it lifts all that this push can hold.

        The load hangs ahead of the castor, and so takes weight off the driven wheels. That is worst
        with the plate on the floor.
        """
        one = self.lifter
        righting = one.mass * GRAVITY * (one.wheel_base - one.centre_ahead)
        overhang = one.wheel_friction * one.plate_friction * (self.reach - one.wheel_base)
        return one.wheel_friction * righting / (one.wheel_base + overhang)

    @property
    def rearing(self) -> float:
        """N of push, at the top of the path, that would raise an unloaded robot's castor."""
        return self.lifter.mass * GRAVITY * self.lifter.centre_ahead / self.rise

    @property
    def push(self) -> float:
        """N that it can push with all along the path."""
        return min(self.traction, self.rearing)

    @property
    def capacity(self) -> float:
        """The kg that one robot lifts, if another one pushes straight against it."""
        return self.lifter.plate_friction * self.push / GRAVITY

    @property
    def ideal_capacity(self) -> float:
        """The paper's figure in kg, for which the whole robot weighs on its driven wheels."""
        return self.lifter.plate_friction * self.lifter.wheel_friction * self.lifter.mass

    @property
    def torque(self) -> float:
        """N m that the bars' drive needs at most, at full push with any load up to `capacity`."""
        start, end = self.lifter.start_angle, self.end_angle
        friction = self.lifter.plate_friction
        raising = friction * math.cos(start) - math.sin(start)
        holding_back = math.hypot(1, friction)
        if end < math.pi / 2 + math.atan(friction):
            holding_back = math.sin(end) - friction * math.cos(end)
        return self.bar * self.push * max(raising, holding_back)

    def least_robots(self, mass: float) -> int:
        """Fewer cannot lift and carry `mass` kg with the safety factor. Its shape may need more."""
        if not 0 <= mass < math.inf:
            raise InputError(f"A payload's mass is a number of kg from 0 up, not {mass}.")
        needed = mass * self.lifter.safety_factor / self.capacity
        return max(FEWEST_ROBOTS, math.ceil(needed - _ROUNDING))

    def angle(self, share: float) -> float:
        """Of the bars, from `share` 0 with the plate on the floor to 1 with the payload landed."""
        return self.lifter.start_angle + share * (self.end_angle - self.lifter.start_angle)

    def plate(self, share: float) -> tuple[float, float]:
        """P at that share of the swing."""
        angle, (ahead, up) = self.angle(share), self.centre
        return ahead + self.bar * math.cos(angle), up + self.bar * math.sin(angle)

    def linkage(self, share: float) -> Array:
        """A, B, C, D and P at that share of the swing."""
        angle, (a, d) = self.angle(share), self.pivots
        along = self.bar * np.array([math.cos(angle), math.sin(angle)])
        return np.array([a, a + along, d + along, d, self.plate(share)])

    def tipping_load(self, turret_angle: float) -> float:
        """The landed kg that tip the robot with its turret turned so; infinite if none do."""
        return tipping_load(self.lifter, self.landing, turret_angle)


def wheels(lifter: Lifter) -> Array:
    """Where the castor, the left wheel and the right wheel touch the floor: (ahead, left)."""
    return np.array([[lifter.wheel_base, 0], [0, lifter.track / 2], [0, -lifter.track / 2]])


def tipping_load(lifter: Lifter, landing: float, turret_angle: float) -> float:
    """The kg whose moment about a line through two wheels outweighs the robot's own."""
    normals, offsets = half_planes(wheels(lifter))
    point = (lifter.radius - landing) * np.array([math.cos(turret_angle), math.sin(turret_angle)])
    outside, inside = normals @ point - offsets, offsets - normals[:, 0] * lifter.centre_ahead
    over = outside > _ROUNDING
    return float((lifter.mass * inside[over] / outside[over]).min(initial=math.inf))


def landing_range(lifter: Lifter) -> tuple[float, float]:
    """Landings that leave room for the mount, and tip under no load within 90 degrees of ahead.

    The least is set by the distance from the axle's middle to the line from castor to wheel, which
    is twice what the paper's equations 7 and 11 print.
    """
    inside = lifter.wheel_base * lifter.track / math.hypot(2 * lifter.wheel_base, lifter.track)
    return lifter.radius - inside, min(lifter.radius, 2 * lifter.radius - lifter.mount_length)


@lru_cache(maxsize=32)
def design_lifter(lifter: Lifter) -> LifterDesign:
    """Raises `RefusedError`, with the reason, if no such lifter can exist."""
    landing = _landing(lifter)
    try:
        return _design(lifter, landing)
    except RefusedError as error:
        if (other := _landing_that_works(lifter, landing)) is None:
            raise
        raise RefusedError(f"{error} Or set 'landing' to {other:g} m.") from error


def _landing_that_works(lifter: Lifter, near: float) -> float | None:
    landings = np.linspace(*landing_range(lifter), 41)[1:-1].round(4)
    for landing in landings[np.argsort(np.abs(landings - near))].tolist():
        with suppress(RefusedError):
            return _design(lifter, landing).landing
    return None


def _design(lifter: Lifter, landing: float) -> LifterDesign:
    run, above, height = landing + lifter.clearance_ahead, lifter.clearance_above, lifter.height
    sine, chord = math.sin(lifter.start_angle), run**2 + above**2
    # n r^2 + m r + p = 0: the paper's equation 18 swaps m and n, and has lost p's sign.
    n = 1 - chord * sine**2 / run**2
    m = -chord * (above + 2 * height) * sine / run**2
    p = -chord * (chord + 4 * height * (above + height)) / (4 * run**2)
    if n <= _ROUNDING:
        raise RefusedError(
            "no circle leaves the floor at that angle and clears the platform's edge. Make "
            f"'start_angle' less than {math.atan2(run, above):.3f} rad, or lower 'clearance_above'."
        )
    bar = (-m + math.sqrt(m * m - 4 * n * p)) / (2 * n)
    depth = height + bar * sine
    ahead = (chord + 2 * above * depth) / (2 * run)
    centre = (lifter.radius - landing + ahead, -bar * sine)
    design = LifterDesign(lifter, landing, bar, centre, math.atan2(depth, -ahead))
    _check_linkage(design)
    return design


def _landing(lifter: Lifter) -> float:
    least, most = landing_range(lifter)
    if least > most + _ROUNDING:
        raise RefusedError(
            f"the payload must land at least {least:.3f} m behind the robot's front, or it may tip "
            f"the robot, and the mount leaves {max(most, 0):.3f} m. Shorten 'mount_length' to "
            f"{2 * lifter.radius - least:.3f} m, or set the wheels farther apart."
        )
    landing = (least + most) / 2 if lifter.landing is None else lifter.landing
    if least - _ROUNDING <= landing <= most + _ROUNDING:
        return landing
    worst = math.atan2(2 * lifter.wheel_base, lifter.track) if landing < least else 0.0
    load = tipping_load(lifter, landing, worst)
    why = f"a load of {load:.3g} kg tips the robot" if load < math.inf else "the mount has no room"
    raise RefusedError(
        f"with a 'landing' of {landing:g} m, {why}. "
        f"It must be between {least:.4f} and {most:.4f} m, or left out."
    )


def _check_linkage(design: LifterDesign) -> None:
    lifter = design.lifter
    if design.singularity_margin < lifter.least_singularity_margin:
        raise RefusedError(
            f"the parallelogram comes within {design.singularity_margin:.3f} rad of flat, and "
            f"'least_singularity_margin' is {lifter.least_singularity_margin:g}. "
            "Raise 'start_angle', or lower 'clearance_above'."
        )
    if (taken := design.tucked - design.pivots[1, 0]) > lifter.mount_length + _ROUNDING:
        raise RefusedError(
            f"the pivots take {taken:.3f} m behind the landing, and 'mount_length' is "
            f"{lifter.mount_length:g} m. Shorten 'pivot_setback' or 'pivot_spacing'."
        )
    if (out := -design.linkage(1.0)[2, 0] - lifter.radius) > _ROUNDING:
        raise RefusedError(
            f"the folded linkage, with bars of {design.bar:.3f} m, sticks out {out:.3f} m behind "
            "the body. Lower 'pivot_setback', 'pivot_spacing', 'clearance_above' or 'start_angle'."
        )
