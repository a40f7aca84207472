"""The browser's dead-man button, with a page that is played by the test."""

import json
import time

import pytest
from websockets.sync.client import connect

from hrc_cell.cell.teleop import Teleop
from hrc_cell.view import handle
from hrc_cell.view.server import start_server


class Sender(list):
    def hold(self, offset):
        self.append("hold")

    def engage(self):
        self.append("engage")

    def release(self):
        self.append("release")


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr(handle, "_OF_THE_PAGE", 30.0)
    routes, sender = {}, Sender()
    server = start_server("127.0.0.1", 0, "test", routes)
    settings = Teleop(leader={"device": "haptic"}, deadman="browser")
    routes["/teleop"] = handle.Handle(server, settings, sender).serve
    with connect(f"ws://127.0.0.1:{server.get_port()}/teleop", proxy=None) as socket:

        def answer(press, until=None, beats=10, age=0.0):
            deadline = time.monotonic() + 60
            while (until not in sender if until else beats > 0) and time.monotonic() < deadline:
                beat, beats = float(socket.recv()) - age, beats - 1
                socket.send(json.dumps({"beat": beat, "press": press, "on": "button"}))

        yield answer, sender
    server.stop()


def test_a_press_engages_once_and_one_that_has_lapsed_stays_dead(page):
    answer, sender = page
    answer(1, until="engage")
    answer(1)
    answer(1, until="release", age=60.0)
    answer(1)
    assert (sender.count("engage"), sender[-1]) == (1, "release")
    sender.clear()
    answer(2, until="engage")
    assert sender[0] == "hold"
    assert "engage" in sender
