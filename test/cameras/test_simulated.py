"""The camera in the cell file, and the simulated one."""

import cv2
import numpy as np
import pytest
import trimesh

from camera_rig import BLOCK, OVERHEAD, cell_file
from hrc_cell.cell.load import load_cell
from hrc_cell.cell.scene import CAMERA
from hrc_cell.cli.session import cut_off
from hrc_cell.client import Pose, simulate
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.robot.frames import inverse, transform
from hrc_cell.sim.camera import SimCamera
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.sensors import Sensors
from hrc_cell.sim.world import build_world

LENS = {"width": 640, "height": 480, "fx": 600, "fy": 590, "cx": 330, "cy": 230}
ABOVE = transform(**OVERHEAD)


def block(x=0.0, y=0.0, z=0.0, kind="block"):
    return Placed(7, kind, transform((0.6 + x, 0.6 + y, 0.76 + z)))


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    path = cell_file(tmp_path_factory.mktemp("cell"), fixed=True, depth=True)
    return SimCamera(load_cell(str(path)))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"source": "usb"}, "give the USB camera's 'device'"),
        ({"source": "usb", "device": "/dev/video0", "depth": True}, "has no depth"),
        ({"serial": "1"}, "'serial' is for 'source: realsense'"),
        ({"intrinsics": LENS, "width": 1280}, "are for 640 x 480"),
        ({"intrinsics": LENS | {"distortion": [0.1]}}, "4, 5, 8"),
        ({"sim": {"camera": {"intrinsics": LENS | {"height": 360}}}}, "are for 640 x 360"),
        ({"topics": {"depth": "camera/color/image_raw"}}, "three different"),
    ],
)
def test_a_wrong_camera_is_refused(tmp_path, given, words):
    with pytest.raises(InputError, match=words):
        load_cell(str(cell_file(tmp_path, **given)))


def test_a_cell_has_one_camera(tmp_path):
    path = cell_file(tmp_path)
    assert load_cell(str(path)).camera_limb.name == "arm"
    path.write_text(path.read_text() + "camera: {pose: {}}\n")
    with pytest.raises(InputError, match="one camera"):
        load_cell(str(path))


def test_a_simulated_cell_leaves_the_real_camera_alone(tmp_path):
    path = str(cell_file(tmp_path, source="realsense", topics={"colour": "/lab/image"}))
    assert "camera" not in [node.executable for node in plan("cell", {"cell": path})]
    own = load_cell(cut_off({"cell": path}, tmp_path)["cell"])
    assert own.camera.topics.colour == "camera/color/image_raw"
    path = str(cell_file(tmp_path, source="realsense", recording="old.bag"))
    assert "camera" in [node.executable for node in plan("cell", {"cell": path})]


def test_depth_is_what_mujoco_finds_along_each_ray(tmp_path):
    cell = load_cell(str(cell_file(tmp_path, depth=True, width=160, height=120)))
    world = build_world(cell)
    world.model.geom_group[world.model.geom_rgba[:, 3] < 0.5] = 0
    ours, theirs, qpos = SimCamera(cell, world), Sensors(world, 0), cell.robot.home.copy()
    qpos[3] += 1.2  # It looks back at the arm.
    ours.pose(qpos, {})
    theirs.pose(qpos, {})
    rows, columns = np.indices((120, 160)).reshape(2, -1)
    rays = np.c_[columns, rows, np.ones(rows.size)] @ np.linalg.inv(ours.intrinsics.matrix).T
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    ranges, geoms, _ = theirs._cast(CAMERA, rays)
    near = ranges < 50
    assert len(set(geoms[near])) >= 4
    assert ours.true_depth().ravel()[near] == pytest.approx((ranges * rays[:, 2])[near], rel=1e-5)


def test_depth_noise_grows_with_the_square_of_the_range(camera):
    deviations = []
    for height in (0.5, 1.0):
        camera.place(transform((-0.5, 1.1, 0.75 + height), (np.pi, 0, 0)))
        depth = camera.picture().depth
        assert np.abs(depth * 1000 - np.rint(depth * 1000)).max() < 1e-3
        error = depth - height
        assert abs(error.mean()) < 5e-4
        assert np.corrcoef(error[:, 2:].ravel(), error[:, :-2].ravel())[0, 1] > 0.6
        deviations.append(error.std())
    assert deviations == pytest.approx([0.001, 0.004], rel=0.2)
    camera.place(transform((-0.5, 1.1, 0.9), (np.pi, 0, 0)))
    assert np.isnan(camera.picture().depth).all()


