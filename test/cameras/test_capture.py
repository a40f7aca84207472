"""`hrc vision capture`, in the lock-step simulation."""

import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from camera_rig import cell_file
from hrc_cell.cell.arms import Arm
from hrc_cell.cli import vision_capture
from hrc_cell.cli.main import app
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.scripting.offline import OfflineLink
from hrc_cell.vision.viewpoints import viewpoints

POINT = (0.7, 0.0, 0.76)
SMALL = {"width": 160, "height": 120, "sim": {"parts": [{"kind": "block", "pose": {"xyz": POINT}}]}}


def capture(folder, *options, typed=None):
    arguments = ["vision", "capture", *map(str, [folder, *options])]
    return CliRunner().invoke(app, arguments, input=typed)


def test_views_look_at_the_point_mostly_from_above():
    views = np.array(viewpoints(POINT, 0.4, 30, 0.6))
    ways = POINT - views[:, :3, 3]
    distances = np.linalg.norm(ways, axis=1)
    assert ways / distances[:, None] == pytest.approx(views[:, :3, 2])
    assert np.linalg.det(views[:, :3, :3]) == pytest.approx(1)
    leans = np.arccos(-views[:, 2, 2])
    assert (leans[0], leans.max()) == pytest.approx((0, 0.6), abs=1e-6)
    assert 0.34 <= distances.min() < distances.max() <= 0.46
    assert len({(x > 0, y > 0) for x, y in ways[1:, :2]}) == 4


def test_the_arm_takes_photos_and_keeps_the_old_ones(tmp_path):
    (photos := tmp_path / "photos" / "labels").mkdir(parents=True)
    (photos / "photo_0007.txt").write_text("0 0.5 0.5 0.1 0.1")
    (old := photos.parent / "photo_0001.png").write_bytes(b"old")
    options = ["--at", *POINT, "--count", 3, "--speed", 0.25, "--json"]
    result = capture(old.parent, "--simulate", cell_file(tmp_path, **SMALL), *options)
    assert result.exit_code == 0, result.exception
    paths = json.loads(result.stdout)["photos"]
    assert [path[-8:] for path in paths] == ["0008.png", "0009.png", "0010.png"]
    assert old.read_bytes() == b"old"
    for path in paths:
        blue, _, red = cv2.imread(path)[60, 80].tolist()
        assert blue > 3 * red


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--at", 3, 0, 0.75], "reach"),
        (["--at", *POINT, "--distance", 0.12], "where parts may lie"),
    ],
)
def test_with_no_view_nothing_moves(tmp_path, options, words):
    cell = cell_file(tmp_path, **SMALL)
    error = capture(tmp_path / "photos", "--simulate", cell, "--count", 1, *options).exception
    assert isinstance(error, RefusedError)
    assert words in str(error)


def test_a_real_arm_waits_for_a_yes(tmp_path, monkeypatch):
    link = OfflineLink(str(cell_file(tmp_path, **SMALL)), "", 0)
    before = link.truth("arm").pose.xyz
    monkeypatch.setattr(vision_capture, "_link", lambda *_: link)
    monkeypatch.setattr(Arm, "simulated", False)
    result = capture(tmp_path / "photos", "--at", *POINT, "--count", 2, typed="n\n")
    assert result.exit_code == 1
    assert "Move the arm?" in result.output
    assert link.truth("arm").pose.xyz == pytest.approx(before, abs=1e-4)
    assert not list((tmp_path / "photos").iterdir())


def test_a_fixed_camera_takes_a_photo_for_each_enter(tmp_path):
    options = ["--simulate", cell_file(tmp_path, fixed=True, **SMALL), "--json"]
    result = capture(tmp_path / "photos", *options, typed="\n\nq\n")
    assert len(json.loads(result.stdout)["photos"]) == 2
    assert isinstance(capture(tmp_path, *options, "--tilt", "nan").exception, InputError)
