"""The tutorial's package is made from the page itself, and used as the page says."""

import os
import shlex
import signal
import subprocess
import sys

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import String
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from hrc_cell.cell.load import load_cell
from hrc_cell.client import Pose, connect
from hrc_cell.errors import CancelledError, NoAnswerError, NoPathError, StoppedError
from hrc_cell.msg import SimTruth
from hrc_cell.nodes.runtime import LOG
from live import PATIENCE, hrc, launched, patient
from pages import blocks, write_files

PAGE, LAB = "tutorial.md", "my_task/config/lab.yaml"
COMMANDS = [shlex.split(line) for block in blocks(PAGE, "sh") for line in block.splitlines()]
pytestmark = pytest.mark.timeout(900)


def command(*start):
    return next(words for words in COMMANDS if words[: len(start)] == list(start))


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr


def python(folder, *arguments):
    path = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))
    variables = os.environ | {"PYTHONPATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return {"args": [sys.executable, *arguments], "cwd": folder, "env": variables, "text": True}


def run(folder, *arguments):
    return subprocess.run(**python(folder, *arguments), capture_output=True, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    for program in ("mkdir", "touch"):
        subprocess.run(command(program), cwd=folder, check=True)
    succeeds(hrc(*command("hrc", "cell", "new")[1:], cwd=folder))
    text = (folder / LAB).read_text()
    for change in blocks(PAGE, "diff"):
        lines = change.splitlines(keepends=True)
        old = "\n" + "".join(line[1:] for line in lines if line[0] != "+")
        assert text.count(old) == 1, old
        text = text.replace(old, "\n" + "".join(line[1:] for line in lines if line[0] != "-"))
    (folder / LAB).write_text(text)
    write_files(PAGE, folder)
    here = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    succeeds(run(folder, "-m", "pip", "install", *here, "--target", "site", "./my_task"))
    return folder


@pytest.fixture(scope="module")
def session(folder):
    data = patient(yaml.safe_load((folder / LAB).read_text()))
    (file := folder / "live.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
    with launched(folder, None, f"cell:={file}") as live:
        live.client.reset_simulation(300)
        with connect(live.client.node.get_namespace(), PATIENCE) as cell:
            yield live, cell


@pytest.fixture
def running(session):
    live, cell = session
    live.client.reset_simulation(PATIENCE)
    cell.wait_for_reset(PATIENCE)
    return live, cell, cell.arm()


def test_the_cell_passes_its_check_and_the_task_is_short(folder):
    succeeds(hrc(*command("hrc", "cell", "check")[1:], cwd=folder))
    assert len((folder / "my_task/my_task/carry.py").read_text().splitlines()) < 60
    assert (folder / "site/share/my_task/package.xml").exists()


def test_the_task_runs_offline_on_three_robots(folder):
    succeeds(done := run(folder, "-m", *command("pytest")))
    assert "4 passed" in done.stdout


def test_the_task_runs_live_and_rests_in_a_pose_taught_since_the_launch(folder, running):
    live, _, arm = running
    arm.move_linear(arm.pose().shifted(y=0.05))
    namespace = live.client.node.get_namespace()
    succeeds(hrc(*command("hrc", "teach")[1:], "--namespace", namespace, cwd=folder))
    (park,) = load_cell(str(folder / "live.yaml")).settings.poses
    assert arm.taught_pose("park").xyz == pytest.approx(arm.pose().xyz, abs=1e-3)
    task = (
        "import functools, my_task.carry as task\n"
        f"task.connect = functools.partial(task.connect, {namespace!r}, {PATIENCE})\n"
        "task.main()"
    )
    places = []
    live.client.watch(SimTruth, "sim/truth", LOG, lambda truth: places.append(truth.ring.position))
    succeeds(run(folder, "-c", task, "1", "park"))
    way = np.array([(p.x, p.y, p.z) for p in list(places)])
    for y in (-0.25, 0.25):
        assert np.linalg.norm(way - (0.5, y, 0.766), axis=1).min() < 0.005
    assert arm.joints() == pytest.approx(park.joints, abs=2e-3)
    assert live.fresh("sim/truth").collisions == 0


def test_a_live_move_is_cancelled_refused_and_stopped(running):
    live, cell, arm = running
    far = arm.pose().shifted(y=-0.3)
    job = cell.start(arm.move_linear, far, 0.015)
    live.moves()
    job.cancel()
    with pytest.raises(CancelledError):
        job.result()
    assert arm.status().state == "idle"
    with pytest.raises(NoPathError):
        arm.move(Pose((5, 0, 1)))
    live.stands()
    job = cell.start(arm.move_linear, far, 0.015)
    live.moves()
    live.client.trigger("safety/stop", PATIENCE)
    with pytest.raises(StoppedError, match="hrc safety reset"):
        job.result(PATIENCE)
    with pytest.raises(StoppedError):
        arm.move("home")


@pytest.mark.parametrize(("mishap", "cause"), [("covered", "blind"), ("pulled", "stale")])
def test_a_live_scanner_can_be_covered_or_pulled(running, mishap, cause):
    live, _, _ = running
    mishaps = live.client.node.create_publisher(String, "sim/mishap", 1)
    live.until(mishaps.get_subscription_count)
    mishaps.publish(String(data=f"scanner_rear/{mishap}"))
    try:
        live.state_is("latched", f"scanner_rear is {cause}")
    finally:
        mishaps.publish(String(data="mend"))
    live.state_is("latched", "call safety/reset")


def test_diagnostics_give_the_servos_rate_delay_and_load(running):
    live, reports = running[0], []
    name = f"{live.client.node.get_namespace()}/controller: servo"
    keys = ("rate_hz", "latest_command_ms", "servo_cpu_percent", "controller_cpu_percent")

    def keep(message):
        ours = (status for status in message.status if status.name == name)
        reports.extend({one.key: one.value for one in status.values} for status in ours)

    live.client.watch(DiagnosticArray, "/diagnostics", LOG, keep)
    live.until(lambda: reports and all(float(reports[-1][key]) > 0 for key in keys))


def test_a_silent_safety_node_is_not_reported_as_a_clear_cell(running):
    live, cell, _ = running
    (safety := live.process("nodes.safety")).suspend()
    try:
        cell.wait_until(lambda: cell.safety().reason == "the safety node is silent", PATIENCE)
        assert (cell.safety().state, cell.safety().speed_scale) == ("latched", 0)
    finally:
        safety.resume()
    cell.wait_until(lambda: "call safety/reset" in cell.safety().reason, PATIENCE)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_or_sigterm_stops_a_live_arm(folder, running, ending):
    live, _, arm = running
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from hrc_cell.client import connect\n"
        f"arm = connect({live.client.node.get_namespace()!r}, {PATIENCE}).arm()\n"
        "arm.move_linear(arm.pose().shifted(y=0.3), 0.015)"
    )
    live.stands()
    with subprocess.Popen(**python(folder, "-c", script), stderr=subprocess.PIPE) as client:
        try:
            live.moves()
        finally:
            client.send_signal(ending)
        said = client.communicate()[1].strip()
    if ending == signal.SIGINT:
        assert said.endswith("KeyboardInterrupt")
    else:
        assert (client.returncode, "Traceback" in said) == (143, False)
    live.until(lambda: arm.status().reason == "cancelled")
    live.stands()


def test_detections_come_from_their_topic(running):
    live, cell, _ = running
    with pytest.raises(NoAnswerError, match="vision/detections"):
        cell.detect(timeout=0.1)
    found = Detection3D(results=[ObjectHypothesisWithPose()])
    found.results[0].hypothesis.class_id, found.bbox.center.position.x = "block", 0.1
    message = Detection3DArray(detections=[found])
    message.header.frame_id = "infeed"
    publisher = live.client.node.create_publisher(Detection3DArray, "vision/detections", 1)
    job = cell.start(cell.detect, "block", timeout=PATIENCE)
    live.until(lambda: publisher.publish(message) or job.done)
    assert job.result()[0].pose.xyz == pytest.approx([0.6, -0.25, 0.75])
