"""A simulated hand that grips a tool: a spring and a damper towards where the hand means to be."""

import struct
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.robot.frames import Array
from hrc_cell.sim.physics import Physics

GRIP = struct.Struct("<4sB6f")
"""A request of the node: `TAG`, the index of an arm, and the hand's offset."""
TAG = b"grip"
STIFFNESS = 600.0
"""N/m, of an ordinary grip."""
_DAMPING_TIME, _TURNING = 0.02, 0.01
"""Its damping over its stiffness in s, and its stiffness in turning over that in m^2."""
_SMOOTHING, _LONGEST_HOLD = 0.02, 0.5


class Hand:
    """It takes hold where the tool is, and lets go unless `reach` is called again in time."""

    def __init__(self, physics: Physics, tcp: str, arm: int, stiffness: float = STIFFNESS) -> None:
        self._tool, self._tcp = physics.tools[arm], physics.controller.data.body(tcp)
        self._gains = stiffness * np.repeat([1.0, _TURNING], 3)
        self._start: tuple[Array, Array] | None = None
        self._offset, self._meant, self._before = np.zeros((3, 6))
        self._left = 0.0
        physics.controller.loads.insert(0, self._apply)

    def reach(self, offset: ArrayLike) -> None:
        """From where it took hold: a shift and a rotation vector, in the world's axes."""
        self._offset, self._left = np.array(offset, float), _LONGEST_HOLD
        if self._start is None:
            inverse = self._tcp.xquat * (1, -1, -1, -1)
            self._start = self._tcp.xpos.copy(), inverse
            self._meant, self._before = np.zeros((2, 6))

    def _apply(self, dt: float) -> None:
        if self._start is None:
            return
        self._left -= dt
        if self._left < 0:
            self._start, self._tool.push[:] = None, 0.0
            return
        self._meant += (self._offset - self._meant) * dt / (_SMOOTHING + dt)
        moved, turn = np.empty(6), np.empty(4)
        moved[:3] = self._tcp.xpos - self._start[0]
        mujoco.mju_mulQuat(turn, self._tcp.xquat, self._start[1])
        mujoco.mju_quat2Vel(moved[3:], turn, 1.0)
        stretch = self._meant - moved
        self._tool.push[:] = self._gains * (stretch + (stretch - self._before) * _DAMPING_TIME / dt)
        self._before = stretch


class Hands:
    """One for each tool that can be pushed, made when it is first needed."""

    def __init__(self, physics: Physics, tcps: Sequence[str]) -> None:
        self._physics, self._tcps = physics, tcps
        self._hands: dict[int, Hand] = {}

    def reach(self, arm: int, offset: ArrayLike) -> None:
        """An arm that is not there is passed over."""
        if arm < len(self._tcps):
            if arm not in self._hands:
                self._hands[arm] = Hand(self._physics, self._tcps[arm], arm)
            self._hands[arm].reach(offset)
