"""The `wire/play` action in a live cell."""

import array

import cv2
import numpy as np
import pytest
from nav_msgs.msg import Path

from cells import changed
from hrc_cell.action import PlayWire
from hrc_cell.nodes.runtime import LATCHED
from live import launched

Result = PlayWire.Result


def picture(bulge=0.0, lines=1):
    """A wire of 5 mm and 200 mm at 0.5 mm a pixel, whose middle is pushed aside by `bulge` mm."""
    image, x = np.zeros((300, 500), np.uint8), np.linspace(50, 450, 200)
    for line in range(lines):
        y = 150 + 80 * line + 2 * bulge * np.exp(-(((x - 250) / 70) ** 2))
        cv2.polylines(
            image, [(16 * np.column_stack([x, y])).astype(np.int32)], False, 255, 9, cv2.LINE_AA, 4
        )
    return cv2.imencode(".png", image)[1].tobytes()


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")
    (folder / "wire.png").write_bytes(picture())
    cell = changed(sim__wire={"photo": folder / "wire.png", "mm_per_px": 0.5})
    with launched(folder, cell) as live:
        live.game = live.client.action(PlayWire, "wire/play")
        live.client.watch(Path, "wire/path", LATCHED)
        live.client.reset_simulation()
        live.until(live.game.server_is_ready)
        yield live


def play(live, photo, news=None, **fields):
    goal = PlayWire.Goal(**{"mm_per_px": 0.5} | fields)
    goal.photo.data = array.array("B", photo)
    sent = live.game.send_goal_async(
        goal, None if news is None else lambda m: news.append(m.feedback)
    )
    live.until(sent.done)
    return sent.result()


def test_a_preview_and_every_refusal_move_nothing(live):
    before = live.joints()
    _, result = live.result(play(live, picture(), preview_only=True))
    assert (result.status, result.message) == (Result.DONE, "")
    assert result.min_clearance == pytest.approx(0.0065, abs=5e-4)
    assert len(live.latest("wire/path").poses) > 100
    refusals = [
        (b"no picture", {}, Result.BAD_INPUT),
        (b"", {"preview_only": True}, Result.BAD_INPUT),
        (picture(), {"mm_per_px": float("nan")}, Result.BAD_INPUT),
        (picture(lines=2), {}, Result.REFUSED),
    ]
    for photo, fields, status in refusals:
        assert live.result(play(live, photo, **fields))[1].status == status
    assert live.joints() == pytest.approx(before, abs=2e-4)


def test_a_game_can_be_cancelled_and_a_second_one_is_refused_meanwhile(live):
    first = play(live, picture())
    live.moves()
    assert "under way" in live.result(play(live, picture()))[1].message
    first.cancel_goal_async()
    assert "cancelled" in live.result(first)[1].message
    live.stands(5)


def test_a_latch_ends_a_game_between_its_moves_and_a_reset_does_not_revive_it(live):
    live.client.trigger("safety/stop")
    live.state_is("latched")
    assert "safety/stop was called" in live.result(play(live, picture()))[1].message
    live.client.reset_simulation()
    news = []
    game = play(live, b"", news)
    live.until(lambda: any(feedback.stage == "taking the photo" for feedback in news))
    live.client.trigger("safety/stop")
    live.client.reset_simulation()
    assert "safety/stop was called" in live.result(game)[1].message
    live.stands()


def test_nor_does_it_revive_one_whose_node_was_frozen_meanwhile(live):
    news, node = [], live.process("nodes.wire_loop")
    game = play(live, b"", news)
    live.until(lambda: any(feedback.stage == "taking the photo" for feedback in news))
    node.suspend()
    try:
        live.client.trigger("safety/stop")
        live.client.reset_simulation()
        live.fresh("safety/state", 5)
    finally:
        node.resume()
    assert "Stopped before" in live.result(game)[1].message
    live.stands(5)


def test_a_touch_stops_the_game_and_the_ring_is_not_torn_off_the_wire(live):
    news = []
    _, result = live.result(play(live, picture(bulge=15), news))
    assert result.message == "Stopped while playing: the ring touched the wire."
    assert 0.1 < news[-1].fraction < 0.6
    live.stands(5)
    assert live.latest("sim/truth").touches == 1
    _, result = live.result(play(live, picture()))
    assert result.status == Result.REFUSED
    assert "may be on the wire" in result.message
