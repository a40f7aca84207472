"""The launched show, as rviz would hear it and as Chromium shows it."""

import io
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED, RELIABLE
from hrc_cell.recording.motion import save_motion
from live import HRC, PATIENCE
from sketches import toy

pytestmark = pytest.mark.live

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FAKE_RVIZ = '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.new" && mv "$0.new" "$0.arguments"\n'
FEW_FRAMES = """
window.requestAnimationFrame = (then) => setTimeout(() => then(performance.now()), 200);
window.cancelAnimationFrame = clearTimeout;
"""
expect.set_options(timeout=1000 * PATIENCE)


@contextmanager
def showing(folder, *words):
    save_motion(folder / "motion.npz", toy(0.1))
    (folder / "rviz2").write_text(FAKE_RVIZ)
    (folder / "rviz2").chmod(0o755)
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "ROS_HOME": str(folder)}
    with (folder / "nodes.log").open("wb") as log:
        command = [*HRC, "launch", "show", f"motion:={folder}", "rviz:=true", *words]
        launcher = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        try:
            yield
        finally:
            launcher.send_signal(signal.SIGINT)
            assert launcher.wait() == 0
    assert "Traceback" not in (folder / "nodes.log").read_text()


def test_the_page_steers_what_both_views_show(tmp_path):
    namespace = f"/show_{os.getpid()}"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = f"namespace:={namespace}", f"view_port:={port}"
    with showing(tmp_path, *words), CellClient(namespace) as client:
        client.wait((tmp_path / "rviz2.arguments").exists, "rviz", PATIENCE)
        _, path, *rest = (tmp_path / "rviz2.arguments").read_text().splitlines()
        assert f"__ns:={namespace}" in rest
        manager = yaml.safe_load(Path(path).read_text())["Visualization Manager"]
        topic, fixed = manager["Displays"][1]["Topic"]["Value"], manager["Global Options"]
        captions = []
        client.watch(
            MarkerArray, topic, RELIABLE, lambda one: captions.extend(m.text for m in one.markers)
        )
        client.watch(TFMessage, "/tf_static", LATCHED)

        def markers_reach(text):
            captions.clear()
            client.wait(lambda: any(text in caption for caption in list(captions)), text, PATIENCE)

        markers_reach("t = 2.0")
        client.wait(lambda: "/tf_static" in client.latest, "a frame", PATIENCE)
        frames = {one.header.frame_id for one in client.latest["/tf_static"].transforms}
        assert (
            frames
            == {m.header.frame_id for m in client.latest[topic].markers}
            == {fixed["Fixed Frame"]}
        )
        spoken = client.node.get_publisher_names_and_types_by_node("show", namespace)
        assert set(dict(spoken)) <= {
            f"{namespace}/{topic}",
            "/rosout",
            "/parameter_events",
            "/tf_static",
        }
        if CHROMIUM is None:
            pytest.skip("Chromium is not on PATH")
        with sync_playwright() as playwright:
            options = ["--enable-unsafe-swiftshader", "--disable-quic", "--disable-gpu-compositing"]
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=options)
            page = browser.new_page(viewport={"width": 900, "height": 500})
            page.set_default_timeout(1000 * PATIENCE)
            page.add_init_script(FEW_FRAMES)
            page.goto(f"http://127.0.0.1:{port}/?fixedDpr=0.5")
            page.add_style_tag(content=".mantine-Notification-root { display: none }")
            steer(page, client, markers_reach)
            browser.close()


def steer(page, client, markers_reach):
    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    def blue_pixels():
        red, _, blue = np.array(Image.open(io.BytesIO(page.screenshot())))[:, :520, :3].T * 1.0
        return (blue > red + 70).sum()

    caption, time = page.locator(".hrc.caption"), page.locator(".mantine-NumberInput-input")
    button("Pause").click()
    expect(button("Play")).to_be_visible()
    time.fill("0.7")
    expect(caption).to_contain_text("t = 0.7 s<i id=own>text</i>")
    assert page.locator("#own").count() == 0
    button("Forward").click()
    expect(time).to_have_value("0.8")
    markers_reach("t = 0.8")
    markers_reach("t = 0.8")  # Again while it is paused, or they would expire.
    client.wait(lambda: blue_pixels() > 500, "the arm's picture", PATIENCE)
    button("Play").click()
    markers_reach("t = 0.0")
