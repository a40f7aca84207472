"""The `host` node: tells a safety node on another host that this part of the cell is there."""

import os
import sys

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from hrc_cell import processes
from hrc_cell.nodes.runtime import LOSSY, CellNode, run_node
from hrc_cell.safety import hosts


class HostNode(CellNode):
    """A launch with `here` or `elsewhere` starts one, unless it starts the safety node."""

    def __init__(self) -> None:
        super().__init__("host")
        groups = hosts.fingerprints(self.cell.settings)
        self._report = DiagnosticStatus(
            name=self.text_parameter("here"),
            hardware_id=os.uname().nodename,
            values=[KeyValue(key=key, value=value) for key, value in groups.items()],
        )
        self._publisher = self.create_publisher(DiagnosticStatus, hosts.TOPIC, LOSSY)
        self.start_thread(self._keep_reporting)

    def _keep_reporting(self) -> None:
        processes.go_realtime(processes.PERMIT_PRIORITY)
        while not self.ending.wait(hosts.REPORT_PERIOD):
            self._publisher.publish(self._report)


def main() -> int:
    """Run the node."""
    return run_node(HostNode)


if __name__ == "__main__":
    sys.exit(main())
