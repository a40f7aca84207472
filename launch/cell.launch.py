"""The cell: simulator, controller, safety and, if the cell has a wire game, wire_loop."""

from launch import LaunchDescription

from hrc_cell.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """`hrc launch cell` starts the same nodes."""
    return describe("cell", __file__)
