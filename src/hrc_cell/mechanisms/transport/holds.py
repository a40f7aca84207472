"""A payload and the robots round it."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from hrc_cell.cell.lifter import Lifter
from hrc_cell.cell.polygons import Array, contains
from hrc_cell.mechanisms.lifter.design import FEWEST_ROBOTS
from hrc_cell.mechanisms.payload import Load, Placing, guess_load, stability_margin
from hrc_cell.mechanisms.payload.holding import best_grip, mass_to_hold
from hrc_cell.mechanisms.payload.terms import SIGMAS
from hrc_cell.mechanisms.transport.chart import placed, rim_of
from hrc_cell.mechanisms.transport.gripping import TOUCH

_RIM, _LANE = 0.05, 0.1
"""m between the points that stand for the payload's rim, and for a lane."""
_DOUBT = 0.025
"""m by which the payload may stick out of its scanned outline."""


@dataclass
class Hold:
    """Points are in the payload's frame, which as found has the world's axes, at its centroid."""

    pose: Array
    outline: Array
    load: Load
    carriers: list[int]
    contacts: Array
    """Rows of x, y and the heading into the payload."""
    entries: Array
    """Where each lane begins."""
    offsets: Array
    """The robots' centres, with the payload landed."""
    squeeze: Array
    stage: Literal["planned", "touched", "tried", "lifted", "landed", "delivered"] = "planned"
    weighed: bool = False
    regrip: Array | None = None
    """The squeeze with which fewer robots must take it off their backs."""
    way: list[Array] = field(default_factory=list)
    """The poses between the screws that were last planned, with the goal."""

    @classmethod
    def of(cls, outline: Array, load: Load, placing: Placing, carriers: list[int]) -> Self:
        """From what is given in the world frame."""
        origin, stances = guess_load(outline).centre, placing.stances
        return cls(
            np.array([*origin, 0.0]),
            outline - origin,
            load._replace(centre=load.centre - origin),
            carriers,
            np.array([[*stance.contact - origin, stance.heading] for stance in stances]),
            np.array([stance.entry for stance in stances]) - origin,
            np.array([stance.carry for stance in stances]) - origin,
            np.maximum(placing.squeeze, TOUCH),
        )

    @property
    def normals(self) -> Array:
        """Into the payload."""
        return np.column_stack([np.cos(self.contacts[:, 2]), np.sin(self.contacts[:, 2])])

    @property
    def margin(self) -> float:
        """The static stability margin in m."""
        return float(stability_margin(self.contacts[:, :2], self.load.centre))

    @property
    def aloft(self) -> bool:
        """Whether the robots may be bearing it, beyond a trial."""
        return self.stage in ("lifted", "landed")

    def world(self, points: Array | None = None) -> Array:
        """Those points, or the outline, where they are now."""
        return placed(self.pose, self.outline if points is None else points)

    def local(self, points: Array) -> Array:
        """Points of the world, in its frame."""
        return placed(self.pose * [0, 0, -1], points - self.pose[:2])

    def seats(self, tucked: float, stiffness: float) -> Array:
        """Where the robots' centres belong when it is landed, with their springs pressed."""
        return np.asarray(
            self.contacts[:, :2] + (self.squeeze[:, None] / stiffness - tucked) * self.normals
        )

    def lanes(self, points: Array) -> Array:
        """In the world, a pose for each carrier that faces the payload from its point."""
        return np.column_stack([self.world(points), self.contacts[:, 2] + self.pose[2]])

    def body(self, radius: float, *, unloading: bool = False) -> Array:
        """Discs that line the payload and the robots; to unload, also its inside and the lanes."""
        centres, rim = self.offsets, rim_of(self.outline, _RIM)
        if unloading:
            count = int(np.linalg.norm(self.entries - self.offsets, axis=1).max() / _LANE) + 2
            centres = np.linspace(self.entries, self.offsets, count).reshape(-1, 2)
            axes = map(np.arange, rim.min(axis=0), rim.max(axis=0), (_LANE, _LANE))
            grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
            rim = np.vstack([rim, grid[contains(self.outline, grid)]])
        radii = np.repeat([radius, _DOUBT], [len(centres), len(rim)])
        return np.column_stack([np.vstack([centres, rim]), radii])

    def without(self, robot: int) -> Self:
        """A copy that lacks a carrier."""
        kept = np.array(self.carriers) != robot
        fewer = {
            key: vars(self)[key][kept] for key in ("contacts", "entries", "offsets", "squeeze")
        }
        carriers = [k for k in self.carriers if k != robot]
        return replace(self, **fewer, carriers=carriers, way=[])

    def verdict(self, lifter: Lifter) -> tuple[Array, str]:
        """The best squeeze for its load, and why these robots must not lift it, if so."""
        if len(self.carriers) < FEWEST_ROBOTS:
            return self.squeeze, f"it would rest on {len(self.carriers)} robots"
        if self.margin < (needed := lifter.least_margin + SIGMAS * self.load.centre_sigma):
            return (
                self.squeeze,
                f"its stability margin would be {self.margin:.3f} m, of {needed:.3f}",
            )
        grip = best_grip(lifter, self.contacts[:, :2], self.normals, self.load)
        lacking = (
            f"their grip would hold {grip.mass:.3g} kg, of {mass_to_hold(lifter, self.load):.3g}"
        )
        return np.maximum(grip.squeeze, TOUCH), lacking * (
            grip.mass < mass_to_hold(lifter, self.load)
        )
