"""The arm's part of the wire game: where to take the photo, and how to carry the ring along a plan.

Every move is solved and checked for reach, singularities and collisions before the first begins.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import BOARD, CAMERA, tcp_frame, tool_link
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.robot.collision import CollisionModel
from hrc_cell.robot.frames import inverse, transform
from hrc_cell.robot.limits import JointLimits
from hrc_cell.robot.trajectory import (
    MAX_POINTS,
    Waypoints,
    interpolate,
    slowdown_needed,
    straight_move,
)
from hrc_cell.robot.tree import Shape
from hrc_cell.wire.game import Game, MotionLimits, Progress
from hrc_cell.wire.planning import WirePlan, plan_wire
from hrc_cell.wire.tracing import trace_wire

Array = NDArray[np.float64]

FREE_SPEED = 0.25
"""m/s: the tool's top speed between the moves of the game."""
_FREE_SHARE, _PASS_SHARE = 0.7, 0.8
"""Of the joints' limits."""
_HOVER = 0.04
"""m between the ring and the wire's plane, before it is lowered and after it is lifted."""
_LOWERING_TIME, _LOWERING_POINTS = 1.5, 40
_ELBOW_TRIES = 8
_FRAMING = 1.1
_LIMIT_ROOM = 0.02
"""rad that the wrist keeps from its limits."""
_WIRE = "the wire's plane"


class Move(NamedTuple):
    """One stage of the game, from rest to rest."""

    stage: str
    waypoints: Waypoints


