"""Finds a board in a photo, and from that its pose."""

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.boards import Board
from hrc_cell.robot.frames import Array, transform
from hrc_cell.vision.calibration.poses import angles, inverses, step
from hrc_cell.vision.calibration.printing import charuco
from hrc_cell.vision.images import Intrinsics

_FEWEST_CORNERS, _SEARCHED_SIDE = 9, 1600
_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-3)


@dataclass(frozen=True, eq=False)
class View:
    """(N, 3) points of the board in m, and their (N, 2) pixels."""

    label: str
    points: Array
    pixels: Array

    def pose(self, lens: Intrinsics) -> Array:
        """`camera_T_board`."""
        _, turn, place = cv2.solvePnP(self.points, self.pixels, lens.matrix, lens.distortion)
        return step(np.concatenate([place.ravel(), turn.ravel()]))

    def miss(self, lens: Intrinsics, camera_T_board: Array | None = None) -> float:
        """Px RMS, with the board there, or else where it fits best."""
        pose = self.pose(lens) if camera_T_board is None else camera_T_board
        points, none = self.points @ pose[:3, :3].T + pose[:3, 3], np.zeros(3)
        pixels = cv2.projectPoints(points, none, none, lens.matrix, lens.distortion)[0]
        return math.sqrt(((pixels.reshape(-1, 2) - self.pixels) ** 2).sum(axis=1).mean())


def find_board(photo: NDArray[Any], board: Board, label: str = "") -> View | None:
    """Of a ChArUco board a part will do. The others may come out turned: see `turned_alike`."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if photo.ndim == 3 else photo
    if grey.dtype != np.uint8:
        grey = cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    shape = np.array([board.columns, board.rows]) - (board.kind != "dots")
    places = np.indices(shape[::-1])[::-1].reshape(2, -1).T
    shrink = math.ceil(max(grey.shape) / _SEARCHED_SIDE)
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    if board.kind == "charuco":
        found, ids = _charuco(small, board)
    else:
        found, ids = _grid(small, board.kind, (int(shape[0]), int(shape[1]))), slice(None)
    if found is None or np.linalg.svd(places[ids] - places[ids].mean(axis=0))[1][1] < 1.5:
        return None
    pixels, places = (found.reshape(-1, 2).astype(float) + 0.5) * shrink - 0.5, places[ids]
    if board.kind != "dots":
        pixels = _sharpened(grey, pixels, board)
    flat = (places - (shape - 1) / 2) * board.spacing_mm / 1e3
    if np.linalg.det(np.linalg.lstsq(flat - flat.mean(axis=0), pixels)[0]) < 0:
        flat[:, 0] *= -1  # It was counted as from behind.
    return View(label, np.column_stack([flat, np.zeros(len(flat))]), pixels)


def turned_alike(views: list[View], hands: Array, lens: Intrinsics, board: Board) -> list[View]:
    """Count a symmetric board from the same corner in each view.

    From one view to another it turns by the same angle as the hand, whatever the mounting.
    """
    if board.kind == "charuco" or not views:
        return views
    count = 4 if board.columns == board.rows else 2
    ways = np.array([transform(rpy=(0, 0, 2 * math.pi * n / count)) for n in range(count)])
    poses = np.array([view.pose(lens) for view in views])[:, None] @ ways
    apart, chosen = angles(inverses(hands)[:, None] @ hands), {0: 0}
    while len(chosen) < len(views):
        known = list(chosen)
        index = min(set(range(len(views))) - set(known), key=lambda n: apart[n, known].min())
        seen = angles(inverses(poses[known, list(chosen.values())]) @ poses[index][:, None])
        chosen[index] = int(np.abs(seen - apart[index, known]).sum(axis=1).argmin())
    return [replace(v, points=v.points @ ways[chosen[n], :3, :3]) for n, v in enumerate(views)]


def _charuco(grey: NDArray[Any], board: Board) -> tuple[Any, Any]:
    """With an even number of rows, OpenCV before 4.6 began with a white square."""
    for legacy in (False, True)[: 2 - board.rows % 2]:
        (marked := charuco(board)).setLegacyPattern(legacy)
        corners, ids, _, _ = cv2.aruco.CharucoDetector(marked).detectBoard(grey)
        if ids is not None and len(ids) >= _FEWEST_CORNERS:
            return corners, ids.ravel()
    return None, None


def _grid(grey: NDArray[Any], kind: str, shape: tuple[int, int]) -> Any:
    if kind == "chessboard":
        found, pixels = cv2.findChessboardCornersSB(grey, shape, flags=cv2.CALIB_CB_NORMALIZE_IMAGE)
        return pixels if found else None
    wanted = cv2.SimpleBlobDetector.Params()
    wanted.minArea, wanted.maxArea, wanted.minDistBetweenBlobs = 10, grey.size / 50, 4
    wanted.minThreshold, wanted.minConvexity = 20, 0.9
    blobs = cv2.SimpleBlobDetector.create(wanted)
    for way in (0, cv2.CALIB_CB_CLUSTERING):
        flags = cv2.CALIB_CB_SYMMETRIC_GRID | way
        found, pixels = cv2.findCirclesGrid(grey, shape, flags=flags, blobDetector=blobs)
        if found:
            return pixels
    return None


def _sharpened(grey: NDArray[Any], pixels: Array, board: Board) -> Array:
    """Each corner from a window that stays clear of the markers."""
    gaps = np.sort(np.linalg.norm(pixels[:, None] - pixels, axis=2), axis=1)[:, 1]
    half = max(2, round(float(np.median(gaps)) * (0.12 if board.kind == "charuco" else 0.3)))
    corners = pixels.astype(np.float32).reshape(-1, 1, 2)
    return cv2.cornerSubPix(grey, corners, (half, half), (-1, -1), _EXACT)[:, 0].astype(float)
