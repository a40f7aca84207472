"""Routes for several robots at once, on which none of them can block another for ever.

Robots are routed one after another, each round the goals of those before it and the starts of those
after it. One then drives only where all before it have passed, so the first is never held up.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from hrc_cell.cell.polygons import Array
from hrc_cell.mechanisms.transport.chart import Chart
from hrc_cell.mechanisms.transport.cycles import surrounding
from hrc_cell.mechanisms.transport.plane import CELL
from hrc_cell.mechanisms.transport.searches import STEP, Course, flood, relax, roll_out

THERE = 0.02
"""m from its goal at which a robot needs no route."""
_TIGHTEST_END = 0.025
"""m of room that a goal must have."""
_DETOUR, _UNREACHABLE = 1.3, 1e3
_COARSE = 2
_NO_PAYLOAD = np.array([1e3, 1e3, 1.0, 1.0, 0.0])


class Route(NamedTuple):
    """Of one robot."""

    robot: int
    points: Array
    """Evenly spaced."""
    heading: float
    """At the goal. NaN if any will do."""
    kind: str
    """`straight`; `cycle`, by the paper's limit cycles; or `search`, where those fail."""


class Router:
    """Plans on one chart, with or without a payload that stands on the floor."""

    def __init__(self, chart: Chart, payload: Array | None = None) -> None:
        self.chart = chart if payload is None else chart.plus([payload])
        self._radius = chart.settings.lifter.radius
        first = _NO_PAYLOAD if payload is None else surrounding(payload)
        self._ellipses = np.vstack([first, chart.ellipses])
        self._floods: dict[bytes, Array] = {}

    def distances(self, start: Array) -> Callable[[Array], Array]:
        """To any points by the floor, with no regard for robots; infinite where no way leads."""
        if (key := start.tobytes()) not in self._floods:
            self._floods[key] = ndimage.minimum_filter(ways_from(self.chart.course(start)), 3)
        costs, (_, x, y) = self._floods[key], self.chart.field

        def to(points: Array) -> Array:
            cells = np.rint((points - [x, y]) / (_COARSE * CELL)).astype(int)
            return np.asarray(costs[tuple(cells.clip(0, np.array(costs.shape) - 1).T)])

        return to

    def reachable(self, starts: Sequence[Array]) -> Callable[[Array], NDArray[np.bool_]]:
        """Whether a way leads to each point from any of those."""
        ways = [self.distances(start) for start in starts]
        return lambda points: np.isfinite(np.min([to(points) for to in ways], axis=0))

    def share_out(self, starts: Mapping[int, Array], goals: Array) -> dict[int, int]:
        """Which robot takes which goal, for the least sum of squared distances."""
        ways = np.array([self.distances(start)(goals[:, :2]) for start in starts.values()])
        robots, taken = linear_sum_assignment(np.minimum(ways, _UNREACHABLE) ** 2)
        return {list(starts)[r]: int(goal) for r, goal in zip(robots, taken, strict=True)}

    def routes(
        self, places: Mapping[int, Array], goals: Mapping[int, Array]
    ) -> tuple[list[Route], list[int]]:
        """In the order of priority, and the robots that have none. `places` has all robots."""
        order = sorted(goals, key=lambda k: -float(np.hypot(*(goals[k][:2] - places[k]))))
        best: tuple[list[Route], list[int]] = ([], order)
        tried: list[list[int]] = []
        while order not in tried and len(tried) <= len(goals):
            tried.append(order)
            found, left = self._in_turn(dict(places), goals, order)
            if len(left) < len(best[1]):
                best = found, left
            if not left:
                break
            order = left + [robot for robot in order if robot not in left]
        return best

    def _in_turn(
        self, places: dict[int, Array], goals: Mapping[int, Array], order: Sequence[int]
    ) -> tuple[list[Route], list[int]]:
        found, left = [], list(order)
        while left:
            for robot in left:
                if route := self._route(robot, places, goals[robot]):
                    break
            else:
                break
            found.append(route)
            places[robot] = goals[robot][:2]
            left.remove(robot)
        return found, left

    def _route(self, robot: int, places: Mapping[int, Array], goal: Array) -> Route | None:
        ends, heading = np.array([places[robot], goal[:2]]), float(goal[2])
        if (straight := _length(ends)) < THERE:
            return Route(robot, ends[[0, 0]], heading, "straight")
        others = np.array([at for k, at in places.items() if k != robot]).reshape(-1, 2)
        course = self.chart.course(ends, others)
        if course.ends[1, 2] < _TIGHTEST_END or course.ends[0, 2] < -_TIGHTEST_END:
            return None
        rolled, circles = self._rolled(course, goal, straight)
        if rolled is None or _length(rolled) > _DETOUR * straight:
            if (searched := _searched(course)) is None and rolled is None:
                return None
            if searched is not None and (
                rolled is None or _length(rolled) > _DETOUR * _length(searched)
            ):
                return Route(robot, _smoothed(course, searched, 40), heading, "search")
        points = _smoothed(course, np.asarray(rolled), 6)
        return Route(robot, points, heading, "cycle" if circles else "straight")

    def _rolled(self, course: Course, goal: Array, straight: float) -> tuple[Array | None, bool]:
        robots = np.zeros((len(course.others), 5))
        robots[:, :2], robots[:, 2:4] = course.others, self._radius
        influence = np.vstack([self._ellipses, robots])
        influence[:, 2:4] += self._radius + 2 * course.clearance  # The paper's equation 8.
        if np.isnan(goal[2]):
            goal = np.array([*goal[:2], np.arctan2(*(goal[:2] - course.ends[0, :2])[::-1])])
        points = np.zeros((int((3 * straight + 6) / STEP), 2))
        count, circles = roll_out(course, influence, np.array(goal, float), points)
        return (points[:count] if count else None), circles


