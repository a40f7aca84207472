"""Replay as a test, on the committed bags. tools/record_test_bags.py records them again."""

import csv
import json
import math
import sys

import pytest

from bag_files import make, our_bag, safety
from hrc_cell.cli.main import main
from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.export import export_csv
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.replay import assert_replays, replay
from hrc_cell.recording.replay.launch import launch_arguments
from hrc_cell.recording.replay.playable import is_playable
from hrc_cell.safety.interlock import Interlock
from replay_bags import (
    SAFETY,
    TRAJECTORIES,
    WIRE,
    cell_of,
    events_in,
    first_with,
    logs_in,
    records_of,
    write,
)


@pytest.fixture
def hrc(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["hrc", "bag", "replay", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


def steps_in(records):
    return sum(len(log.values) // len(log.columns) for log in logs_in(records))


@pytest.mark.parametrize("bag", [SAFETY, TRAJECTORIES, WIRE], ids=lambda bag: bag.name)
def test_the_cores_decide_as_they_did(bag):
    (core,) = assert_replays(bag).cores
    assert core.compared + core.not_compared == steps_in(records_of(bag))
    assert core.compared > 10 * core.not_compared


def test_a_step_has_the_same_time_in_a_replay_as_in_the_export(tmp_path):
    (core,) = replay(SAFETY, settings={"safety.resume_delay": 2.0}).cores
    with Bag(SAFETY) as bag:
        table, _ = export_csv(bag, tmp_path, ["safety/steps"])
    rows = csv.DictReader(table.path.read_text().splitlines())
    times = {float(row["step"]): float(row["time_s"]) for row in rows}
    assert core.first_difference.time == pytest.approx(times[core.first_difference.step], abs=1e-6)


@pytest.mark.parametrize(
    ("space", "robot", "frame", "arguments"),
    [
        ("/lab/a", "yumi", "a/world", ["namespace:=lab/a", "robot:=yumi", "prefix:=a"]),
        ("", "kr6", "base_link", ["robot:=kr6"]),
        ("/a b", "a;b", "$(a)/world", []),
    ],
)
def test_a_bag_tells_the_arguments_for_its_viewers(tmp_path, space, robot, frame, arguments):
    frames = make(kinds.TRANSFORMS, transforms=[{"child_frame_id": frame}])
    messages = [("/tf_static", 0, frames), (f"{space}/safety/state", 0, safety("latched"))]
    with Bag(our_bag(tmp_path / "bag", messages, f"arms: [{{robot: {robot}}}]")) as bag:
        assert launch_arguments(bag) == arguments


def test_the_prefix_of_another_cell_on_tf_static_is_not_taken_for_the_bags_own(tmp_path):
    statics = [make(kinds.TRANSFORMS, transforms=[{"child_frame_id": f"{p}/world"}]) for p in "ba"]
    messages = [("/tf_static", 0, frames) for frames in statics]
    messages.append(("/a/safety/state", 0, safety("latched")))
    with Bag(our_bag(tmp_path / "bag", messages, "")) as bag:
        assert launch_arguments(bag) == ["namespace:=a", "prefix:=a"]


def test_damage_that_leaves_nothing_to_compare_is_named(tmp_path):
    (cut := tmp_path / "cut.mcap").write_bytes(next(SAFETY.glob("*.mcap")).read_bytes()[:60])
    with pytest.raises(InputError, match=r"Warning: cut\.mcap is cut off"):
        replay(cut)


def test_the_bags_hold_what_they_are_for():
    def said(bag, kind):
        return [e["reason"] for log in logs_in(records_of(bag)) for e in events_in(log, kind)]

    assert any("protective field" in reason for reason in said(SAFETY, "Reason"))
    assert said(TRAJECTORIES, "GoalEnded") == ["", "safety/stop was called"]
    assert len(said(WIRE, "Refused")) == 1


@pytest.mark.parametrize(
    ("column", "change", "found"),
    [
        ("command/elbow_joint", 1e-12, False),
        ("command/elbow_joint", 1e-8, True),
        ("command/elbow_joint", math.nan, True),
        ("latch_count", 1e-12, True),
    ],
)
def test_floats_have_a_tolerance_and_decisions_have_none(tmp_path, hrc, column, change, found):
    records = records_of(TRAJECTORIES)
    log = records[first_with(records, "GoalEnded")][2]
    log.values[log.columns.index(column)] += change
    status, out, _ = hrc(write(tmp_path / "bag", records, cell_of(TRAJECTORIES)), "--json")
    result = json.loads(out)
    (core,) = result["cores"]
    assert (status, result["differences"], result["open_loop"]) == (found, found, False)
    if found:
        assert core["first_difference"]["step"] == log.values[0]
        assert list(core["first_difference"]["values"]) == [column]
        assert core["compared"] < steps_in(records) / 2
    else:
        assert 0 < core["largest_error"] < core["tolerance"]


def test_a_changed_core_fails_the_helper_with_the_report(monkeypatch):
    monkeypatch.setattr(Interlock, "_grant", lambda *_: 1 / 0)
    with pytest.raises(AssertionError, match=r"(?s)first difference: step.*ZeroDivisionError"):
        assert_replays(SAFETY)


def test_lost_steps_are_a_gap_up_to_the_next_state(tmp_path, hrc):
    records = records_of(TRAJECTORIES)
    total, lost = steps_in(records), records.pop(first_with(records, "GoalEnded"))[2]
    bag = write(tmp_path / "bag", records, cell_of(TRAJECTORIES))
    result = replay(bag)
    (core,) = result.cores
    missing, waiting = (gap for gap in core.gaps if not gap.lead_in)
    assert (missing.first_step, waiting.last_step % 500) == (lost.values[0], 0)
    assert (result.verdict, core.compared + core.not_compared) == ("incomplete", total)
    assert core.compared > 500
    assert hrc(bag)[0] == 3
    status, out, _ = hrc(bag, "--allow-gaps")
    assert (status, "Incomplete" in out, "not in the bag" in out) == (0, True, True)
    with pytest.raises(AssertionError, match="Incomplete"):
        assert_replays(bag)


def test_a_lost_scan_is_a_gap_and_a_late_one_is_not(tmp_path):
    records = records_of(SAFETY)
    scan = [record for record in records if record[1].topic == "/scan"][10]
    scan[0] += 500_000_000
    assert_replays(write(tmp_path / "late", records))
    records.remove(scan)
    result = replay(write(tmp_path / "lost", records))
    assert (result.verdict, result.differences) == ("incomplete", 0)
    assert "scan of scanner is not in the bag" in result.cores[0].gaps[-1].reason


def test_nothing_compared_is_never_a_success(tmp_path, hrc):
    records = records_of(TRAJECTORIES)
    records = records[1 : first_with(records, "State", 1)]
    status, out, _ = hrc(write(tmp_path / "bag", records, cell_of(TRAJECTORIES)), "--allow-gaps")
    assert (status, "0 compared" in out) == (3, True)


def test_a_bag_from_mid_run_with_no_metadata_in_a_namespace(tmp_path):
    moves = records_of(TRAJECTORIES)
    moves = moves[first_with(moves, "Start", 1) + 1 :]
    assert events_in(moves[first_with(moves, "State")][2], "State")[0]["ahead"]
    records = [
        [at, channel._replace(topic=f"/lab/two{channel.topic}"), message]
        for at, channel, message in moves + records_of(SAFETY)
    ]
    servo, safety = assert_replays(write(tmp_path / "bag", records)).cores
    assert (len(servo.gaps), len(safety.gaps)) == (1, 1)
    both = write(tmp_path / "both", records + records_of(WIRE))
    with pytest.raises(InputError, match="/lab/two"):
        replay(both)
    assert len(assert_replays(both, namespace="lab/two", only=["safety"]).cores) == 1


def test_without_a_cell_file_it_asks_for_one(tmp_path):
    bag = write(tmp_path / "bag", records_of(TRAJECTORIES))
    with pytest.raises(InputError, match="--cell"):
        replay(bag)
    (tmp_path / "cell.yaml").write_text(cell_of(TRAJECTORIES))
    assert "taken for it" in assert_replays(bag, cell=tmp_path / "cell.yaml").notes[-1]


def test_a_respawn_is_a_lead_in_and_a_repeat_is_a_gap(tmp_path):
    first, second = records_of(TRAJECTORIES), records_of(TRAJECTORIES)
    for record in second:
        record[0] += 10**10
    cell = cell_of(TRAJECTORIES)
    assert replay(write(tmp_path / "twice", first + second, cell)).verdict == "incomplete"
    for log in logs_in(first):  # The same steps, but of a servo that ran earlier.
        log.events = [event for event in log.events if '"State"' not in event]
        for at in range(log.columns.index("now"), len(log.values), len(log.columns)):
            log.values[at] -= 10
    (core,) = assert_replays(write(tmp_path / "respawned", first + second, cell)).cores
    assert "started again" in core.gaps[-1].reason


@pytest.mark.parametrize("text", ["{", "[]", '{"step": STEP, "kind": "Permit"}'])
def test_a_damaged_batch_is_a_gap(tmp_path, text):
    records = records_of(TRAJECTORIES)
    log = records[first_with(records, "GoalEnded")][2]
    log.events = [*log.events, text.replace("STEP", str(int(log.values[0])))]
    result = replay(write(tmp_path / "bag", records, cell_of(TRAJECTORIES)))
    assert (result.verdict, result.differences) == ("incomplete", 0)


def test_what_a_shorter_resume_delay_would_have_done(hrc):
    status, out, _ = hrc(SAFETY, "--set", "safety.resume_delay=0.1")
    assert (status, "Open loop" in out) == (1, True)
    assert "state: recorded 'monitored_stop', replayed 'full_speed'" in out
    result = replay(SAFETY, settings={"safety.resume_delay": 0.1})
    assert result.changes == {"safety.resume_delay": (0.5, 0.1)}
    (early, *_), (recorded, *_) = result.cores[0].decisions
    assert recorded - early == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize(
    ("bag", "key", "value", "differs"),
    [
        (TRAJECTORIES, "arms[0].servo.speed_share", 0.01, "events"),
        (WIRE, "wire.speed", 0.02, "length of Plan.times"),
        (SAFETY, "safety.scanners.0.pose.xyz", [1.06, 0.3, 0.3], "Reason.reason"),
    ],
)
def test_a_restore_keeps_a_changed_setting(bag, key, value, differs):
    assert differs in replay(bag, settings={key: value}).cores[0].first_difference.values


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--set safety.resum=2", "resume_delay"),
        ("--set safety.lease=9", "at most 0.5"),
        ("--set safety.lease", "write it as"),
        ("--set safety.lease.x=1", "is one value"),
        ("--set arms[3].name=a", "has no item"),
        ("--set sim.seed=1", "only the simulator"),
        ("--set arms[0].robot=ur5", "must stay as they were"),
        ("--cell open_floor", "the scanners"),
        ("--only servo", "no steps of the servo"),
        ("--only sonar", "no core"),
        ("--namespace other", "--namespace"),
    ],
)
def test_bad_arguments(hrc, words, message):
    status, _, error = hrc(SAFETY, *words.split())
    assert (status, message in error) == (2, True), error


def test_a_bag_without_steps_is_refused(tmp_path):
    with pytest.raises(InputError, match="no step log"):
        replay(write(tmp_path / "bag", records_of(SAFETY, ["scan"])))


@pytest.mark.parametrize(
    ("topic", "kind", "played"),
    [
        ("/cell/arm/pose", "geometry_msgs/msg/PoseStamped", True),
        ("/joint_states", "sensor_msgs/msg/JointState", True),
        ("/arm/target_pose", "geometry_msgs/msg/PoseStamped", False),
        ("/arm/target_wrench", "geometry_msgs/msg/WrenchStamped", False),
        ("/arm/target_twist", "geometry_msgs/msg/TwistStamped", False),
        ("/command/joint_states", "sensor_msgs/msg/JointState", False),
        ("/arm/joint_trajectory", "trajectory_msgs/msg/JointTrajectory", False),
        ("/arm/permit", "hrc_cell/msg/Permit", False),
        ("/arm/heartbeat", "hrc_cell/msg/Heartbeat", False),
        ("/teleop/device/pose", "geometry_msgs/msg/PoseStamped", False),
        ("/lab/teleop/device/wrench", "geometry_msgs/msg/WrenchStamped", False),
        ("/urscript", "std_msgs/msg/String", False),
        ("/clock", "rosgraph_msgs/msg/Clock", False),
    ],
)
def test_only_measurements_and_states_are_played(topic, kind, played):
    assert is_playable(topic, kind) == played
