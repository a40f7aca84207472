"""Pictures over DDS: from another maker's driver, from the camera node, and from a live cell."""

import array
import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import CameraInfo, Image

from camera_rig import cell_file
from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.load import load_cell
from hrc_cell.client import connect
from hrc_cell.errors import NoAnswerError
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.picture_input import PictureInput
from hrc_cell.nodes.runtime import LATEST, RELIABLE
from live import PATIENCE, hrc, launched

NAMESPACE = f"/camera_{os.getpid()}"


@pytest.mark.parametrize("qos", [RELIABLE, LATEST])
def test_any_driver_is_heard_and_a_silent_topic_is_named(qos, monkeypatch):
    camera, warnings = Camera(pose={}, depth=True), []
    with CellClient(NAMESPACE) as client:
        node, topics = client.node, camera.topics
        size = {"width": 80, "height": 64}
        colour = Image(**size, encoding="bgr8", step=240, data=bytes([1, 2, 3] * 80 * 64))
        depth = Image(**size, encoding="32FC1", step=320)
        depth.data = array.array("B", np.full((64, 80), 0.5, "<f4").tobytes())
        info = CameraInfo(**size, k=[100.0, 0, 40, 0, 100, 32, 0, 0, 1])
        sent = [
            (node.create_publisher(type(message), topic, qos), message)
            for topic, message in (
                (topics.colour, colour),
                (topics.info, info),
                (topics.depth, depth),
            )
        ]
        streams = 3

        def publish():
            stamp = node.get_clock().now().to_msg()
            for publisher, message in sent[:streams]:
                message.header.stamp = stamp
                publisher.publish(message)

        node.create_timer(0.05, publish)
        monkeypatch.setattr(node.get_logger(), "warning", warnings.append)
        pictures = PictureInput(node, camera)
        began = node.get_clock().now().nanoseconds / 1e9
        picture = pictures.take(PATIENCE)
        assert picture.stamp > began
        assert (picture.rgb[0, 0].tolist(), picture.depth[0, 0]) == ([3, 2, 1], 0.5)
        client.wait(lambda: not sent[0][0].get_subscription_count(), "its leaving", PATIENCE)
        streams, silent = 2, f"{NAMESPACE}/{topics.depth}"
        warnings.clear()
        with pictures.listening():
            client.wait(lambda: any("nothing comes" in w for w in warnings), "a warning", PATIENCE)
            client.wait(lambda: silent in pictures.problem(), "the silence", PATIENCE)
            with pytest.raises(NoAnswerError, match=silent):
                pictures.take(0.1)


def test_the_camera_node_reports_a_missing_camera_and_picks_it_up(tmp_path):
    path = cell_file(tmp_path, source="usb", recording="later.avi")
    arguments = ["--ros-args", "-r", f"__ns:={NAMESPACE}", "-p", f"cell:={path}"]
    reports = []
    with CellClient(NAMESPACE) as client:

        def reported(level, words):
            own = [s for r in list(reports) for s in r.status if s.name == f"{NAMESPACE}/camera"]
            return any(status.level == level and words in status.message for status in own)

        client.watch(DiagnosticArray, "/diagnostics", RELIABLE, reports.append)
        node = subprocess.Popen([sys.executable, "-m", "hrc_cell.nodes.camera", *arguments])
        try:
            client.wait(lambda: reported(DiagnosticStatus.ERROR, "later.avi"), "a fault", PATIENCE)
            video = cv2.VideoWriter(
                str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (80, 64)
            )
            video.write(np.full((64, 80, 3), 120, np.uint8))
            video.release()
            (tmp_path / "a.avi").rename(tmp_path / "later.avi")
            client.wait(lambda: reported(DiagnosticStatus.OK, "later.avi"), "a picture", PATIENCE)
            done = hrc("vision", "check", path, "--namespace", NAMESPACE, "--timeout", 60, "--json")
        finally:
            node.terminate()
            node.wait()
    result = json.loads(done.stdout)
    assert (done.returncode, result["width"], result["intrinsics"]) == (1, 80, None)
    assert "not calibrated" in result["problems"][0]


def test_a_live_cell_gives_whole_pictures_with_depth(tmp_path):
    parts = [{"kind": "block", "pose": {"xyz": [0.6, 0.6, 0.76]}}]
    cell = load_cell(str(cell_file(tmp_path, fixed=True, depth=True, sim={"parts": parts})))
    with launched(tmp_path, cell) as live, connect(live.client.node.get_namespace(), 120) as client:
        for _ in range(3):
            began = live.client.node.get_clock().now().nanoseconds / 1e9
            picture = client.photograph(PATIENCE)
            assert picture.stamp > began
            assert picture.rgb.shape == (480, 640, 3)
            assert picture.depth[240, [320, 420]] == pytest.approx([0.38, 0.4], abs=0.005)
