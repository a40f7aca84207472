import json
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from PIL import Image

from hrc_cell.recording.bag import read_bag
from live import HRC, hrc

pytestmark = pytest.mark.live

WIRES = Path(__file__).parents[3] / "shared" / "data" / "wires"
needs_photos = pytest.mark.skipif(not WIRES.is_dir(), reason="the real photos are not here")


def test_the_arm_photographs_a_wire_plays_it_and_stops_for_a_person(tmp_path):
    done = hrc("demo", "--json", "--seed", 3, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["completed"], result["touches"], result["safety_stops"]) == (True, 0, 1)
    assert result["min_clearance_mm"] == pytest.approx(result["planned_clearance_mm"], abs=0.7)
    assert Image.open(result["picture"]).size == (1300, 800)
    state, speeds = "", []
    for topic, _, message in read_bag(Path(result["bag"]), ["safety/state", "sim/truth"]):
        state = message.state if topic == "safety/state" else state
        if topic == "sim/truth" and any(person.x < 3 for person in message.people):
            assert state == "monitored_stop"
            speeds.append(message.ring_speed)
    assert 0 <= max(speeds) < 1e-3


@needs_photos
def test_a_real_photo_is_played_and_judged_against_its_published_mask(tmp_path):
    photo, mask = (WIRES / "playable" / name for name in ("img36.jpg", "img36_labels.png"))
    done = hrc(
        "demo", "--json", "--photo", photo, "--truth", mask, "--mm-per-px", 0.5, cwd=tmp_path
    )
    result = json.loads(done.stdout)
    assert (result["completed"], result["touches"], result["judged_against"]) == (True, 0, "mask")


@needs_photos
@pytest.mark.parametrize(
    ("photo", "robot", "words"),
    [
        ("crossing/img0.jpg", "ur10e", "pixel"),
        ("playable/img36.jpg", "iiwa14", "does that fit its travel"),
    ],
)
def test_what_cannot_be_played_is_refused_before_a_cell_starts(tmp_path, photo, robot, words):
    done = hrc("demo", "--photo", WIRES / photo, "--robot", robot, cwd=tmp_path)
    assert done.returncode == 3
    assert words in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        ("--photo", "missing.jpg"),
        ("--truth", "mask.png"),
        ("--ring-inner-mm", 4),
        ("--robot", "nope"),
        ("--seed", "x"),
        ("--fast",),
        ("wire.jpg",),
    ],
)
def test_bad_input_is_exit_2(tmp_path, arguments):
    done = hrc("demo", "--json", *arguments, cwd=tmp_path)
    assert done.returncode == json.loads(done.stdout)["exit_status"] == 2


def test_a_bad_scale_is_named_by_its_option(tmp_path):
    done = hrc("demo", "--photo", "wire.jpg", "--mm-per-px", 0, cwd=tmp_path)
    assert done.returncode == 2
    assert "--mm-per-px is 0" in done.stderr


def test_ctrl_c_ends_it_with_no_traceback_and_no_orphan(tmp_path):
    with subprocess.Popen([*HRC, "demo"], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as demo:
        assert any("moving the camera" in line for line in demo.stderr)
        members = psutil.Process(demo.pid).children(recursive=True)
        demo.send_signal(signal.SIGINT)
        said = demo.stderr.read()
    assert demo.returncode == 130
    assert "Traceback" not in said + next(tmp_path.glob("runs/*/nodes.log")).read_text()
    assert not any(member.is_running() for member in members)


def test_the_stop_test_measures_a_stop_within_what_the_distances_allow():
    done = hrc("safety", "stop-test", "--json")
    result = json.loads(done.stdout)
    speed = result["joint_speed_rad_s"]
    assert speed == pytest.approx(2.094, rel=0.02)
    # Braking at 95 % of 4 rad/s^2, behind 38 ms of delay and lag.
    assert result["stop_angle_rad"] == pytest.approx(speed**2 / 7.6 + 0.038 * speed, rel=0.05)
    assert result["stop_distance_mm"] == pytest.approx(700 * result["stop_angle_rad"], rel=0.1)
