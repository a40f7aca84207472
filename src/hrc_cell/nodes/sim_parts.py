"""The `sim` node's loose parts. They move on an ordinary thread, for which no robot waits."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hrc_cell.cell.scene import WORLD
from hrc_cell.errors import InputError
from hrc_cell.msg import SimPart, SimParts
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import RELIABLE, CellNode
from hrc_cell.robot.frames import Array
from hrc_cell.sim.live import FEEDBACK
from hrc_cell.sim.loose.parts import TICK, LooseParts
from hrc_cell.sim.physics import Truth
from hrc_cell.srv import ChangeSimParts

_LONGEST_BACKLOG, _LONGEST_TICK, _PERIOD = 10.0, 0.25, 0.05


class SimPartsServer:
    """`tell` sends a request to the physics of the robot with that index."""

    def __init__(self, node: CellNode, tell: Callable[[int, bytes], None]) -> None:
        self._node, self._tell, self._loose = node, tell, LooseParts(node.cell)
        self.placed = self._loose.placed()
        self._grippers = [list(view.simulated_grippers) for view in node.cell.views]
        self._ticks = deque[Mapping[int, Truth]](maxlen=round(_LONGEST_BACKLOG / TICK))
        self._news, self._lock = threading.Event(), threading.Lock()
        self._publisher = node.create_publisher(SimParts, "sim/parts", RELIABLE)
        node.create_service(ChangeSimParts, "sim/change_parts", self._on_change)
        node.start_thread(self._run)

    def take(self, truths: Mapping[int, Truth]) -> None:
        """The latest of each robot, whenever the node's own has reported. This never waits."""
        self._ticks.append(truths)
        self._news.set()

    def _run(self) -> None:
        time = published = 0.0
        while not self._node.ending.is_set():
            if not self._ticks:
                self._news.wait(0.1)
                self._news.clear()
                continue
            truths = self._ticks.popleft()
            now = truths[self._node.cell.index].time
            with self._lock:
                self._advance(min(now - time, _LONGEST_TICK), truths)
                if now - published >= _PERIOD and self._publisher.get_subscription_count():
                    self._publisher.publish(self._message())
                    published = now
            time = now

    def _advance(self, dt: float, truths: Mapping[int, Truth]) -> None:
        loose = self._loose
        loose.advance(dt, {a: state for one in truths.values() for a, state in one.tools.items()})
        self.placed = loose.placed()
        for robot, truth in truths.items():
            for index, arm in enumerate(self._grippers[robot]):
                self._tell(robot, FEEDBACK.pack(index, *loose.feedback(arm, truth.time)))

    def _message(self) -> Any:
        loose, holders = self._loose, self._loose.holders()
        gaps = {arm: float(hand.gap) for arm, hand in loose.hands.items() if hand.fingers}
        message = SimParts(
            parts=[
                SimPart(number=n, kind=kind, pose=convert.pose(pose), held_by=holders.get(n, ""))
                for n, kind, pose in self.placed
            ],
            at_rest=loose.at_rest,
            arms=list(gaps),
            gaps=list(gaps.values()),
            greatest_grip_force=float(loose.tally.greatest_grip_force),
            strikes=loose.tally.strikes,
            held_contacts=loose.tally.held_contacts,
        )
        message.header.stamp, message.header.frame_id = convert.stamp(self._node.now()), WORLD
        return message

    def _on_change(self, request: Any, response: Any) -> Any:
        loose = self._loose
        with self._lock:
            try:
                if request.slip and request.slip not in loose.holders().values():
                    raise InputError(f"'{request.slip[:80]}' holds no part")
                gone = [p.number for p in self.placed] if request.remove_all else request.remove
                response.numbers = loose.add([(p.kind, _pose(p)) for p in request.add], gone)
            except InputError as error:
                response.message = str(error)
                return response
            if request.slip in loose.holders().values():
                loose.slip(request.slip)
            self.placed, response.success = loose.placed(), True
        return response


def _pose(part: Any) -> Array:
    at, turn = part.pose.position, part.pose.orientation
    length = np.linalg.norm([turn.x, turn.y, turn.z, turn.w])
    if not (np.isfinite([at.x, at.y, at.z]).all() and abs(length - 1) < 0.01):
        raise InputError("give each part a finite position, and a quaternion of length 1")
    return convert.matrix(part.pose)
