"""The process that renders for the `sim` node, whose safety devices must not wait for it."""

import contextlib
import socket

from hrc_cell import processes
from hrc_cell.cell.load import Cell
from hrc_cell.sim.camera import SimCamera
from hrc_cell.sim.physics import World
from hrc_cell.vision import handover


def run(setup: tuple[Cell, World], node: socket.socket) -> None:
    """Answer the arguments of each `SimCamera.pose` with a picture, until the node hangs up."""
    cell, world = setup
    camera = SimCamera(cell, world, cell.settings.sim.seed)
    camera.picture()  # This compiles.
    node.setblocking(True)
    with contextlib.suppress(OSError):
        handover.send(node, "ready")
        while state := handover.receive(node):
            camera.pose(*state)
            handover.send(node, camera.picture())


if __name__ == "__main__":
    processes.serve_parent(run)
