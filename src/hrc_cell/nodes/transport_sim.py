"""The `transport_sim` node: simulated bases behind the topics that real ones would serve."""

import array
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Float64, String

from hrc_cell import processes
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.lifter import design_lifter
from hrc_cell.mechanisms.transport import Site, state
from hrc_cell.mechanisms.transport import simulator as floor
from hrc_cell.mechanisms.transport.pilot import PERIOD
from hrc_cell.nodes import convert
from hrc_cell.nodes import transport_names as names
from hrc_cell.nodes.runtime import LATEST, RELIABLE, CellNode, run_node

_JOINT_CYCLES, _TRUTH_CYCLES, _SCAN_CYCLES = 2, 5, round(floor.SCAN_PERIOD / PERIOD)
_LONGEST_STALL = 1.0


class TransportSimNode(CellNode):
    """It runs on the wall clock, like hardware."""

    def __init__(self) -> None:
        super().__init__("transport_sim")
        site = Site.of(self.cell)
        self._settings = settings = site.settings
        if not settings.simulated:
            raise InputError(
                "these robots are real. Set 'transport.driver' to sim to simulate them."
            )
        self._floor, self._design = (
            floor.Simulator(settings, site.fixtures),
            design_lifter(settings.lifter),
        )
        self._floor.advance(PERIOD)
        self._floor.scan(0)
        kinds = {"odom": Odometry, "joint_states": JointState, "scan": LaserScan}
        self._outputs = [
            [self.create_publisher(kind, f"{name}/{topic}", 1) for topic, kind in kinds.items()]
            for name in settings.names
        ]
        drive = TwistStamped if settings.links.stamped else Twist
        for k, name in enumerate(settings.names):
            self.create_subscription(drive, f"{name}/cmd_vel", partial(self._on_drive, k), LATEST)
            self.create_subscription(
                Float64, f"{name}/lift_command", partial(self._on_lift, k), LATEST
            )
        self.create_subscription(String, names.EVENT, self._on_event, RELIABLE)
        self._truth = self.create_publisher(DiagnosticStatus, names.TRUTH, RELIABLE)
        self._cycle, self._last = 0, time.monotonic()
        self.create_timer(PERIOD, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))
        processes.go_realtime(processes.PERMIT_PRIORITY)

    def _on_drive(self, k: int, message: Any) -> None:
        twist = getattr(message, "twist", message)
        if math.isfinite(twist.linear.x + twist.angular.z):
            self._floor.command[k, :2] = twist.linear.x, twist.angular.z
            self._floor.commanded[k] = self._floor.time

    def _on_lift(self, k: int, message: Any) -> None:
        low, high = self._design.angle(0), self._design.angle(1)
        if math.isfinite(message.data):
            self._floor.command[k, state.RAISE] = (message.data - low) / (high - low)

    def _on_event(self, message: Any) -> None:
        word, _, name = message.data.partition(" ")
        world = self._floor
        events: dict[str, Callable[[int], None]] = {
            "fail": world.fail,
            "mend": partial(world.fail, failed=False),
            "remove": world.take_away,
        }
        if message.data == "unload":
            world.unload()
        elif word in events and name in self._settings.names:
            events[word](self._settings.names.index(name))
        else:
            self.get_logger().warning(
                "An event is 'unload', or 'fail', 'mend' or 'remove' and a robot."
            )

    def _step(self) -> None:
        now, stamp = time.monotonic(), convert.stamp(self.now())
        gone, self._last, self._cycle = min(now - self._last, _LONGEST_STALL), now, self._cycle + 1
        for _ in range(steps := math.ceil(gone / (1.5 * PERIOD))):
            self._floor.advance(gone / steps)
        for k, mute in enumerate(self._floor.bases["mute"].tolist()):
            if not mute:
                self._tell(k, stamp)
        if self._cycle % _TRUTH_CYCLES == 0 and self._truth.get_subscription_count():
            truth = self._floor.truth()
            values = {"time": truth.time, "robots": truth.robots.round(5).tolist()}
            values |= {"payload": truth.payload.round(5).tolist(), **truth.verdict._asdict()}
            self._truth.publish(names.status_of("ground truth", values))

    def _tell(self, k: int, stamp: Any) -> None:
        (odom, joints, scans), name = self._outputs[k], self._settings.robots[k].name
        x, y, heading, share, press, load = self._floor.sensed[k, : state.POSE_TIME].tolist()
        left, right = (float(self._floor.bases[side][k]) for side in ("left", "right"))
        message = Odometry(child_frame_id=f"{name}/base_link")
        message.header.stamp, message.header.frame_id = stamp, self._settings.links.frame
        pose, twist = message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
        twist.linear.x, twist.angular.z = (
            (left + right) / 2,
            (right - left) / self._settings.lifter.track,
        )
        odom.publish(message)
        if (self._cycle + k) % _JOINT_CYCLES == 0:
            position, effort = [self._design.angle(share), 0.0, 0.0], [0.0, press, load]
            message = JointState(name=names.JOINTS, position=position, effort=effort)
            message.header.stamp = stamp
            joints.publish(message)
        if (self._cycle + k) % _SCAN_CYCLES == 0:
            message = LaserScan(angle_min=floor.FIRST_BEAM, angle_increment=floor.BEAM_STEP)
            message.angle_max = floor.FIRST_BEAM + (floor.BEAMS - 1) * floor.BEAM_STEP
            message.scan_time, message.range_max = floor.SCAN_PERIOD, floor.FARTHEST
            message.header.stamp, message.header.frame_id = stamp, f"{name}/base_link"
            message.ranges = array.array("f", self._floor.scan(k).astype("f").tobytes())
            scans.publish(message)


def main() -> int:
    """Run the node."""
    return run_node(TransportSimNode)


if __name__ == "__main__":
    sys.exit(main())
