"""A cell that mobile robots feed: they find a payload, lift it together and bring it in."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch transport` starts the same nodes."""
    return describe("transport", __file__)
