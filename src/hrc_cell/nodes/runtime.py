"""What every node program shares: its parameters, its threads, and an orderly end."""

import gc
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rclpy.utilities import remove_ros_args

from hrc_cell import processes
from hrc_cell.cell.load import Cell, cell_path
from hrc_cell.errors import HrcError, InputError
from hrc_cell.launching.arguments import OWN_PARAMETERS, discovery_range, parameters_of
from hrc_cell.launching.overrides import LIVE
from hrc_cell.nodes.parameters import Parameters
from hrc_cell.nodes.transport import without_shared_memory
from hrc_cell.nodes.waking import new_executor
from hrc_cell.safety.real_arm import require_fit

T = TypeVar("T")

RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For a subscriber that wants only the newest value, from reliable and best-effort publishers."""
LOSSY = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For a stream in which a lost message must never hold up the ones behind it."""
LOG = QoSProfile(depth=100)

_LATEST_STAMP = 2.0**31 - 1
_POLL = 0.1
_REAL_TIME_ONLY = "a real arm runs on the real clock. Leave use_sim_time false."
_SWITCH_INTERVAL = 0.001


class CellNode(Node):
    """A node that works from the cell file that its parameters name."""

    serves_one_robot = False
    """Whether a cell has one such node for each robot."""

    def __init__(self, name: str) -> None:
        # The threads of DDS inherit the priority, so that no packet waits behind other work.
        self.realtime = processes.go_realtime(processes.PERMIT_PRIORITY)
        try:
            with without_shared_memory():
                super().__init__(name)
        except ParameterException as error:
            raise InputError(f"{error}. Give true or false.") from error
        processes.leave_realtime()
        self.ending = threading.Event()
        self.failure: HrcError | None = None
        self._threads: list[threading.Thread] = []
        self._declared = Parameters(self, name, self._parameter_overrides)
        self.cell: Cell = self._declared.cell
        """With the parameters applied. It is replaced when one of them changes."""
        self._cell_file, arm = cell_path(self.text_parameter("cell")), self.text_parameter("arm")
        if self.serves_one_robot and self.cell.others and not arm:
            names = " or ".join(view.arm.name for view in self.cell.views)
            raise InputError(f"the cell has several robots. Set the parameter 'arm' to {names}.")

    def refuse_what_a_real_arm_does(self) -> None:
        """For a node that moves or guards the arm, which may have been started with no launch."""
        if self.cell.arm.simulated:
            return
        if self.get_parameter("use_sim_time").value:
            raise InputError(_REAL_TIME_ONLY)
        require_fit(self.cell, self._cell_file)
        self.add_on_set_parameters_callback(_keep_real_time)

    def text_parameter(self, name: str) -> str:
        """One of those in `launching.arguments`. None of them changes while the node runs."""
        return self._declared.text(name)

    def set_parameters_atomically(self, parameter_list: list[Any]) -> Any:
        """What the parameter services call. rclpy's own checks refuse 2 for 2.0, and say little."""
        try:
            changes, cell = self._declared.change(parameter_list)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if not changes:
            return SetParametersResult(successful=True)
        if (result := super().set_parameters_atomically(changes)).successful:
            self.cell = self._declared.cell = cell
            for one in changes:
                self.get_logger().info(f"{one.name} is now {one.value}")
            result.reason = " ".join(LIVE[one.name] for one in changes if one.name in LIVE)
        return result

    def now(self) -> float:
        """The ROS time in seconds, for stamps. It can stand still or jump, so it times nothing."""
        return min(float(self.get_clock().now().nanoseconds / 1e9), _LATEST_STAMP)

    def start_thread(self, work: Callable[[], None]) -> None:
        """Run `work` beside the executor. If it raises, the node ends."""

        def guarded() -> None:
            try:
                work()
            except HrcError as error:
                self.fail(error)
            except Exception:  # noqa: BLE001 (a node with a dead thread must not live on)
                self.fail(HrcError(f"internal error:\n{traceback.format_exc()}"))

        thread = threading.Thread(target=guarded, daemon=True)
        self._threads = [*(other for other in self._threads if other.is_alive()), thread]
        thread.start()

    def in_thread(self, work: Callable[[], T]) -> Any:
        """A future of `work()`, for an action's callback to await without blocking the executor."""
        future = Future(executor=self.executor)

        def finish() -> None:
            future.set_result(work())
            self.executor.wake()

        self.start_thread(finish)
        return future

    def fail(self, error: HrcError) -> None:
        """End the node with this error."""
        self.failure = self.failure or error
        self.ending.set()

    def wind_down(self) -> None:
        """Stop whatever moves and let go of helpers; `ending` is set by now."""

    def busy(self) -> bool:
        """Whether a thread is still at work."""
        return any(thread.is_alive() for thread in self._threads)


def _keep_real_time(parameters: list[Any]) -> Any:
    asked = any(one.name == "use_sim_time" and one.value for one in parameters)
    return SetParametersResult(successful=not asked, reason=_REAL_TIME_ONLY if asked else "")


def side_node(owner: Node, name: str) -> tuple[Node, SingleThreadedExecutor]:
    """A bare node beside `owner`, with an executor that some other thread spins.

    Begin its name with an underscore, or `ros2 param list` waits for services that it lacks.
    """
    node = Node(
        name,
        context=owner.context,
        namespace=owner.get_namespace(),
        use_global_arguments=False,
        start_parameter_services=False,
        enable_rosout=False,
    )
    return node, new_executor(node)


def start_ros() -> None:
    """Raises `InputError` for a command line or a parameter file that ROS cannot read."""
    os.environ.update(discovery_range())
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        reason = re.sub(r",? at \S+\.c(pp)?:\d+", "", str(error)).strip()
        mixed = "Sequence should be of same type" in reason
        advice = " Give every number in a list a point, or put the list in quotes." * mixed
        raise InputError(f"ROS cannot start with these arguments: {reason}.{advice}") from error
    names = {f"{key}:" for kind in OWN_PARAMETERS for key in parameters_of(kind)}
    remapped = [  # ROS takes these for topics' names.
        word
        for before, word in pairwise(sys.argv)
        if before not in ("-p", "--param") and word.partition("=")[0] in names
    ]
    if stray := remove_ros_args()[1:] + remapped:
        raise InputError(
            f"'{stray[0][:200]}' would be ignored. Give a parameter as --ros-args -p NAME:=VALUE."
        )


def run_node(build: Callable[[], CellNode]) -> int:
    """Spin a node until a signal comes, its parent dies or it fails. Returns the exit status."""
    parent, stop = os.getppid(), processes.StopSignal()
    processes.thaw_with_parent()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        start_ros()
        node = build()
    except HrcError as error:
        sys.stderr.write(f"{error}\n")
        rclpy.try_shutdown()
        return error.exit_status
    executor = new_executor(node)
    # rclpy's first log message would have `inspect` index every module, which can outlast a lease.
    inspect.stack()
    gc.freeze()  # A full collection would otherwise hold every thread for most of a lease.
    try:
        while os.getppid() == parent and not (stop.received or node.ending.is_set()):
            executor.spin_once(_POLL)
    finally:
        node.ending.set()
        node.wind_down()
    for _ in range(100):  # Goals in progress get to send their results.
        if not node.busy():
            break
        executor.spin_once(0.02)
    for _ in range(3):
        executor.spin_once(0)
    if node.failure:
        node.get_logger().error(str(node.failure))
    node.destroy_node()
    rclpy.try_shutdown()
    return node.failure.exit_status if node.failure else 0
