"""From a picture and its boxes to parts and grasps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.camera_plane import PlaneMap
from hrc_cell.cell.load import Cell
from hrc_cell.cell.vision import Vision
from hrc_cell.errors import HrcError
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.settings import load_settings
from hrc_cell.vision.grasping.cup import cup_holds
from hrc_cell.vision.grasping.hand import Fixtures, Hand, hand_of
from hrc_cell.vision.grasping.jaws import Jaws
from hrc_cell.vision.grasping.locating import Patch, overlap
from hrc_cell.vision.grasping.ranking import RANKING, merit
from hrc_cell.vision.grasping.room import Room
from hrc_cell.vision.grasping.scene import Scene, straightened
from hrc_cell.vision.grasping.terms import Body, Found, Hold, UnfitError
from hrc_cell.vision.images import Box, Picture

MOST_PARTS, MOST_GRASPS = 100, 8
_UNCOVERED, _MOST_COVERED = 0.03, 0.08
_SAME_BOX, _SAME_HEIGHT = 0.75, 0.005
_BORDER, _SMALLEST_BOX = 1.5, 4
_SAME_PLACE = 0.004
_HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])


class Survey(NamedTuple):
    """Of one picture."""

    scene: Scene
    found: list[Found]
    """The topmost and least covered first."""
    outlines: list[Box]
    """Their boxes in the scene's pixels."""


class Surveyor:
    """For one cell. A replay sets `ranking` to the version that its picture was logged with."""

    def __init__(self, cell: Cell) -> None:
        self.ranking = RANKING
        self._cell, self._settings = cell, cell.settings.vision or Vision()
        self._hand, self._fixtures = hand_of(cell), Fixtures(cell)
        self._sizes = {part.label: part.size for part in self._settings.parts}
        path = self._settings.plane
        self._plane = load_settings(path, PlaneMap, "plane calibration") if path else None

    def survey(self, picture: Picture, boxes: Sequence[Box], world_T_camera: Array) -> Survey:
        """Of the surest `MOST_PARTS` boxes."""
        given = sorted(boxes, key=lambda box: -box.score)[:MOST_PARTS]
        rgb, depth, straight = straightened(picture, given)
        scene = Scene(rgb, depth, picture.intrinsics.matrix, world_T_camera)
        if picture.depth is None:
            scene = self._flat(scene, picture, straight)
        found = self._locate(scene, given, straight)
        bodies = [one.body for one in found if one.body]
        room = Room(scene, bodies, self._hand) if bodies and self._hand else None
        found = [self._with_holds(scene, one, room, world_T_camera) for one in found]
        if picture.depth is None and self._plane:
            from hrc_cell.vision.grasping.flat import correction

            found = [
                _shifted(one, correction(self._plane, scene, one.box, box))
                for one, box in zip(found, straight, strict=True)
            ]
        order = sorted(range(len(found)), key=lambda index: _turn_of(found[index]))
        return Survey(scene, [found[i] for i in order], [straight[i] for i in order])

    def _flat(self, scene: Scene, picture: Picture, boxes: list[Box]) -> Scene:
        from hrc_cell.vision.grasping.flat import camera_over, on_table

        height = self._settings.table_height
        if plane := self._plane:
            flange = scene.world_T_camera @ inverse(self._cell.require_camera().pose.matrix)
            pose = camera_over(
                plane, picture.intrinsics, flange if self._cell.camera_limb else None
            )
            scene, height = Scene(scene.rgb, scene.depth, scene.matrix, pose), plane.pose.xyz[2]
        if height is None:
            raise HrcError(
                "the picture has no depth, and 'vision' has no 'table_height' or 'plane'"
            )
        return on_table(scene, boxes, self._sizes, height)

    def _locate(self, scene: Scene, given: list[Box], boxes: list[Box]) -> list[Found]:
        """The highest part takes its pixels first, and a second box on one part comes last."""
        taken, boxed = np.zeros((2, *scene.depth.shape), bool)
        for box in boxes:
            boxed[scene.window(box, 2)] = True

        def turn(index: int) -> tuple[bool, float]:
            x0, y0, x1, y1 = (box := boxes[index]).box
            heights = scene.heights[scene.window(box, -min(x1 - x0, y1 - y0) / 5)]
            heights = heights[np.isfinite(heights)]
            again = any(overlap(box.box, surer.box) > _SAME_BOX for surer in boxes[:index])
            return again, -float(np.median(heights)) if len(heights) else np.inf

        found = [Found(box, None, (), "") for box in given]
        for index in sorted(range(len(boxes)), key=turn):
            try:
                for one in given[index], boxes[index]:
                    _require_whole(one, scene)
                size = self._sizes.get(given[index].label)
                patch = Patch(scene, boxes[index], taken, boxed)
                body = patch.locate(size, self._settings.least_depth)
            except UnfitError as unfit:
                found[index] = found[index]._replace(reason=str(unfit))
            else:
                found[index] = found[index]._replace(body=body)
                taken[body.window] |= body.own
        return found

    def _with_holds(self, scene: Scene, one: Found, room: Room | None, camera: Array) -> Found:
        if (body := one.body) is None:
            return one
        if body.covered > _MOST_COVERED:
            return one._replace(reason=f"something covers {min(body.covered, 1):.0%} of it")
        if room is None or (hand := self._hand) is None:
            return one._replace(reason="no gripper has 'fingers' or a 'cup_diameter'")
        if fingers := hand.gripper.fingers:
            jaws = Jaws(body, room, hand, fingers, self._settings)
            ways = [partial(jaws.holds, leaning=leaning) for leaning in (False, True)]
        else:
            diameter = hand.gripper.cup_diameter or 0.0
            ways = [partial(cup_holds, scene, body, room, diameter, self._settings)]
        reason = ""
        for way in ways:
            try:
                return one._replace(holds=self._best(way(), room, hand, camera))
            except UnfitError as unfit:
                reason = reason or str(unfit)
        return one._replace(reason=reason)

    def _best(self, holds: list[Hold], room: Room, hand: Hand, camera: Array) -> tuple[Hold, ...]:
        """Each both ways round, where the whole tool has room. The smaller turn comes first."""
        now = np.eye(4) if hand.camera_T_tcp is None else camera @ hand.camera_T_tcp
        kept, places, obstacle = list[Hold](), list[Array](), ""
        for hold in sorted(holds, key=partial(merit, ranking=self.ranking), reverse=True):
            if len(kept) >= MOST_GRASPS:
                break
            if any(_is_like(hold.world_T_tcp, place) for place in places):
                continue
            poses = [hold.world_T_tcp, hold.world_T_tcp @ _HALF_TURN]
            for pose in sorted(poses, key=lambda pose: -pose[:3, 0] @ now[:3, 0]):
                if name := self._fixtures.met_by(hand, pose):
                    obstacle = obstacle or f"too near to {name}"
                elif any(room.meets(solid, pose, self._settings.margin) for solid in hand.body):
                    obstacle = obstacle or "on something near it"
                else:
                    kept.append(hold._replace(world_T_tcp=pose))
                    places.append(pose)
        if not kept:
            raise UnfitError(f"there is no room for the tool, which would be {obstacle}")
        return tuple(kept[:MOST_GRASPS])


