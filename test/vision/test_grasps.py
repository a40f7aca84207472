"""From boxes and depth to poses and grasps, on noisy renders."""

import math
from dataclasses import replace

import numpy as np
import pytest
import yaml

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.robot.frames import inverse, transform
from hrc_cell.vision.calibration.plane import fit_plane
from hrc_cell.vision.grasping import drawing
from hrc_cell.vision.grasping.survey import Surveyor
from hrc_cell.vision.images import Box
from looks import OVER, at, built, content, rendered
from loose import DIGITAL, TOP, VACUUM

ALONE = [("block", at(0.02, -0.01, yaw=0.6))]


def found_in(parts, data=None, change=lambda picture, boxes: (picture, boxes)):
    cell = built(data or content())
    return Surveyor(cell).survey(*change(*rendered(cell, parts)), OVER).found


def errors(one, pose, height=0.03):
    """In mm and degrees, up to a half turn."""
    off = inverse(pose @ transform((0, 0, height / 2))) @ one.body.world_T_centre
    turn = max(np.trace(off[:3, :3] * [sign, sign, 1]) for sign in (1, -1))
    return 1e3 * np.linalg.norm(off[:3, 3]), math.degrees(math.acos(min((turn - 1) / 2, 1)))


def nearest(found, pose):
    return min((one for one in found if one.body), key=lambda one: errors(one, pose)[0])


def with_depth(edit):
    def change(picture, boxes):
        depth = picture.depth.copy()
        edit(depth, *(round(side) for side in boxes[0].box))
        return replace(picture, depth=depth), boxes

    return change


@pytest.mark.parametrize("sizes", [{}, {"parts": []}], ids=["hint", "no hint"])
@pytest.mark.parametrize("kind", ["block", "shiny"])
def test_pose_size_and_a_central_grasp_across_the_short_side(kind, sizes):
    (one,) = found_in([(kind, pose := ALONE[0][1])], content(**sizes))
    assert max(errors(one, pose)) < 2
    assert one.body.size == pytest.approx((0.05, 0.03, 0.03), abs=0.002)
    best = one.holds[0]
    part_T_tcp = inverse(pose) @ best.world_T_tcp
    assert part_T_tcp[2, 2] < -0.999
    assert abs(part_T_tcp[1, 1]) > 0.999
    assert part_T_tcp[:2, 3] == pytest.approx((0, 0), abs=0.002)
    assert best.width + 0.003 <= best.opening < 0.05
    assert min(hold.world_T_tcp[2, 3] for hold in one.holds) > TOP + 0.0045


def test_level_neighbours_of_one_colour_are_told_apart_and_taken_by_their_free_sides():
    poses = [at(yaw=0.7) @ transform((0.004 * side, 0.015 * side, 0)) for side in (1, -1)]
    found = found_in(list(zip(("block", "shiny"), poses, strict=True)))
    for pose in poses:
        assert max(errors(one := nearest(found, pose), pose)) < 2
        assert {round(hold.width, 3) for hold in one.holds} == {0.05}


def test_a_leaning_part_comes_first_and_the_one_under_it_waits():
    lower, upper = at(0.02, yaw=math.pi / 2), at(-0.002, 0.008, 0.017, pitch=-0.6)
    first, second = found_in([("block", lower), ("block", upper)], content(max_tilt=0.7))
    assert max(errors(first, upper)) < 2.5
    assert max(-hold.world_T_tcp[:3, 2] @ upper[:3, 2] for hold in first.holds) > 0.99
    assert not second.holds
    assert "covers" in second.reason


def test_no_approach_is_steeper_than_allowed():
    (one,) = found_in([("block", at(z=0.014, pitch=0.5))], content(max_tilt=0.2))
    assert one.holds
    assert all(-hold.world_T_tcp[2, 2] >= math.cos(0.2) - 1e-6 for hold in one.holds)


def test_the_opening_clears_neighbours_that_a_full_stroke_would_hit():
    others = [("slab", at(y=0.066 * side)) for side in (1, -1)]
    others += [("slab", at(0.072 * side)) for side in (1, -1)]

    def first_box(picture, boxes):
        return picture, boxes[:1]

    (one,) = found_in([("block", at()), *others], change=first_box)
    assert all(hold.opening / 2 + 0.006 < 0.031 for hold in one.holds)
    assert one.holds
    (one,) = found_in([("block", at()), *others], content(DIGITAL), first_box)
    assert (one.holds, "no room" in one.reason) == ((), True)


@pytest.mark.parametrize("hole", [np.nan, 0.0, np.inf])
def test_too_few_pixels_with_a_depth_give_no_pose(hole):
    def blind(depth, x0, y0, x1, y1):
        kept = depth[::4, ::4].copy()
        depth[y0:y1, x0:x1] = hole
        depth[::4, ::4] = kept

    (one,) = found_in(ALONE, change=with_depth(blind))
    assert (one.body, one.holds) == (None, ())
    assert "too few of its pixels have a depth" in one.reason


def test_a_hole_beside_a_part_is_not_free_space():
    def blind_round_it(depth, x0, y0, x1, y1):
        around = depth[y0 - 40 : y1 + 40, x0 - 40 : x1 + 40]
        around[around > 0.345] = np.nan

    (one,) = found_in(ALONE, change=with_depth(blind_round_it))
    assert max(errors(one, ALONE[0][1])) < 2
    assert (one.holds, "no depth" in one.reason) == ((), True)


