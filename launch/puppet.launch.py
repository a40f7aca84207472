"""A simulated arm on a spring whose end can be dragged. It has no cell, and can move no robot."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch puppet` starts the same nodes."""
    return describe("puppet", __file__)
