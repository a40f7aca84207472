"""`cell.look()` with a real detector: in lock step, in a live cell, and from its bag."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection3DArray

from detectors import shapes_model
from hrc_cell.client import Detection, Pose, connect, simulate
from hrc_cell.errors import InputError, NoAnswerError
from hrc_cell.launching.plan import plan
from hrc_cell.msg import Sightings, StepLog
from hrc_cell.nodes.runtime import LATCHED, RELIABLE, side_node
from hrc_cell.recording.replay import replay
from hrc_cell.recording.report import write_report
from hrc_cell.vision import log
from hrc_cell.vision.looking import Looker
from hrc_cell.vision.viewpoint import Viewpoint
from live import launched, patient
from looks import OVER, at, blocks_model, built, content, rendered

PARTS = [("block", at(-0.05, 0.01, yaw=0.5)), ("block", at(0.05, -0.02, yaw=-1.0))]
CENTRES = np.array([pose[:3, 3] for _, pose in PARTS]) + np.array([0, 0, 0.015])


def cell_file(folder, data=None):
    (path := folder / "cell.yaml").write_text(
        yaml.safe_dump(data or content(parts=PARTS, camera={}))
    )
    return path


def are_the_parts(found):
    places = np.array(sorted(one.pose.xyz.tolist() for one in found))
    return places.shape == CENTRES.shape and np.abs(places - CENTRES).max() < 0.002


def test_a_simulation_looks_with_the_detector_while_its_camera_stands_still(tmp_path):
    with simulate(cell_file(tmp_path), model=blocks_model()) as cell:
        with pytest.raises(InputError, match="Call look first"):
            cell.annotated()
        began, found = cell.time, cell.look()
        assert are_the_parts(found)
        assert all(one.grasps and not one.reason for one in found)
        assert 0.3 < cell.time - began < 1
        assert cell.annotated().shape == (240, 320, 3)
        assert are_the_parts(cell.detect("block"))
        arm = cell.arm()
        job = cell.start(arm.move_joint, np.add(arm.joints(), (0.03, 0, 0, 0, 0, 0)), speed=0.01)
        cell.sleep(0.3)
        with pytest.raises(NoAnswerError, match="Keep its arm still"):
            cell.look(0.3)
        assert are_the_parts(cell.look(10))
        job.result()
        cell.remove_parts()
        assert cell.look() == []
        cell.set_detections([Detection("own", Pose())])
        assert [one.label for one in cell.detect()] == ["own"]


def test_a_missing_model_or_group_is_named(tmp_path):
    path = cell_file(tmp_path)
    with pytest.raises(InputError, match="hrc vision train"):
        Looker(built(content()))
    with pytest.raises(InputError, match="is no file"):
        plan("cell", {"cell": str(path), "model": str(tmp_path / "none.model")})
    with pytest.raises(InputError, match="no 'vision' group"):
        plan("cell", {"model": str(path)})
    assert "vision" not in [node.name for node in plan("replay", {"cell": str(path)})]
    played = plan("replay", {"cell": str(path), "model": str(path)})
    assert next(node for node in played if node.name == "vision").parameters["use_sim_time"]


def test_a_blind_camera_is_no_empty_table():
    looker = Looker(cell := built(content()), blocks_model())
    picture, _ = rendered(cell, [])
    assert looker.look(picture, OVER).found == []
    for fault, message in [
        ({"rgb": picture.rgb // 50}, "black"),
        ({"rgb": picture.rgb | 255}, "white"),
        ({"depth": picture.depth * np.nan}, "no depth"),
    ]:
        with pytest.raises(NoAnswerError, match=message):
            looker.look(replace(picture, **fault), OVER)


def test_the_cameras_pose_is_that_of_the_stamp_and_needs_the_joints_of_that_time():
    viewpoint = Viewpoint(cell := built(content(camera={})))
    for stamp in [*np.arange(0, 2, 0.01), 3.0]:
        q = cell.robot.home + np.eye(6)[0] * max(stamp - 1, 0)
        viewpoint.add(stamp, dict(zip(cell.robot.joints, q, strict=True)))
    assert viewpoint.at(0.9) == pytest.approx(OVER)
    for stamp, message in (1.1, "moved"), (0.05, "not known"), (2.5, "not known"), (4, "not known"):
        with pytest.raises(NoAnswerError, match=message):
            viewpoint.at(stamp)


def test_a_bag_that_begins_again_is_not_mixed_with_the_joints_of_its_last_pass():
    viewpoint = Viewpoint(cell := built(content(camera={})))
    for turn, end in ((0.5, 2.0), (0.0, 1.0)):
        for stamp in np.arange(0, end, 0.01):
            viewpoint.add(stamp, dict(zip(cell.robot.joints, cell.robot.home + turn, strict=True)))
    assert viewpoint.at(0.9) == pytest.approx(OVER)
    with pytest.raises(NoAnswerError, match="not known"):
        viewpoint.at(1.5)


def test_a_logged_picture_comes_back_bit_for_bit():
    picture, _ = rendered(built(content()), PARTS)
    event = json.loads(json.dumps(log.consumed(0, picture, OVER, "a.model", "0")))
    again, pose = log.picture_of(event)
    assert again.rgb.tobytes() == picture.rgb.tobytes()
    assert again.depth.tobytes() == picture.depth.tobytes()
    assert (pose == OVER).all()
    with pytest.raises(ValueError, match="damaged"):
        log.picture_of(event | {"depth_base64": "AAAA"})


def test_a_live_cell_looks_when_asked_or_listened_to_and_its_bag_replays(tmp_path):
    model = shutil.copy(blocks_model(), tmp_path / "own.model")
    cell = built(patient(content(parts=PARTS, camera={})))
    with launched(tmp_path, cell, f"model:={model}", "record:=true") as live:
        node, steps = live.client.node, []
        live.until(lambda: node.count_subscribers(node.resolve_topic_name("vision/steps")))
        live.client.watch(StepLog, "vision/steps", RELIABLE, steps.append)
        viewer, _ = side_node(node, "_view_feed")
        viewer.create_subscription(Sightings, "vision/sightings", id, RELIABLE)
        live.latest("sim/truth")
        live.fresh("sim/truth", 50)
        assert not steps
        with connect(node.get_namespace(), timeout=60) as client:
            found = client.look(60)
            assert are_the_parts(found)
            assert found[0].grasps[0].width == pytest.approx(0.03)
            assert client.annotated().shape == (240, 320, 3)
            assert are_the_parts(client.detect(timeout=60))
        live.client.watch(Detection3DArray, "vision/detections")
        live.client.watch(Image, "vision/segmented", LATCHED)
        message = live.fresh("vision/detections", 1)
        assert message.header.frame_id == "world"
        assert [one.results[0].hypothesis.class_id for one in message.detections] == ["block"] * 2
        assert live.latest("vision/segmented").width == 320
        viewer.destroy_node()
    (bag,) = (path for path in (tmp_path / "runs").iterdir() if "fault" not in path.name)
    result = replay(bag, only=["vision"])
    assert (result.verdict, result.cores[0].compared >= 2) == ("same", True)
    moved = model.rename(tmp_path / "moved.model")
    assert "--set vision.model" in replay(bag, only=["vision"]).cores[0].gaps[0].reason
    assert replay(bag, only=["vision"], settings={"vision.model": str(moved)}).verdict == "same"
    shutil.copy(shapes_model(), model)
    assert "not the recorded model" in replay(bag, only=["vision"]).cores[0].gaps[0].reason
    assert (
        replay(bag, only=["vision"], settings={"vision.model": str(model)}).verdict == "different"
    )
    write_report(bag, tmp_path / "report.html")
    assert 'src="data:image/jpeg' in (tmp_path / "report.html").read_text()
