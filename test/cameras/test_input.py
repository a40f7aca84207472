"""Checks on what any driver sends, with no ROS."""

import numpy as np
import pytest

from hrc_cell.cell.cameras import Camera, Lens
from hrc_cell.errors import InputError
from hrc_cell.vision.decoding import RawImage, RawInfo, depth_of, picture_of, rgb_of
from hrc_cell.vision.pairing import Pairing, streams_of

RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (64, 80, 3), np.uint8)
MM = RANDOM.integers(300, 900, (64, 80)).astype("<u2")
MM[:5] = 0
K = [100.0, 0, 39.5, 0, 100.0, 31.5, 0, 0, 1]
LENS = Lens(width=80, height=64, fx=90, fy=91, cx=40, cy=30, distortion=[0.1, 0, 0, 0])
TOPICS = {"colour": "/a/colour", "depth": "/a/depth", "info": "/a/info"}


def raw(pixels, encoding, topic="/a/colour", padding=0, stamp=10.0):
    rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=77)
    size, big = pixels.shape[1::-1], pixels.dtype.byteorder == ">"
    return RawImage(topic, stamp, "eye", *size, encoding, big, rows.shape[1], rows.tobytes())


COLOUR, DEPTH = raw(RGB, "rgb8"), raw(MM, "16UC1", "/a/depth")
INFO = RawInfo("/a/info", 10.0, "eye", 80, 64, K)


