"""The motion from one posture to the next, on one set of contacts.

It is quasi-static: each sample is a posture that the robot could stop in.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hrc_cell.mechanisms.lean.constraints import Constraints, Demand, Point
from hrc_cell.mechanisms.lean.postures import Aim, Generator, Posture
from hrc_cell.mechanisms.lean.scene import Contact
from hrc_cell.robot.frames import Array

_CAUTION = 0.5
"""Between two postures half of the reserve may be used."""
_LIFTS = (0.3, 0.7, 0.0)
"""In strides: the heights of the swings that are tried."""
_KNOT_SPACING = 0.3
"""In strides."""
_DEEPEST = 8
_UP = np.array([0.0, 0.0, 1.0])


class Motion:
    """Found in two passes: a few knots while searching, and all samples once it is in a plan."""

    def __init__(
        self,
        generator: Generator,
        stance: Sequence[Contact],
        leaving: Contact | None,
        arriving: Contact | None,
        reach: Point | None = None,
    ) -> None:
        self._generator, self.stance = generator, tuple(stance)
        self._leaving, self._arriving, self._reach = leaving, arriving, reach
        self._passing = [contact for contact in (leaving, arriving) if contact]
        self.postures: list[Posture] = []

    def sketch(self, start: Posture, end: Posture, stride: float) -> bool:
        """Look for knots that swing the free patches clear of their surfaces."""
        limits, swings = self._limits(), self._swings()
        count = 2 + int(self._distance(start, end) / (_KNOT_SPACING * stride))
        count += 3 * bool(swings)
        for lift in _LIFTS if swings else (0.0,):
            curves = [self._curve(swing, start, end, lift * stride) for swing in swings if lift]
            knots = [start]
            for t in np.linspace(0, 1, count + 1)[1:-1]:
                blend = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3])
                pulls = [Point(body, point, blend @ curve) for body, point, curve in curves]
                between = (1 - t) * start.q + t * end.q
                aim = Aim(between, np.full(len(between), 2.0), pulls, rounds=2)
                if not (knot := self._generator.solve(limits, knots[-1], aim)):
                    break
                knots.append(knot)
            else:
                # A limb that is caught behind something stays back, and leaves a jump at the end.
                if self._distance(knots[-1], end) < 3 * _KNOT_SPACING * stride:
                    self.postures = [*knots, end]
                    return True
        return False

    def refine(self) -> bool:
        """Halve each stretch until no point moves by more than twice the clearance."""
        limits, longest = self._limits(), 1.98 * self._generator.scene.scenario.planner.clearance
        samples = self.postures[:1]

        def fill(start: Posture, end: Posture, depth: int) -> bool:
            if (pieces := int(self._distance(start, end) / longest) + 1) == 1:
                samples.append(end)
                return True
            share = pieces // 2 / pieces
            guess = Posture((1 - share) * start.q + share * end.q, start.wrenches)
            middle = self._generator.solve(limits, guess) if depth < _DEEPEST else None
            return bool(middle and fill(start, middle, depth + 1) and fill(middle, end, depth + 1))

        if done := all(fill(start, end, 0) for start, end in pairwise(self.postures)):
            self.postures = samples
        return done

    def _limits(self) -> Constraints:
        demand = Demand(self.stance, passing=self._passing, caution=_CAUTION)
        return self._generator.constraints(demand)

    def _distance(self, one: Posture, other: Posture) -> float:
        corners = self._generator.skeleton.corners
        return float(np.linalg.norm(corners(one.q) - corners(other.q), axis=1).max())

    def _swings(self) -> list[tuple[int, Array, Array, Array]]:
        """A body, its point, and the directions in which that leaves and from which it arrives."""
        swings = [(self._reach.body, self._reach.point, _UP, _UP)] if self._reach else []
        for name in dict.fromkeys(contact.patch for contact in self._passing):
            body, body_T_patch = self._generator.skeleton.patches[name]
            normals = [c.world_T_contact[:3, 2] for c in self._passing if c.patch == name]
            swings.append((body, body_T_patch[:3, 3], normals[0], normals[-1]))
        return swings

    def _curve(
        self, swing: tuple[int, Array, Array, Array], start: Posture, end: Posture, lift: float
    ) -> tuple[int, Array, Array]:
        """With a Bezier curve's control points, which both clear the higher end."""
        body, point, off, on = swing
        a, b = (self._generator.skeleton.locate(one.q, body, point) for one in (start, end))
        lift = min(lift, float(np.linalg.norm(b - a)))
        above_a = a + off * (lift + 1.5 * max(float(off @ (b - a)), 0.0))
        above_b = b + on * (lift + 1.5 * max(float(on @ (a - b)), 0.0))
        return body, point, np.array([a, above_a, above_b, b])
