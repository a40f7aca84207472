"""The `controller` node: owns one robot's servo process, and is its face in ROS."""

import sys

from hrc_cell import processes
from hrc_cell.cell.teleop import roles_of
from hrc_cell.control.translate import Translator
from hrc_cell.nodes.arm_state import ArmState
from hrc_cell.nodes.cell_server import serve_cell
from hrc_cell.nodes.jog_server import serve_jogs
from hrc_cell.nodes.mode_server import ModeServer
from hrc_cell.nodes.neighbours import warn_if_open, watch_frames
from hrc_cell.nodes.permit_relay import PermitRelay
from hrc_cell.nodes.robot_server import RobotServer
from hrc_cell.nodes.runtime import CellNode, run_node, side_node
from hrc_cell.nodes.task_server import TaskServer
from hrc_cell.nodes.teleop_server import TeleopServer
from hrc_cell.nodes.trajectory_server import TrajectoryServer
from hrc_cell.servo.client import ServoClient
from hrc_cell.servo.setup import servo_setup


class Controller(CellNode):
    """Ends when its servo does, so that it is respawned into a latched stop."""

    serves_one_robot = True

    def __init__(self) -> None:
        super().__init__("controller")
        self.refuse_what_a_real_arm_does()
        if not self.realtime:
            self.get_logger().warning(processes.REALTIME_ADVICE)
        self._servo = ServoClient(servo_setup(self.cell, self.get_namespace()))
        relay = PermitRelay(self, self._servo)
        self._state = ArmState(self, self._servo, relay)
        chains = self._servo.setup.chains
        groups = {name: frozenset([name]) for name in chains} | {
            self.cell.arm.name: frozenset(chains)
        }
        self._servers = [
            TrajectoryServer(self, self._state.dispatcher, name, group)
            for name, group in groups.items()
        ]
        streams, self._streams = side_node(self, f"_{self.get_name()}_targets")
        dispatcher, prefix = self._state.dispatcher, self.get_parameter("prefix").value
        arms = [(limb, Translator(self.cell, limb, prefix)) for limb in self.cell.limbs]
        self._modes = [ModeServer(self, streams, dispatcher, *arm) for arm in arms]
        self._tasks = [
            TaskServer(self, dispatcher, *arm) for arm in arms if self.cell.wrench_source
        ]
        serve_jogs(self, streams, dispatcher, prefix)
        for role, name in roles_of(self.cell.settings.teleop, self.cell.limbs).items():
            self._state.listeners.append(TeleopServer(self, streams, dispatcher, role, name).take)
        self._robot = RobotServer(self, dispatcher)
        if self.cell.index == 0:
            serve_cell(self, self._cell_file)
        warn_if_open(self)
        watch_frames(self)
        processes.go_before_other_work()
        self.start_thread(self._take_targets)
        self.start_thread(lambda: relay.spin(self.ending))
        self.start_thread(self._stream)

    def wind_down(self) -> None:
        """Brake along the path, then let go of the robot."""
        self._servo.close()

    def _take_targets(self) -> None:
        while not self.ending.is_set():
            self._streams.spin_once(0.1)

    def _stream(self) -> None:
        self._state.stream()
        if not self.ending.is_set():
            raise self._servo.helper.failure("the servo process")


def main() -> int:
    """Run the node."""
    return run_node(Controller)


if __name__ == "__main__":
    sys.exit(main())
