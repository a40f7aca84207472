"""A cell that a four-cable robot feeds."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch cable` starts the same nodes."""
    return describe("cable", __file__)
