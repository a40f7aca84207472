"""The launched puppet, dragged as rviz drags it and by a pointer in a browser."""

import io
import os
import shutil
import signal
import socket
import subprocess

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PointStamped
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import InteractiveMarkerFeedback, InteractiveMarkerUpdate, MarkerArray
from visualization_msgs.srv import GetInteractiveMarkers

from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LOG, RELIABLE
from hrc_cell.resources import config_dir
from hrc_cell.robot.description import load_robot
from hrc_cell.robot.kinematics import Kinematics
from live import HRC, PATIENCE

pytestmark = pytest.mark.live

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FAKE_RVIZ = '#!/bin/sh\necho "$@" > "$0.new" && mv "$0.new" "$0.arguments"\n'
FEW_FRAMES = """
window.requestAnimationFrame = (then) => setTimeout(() => then(performance.now()), 150);
window.cancelAnimationFrame = clearTimeout;
"""
JOINTS = "puppet/simulated_joints"


class Rig:
    def __init__(self, client, folder, port):
        self.client, self.folder, self.url = client, folder, f"http://127.0.0.1:{port}"
        robot = load_robot("iiwa14")
        self._kinematics, self._flange = (
            Kinematics(robot.urdf, robot.joints),
            robot.chains[0].flange,
        )
        self.home, self.updates = self._tool(robot.home), []
        manager = yaml.safe_load((config_dir() / "rviz/puppet.rviz").read_text())
        _, shapes, handle = manager["Visualization Manager"]["Displays"]
        self.shapes, self.handle = shapes["Topic"]["Value"], handle["Interactive Markers Namespace"]
        self.frame = manager["Visualization Manager"]["Global Options"]["Fixed Frame"]
        client.watch(JointState, JOINTS)
        client.watch(InteractiveMarkerUpdate, f"{self.handle}/update", LOG, self.updates.append)
        self.until(lambda: JOINTS in client.latest)

    def _tool(self, q):
        return self._kinematics.pose(q, self._flange)[:3, 3]

    def log(self):
        return (self.folder / "log").read_text()

    def until(self, condition):
        try:
            self.client.wait(condition, "the puppet", PATIENCE)
        except Exception as error:
            raise AssertionError(self.log()[-3000:]) from error

    def reaches(self, place):
        latest = self.client.latest
        self.until(lambda: np.abs(self._tool(latest[JOINTS].position) - place).max() < 0.01)

    def call(self, kind, name, **fields):
        service = self.client.node.create_client(kind, name)
        self.until(service.service_is_ready)
        self.until((answer := service.call_async(kind.Request(**fields))).done)
        return answer.result()

    def marker(self):
        (marker,) = self.call(
            GetInteractiveMarkers, f"{self.handle}/get_interactive_markers"
        ).markers
        return marker

    def publisher(self, kind, topic):
        self.until(
            (
                made := self.client.node.create_publisher(kind, topic, RELIABLE)
            ).get_subscription_count
        )
        return made


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder, namespace = tmp_path_factory.mktemp("puppet"), f"puppet_{os.getpid()}"
    (folder / "rviz2").write_text(FAKE_RVIZ)
    (folder / "rviz2").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = ["robot:=iiwa14", "rviz:=true", f"namespace:={namespace}", f"view_port:={port}"]
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    with (folder / "log").open("wb") as log, CellClient(namespace) as client:
        launcher = subprocess.Popen(
            [*HRC, "launch", "puppet", *words], stdout=log, stderr=log, env=environment
        )
        try:
            yield Rig(client, folder, port)
        finally:
            launcher.send_signal(signal.SIGINT)
            assert launcher.wait() == 0
    assert "Traceback" not in (folder / "log").read_text()


