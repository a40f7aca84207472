"""Pick and place: the cell with its camera, the vision node and the pick_place node."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch pick_place` starts the same nodes."""
    return describe("pick_place", __file__)
