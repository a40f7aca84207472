"""One launched cell, through the demo, with the action, the vision node and a live person."""

import json
from pathlib import Path

import pytest

from hrc_cell.recording.reader import Bag
from live import hrc, patient
from picking import blocks_model, content, written

pytestmark = pytest.mark.live

HELD_UP = (
    "the cell is stopped",
    "the cell was stopped",
    "no answer",
    "did not answer",
    "no new picture",
    "no picture to use",
)
"""How a run ends when a loaded machine has held up one of its processes."""


def demo(*options):
    for _ in range(3):
        done = hrc("demo", "pick-place", *options, "--json")
        if not (done.returncode and any(words in done.stderr for words in HELD_UP)):
            break
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.timeout(900)  # It may have to compile the planner, and to try again.
def test_the_demo_sorts_what_the_person_brings(tmp_path):
    data = patient(content(trays=1))
    data["sim"]["visitor"] = {"route": [[3.7, 0], [1.7, 0]], "speed": 2.5}
    data["sim"]["round"][0]["outside"] = [[3.7, 0]]
    for device in (*data["safety"]["curtains"], *data["safety"]["mats"]):
        device["timeout"] = 1.0
    options = "--cell", written(tmp_path, data), "--model", blocks_model(), "--out", tmp_path
    result = demo(*options, "--parts", 2, "--seed", 1)
    assert result["good_binned"] == result["good"] > 0
    assert result["bad_binned"] == result["occupied_station_entries"] == result["collisions"] == 0
    assert 0 < result["greatest_grip_force_n"] <= 140
    assert "Parts binned" in Path(result["report"]).read_text()
    with Bag(Path(result["bag"])) as bag:
        (topic,) = (topic for topic in bag.topics if topic.endswith("pick_place/status"))
        assert list(bag.messages([topic]))[-1][2].binned == result["good"]
