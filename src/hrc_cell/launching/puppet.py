"""The nodes of the live puppet. It has no cell, so no argument can bring in a driver."""

from collections.abc import Mapping

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import ARGUMENTS, LAUNCHES, NodePlan, truth_value
from hrc_cell.launching.viewers import check_free, listening_place, require_rviz
from hrc_cell.settings import nearest


def puppet_nodes(arguments: Mapping[str, str], namespace: str) -> list[NodePlan]:
    """Check the arguments and the robot."""
    from hrc_cell.mechanisms.puppet.live import KNOBS, LivePuppet
    from hrc_cell.mechanisms.puppet.robots import load_marionette

    known = LAUNCHES["puppet"]
    for key in (key for key in arguments if key not in known):
        if key in ARGUMENTS:
            raise InputError(
                f"the puppet is a simulation with no cell, so it takes no '{key}'. Leave it out."
            )
        near = nearest(key, known)
        raise InputError(f"unknown launch argument '{key[:200]}'. The nearest is '{near}'.")
    given = {key: arguments.get(key) or one.default for key, one in known.items()}
    puppet = LivePuppet(load_marionette(given["robot"], given["arm"]))
    puppet.adjust({key: given[key] for key in KNOBS if given[key]})
    address, port = listening_place(given["view_address"], given["view_port"])
    if truth_value("view", given["view"]):
        check_free(address, port)
    own = {key: value for key, value in given.items() if value and key not in {"namespace", "rviz"}}
    nodes = [NodePlan("puppet", namespace, own)]
    if truth_value("rviz", given["rviz"]):
        require_rviz()
        nodes.insert(0, NodePlan("puppet_rviz", namespace, {"use_sim_time": False}, optional=True))
    return nodes
