"""The arm's moves between trays, views, parts and bins. The planner checks every one."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.cell.pick_place import OVERHEAD, Bin, PickPlace, Tray
from hrc_cell.client import Arm, Line, Pose
from hrc_cell.errors import NoPathError
from hrc_cell.robot.frames import Array, inverse

_RUN_IN, _BLEND = 0.04, 0.01
"""m along the tool's own axis into a grasp, and round the corner before that."""
_BESIDE, _NEAR = 0.04, 0.15
_UPRIGHT, _SLACK, _SAMPLES = 0.999, 0.005, 50


class Moves:
    """Inside a station it keeps above the loose parts, of which the planner knows nothing."""

    def __init__(self, arm: Arm, settings: PickPlace, camera_T_tool: Pose | None) -> None:
        """`camera_T_tool` is None if the camera is fixed."""
        self._arm, self._settings, self._camera_T_tool = arm, settings, camera_T_tool
        self._inside: Tray | None = None
        self._astray = False

    @property
    def is_inside(self) -> bool:
        """Whether it has yet to go back to a waiting place."""
        return self._inside is not None

    def enter(self, tray: Tray) -> None:
        """By way of the waiting places, so that it crosses no station on the way."""
        self.rise()
        if self._inside != tray or self._astray:
            if not self._astray:
                self.withdraw()
            self._wait_at(tray)
            self._inside, self._astray = tray, False

    def withdraw(self) -> None:
        """Out of the station that it has gone into."""
        if self._inside:
            self.rise()
            self._wait_at(self._inside)
            self._inside, self._astray = None, False

    def forget(self) -> None:
        """Somebody may have moved the arm, so it takes itself to be at the nearest tray."""
        at = self._arm.pose().xyz
        self._inside = tray = min(self._settings.trays, key=lambda t: math.dist(at, t.pose.xyz))
        self._astray = not any(_is_over(at, place, _NEAR) for place in tray.places)

    def to_view(self, tray: Tray, place: Tray | Bin, shift: Sequence[float] = (0, 0)) -> None:
        """Put the camera above a place; or, if it is fixed, get out of its sight."""
        if self._camera_T_tool is None:
            self._wait_at(tray)
            return
        centre, height = Pose(place.pose.xyz, place.pose.rpy), self._settings.view_distance
        camera = centre.offset((*shift, height), (np.pi, 0, 0))
        self._travel(Pose.from_matrix(camera.matrix @ self._camera_T_tool.matrix))

    def to_grasp(self, tray: Tray, grasp: Pose) -> None:
        """From above, and for the last stretch along the tool's axis."""
        *way, top = _way_out(grasp, _top_of(tray))
        self._travel(top)
        self._along([*way, grasp])

    def turn_in(self, tray: Tray, one: Bin) -> Array:
        """`bin_R_tool` for setting down: as at the waiting place, but pointing at the floor."""
        wait = tray.wait
        pose = self._arm.taught_pose(wait) if isinstance(wait, str) else wait
        turn = (inverse(one.pose.matrix) @ pose.matrix)[:3, :3]
        return np.asarray(Rotation.align_vectors([0, 0, -1], turn[:, 2])[0].as_matrix() @ turn)

    def over(self, one: Bin, place: Pose) -> None:
        """Above a place in a bin."""
        self._travel(place.shifted(z=max(_top_of(one) - place.xyz[2], 0.0)))

    def down_to(self, place: Pose) -> None:
        """From above it."""
        if np.linalg.norm(self._arm.pose().xyz - place.xyz) > 1e-3:
            self._along([place])

    def rise(self) -> None:
        """Out from among the parts of a tray or a bin, if that is where the tool is."""
        pose = self._arm.pose()
        for tray in self._settings.trays:
            for place in tray.places:
                if _is_among(pose.xyz, place):
                    with self._arm.touching(*tray.fixtures):
                        self._along(_way_out(pose, _top_of(place)))
                    return

    def _wait_at(self, tray: Tray) -> None:
        wait = tray.wait
        goal = wait if isinstance(wait, str) else Pose(wait.xyz, wait.rpy)
        self._arm.move(goal, self._settings.speed)

    def _travel(self, goal: Pose) -> None:
        """Straight; or up, across and down, if that line would pass through a tray's parts."""
        start = self._arm.pose()
        line, trays = np.linspace(start.xyz, goal.xyz, _SAMPLES), self._settings.trays
        if tops := [_top_of(tray) for tray in trays if any(_is_among(at, tray) for at in line)]:
            for end in (start, goal):
                if (rise := max(tops) - end.xyz[2]) > _SLACK:
                    self._straight(end.shifted(z=rise))
        self._straight(goal)

    def _straight(self, goal: Pose) -> None:
        try:
            self._arm.move_linear(goal, self._settings.speed)
        except NoPathError:
            self._arm.move(goal, self._settings.speed)

    def _along(self, poses: Sequence[Pose]) -> None:
        steps = [*(Line(pose, _BLEND) for pose in poses[:-1]), Line(poses[-1])]
        self._arm.move_blended(steps, self._settings.approach_speed)


def _top_of(place: Tray | Bin) -> float:
    height = place.height if isinstance(place, Tray) else place.size[2]
    return place.pose.xyz[2] + height + OVERHEAD


def _is_over(point: Array, place: Tray | Bin, beside: float) -> bool:
    *across, up, _ = inverse(place.pose.matrix) @ [*point, 1.0]
    return bool(up > -beside and (np.abs(across) <= np.array(place.size[:2]) / 2 + beside).all())


def _is_among(point: Array, place: Tray | Bin) -> bool:
    """Whether it is too low to travel there."""
    return bool(point[2] < _top_of(place) - _SLACK) and _is_over(point, place, _BESIDE)


def _way_out(pose: Pose, top: float) -> list[Pose]:
    """Back along the tool's axis, and then straight up to that height."""
    back = pose.offset((0, 0, -_RUN_IN))
    if back.xyz[2] > top - 2 * _BLEND:
        return [back.shifted(z=max(top - back.xyz[2], 0.0))]
    above = back.shifted(z=top - back.xyz[2])
    return [above] if -pose.matrix[2, 2] > _UPRIGHT else [back, above]
