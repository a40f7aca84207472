"""Finds out what a running cell does, from its topics and the ROS graph alone."""

from typing import NamedTuple

from hrc_cell.cell.feeders import FEEDERS
from hrc_cell.msg import Heartbeat
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.feed import Feed
from hrc_cell.view.status import Arm, Feeder, Safety

_TARGETS = ("pose", "twist", "wrench")
_DISCOVERY = 1.5
"""s that senders are given to show up in the graph, which never says when it is complete."""
_PROCESS_PART = 12
"""Bytes of a publisher's DDS identifier that stand for its process."""


class Survey(NamedTuple):
    """None stands for a node that is silent."""

    safety: Safety | None
    arms: dict[str, Arm | None]
    senders: dict[str, list[str]]
    """By arm, the nodes that are connected to the topics or the action that command it."""
    other_cells: list[str]
    """The namespaces of the other cells in this ROS domain."""
    played: bool
    """One process speaks for the safety node and the controller, as a bag's player does."""
    feeders: dict[str, Feeder | None]


def survey(client: CellClient, timeout: float) -> Survey:
    """Listen until the safety node and every arm have been heard, or the time is up."""
    node, feed = client.node, Feed(client.node)
    here = node.get_namespace().rstrip("/")

    def offered(kind: str, ending: str) -> list[str]:
        return [
            topic.removesuffix(ending)
            for topic, kinds in node.get_topic_names_and_types()
            if f"hrc_cell/msg/{kind}" in kinds
            and topic.endswith(ending)
            and node.count_publishers(topic)
        ]

    def feeders() -> dict[str, Feeder | None]:
        permitted = offered("Permit", "/permit")
        names = [n for n in FEEDERS if f"{here}/{n}" in permitted and n not in feed.arms]
        for name in names:
            feed.watch(Heartbeat, f"{name}/heartbeat")
        beats = {name: feed.fresh(f"{name}/heartbeat") for name in names}
        return {name: b and Feeder(b.latched, b.moving, b.reason) for name, b in beats.items()}

    def heard() -> bool:
        arms = [name.rpartition("/") for name in offered("ArmStatus", "/status")]
        feed.watch_arms(name for namespace, _, name in arms if namespace == here)
        feed.poll()
        robots = [*feed.arm_states().values(), *feeders().values()]
        return bool(feed.safety() and feed.arms and all(robots))

    def senders(source: str) -> list[str]:
        arm, _, way = source.rpartition("/")
        topics = [f"{arm}/target_{kind}" for kind in _TARGETS] if way == "set_mode" else [source]
        ends = [end for topic in topics for end in node.get_publishers_info_by_topic(topic)]
        ends += node.get_subscriptions_info_by_topic(f"{source}/_action/feedback")
        names = {f"{end.node_namespace.rstrip('/')}/{end.node_name}" for end in ends}
        return sorted("an unnamed node" if "_UNKNOWN_" in name else name for name in names)

    def processes(topic: str) -> set[bytes]:
        ends = node.get_publishers_info_by_topic(topic)
        return {bytes(end.endpoint_gid[:_PROCESS_PART]) for end in ends}

    client.wait(heard, "", timeout)
    if any(arm and arm.source for arm in feed.arm_states().values()):
        client.wait(feed.poll, "", _DISCOVERY)
    safety, arms = feed.safety(), feed.arm_states()
    return Survey(
        safety,
        arms,
        {name: senders(arm.source) if arm and arm.source else [] for name, arm in arms.items()},
        sorted(name or "/" for name in offered("SafetyState", "/safety/state") if name != here),
        any(processes("safety/state") & processes(f"{name}/status") for name in arms),
        feeders(),
    )
