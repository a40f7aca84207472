"""A teleoperation: a cell, the teleop node and, in a simulation, a scripted operator."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch teleop` starts the same nodes."""
    return describe("teleop", __file__)
