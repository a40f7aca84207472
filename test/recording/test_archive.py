"""What reaches the disk, with a cell made of messages."""

import json
import shutil
from types import SimpleNamespace

import pytest
import yaml
from rosbags.highlevel import AnyReader

import hrc_cell
from bag_files import STRING, channel, make, nanoseconds, record, safety, steps
from hrc_cell.errors import InputError
from hrc_cell.recording import archive, history, kinds
from hrc_cell.recording.bag import RESERVE, BagWriter
from hrc_cell.recording.faults import FaultWatch
from hrc_cell.recording.reader import Bag

CHANNELS = [
    channel("/safety/state", kinds.SAFETY_STATE, latched=True),
    channel("/robot_description", STRING, latched=True),
    channel("/arm/steps", kinds.STEP_LOG),
]
FREE, LATCHED = "full_speed", "latched"


class Cell:
    def __init__(self, folder):
        self.said, self.now = [], 0
        self.archive = archive.Archive(folder, "a: é", CHANNELS, self.said.append, self.said.append)

    def second(self, state=FREE, reason="", *more, **log):
        now = self.now = self.now + 1
        records = [
            record("/safety/state", now, safety(state, reason), latched=True),
            record("/arm/steps", now, steps(now, 1, **log)),
        ]
        self.archive.add(now, [*records, *more])

    def fault(self):
        self.second()
        for _ in range(3):
            self.second(LATCHED, "emergency_stop is pressed")


