"""The arm carries its camera round a point, for photos from many angles."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.scene import CAMERA, tcp_frame
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.planning.planner import Planner
from hrc_cell.planning.terms import Situation, Speed
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.scripting.cell import Cell
from hrc_cell.scripting.link import Link
from hrc_cell.scripting.terms import Pose
from hrc_cell.vision.images import Picture
from hrc_cell.vision.viewpoints import viewpoints

HEADROOM = 0.08
"""m that the tool point and the camera stay above the point: no planner knows of loose parts."""
_SETTLING = 0.4
_ROLLS = (0.0, math.pi / 2, -math.pi / 2, math.pi)
_SLACK = 0.002


class Leg(NamedTuple):
    """The move to one view."""

    joints: Array
    seconds: float
    lowest: float
    """The world z to which the tool point or the camera comes down."""


class Round:
    """Making one moves nothing. `legs` is what it will do, as far as can be told now."""

    def __init__(
        self,
        link: Link,
        cell: Cell,
        point: Sequence[float] | None,
        *,
        distance: float,
        count: int,
        tilt: float,
        speed: float,
        seed: int,
    ) -> None:
        """With no `point`, it is the one that the camera looks at now, at that distance."""
        if (limb := link.cell.camera_limb) is None:
            raise InputError("no arm carries a camera. Give a tool a 'camera' in the cell file.")
        self._cell, self.arm = cell, cell.arm(limb.name)
        self._planner = Planner(link.cell, limb.name)
        self._model = Kinematics(link.cell.view(limb.name).urdf, limb.joints)
        self._speed = Speed(tool=speed, turn=6 * speed)
        self._camera_T_tcp = cell.express(Pose(frame=tcp_frame(limb.name)), CAMERA).matrix
        self._start, now = self.arm.joints(), cell.express(Pose(frame=CAMERA)).matrix
        self.point = np.array(point) if point else now[:3, 3] + distance * now[:3, 2]
        heading = math.atan2(now[1, 0], now[0, 0])
        self.legs: list[Leg] = []
        self.skipped: list[str] = []
        """Why, for each view that is left out."""
        situation = self._situation()
        for view in viewpoints(self.point, distance, count, tilt, heading, seed):
            try:
                self.legs.append(leg := self._to_view(situation, view))
            except RefusedError as error:
                self.skipped.append(str(error))
            else:
                situation = self._situation(leg.joints)
        if not self.legs:
            raise RefusedError(
                f"the camera can take none of the {count} views, so nothing has moved. Choose "
                f"another point or distance. Of the first: {self.skipped[0]}"
            )
        self.back = self._leg(situation, self._start)

    def pictures(self) -> Iterator[Picture]:
        """Moves, and at the end goes back. A view that has become blocked is skipped too."""
        for leg in self.legs:
            try:
                self._go(leg.joints)
            except RefusedError as error:
                self.skipped.append(str(error))
                continue
            self._cell.sleep(_SETTLING)
            yield self._cell.photograph()
        self._go(self._start)

    def _go(self, joints: Array) -> None:
        self._leg(self._situation(), joints)
        self.arm.move(joints, self._speed)

    def _situation(self, own: Array | None = None) -> Situation:
        joints = {name: self._cell.arm(name).joints() for name in self._cell.arms}
        joints |= {} if own is None else {self.arm.name: own}
        return Situation(joints, self._cell.safety().closed_stations)

    def _to_view(self, now: Situation, world_T_camera: Array) -> Leg:
        refusals = []
        for roll in _ROLLS:
            goal = world_T_camera @ transform(rpy=(0, 0, roll)) @ self._camera_T_tcp
            try:
                leg = self._leg(now, self._planner.inverse(now, goal))
                self._require_headroom(self._height(leg.joints))
            except RefusedError as error:
                refusals.append(error)
            else:
                return leg
        raise refusals[0]

    def _leg(self, now: Situation, joints: Array) -> Leg:
        """An arm that starts, or is to end, below the headroom comes no lower than that."""
        way = self._planner.free(now, joints, self._speed)
        heights = [self._height(q) for q in way.positions]
        if min(heights) < min(heights[0], heights[-1]) - _SLACK:
            self._require_headroom(min(heights))
        return Leg(joints, float(way.times[-1]), min(heights))

    def _height(self, joints: Array) -> float:
        frames = CAMERA, tcp_frame(self.arm.name)
        return min(float(self._model.pose(joints, frame)[2, 3]) for frame in frames)

    def _require_headroom(self, height: float) -> None:
        if height < self.point[2] + HEADROOM:
            raise RefusedError(
                f"the tool would be less than {HEADROOM:g} m above the point, where parts may lie."
            )
