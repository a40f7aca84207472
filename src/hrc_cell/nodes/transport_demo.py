"""The demo's way into a live simulated cell with mobile robots."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import String

from hrc_cell.mechanisms.transport.simulator import Truth, Verdict
from hrc_cell.nodes import transport_names as names
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import RELIABLE
from hrc_cell.nodes.transport_client import TransportClient

_PATIENCE = 240.0
"""s. The first start compiles the planner."""


class LiveFloor:
    """The real nodes, under the real interlock."""

    def __init__(self, client: CellClient, watch: Callable[[Truth], None]) -> None:
        """`watch` gets the ground truth, in another thread."""
        self._client, self._group = client, TransportClient(client, _PATIENCE)
        self._events = client.node.create_publisher(String, names.EVENT, RELIABLE)
        client.watch(DiagnosticStatus, names.TRUTH, RELIABLE, lambda told: watch(_truth(told)))

    def get_ready(self, listeners: Sequence[str]) -> None:
        """Wait for the group, its simulator and the nodes named."""
        client, node = self._client, self._client.node
        client.wait(lambda: names.TRUTH in client.latest, "the robots' simulator", _PATIENCE)
        self._group.status()

        def there() -> bool:
            found = node.get_node_names_and_namespaces()
            return all((name, node.get_namespace()) in found for name in listeners)

        client.wait(there, " and ".join(listeners), _PATIENCE)

    def carry(self, tell: Callable[[str, str], None]) -> dict[str, Any]:
        """Reset the cell, and follow one goal."""
        self._client.reset_simulation()
        return self._group.carry({}, tell)

    def fail(self, robot: str) -> None:
        """It falls silent."""
        self._events.publish(String(data=f"fail {robot}"))

    def take_out(self, robot: str) -> str:
        """As `hrc transport out`."""
        return self._group.set_in_service(robot, serving=False)


def _truth(status: Any) -> Truth:
    values = names.values_of(status)
    verdict = Verdict(*(values[name] for name in Verdict._fields))
    return Truth(values["time"], np.array(values["robots"]), np.array(values["payload"]), verdict)