def test_a_recording_is_a_rosbag2_that_another_reader_opens(tmp_path):
    cell = Cell(tmp_path)
    cell.archive.start_recording()
    for _ in range(5):
        cell.second()
    (path,) = tmp_path.iterdir()
    with Bag(path) as unfinished:
        assert (unfinished.cell_file, len(list(unfinished.messages()))) == ("a: é", 10)
    cell.archive.close()
    with AnyReader([path]) as reader:  # It checks each type's hash against its definition.
        assert [one.msgcount for one in reader.connections] == [5, 0, 5]
        assert len([reader.deserialize(d, c.msgtype) for c, _, d in reader.messages()]) == 10
    about = yaml.safe_load((path / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert about["starting_time"] == {"nanoseconds_since_epoch": nanoseconds(1)}
    assert about["duration"] == {"nanoseconds": 4 * 10**9}
    assert about["custom_data"]["hrc_cell_version"] == hrc_cell.__version__
    with Bag(path) as bag:
        assert bag.qos == {one.topic: one.qos for one in CHANNELS}
        assert bag.warnings == []
    with pytest.raises(FileExistsError):
        BagWriter(path, "")


def test_a_fault_saves_its_past_with_latched_topics_and_the_trajectories_that_still_run(tmp_path):
    cell = Cell(tmp_path)
    urdf = record("/robot_description", 1, make(STRING, data="<robot/>"), latched=True)
    cell.second(FREE, "", urdf, events=[{"kind": "Trajectory", "goal": 1}], goal__arm=1)
    cell.second(events=[{"kind": "Trajectory", "goal": 2}])
    while cell.now < 99:
        cell.second(goal__arm=2)
    assert not list(tmp_path.iterdir())
    cell.fault()
    (path,) = tmp_path.iterdir()
    with Bag(path) as bag:
        assert bag.custom_data["fault"] == "emergency_stop is pressed"
        assert int(bag.custom_data["fault_time"]) == nanoseconds(101)
        times = [time for _, time, _ in bag.messages()]
        assert (times[0], times[-1]) == (nanoseconds(101 - history.KEPT), nanoseconds(103))
        assert [m.data for _, _, m in bag.messages(["/robot_description"])] == ["<robot/>"]
        events = [json.loads(e) for _, _, log in bag.messages(["/arm/steps"]) for e in log.events]
        assert [event["goal"] for event in events] == [2]
        assert bag.warnings == []


def test_the_past_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 100_000)
    past = history.History(CHANNELS)
    for goal in range(100):
        event = {"kind": "Trajectory", "goal": goal, "float64_base64": "A" * 10_000}
        past.add(0.0, [record("/arm/steps", 0, steps(0, 0, [event]))])
    assert 100_000 < sum(len(data) for _, _, data in past.records()) <= 150_000


@pytest.mark.parametrize(
    ("story", "causes"),
    [
        ("safety:the cell has just started|arm:the servo has just started", []),
        ("safety:|arm:|safety:safety/stop was called; call safety/reset|arm:another text", []),
        ("safety:|arm:|arm:the controller is shutting down|safety:the controller is silent", []),
        (
            "safety:|arm:|safety:a trip; no reset while it stops|arm:a trip|safety:a trip",
            ["a trip"],
        ),
        ("safety:|arm:|arm:the permit ran out|safety:just started", ["the permit ran out"]),
        ("safety:|safety:just started", ["just started"]),
        ("safety:|safety:one|safety:|safety:two", ["one", "two"]),
    ],
)
def test_what_is_a_fault(story, causes):
    watch, told = FaultWatch(), (line.split(":") for line in story.split("|"))
    found = [watch.cause(topic, LATCHED if reason else FREE, reason) for topic, reason in told]
    assert list(filter(None, found)) == causes


def test_only_the_newest_faults_are_kept_and_never_at_the_cost_of_a_users_files(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(archive, "MOST_FAULT_BAGS", 2)
    cell = Cell(tmp_path)
    cell.fault()
    cell.fault()
    renamed, annotated = tmp_path.iterdir()
    renamed = renamed.rename(tmp_path / "the_crash")
    (annotated / "notes.txt").touch()
    for _ in range(4):
        cell.fault()
    times = []
    for path in set(tmp_path.iterdir()) - {renamed, annotated}:
        with Bag(path) as bag:
            times.append(int(bag.custom_data["fault_time"]))
    assert sorted(times) == [nanoseconds(18), nanoseconds(22)]
    assert (len(list(renamed.iterdir())), len(list(annotated.iterdir()))) == (2, 3)


def test_the_faults_of_a_cell_in_another_namespace_are_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_FAULT_BAGS", 1)
    states = channel("/other/safety/state", kinds.SAFETY_STATE, latched=True)
    other = archive.Archive(tmp_path, "", [states], print, print)
    for now, state in enumerate([FREE, LATCHED, LATCHED, LATCHED]):
        message = safety(state, "emergency_stop is pressed" * (state == LATCHED))
        other.add(now, [record(states.topic, now, message, latched=True)])
    (theirs,) = tmp_path.iterdir()
    cell = Cell(tmp_path)
    cell.fault()
    cell.fault()
    assert len(set(tmp_path.iterdir()) - {theirs}) == 1
    assert theirs.exists()


def test_a_disk_that_fills_up_leaves_a_whole_bag_and_raises_nothing(tmp_path, monkeypatch):
    cell = Cell(tmp_path)
    cell.archive.start_recording()
    cell.second()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=RESERVE - 1))
    cell.second()
    assert "has ended: the disk is full" in cell.archive.trouble
    cell.fault()
    assert "cannot save a fault" in cell.archive.trouble
    cell.archive.start_recording()
    assert "cannot record" in cell.archive.trouble
    (path,) = tmp_path.iterdir()
    with Bag(path) as bag:
        assert (len(list(bag.messages())), bag.warnings) == (4, [])


def test_a_folder_that_cannot_be_made_refuses_a_recording_but_not_the_cell(tmp_path):
    (tmp_path / "file").touch()
    cell = Cell(tmp_path / "file" / "runs")
    with pytest.raises(InputError, match="record_to"):
        cell.archive.start_recording()
    cell.fault()
    assert "cannot save a fault" in cell.said[-1]


def test_pictures_have_their_own_room_and_push_nothing_else_out(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 10_000)
    small = CHANNELS[0]
    large = small._replace(topic="/vision/steps")
    past = history.History([])
    for tick in range(20):
        past.add(tick, [(2 * tick, small, b"s"), (2 * tick + 1, large, bytes(3000))])
    kept = [at for at, _, _ in past.records()]
    assert kept == sorted([*range(0, 40, 2), 35, 37, 39])
