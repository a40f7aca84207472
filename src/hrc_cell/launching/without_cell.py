"""What the launches share that have no cell, and so no settings, driver or recorder."""

from collections.abc import Mapping

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import ARGUMENTS, LAUNCHES, NodePlan, truth_value
from hrc_cell.launching.viewers import check_free, listening_place, require_rviz
from hrc_cell.settings import nearest


def with_defaults(launch: str, arguments: Mapping[str, str], no_cell: str) -> dict[str, str]:
    """All of the launch's arguments. `no_cell` begins the refusal of one that only a cell takes."""
    known = LAUNCHES[launch]
    for key in (key for key in arguments if key not in known):
        if key in ARGUMENTS:
            raise InputError(f"{no_cell}, so it takes no '{key}'. Leave it out.")
        near = nearest(key, known)
        raise InputError(f"unknown launch argument '{key[:200]}'. The nearest is '{near}'.")
    return {key: arguments.get(key) or one.default for key, one in known.items()}


def with_views(
    node: NodePlan, given: Mapping[str, str], for_rviz: Mapping[str, str | bool]
) -> list[NodePlan]:
    """The node, which serves the browser itself, and its rviz program if that is asked for."""
    address, port = listening_place(given["view_address"], given["view_port"])
    if truth_value("view", given["view"]):
        check_free(address, port)
    if not truth_value("rviz", given["rviz"]):
        return [node]
    require_rviz()
    return [NodePlan(f"{node.executable}_rviz", node.namespace, for_rviz, optional=True), node]