def _is_like(a: Array, b: Array) -> bool:
    """Whether two grasps differ in little but depth."""
    aside = np.abs((a[:3, 3] - b[:3, 3]) @ a[:3, :2]).max()
    return bool(aside < _SAME_PLACE and np.abs((a[:3, :3] * b[:3, :3]).sum(axis=0)).min() > 0.995)


def _require_whole(box: Box, scene: Scene) -> None:
    (x0, y0, x1, y1), (rows, columns) = box.box, scene.depth.shape
    if min(x0, y0, columns - x1, rows - y1) < _BORDER:
        raise UnfitError("it is cut by the edge of the image")
    if min(x1 - x0, y1 - y0) < _SMALLEST_BOX:
        raise UnfitError("its box is too small to measure")


def _turn_of(one: Found) -> tuple[bool, float, int]:
    if (body := one.body) is None:
        return True, 0.0, 0
    covered = round(body.covered, 1) + 1 if body.covered > _UNCOVERED else 0.0
    return False, covered, -round(body.world_T_face[2, 3] / _SAME_HEIGHT)


def _shifted(one: Found, by: Array) -> Found:
    shift = transform(by)
    body: Body | None = one.body and replace(one.body, world_T_face=shift @ one.body.world_T_face)
    holds = tuple(hold._replace(world_T_tcp=shift @ hold.world_T_tcp) for hold in one.holds)
    return one._replace(body=body, holds=holds)