def test_holes_are_at_edges_and_on_shiny_parts(camera):
    camera.place(ABOVE, [block(-0.06), block(0.06, kind="shiny")])
    picture, (matt, shiny) = camera.picture(), camera.truth()
    lost, top = np.isnan(picture.depth), matt.mask & (camera.true_depth() < 0.3801)
    inner = cv2.erode(top.view("u1"), np.ones((5, 5))) > 0
    assert not lost[inner].any()
    assert 0.05 < lost[matt.mask & ~inner].mean() < 0.9
    assert lost[shiny.mask].mean() > 0.2
    assert np.nanmedian(picture.depth[inner]) == pytest.approx(0.38, abs=0.001)
    red, _, blue = picture.rgb[inner].mean(axis=0)
    assert blue > 4 * red


def test_the_truth_tells_what_is_hidden(camera):
    camera.place(ABOVE, [block(), block(0.03, z=0.02), block(y=0.18), block(z=-0.1)])
    under, over, outer = camera.truth()
    assert (under.visible, over.visible) == (pytest.approx(0.5, abs=0.02), 1.0)
    assert (under.cut, outer.cut) == (False, True)
    half = camera.intrinsics.matrix[0, 0] * np.array([0.03, 0.015]) / 0.38
    assert under.box == pytest.approx((320 - half[0], 240 - half[1], 320, 240 + half[1]), abs=0.6)


def test_a_mesh_is_drawn_like_the_box_that_it_is(tmp_path):
    trimesh.creation.box([60, 30, 20]).export(tmp_path / "block.stl")
    kinds = [BLOCK, {"name": "mesh", "shapes": [{"mesh": "block.stl", "scale": 0.001}]}]
    camera = SimCamera(load_cell(str(cell_file(tmp_path, sim={"part_kinds": kinds}))))
    depths = []
    for kind in ("block", "mesh"):
        camera.place(ABOVE, [block(0.1, 0.05, kind=kind)])
        depths.append(camera.true_depth())
    assert np.abs(depths[0] - depths[1]).max() < 1e-6 < np.ptp(depths[0])


def test_the_true_camera_can_differ_from_the_cell_files(tmp_path):
    true = {"xyz": [0.61, 0.59, 1.16], "rpy": [3.1, 0.03, 0.1]}
    lens = LENS | {"distortion": [-0.2, 0.05, 0.002, 0.001, 0]}
    ball = {"name": "ball", "shapes": [{"radius": 0.004}]}
    sim = {"camera": {"pose": true, "intrinsics": lens}, "part_kinds": [ball]}
    cell = load_cell(str(cell_file(tmp_path, fixed=True, sim=sim)))
    camera, part = SimCamera(cell), block(0.17, 0.11, kind="ball")
    camera.pose(cell.robot.home, {}, [part])
    point = (inverse(transform(**true)) @ part.world_T_part)[None, :3, 3].copy()
    matrix, still = np.array([[600, 0, 330], [0, 590, 230], [0, 0, 1.0]]), np.zeros(3)
    pixel = cv2.projectPoints(point, still, still, matrix, np.array(lens["distortion"]))[0].ravel()
    assert np.argwhere(camera.truth()[0].mask).mean(axis=0)[::-1] == pytest.approx(pixel, abs=0.3)
    assert not camera.picture().intrinsics.distortion.any()


def test_the_seed_sets_the_light(tmp_path):
    cell, images = load_cell(str(cell_file(tmp_path, width=64, height=64))), []
    for seed in (1, 1, 2):
        (camera := SimCamera(cell, seed=seed)).place(ABOVE, [block()])
        images.append(camera.picture().rgb.astype(int))
    assert np.array_equal(images[0], images[1])
    assert np.abs(images[0] - images[2]).mean() > 4


def test_the_wire_games_picture_is_the_plain_one():
    cell = load_cell("wire_bench")
    ours, plain = SimCamera(cell), Sensors(build_world(cell), 0)
    ours.pose(cell.robot.home, {})
    plain.pose(cell.robot.home, {})
    assert np.array_equal(ours.picture().rgb, plain.photograph(cell.camera))


def test_the_client_photographs_the_parts(tmp_path):
    parts = [{"kind": "block", "pose": {"xyz": [0.6, 0.6, 0.76]}}]
    with simulate(cell_file(tmp_path, fixed=True, depth=True, sim={"parts": parts})) as cell:
        first, second = cell.photograph(), cell.photograph()
        assert cell.express(Pose(frame=first.frame)).matrix == pytest.approx(ABOVE)
    assert second.stamp > first.stamp
    assert first.depth[240, [320, 420]] == pytest.approx([0.38, 0.4], abs=0.003)
    with pytest.raises(InputError, match="no camera"):
        load_cell("force_bench").require_camera()
