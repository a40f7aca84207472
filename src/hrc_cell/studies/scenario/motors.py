"""The motors of a scenario's own joints.

A speed motor reaches its demand within one step if `maxforce` allows, and otherwise pushes with
that force. MuJoCo's dry friction is just such a constraint, for a speed of zero, so a motor is a
joint's friction whose reference is shifted before each solve. Unlike a velocity servo it has no
gain to tune, and holds a load without sagging.
"""

from collections.abc import Sequence

import mujoco
import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.studies.scenario.terms import Motor

POSITION_LAG = 0.02
"""s: the time constant with which a position motor closes on its demand."""


class Motors:
    """Call `demand` once in a period, and `apply` between the two halves of each step."""

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, motors: Sequence[tuple[Motor, str]]
    ) -> None:
        """Each comes with its joint's name. `data` has been through `mj_forward`."""
        self._data, joints = data, [model.joint(name) for _, name in motors]
        dofs = np.array([joint.dofadr[0] for joint in joints], int)
        qpos = np.array([joint.qposadr[0] for joint in joints], int)
        modes = np.array([motor.mode for motor, _ in motors], str)
        self._forces, self._speeds = (
            np.flatnonzero(modes == "force"),
            np.flatnonzero(modes != "force"),
        )
        self._force_dofs = dofs[self._forces]
        self._most = np.array(
            [m.most_force if m.mode == "force" else m.most_speed for m, _ in motors]
        )
        rubbing = data.efc_id[data.ne : data.ne + data.nf].tolist()
        self._rows = np.array([data.ne + rubbing.index(dof) for dof in dofs[self._speeds]], int)
        self._gains = data.efc_KBIP[self._rows, 1] if len(self._rows) else np.zeros(0)
        self._shift = np.zeros(len(self._rows))
        placed = np.flatnonzero(modes == "position")
        self._placed, self._placed_qpos = placed, qpos[placed]
        self._placed_rows = np.searchsorted(self._speeds, placed)
        self._targets = data.qpos[self._placed_qpos]
        self._lag = max(POSITION_LAG, 2 * model.opt.timestep)
        self.idle: Array = np.where(modes == "position", data.qpos[qpos], 0.0)
        """The demands before any has come."""
        self.moves_on = modes == "speed"
        """Which demands must become zero for the joints to come to rest."""

    def demand(self, demands: Array) -> None:
        """One for each motor."""
        allowed = np.minimum(np.maximum(demands, -self._most), self._most)
        self._data.qfrc_applied[self._force_dofs] = allowed[self._forces]
        self._shift = self._gains * allowed[self._speeds]
        self._targets = demands[self._placed]

    def apply(self) -> None:
        """Set the speeds that the solver aims for."""
        if len(self._placed):
            most, rows = self._most[self._placed], self._placed_rows
            speeds = (self._targets - self._data.qpos[self._placed_qpos]) / self._lag
            self._shift[rows] = self._gains[rows] * np.minimum(np.maximum(speeds, -most), most)
        if len(self._rows):
            self._data.efc_aref[self._rows] += self._shift
