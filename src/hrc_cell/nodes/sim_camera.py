"""The `sim` node's camera. It renders only while somebody subscribes."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from hrc_cell import processes
from hrc_cell.nodes.picture_output import PictureOutput
from hrc_cell.nodes.runtime import CellNode
from hrc_cell.sim.people import Stance
from hrc_cell.sim.physics import World
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.sensors import Sensors, has_plain_camera
from hrc_cell.vision import handover, optics
from hrc_cell.vision.images import Picture

State = tuple[Sequence[float], Mapping[str, Stance], Sequence[Placed]]
_PAUSE, _POLL = 0.2, 0.05
"""s between two images, and between two looks for a subscriber."""


class SimCameraFeed:
    """The wire game's plain pictures need no process, because MuJoCo lets other threads run."""

    def __init__(
        self,
        node: CellNode,
        world: World,
        prefix: str,
        latest: Callable[[], tuple[float, State] | None],
    ) -> None:
        """`latest` gives the world's last state, and its ROS time."""
        self._node, self._latest, cell = node, latest, node.cell
        self._camera = cell.require_camera()
        self._intrinsics = optics.declared(self._camera)
        self._output = PictureOutput(node, self._camera, prefix)
        self._eye = (
            Sensors(world, cell.settings.sim.seed)
            if has_plain_camera(cell)
            else processes.Helper("hrc_cell.sim.camera.live", (cell, world))
        )
        node.start_thread(self._run)

    def close(self) -> None:
        """End the process that renders."""
        if isinstance(self._eye, processes.Helper):
            self._eye.close(0.0)

    def _run(self) -> None:
        if isinstance(self._eye, processes.Helper):
            self._answer(self._eye)
        rendered = told = -math.inf
        while not self._node.ending.wait(_POLL):
            if (latest := self._latest()) is None:
                continue
            taken, state = latest
            if not self._output.wanted:
                if time.monotonic() - told >= _PAUSE:
                    self._output.publish_info(self._intrinsics, taken)
                    told = time.monotonic()
            elif time.monotonic() - rendered >= _PAUSE and (picture := self._render(state)):
                self._output.publish(picture, taken)
                rendered = time.monotonic()

    def _render(self, state: State) -> Picture | None:
        if isinstance(self._eye, Sensors):
            self._eye.pose(*state[:2])
            return Picture(self._eye.photograph(self._camera), None, self._intrinsics)
        with suppress(OSError):
            handover.send(self._eye.link, state)
        return self._answer(self._eye)

    def _answer(self, helper: processes.Helper) -> Picture | None:
        answer = handover.receive(helper.link)
        if answer is None and not self._node.ending.is_set():
            raise helper.failure("the simulated camera's process")
        return answer if isinstance(answer, Picture) else None
