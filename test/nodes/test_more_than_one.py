"""Two cells on one host, and one cell on two."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from cell_hosts import moving
from clocks import settable_clock
from hrc_cell.nodes.runtime import LOG
from hrc_cell.recording.reader import Bag
from live import HRC, launched, until_it_holds
from network import OPEN, two_hosts

LEAN = """
version: 1
arms: [{base: {xyz: [0, 0, 0.5]}, cartesian: false, servo: {longest_gap: 0.1}}]
safety: {own_wiring: true, lease: 0.5}
"""
STATIC = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@pytest.fixture
def cell(tmp_path):
    (path := tmp_path / "cell.yaml").write_text(LEAN)
    return path


def test_two_cells_in_one_domain_and_one_folder_do_not_disturb_each_other(tmp_path, cell):
    frames, statuses, cells = set(), set(), []
    with ExitStack() as stack:
        for name in "ab":
            (folder := tmp_path / name).mkdir()
            words = f"cell:={cell}", f"prefix:={name}", f"record_to:={tmp_path / 'runs'}"
            cells.append(stack.enter_context(launched(folder, None, *words, "record:=true")))
        a, b = cells
        spaces = [live.client.node.get_namespace() for live in cells]

        def on_frames(message):
            frames.update((one.child_frame_id, one.header.frame_id) for one in message.transforms)

        a.client.watch(TFMessage, "/tf", LOG, on_frames)
        a.client.watch(TFMessage, "/tf_static", STATIC, on_frames)
        a.client.watch(
            DiagnosticArray, "/diagnostics", LOG, lambda m: statuses.add(m.status[0].name)
        )

        def reset():
            for live in cells:
                live.client.reset_simulation()

        def b_outlasts_a():
            if not (goal := moving(b)) or not moving(a):
                return False
            a.client.trigger("safety/stop")
            a.stands(5)
            return not goal.done() and b.fresh("sim/truth").ring_speed > 0.003

        until_it_holds(reset, b_outlasts_a)
        assert "safety/stop" not in b.log.read_text()

        parts = "safety: interlock", "controller: servo", "recorder: bags"
        a.until(lambda: statuses >= {f"{space}/{part}" for space in spaces for part in parts})
        a.until(
            lambda: (
                {"a/arm_tcp", "b/arm_tcp", "a/wrist_3_link", "b/wrist_3_link"}
                <= dict(frames).keys()
            )
        )
        for child, parent in list(frames):
            assert child[:2] in ("a/", "b/")
            assert parent[:2] == child[:2] or parent == "world"
        for live in cells:
            for process in psutil.Process(live.launcher.pid).children(recursive=True):
                assert "/dev/shm/fast" not in Path(f"/proc/{process.pid}/maps").read_text()
        assert "publishes the frame" not in a.log.read_text()
        twin = TFMessage(transforms=a.client.latest["/tf_static"].transforms)
        for transform in twin.transforms:
            transform.header.stamp.sec += 1
        a.client.node.create_publisher(TFMessage, "/tf_static", STATIC).publish(twin)
        a.until(lambda: any("its own prefix" in live.log.read_text() for live in cells))
    recorded = []
    for path in (tmp_path / "runs").glob("bag_*"):
        with Bag(path) as bag:
            recorded.append(bag.find("safety/state"))
    assert sorted(recorded) == sorted(f"{space}/safety/state" for space in spaces)


def test_one_cell_on_two_hosts_whose_clocks_differ_stops_when_the_cable_is_cut(tmp_path, cell):
    """A node that is started with no launch, and no variable, stays hidden on its host."""
    log, launch = tmp_path / "nodes.log", [*HRC, "launch", "cell", f"cell:={cell}"]
    alone = [sys.executable, "-m", "hrc_cell.nodes.recorder", "--ros-args", "-r", "__ns:=/hidden"]
    unset = {key: value for key, value in os.environ.items() if key not in OPEN}
    with two_hosts() as (robots, other), ExitStack() as stack:
        clock, jump = settable_clock(tmp_path)
        jump(-3600)
        output = stack.enter_context(log.open("wb"))
        for command, environment in (
            ([*robots, *launch, "here:=controller,sim"], OPEN),
            ([*other, *launch, "elsewhere:=controller,sim"], OPEN | clock),
            ([*other, *alone], {}),
        ):
            process = subprocess.Popen(
                command, stdout=output, stderr=output, cwd=tmp_path, env=unset | environment
            )
            stack.callback(process.wait)
            stack.callback(process.send_signal, signal.SIGINT)
        script = [*robots, sys.executable, Path(__file__).parents[1] / "cell_hosts.py", log]
        done = subprocess.run(script, capture_output=True, text=True, check=False, env=unset | OPEN)
    assert done.returncode == 0, done.stderr
    assert "anybody on the network can reset and move the arm" in log.read_text()
