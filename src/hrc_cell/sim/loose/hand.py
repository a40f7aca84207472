"""One tool among the parts: where it is, and what its gripper does."""

from collections.abc import Sequence

import mujoco
import numpy as np

from hrc_cell.cell.load import Cell, Limb
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Shape
from hrc_cell.sim.loose.shapes import BELLOWS, bounds, tool_shapes
from hrc_cell.sim.loose.wiring import Command

_SHARE_OF_TIME = 0.6
"""Of the gripper's `time`, in which the fingers travel their whole stroke."""
_AT_THE_GAP, _STALLED = 0.001, 0.1


class Hand:
    """Its pose is the tool point's position and quaternion, as MuJoCo has them."""

    def __init__(self, view: Cell, limb: Limb) -> None:
        self.name, self.shapes = limb.name, tool_shapes(view, limb)
        gripper = limb.tool.gripper if limb.tool else None
        self.fingers = gripper.fingers if gripper else None
        self.cup_radius = (gripper.cup_diameter or 0.0) / 2 if gripper else 0.0
        self.gap = self.stroke = gripper.stroke if gripper else 0.0
        self.speed = gripper.stroke / (_SHARE_OF_TIME * gripper.time) if gripper else 0.0
        """m/s at which the gap changes."""
        self.command = Command(self.stroke, gripper.force if gripper else 0.0)
        self.closing = self.moves = False
        self.held = 0
        """The number of the part that it has."""
        self.lost = 0
        """That of a part which it cannot take again until it has opened or left."""
        self.pose, self.before, self.rotation = np.zeros(7), np.zeros(7), np.eye(3)
        self.velocity, self.gain = np.zeros(6), np.zeros(6)
        """The mean over the last tick, and by how much that exceeds the one before."""
        size = np.array([2 * self.cup_radius, 2 * self.cup_radius, 2 * BELLOWS])
        if self.fingers:
            size = np.add(self.fingers.size, (0, self.stroke + self.fingers.thickness, 0))
        jaws = Shape("box", tuple(size), transform((0, 0, -size[2] / 2)))
        self._centres, self._halves = bounds([*self.shapes, jaws])

    @property
    def stalled(self) -> bool:
        """Whether closing fingers have met something."""
        return self.closing and not self.moves and self.gap > self.command.gap + _AT_THE_GAP

    @property
    def holds(self) -> bool:
        """As its own sensor has it."""
        return self.stalled if self.fingers else bool(self.held)

    def follow(self, state: Sequence[float], dt: float) -> None:
        """Take the pose at the end of a tick, and perhaps a command after it."""
        pose, velocity = np.array(state[:7]), np.empty(6)
        self.before, self.pose = self.pose if self.pose.any() else pose, pose
        velocity[:3] = pose[:3] - self.before[:3]
        mujoco.mju_subQuat(velocity[3:], pose[3:], self.before[3:])
        velocity /= dt
        self.gain, self.velocity = velocity - self.velocity, velocity
        mujoco.mju_quat2Mat(self.rotation.reshape(9), pose[3:])
        if len(state) > len(pose) and (command := Command(*state[7:])) != self.command:
            self.closing = command.gap < (self.gap if self.fingers else self.stroke)
            self.command, self.moves = command, bool(self.fingers)
            self.held *= self.closing

    def distances(self, points: Array) -> Array:
        """From each point to the boxes round its shapes."""
        outside = np.abs(((points - self.pose[:3]) @ self.rotation)[:, None] - self._centres)
        outside = np.maximum(outside - self._halves, 0.0)
        return np.asarray(np.sqrt((outside * outside).sum(axis=2).min(axis=1)))

    def close_freely(self, dt: float) -> None:
        """Move fingers that have no part near them."""
        most = self.speed * dt
        self.reach(self.gap + min(max(self.command.gap - self.gap, -most), most), dt)

    def reach(self, gap: float, dt: float) -> None:
        """The gap at the end of a tick."""
        gap = min(max(gap, 0.0), self.stroke)
        self.moves, self.gap = abs(gap - self.gap) > _STALLED * self.speed * dt, gap
