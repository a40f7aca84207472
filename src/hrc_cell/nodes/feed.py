"""The newest messages of a cell, with their ages, for the programs that only look."""

import math
import time
from collections.abc import Iterable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from hrc_cell.msg import ArmStatus, SafetyState, SimParts, SimTruth
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LATCHED, LATEST, side_node
from hrc_cell.sim.placed import Placed
from hrc_cell.view.parts import PartsNow
from hrc_cell.view.status import Arm, Safety

STALE = 0.7
"""s without a message after which a topic's last one is no longer shown as the present."""


class Feed:
    """No executor serves its subscriptions, so a fast topic costs only as much as it is polled."""

    def __init__(self, owner: Node) -> None:
        self._owner = owner
        self._node, _ = side_node(owner, f"_{owner.get_name()}_feed")
        self._subscriptions: dict[str, Any] = {}
        self._latched: set[str] = set()
        self._last: dict[str, tuple[float, Any]] = {}
        self.news: dict[str, list[tuple[float, Any]]] = {}
        """By topic, the monotonic times and the messages that the last `poll` brought."""
        self.arms: list[str] = []
        self.watch(SafetyState, "safety/state", LATCHED)

    def watch(self, kind: type, topic: str, qos: QoSProfile = LATEST) -> None:
        """Subscribe, unless that has been done."""
        if topic not in self._subscriptions:
            name = self._owner.resolve_topic_name(topic)
            self._subscriptions[topic] = self._node.create_subscription(
                kind, name, lambda _: None, qos
            )
            self._latched |= {topic} if qos is LATCHED else set()

    def forget(self, topic: str) -> None:
        """Unsubscribe, unless that has been done."""
        if topic in self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop(topic))
            self._last.pop(topic, None)

    def watch_arms(self, names: Iterable[str]) -> None:
        """Follow the status of these arms too."""
        self.arms = sorted({*self.arms, *names})
        for name in self.arms:
            self.watch(ArmStatus, f"{name}/status", LATCHED)

    def watch_people(self) -> None:
        """Follow the simulator's people."""
        self.watch(SimTruth, "sim/truth")

    def watch_parts(self) -> None:
        """Follow its loose parts and fingers."""
        self.watch(SimParts, "sim/parts")

    def poll(self) -> None:
        """Take what has come."""
        self.news = {}
        for topic, subscription in self._subscriptions.items():
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, False):
                    message, received = taken[0], taken[1]["received_timestamp"]
                    waited = max(time.time_ns() - received, 0) / 1e9 if received else 0.0
                    at = time.monotonic() - waited
                    self.news.setdefault(topic, []).append((at, message))
                    # A node that hangs still hands out its latched message, however old.
                    proven = topic in self._last or topic not in self._latched
                    self._last[topic] = (at if proven else -math.inf, message)

    def fresh(self, topic: str, stale: float = STALE) -> Any:
        """The topic's last message, or None if that is stale."""
        at, message = self._last.get(topic, (-math.inf, None))
        return message if time.monotonic() - at < stale else None

    def safety(self) -> Safety | None:
        """None while the safety node is silent."""
        if (state := self.fresh("safety/state")) is None:
            return None
        return Safety(state.state, state.reason, state.speed_scale, tuple(state.closed_stations))

    def arm_states(self) -> dict[str, Arm | None]:
        """None for an arm whose controller is silent."""
        messages = {name: self.fresh(f"{name}/status") for name in self.arms}
        return {
            name: status and Arm(*(getattr(status, field) for field in Arm._fields))
            for name, status in messages.items()
        }

    def parts(self) -> PartsNow | None:
        """None while the simulator is silent about them."""
        if (truth := self.fresh("sim/parts")) is None:
            return None
        placed = [Placed(p.number, p.kind, convert.matrix(p.pose)) for p in truth.parts]
        return PartsNow(placed, dict(zip(truth.arms, truth.gaps, strict=False)))

    def person(self) -> tuple[float, float] | None:
        """World x and y of the simulator's visitor."""
        truth = self.fresh("sim/truth")
        return (truth.people[0].x, truth.people[0].y) if truth and truth.people else None
