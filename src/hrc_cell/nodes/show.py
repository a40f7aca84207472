"""The `show` node: plays a stored motion in a loop, in a browser and as markers for rviz.

It loads no cell and no driver, and takes nothing from any topic.
"""

import os
import sys
import threading
import time

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter

from hrc_cell.errors import HrcError, InputError
from hrc_cell.launching.arguments import LAUNCHES, truth_value
from hrc_cell.launching.viewers import check_free, listening_place
from hrc_cell.nodes import marking
from hrc_cell.nodes.runtime import run_node
from hrc_cell.nodes.sketch_markers import SketchPublisher
from hrc_cell.nodes.transport import without_shared_memory
from hrc_cell.recording.motion import framing, load_motion, motion_path
from hrc_cell.settings import nearest
from hrc_cell.view.playback import Playback
from hrc_cell.view.server import start_server
from hrc_cell.view.show import ShowView

TOPIC, FRAMES = "show/markers", ("show_world", "show_floor")
"""The frames are joined to no cell's, so a stored motion never appears among live robots."""
_PERIOD, _LONGEST_STEP, _REFRESH = 1 / 30, 0.5, marking.LIFETIME / 4
"""s"""
_NICENESS = 5
"""A cell on the same machine comes first."""
_SIM_TIME = "It changes nothing here: the motion keeps to the wall clock."
_PARAMETERS = ("motion", "view", "view_address", "view_port")


class Show(Node):
    """It makes a sketch only while a page is open or somebody subscribes."""

    def __init__(self) -> None:
        os.nice(_NICENESS)
        with without_shared_memory():
            super().__init__("show")
        self.ending = threading.Event()
        self.failure: HrcError | None = None
        given = declared(self)
        self._motion = motion = load_motion(motion_path(given["motion"]))
        self._playback, whole = Playback(motion.times, motion.speed), framing(motion.sketches)
        self._row, self._sketch = 0, motion.sketches[0]
        self._view = None
        if truth_value("view", given["view"]):
            address, port = listening_place(given["view_address"], given["view_port"])
            check_free(address, port)
            server = start_server(address, port, "A stored motion")
            self._view = ShowView(server, motion, whole, self._playback)
            self._view.show(self._sketch)
            self.get_logger().info(f"the motion is shown at http://{address}:{port}")
        self._markers = SketchPublisher(self, TOPIC, FRAMES[0], whole.points)
        marking.announce(self, FRAMES)
        self._last, self._published = time.monotonic(), 0.0
        self._timer = self.create_timer(
            _PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def wind_down(self) -> None:
        """Tell the pages."""
        self._timer.cancel()
        if self._view:
            self._view.close()

    def busy(self) -> bool:
        """Never: it has no threads to wait for."""
        return False

    def _tick(self) -> None:
        now, view, wanted = time.monotonic(), self._view, self._markers.wanted
        dt, self._last = min(now - self._last, _LONGEST_STEP), now
        if not (wanted or (view and view.watched)):
            return  # So the first to look sees it from its start.
        self._playback.advance(dt)
        if view:
            view.obey()
        if moved := (row := self._playback.row) != self._row:
            self._row, self._sketch = row, self._motion.sketches[row]
        if view and view.watched:
            view.show(self._sketch)
        if wanted and (moved or now > self._published + _REFRESH):
            self._published = now
            self._markers.show(self._sketch)


def declared(node: Node) -> dict[str, str]:
    """Declare the launch's arguments as parameters that cannot change, and return them."""
    known, overrides = LAUNCHES["show"], node._parameter_overrides  # noqa: SLF001
    for name in overrides:
        if name not in _PARAMETERS and not node.has_parameter(name):
            near = nearest(name, _PARAMETERS)
            raise InputError(f"unknown parameter '{name[:200]}'. The nearest is '{near}'.")
    given = {
        n: str(overrides[n].value) if n in overrides else known[n].default for n in _PARAMETERS
    }
    for name, value in given.items():
        descriptor = ParameterDescriptor(description=known[name].description, read_only=True)
        node.declare_parameter(name, value, descriptor, True)
    clock = ParameterDescriptor(description=_SIM_TIME, type=Parameter.Type.BOOL.value)
    node.set_descriptor("use_sim_time", clock)
    return given


def main() -> int:
    """Run the node."""
    return run_node(Show)


if __name__ == "__main__":
    sys.exit(main())
