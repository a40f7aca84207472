"""The `camera` node: publishes the pictures of a RealSense or a USB camera."""

import math
import sys
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from hrc_cell.drivers.cameras.base import refuse_recording
from hrc_cell.drivers.cameras.feed import CameraFeed
from hrc_cell.errors import InputError
from hrc_cell.nodes import convert
from hrc_cell.nodes.picture_output import PictureOutput
from hrc_cell.nodes.runtime import RELIABLE, CellNode, run_node

_POLL, _DIAGNOSTICS_PERIOD = 0.1, 1.0


class CameraNode(CellNode):
    """A camera that fails is reported and tried again. It never ends the node."""

    def __init__(self) -> None:
        super().__init__("camera")
        camera = self.cell.require_camera()
        if camera.source == "topics":
            raise InputError("the camera's 'source' is topics. Start its own driver instead.")
        refuse_recording(self.cell)
        prefix = self.text_parameter("prefix")
        self._output, self._feed = PictureOutput(self, camera, prefix), CameraFeed(camera)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self._pictures, self._faults, self._logged, self._told = 0, 0, "", -math.inf
        self.start_thread(self._relay)

    def _relay(self) -> None:
        try:
            while not self.ending.is_set():
                if picture := self._feed.poll(_POLL):
                    self._pictures += 1
                    stamp = max(self.now() - (time.monotonic() - picture.stamp), 0.0)
                    if self._output.wanted:
                        self._output.publish(picture, stamp)
                    else:
                        self._output.publish_info(picture.intrinsics, stamp)
                self._report()
        finally:
            self._feed.close()

    def _report(self) -> None:
        level, text = DiagnosticStatus.OK, f"reading {self._feed.name}"
        if self._feed.fault:
            level, text = DiagnosticStatus.ERROR, self._feed.fault
        elif not self._pictures:
            level, text = DiagnosticStatus.WARN, f"opening the {self._feed.name}"
        if text != self._logged and self._feed.fault:
            self._faults += 1
            self.get_logger().warning(text)
        elif text != self._logged:
            self.get_logger().info(text)
        elif time.monotonic() - self._told < _DIAGNOSTICS_PERIOD:
            return
        self._logged, self._told = text, time.monotonic()
        at, values = convert.stamp(self.now()), {"pictures": self._pictures, "faults": self._faults}
        name = self.get_fully_qualified_name()
        self._diagnostics.publish(convert.diagnostics(at, name, level, text, values))


def main() -> int:
    """Run the node."""
    return run_node(CameraNode)


if __name__ == "__main__":
    sys.exit(main())
