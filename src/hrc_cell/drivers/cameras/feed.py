"""Keeps a camera's process going, through crashes and hangs of its library."""

import select
import time
from contextlib import suppress
from typing import cast

from hrc_cell import processes
from hrc_cell.cell.cameras import Camera
from hrc_cell.vision import handover
from hrc_cell.vision.images import Picture

_OVERDUE = 1.3
"""s by which a picture may be late before that is a fault."""
_HUNG, _STARTING = 10.0, 30.0
"""s of silence after which the process is replaced: once it has spoken, and before."""
_RESTART = 1.0


class CameraFeed:
    """`poll` it all the time, from one thread."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self.name, self.fault = camera.source + " camera", ""
        """`fault` is why no pictures come. It is empty while they do, and at the very start."""
        self._helper: processes.Helper | None = None
        self._heard, self._deadline = time.monotonic(), 0.0
        self._streaming = False

    def poll(self, timeout: float) -> Picture | None:
        """The next picture, if one comes in that time. Its stamp is on `time.monotonic`."""
        if self._helper is None:
            if time.monotonic() < self._deadline:
                time.sleep(timeout)
                return None
            self._helper = processes.Helper("hrc_cell.drivers.cameras.reader", self._camera)
            self._deadline = time.monotonic() + _STARTING
        if select.select([self._helper.link], [], [], timeout)[0]:
            return self._receive(self._helper)
        frozen = f"{self.name} has frozen. If it does not come back, plug it in again"
        if time.monotonic() > self._deadline:
            self._replace(frozen)
        elif self._streaming and time.monotonic() - self._heard > 1 / self._camera.rate + _OVERDUE:
            self.fault = frozen
        return None

    def close(self, patience: float = 2.0) -> None:
        """End the process."""
        if self._helper:
            self._helper.close(patience)
            self._helper.link.close()
            self._helper = None

    def _receive(self, helper: processes.Helper) -> Picture | None:
        if (news := handover.receive(helper.link)) is None:
            self._replace(f"the process that reads {self.name} has ended, and is started again")
            return None
        with suppress(OSError):
            helper.link.send(b"+")
        self._heard, self._streaming = time.monotonic(), not isinstance(news, str)
        self._deadline = self._heard + _HUNG
        if isinstance(news, str):
            self.fault = news
            return None
        self.name, self.fault = news[0], ""
        return cast("Picture", news[1])

    def _replace(self, fault: str) -> None:
        self.close(0.0)
        self.fault, self._streaming, self._deadline = fault, False, time.monotonic() + _RESTART
