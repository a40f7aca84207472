import io
import re
import tracemalloc
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from bag_files import STRING, joints, make, our_bag, safety, steps, their_bag
from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.report import report_on, write_report
from hrc_cell.recording.report.envelope import Envelope

HOSTILE = """"'></title></pre><script>alert(1)</script><img src=x onerror=alert(1)>"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        with Bag(path) as bag:
            html, _, figures = report_on(bag)
        self.figures, self.warnings = {f.key: f.value for f in figures}, bag.warnings
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += f"{data} "

    def styled(self, style):
        return [attributes for _, attributes in self.tags if attributes.get("class") == style]


def run(batches):
    for batch in range(batches):
        yield "/c/safety/state", 0.1 * batch + 0.098, safety("full_speed")
        yield "/c/arm/steps", 0.1 * batch + 0.098, steps(50 * batch, velocity__a=np.sin(batch))


def test_one_sample_in_a_million_is_kept():
    line, values = Envelope(2000.0), np.zeros(10**6)
    values[[123_456, 765_432, 5, 6]] = 7.0, -9.0, np.nan, np.inf
    line.extend(np.arange(10**6) * 0.002, values)
    ((bins, low, high),) = line.stretches()
    assert (bins[high == 7].tolist(), bins[low == -9].tolist()) == ([123], [765])
    assert line.peak == (9.0, pytest.approx(765_432 * 0.002))


@pytest.mark.parametrize("duration", [10.0, 1000.0])
def test_a_silence_is_not_drawn_as_a_line(duration):
    line, times = Envelope(duration), np.arange(0, duration, 0.1)
    times = times[np.abs(times / duration - 0.5) > 0.1]
    line.extend(times, times)
    assert len(list(line.stretches())) == 2


def test_the_figures_are_those_of_single_steps(tmp_path):
    once, numbers = np.arange(50) == 20, np.arange(100, 150)
    late = {"slot": numbers + 3 * (numbers > 110), "done": 100 + 0.002 * numbers + 0.005 * once}
    batches = [
        steps(0, velocity__b=-1.5 * once, position__a=0.004 * once),
        steps(50, wrench_fx__arm=30.0 * once, wrench_fz__arm=40.0 * once, task_force__arm=12.5),
        steps(100, **late),
        steps(500, stiffness__arm=2e6),
    ]
    times = (0.098, 0.198, 0.298, 1.098)
    entries = [("/arm/steps", *pair) for pair in zip(times, batches, strict=True)]
    page = Page(our_bag(tmp_path / "run", entries))
    assert page.figures == pytest.approx(
        {"peak_joint_speed": 1.5, "peak_force": 50, "peak_tracking_error": 4, "missed_cycles": 4}
    )
    assert "magnitude, at 0.04 s" in page.text
    assert "0 to 12.5" in page.text
    assert "0 to 2,000" in page.text
    assert page.warnings == ["/arm/steps lacks 350 steps, which no figure includes"]


@pytest.mark.parametrize(("second", "timed"), [(50, True), (60, False)])
def test_a_stop_in_motion_is_timed_unless_steps_are_missing(tmp_path, second, timed):
    row = np.arange(50)
    batches = [
        steps(0, speed_scale=row < 40, velocity__b=-0.5),
        steps(second, latched=1, velocity__b=-0.5 * (row < 20), position__b=-0.03),
        steps(second + 50, speed_scale=row < 10),  # This one finds the arm at rest.
    ]
    entries = [("/arm/steps", 0.098 + 0.1 * n, batch) for n, batch in enumerate(batches)]
    text = Page(our_bag(tmp_path / "run", entries)).text
    assert ("monitored 0.500 60.0 30.0" in text, text.count("monitored 0")) == (timed, timed)


def test_the_timeline_keeps_a_short_stop_and_says_when_nothing_was_heard(tmp_path):
    states = [(time, safety("full_speed")) for time in np.arange(0, 500, 0.5)]
    states.insert(201, (100.49, safety("monitored_stop", "somebody is at (1.0, 2.0)")))
    states += [(600, safety("latched", "a trip; call safety/reset"))]
    page = Page(our_bag(tmp_path / "run", [("/safety/state", *state) for state in states]))
    assert page.figures == {"faults": 1, "monitored_stops": 1}
    assert [shape["x"] for shape in page.styled("state monitored_stop")] == ["167"]
    assert "100.49 0.01 monitored stop somebody is at (1.0, 2.0)" in page.text
    assert "500.50 99.50 not heard" in page.text


@pytest.mark.parametrize("storage", ["ROS1", "SQLITE3"])
def test_somebody_elses_joints_are_matched_by_name(tmp_path, storage):
    def message(kind, **fields):
        return make(kind, ros1=storage == "ROS1", **fields)

    states = [
        {"name": ["a", "b"], "position": [1, 20], "velocity": [np.nan, 0.5]},
        {"name": ["b", "finger", "a"], "position": [30, 0.5, 2]},
        {"name": ["a"], "position": [99, 99]},
    ]
    entries = [("/js", n, message(kinds.JOINT_STATE, **state)) for n, state in enumerate(states)]
    ranges = [0.01, 2.5, np.inf, np.nan, 4.0, 99.0]
    scan = message(kinds.SCAN, ranges=ranges, range_min=0.1, range_max=9, angle_increment=0.1)
    wrench = message(kinds.WRENCH, wrench={"force": {"x": 3, "y": -4}})
    entries += [("/laser", 3, scan), ("/ft", 3, wrench)]
    page = Page(their_bag(tmp_path / "run.bag", entries, storage))
    for legend in ("a 1.00 to 2.00", "b 20.0 to 30.0", "finger 0.500", "range 2.50 to 2.50"):
        assert legend in page.text
    assert page.figures == {"peak_joint_speed": 0.5, "peak_force": 5}
    assert page.warnings == ["/js: a position that does not fit the names is left out"]


@pytest.mark.parametrize("recorder", ["ours", "another"])
def test_the_wire_is_drawn_on_its_board(tmp_path, recorder):
    Image.new("RGB", (40, 28)).save(photo := io.BytesIO(), "PNG")
    points = [{"position": {"x": 1 + x, "y": 0.05, "z": 0.5}} for x in (-0.1, 0.0, 0.1)]
    data = list(photo.getvalue())
    entries = [
        ("/wire/photo/compressed", 0, make("sensor_msgs/msg/CompressedImage", data=data)),
        ("/wire/path", 1, make("nav_msgs/msg/Path", poses=[{"pose": p} for p in points])),
    ]
    for touches, ring in zip((0, 1, 1), points, strict=True):
        truth = make(kinds.SIM_TRUTH, ring=ring, touches=touches, min_clearance=-0.001)
        entries.append(("/sim/truth", 2, truth))
    path, cell = tmp_path / "run", "wire: {pose: {xyz: [1, 0, 0.5]}}"
    state = ("/safety/steps", 2, steps(0, 0, [{"kind": "State", "cell": cell}]))
    ours = recorder == "ours"
    page = Page(our_bag(path, entries, cell) if ours else their_bag(path, [*entries, state]))
    assert page.styled("trail travelled")[0]["d"] == "M-100.00 -50.00L0.00 -50.00L100.00 -50.00"
    assert page.styled("dots mark touch")[0]["d"] == "M0.00 -50.00h0"
    assert page.figures == {"collisions": 0, "touches": 1, "min_clearance": -1}
    assert dict(page.tags)["image"]["href"].startswith("data:image/jpeg;base64,")


def test_text_from_a_bag_stays_text_and_the_page_fetches_nothing(tmp_path):
    entries = [
        (f"/{HOSTILE}", 0, make(kinds.JOINT_STATE, name=[HOSTILE], velocity=[1], effort=[1, 2])),
        ("/ft", 0, make(kinds.WRENCH, header={"frame_id": HOSTILE})),
        ("/safety/state", 0, safety(HOSTILE, HOSTILE)),
        ("/safety/state", 1, safety("latched", HOSTILE)),
        ("/arm/steps", 1, steps(0, 1, position__a=1e308, command__a=-1e308, dt=np.nan)),
    ]
    page = Page(our_bag(tmp_path / "<img src=x>", entries, HOSTILE))
    assert page.text.count(HOSTILE) >= 8
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link", "iframe"}
    for _, attributes in page.tags:
        assert not any(re.match("on|src", name) for name in attributes)
        assert attributes.get("href", "#").startswith("#")


def test_memory_does_not_grow_with_the_bag(tmp_path):
    peaks = []
    for number, batches in enumerate((1, 22, 220)):
        path = our_bag(tmp_path / f"run{number}", run(batches))
        tracemalloc.start()
        write_report(path, tmp_path / f"{number}.html")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_bag_with_nothing_to_draw_says_so_and_nothing_is_overwritten(tmp_path):
    path, out = our_bag(tmp_path / "run", [("/chatter", 0, make(STRING))]), tmp_path / "a.html"
    write_report(path, out)
    with pytest.raises(InputError, match="exists"):
        write_report(our_bag(tmp_path / "other", joints(2)), out)
    assert "no topic that the report can draw" in out.read_text()
