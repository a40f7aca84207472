"""Drives an arm round a calibration board with the client's planned moves, and takes photos."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from hrc_cell.cell.boards import Board
from hrc_cell.cell.load import Cell as Layout
from hrc_cell.errors import HrcError, InputError, NoPathError, RefusedError, TaskError
from hrc_cell.planning.terms import Speed
from hrc_cell.robot.frames import Array, inverse, rpy_of
from hrc_cell.scripting.cell import Cell
from hrc_cell.scripting.terms import Part, Pose
from hrc_cell.vision.calibration.finding import find_board
from hrc_cell.vision.calibration.poses import angles
from hrc_cell.vision.calibration.tour import Tour
from hrc_cell.vision.images import Picture

_SHARES = (1.0, 0.6)
"""Of the way to a view: where the whole is out of reach, a part may not be."""
_SETTLING, _AT_REST, _TRIES = 0.3, 2e-4, 5
_UNMOVED, _OFF_BOARD, _FURTHEST_CARRIED, _BOARD_MARGIN = 2e-3, 0.08, 0.6, 0.01
_MOST_BLIND = 4


class BoardTour:
    """Making one takes a photo and moves nothing. `run` moves the arm."""

    def __init__(
        self,
        cell: Cell,
        layout: Layout,
        board: Board,
        *,
        arm: str = "",
        views: int = 20,
        tilt: float = math.radians(25),
        speed: float = 0.1,
    ) -> None:
        camera, carrier = layout.require_camera(), layout.camera_limb
        if carrier and arm not in ("", carrier.name):
            raise InputError(f"the camera is on {carrier.name}. Leave out --arm.")
        self.fixed = carrier is None
        self._cell, self._board = cell, board
        self._arm = cell.arm(carrier.name if carrier else arm)
        self._flange = layout.view(self._arm.name).limb(self._arm.name).flange
        self._speed = Speed(tool=speed, turn=4 * speed, acceleration=5 * speed)
        picture, start = self._first = self._photograph()
        self._start = self._arm.pose().matrix
        if not picture.intrinsics.known:
            raise RefusedError(
                "the camera has no intrinsics, so the board's distance is unknown. Run 'hrc "
                "calibrate intrinsics' first."
            )
        if (view := find_board(picture.rgb, board)) is None:
            how = "Fasten it to the tool, and jog" if self.fixed else "Fasten it down, and jog"
            raise RefusedError(
                f"the camera does not see the board {board.name}. {how} the arm until the board "
                "faces the camera and fills a third to a half of the image's width."
            )
        lens = picture.intrinsics
        tour = Tour(board, lens, camera.pose.matrix, start, view.pose(lens), fixed=self.fixed)
        self._board_pose, self._flange_T_tcp = tour.board, inverse(start) @ self._start
        if self.fixed and (far := np.linalg.norm(tour.board[:3, 3])) > _FURTHEST_CARRIED:
            raise RefusedError(
                f"the board seems to be {far:.2f} m from the flange. For a fixed camera the arm "
                "carries it, and the cell file's camera 'pose' must be roughly right."
            )
        flanges = [[tour.flange(n, views, tilt, share) for share in _SHARES] for n in range(views)]
        self._goals = [[f @ self._flange_T_tcp for f in ways] for ways in flanges]
        self.skipped: list[str] = []
        """Why each view was left out."""

    def announcement(self) -> list[str]:
        """What `run` will do."""
        moves = inverse(self._start) @ np.concatenate(self._goals)
        reach, turn = np.linalg.norm(moves[:, :3, 3], axis=1).max(), angles(moves).max()
        return [
            (
                f"{self._arm.name} will take the {'board' if self.fixed else 'camera'} to "
                f"{len(self._goals)} views on straight lines, at up to {self._speed.tool:g} m/s, "
                "and then come back."
            ),
            (
                f"The tool point stays within {math.ceil(reach * 100)} cm of where it is, and "
                f"turns by up to {math.ceil(math.degrees(turn))} degrees."
            ),
            "The moves avoid only what is in the cell file. Clear all else away, and mind cables.",
        ]

    def run(self, keep: Callable[[Picture, Array], None], report: Callable[[float], None]) -> None:
        """`keep` gets each picture that shows the board, with `world_T_flange`."""
        if np.abs(self._arm.pose().matrix - self._start).max() > _UNMOVED:
            raise RefusedError("the arm has moved since the views were chosen. Start again.")
        keep(*self._first)
        blind = 0
        with self._carrying():
            for index, goals in enumerate(self._goals):
                report(index / len(self._goals))
                if problem := self._reach(goals):
                    self.skipped.append(f"view {index + 1}: {problem}")
                    continue
                picture, flange = self._photograph()
                if find_board(picture.rgb, self._board):
                    keep(picture, flange)
                    blind = 0
                    continue
                self.skipped.append(f"view {index + 1}: the board was not found")
                if (blind := blind + 1) == _MOST_BLIND:
                    raise TaskError(
                        f"the board was not found in {blind} views in a row, so the arm stays "
                        "here. Check the light, and that the camera's 'pose' is roughly right."
                    )
            try:
                self._arm.move_linear(Pose.from_matrix(self._start), self._speed)
            except NoPathError as error:
                self.skipped.append(f"the way back: {error}")

    def _reach(self, goals: list[Array]) -> str:
        """Go to the first that can be reached, or else say why none can."""
        problem = ""
        for goal in goals:
            if self._is_near_the_board(goal):
                problem = "the tool would come too near the board"
                continue
            try:
                self._arm.move_linear(Pose.from_matrix(goal), self._speed)
            except NoPathError as error:
                problem = str(error)
            else:
                return ""
        return problem

    def _is_near_the_board(self, goal: Array) -> bool:
        """The planner does not know of a board that stands in the cell."""

        def heights(tcp: Array) -> Array:
            both = np.array([tcp, tcp @ inverse(self._flange_T_tcp)])
            return np.asarray(-(inverse(self._board_pose) @ both)[:, 2, 3])

        least = np.minimum(heights(self._start), _OFF_BOARD)
        return not self.fixed and bool((heights(goal) < least).any())

    @contextmanager
    def _carrying(self) -> Iterator[None]:
        """The planner and the gate keep a board on the tool clear, as they do a held part."""
        if not self.fixed:
            yield
            return
        pose, (width, height) = inverse(self._flange_T_tcp) @ self._board_pose, self._board.size
        size = width + 2 * _BOARD_MARGIN, height + 2 * _BOARD_MARGIN, 2 * _BOARD_MARGIN
        self._arm.hold(Part(size, tuple(pose[:3, 3].tolist()), tuple(rpy_of(pose).tolist())))
        try:
            yield
        finally:
            with suppress(HrcError):
                self._arm.hold(None)

    def _photograph(self) -> tuple[Picture, Array]:
        for _ in range(_TRIES):
            self._cell.sleep(_SETTLING)
            before = self._cell.express(Pose(frame=self._flange)).matrix
            picture = self._cell.photograph(10.0)
            after = self._cell.express(Pose(frame=self._flange)).matrix
            if np.abs(after - before).max() < _AT_REST:
                return picture, after
        raise TaskError("the arm does not come to rest for a photo. See what moves it.")
