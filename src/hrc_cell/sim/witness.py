"""The true joints of every cycle, for a judge that must go on seeing when the `sim` node fails."""

import contextlib
import os
import struct
import time

from hrc_cell.errors import InputError
from hrc_cell.sim.physics import Physics

VARIABLE = "HRC_SIM_WITNESS"
"""In the environment: a named pipe that the judge reads."""


class Witness:
    """A row is float64: process id, monotonic time, simulated time, positions and speeds."""

    def __init__(self, path: str, physics: Physics) -> None:
        try:
            self._pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            raise InputError(
                f"{VARIABLE} is {path}: {error.strerror}. Unset it, or read that pipe."
            ) from error
        self._physics = physics
        self._row = struct.Struct(f"<{3 + 2 * len(physics.controller.position)}d")

    def testify(self) -> None:
        """Never waits: a full pipe loses the row."""
        robot = self._physics.controller
        joints = robot.position.tolist() + robot.velocity.tolist()
        row = self._row.pack(os.getpid(), time.monotonic(), self._physics.time, *joints)
        with contextlib.suppress(OSError):
            os.write(self._pipe, row)
