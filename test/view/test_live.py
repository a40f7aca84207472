"""One cell, with a namespace and a prefix, seen by rviz's configuration, Chromium and `hrc status`.

A script that notes its arguments stands in for rviz2.
"""

import io
import json
import math
import os
import re
import shutil
import socket
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import Wrench, WrenchStamped
from nav_msgs.msg import Path as PathMessage
from PIL import Image as Picture
from playwright.sync_api import expect, sync_playwright
from rclpy.qos import (
    DurabilityPolicy,
    QoSCompatibility,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from cells import changed, move
from hrc_cell.action import PlayWire
from hrc_cell.msg import ArmStatus, SafetyInputs
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED, LOG, RELIABLE
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.view import floor
from live import PATIENCE, hrc, launched

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FAKE_RVIZ = '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.new" && mv "$0.new" "$0.arguments"\n'
TYPES = {
    "RobotModel": String,
    "MarkerArray": MarkerArray,
    "LaserScan": LaserScan,
    "Wrench": WrenchStamped,
    "Path": PathMessage,
    "Image": Image,
}
# Without a graphics card, drawing would take every core. So the page gets ten frames a second, and
# its triangles are drawn only while a test looks at them.
SPARING = """
window.requestAnimationFrame = (then) => setTimeout(() => then(performance.now()), 100);
window.cancelAnimationFrame = clearTimeout;
const gl = WebGL2RenderingContext.prototype, getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  return getContext.call(this, kind, { ...options, antialias: false });
};
for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"]) {
  const draw = gl[name];
  gl[name] = function (...all) { if (window.looking) draw.apply(this, all); };
}
"""
expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    (rviz := folder / "rviz2").write_text(FAKE_RVIZ)
    rviz.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    cell = changed(
        arms__0__force={},
        arms__0__cartesian=True,
        arms__0__servo__stream_timeout=0.5,
        safety__lease=0.5,
        safety__scanners__0__timeout=0.5,
    )
    arguments = ("prefix:=one", "rviz:=true", "view:=true", "view_jog:=true", f"view_port:={port}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("ROS_HOME", str(folder))
        with launched(folder, cell, *arguments) as live:
            live.url, live.rviz = f"http://127.0.0.1:{port}", folder / "rviz2.arguments"
            live.namespace = live.client.node.get_namespace()
            live.client.reset_simulation()
            yield live
    assert "Traceback" not in live.log.read_text()


@contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def status(namespace, *options):
    done = hrc("status", "--namespace", namespace, "--json", *options)
    return done.returncode, json.loads(done.stdout)


def policy(kind, text):
    return kind[text.upper().replace(" ", "_")]


@pytest.fixture
def client(live):
    with CellClient(live.namespace) as client:
        yield client


def test_rviz_would_hear_every_topic_and_find_every_frame(live, client):
    node = client.node
    live.until(live.rviz.exists)
    _, path, *ros_arguments = live.rviz.read_text().splitlines()
    assert f"__ns:={live.namespace}" in ros_arguments
    manager = yaml.safe_load(Path(path).read_text())["Visualization Manager"]
    displays = {display["Class"].partition("/")[2]: display for display in manager["Displays"]}
    assert displays.keys() == {"Grid", "TF", *TYPES}

    game = live.client.action(PlayWire, "wire/play")  # For a path.
    live.until(game.server_is_ready)
    game.send_goal_async(PlayWire.Goal())
    parents, markers, topics = {}, {}, {}

    def on_frames(message):
        parents.update({t.child_frame_id: t.header.frame_id for t in message.transforms})

    def on_markers(message):
        markers.update({(marker.ns, marker.id): marker for marker in message.markers})

    client.watch(TFMessage, "/tf", LOG, on_frames)
    static = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    client.watch(TFMessage, "/tf_static", static, on_frames)
    for display in manager["Displays"]:
        topic = display.get("Topic") or display.get("Description Topic")
        if topic and (name := topic["Value"]) != "vision/markers":  # Nothing publishes that yet.
            kind = TYPES[display["Class"].partition("/")[2]]
            qos = QoSProfile(
                depth=topic["Depth"],
                reliability=policy(ReliabilityPolicy, topic["Reliability Policy"]),
                durability=policy(DurabilityPolicy, topic["Durability Policy"]),
            )
            topics[name] = qos
            client.watch(kind, name, qos, on_markers if kind is MarkerArray else None)
    for name, qos in topics.items():
        live.until(lambda name=name: name in client.latest, name)
        (publisher,) = node.get_publishers_info_by_topic(f"{live.namespace}/{name}")
        assert qos_check_compatible(publisher.qos_profile, qos)[0] != QoSCompatibility.ERROR
    live.until(lambda: {"fields", "reason", "person", "wire"} <= {ns for ns, _ in list(markers)})

    stamped = [client.latest[name] for name in topics if hasattr(client.latest[name], "header")]
    frames = {message.header.frame_id for message in [*stamped, *list(markers.values())]}
    links = read_urdf(client.latest["robot_description"].data).links
    frames |= {f"{displays['RobotModel']['TF Prefix']}/{link}" for link in links}
    assert {"one/scanner", "one/arm_tcp", "one/camera_color_optical_frame"} < frames

    def root(frame):
        return root(parents[frame]) if frame in parents else frame

    fixed = manager["Global Options"]["Fixed Frame"]
    live.until(lambda: {root(frame) for frame in frames} == {fixed}, "a whole tree")

    client.trigger("safety/stop")
    live.until(lambda: "safety/stop was called" in markers["reason", 0].text)
    colour = markers["fields", 0].color
    assert [round(255 * c) for c in (colour.r, colour.g, colour.b)] == [
        *floor.state_colour("latched")
    ]


def test_closing_rviz_leaves_the_cell_running(live):
    live.until(lambda: "rviz was closed" in live.log.read_text())
    live.fresh("safety/state", 15)  # Longer than the delay of a respawn.
    assert live.launcher.poll() is None
    assert "started again" not in live.log.read_text()


def test_status_names_the_commander_and_finds_a_cell_in_another_namespace(live):
    live.client.reset_simulation()
    live.send(move(["wrist_3_joint"], [live.joints()["wrist_3_joint"] + 0.1], times=[300]))
    code, told = status(live.namespace, "--timeout", PATIENCE)
    assert (code, told["state"], told["silent"]) == (0, "full_speed", [])
    assert not told["played"]
    assert told["arms"]["arm"]["source"] == "arm/follow_joint_trajectory"
    assert live.client.node.get_fully_qualified_name() in told["arms"]["arm"]["senders"]
    code, told = status("elsewhere", "--timeout", 2)
    assert (code, told["state"], told["silent"]) == (1, "unknown", ["safety", "controller"])
    assert "No cell is heard in the namespace /elsewhere" in told["why"]


@pytest.fixture(scope="module")
def page(live):
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    live.until(lambda: live.url in live.log.read_text())
    with sync_playwright() as playwright:
        options = ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-gpu-compositing"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=options)
        page, errors, requests = browser.new_page(viewport={"width": 1200, "height": 700}), [], []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))  # noqa: PLW0108
        page.on("request", lambda request: requests.append(request.url))
        page.add_init_script(SPARING)
        page.goto(f"{live.url}/?fixedDpr=0.5")
        page.add_style_tag(content=".mantine-Notification-root { display: none }")
        yield page
        browser.close()
    assert errors == []
    assert [url for url in requests if not url.startswith((live.url, "blob:", "data:"))] == []


