"""The `sim` node: owns the physics process, and publishes the simulated sensors and the truth."""

import array
import json
import math
import sys
import time
from collections import deque
from functools import partial
from typing import Any

from geometry_msgs.msg import Point
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from hrc_cell import processes
from hrc_cell.cell.devices import Scanner
from hrc_cell.cell.scene import WORLD
from hrc_cell.errors import InputError
from hrc_cell.msg import SafetyInputs, SimTruth
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LATEST, RELIABLE, CellNode, run_node
from hrc_cell.nodes.sim_camera import SimCameraFeed, State
from hrc_cell.nodes.sim_robots import SimRobots, ask
from hrc_cell.safety.scans import Sweep
from hrc_cell.sim import devices
from hrc_cell.sim.live import WALK_IN, WALK_TO
from hrc_cell.sim.people import VISITOR, Stance, as_far_as_free
from hrc_cell.sim.physics import Truth
from hrc_cell.sim.sensors import Sensors, sweep_of

_FARTHEST = 100.0
"""m from the origin to which the visitor can be sent."""


class SimNode(CellNode):
    """Ends when the physics does."""

    def __init__(self) -> None:
        super().__init__("sim")
        if not self.cell.arm.simulated:
            raise InputError("a real arm takes no simulated inputs. Start no 'sim' node beside it.")
        self._sim = self.cell.settings.sim
        self._prefix = self.text_parameter("prefix")
        self._robots = SimRobots(self)
        self._world, self._physics = self._robots.world, self._robots.own
        self._latest: tuple[float, Truth] | None = None
        self._walk_began, self._led = -math.inf, False
        self._truth = self.create_publisher(SimTruth, "sim/truth", RELIABLE)
        # The game's buzzer: a sensor that a real ring and wire have too.
        self._buzzer = self.create_publisher(Bool, "wire/touch", RELIABLE)
        self._touches, self._touching = 0, False
        self._devices = devices.Devices(self.cell.settings)
        self._inputs = self.create_publisher(SafetyInputs, "safety/inputs", RELIABLE)
        self.create_subscription(SafetyInputs, "sim/force_inputs", self._on_force, RELIABLE)
        self.create_subscription(Point, "sim/walk_to", self._on_walk_to, LATEST)
        self.create_service(Trigger, "sim/walk_in", self._on_walk_in)
        self.start_thread(self._follow_physics)
        for index, scanner in enumerate(self.cell.settings.safety.scanners):
            if scanner.name not in self._sim.leave_out:
                scans = self.create_publisher(LaserScan, scanner.topic, RELIABLE)
                self.start_thread(partial(self._run_scanner, scanner, scans, index))
        self._camera = None
        if self.cell.simulates_camera:
            self._camera = SimCameraFeed(self, self._world, self._prefix, self._to_photograph)

    def wind_down(self) -> None:
        """The physics goes on until the servo has braked."""
        if self._camera:
            self._camera.close()
        self._robots.close()

    def _on_force(self, inputs: SafetyInputs) -> None:
        self._devices.force(dict(zip(inputs.names, inputs.values, strict=False)))

    def _on_walk_in(self, _: Any, response: Any) -> Any:
        start = self._sim.visitor.route[0] if self._sim.visitor else (0.0, 0.0)
        if self._world.visit is None:
            response.message = "this cell has no visitor; give it 'sim.visitor'"
        elif time.monotonic() - self._walk_began < self._world.visit.duration:
            response.message = "the visitor is already on the way"
        elif self._led and math.dist(self._visitor() or start, start) > 0.01:
            response.message = f"the visitor was led away; lead them back to {start} first"
        else:
            ask(self._physics, WALK_IN)
            self._walk_began, self._led, response.success = time.monotonic(), False, True
        return response

    def _on_walk_to(self, goal: Point) -> None:
        if not (abs(goal.x) <= _FARTHEST and abs(goal.y) <= _FARTHEST):
            self.get_logger().warning(f"sim/walk_to is ignored: keep it within {_FARTHEST:g} m")
        elif here := self._visitor():
            end = as_far_as_free(here, (goal.x, goal.y), self.cell.settings.fixtures)
            ask(self._physics, WALK_TO.pack(*end))
            self._walk_began, self._led = -math.inf, True

    def _visitor(self) -> tuple[float, float] | None:
        stance = self._latest[1].people.get(VISITOR) if self._latest else None
        return (stance.x, stance.y) if stance else None

    def _follow_physics(self) -> None:
        """The safety devices are hardware, so they get real-time priority where that is allowed."""
        processes.go_realtime(processes.PERMIT_PRIORITY)
        while packet := self._physics.receive():
            fields, cycles, overruns, late = json.loads(packet)
            truth = self._robots.with_the_others(Truth(*fields))
            truth = truth._replace(people={name: Stance(*p) for name, p in truth.people.items()})
            self._latest = (self.now(), truth)
            if levels := self._devices.levels(time.monotonic(), truth.people.values()):
                inputs = SafetyInputs(
                    source=devices.SOURCE, names=list(levels), values=list(levels.values())
                )
                inputs.header.stamp = convert.stamp(self.now())
                self._inputs.publish(inputs)
            self._publish_truth(truth, cycles, overruns, late)
        if not self.ending.is_set():
            raise self._physics.failure("the physics process")

    def _publish_truth(self, truth: Truth, cycles: int, overruns: int, late: int) -> None:
        message = SimTruth(
            ring_speed=truth.tool_speed,
            touches=truth.touches,
            clearance=truth.clearance,
            min_clearance=truth.min_clearance,
            threaded_fraction=truth.threaded_fraction,
            collisions=truth.collisions,
            normal_force=truth.normal_force,
            people=[Point(x=float(p.x), y=float(p.y)) for p in truth.people.values()],
            cycles=cycles,
            overruns=overruns,
            late_replies=late,
        )
        message.robot_contacts, message.robot_clearance = self._robots.nearness
        message.header.stamp, message.header.frame_id = convert.stamp(self.now()), WORLD
        position, turn = message.ring.position, message.ring.orientation
        position.x, position.y, position.z = truth.tool_position
        turn.w, turn.x, turn.y, turn.z = truth.tool_quaternion_wxyz
        self._truth.publish(message)
        if truth.touches != self._touches or truth.clearance <= 0 or self._touching:
            self._touching = truth.touches != self._touches or truth.clearance <= 0
            self._touches = truth.touches
            self._buzzer.publish(Bool(data=self._touching))

    def _run_scanner(self, scanner: Scanner, publisher: Any, index: int) -> None:
        processes.go_realtime(processes.PERMIT_PRIORITY)
        sensors, flaws = Sensors(self._world, self._sim.seed + index), self._sim.scanner
        *geometry, _ = sweep_of(scanner, flaws)
        fields = dict(zip(Sweep._fields, geometry, strict=False))
        in_transit: deque[tuple[float, LaserScan]] = deque()
        next_sweep, mishaps = time.monotonic(), self._robots.scanner_mishaps
        while not self.ending.is_set():
            now = time.monotonic()
            while in_transit and in_transit[0][0] <= now:
                publisher.publish(in_transit.popleft()[1])
            if now >= next_sweep:
                next_sweep = max(next_sweep + scanner.period, now)
                if self._latest and not mishaps.is_pulled(scanner):
                    scan = LaserScan(
                        **fields, angle_max=scanner.sweep / 2, scan_time=float(scanner.period)
                    )
                    scan.header.stamp, scan.header.frame_id = (
                        convert.stamp(self.now()),
                        convert.frame_id(self._prefix, scanner.name),
                    )
                    sensors.pose(self._latest[1].qpos, self._latest[1].people)
                    ranges = mishaps.seen(scanner, sensors.scan(scanner, flaws))
                    scan.ranges = array.array("f", ranges.tobytes())
                    in_transit.append((now + scanner.latency, scan))
            wake = min(next_sweep, in_transit[0][0]) if in_transit else next_sweep
            time.sleep(max(wake - time.monotonic(), 0.0))

    def _to_photograph(self) -> tuple[float, State] | None:
        if self._latest is None:
            return None
        taken, truth = self._latest
        return taken, (truth.qpos, truth.people, truth.parts)


def main() -> int:
    """Run the node."""
    return run_node(SimNode)


if __name__ == "__main__":
    sys.exit(main())
