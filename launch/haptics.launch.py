"""A teleoperation whose leader feels recorded touch, cues or a lesson."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch haptics` starts the same nodes."""
    return describe("haptics", __file__)
