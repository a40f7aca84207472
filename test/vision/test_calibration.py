from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from hrc_cell.cell.camera_plane import PlaneMap
from hrc_cell.cell.load import load_cell
from hrc_cell.robot.frames import inverse, transform
from hrc_cell.settings import load_settings
from hrc_cell.vision.calibration.lens_files import read_camera_info
from hrc_cell.vision.calibration.plane import pixels_to_world
from hrc_cell.vision.calibration.poses import inverses, to_rows
from own_cells import hrc, own_cell  # noqa: F401

CAMERA, TARGET = transform((0.05, -0.02, 0.08), (0.1, 0.2, 1.4)), transform((0.6, 0.1, 0))
COMMAND = "calibrate hand-eye --hand h.csv --camera c.csv"


def hands(times, tilt):
    waves = np.sin(np.outer(times, [0.31, 0.47, 0.23, 0.83, 0.59, 0.37]) + np.arange(6))
    return np.array(
        [
            transform((0.6, 0, 0.5) + 0.1 * w[:3], (np.pi, 0, 0) + w[3:] * (tilt, tilt, 0.6))
            for w in waves
        ]
    )


def write(tilt=0.4, count=600, change=lambda poses: to_rows(poses)):  # noqa: PLW0108
    times, seen = np.arange(0, 30, 0.02), 2 + np.arange(count) / 23
    cameras = inverse(TARGET) @ hands(seen, tilt) @ CAMERA
    cameras[:, :3, 3] += np.random.default_rng(0).normal(0, 3e-4, (count, 3))
    cameras[25::50, :3, 3] += 0.05
    np.savetxt("h.csv", np.column_stack([times, to_rows(hands(times, tilt))]), delimiter=",")
    np.savetxt("c.csv", np.column_stack([seen + 500.123, change(cameras)]), delimiter=";")


def test_streams_with_unrelated_clocks_and_outliers(hrc):  # noqa: F811
    write()
    status, result, _ = hrc(f"{COMMAND} --json")
    assert status == 0
    assert result["translation_mm"] == pytest.approx(CAMERA[:3, 3] * 1e3, abs=0.3)
    assert result["clock_offset_s"] == pytest.approx(-500.123, abs=0.002)
    assert len(result["outliers"]) == 12
    assert result["rms_mm"] <= result["held_out_mm"] < 0.7
    assert 0 < result["rms_deg"] <= result["held_out_deg"] < 0.5


def solved(hrc, times, poses, seen, seen_from):  # noqa: F811
    cameras = inverse(TARGET) @ seen_from @ CAMERA
    cameras[:, :3, 3] += np.random.default_rng(0).normal(0, 2e-4, (len(seen), 3))
    np.savetxt("h.csv", np.column_stack([times, to_rows(poses)]), delimiter=",")
    np.savetxt("c.csv", np.column_stack([seen, to_rows(cameras)]), delimiter=",")
    return hrc(f"{COMMAND} --json")[1]


@pytest.mark.parametrize("period", [0.5, 1.0])
def test_slow_streams_are_paired_and_own_up_to_their_error(hrc, period):  # noqa: F811
    times = np.arange(0, 60, period)
    result = solved(hrc, times, hands(times, 0.4), times + 10.2, hands(times + 3.2, 0.4))
    error = np.linalg.norm(result["translation_mm"] - CAMERA[:3, 3] * 1e3)
    assert error < min(result["uncertainty_mm"], 6 * period**2)
    assert result["clock_offset_s"] == pytest.approx(-7, abs=0.01)


def test_lists_that_each_lack_a_pose_go_by_their_times(hrc):  # noqa: F811
    times, poses = 5.0 * np.arange(15), hands(np.arange(15) ** 2 * 7.0, 0.4)
    ours, theirs = np.arange(15) != 2, np.arange(15) != 11
    result = solved(hrc, times[ours], poses[ours], times[theirs] + 0.3, poses[theirs])
    assert result["translation_mm"] == pytest.approx(CAMERA[:3, 3] * 1e3, abs=1)
    assert (result["poses"], result["outliers"]) == (13, [])


