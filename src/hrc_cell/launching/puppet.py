"""The nodes of the live puppet. It has no cell, so no argument can bring in a driver."""

from collections.abc import Mapping

from hrc_cell.launching.arguments import NodePlan
from hrc_cell.launching.without_cell import with_defaults, with_views


def puppet_nodes(arguments: Mapping[str, str], namespace: str) -> list[NodePlan]:
    """Check the arguments and the robot."""
    from hrc_cell.mechanisms.puppet.live import KNOBS, LivePuppet
    from hrc_cell.mechanisms.puppet.robots import load_marionette

    given = with_defaults("puppet", arguments, "the puppet is a simulation with no cell")
    puppet = LivePuppet(load_marionette(given["robot"], given["arm"]))
    puppet.adjust({key: given[key] for key in KNOBS if given[key]})
    own = {key: value for key, value in given.items() if value and key not in {"namespace", "rviz"}}
    return with_views(NodePlan("puppet", namespace, own), given, {"use_sim_time": False})
