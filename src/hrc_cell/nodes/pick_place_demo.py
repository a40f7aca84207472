"""The simulated worker's way into a live simulated cell, for `hrc demo pick-place`."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from geometry_msgs.msg import Point as PointMessage
from sensor_msgs.msg import CompressedImage, JointState

from hrc_cell.cell.common import Point
from hrc_cell.cell.load import Cell
from hrc_cell.errors import HrcError
from hrc_cell.msg import PickPlaceStatus, SimPart, SimParts, SimTruth
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.pick_place_client import Run
from hrc_cell.nodes.runtime import LATCHED, RELIABLE
from hrc_cell.nodes.sightings import ANNOTATED, JPEG
from hrc_cell.robot.frames import Array
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.station_judge import StationJudge
from hrc_cell.sim.world import build_world
from hrc_cell.srv import ChangeSimParts

_PATIENCE = 60.0
_THERE = 0.02
_TRUTH, _PARTS, _CHANGE = "sim/truth", "sim/parts", "sim/change_parts"


class LiveStage:
    """Its waits raise once the run has ended."""

    def __init__(self, client: CellClient, cell: Cell, tell: Callable[[Any], None]) -> None:
        self._client, self._tell = client, tell
        self._tally: Any = PickPlaceStatus()
        self.run = Run(client, self._on_tally)
        model = build_world(cell).model
        self._joints = [model.joint(index).name for index in range(model.njnt)]
        self.judge = StationJudge(model, cell.settings.stations)
        self.first_looks: dict[str, bytes] = {}
        """By tray, the file of the first annotated image."""
        client.watch(CompressedImage, ANNOTATED + JPEG, LATCHED, self._on_look)
        client.watch(SimTruth, _TRUTH)
        client.watch(SimParts, _PARTS)
        client.watch(JointState, cell.joint_topic, then=self._on_joints)
        self._walk_to = client.node.create_publisher(PointMessage, "sim/walk_to", RELIABLE)
        self._change = client.service(_CHANGE, ChangeSimParts)

    @property
    def truth(self) -> tuple[Any, Any]:
        """The latest SimTruth and SimParts."""
        return self._client.latest[_TRUTH], self._client.latest[_PARTS]

    def get_ready(self, listeners: Sequence[str]) -> None:
        """Wait for the nodes, those named among them, and clear the latch of the start."""
        client = self._client
        self.run.get_ready()
        client.wait(lambda: {_TRUTH, _PARTS} <= client.latest.keys(), "the simulator", _PATIENCE)
        client.wait(self._change.service_is_ready, _CHANGE, _PATIENCE)
        client.wait(lambda: all(map(self._listens, listeners)), " and ".join(listeners), _PATIENCE)
        client.reset_simulation()

    def walk(self, points: Sequence[Point]) -> None:
        """A goal can be lost, so it is sent until the person is there."""
        for x, y in points[1:]:
            deadline = time.monotonic() + _PATIENCE
            while math.hypot((at := self.truth[0].people[0]).x - x, at.y - y) > _THERE:
                if time.monotonic() > deadline:
                    raise HrcError(f"the person cannot get to ({x:g}, {y:g}). Correct 'sim.round'")
                self._walk_to.publish(PointMessage(x=float(x), y=float(y)))
                self.sleep(0.1)

    def sleep(self, seconds: float) -> None:
        """On the wall clock."""
        end = time.monotonic() + seconds
        self.run.follow(lambda: time.monotonic() > end)
        if result := self.run.result:
            raise HrcError(result.message or "the run has ended")

    def parts(self) -> list[Placed]:
        """The ground truth."""
        return [Placed(p.number, p.kind, convert.matrix(p.pose)) for p in self.truth[1].parts]

    def change(self, add: Sequence[tuple[str, Array]], remove: Collection[int]) -> list[int]:
        """Returns when the ground truth shows it."""
        parts = [SimPart(kind=kind, pose=convert.pose(pose)) for kind, pose in add]
        answer = self._change.call_async(ChangeSimParts.Request(add=parts, remove=list(remove)))
        self._client.wait(answer.done, _CHANGE, _PATIENCE)
        if not answer.result().success:
            raise HrcError(answer.result().message)
        numbers = list(answer.result().numbers)

        def shown() -> bool:
            present = {part.number for part in self.truth[1].parts}
            return present >= set(numbers) and present.isdisjoint(remove)

        self._client.wait(shown, _PARTS, _PATIENCE)
        return numbers

    def tally(self) -> Any:
        """The latest PickPlaceStatus."""
        return self._tally

    def _on_tally(self, tally: Any) -> None:
        self._tally = tally
        self._tell(tally)

    def _on_look(self, image: Any) -> None:
        if self._tally.tray:
            self.first_looks.setdefault(self._tally.tray, bytes(image.data))

    def _on_joints(self, state: Any) -> None:
        at, truth = (
            dict(zip(state.name, state.position, strict=True)),
            self._client.latest.get(_TRUTH),
        )
        if truth and truth.people:
            person, time = truth.people[0], convert.seconds(state.header.stamp)
            self.judge.observe(time, [at[name] for name in self._joints], (person.x, person.y))

    def _listens(self, node: str) -> bool:
        listeners = self._client.node.get_subscriptions_info_by_topic("safety/state")
        return any(node in listener.node_name for listener in listeners)