def test_an_arm_that_stands_for_each_view_shows_no_clock_offset(hrc):  # noqa: F811
    times, seen = np.arange(0, 48, 0.05), 4.0 * np.arange(12) + 1
    poses = hands(np.interp(times, 2 * np.arange(24), np.repeat(np.arange(12) * 3.0, 2)), 0.4)
    result = solved(hrc, times, poses, seen, poses[20::80])
    assert result["translation_mm"] == pytest.approx(CAMERA[:3, 3] * 1e3, abs=1)
    assert result["clock_offset_s"] is None
    seen[1:] += 1.7e9
    assert "rows that have no time" in solved(hrc, times, poses, seen, poses[20::80])["error"]


def test_photos_of_the_printed_board_give_the_lens_however_a_phone_was_held(hrc):  # noqa: F811
    assert hrc("calibrate board board.png")[0] == 0
    page, rng = np.array(Image.open("board.png").convert("L").reduce(8)), np.random.default_rng(0)
    lens = np.array([[600, 0, 335], [0, 600, 228], [0, 0, 1.0]])
    in_m = np.array([[1, 0, -page.shape[1] / 2], [0, 1, -page.shape[0] / 2], [0, 0, 1500]])
    Path("photos").mkdir()
    for number, (x, y) in enumerate([(-1, -1), (1, -1), (1, 1), (-1, 1)] * 2 + [(0, 0)]):
        pose = transform((0.09 * x, 0.06 * y, 0.42), rng.uniform(-0.5, 0.5, 3))
        photo = cv2.warpPerspective(page, lens @ pose[:3, [0, 1, 3]] @ in_m, (640, 480))
        (exif := Image.Exif())[274] = (1, 3, 6, 8)[number % 4]
        Image.fromarray(photo).save(f"photos/IMG_{number}.JPG", exif=exif, quality=95)
    status, result, said = hrc("calibrate intrinsics photos --output lens.yaml --json")
    assert (status, result.get("photos")) == (0, 9), said
    assert read_camera_info(Path("lens.yaml")).matrix == pytest.approx(lens, abs=3)
    Path("photos/IMG_9.HEIC").write_bytes(b"ftypheic")
    assert "Save the photo as JPEG" in hrc("calibrate intrinsics photos")[2]


@pytest.mark.parametrize(
    ("flaw", "status", "words"),
    [
        ({"tilt": 0}, 3, "single rotation axis"),
        ({"count": 3}, 3, "too few"),
        ({"change": lambda p: to_rows(inverses(p))}, 3, "inverted"),
        ({"change": lambda p: to_rows(p)[:, [0, 1, 2, 6, 3, 4, 5]]}, 3, "w first"),
        ({"change": lambda p: to_rows(p) * [1e3, 1e3, 1e3, 1, 1, 1, 1]}, 2, "metres"),
    ],
)
def test_the_usual_mistakes_are_named(hrc, flaw, status, words):  # noqa: F811
    write(**flaw)
    code, _, said = hrc(COMMAND)
    assert (code, words in said) == (status, True), said


@pytest.mark.parametrize("count", [4, 6])
def test_a_plane_is_stored(hrc, tmp_path, count):  # noqa: F811
    path = own_cell(tmp_path, ("fixtures:\n", "camera: {pose: {xyz: [0.5, 0, 2]}}\nfixtures:\n"))
    pixels = np.array(
        [(50, 50), (600, 40), (590, 430), (40, 440), (300, 150), (200, 330), (400, 300)]
    )
    rays = (
        np.column_stack([(pixels - (320, 240)) / 500, np.ones(7)])
        @ transform(rpy=(2.9, 0.1, 0.3))[:3, :3].T
    )
    points = (0.5, 0, 2) - rays / rays[:, 2:]
    np.savetxt("p.csv", np.column_stack([pixels, points])[:count], delimiter=",")
    status, result, _ = hrc("calibrate plane lab.yaml --csv p.csv --json")
    assert (status, result["held_out_mm"] is None) == (0, count == 4)
    plane = load_settings(load_cell(str(path)).settings.vision.plane, PlaneMap, "plane")
    assert pixels_to_world(plane, pixels, (640, 480)) == pytest.approx(points, abs=1e-5)


@pytest.mark.parametrize("fixed", [False, True])
def test_the_routine_finds_the_true_camera(monkeypatch, fixed):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from _vision_calibration import simulated

    result = simulated(8, fixed=fixed)
    assert result["error_mm"] < 1
    assert result["error_deg"] < 0.15
    assert (result["collisions"], result["doubts"]) == (0, [])
