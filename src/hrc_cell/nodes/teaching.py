"""One arm of a running cell, as the commands that jog and teach see it."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.commissioning.teaching import Teacher
from hrc_cell.errors import RefusedError
from hrc_cell.msg import ArmStatus
from hrc_cell.nodes import convert
from hrc_cell.nodes.cell_server import SERVICE
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.feed import STALE
from hrc_cell.nodes.runtime import LATCHED, LOG
from hrc_cell.robot.frames import Array
from hrc_cell.settings import validate_settings
from hrc_cell.srv import GetCell, SetMode
from hrc_cell.view.status import Arm

_PATIENCE, _SETTLING = 30.0, 3.0
_STILL, _STILL_FOR = 5e-4, 0.2
"""At rest, no joint moves by this many rad in this many s."""
_MOST_SAMPLES = 70_000
_LONGEST_GAP, _LARGEST_JUMP = 0.25, 0.01
"""A recording is cut where joint states are missing for this many s and rad."""


class WatchedArm:
    """Its joints are the measured ones."""

    def __init__(self, client: CellClient, name: str, file: Path | None) -> None:
        """`file` is where to store, if not in the file from which the cell was launched."""
        self._client = client
        answer = self._call(SERVICE, GetCell, GetCell.Request())
        settings = validate_settings(json.loads(answer.settings), CellFile, "the running cell")
        whole = build_cell(settings, answer.path)
        self.cell = whole.view(name)
        self.name = self.cell.own_limb(name).name
        self.teacher = Teacher(file or Path(answer.path), self.cell, self.name)
        self.recording, self.cut = False, ""
        self._samples: list[Array] = []
        self._last = -math.inf, 0.0, np.zeros(0)
        """When joints last came, their stamp, and the joints."""
        self._still: list[Array] = []
        self._still_since = 0.0
        self._status: tuple[float, Arm | None] = -math.inf, None
        client.watch(JointState, "joint_states", LOG, self._on_joints)
        client.watch(ArmStatus, f"{self.name}/status", LATCHED, self._on_status)
        client.wait(lambda: self.joints() is not None, "joint_states", _PATIENCE)

    def joints(self) -> Array | None:
        """None while they are not heard."""
        at, _, q = self._last
        return q if time.monotonic() - at < STALE else None

    def status(self) -> Arm | None:
        """Likewise."""
        at, status = self._status
        return status if time.monotonic() - at < STALE else None

    def resting(self) -> Array:
        """The mean of the joints, once they have stood for a moment."""
        found: list[Array] = []

        def stands() -> bool:
            still = list(self._still)
            if self.joints() is not None and self._last[1] - self._still_since >= _STILL_FOR:
                found.append(np.mean(still[-20:], axis=0))
            return bool(found)

        self._client.wait(stands, "", _SETTLING)
        if not found:
            raise RefusedError("the arm is moving, or is not heard. Let it come to rest first.")
        return found[0]

    def record(self) -> None:
        """Keep the joints from now on."""
        self._samples, self.cut, self.recording = [self._last[2]], "", True

    def recorded(self) -> tuple[list[Array], str]:
        """End the recording. Returns it, and why it was cut short, if it was."""
        self.recording = False
        if self.joints() is None:
            self.cut = self.cut or "The recording ends early: joint_states fell silent."
        return list(self._samples), self.cut

    @contextmanager
    def guided(self) -> Iterator[None]:
        """The mode in which the arm follows a hand while an enabling switch is held."""
        self._client.wait(self.status, f"{self.name}/status", _PATIENCE)
        if (status := self.status()) and status.source and status.mode != "hand_guiding":
            raise RefusedError(f"{status.source} commands the arm. End that first.")
        service = f"{self.name}/set_mode"
        request = SetMode.Request(mode="hand_guiding", max_travel=2.0)
        if not (answer := self._call(service, SetMode, request)).success:
            raise RefusedError(f"the arm cannot be guided: {answer.message}")
        try:
            yield
        finally:
            if (status := self.status()) is None or status.source in ("", service):
                self._call(service, SetMode, SetMode.Request(mode="joint_trajectory"))

    def _call(self, name: str, kind: type, request: Any) -> Any:
        service = self._client.service(name, kind)
        self._client.wait(service.service_is_ready, name, _PATIENCE)
        answer = service.call_async(request)
        self._client.wait(answer.done, name, _PATIENCE)
        return answer.result()

    def _on_status(self, message: Any) -> None:
        self._status = time.monotonic(), Arm(*(getattr(message, field) for field in Arm._fields))

    def _on_joints(self, message: Any) -> None:
        positions = dict(zip(message.name, message.position, strict=False))
        q = np.array([positions.get(joint, np.nan) for joint in self.teacher.joints])
        if not np.isfinite(q).all():
            return
        stamp = convert.seconds(message.header.stamp)
        if self._still and np.abs(q - self._still[0]).max() < _STILL:
            self._still = [self._still[0], *self._still[1:][-19:], q]
        else:
            self._still_since, self._still = stamp, [q]
        if self.recording and not self.cut:
            gap, jump = stamp - self._last[1], np.abs(q - self._samples[-1]).max()
            if gap > _LONGEST_GAP and jump > _LARGEST_JUMP:
                self.cut = f"The recording ends early: {gap:.1f} s of the motion were not heard."
            elif len(self._samples) >= _MOST_SAMPLES:
                self.cut = f"The recording ends early: it is limited to {_MOST_SAMPLES} samples."
            else:
                self._samples.append(q)
        self._last = time.monotonic(), stamp, q
