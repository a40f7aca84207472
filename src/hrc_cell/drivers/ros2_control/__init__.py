"""Any arm, through its maker's own ROS 2 driver and a joint_trajectory_controller.

The servo imports no ROS, so its `driver` talks over a local `link` to a node, whose core is
`bridge`. That checks the controller's `states` and the ROS `graph`, and makes a `stream` of
trajectories of what the gate has passed.
"""

from hrc_cell.drivers.base import Driver
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding
from hrc_cell.drivers.ros2_control.driver import BridgeDriver
from hrc_cell.drivers.ros2_control.graph import topics_of
from hrc_cell.errors import InputError


def make_driver(hookup: Hookup) -> Driver:
    """For the bridge of this ROS domain, namespace and arm."""
    return BridgeDriver(hookup)


def examine(hookup: Hookup) -> list[Finding]:
    """What can be said without ROS. `nodes.ros2_control_doctor` goes on from here."""
    try:
        topics = topics_of(hookup)
    except InputError as error:
        found, _, fix = str(error).partition(". ")
        return [Finding("topics", "failed", found, fix)]
    return [Finding("topics", "ok", f"from {topics.states} to {topics.trajectory}")]
