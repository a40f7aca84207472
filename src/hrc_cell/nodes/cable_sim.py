"""The `cable_sim` node: the winches' drives and the tracker, simulated on the wall clock."""

import sys
import time

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String

from hrc_cell import processes
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.cable.dynamics import SPIN, VELOCITY
from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.lockstep import warm_up
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.signals import Command
from hrc_cell.mechanisms.cable.simulator import MISHAPS, Simulator
from hrc_cell.nodes import cable_topics as topics
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LOSSY, RELIABLE, CellNode, run_node
from hrc_cell.robot.tree import WORLD

_CYCLES_PER_TRUTH = 4
_MASS_RANGE = 10.0


class CableSimNode(CellNode):
    """It waits for nobody, as real drives do not."""

    def __init__(self) -> None:
        super().__init__("cable_sim")
        rig = Rig.in_cell(self.cell)
        if not rig.settings.simulated:
            raise InputError("this cable robot is real: 'cable.driver' is not 'sim'.")
        self._settings, self._cycles = rig.settings, 0
        self._simulator = Simulator(rig, seed=self.cell.settings.sim.seed)
        warm_up()
        self._poses = self.create_publisher(PoseStamped, topics.POSE, LOSSY)
        self._winches = self.create_publisher(JointState, topics.WINCHES, LOSSY)
        self._truths = self.create_publisher(Odometry, topics.TRUTH, LOSSY)
        self._tensions = self.create_publisher(JointState, topics.TENSIONS, LOSSY)
        self._inbox = topics.Inbox(self, {topics.COMMAND: JointState})
        self.create_subscription(Float64, topics.MASS, self._on_mass, RELIABLE)
        self.create_subscription(String, topics.MISHAP, self._on_mishap, RELIABLE)
        self._began = time.monotonic()
        self.create_timer(PERIOD, self._cycle, clock=Clock(clock_type=ClockType.STEADY_TIME))
        processes.go_realtime(processes.PERMIT_PRIORITY)

    def _catch_up(self) -> float:
        self._simulator.advance((now := time.monotonic()) - self._began)
        return now

    def _on_command(self, message: JointState) -> None:
        try:
            sent = topics.time_of(self, message.header)
            _, tensions, brakes = topics.winch_values(message)
        except InputError as error:
            self.get_logger().warning(f"{topics.COMMAND}: {error}", throttle_duration_sec=5)
            return
        if time.monotonic() - sent < self._settings.sim.watchdog:
            self._simulator.take(Command(tensions, brakes))

    def _on_mass(self, message: Float64) -> None:
        low, high = self._settings.mass / _MASS_RANGE, self._settings.mass * _MASS_RANGE
        if low <= message.data <= high:
            self._catch_up()
            self._simulator.mass = message.data
        else:
            self.get_logger().warning(f"{topics.MASS} takes {low:g} to {high:g} kg.")

    def _on_mishap(self, message: String) -> None:
        if message.data in (*MISHAPS, "mend"):
            self._simulator.mishap = message.data if message.data in MISHAPS else ""
        else:
            self.get_logger().warning(f"{topics.MISHAP} takes {', '.join(MISHAPS)} or mend.")

    def _cycle(self) -> None:
        simulator, stamp = self._simulator, topics.stamp_of(self, self._catch_up())
        if command := self._inbox.newest(topics.COMMAND):
            self._on_command(command)
        if winches := simulator.winches():
            _, lengths, tensions, braked = winches
            self._winches.publish(topics.winch_message(stamp, lengths, tensions, brakes=braked))
        for pose in simulator.poses():
            measured = topics.stamp_of(self, self._began + pose.time)
            self._poses.publish(topics.pose_message(measured, pose.values))
        self._cycles += 1
        if self._cycles % _CYCLES_PER_TRUTH == 0:
            self._publish_truth(stamp)

    def _publish_truth(self, stamp: object) -> None:
        simulator, truth = self._simulator, Odometry(child_frame_id="cable_platform")
        truth.header.stamp, truth.header.frame_id = stamp, WORLD
        truth.pose.pose = convert.pose(pose := simulator.world_T_platform)
        linear, angular = truth.twist.twist.linear, truth.twist.twist.angular
        linear.x, linear.y, linear.z = (simulator.state[VELOCITY] @ pose[:3, :3]).tolist()
        angular.x, angular.y, angular.z = simulator.state[SPIN].tolist()
        self._truths.publish(truth)
        lengths, braked = simulator.lengths, simulator.braked
        self._tensions.publish(
            topics.winch_message(stamp, lengths, simulator.tensions, brakes=braked)
        )


def main() -> int:
    """Run the node."""
    return run_node(CableSimNode)


if __name__ == "__main__":
    sys.exit(main())