class ArmMotion:
    """Joint positions `q` are those of the whole robot, in its own order."""

    def __init__(self, cell: Cell) -> None:
        board, limb = cell.settings.wire, cell.limb_with("ring")
        if board is None or limb is None or limb.tool is None or limb.tool.ring is None:
            raise InputError("this cell has no wire game. Give the cell file a 'wire' group.")
        ring = limb.tool.ring
        self.board = board
        self.limb = limb
        self.game = Game(board.diameter, ring.inner_diameter, ring.thickness)
        self.lead = ring.thickness + board.diameter + 2 * board.margin + 0.005
        """m before and past the wire's ends at which the ring is lowered and lifted."""
        self._cell, self._hover = cell, ring.outer_radius + _HOVER
        self._tcp, self._columns = tcp_frame(limb.name), cell.indices(limb.joints)
        self._limits = cell.limits.select(limb.joints)
        slab = Shape("box", (*board.size, board.diameter + 2 * board.margin), np.eye(4))
        self._model = CollisionModel(cell.urdf, cell.robot.joints, {_WIRE: (BOARD, slab)})

    def to_photo(self, q: Array, camera_matrix: Array, size: tuple[int, int]) -> Move:
        """To where a camera of that image size sees the whole board, square on."""
        self.refuse_if_on_wire(q)
        half_view = np.minimum(camera_matrix[:2, 2], np.array(size) - camera_matrix[:2, 2])
        upright = (self.board.size[0] >= self.board.size[1]) == (size[0] >= size[1])
        half_board = np.array(self.board.size if upright else self.board.size[::-1]) / 2
        height = _FRAMING * (half_board * np.diag(camera_matrix)[:2] / half_view).max()
        refusals = []
        for turn in np.array([0.0, math.pi]) + (0.0 if upright else math.pi / 2):
            board_T_camera = transform((0, 0, height), (math.pi, 0, turn))
            try:
                goal = self._reach(self.board.pose.matrix @ board_T_camera, CAMERA, q, self._limits)
                return self._free_move("moving the camera over the board", q, goal)
            except RefusedError as refusal:
                refusals.append(refusal)
        raise RefusedError(f"No photo of the whole board can be taken: {refusals[0]}")

    def rectify(
        self, q: Array, image: NDArray[np.uint8], camera_matrix: Array, distortion: Array
    ) -> tuple[NDArray[np.uint8], float]:
        """The board as seen square on and centred, and that picture's metres per pixel."""
        camera_T_board = inverse(self._model.pose(q, CAMERA)) @ self.board.pose.matrix
        scale = float(camera_T_board[2, 3] / camera_matrix[0, 0])
        width, height = (round(side / scale) for side in self.board.size)
        board_T_pixel = np.array(
            [[scale, 0, -scale * (width - 1) / 2], [0, -scale, scale * (height - 1) / 2], [0, 0, 1]]
        )
        homography = camera_matrix @ camera_T_board[:3, [0, 1, 3]] @ board_T_pixel
        straight = cv2.undistort(image, camera_matrix, distortion) if distortion.any() else image
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        picture = cv2.warpPerspective(
            straight, homography, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return picture.astype(np.uint8), scale

    def plan(
        self,
        photo: NDArray[np.uint8],
        scale: float,
        *,
        seed: int = 0,
        ends_at_border: bool = False,
        progress: Progress | None = None,
        speed: float | None = None,
    ) -> WirePlan:
        """The ring's pass for a photo that is centred on the board, at `scale` metres per pixel.

        Its poses count from the middle of the photo. `speed` takes the place of `wire.speed`.
        """
        trace = trace_wire(photo, scale, self.game.wire_diameter)
        middle = (np.array(photo.shape[1::-1]) - 1) / 2 * scale
        # The arm is kept clear of the wire, and known to be on it, only within the board.
        beyond = (np.abs(trace.points - middle) - np.array(self.board.size) / 2).max(axis=1)
        if beyond.max() > scale:
            raise RefusedError(
                f"The wire at {trace.where(trace.points[np.argmax(beyond)])} lies "
                f"{beyond.max() * 1e3:.0f} mm outside the board. Check the photo's scale, that its "
                "width runs along the board's, and 'wire.size'."
            )
        plan = plan_wire(
            trace,
            self.game,
            limits=MotionLimits(speed=speed or self.board.speed),
            lead=self.lead,
            margin=self.board.margin,
            seed=seed,
            ends_at_border=ends_at_border,
            progress=progress,
        )
        return replace(plan, poses=plan.poses - [*middle, 0.0])

    def ring_poses(self, poses: Array) -> Array:
        """world_T_tcp for each x, y and heading of a plan, whose y points down the photo."""
        cos, sin = np.cos(poses[:, 2]), np.sin(poses[:, 2])
        board_T_tcp = np.tile(np.diag([1.0, -1.0, -1.0, 1.0]), (len(poses), 1, 1))
        board_T_tcp[:, 0, :2] = np.column_stack([cos, -sin])
        board_T_tcp[:, 1, :2] = np.column_stack([-sin, -cos])
        board_T_tcp[:, :2, 3] = poses[:, :2] * [1, -1]
        return np.asarray(self.board.pose.matrix @ board_T_tcp)

    def along(self, q: Array, times: Array, world_T_tcp: Array) -> list[Move]:
        """Go above the start, lower the ring, play, and lift it off."""
        if len(times) > MAX_POINTS:
            raise RefusedError(
                f"The pass takes {times[-1]:.0f} s, which is more than one trajectory holds. "
                "Raise 'wire.speed' or use a shorter wire."
            )
        self.refuse_if_on_wire(q)
        u = np.linspace(0.0, 1.0, _LOWERING_POINTS)
        rise = np.zeros((len(u), 4, 4))
        rise[:, :3, 3] = np.outer(u**3 * (10 - 15 * u + 6 * u**2), self.board.pose.matrix[:3, 2])
        rise *= self._hover
        poses = np.concatenate([world_T_tcp[0] + rise[::-1], world_T_tcp, world_T_tcp[-1] + rise])
        refusals: list[RefusedError] = []
        for path in self._paths(q, poses, refusals):
            try:
                self._refuse_collision(path, "along the wire", [(_WIRE, tool_link(self.limb.name))])
                approach = self._free_move("moving to the start", q, path[0])
            except RefusedError as refusal:
                refusals.append(refusal)
                continue
            down, play, up = np.split(path[:, self._columns], [len(u), -len(u)])
            return [
                approach,
                Move("lowering the ring", self._timed(u * _LOWERING_TIME, down)),
                Move("playing", self._timed(times, play)),
                Move("lifting the ring", self._timed(u * _LOWERING_TIME, up)),
            ]
        axes = poses[:, :3, 0] @ self.board.pose.matrix[:3, :2]
        span = float(np.ptp(np.unwrap(np.arctan2(axes[:, 1], axes[:, 0]))))
        too_wound = span > self._limits.upper[-1] - self._limits.lower[-1]
        raise self._short_of_travel(span) if too_wound else refusals[0]

    def _paths(self, q: Array, poses: Array, refusals: list[RefusedError]) -> Iterator[Array]:
        """Ways to follow the poses. An arm with a spare joint has its elbow in several places."""
        spare = len(self._columns) > 6
        offsets = np.random.default_rng(0).uniform(-0.7, 0.7, (_ELBOW_TRIES, len(self._columns)))
        for offset in [0.0 * offsets[0], *(offsets if spare else ())]:
            try:
                yield from self._windings(q, poses, offset)
            except RefusedError as refusal:
                refusals.append(refusal)

    def _short_of_travel(self, span: float) -> RefusedError:
        travel = math.degrees(self._limits.upper[-1] - self._limits.lower[-1])
        hopeless = math.degrees(span) > travel - 10
        return RefusedError(
            f"This wire turns {self._limits.names[-1]} through {math.degrees(span):.0f} degrees, "
            f"and from no start does that fit its travel of {travel:.0f}. "
            + ("Use a gentler wire." if hopeless else "Turn the board in its plane.")
        )

    def _windings(self, q: Array, poses: Array, offset: Array) -> list[Array]:
        """Joint paths that differ by half turns of the wrist, which look the same to the wire.

        The path is solved for a wrist without limits. Those windings that fit the real one are
        returned, the nearest to `q` first.
        """
        limits, wrist = self._limits, self._columns[-1]
        endless = np.where(np.arange(len(limits.names)) == len(limits.names) - 1, 1e3, 0.0)
        free = replace(limits, lower=limits.lower - endless, upper=limits.upper + endless)
        start = self._reach(poses[0], self._tcp, q, free, offset)
        path = self._model.follow(poses, self._tcp, start, free)
        half_turn = math.pi * np.eye(len(q))[wrist]
        if not np.allclose(
            self._model.pose(path[0] + half_turn, self._tcp)[:, 2:], poses[0][:, 2:], atol=1e-5
        ):  # The last joint does not turn the ring about its stem, so there is nothing to choose.
            return [self._model.follow(poses, self._tcp, q, limits)]
        low, high = path[:, wrist].min(), path[:, wrist].max()
        first = math.ceil((limits.lower[-1] + _LIMIT_ROOM - low) / math.pi)
        last = math.floor((limits.upper[-1] - _LIMIT_ROOM - high) / math.pi)
        if first > last:
            raise self._short_of_travel(high - low)
        nearest = round((q[wrist] - path[0, wrist]) / math.pi)
        turns = sorted(range(first, last + 1), key=lambda turn: abs(turn - nearest))
        return [path + turn * half_turn for turn in turns[:4]]

    def _reach(
        self,
        world_T_frame: Array,
        frame: str,
        q: Array,
        limits: JointLimits,
        offset: Array | float = 0.0,
    ) -> Array:
        """From the home configuration, with the wrist turned to do most of the turning."""
        wrist, seeds = self._columns[-1], np.tile(q, (25, 1))
        seeds[:, self._columns] = self._cell.robot.home[self._columns] + offset
        seeds[:, wrist] += np.linspace(-math.pi, math.pi, len(seeds))
        seeds[:, wrist] = seeds[:, wrist].clip(limits.lower[-1], limits.upper[-1])
        seed = max(
            seeds, key=lambda s: np.sum(self._model.pose(s, frame)[:3, :3] * world_T_frame[:3, :3])
        )
        return self._model.inverse(world_T_frame, frame, seed, limits)

    def _free_move(self, stage: str, q: Array, goal: Array) -> Move:
        self._refuse_collision(np.array([q, goal]), f"while {stage}", [])
        move = straight_move(q[self._columns], goal[self._columns], self._limits, _FREE_SHARE)
        u = np.linspace(0.0, 1.0, 41)
        places = q + np.outer(u**3 * (10 - 15 * u + 6 * u**2), goal - q)
        points = np.array([self._model.pose(place, self._tcp)[:3, 3] for place in places])
        time = np.linalg.norm(np.diff(points, axis=0), axis=1).max() / u[1] / FREE_SPEED
        return Move(stage, replace(move, times=np.array([0.0, max(time, move.times[-1])])))

    def _timed(self, times: Array, path: Array) -> Waypoints:
        """A spline through the path, slowed as a whole if a joint could not keep up."""
        speeds = CubicSpline(times, path, bc_type="clamped")(times, 1)
        waypoints = Waypoints(self._limits.names, times, path, speeds)
        unlimited = np.full(len(self._columns), 1e9)
        loose = replace(self._limits, velocity=unlimited, acceleration=unlimited)
        slower = slowdown_needed(interpolate(waypoints, path[0], loose), self._limits) / _PASS_SHARE
        slower = max(slower, 1.0)
        return replace(waypoints, times=times * slower, velocities=speeds / slower)

    def refuse_if_on_wire(self, q: Array) -> None:
        """No move is safe from a pose in which the ring may be threaded."""
        if _WIRE in (self._model.first_collision(np.array([q, q])) or ()):
            raise RefusedError(
                "The arm reaches into the wire's plane, so the ring may be on the wire. "
                "Move it clear before a new game."
            )

    def _refuse_collision(self, path: Array, when: str, allowed: list[tuple[str, str]]) -> None:
        if hit := self._model.first_collision(path, allowed):
            raise RefusedError(
                f"{hit[0]} would hit {hit[1]} {when}. Move the board, or start from another pose."
            )
