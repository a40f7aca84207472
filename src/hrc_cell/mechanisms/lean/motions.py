"""The motion from one posture to the next, on one set of contacts.

It is quasi-static: each sample is a posture that the robot could stop in.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hrc_cell.mechanisms.lean.constraints import Constraints, Demand, Point
from hrc_cell.mechanisms.lean.postures import Aim, Generator, Posture
from hrc_cell.mechanisms.lean.scene import Contact
from hrc_cell.mechanisms.lean.skeleton import YAW
from hrc_cell.robot.frames import Array

_CAUTION = 0.5
"""Between two postures half of the reserve may be used."""
_ARCS = ((0.3, 0.0), (0.7, 0.6), (1.2, 0.0), (0.0, 0.0))
"""In strides: how far up and how far outwards a swing is pulled, in the order of trial."""
_KNOT_SPACING = 0.3
"""In strides."""
_RISE = 0.25
"""A patch keeps from its solid by this share of its way from its place, up to the clearance."""
_LONGEST_STEP = 0.02
"""m"""
_DEEPEST = 10
_UP = np.array([0.0, 0.0, 1.0])


class Motion:
    """Found in two passes: a few knots while searching, and all samples once it is in a plan."""

    def __init__(
        self,
        generator: Generator,
        stride: float,
        stance: Sequence[Contact],
        ends: tuple[Posture, Posture],
        passing: Sequence[Contact | None],
        reach: Point | None = None,
    ) -> None:
        """`passing` are the contact that is left at the start, and the one made at the end."""
        self._generator, self._stride, self.stance = generator, stride, tuple(stance)
        self._ends, self._reach = ends, reach
        self._passing = [contact for contact in passing if contact]
        self._untried = list(_ARCS if self._passing or reach else _ARCS[:1])
        self.postures: list[Posture] = []

    def sketch(self) -> bool:
        """Look for knots that swing the free patches clear, by arcs that have not been tried."""
        swings, (start, end) = self._swings(), self._ends
        spacing = _KNOT_SPACING * self._stride
        count = 2 + int(self._distance(start, end) / spacing) + 3 * bool(swings)
        while self._untried:
            lift, bulge = self._untried.pop(0)
            curves = [self._curve(swing, lift, bulge) for swing in swings if lift]
            knots = [start]
            for t in np.linspace(0, 1, count + 1)[1:-1]:
                blend = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3])
                pulls = [Point(body, point, blend @ curve) for body, point, curve in curves]
                between = (1 - t) * start.q + t * end.q
                aim = Aim(between, np.full(len(between), 2.0), pulls, rounds=2)
                if not (knot := self._generator.solve(self._limits(between), knots[-1], aim)):
                    break
                knots.append(knot)
            else:
                # A limb that is caught behind something stays back, and leaves a jump at the end.
                if self._distance(knots[-1], end) < 3 * spacing:
                    self.postures = [*knots, end]
                    return True
        return False

    def refine(self) -> bool:
        """Fill in samples, so that no point moves by twice the clearance from one to the next."""
        while True:
            samples = self.postures[:1]
            if all(self._fill(*ends, samples) for ends in pairwise(self.postures)):
                self.postures = samples
                return True
            if not self.sketch():
                return False

    def _fill(self, start: Posture, end: Posture, into: list[Posture], depth: int = 0) -> bool:
        longest = 0.99 * min(2 * self._generator.scene.scenario.planner.clearance, _LONGEST_STEP)
        if (pieces := int(self._distance(start, end) / longest) + 1) == 1:
            into.append(end)
            return True
        share = pieces // 2 / pieces
        limits = self._limits(q := (1 - share) * start.q + share * end.q)
        wrenches = {
            name: (1 - share) * start.wrenches.get(name, no) + share * end.wrenches.get(name, no)
            for name, span in limits.spans.items()
            for no in [np.zeros(span.stop - span.start)]
        }
        middle = self._generator.solve(limits, Posture(q, wrenches)) if depth < _DEEPEST else None
        return middle is not None and all(
            self._fill(*half, into, depth + 1) for half in pairwise((start, middle, end))
        )

    def _limits(self, q: Array) -> Constraints:
        """For a sample near `q`. A foot that grazed an edge would cut it between two samples."""
        generator, passing = self._generator, []
        for contact in self._passing:
            body, body_T_patch = generator.skeleton.patches[contact.patch]
            radius = generator.scene.patches[contact.patch].radius
            place = contact.world_T_contact[:3] @ (0.0, 0.0, radius, 1.0)
            way = math.dist(generator.skeleton.locate(q, body, body_T_patch[:3, 3]), place)
            passing.append((contact, _RISE * way))
        return generator.constraints(Demand(self.stance, passing=passing, caution=_CAUTION))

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
        self, swing: tuple[int, Array, Array, Array], lift: float, bulge: float
    ) -> tuple[int, Array, Array]:
        """With a Bezier curve's control points, which both clear the higher end."""
        (body, point, off, on), q = swing, self._ends[0].q
        a, b = (self._generator.skeleton.locate(one.q, body, point) for one in self._ends)
        left = np.array([-np.sin(q[YAW]), np.cos(q[YAW]), 0.0])
        outwards = bulge * self._stride * np.sign(left @ (a - q[:YAW])) * left
        lift = min(lift * self._stride, float(np.linalg.norm(b - a)))
        above_a = a + outwards + off * (lift + 1.5 * max(float(off @ (b - a)), 0.0))
        above_b = b + outwards + on * (lift + 1.5 * max(float(on @ (a - b)), 0.0))
        return body, point, np.array([a, above_a, above_b, b])
