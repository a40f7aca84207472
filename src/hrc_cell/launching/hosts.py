"""One cell on several hosts: which of its nodes this launch starts."""

from collections.abc import Sequence

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import NodePlan

_ON_LOCAL_SOCKETS = ("controller", "sim", "ros2_control_bridge", "ros2_control_stand_in")


def on_this_host(nodes: Sequence[NodePlan], here: str, elsewhere: str) -> list[NodePlan]:
    """Those that `here` names, or all but those that `elsewhere` names; viewers in either case.

    The safety node is told whom to expect, and every other host gets a node that reports to it.
    """
    if here and elsewhere:
        raise InputError("both here and elsewhere are given. Keep one; it implies the other.")
    if not (text := here or elsewhere):
        return list(nodes)
    key, named = "here" if here else "elsewhere", {name.strip() for name in text.split(",")}
    known = [node.name for node in nodes if here or not node.optional]
    if unknown := named - set(known):
        raise InputError(
            f"{key}:= names '{min(unknown)[:80]}'. This launch's nodes are {','.join(known)}."
        )
    needed = [node for node in nodes if not node.optional]
    away = [node for node in needed if (node.name in named) != bool(here)]
    local = [node for node in needed if node not in away]
    _refuse_to_part(local, away)
    kept = [node for node in nodes if node not in away]
    if any(node.executable == "teleop" for node in away):  # Or every host would have a script.
        kept = [node for node in kept if node.executable != "teleop_operator" or node.name in named]
    if not kept:
        raise InputError("elsewhere:= leaves no node for this host. Name fewer.")
    if any(node.executable == "safety" for node in local):
        return [_told(n, "elsewhere", away) if n.executable == "safety" else n for n in kept]
    safety = next((node for node in away if node.executable == "safety"), None)
    if not (local and safety):
        return kept
    # It is the first to end, so Ctrl-C here stops the arm at once.
    return [_told(safety._replace(executable="host"), "here", local), *kept]


def _told(node: NodePlan, key: str, others: Sequence[NodePlan]) -> NodePlan:
    return node._replace(parameters={**node.parameters, key: ",".join(n.name for n in others)})


def _refuse_to_part(local: Sequence[NodePlan], away: Sequence[NodePlan]) -> None:
    simulated = any(node.executable == "sim" for node in (*local, *away))
    for one in (node for node in local if node.executable in _ON_LOCAL_SOCKETS):
        for other in (node for node in away if node.executable in _ON_LOCAL_SOCKETS):
            if simulated or one.robot == other.robot:
                raise InputError(
                    f"{one.name} and {other.name} share a local socket. Put them on one host."
                )
