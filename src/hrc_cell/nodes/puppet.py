"""The `puppet` node: a simulated arm on a spring, whose end is dragged in rviz or a browser.

It loads no cell and no driver. Its topics are under `puppet/`, by names that no cell uses.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from geometry_msgs.msg import PointStamped
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from hrc_cell.errors import HrcError, InputError
from hrc_cell.launching.arguments import LAUNCHES, truth_value
from hrc_cell.launching.viewers import check_free, listening_place
from hrc_cell.mechanisms.puppet.live import KNOBS, LivePuppet
from hrc_cell.mechanisms.puppet.robots import load_marionette
from hrc_cell.nodes import convert
from hrc_cell.nodes.puppet_markers import FRAMES, Handle, Shapes
from hrc_cell.nodes.runtime import LATEST, RELIABLE, run_node
from hrc_cell.nodes.transport import without_shared_memory
from hrc_cell.settings import nearest
from hrc_cell.text import printable
from hrc_cell.view.puppet import PuppetView
from hrc_cell.view.server import start_server

_PERIOD, _LONGEST_STEP, _NOTICE = 1 / 30, 0.1, 5.0
"""s"""
_NICENESS = 5
"""A cell on the same machine comes first."""
_FIXED = ("robot", "arm", "view", "view_address", "view_port")
_SIM_TIME = "true takes the stamps from /clock. The motion keeps to the wall clock."
_SLOW = "The motion is too fast to follow in real time, and is shown slowed."
_DIVERGED = "The simulation diverged and has started again. Give more damping or less stiffness."


class Puppet(Node):
    """`KNOBS` are parameters that can be set while it runs."""

    def __init__(self) -> None:
        os.nice(_NICENESS)
        with without_shared_memory():
            super().__init__("puppet")
        self.ending = threading.Event()
        self.failure: HrcError | None = None
        given = self._given()
        self._puppet = puppet = LivePuppet(load_marionette(given["robot"], given["arm"]))
        puppet.adjust({name: given[name] for name in KNOBS if given[name]})
        for name, value in ({key: given[key] for key in _FIXED} | puppet.settings).items():
            descriptor = ParameterDescriptor(
                description=LAUNCHES["puppet"][name].description,
                read_only=name in _FIXED,
                dynamic_typing=name in KNOBS,  # So that 2 will do for 2.0.
            )
            if name in KNOBS:
                descriptor.floating_point_range = [FloatingPointRange(to_value=KNOBS[name].most)]
            self.declare_parameter(name, value, descriptor, True)
        clock = ParameterDescriptor(description=_SIM_TIME, type=Parameter.Type.BOOL.value)
        self.set_descriptor("use_sim_time", clock)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._view = None
        if truth_value("view", given["view"]):
            address, port = listening_place(given["view_address"], given["view_port"])
            check_free(address, port)
            server = start_server(address, port, f"Puppet: {puppet.marionette.name}, simulated")
            self._view = PuppetView(server, puppet)
            self.get_logger().info(f"the puppet is shown at http://{address}:{port}")
        self._shapes, self._handle = Shapes(self, puppet), Handle(self, puppet, self._drag)
        self._joints = self.create_publisher(JointState, "puppet/simulated_joints", RELIABLE)
        self.create_subscription(PointStamped, "puppet/spring_end", self._on_point, LATEST)
        self.create_service(Trigger, "puppet/restart", self._on_restart)
        self._last, self._notice = time.monotonic(), ("", 0.0)
        self._timer = self.create_timer(
            _PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def wind_down(self) -> None:
        """Leave no handle that would seem to work."""
        self._timer.cancel()
        self._handle.erase()
        if self._view:
            self._view.close()

    def busy(self) -> bool:
        """Never: it has no threads to wait for."""
        return False

    def _given(self) -> dict[str, str]:
        given = {name: LAUNCHES["puppet"][name].default for name in (*_FIXED, *KNOBS)}
        for name, parameter in self._parameter_overrides.items():
            if name in given:
                given[name] = str(parameter.value)
            elif not self.has_parameter(name):
                near = nearest(name, given)
                raise InputError(f"unknown parameter '{name[:200]}'. The nearest is '{near}'.")
        return given

    def _on_parameters(self, parameters: list[Any]) -> Any:
        try:
            self._puppet.adjust({one.name: one.value for one in parameters if one.name in KNOBS})
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _on_point(self, message: Any) -> None:
        self._drag(message.header.frame_id, message.point)

    def _on_restart(self, _request: Any, response: Any) -> Any:
        self._puppet.reset()
        response.success = True
        return response

    def _drag(self, frame: str, point: Any) -> None:
        if frame in ("", *FRAMES):
            self._attempt(self._puppet.drag, convert.xyz(point))
        else:
            self._tell(f"The frame '{printable(frame[:80])}' is unknown. Give {FRAMES[0]}.")

    def _adjust(self, settings: Mapping[str, float]) -> None:
        self._puppet.adjust(settings)
        self.set_parameters([Parameter(n, value=self._puppet.settings[n]) for n in settings])

    def _attempt(self, change: Callable[[Any], None], value: object) -> None:
        try:
            change(value)
        except InputError as error:
            self._tell(f"Ignored: {error}")

    def _tell(self, text: str) -> None:
        self._notice = text, time.monotonic() + _NOTICE
        self.get_logger().warning(text, throttle_duration_sec=_NOTICE)

    def _tick(self) -> None:
        puppet, now = self._puppet, time.monotonic()
        if self._view:
            wishes = self._view.wishes()
            if wishes.restart:
                puppet.reset()
            if wishes.place is not None:
                self._attempt(puppet.drag, wishes.place)
            if wishes.settings:
                self._attempt(self._adjust, wishes.settings)
        dt, self._last = min(max(now - self._last, 1e-3), _LONGEST_STEP), now
        if (share := puppet.advance(dt)) is None or share < 1:
            self._tell(_DIVERGED if share is None else _SLOW)
        state = JointState(name=list(puppet.marionette.joints))
        state.header.stamp = self.get_clock().now().to_msg()
        state.position, state.velocity = map(convert.floats, (puppet.positions, puppet.rates))
        self._joints.publish(state)
        self._shapes.show()
        self._handle.show()
        if self._view:
            self._view.show(self._notice[0] if now < self._notice[1] else "")


def main() -> int:
    """Run the node."""
    return run_node(Puppet)


if __name__ == "__main__":
    sys.exit(main())