def right_of_way(routes: Sequence[Route], robots: int, apart: float) -> Array:
    """[i, k, j]: the m that j must have gone before i may go to its point k; or -1."""
    needs = np.full((robots, max(len(route.points) for route in routes), robots), -1.0)
    for rank, route in enumerate(routes):
        for before in routes[:rank]:
            close, count = cdist(route.points, before.points) < apart, len(before.points)
            passed = np.minimum(count - close[:, ::-1].argmax(axis=1), count - 1)
            gone = _length(before.points) * passed / (count - 1)
            needs[route.robot, : len(close), before.robot] = np.where(close.any(axis=1), gone, -1)
    return needs


def _flooded(course: Course, stride: int) -> tuple[Array, NDArray[np.int64], int]:
    costs = np.full(course.field.values[::stride, ::stride].shape, np.inf)
    parents = np.zeros(costs.shape, np.int64)
    return costs, parents, flood(course, stride, costs, parents)


def ways_from(course: Course) -> Array:
    """The cost from its one end to each second sample."""
    return _flooded(course, _COARSE)[0]


def _searched(course: Course) -> Array | None:
    for stride in (_COARSE, 1):
        costs, parents, node = _flooded(course, stride)
        nodes = []
        while node >= 0:
            nodes.append(divmod(node, costs.shape[1]))
            node = int(parents.flat[node])
        if nodes:
            points = stride * CELL * np.array(nodes[::-1]) + course.field[1:]
            return np.vstack([course.ends[0, :2], points, course.ends[1, :2]])
    return None


def _smoothed(course: Course, points: Array, rounds: int) -> Array:
    relax(course, points := _evened(points), rounds)
    return _evened(points)


def _evened(points: Array) -> Array:
    gone = np.concatenate([[0.0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    even = np.linspace(0, gone[-1], int(gone[-1] / STEP) + 2)
    return np.column_stack([np.interp(even, gone, axis) for axis in points.T])


def _length(points: Array) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