def test_the_buttons_stop_and_reset_and_the_interlock_has_the_last_word(live, page):
    card, reset = page.locator(".hrc.state"), page.get_by_role("button", name="Reset")
    live.client.reset_simulation()
    page.get_by_role("button", name="Stop").click()
    live.state_is("latched", "safety/stop was called")
    expect(card).to_contain_text("safety/stop was called")

    forcing = live.client.node.create_publisher(SafetyInputs, "sim/force_inputs", RELIABLE)
    live.until(forcing.get_subscription_count)
    forcing.publish(SafetyInputs(names=["emergency_stop"], values=[False]))
    expect(card).to_contain_text("Release the emergency stop")
    reset.click()
    expect(page.get_by_text("Reset: ")).to_contain_text("emergency_stop is pressed")
    forcing.publish(SafetyInputs())
    expect(card).to_contain_text("Check that nobody is in the cell")
    reset.click()
    live.state_is("full_speed")
    expect(reset).to_be_disabled()


def test_a_dragged_person_walks_into_the_field_and_stops_the_arm(live, page):
    def shirt():
        red, _, blue = np.array(Picture.open(io.BytesIO(page.screenshot())))[:, :830, :3].T * 1.0
        return np.argwhere((blue > 100) & (blue > red + 90))

    live.client.reset_simulation()
    page.evaluate("window.looking = true")
    live.until(lambda: len(shirt()) > 200, "the person's picture")
    x, y = np.median(shirt(), axis=0)
    page.evaluate("window.looking = false")
    before = live.fresh("sim/truth")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 170, y - 60, steps=3)
    live.state_is("monitored_stop", "protective field")
    page.mouse.up()
    after = live.fresh("sim/truth")
    way = math.dist(*((truth.people[0].x, truth.people[0].y) for truth in (before, after)))
    assert 0.3 < way <= 1.2 * 0.002 * (after.cycles - before.cycles)
    expect(page.locator(".hrc.state")).to_contain_text("Monitored stop")
    assert "led away" in live.client.trigger("sim/walk_in")[1]
    page.get_by_role("button", name="Walk out").click()
    live.state_is("full_speed")


