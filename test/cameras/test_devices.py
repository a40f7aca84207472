"""The drivers: a RealSense's real library on recordings, and USB on a stand-in for OpenCV's."""

import signal
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import psutil
import pytest

from camera_rig import FOCAL, SQUARE, cell_file, needs_realsense, record
from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.load import load_cell
from hrc_cell.drivers.cameras import feed as feed_module
from hrc_cell.drivers.cameras import reader, realsense, usb
from hrc_cell.drivers.cameras.base import refuse_recording
from hrc_cell.drivers.cameras.feed import CameraFeed
from hrc_cell.errors import HrcError, InputError

SAMPLE = Path(__file__).parents[3] / "shared/data/realsense/single_depth_color_640x480.bag"


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # The library keeps statistics there.


def until(feed, condition):
    deadline = time.monotonic() + 90
    while not condition(picture := feed.poll(0.05)):
        assert time.monotonic() < deadline, feed.fault
    return picture


def played(path, **more):
    return closing(CameraFeed(Camera(pose={}, source="realsense", recording=path, **more)))


@needs_realsense
@pytest.mark.parametrize("unit", [0.001, 0.0001])
def test_depth_comes_aligned_and_in_metres(tmp_path, unit):
    with played(record(tmp_path / "made.db3", unit), depth=True) as feed:
        picture = until(feed, bool)
        assert psutil.Process(feed._helper.process.pid).net_connections("inet") == []
    assert (picture.rgb[SQUARE] == (255, 0, 0)).all()
    assert picture.depth[SQUARE] == pytest.approx(0.4)
    assert picture.depth[70, 20:] == pytest.approx(0.8)
    assert np.isnan(picture.depth[:9]).all()
    assert picture.intrinsics.matrix[0].tolist() == [FOCAL, 0, 63.5]


@needs_realsense
@pytest.mark.skipif(not SAMPLE.exists(), reason="needs the sample recording")
def test_a_real_d435s_recording_plays_in_a_loop():
    with played(SAMPLE, depth=True) as feed:
        first, second = until(feed, bool), until(feed, bool)
    assert "D435" in feed.name
    assert second.stamp > first.stamp
    assert np.nanmedian(second.depth) == pytest.approx(1.536, abs=0.01)
    assert second.intrinsics.matrix[0, 0] == pytest.approx(613.2, abs=0.1)


@needs_realsense
def test_a_damaged_recording_is_named(tmp_path):
    (path := tmp_path / "cut.bag").write_bytes(b"#ROSBAG V2.0\nxx")
    with played(path) as feed:
        until(feed, lambda _: "cut.bag" in feed.fault)


def test_a_realsense_is_chosen_by_its_serial_number():
    assert (realsense.choose(["1"], ""), realsense.choose(["1", "2"], "2")) == ("1", "2")
    for serials, wanted, words in (
        ([], "", "plugged"),
        (["1", "2"], "", "several"),
        (["1"], "2", "'1'"),
    ):
        with pytest.raises(HrcError, match=words):
            realsense.choose(serials, wanted)


def test_a_frame_is_stamped_with_when_it_was_taken(monkeypatch):
    monkeypatch.setattr(realsense, "time", SimpleNamespace(time=lambda: 1e3, monotonic=lambda: 50))
    assert realsense.taken_at(999.7, of_exposure=True) == pytest.approx(49.7)
    assert realsense.taken_at(999.7, of_exposure=False) == pytest.approx(49.6)
    assert realsense.taken_at(12.0, of_exposure=True) == pytest.approx(49.9)


def test_a_stalled_stream_gives_no_picture():
    def frames(*stamps):
        colour, depth = (
            SimpleNamespace(get_timestamp=lambda ms=ms: ms, get_frame_timestamp_domain=str)
            for ms in stamps
        )
        return SimpleNamespace(get_color_frame=lambda: colour, get_depth_frame=lambda: depth)

    source = object.__new__(realsense.RealSense)
    source._camera, source._last = Camera(pose={}, depth=True), [-1.0, -1.0]
    source._rs = SimpleNamespace(timestamp_domain=SimpleNamespace(global_time=""))
    given = [(100, 110), (133, 110), (166, 176), (500, 209)]
    assert [source._taken(frames(*ms)) is not None for ms in given] == [True, False, True, False]


def test_a_real_arm_takes_no_recording(tmp_path):
    path = str(cell_file(tmp_path, source="realsense", recording="old.bag"))
    with pytest.raises(InputError, match="no recorded pictures"):
        refuse_recording(load_cell(path, driver="rtde", robot_ip="127.0.0.1"))


class Webcam:
    """It has four buffers, which fill while nobody reads, and a clock of its own."""

    def __init__(self, stamps):
        self.now, self.waiting, self.state, self.stamps = 100.0, [], "on", stamps
        self.taken = 0.0

    def sleep(self, seconds):
        self.waiting = [self.now + n / 30 for n in range(1, 5) if n / 30 < seconds]
        self.now += seconds

    def grab(self):
        self.now += 0.0 if self.waiting else 1 / 30
        self.taken = self.waiting.pop(0) if self.waiting else self.now - 0.02
        return self.state != "gone"

    def retrieve(self):
        image = np.zeros((64, 80, 3), np.uint8)
        image[..., 0] = 1 if self.state == "frozen" else round(self.taken * 30) % 200
        return True, image

    def get(self, _):
        return self.taken * 1e3 if self.stamps else 0.0

    def isOpened(self):
        return self.state != "gone"

    def set(self, *_):
        pass

    def release(self):
        pass


@pytest.mark.parametrize("stamps", [True, False])
def test_a_usb_camera_is_fresh_and_comes_back(tmp_path, monkeypatch, stamps):
    webcam, device = Webcam(stamps), tmp_path / "video0"
    clock = SimpleNamespace(monotonic=lambda: webcam.now, sleep=webcam.sleep)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: webcam)
    for module in (usb, reader):
        monkeypatch.setattr(module, "time", clock)
    camera = Camera(pose={}, source="usb", device=str(device), width=80, height=64, rate=1)
    news = reader.news_of(camera)
    assert "Plug the camera in" in next(news)
    device.touch()
    for state, words in (("gone", "no frames"), ("frozen", "repeats one image")):
        webcam.state = "on"
        for _ in range(2):
            _, picture = next(news)
            assert webcam.now - 0.25 < picture.stamp <= webcam.taken
            assert picture.rgb[0, 0].tolist() == [0, 0, round(webcam.taken * 30) % 200]
        webcam.state = state
        assert words in next(one for one in news if isinstance(one, str))
    assert "gives 80 x 64" in next(reader.news_of(camera.model_copy(update={"width": 640})))


def test_a_process_that_hangs_is_reported_and_replaced(tmp_path, monkeypatch):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 30, (80, 64))
    video.write(np.full((64, 80, 3), (200, 0, 0), np.uint8))
    video.release()
    with closing(CameraFeed(Camera(pose={}, source="usb", recording=tmp_path / "a.avi"))) as feed:
        until(feed, bool)
        monkeypatch.setattr(feed_module, "_HUNG", 2.0)
        assert until(feed, bool).rgb[0, 0] == pytest.approx((0, 0, 200), abs=5)
        (hung := feed._helper.process).send_signal(signal.SIGSTOP)
        until(feed, lambda _: "frozen" in feed.fault)
        until(feed, lambda picture: picture and feed._helper.process is not hung)
        assert (feed.fault, hung.poll()) == ("", -signal.SIGKILL)
