"""A simulated cell, with what only a test can do."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.scripting.sim_parts import WithParts
from hrc_cell.scripting.terms import Detection, Pose, numbers
from hrc_cell.settings import nearest


class Truth(NamedTuple):
    """The simulator's ground truth, as of one arm."""

    pose: Pose
    """Of the tool point."""
    speed: float
    """m/s of the tool point."""
    force: float
    """N between the tool and the workpiece that it is on."""
    collisions: int
    """Separate contacts of any arm or tool with anything but the wire or a workpiece."""
    touches: int
    """Of the ring with the wire."""
    threaded_fraction: float
    """The share of the wire that has passed through the ring."""


class Simulation(WithParts):
    """Time passes only while a call waits, and then as fast as it can."""

    def truth(self, arm: str = "") -> Truth:
        """For a test to judge by. A task should not read it, because a live cell has none."""
        return self._link.truth(self.arm(arm).name)

    def walk(self, *points: Sequence[float], speed: float = 1.2) -> None:
        """A person sets out from the first of these places on the floor, and stays at the last."""
        route = numbers(points, (max(len(points), 2), 2), "two places or more, each as (x, y)")
        if not 0.1 <= speed <= 10:
            raise InputError(f"the speed is {speed:g} m/s. Give 0.1 to 10")
        lengths = np.linalg.norm(np.diff(route, axis=0), axis=1)
        self._link.walk(np.concatenate([[0.0], np.cumsum(lengths / speed)]), route)

    def set_switch(self, name: str, on: bool | None) -> None:
        """Hold a safety device's signal, or let go with None. False presses an emergency stop."""
        names = [switch.name for switch in self._link.cell.settings.safety.switches]
        if name not in names:
            hint = f"The nearest is '{nearest(str(name), names)}'" if names else "It has none"
            raise InputError(f"the cell has no switch '{name!s:.80}'. {hint}")
        self._link.set_switch(name, on)

    def mishap(self, name: str, arm: str = "") -> None:
        """`protective_stop`, `SCANNER/covered` or `SCANNER/pulled`, each until `mend`."""
        offline = self._link.offline
        scanners = offline.scanner_mishaps
        if name == "protective_stop":
            offline.robot(self.arm(arm).name).stopped_itself = True
        elif name in scanners.names:
            scanners.cause(name)
        elif name == "mend":
            scanners.mend()
            for robot in offline.robots:
                robot.stopped_itself = False
        else:
            names = ", ".join(["protective_stop", *scanners.names])
            raise InputError(f"there is no mishap '{name!s:.80}'. Give {names} or mend")

    def set_input(self, signal: str, on: bool, arm: str = "") -> None:
        """Hold a digital input. Until then, DI0 follows DO0, and so on."""
        self._link.inputs[self._link.cell.view(arm).arm.name, signal] = float(on)

    def set_detections(self, detections: Sequence[Detection]) -> None:
        """What `detect` finds from now on."""
        if not all(isinstance(d, Detection) and isinstance(d.pose, Pose) for d in detections):
            raise InputError("give a list of Detection(label, Pose(...))")
        self._link.found = list(detections)

    def reset(self) -> None:
        """Reset the cell as a person would. Raises `StoppedError` if the interlock refuses."""
        with self._session.call():
            self._link.reset()