def test_a_jog_button_moves_the_arm_only_while_a_live_page_holds_it(live, page, client):
    client.watch(ArmStatus, "arm/status", LATCHED)
    page.get_by_text("Jog", exact=True).click()
    button = page.get_by_role("button", name="wrist_3_joint +")

    def jogged():
        return getattr(client.latest.get("arm/status"), "source", "") == "arm/jog"

    def hold():
        """A loaded machine may end a press by itself, so press until one has moved the arm."""
        start = live.joints()["wrist_3_joint"]

        def moved():
            if not jogged():
                page.mouse.up()
                button.hover()
                page.mouse.down()
                client.wait(jogged, "", 2.0)
            return jogged() and live.joints()["wrist_3_joint"] > start + 0.005

        live.until(moved, "a jog")

    def stays():
        live.until(lambda: not jogged(), "the end of the jog")
        live.fresh("safety/state", 8)
        assert not jogged()

    live.client.reset_simulation()
    hold()
    page.mouse.up()
    stays()
    hold()
    page.evaluate("dispatchEvent(new Event('blur'))")
    stays()
    hold()
    page.evaluate("const end = Date.now() + 1500; while (Date.now() < end);")
    stays()
    hold()
    client.trigger("safety/stop")
    live.state_is("latched")
    live.client.reset_simulation()
    stays()
    page.mouse.up()
    page.get_by_text("Jog", exact=True).click()


def test_the_force_is_plotted(live, page):
    push, wrench = live.client.node.create_publisher(Wrench, "sim/push", RELIABLE), Wrench()
    wrench.force.z = 20.0
    timer = live.client.node.create_timer(0.05, lambda: push.publish(wrench))
    expect(page.get_by_text("Force at arm_tcp")).to_contain_text(
        re.compile(r": (1[89]|2[01])\.\d N")
    )
    timer.cancel()
    expect(page.locator(".uplot canvas")).to_be_visible()


def test_text_from_a_message_stays_text(live, page):
    inputs = live.client.node.create_publisher(SafetyInputs, "safety/inputs", RELIABLE)
    fault = SafetyInputs(source="plc", fault="<i id=own>{x}</i> *y*")
    live.client.reset_simulation()
    live.until(lambda: inputs.publish(fault) or live.fresh("safety/state").state == "latched")
    expect(page.locator(".hrc.state")).to_contain_text(fault.fault)
    assert page.locator("#own").count() == 0


def test_silence_is_shown_whether_it_is_a_nodes_or_the_views_own(live, page):
    card, cover = page.locator(".hrc.state"), page.locator(".hrc.lost")
    with frozen(live.process("nodes.safety")):
        expect(card).to_contain_text("The safety node is silent")
        code, told = status(live.namespace, "--timeout", 2)
        assert (code, told["state"]) == (1, "unknown")
        assert "safety" in told["silent"]
    expect(card).to_contain_text("Latched stop")
    with frozen(live.process("nodes.sim")):
        expect(page.locator(".hrc .stale")).to_contain_text("scan")
    expect(card).to_contain_text("Check that nobody is in the cell")
    with frozen(live.process("nodes.view")):
        expect(cover).to_be_visible()
        page.get_by_role("button", name="Reset").click()
    expect(page.get_by_text("Reset: ")).to_contain_text("not sent")
    expect(cover).to_be_hidden()
    assert live.fresh("safety/state").state == "latched"