@pytest.mark.parametrize("padding", [0, 3])
def test_every_colour_encoding_gives_the_same_picture(padding):
    alpha, wide = np.full((64, 80, 1), 9, np.uint8), (RGB.astype(int) * 257).astype(">u2")
    for encoding, pixels in {
        "rgb8": RGB,
        "bgr8": RGB[..., ::-1],
        "rgba8": np.dstack([RGB, alpha]),
        "bgra8": np.dstack([RGB[..., ::-1], alpha]),
        "rgb16": wide,
    }.items():
        assert np.array_equal(rgb_of(raw(pixels, encoding, padding=padding)), RGB)
    assert np.array_equal(rgb_of(raw(RGB[..., 0], "mono8", padding=padding)), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("none", [0.0, np.nan, np.inf, -np.inf])
def test_millimetres_and_metres_give_the_same_depth(order, none):
    metres = np.where(MM > 0, MM / 1000, none).astype(order + "f4")
    whole = depth_of(raw(MM.astype(order + "u2"), "16UC1", padding=3))
    assert np.array_equal(whole, depth_of(raw(metres, "32FC1", padding=1)), equal_nan=True)
    assert np.isnan(whole[:5]).all()
    assert whole[5:] == pytest.approx(MM[5:] / 1000)


@pytest.mark.parametrize(
    ("which", "change", "words"),
    [
        (1, raw(MM.astype("<f4"), "32FC1", "/a/depth")._asdict(), "/a/depth puts the scene"),
        (1, raw(MM // 500, "16UC1", "/a/depth")._asdict(), "in millimetres"),
        (1, raw(MM[:32], "16UC1", "/a/depth")._asdict(), "/a/depth 80 x 32. Have the driver align"),
        (1, {"frame": "depth_eye"}, "'depth_eye'. Have the driver align"),
        (1, {"stamp": 10.033}, "0.033 s apart"),
        (1, {"encoding": "rgb8"}, "16UC1"),
        (0, {"encoding": "yuv422"}, "'yuv422'"),
        (0, {"data": COLOUR.data[:-1]}, "bytes"),
        (0, {"step": 0, "data": b""}, "bytes"),
        (0, {"stamp": 0.0}, "no stamp"),
        (2, {"width": 160}, "/a/info 160 x 64"),
        (2, {"frame": "other"}, "'other'"),
        (2, {"stamp": 9.0}, "1.000 s apart"),
        (2, {"k": [0.0] * 9}, "not calibrated"),
        (2, {"k": [0.0] * 9, "width": 0, "height": 0}, "not calibrated"),
        (2, {"k": [np.nan, *K[1:]]}, "fit no image"),
        (2, {"k": [*K[:2], 320.0, *K[3:]]}, "fit no image"),
        (2, {"d": [0.1, 0, 0, 0], "model": "equidistant"}, "'equidistant'"),
        (2, {"cropped": True}, "binning"),
    ],
)
def test_what_does_not_fit_is_refused(which, change, words):
    parts = [COLOUR, DEPTH, INFO]
    assert picture_of(*parts).intrinsics.matrix.ravel().tolist() == K
    parts[which] = parts[which]._replace(**change)
    with pytest.raises(InputError, match=words):
        picture_of(*parts)


def test_an_uncalibrated_camera_still_takes_photos():
    blank = INFO._replace(k=[0.0] * 9, width=0, height=0)
    lens = picture_of(COLOUR, None, blank, needs_intrinsics=False).intrinsics
    assert (lens.known, lens.width, lens.height) == (False, 80, 64)


def test_calibrated_intrinsics_replace_the_devices():
    camera = Camera(pose={}, width=80, height=64, intrinsics=LENS)
    assert list(streams_of(camera)) == ["colour"]
    pairing = Pairing(camera, {"colour": "/a/colour"}, 0.0, needs_intrinsics=True)
    assert pairing.add("colour", COLOUR, 0.1, 10.1)
    assert pairing.newest().intrinsics.matrix[1, 1] == 91
    pairing.add("colour", raw(RGB[:32], "rgb8", stamp=11.0), 1.1, 11.1)
    with pytest.raises(InputError, match="'intrinsics' 80 x 64"):
        pairing.newest()


def pairing():
    return Pairing(Camera(pose={}, depth=True), TOPICS, 0.0, needs_intrinsics=True)


def feed(pairs, stamps, now, ros_time=20.0):
    for (stream, message), stamp in zip(
        {"colour": COLOUR, "depth": DEPTH, "info": INFO}.items(), stamps, strict=True
    ):
        if stamp is not None:
            pairs.add(stream, message._replace(stamp=stamp), now, ros_time)


def test_pictures_go_on_when_the_stamps_jump_back():
    pairs = pairing()
    for now, stamp in enumerate([10.0, 10.2, 3.0, 3.2]):
        feed(pairs, [stamp] * 3, now)
        assert (pairs.newest().stamp, pairs.holdup(now)) == (stamp, "")


def test_parts_are_paired_by_stamp_in_any_order():
    feed(pairs := pairing(), (10.0, None, 10.0), 0.1)
    feed(pairs, (10.2, 9.8, 10.2), 0.3)
    assert pairs.newest() is None
    feed(pairs, (None, 10.004, None), 0.4)
    assert pairs.newest().stamp == 10.0
    feed(pairs, (None, 10.2, None), 0.5)
    assert (pairs.newest().stamp, pairs.holdup(0.6)) == (10.2, "")


@pytest.mark.parametrize(
    ("stamps", "words"),
    [
        (lambda t: (t, None, t), "nothing comes on /a/depth."),
        (lambda t: (t, t + 0.04, t), "/a/colour and /a/depth are 0.040 s apart"),
        (lambda t: (t, t, t - 100), "/a/colour and /a/info are"),
        (lambda _: (10.0, 10.0, 10.0), "repeats one stamp"),
    ],
)
def test_a_holdup_is_named_within_two_seconds(stamps, words):
    pairs = pairing()
    for now in np.arange(10) / 5:
        feed(pairs, stamps(10 + now), now)
    assert words in pairs.holdup(1.8)


def test_stamps_from_the_future_prove_nothing():
    feed(pairs := pairing(), (10.0, 10.0, 0.0), 0.1, ros_time=7.0)
    with pytest.raises(InputError, match=r"3\.00 s in the future"):
        pairs.newest()
