import math
from pathlib import Path

import pytest
import yaml
from rosbags.typesys import get_types_from_msg

from bag_files import STRING, make, our_bag, safety, store
from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.resources import shipped_files
from hrc_cell.studies.economics.comparison import compare
from hrc_cell.studies.shift.recorded import Recorded, read_shift
from hrc_cell.studies.shift.settings import Shift
from hrc_cell.studies.shift.simulated import simulate_shift
from hrc_cell.studies.shift.tally import Cycle, measure, mode_of
from pages import blocks

CYCLE_TIMES = {"full_speed": 2.0, "separation": 4.0, "power_and_force": 8.0}
ROUND = [("full_speed", 7), ("separation", 7), ("power_and_force", 9), ("monitored_stop", 2)]


def recording(spells):
    """Of an arm whose joint `a` swings once a cycle, at the pace of `CYCLE_TIMES`."""
    tick, made = 0, 0.5
    for state, seconds in spells:
        for _ in range(20 * seconds):
            if tick % 2 == 0 and state:
                yield "/lab/safety/state", tick / 20, safety(state)
            tick, before = tick + 1, made
            made += 0.05 / CYCLE_TIMES.get(state, math.inf)
            at = [0.5 * (1 - math.cos(math.tau * made))]
            yield "/lab/joint_states", tick / 20, make(kinds.JOINT_STATE, name=["a"], position=at)
            if int(made) > int(before):
                yield "/lab/done", tick / 20, make(STRING)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    spells = [
        *ROUND,
        *ROUND,
        ("latched", 10),
        ("full_speed", 4),
        ("", 5),
        *ROUND,
        ("full_speed", 3),
    ]
    return our_bag(tmp_path_factory.mktemp("shift") / "bag", recording(spells))


def test_the_rates_are_found_though_no_cycle_stays_in_one_mode():
    cycles = [
        Cycle({"full_speed": 1, "separation": 2.5, "stopped": 9}),
        Cycle({"full_speed": 1.6, "separation": 1}),
        Cycle({"full_speed": 3, "separation": 2.5}, 2),
    ]
    measured = measure(cycles, {"full_speed": 4, "separation": 5, "stopped": 1})
    assert measured.rates == pytest.approx({"full_speed": 0.5, "separation": 0.2})
    assert (measured.workpieces, measured.misfit) == pytest.approx((3, 0))


def test_cycles_that_are_all_alike_give_a_count_and_no_rates():
    measured = measure(
        [Cycle({"full_speed": 1, "separation": 2})] * 3, {"full_speed": 3, "separation": 6}
    )
    assert (measured.workpieces, measured.rates) == (pytest.approx(3), {})


def test_a_closed_station_counts_as_interaction():
    assert [mode_of("full_speed", closed) for closed in ([], ["a"])] == ["full_speed", "separation"]


@pytest.mark.parametrize("counted", [{"cycle_topic": "done"}, {"cycle_pose": {"a": 0}}])
def test_a_recorded_shift_gives_the_cycle_time_of_each_mode(bag, counted):
    measured, notes = read_shift(Recorded(bag=bag, **counted))
    assert [1 / rate for rate in measured.rates.values()] == pytest.approx([2, 4, 8], rel=0.04)
    assert measured.seconds["stopped"] < 6.1
    assert "left out" in notes[0]


def test_a_worksheet_takes_shares_and_cycle_times_from_a_bag(bag, tmp_path):
    data = yaml.safe_load(shipped_files("studies/economics")["packing"].read_text())
    recorded = {"bag": str(bag), "cycle_topic": "done"}
    data["planning"]["cobot"] = {"investment": 1, "running_cost": 0, "recorded": recorded}
    data["planning"]["industrial"] = {}
    (path := tmp_path / "sheet.yaml").write_text(yaml.safe_dump(data))
    comparison = compare(path)
    measured = comparison.options["cobot"].measured
    assert measured.workpieces == pytest.approx(round(measured.workpieces))
    mean = measured.duration / measured.workpieces
    assert comparison.results["cobot"].mixed_cycle_time == pytest.approx(mean)


def test_without_a_count_a_bag_gives_only_the_shares(bag):
    measured, _ = read_shift(Recorded(bag=bag))
    assert (measured.workpieces, measured.rates) == (0, {})
    assert list(measured.seconds.values()) == pytest.approx([28, 21, 27, 6], abs=0.3)


def test_pick_and_place_counts_by_itself_through_several_runs(tmp_path):
    text = (Path(__file__).parents[2] / "msg" / "PickPlaceStatus.msg").read_text()
    for types in (store(), store(ros1=False)):
        types.register(get_types_from_msg(text, kinds.PICK_PLACE))
    messages = []
    for tick, binned in enumerate([5, 6, 6, 7, 0, 1, 1, 2]):
        messages.append(("/safety/state", tick / 2, safety("full_speed")))
        messages.append(("/pick_place/status", tick / 2, make(kinds.PICK_PLACE, binned=binned)))
    measured, _ = read_shift(Recorded(bag=our_bag(tmp_path / "bag", messages)))
    assert (measured.workpieces, measured.rates) == (3, {"full_speed": 1})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"cycle_pose": {"b": 0}}, "no whole cycle"),
        ({"cycle_topic": "dome"}, "no topic 'dome'"),
        ({"namespace": "other"}, "no safety/state"),
    ],
)
def test_a_bag_that_does_not_fit_is_refused(bag, given, words):
    with pytest.raises(InputError, match=words):
        read_shift(Recorded(bag=bag, **given))


FENCED = """version: 1
arms: [{robot: kr6, base: {xyz: [0, 0, 0.75]}}]
safety: {curtains: [{name: door, line: [[-3, -3], [3, -3]]}]}
sim: {visitor: {route: [[0, -3.8], [0, -2.6]], stay: 0.5}}
"""


def test_a_person_who_walks_in_through_a_curtain_resets_the_cell_on_leaving():
    worked = simulate_shift(FENCED, Shift(away=1, dwell=0))
    assert (worked.stops, worked.collisions) == (1, 0)
    assert 1 < worked.measured.seconds["full_speed"] < 1.8
    assert 1.8 < worked.measured.seconds["stopped"] < 3
    assert worked.measured.workpieces > 0


def test_without_visits_nobody_comes():
    worked = simulate_shift(FENCED, Shift(away=1, dwell=0, visits=0))
    assert (worked.stops, worked.measured.shares["full_speed"]) == (0, 1)
    assert worked.measured.duration == pytest.approx(1, abs=0.02)


def test_the_manuals_examples_fit_the_schema():
    shift, recorded = map(yaml.safe_load, blocks("economics.md", "yaml"))
    assert Shift.model_validate(shift["shift"]).poses[0] == "infeed"
    assert len(Recorded.model_validate(recorded["recorded"]).cycle_pose) == 2
