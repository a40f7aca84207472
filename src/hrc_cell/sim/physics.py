"""The moving part of the simulated world, one controller period at a time, with its judges."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import mujoco
import numpy as np

from hrc_cell.cell.grippers import Gripper
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.cell.simulation import SimWorkpiece
from hrc_cell.sim.controller import Plant, SimController
from hrc_cell.sim.force_sensors import Feeling, ForceSensors
from hrc_cell.sim.judge import RingShape, TrueWire, WireJudge
from hrc_cell.sim.loose.wiring import Wiring
from hrc_cell.sim.people import VISITOR, Stance, Walk, place_person
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.workpieces import ToolLoads, Workpiece

_PEOPLE_PERIOD = 0.01


@dataclass(frozen=True)
class World:
    """All that the physics needs. It can be handed to another process."""

    model: mujoco.MjModel
    plant: Plant
    tool_body: str
    wire: TrueWire | None
    ring: RingShape | None
    visit: Walk | None
    """What the visitor does on request."""
    feeling: Feeling | None = None
    touching: tuple[str, ...] = ()
    """The tool points that can touch workpieces and be pushed."""
    workpieces: tuple[SimWorkpiece, ...] = ()
    people: tuple[str, ...] = ()
    among_parts: tuple[str, ...] = ()
    """The arms whose tools can touch loose parts."""
    grippers: Mapping[str, Gripper] = field(default_factory=dict)
    prefix: str = ""


class Truth(NamedTuple):
    """The ground truth; `SimTruth.msg` describes the fields."""

    qpos: list[float]
    tool_position: list[float]
    tool_quaternion_wxyz: list[float]
    tool_speed: float
    collisions: int
    people: dict[str, Stance]
    normal_force: list[float]
    touches: int = 0
    clearance: float = float("inf")
    min_clearance: float = float("inf")
    threaded_fraction: float = 0.0
    time: float = 0.0
    tools: Mapping[str, Sequence[float]] = {}
    parts: Sequence[Placed] = ()
    """Only the `sim` node fills this in."""


class Physics:
    """Steps as fast as it is called: on the wall clock when live, in lock step when not."""

    def __init__(self, world: World) -> None:
        self.controller = SimController(world.model, world.plant)
        self.judge = WireJudge(world.wire, world.ring) if world.wire and world.ring else None
        data = self.controller.data
        self.workpieces = [
            Workpiece(p, data.body(world.touching[0]).xpos) for p in world.workpieces
        ]
        self.tools = [ToolLoads(data, tcp, self.workpieces) for tcp in world.touching]
        self.controller.loads += [tool.apply for tool in self.tools]
        self._sensors = world.feeling and ForceSensors(world.feeling, self.controller)
        self.collisions = 0
        self._colliding = False
        self._tool = self.controller.data.body(world.tool_body)
        self._tool_before = self._tool.xpos.copy()
        self.people: dict[str, Stance] = {}
        self._walks: dict[str, tuple[Walk, float]] = {}
        self.wiring = Wiring(world.grippers, world.prefix)
        self._among_parts = {arm: data.body(tcp_frame(arm)) for arm in world.among_parts}
        self.find_parts: Callable[[], list[Placed]] = list
        self._cycles = 0
        self._people_cycles = max(1, round(_PEOPLE_PERIOD / world.plant.period))
        if world.visit:
            self._place(VISITOR, world.visit.at(0.0))

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self._cycles * self.controller.plant.period

    @property
    def parts(self) -> list[Placed]:
        """The loose parts, which have a physics of their own."""
        return self.find_parts()

    def tool_states(self) -> dict[str, list[float]]:
        """For the parts' physics: each tool point's position, quaternion and gripper command."""
        return {
            arm: [*tcp.xpos.tolist(), *tcp.xquat.tolist(), *self.wiring.commands.get(arm, ())]
            for arm, tcp in self._among_parts.items()
        }

    def feel(self) -> tuple[list[float], list[float]]:
        """The torques and the flange signals of a reading."""
        return self._sensors.measure() if self._sensors else ([], [])

    def walk(self, name: str, walk: Walk) -> None:
        """Have a person set out now."""
        self._walks[name] = (walk, self.time)
        self._place(name, walk.at(0.0))

    def _place(self, name: str, stance: Stance) -> None:
        self.people[name] = stance
        place_person(self.controller.model, self.controller.data, name, stance)

    def advance(self) -> None:
        """Let one period pass."""
        self._cycles += 1
        if self._cycles % self._people_cycles == 0:
            for name, (walk, began) in list(self._walks.items()):
                self._place(name, walk.at(self.time - began))
                if self.time - began >= walk.duration:
                    del self._walks[name]
        self._tool_before[:] = self._tool.xpos
        self.controller.advance()
        colliding = self.controller.data.ncon > 0
        self.collisions += colliding and not self._colliding
        self._colliding = colliding
        if self.judge:
            self.judge.observe(self._tool.xpos, self._tool.xmat.reshape(3, 3))

    def truth(self) -> Truth:
        """As of now."""
        tool, judge = self._tool, self.judge
        speed = float(np.linalg.norm(tool.xpos - self._tool_before)) / self.controller.plant.period
        qpos = self.controller.data.qpos.tolist()
        pose = tool.xpos.tolist(), tool.xquat.tolist()
        forces = [loads.normal_force for loads in self.tools]
        truth = Truth(qpos, *pose, speed, self.collisions, dict(self.people), forces)
        truth = truth._replace(time=self.time, tools=self.tool_states())
        if judge is None:
            return truth
        return truth._replace(
            touches=judge.touches,
            clearance=judge.clearance,
            min_clearance=judge.min_clearance,
            threaded_fraction=judge.threaded_fraction,
        )
