"""Nodes for a bag that is being played: the interlock, and the viewers. None can load a driver."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch replay` starts the same nodes."""
    return describe("replay", __file__)
