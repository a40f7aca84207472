"""The `sim` node's robots: a physics process for each, and what they come to together."""

import json
import socket
import threading
from contextlib import suppress
from functools import partial

from geometry_msgs.msg import Twist, Wrench
from std_msgs.msg import String

from hrc_cell import processes
from hrc_cell.drivers.hookup import hookup
from hrc_cell.nodes.runtime import LATEST, RELIABLE, CellNode
from hrc_cell.nodes.sim_parts import SimPartsServer
from hrc_cell.sim.hand import GRIP, TAG
from hrc_cell.sim.live import MEND, MISHAPS, PUSH, operation
from hrc_cell.sim.physics import Truth
from hrc_cell.sim.scanner_mishaps import ScannerMishaps
from hrc_cell.sim.together import FARTHEST, Together
from hrc_cell.sim.world import build_world

_LONGEST_SHUTDOWN = 4.0
_HARDEST_PUSH, _LONGEST_REACH = 500.0, 1.0


def ask(physics: processes.Helper, request: bytes, flags: int = 0) -> None:
    """One that has ended takes nothing. The thread that follows it says why, if it should live."""
    with suppress(OSError):
        physics.link.send(request, flags)


def _grip(physics: processes.Helper, arm: int, offset: Twist) -> None:
    values = [value for v in (offset.linear, offset.angular) for value in (v.x, v.y, v.z)]
    if all(abs(value) <= _LONGEST_REACH for value in values):
        ask(physics, GRIP.pack(TAG, arm, *values))


class SimRobots:
    """People walk in `own`, the physics of the node's robot, which the node itself follows."""

    def __init__(self, node: CellNode) -> None:
        cell, self._node = node.cell, node
        worlds = [build_world(v) if v is cell else build_world(v, ()) for v in cell.views]
        self._together = Together(cell, worlds, worlds[cell.index].people) if cell.others else None
        self.world = self._together.world if self._together else worlds[0]
        """For the sensors."""
        self._parts = SimPartsServer(node, self._tell) if cell.settings.sim.part_kinds else None
        self._physics = [
            processes.Helper("hrc_cell.sim.live", (world, hookup(view, node.get_namespace())))
            for view, world in zip(cell.views, worlds, strict=True)
        ]
        self.own = self._physics[cell.index]
        self._truths: dict[int, Truth] = {}
        self.scanner_mishaps = ScannerMishaps(cell.settings.safety.scanners)
        self._listen("sim", self.own, self.scanner_mishaps)
        for view in cell.views if cell.others else ():
            self._listen(f"sim/{view.arm.name}", self._physics[view.index], ScannerMishaps(()))
        for view in cell.views if cell.settings.teleop else ():
            for index, limb in enumerate(view.limbs):
                grip = partial(_grip, self._physics[view.index], index)
                node.create_subscription(Twist, f"sim/{limb.name}/grip", grip, LATEST)
        for view in cell.others:
            node.start_thread(partial(self._follow, view.index))

    @property
    def nearness(self) -> tuple[int, float]:
        """The contacts between robots so far, and their least clearance."""
        together = self._together
        return (together.contacts, together.min_clearance) if together else (0, FARTHEST)

    def with_the_others(self, own: Truth) -> Truth:
        """The truth of the node's robot, with the joints, collisions and forces of them all.

        The loose parts follow these reports, and are added to them.
        """
        if self._parts:
            self._parts.take(self._truths | {self._node.cell.index: own})
            own = own._replace(parts=self._parts.placed)
        if (together := self._together) is None:
            return own
        truths = dict(sorted((self._truths | {self._node.cell.index: own}).items()))
        for index, truth in truths.items():
            together.place(index, truth.qpos)
        together.judge()
        return own._replace(
            qpos=together.qpos,
            collisions=sum(truth.collisions for truth in truths.values()),
            normal_force=[force for truth in truths.values() for force in truth.normal_force],
        )

    def close(self) -> None:
        """Each goes on until its servo has braked."""
        closing = [
            threading.Thread(target=p.close, args=[_LONGEST_SHUTDOWN]) for p in self._physics
        ]
        for thread in closing:
            thread.start()
        for thread in closing:
            thread.join()

    def _tell(self, index: int, request: bytes) -> None:
        ask(self._physics[index], request, socket.MSG_DONTWAIT)  # The next one says the same.

    def _follow(self, index: int) -> None:
        processes.go_realtime(processes.PERMIT_PRIORITY)
        while packet := self._physics[index].receive():
            self._truths = self._truths | {index: Truth(*json.loads(packet)[0])}
        if not self._node.ending.is_set():
            raise self._physics[index].failure("the physics process")

    def _listen(self, group: str, physics: processes.Helper, scanners: ScannerMishaps) -> None:
        log = self._node.get_logger()

        def on_mishap(name: String) -> None:
            if name.data == MEND:
                scanners.mend()
            if name.data in (*MISHAPS, MEND):
                ask(physics, operation(name.data))
            elif name.data in scanners.names:
                scanners.cause(name.data)
            else:
                names = ", ".join([*MISHAPS, *scanners.names])
                log.warning(f"{group}/mishap takes {names} or {MEND}")

        def on_push(wrench: Wrench) -> None:
            values = [value for v in (wrench.force, wrench.torque) for value in (v.x, v.y, v.z)]
            if all(abs(value) <= _HARDEST_PUSH for value in values):
                ask(physics, PUSH.pack(*values))
            else:
                log.warning(f"{group}/push is ignored: keep it within {_HARDEST_PUSH:g}")

        self._node.create_subscription(Wrench, f"{group}/push", on_push, LATEST)
        self._node.create_subscription(String, f"{group}/mishap", on_mishap, RELIABLE)
