"""One launched cell, through the demo, with the action, the vision node and a live person."""

import json

from hrc_cell.recording.reader import Bag
from live import hrc, patient
from picking import blocks_model, content, written


def test_the_demo_sorts_what_the_person_brings(tmp_path):
    data = patient(content(trays=1))
    data["sim"]["visitor"] = {"route": [[3.7, 0], [1.7, 0]], "speed": 2.5}
    data["sim"]["round"][0]["outside"] = [[3.7, 0]]
    for device in (*data["safety"]["curtains"], *data["safety"]["mats"]):
        device["timeout"] = 1.0
    options = "--cell", written(tmp_path, data), "--model", blocks_model(), "--out", tmp_path
    done = hrc("demo", "pick-place", *options, "--parts", 2, "--seed", 1, "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["good_binned"] == result["good"] > 0
    assert result["bad_binned"] == result["occupied_station_entries"] == result["collisions"] == 0
    assert 0 < result["greatest_grip_force_n"] <= 140
    (folder,) = tmp_path.glob("pick_place_*/")
    assert "Parts binned" in (folder / "report.html").read_text()
    with Bag(min(folder.glob("bag_*"))) as bag:
        (topic,) = (topic for topic in bag.topics if topic.endswith("pick_place/status"))
        assert list(bag.messages([topic]))[-1][2].binned == result["good"]
