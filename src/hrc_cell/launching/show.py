"""The nodes that play a stored motion. They have no cell, so no argument can bring in a driver."""

from collections.abc import Mapping

from hrc_cell.launching.arguments import NodePlan
from hrc_cell.launching.without_cell import with_defaults, with_views


def show_nodes(arguments: Mapping[str, str], namespace: str) -> list[NodePlan]:
    """Check the arguments and the motion."""
    from hrc_cell.recording.motion import load_motion, motion_path

    given = with_defaults("show", arguments, "a show has no cell")
    load_motion(path := motion_path(given["motion"]))
    motion = {"motion": str(path)}
    own = {key: given[key] for key in ("view", "view_address", "view_port")}
    return with_views(NodePlan("show", namespace, motion | own), given, motion)
