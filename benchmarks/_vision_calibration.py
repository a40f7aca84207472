"""Hand-eye calibration: on two public recordings, and against the truth in simulation."""

import math
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from hrc_cell.cell.boards import DEFAULT_BOARD, Board
from hrc_cell.cell.load import cell_path, load_cell
from hrc_cell.cli.calibrate_camera_report import hand_eye_document, photos_document
from hrc_cell.client import simulate
from hrc_cell.commissioning.calibration import Probe, plain
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.scripting.board_tour import BoardTour
from hrc_cell.vision.calibration.albums import POSES, Recorder, read_album, read_notes
from hrc_cell.vision.calibration.from_photos import from_album
from hrc_cell.vision.calibration.hand_eye import from_streams
from hrc_cell.vision.calibration.pose_files import read_stream
from hrc_cell.vision.calibration.poses import angles, inverses
from hrc_cell.vision.optics import from_lens

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "handeye"
FIGURES = ("translation_mm", "rms_mm", "held_out_mm", "held_out_deg", "uncertainty_mm", "poses")


def measure(views: int = 20) -> dict[str, Any]:
    """`views` is the length of each simulated routine."""
    result = {"flange": simulated(views, fixed=False), "fixed": simulated(views, fixed=True)}
    if not DATA.exists():
        return result | {"skipped": "the recordings are not in ../shared/data/handeye"}
    return result | {"eth": eth(), "dot_grid": dot_grid()}


def eth() -> dict[str, Any]:
    """Park's method takes every 40th of the same pairs, and is judged on all of them."""
    found = from_streams(*map(read_stream, sorted((DATA / "ethz/robot_arm").glob("*.csv"))))
    hands, boards, park = found.pairs.hands, inverses(found.pairs.cameras), np.eye(4)
    parts = [part for p in (hands, boards) for part in (p[::40, :3, :3], p[::40, :3, 3])]
    park[:3, :3], park[:3, 3:] = cv2.calibrateHandEye(*parts, method=cv2.CALIB_HAND_EYE_PARK)
    scatter = math.sqrt((hands @ park @ boards)[:, :3, 3].var(axis=0).sum())
    ours = hand_eye_document(found, 0.003)
    return {key: ours[key] for key in (*FIGURES, "clock_offset_s")} | {
        "park": {"translation_mm": (park[:3, 3] * 1e3).tolist(), "rms_mm": scatter * 1e3}
    }


def dot_grid() -> dict[str, Any]:
    """With the spacing of its own configuration, and intrinsics from its photos."""
    folder = DATA / "ros_industrial_10x10"
    album = read_album(folder / "images", Board.named("dots:10x10:25.4"))
    fit = from_album(album, album.hands(folder / "poses"), None, fixed=False)
    ours = photos_document(fit, album, 0.003)
    return {key: ours[key] for key in FIGURES} | {"spacing_mm": 25.4 * ours["board_scale"]}


def scene(folder: Path, *, fixed: bool) -> tuple[Path, Array]:
    """A cell file whose camera is 31 mm and 4 degrees from the true one, which is returned too."""
    data, plan = yaml.safe_load(cell_path("open_floor").read_text()), load_cell("open_floor")
    flange = Probe(plan, "").flanges(np.array([plan.robot.home]))[0]
    ahead = transform((0.01, 0, 0.4), (0.05, -0.05, 0))
    if fixed:
        board = transform((0, 0, 0.14), (math.pi, 0, 0))
        true = flange @ board @ inverse(ahead)
    else:
        true = transform((0.08, 0, 0.04), (0, 0, math.pi / 2))
        board = flange @ true @ ahead
    camera = {"pose": plain(true @ transform((0.02, -0.015, 0.018), (0.04, -0.03, 0.05)))}
    (data if fixed else data["arms"][0]["tools"][0])["camera"] = camera
    data["arms"][0]["cartesian"] = False
    data["sim"]["camera"] = {"pose": plain(true)}
    data["sim"]["board"] = {"pose": plain(board), "arm": "arm" if fixed else ""}
    (path := folder / "cell.yaml").write_text(yaml.safe_dump(data))
    return path, true


def simulated(views: int, *, fixed: bool) -> dict[str, Any]:
    """The routine in lock step, with exact intrinsics."""
    board = Board.named(DEFAULT_BOARD)
    with tempfile.TemporaryDirectory() as name:
        path, true = scene(folder := Path(name), fixed=fixed)
        with simulate(path) as cell:
            tour = BoardTour(cell, load_cell(str(path)), board, views=views, speed=0.25)
            tour.run(Recorder(folder, board, fixed=fixed, simulated=True).add, lambda _: None)
            collisions = cell.truth().collisions
        album, lens = read_album(folder, board), from_lens(read_notes(folder).intrinsics)
        fit = from_album(album, album.hands(folder / POSES), lens, fixed=fixed)
    error, ours = inverse(true) @ fit.found.solution.camera, photos_document(fit, album, 0.003)
    return {key: ours[key] for key in (*FIGURES, "doubts")} | {
        "error_mm": float(np.linalg.norm(error[:3, 3]) * 1e3),
        "error_deg": math.degrees(angles(error)),
        "skipped_views": tour.skipped,
        "collisions": collisions,
    }
