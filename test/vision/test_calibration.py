from pathlib import Path

import numpy as np
import pytest

from hrc_cell.cell.camera_plane import PlaneMap
from hrc_cell.cell.load import load_cell
from hrc_cell.robot.frames import inverse, transform
from hrc_cell.settings import load_settings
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

    result = simulated(10, fixed=fixed)
    assert result["error_mm"] < 1
    assert result["error_deg"] < 0.15
    assert (result["collisions"], result["doubts"]) == (0, [])
