"""A teleoperation whose leader carries the 24-joint hand, and feels what its fingertips touch."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch hand` starts the same nodes."""
    return describe("hand", __file__)