def test_the_tool_keeps_from_a_wall_whether_the_cell_file_or_only_the_camera_knows_it():
    data = content(max_tilt=0)
    pose = {"xyz": [0.6, 0.025, TOP + 0.045]}
    data["fixtures"].append({"name": "wall", "size": [0.3, 0.004, 0.09], "pose": pose})
    picture, boxes = rendered(built(data), [("block", at(y=-0.0))])
    for cell, reason in (data, "too near to wall"), (content(max_tilt=0), "on something"):
        (one,) = Surveyor(built(cell)).survey(picture, boxes, OVER).found
        assert (one.holds, reason in one.reason) == ((), True), one.reason


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (("slab", at()), "too wide"),
        (("block", at(0.11)), "cut by the edge"),
        (("tag", at(z=0.005)), "too low"),
    ],
)
def test_what_cannot_be_taken_says_why(part, reason):
    (one,) = found_in([part])
    assert (one.holds, reason in one.reason) == ((), True), one.reason


def test_boxes_on_nothing_or_on_one_part_twice_give_no_second_grasp():
    def more(picture, boxes):
        odd = [(20, 20, 80, 70), (50, 50, 50, 50), (-50, -50, 900, 900), (900, 9, 950, 60)]
        return picture, [*boxes, *(Box("shiny", 0.6, box) for box in [*odd, boxes[0].box])]

    first, *others = found_in(ALONE, change=more)
    assert (first.box.label, bool(first.holds)) == ("block", True)
    assert all(one.reason and not one.body for one in others)


def test_a_ball_is_taken_round_its_middle():
    (one,) = found_in([("ball", at(0.01))])
    assert errors(one, at(0.01))[0] < 2
    assert one.holds[0].width == pytest.approx(0.03, abs=0.003)
    assert one.holds[0].world_T_tcp[2, 3] < TOP + 0.015


def test_a_cup_sits_on_the_face_beside_the_pin_along_its_normal():
    (one,) = found_in([("block", pose := at(z=0.008, pitch=0.3))], content(VACUUM))
    x, y, z = (part_T_tcp := inverse(pose) @ one.holds[0].world_T_tcp)[:3, 3]
    assert part_T_tcp[2, 2] < -0.999
    assert z == pytest.approx(0.02, abs=0.001)
    assert math.hypot(x - 0.017, y) > 0.0125
    (one,) = found_in([("block", pose)], content(VACUUM | {"cup_diameter": 0.04}))
    assert "no flat place" in one.reason


def test_distortion_is_honoured():
    data, pose = content(), at(0.07, 0.03, yaw=1.0)
    lens = {"width": 320, "height": 240, "fx": 490, "fy": 490, "cx": 165, "cy": 115}
    data["camera"]["intrinsics"] = lens | {"distortion": [-0.9, 0, 0.005, 0]}
    assert max(errors(found_in([("block", pose)], data)[0], pose)) < 2

    def ignored(picture, boxes):
        pinhole = replace(picture.intrinsics, distortion=np.zeros(5))
        return replace(picture, intrinsics=pinhole), boxes

    assert errors(found_in([("block", pose)], data, ignored)[0], pose)[0] > 2


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_camera_without_depth_finds_flat_parts_on_their_plane(tmp_path, calibrated):
    data, pose = content(VACUUM, table_height=TOP), at(0.04, 0.02, 0.001, yaw=0.4)
    data["camera"]["depth"] = False
    picture, boxes = rendered(built(data), [("tag", pose)])
    believed = OVER
    if calibrated:
        points = np.array([at(x, y)[:3, 3] for x in (-0.08, 0.08) for y in (-0.05, 0.05)])
        seen = np.column_stack([points, np.ones(4)]) @ inverse(OVER)[:3].T
        pixels = (seen / seen[:, 2:] @ picture.intrinsics.matrix.T)[:, :2]
        plane = fit_plane(pixels, points, (320, 240), 0.002).plane
        (path := tmp_path / "plane.yaml").write_text(yaml.safe_dump(plane.model_dump(mode="json")))
        data["vision"], believed = {"plane": str(path)}, transform((0.1, 0, 0)) @ OVER
    surveyor = Surveyor(built(data))
    (one,) = surveyor.survey(picture, boxes, believed).found
    assert max(errors(one, pose, 0)) < 2
    assert one.body.size[:2] == pytest.approx((0.05, 0.03), abs=0.002)
    assert one.holds
    if calibrated:
        with pytest.raises(RefusedError, match="calibrated for 320 x 240"):
            surveyor.survey(
                replace(picture, intrinsics=replace(picture.intrinsics, width=9)), [], OVER
            )


def test_the_pictures_show_each_part():
    cell = built(content())
    picture, boxes = rendered(cell, ALONE)
    survey = Surveyor(cell).survey(picture, [boxes[0]._replace(label="é\0<b>")], OVER)
    image = drawing.annotated(survey, cell.limbs[0].tool.gripper).astype(int)
    assert (image[..., 1] - image[..., [0, 2]].max(axis=2) > 60).sum() > 100
    coloured = np.ptp(drawing.segmented(survey), axis=2) > 0
    assert coloured.sum() == pytest.approx(0.05 * 0.03 * (490 / 0.33) ** 2, rel=0.15)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data.pop("camera"), "needs a 'camera'"),
        (lambda data: data["camera"].update(depth=False), "'table_height' or a 'plane'"),
        (lambda data: data["vision"].update(parts=data["vision"]["parts"] * 2), "two sizes"),
        (lambda data: data["vision"].update(arm="left"), "no arm 'left' with a gripper"),
    ],
)
def test_a_wrong_vision_group_is_refused(edit, message):
    edit(data := content())
    with pytest.raises((InputError, ValueError), match=message):
        Surveyor(built(data))