def test_it_speaks_on_nothing_that_a_cell_does(rig):
    node, space = rig.client.node, rig.client.node.get_namespace()
    rig.until(lambda: ("puppet", space) in node.get_node_names_and_namespaces())
    rig.until(lambda: len(node.get_publisher_names_and_types_by_node("puppet", space)) >= 6)
    topics = {name for name, _ in node.get_publisher_names_and_types_by_node("puppet", space)}
    own = {f"{space}/{name}" for name in (JOINTS, rig.shapes, f"{rig.handle}/update")}
    assert topics == own | {"/rosout", "/parameter_events", "/tf_static"}
    assert not node.get_client_names_and_types_by_node("puppet", space)


def test_rviz_drags_it(rig):
    rig.until((rig.folder / "rviz2.arguments").exists)
    started = (rig.folder / "rviz2.arguments").read_text()
    assert f"puppet.rviz --ros-args -r __ns:={rig.client.node.get_namespace()}" in started
    marker = rig.marker()
    assert marker.header.frame_id == rig.frame
    assert convert.xyz(marker.pose.position) == pytest.approx(rig.home)
    feedback = rig.publisher(InteractiveMarkerFeedback, f"{rig.handle}/feedback")
    rig.client.watch(MarkerArray, rig.shapes)
    for _ in range(2):
        marker.pose.position.y += 0.1
        said = InteractiveMarkerFeedback(header=marker.header, marker_name=marker.name)
        said.pose, said.event_type = marker.pose, said.POSE_UPDATE
        feedback.publish(said)
        rig.reaches(place := convert.xyz(marker.pose.position))
    rig.until(lambda: rig.shapes in rig.client.latest)
    *solids, wire = rig.client.latest[rig.shapes].markers
    assert convert.xyz(wire.points[-1]) == pytest.approx(place)
    assert convert.xyz(solids[-1].pose.position) == pytest.approx(place, abs=0.08)
    assert rig.updates[-1].poses[0].pose == marker.pose
    assert np.diff([update.seq_num for update in rig.updates]).tolist() == [1]


def test_bad_points_and_settings_change_nothing(rig):
    before, points = rig.marker().pose, rig.publisher(PointStamped, "puppet/spring_end")
    point = PointStamped()
    point.header.frame_id = "elsewhere"
    rig.until(lambda: points.publish(point) or "'elsewhere' is unknown" in rig.log())
    point.header.frame_id, point.point.x = "", float("nan")
    points.publish(point)
    asked = [Parameter("damping", value=-1.0), Parameter("stiffness", value=400)]
    asked = [one.to_parameter_msg() for one in asked]
    results = rig.call(SetParameters, "puppet/set_parameters", parameters=asked).results
    assert [result.successful for result in results] == [False, True]
    assert rig.marker().pose == before


def test_a_pointer_drags_it(rig):
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")

    def ball():
        """Neither the orange of the arm nor the pink of an arrow."""
        picture = Image.open(io.BytesIO(page.screenshot(path=rig.folder / "page.png")))
        red, green, blue = np.array(picture)[:, :430, :3].T * 1.0
        return np.argwhere((red > 100) & (red > 2.5 * green) & (abs(blue - green) < 0.2 * green))

    assert rig.call(Trigger, "puppet/restart").success
    rig.reaches(rig.home)
    with sync_playwright() as playwright:
        options = ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-gpu-compositing"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=options)
        page = browser.new_page(viewport={"width": 820, "height": 480})
        page.add_init_script(FEW_FRAMES)
        page.goto(rig.url)
        page.add_style_tag(content=".mantine-Notification-root { display: none }")
        expect(page.get_by_text("no robot moves")).to_be_visible(timeout=1000 * PATIENCE)
        rig.until(lambda: len(ball()) > 100)
        x, y = np.median(ball(), axis=0)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x - 20, y - 50, steps=3)
        page.mouse.up()
        rig.until(lambda: np.abs(np.median(ball(), axis=0) - (x - 20, y - 50)).max() < 10)
        place = convert.xyz(rig.marker().pose.position)
        assert place[2] > rig.home[2] + 0.1
        rig.reaches(place)
        page.get_by_role("button", name="Start again").click()
        rig.reaches(rig.home)
        browser.close()
