"""The stage of the cable robot's demo, in a launched cell."""

import math
import time
from collections.abc import Callable, Sequence

from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from hrc_cell.mechanisms.cable.signals import Outcome, Sample
from hrc_cell.nodes import cable_topics as topics
from hrc_cell.nodes import convert
from hrc_cell.nodes.cable_client import CableClient
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LOSSY, RELIABLE

_PATIENCE = 120.0


class LiveStage:
    """As `studies.cable.delivery.Stage`."""

    def __init__(self, client: CellClient) -> None:
        self._client, self._robot = client, CableClient(client)
        self.samples: list[Sample] = []
        self._ready, self._began = False, math.nan
        self._masses = client.node.create_publisher(Float64, topics.MASS, RELIABLE)
        client.watch(JointState, topics.TENSIONS)
        client.watch(Odometry, topics.TRUTH, LOSSY, self._on_truth)
        client.service("sim/walk_in")

    @property
    def fraction(self) -> float:
        """Of the present move."""
        return float(self._robot.status["fraction"])

    @property
    def clips(self) -> int:
        """The cycles in which the law has asked for a tension beyond the limits."""
        return int(self._robot.status["tension_clips"])

    def get_ready(self, listeners: Sequence[str]) -> None:
        """Wait for the cell and the nodes with these names, and clear the latch of its start."""
        client = self._client

        def listening() -> bool:
            found = client.node.get_subscriptions_info_by_topic("sim/truth")
            return all(any(name in one.node_name for one in found) for name in listeners)

        self._robot.get_ready(_PATIENCE)
        client.wait(listening, f"the {' or the '.join(listeners)}", _PATIENCE)
        client.wait(lambda: topics.TENSIONS in client.latest, "cable_sim", _PATIENCE)
        client.wait(self._masses.get_subscription_count, "cable_sim", _PATIENCE)
        client.reset_simulation(_PATIENCE)
        client.wait(lambda: not self._robot.status["latched"], "the cable node's reset")
        self._ready = True
        client.wait(lambda: self.samples, "cable_sim")

    def move(self, to: str | Sequence[float], meanwhile: Callable[[], None]) -> Outcome:
        """To its end."""
        result = self._robot.move(to, meanwhile)
        return Outcome(result.status, result.message)

    def walk_in(self) -> None:
        """Send the visitor."""
        self._client.trigger("sim/walk_in")

    def set_mass(self, mass: float) -> None:
        """Change the true load."""
        self._masses.publish(Float64(data=mass))

    def wait(self, seconds: float) -> None:
        """That long."""
        end = time.monotonic() + seconds
        self._client.wait(lambda: time.monotonic() > end, "", 2 * seconds)

    def _on_truth(self, truth: Odometry) -> None:
        if not self._ready:
            return
        now, status = convert.seconds(truth.header.stamp), self._robot.status
        self._began = now if math.isnan(self._began) else self._began
        pose, speed = convert.matrix(truth.pose.pose), convert.xyz(truth.twist.twist.linear)
        tensions = topics.winch_values(self._client.latest[topics.TENSIONS])[1]
        told = status["mass_kg"], status["state"], status["reason"]
        self.samples.append(Sample(now - self._began, pose, math.hypot(*speed), tensions, *told))
