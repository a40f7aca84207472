"""An ordinary ROS client of a running cell, for the commands that talk to one."""

import math
import os
import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import Any, Self

import rclpy
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from hrc_cell.cell.load import Cell, load_cell
from hrc_cell.errors import HrcError
from hrc_cell.launching.arguments import discovery_range
from hrc_cell.msg import ArmStatus
from hrc_cell.nodes.action_client import ActionClient
from hrc_cell.nodes.runtime import LATCHED, LATEST
from hrc_cell.nodes.transport import without_shared_memory
from hrc_cell.nodes.waking import new_executor

_POLL, _ASK_AGAIN, _START_UNANSWERED = 0.01, 1.0, 11.0


class CellClient:
    """A context manager around a node that spins in a thread of its own."""

    def __init__(
        self, namespace: str = "", tend: Callable[[], None] = lambda: None, name: str = "hrc"
    ) -> None:
        """`tend` is called all through every wait, and may raise to end it."""
        self._tend = tend
        os.environ.update(discovery_range())
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        with without_shared_memory():
            self.node = rclpy.create_node(
                f"{name}_{os.getpid()}",
                namespace=namespace,
                context=self._context,
                enable_rosout=False,
            )
        self.latest: dict[str, Any] = {}
        """By topic, the last message of those that `watch` names."""
        self._services: dict[str, Any] = {}
        self._executor = new_executor(self.node)
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(
        self,
        _kind: type[BaseException] | None,
        _error: BaseException | None,
        _at: TracebackType | None,
    ) -> None:
        self._ending.set()
        self._executor.wake()
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def watch(
        self,
        kind: type,
        topic: str,
        qos: QoSProfile = LATEST,
        then: Callable[[Any], None] | None = None,
    ) -> None:
        """Keep a topic's last message in `latest`, and pass each to `then`."""

        def keep(message: Any) -> None:
            self.latest[topic] = message
            if then:
                then(message)

        self.node.create_subscription(kind, topic, keep, qos)

    def wait(self, condition: Callable[[], object], what: str, timeout: float = 5.0) -> None:
        """Until `condition` holds. If the time runs out, and `what` is named, that is an error."""
        deadline = time.monotonic() + timeout
        while not condition():
            self._tend()
            if time.monotonic() > deadline:
                if not what:
                    return
                raise HrcError(
                    f"no answer from {what} in {timeout:g} s. Is the cell running, with the "
                    f"namespace {self.node.get_namespace()} and this ROS_DOMAIN_ID?"
                )
            time.sleep(_POLL)

    def tend(self) -> None:
        """For a caller that waits in a loop of its own."""
        self._tend()

    def action(self, kind: type, name: str) -> Any:
        """A new client of an action."""
        return ActionClient(self.node, kind, name)

    def service(self, name: str, kind: type = Trigger) -> Any:
        """The client of a service. Making it early saves time at the call."""
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
        return self._services[name]

    def trigger(
        self, name: str, timeout: float = 5.0, *, ask_again: bool = True
    ) -> tuple[bool, str]:
        """Call a std_srvs/Trigger service, and return its `success` and `message`."""
        client = self.service(name)
        self.wait(client.service_is_ready, name, timeout)
        answers: list[Any] = []
        asked = -math.inf

        def answered() -> bool:
            """A server that was killed still looks ready for a while, so ask again if need be."""
            nonlocal asked
            again = ask_again and time.monotonic() - asked > _ASK_AGAIN
            if not answers or (again and not any(answer.done() for answer in answers)):
                asked = time.monotonic()
                answers.append(client.call_async(Trigger.Request()))
            return any(answer.done() for answer in answers)

        self.wait(answered, name, timeout)
        response = next(answer for answer in answers if answer.done()).result()
        return response.success, response.message

    def reset_simulation(self, timeout: float = 60.0) -> None:
        """Start the robot and reset the cell, by services that only a simulated cell has."""
        deadline, start, starting = time.monotonic() + timeout, self.service("sim/start"), None
        asked = -math.inf
        while not (answer := self.trigger("sim/reset", timeout))[0]:
            pause = _START_UNANSWERED if starting and not starting.done() else _ASK_AGAIN
            if time.monotonic() - asked > pause and start.service_is_ready():
                starting, asked = start.call_async(Trigger.Request()), time.monotonic()
            if time.monotonic() > deadline:
                raise HrcError(f"the cell is not ready after {timeout:g} s: {answer[1]}")
            self.wait(lambda: False, "", 0.1)

    def _spin(self) -> None:
        while not self._ending.is_set():
            self._executor.spin_once(0.1)


def running_cell(namespace: str, cell: str, robot: str, arm: str = "") -> Cell:
    """A cell file's cell, with the driver with which it is running now, real or simulated."""
    simulated = load_cell(cell, robot=robot, driver="sim")
    topic = f"{simulated.chosen(arm).limbs[0].name}/status"
    with CellClient(namespace) as client:
        client.watch(ArmStatus, topic, LATCHED)
        client.wait(lambda: topic in client.latest, "the cell", 10.0)
        status = client.latest[topic]
    kept = simulated.others and load_cell(cell, stand_in=True).view(arm).arm.driver == status.driver
    driver = "" if kept else status.driver  # Each may have its own.
    return load_cell(cell, robot=robot, driver=driver, stand_in=status.simulated).view(arm)
