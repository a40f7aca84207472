import pytest

from cells import changed
from hrc_cell.view.scene import Scene
from hrc_cell.view.server import start_server


def test_a_cell_with_nothing_on_its_floor_is_seen_round_its_robot():
    cell = changed("open_floor", fixtures=[], safety={"own_wiring": True}, sim__visitor=None)
    server = start_server("127.0.0.1", 0, "test")
    try:
        position, aim = Scene(server, cell).viewpoint(close=False)
    finally:
        server.stop()
    assert aim[:2] == pytest.approx(cell.arm.base.xyz[:2])
    assert position[2] > 2.0
