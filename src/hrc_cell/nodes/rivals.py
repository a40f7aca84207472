"""Finds a second speaker on a topic that must have only one."""

from rclpy.node import Node


def rivals_on(node: Node, topic: str) -> str:
    """The nodes that publish there, if there are several; else an empty string.

    They count by name, because one that was killed stays in the graph for a while.
    """
    ends = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    names = {f"{end.node_namespace.rstrip('/')}/{end.node_name}" for end in ends}
    known = sorted(name for name in names if "_UNKNOWN_" not in name)
    return ", ".join(known) if len(known) > 1 else ""
