"""Plays a stored motion in a browser and in rviz. It has no cell, and can move no robot."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch show` starts the same nodes."""
    return describe("show", __file__)
