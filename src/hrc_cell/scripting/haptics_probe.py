"""Probing an object with an arm, by the client's public calls alone.

At each site a force task finds the depth at which the force is reached. The presses after it go by
position to that depth or less, and end with a sideways stroke that makes the probe slip.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from hrc_cell.errors import TaskError
from hrc_cell.haptics.contacts import find_contacts, recording_of
from hrc_cell.robot.frames import Array
from hrc_cell.scripting.arm import Arm
from hrc_cell.scripting.cell import Cell
from hrc_cell.scripting.terms import Pose
from hrc_cell.settings import Count, Number, Settings, setting

_HOVER, _SOFTEST_HARD, _MOST_LAG = 0.003, 0.0005, 0.003
"""m: above the surface between presses; of a depth that is too small to press by position; and
by which the arm may be behind before its target waits for it."""
_BETWEEN, _DWELL, _PATIENCE, _OVERLOAD = 0.05, 0.12, 10.0, 1.5
_ACROSS, _BUMP, _THERE = 0.015, 3.0, 0.001
"""m/s from site to site, N that end such a move, and m within which none is needed."""


class Probing(Settings):
    """Directions are those of the tool, which presses along its z."""

    force: Number = setting(10.0, unit="N", ge=3, le=100, doc="Of the deepest press.")
    max_force: Number = setting(60.0, unit="N", ge=5, le=300, doc="More ends the probing.")
    max_travel: Number = setting(0.05, unit="m", ge=0.005, le=0.2, doc="The longest approach.")
    speed: Number = setting(0.008, unit="m/s", ge=0.001, le=0.015, doc="Of a press, in the mean.")
    stroke: Number = setting(0.006, unit="m", ge=0.0005, le=0.03, doc="Sideways.")
    directions: Count = setting(8, ge=3, le=24, doc="Of the strokes, at the full depth.")
    levels: Count = setting(2, ge=0, le=5, doc="Of depth. With 0 it only touches.")
    columns: Count = setting(1, ge=1, le=16, doc="Of sites, along x.")
    rows: Count = setting(1, ge=1, le=16, doc="Along y.")
    spacing: Number = setting(0.02, unit="m", ge=0.005, le=0.2, doc="Between the sites.")
    may_touch: list[str] = setting([], max_length=16, doc="Fixtures.")


class Prober:
    """What it has recorded stays in `rows`, also if the probing fails.

    The client's readings have no stamps. In a live cell they can be a tenth of a second apart,
    which would look like viscosity, so give that one rows that were matched by their stamps.
    """

    def __init__(
        self, cell: Cell, arm: Arm, plan: Probing, stamped: Callable[[], Array] | None = None
    ) -> None:
        self._cell, self._arm, self._plan, self._stamped = cell, arm, plan, stamped
        self._poses: list[list[float]] = []
        self._forces: list[list[float]] = []
        self._target, self._frame = np.zeros(3), np.eye(4)
        self._limits = {"max_force": plan.max_force, "may_touch": plan.may_touch}
        self.hard = 0
        """The sites that were only touched, since they gave way too little."""

    @property
    def has_moved(self) -> bool:
        """Whether an approach has begun."""
        return bool(self._forces)

    def rows(self) -> Array:
        """Of time, position and the force on the tool, in the world."""
        if self._stamped:
            return self._stamped()
        forces, poses = np.reshape(self._forces, (-1, 4)), np.reshape(self._poses, (-1, 4))
        if not len(forces):
            return np.zeros((0, 7))
        positions = [np.interp(forces[:, 0], poses[:, 0], axis) for axis in poses[:, 1:].T]
        return np.column_stack([forces[:, 0], *positions, forces[:, 1:]])

    def run(self, poses: Sequence[str], tell: Callable[[str, float], None]) -> None:
        """A grid round each of these taught poses, or with none round where the tool is."""
        arm, plan = self._arm, self._plan
        steps = [(np.arange(n) - (n - 1) / 2) * plan.spacing for n in (plan.columns, plan.rows)]
        grid, done = list(itertools.product(*steps)), itertools.count()
        for name in poses:  # A misspelt name is found before anything moves.
            arm.taught_pose(name)
        for name in poses or [""]:
            if name:
                arm.move(name, _BETWEEN)
            start = arm.pose()
            with arm.touching(*plan.may_touch):
                for x, y in grid:
                    tell("probing", next(done) / (len(grid) * max(len(poses), 1)))
                    self._cross(above := start.offset((x, y, 0)))
                    self._probe(above)
                self._cross(start)

    def _steer(self, way: float) -> None:
        self._arm.set_mode("pose", max_speed=_BETWEEN, max_travel=way + 0.05, **self._limits)

    def _cross(self, goal: Pose) -> None:
        """By feel, since no planner knows the object, and it may rise towards the next site."""
        arm, self._frame = self._arm, goal.matrix
        self._target = (arm.pose().xyz - goal.xyz) @ goal.matrix[:3, :3]
        if (way := math.hypot(*self._target)) < _THERE:
            return
        arm.zero_wrench()
        self._steer(way)
        arrived = self._go((0, 0, 0), _ACROSS, _BUMP)
        arm.set_mode("joint_trajectory")
        if not arrived:
            raise TaskError(
                f"the probe met {_BUMP:g} N on its way to the next site, and has stopped there. "
                "Begin above the highest point of the grid, or make the grid smaller"
            )

    def _probe(self, above: Pose) -> None:
        cell, arm, plan = self._cell, self._arm, self._plan
        arm.zero_wrench()
        began, self._frame = len(self.rows()), above.matrix
        job = cell.start(
            arm.move_until_contact, force=plan.force, max_travel=plan.max_travel, **self._limits
        )
        while not job.done:
            self._note()
        self._target = (job.result().xyz - above.xyz) @ above.matrix[:3, :3]
        deepest = float(self._target[2])
        if not len(approach := self.rows()[began:]):
            raise TaskError(f"no pose and wrench of {arm.name} were heard")
        touch = find_contacts(recording_of(approach, "the probe"))[0].touch
        surface = float((touch - above.xyz) @ above.matrix[:3, 2])
        self._steer(2 * plan.max_travel)
        if plan.levels and deepest - surface < _SOFTEST_HARD:
            self.hard += 1
        elif plan.levels:
            self._press_all(max(surface - _HOVER, 0.0), surface, deepest)
        self._go((0, 0, 0), 2 * plan.speed)
        arm.set_mode("joint_trajectory")

    def _press_all(self, hover: float, surface: float, deepest: float) -> None:
        plan = self._plan
        self._go((0, 0, hover), 2 * plan.speed)
        for pace in (0.5, 2.0):  # Straight in and out, for an interaction space with velocity.
            self._go((0, 0, deepest), pace * plan.speed)
            self._go((0, 0, hover), pace * plan.speed)
        for level in range(plan.levels):
            depth = surface + (deepest - surface) * (1 - level / plan.levels)
            count = max(plan.directions // 2, 3) if level else plan.directions
            for angle in (np.arange(count) + level / 4) * math.tau / count:
                self._go((0, 0, depth), plan.speed)
                aside = plan.stroke * math.cos(angle), plan.stroke * math.sin(angle), depth
                self._go(aside, 0.75 * plan.speed, _OVERLOAD * plan.force)
                self._go((*self._target[:2], hover), 2 * plan.speed)
                self._go((0, 0, hover), 2 * plan.speed)

    def _go(self, goal: Sequence[float], speed: float, most: float = math.inf) -> bool:
        """Smoothly, in the tool's frame above the site, unless the force passes `most`: False.

        The target waits for an arm that the interlock slows or stops.
        """
        cell, start = self._cell, self._target
        seconds = max(math.dist(start, goal) / speed, 1e-3)
        passed, last, waited = 0.0, cell.time, 0.0
        while passed < seconds + _DWELL:
            share = (1 - math.cos(math.pi * min(passed / seconds, 1.0))) / 2
            self._target, pose = start + share * (goal - start), self._frame.copy()
            pose[:3, 3] += pose[:3, :3] @ self._target
            self._arm.target_pose(Pose.from_matrix(pose))
            position, force = self._note()
            if force > most:
                return False
            step, last = min(cell.time - last, 0.05), cell.time
            if math.dist(position, pose[:3, 3]) < _MOST_LAG:
                passed, waited = passed + step, 0.0
            elif (waited := waited + step * bool(cell.safety().speed_scale)) > _PATIENCE:
                raise TaskError(f"the arm does not follow: {self._arm.status().reason}")
        return True

    def _note(self) -> tuple[Array, float]:
        """Each reading has its own time, since each takes a moment."""
        pose = self._arm.pose()
        self._poses.append([self._cell.time, *pose.xyz])
        force = pose.matrix[:3, :3] @ self._arm.wrench()[:3]
        self._forces.append([self._cell.time, *force])
        return pose.xyz, math.hypot(*force)
