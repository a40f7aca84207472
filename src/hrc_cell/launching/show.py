"""The nodes that play a stored motion. They have no cell, so no argument can bring in a driver."""

from collections.abc import Mapping

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import ARGUMENTS, LAUNCHES, NodePlan, truth_value
from hrc_cell.launching.viewers import check_free, listening_place, require_rviz
from hrc_cell.settings import nearest


def show_nodes(arguments: Mapping[str, str], namespace: str) -> list[NodePlan]:
    """Check the arguments and the motion."""
    from hrc_cell.recording.motion import load_motion, motion_path

    known = LAUNCHES["show"]
    for key in (key for key in arguments if key not in known):
        if key in ARGUMENTS:
            raise InputError(f"a show has no cell, so it takes no '{key}'. Leave it out.")
        near = nearest(key, known)
        raise InputError(f"unknown launch argument '{key[:200]}'. The nearest is '{near}'.")
    given = {key: arguments.get(key) or one.default for key, one in known.items()}
    load_motion(path := motion_path(given["motion"]))
    address, port = listening_place(given["view_address"], given["view_port"])
    if truth_value("view", given["view"]):
        check_free(address, port)
    own = {key: given[key] for key in ("view", "view_address", "view_port")}
    nodes = [NodePlan("show", namespace, {"motion": str(path), **own})]
    if truth_value("rviz", given["rviz"]):
        require_rviz()
        nodes.insert(0, NodePlan("show_rviz", namespace, {"motion": str(path)}, optional=True))
    return nodes
