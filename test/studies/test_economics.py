import json
import math
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from cells import changed
from hrc_cell.cli.main import main
from hrc_cell.resources import shipped_files
from hrc_cell.safety.fleet import Fleet
from hrc_cell.studies.economics import model, picture, words
from hrc_cell.studies.economics.comparison import compare
from hrc_cell.studies.economics.document import document
from hrc_cell.studies.shift.tally import Measured

EXAMPLES = shipped_files("studies/economics")
NO_CELLS = dict.fromkeys(
    ("planning__industrial__cell", "planning__industrial__robot", "planning__cobot__cell")
)


def edited(folder, name="packing", **changes):
    data = yaml.safe_load(EXAMPLES[name].read_text())
    for key, value in changes.items():
        *path, last = key.split("__")
        group = data
        for part in path:
            group = group.setdefault(part, {})
        group[last] = value
    (path := folder / "sheet.yaml").write_text(yaml.safe_dump(data))
    return path


@pytest.fixture
def hrc(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, draws=False):
        with monkeypatch.context() as patch:
            if not draws:
                patch.setattr(picture, "sensitivity_picture", lambda _: None)
            patch.setattr(sys, "argv", ["hrc", "plan", "economics", *map(str, arguments)])
            with pytest.raises(SystemExit) as stop:
                main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def worked():
    return compare(EXAMPLES["packing"])


def test_the_worked_example_by_hand(worked):
    """By hand 33 + 600 / 200 = 36 s, so 200,000 a year in all 2000 h. 1 a year is worth 3.790787.

    Industrial: 0.75 / 15 + 0.1 / 50 = 0.052 a second; with 900 / 200 for changeovers, 23.7308 s.
        7,200,000 / 23.7308 = 303,404; the operator 303,404 x (4.8077 + 4.5) / 3600 = 784.44 h.
        In: 0.60778 x 60,000 + 103,404 x 0.25 = 62,318. NPV: 57,318 x 3.790787 - 120,000.
    Cobot: 10 + 10 / 0.25 = 50 s, and 0.75 / 20 + 0.1 / 40 + 0.15 / 50 = 0.043; so 27.7558 s.
        259,405 a year; the operator 259,405 x (5.8140 + 4.5) / 3600 = 743.19 h.
        In: 0.62840 x 60,000 + 59,405 x 0.25 = 52,556. NPV: 48,556 x 3.790787 - 105,000.
    """
    result = document(worked)
    by_hand = {
        "mixed_cycle_time_s": (19.2308, 23.2558),
        "output_change": (103_404, 59_405),
        "labour_release": (0.60778, 0.62840),
        "cash_in": (62_318, 52_556),
        "net_present_value": (97_279, 79_064),
        "payback_years": (2.0936, 2.1625),
    }
    industrial, cobot = result["options"]["industrial"], result["options"]["cobot"]
    for key, both in by_hand.items():
        assert (industrial[key], cobot[key]) == pytest.approx(both, rel=2e-5), key
    assert list(industrial["shares"].values()) == pytest.approx([0.75, 0.1, 0, 0.15])
    assert list(cobot["shares"].values()) == pytest.approx([0.75, 0.1, 0.15, 0])
    assert (result["options"]["manual"]["output"], result["best"]) == (200_000, "industrial")
    missing = {phase: [gap["key"] for gap in gaps] for phase, gaps in result["missing"].items()}
    open_ones = ["planning.handling_test", "planning.final_layout"]
    assert missing == {"analysis": [], "concept": [], "planning": open_ones}


@pytest.mark.parametrize(
    "changes",
    [
        {"planning__cobot__measured_speed": None, "planning__cobot__can_clamp": False},
        NO_CELLS | {"planning__interest": 0, "planning__cobot__residual_value": 9000},
        NO_CELLS
        | {"concept__left_to_person": ["wrap", "pack"], "analysis__production__batches": 500},
        NO_CELLS | {"planning__interaction__share": 0.95, "planning__cobot__residual_value": 9000},
    ],
)
def test_each_formula_as_it_is_printed_gives_its_value(tmp_path, changes):
    formulas = compare(edited(tmp_path, **changes)).formulas
    assert formulas.keys() == {"manual", "industrial", "cobot"}
    for one in (one for some in formulas.values() for one in some):
        value = eval(one.numbers.replace("^", "**"), {"ln": math.log, "sqrt": math.sqrt})
        assert value == pytest.approx(one.value, rel=2e-4, abs=1e-5), one


def test_the_cash_flows_add_up_and_pay_back_when_it_says(worked):
    station, robot = worked.station, replace(worked.robots["cobot"], residual_value=5000)
    result, present = (
        model.evaluate(station, robot),
        [p for _, p in model.cash_flows(station, robot)],
    )
    assert sum(present) == pytest.approx(result.net_present_value)
    year = math.ceil(result.discounted_payback)
    assert sum(present[:year]) < 0 < sum(present[: year + 1])


def test_at_the_break_even_share_the_choice_turns(worked, tmp_path):
    ((share, above),) = worked.break_evens[0].crossings
    assert above == "cobot"
    for off, best in ((-1e-4, "industrial"), (1e-4, "cobot")):
        path = edited(tmp_path, **NO_CELLS, planning__interaction__share=share + off)
        assert compare(path).best == best
    ((share, above),) = worked.break_evens[2].crossings
    assert model.value_at(worked.station, worked.robots["cobot"], share) == pytest.approx(
        0, abs=0.01
    )


def test_the_break_even_agrees_with_the_verdict_when_the_shares_differ(tmp_path):
    shares = {"planning__interaction__share": 0.42, "planning__cobot__interaction__share": 0.46}
    comparison = compare(edited(tmp_path, **NO_CELLS, **shares))
    assert comparison.best == "industrial"
    assert comparison.break_evens[0].crossings[0][0] > 0.42


def test_nobody_earns_from_workpieces_that_are_not_wanted(worked):
    result = model.evaluate(replace(worked.station, batches=500), worked.robots["industrial"])
    assert (result.output, result.output_change) == (100_000, 0)
    assert result.cash_in == pytest.approx(30 * (1000 - result.labour_hours))


def test_a_robot_never_earns_by_making_less_than_is_made_today(tmp_path):
    """With no value on a workpiece, a robot ten times too slow would release nearly all labour."""
    slow = {"full_speed": 330, "separation": 400}
    changes = {"analysis__production__value_per_workpiece": 0}
    changes |= {"planning__industrial__cycle_times": slow, "planning__industrial__investment": 5e4}
    comparison = compare(edited(tmp_path, **NO_CELLS, **changes))
    result = comparison.results["industrial"]
    assert result.labour_release > 0.7
    assert result.cash_in == pytest.approx(0.3 * result.output - 30 * result.labour_hours)
    assert result.net_present_value < 0
    assert any("fewer than are made today" in note for note in comparison.notes)


def test_a_verdict_says_when_it_rests_on_an_estimate(worked, tmp_path):
    """With 10 + 3 x 40 s, the cobot makes 0.0375 + 0.0025 + 0.15 / 130 workpieces a second."""
    assert (worked.rival, list(worked.cautious_values)) == (None, ["cobot"])
    assert worked.cautious_values["cobot"] == pytest.approx(71_160, abs=1)
    comparison = compare(edited(tmp_path, **NO_CELLS, planning__cobot__investment=85_000))
    assert (comparison.best, comparison.rival) == ("cobot", "industrial")
    assert "The industrial robot has 97,279." in words.verdict(comparison)
    assert "the industrial robot may well be better" in words.verdict(comparison)


def test_a_payback_after_the_years_of_use_is_marked(tmp_path):
    comparison = compare(edited(tmp_path, **NO_CELLS, planning__years=2))
    assert ["Payback (years)", "", "2.09 (after its use)", "2.16 (after its use)"] in words.table(
        comparison
    )
    assert words.payback(comparison, "cobot").startswith("does not pay back")


def test_a_slowed_cycle_that_is_the_faster_one_gets_a_note(tmp_path):
    path = edited(tmp_path, **NO_CELLS, planning__industrial__cycle_times__separation=5)
    assert any("ET_SSM is shorter than ET_FS" in note for note in compare(path).notes)


def test_the_stand_in_cycle_of_a_shift_without_poses_is_not_taken_for_the_task(
    tmp_path, monkeypatch
):
    seconds = {"full_speed": 8, "separation": 2, "collaborative": 0, "stopped": 0}
    measured = Measured(seconds, 9, {"full_speed": 1, "separation": 0.5})
    monkeypatch.setattr(
        "hrc_cell.studies.economics.comparison.simulate_all", lambda *_: {"industrial": measured}
    )
    path = edited(tmp_path, "packing_simulated", planning__shift={}, planning__cobot={})
    comparison = compare(path)
    assert not comparison.results
    assert "planning.shift.poses" in [gap.key for gap in comparison.gaps]
    assert any("no 'route'" in note for note in comparison.notes)


def test_a_robot_that_never_moves_makes_nothing(hrc, tmp_path):
    path = edited(tmp_path, **NO_CELLS, planning__interaction={"share": 1, "close": 1})
    status, out, _ = hrc(path, "--json")
    result = json.loads(out)
    industrial = result["options"]["industrial"]
    assert (status, result["best"], industrial["payback_years"]) == (0, "manual", None)
    assert (industrial["output"], industrial["labour_release"]) == pytest.approx((0, 0), abs=1e-4)


def test_the_speeds_are_the_interlocks_until_one_is_measured(worked, tmp_path):
    option = compare(edited(tmp_path, planning__cobot__measured_speed=None)).options["cobot"]
    limiting = {"body_regions": ["hand", "forearm", "chest"], "payload": 0.4}
    granted = Fleet(changed("open_floor", safety__power_and_force=limiting)).contact_speed
    assert option.speeds["collaborative"] == granted != 0.25
    assert option.robot.cycle_times["collaborative"] == pytest.approx(10 + 10 / granted)
    assert worked.options["cobot"].speeds["collaborative"] == 0.25
    nearer = edited(tmp_path, planning__cobot__separation_distance=option.slowed.close + 0.05)
    assert compare(nearer).options["cobot"].speeds["separation"] < option.speeds["separation"]


def test_sharp_edges_rule_the_cobot_out_however_cheap(hrc, tmp_path):
    sharp = {"analysis__workpiece__sharp_edges": True, "planning__cobot__investment": 1}
    path = edited(tmp_path, **NO_CELLS, **sharp)
    result = json.loads(hrc(path, "--json")[1])
    cobot = result["options"]["cobot"]
    assert cobot["net_present_value"] > result["options"]["industrial"]["net_present_value"]
    assert (result["best"], cobot["eligible"]) == ("industrial", False)
    assert (cobot["shares"]["collaborative"], cobot["shares"]["stopped"]) == (0, 0.15)
    assert [one["options"] for one in result["break_even"]] == [["industrial", "manual"]]
    assert "rules out contact (it has sharp edges)" in hrc(path)[1]
    for none in ("None.", False):
        harmless = edited(tmp_path, **NO_CELLS, analysis__workpiece__other_hazard=none)
        assert not compare(harmless).no_contact


def test_the_report_has_its_plot_and_keeps_text_as_text(hrc, tmp_path):
    odd = {
        "title": "<script>a</script>",
        "currency": "$<b>$",
        "analysis__workpiece__other_hazard": "<i>\x1b",
    }
    status, out, _ = hrc(edited(tmp_path, **NO_CELLS, **odd), "--plot", "a.png", draws=True)
    page = Path("runs/economics_sheet.html").read_text()
    assert (status, Path("a.png").read_bytes()[:4]) == (0, b"\x89PNG")
    assert "= 1 / (0.75 / 15 + 0.1 / 50) = 19.2308 s" in out
    assert "\x1b" not in out
    assert "data:image/png" in page
    assert not re.search(r"<script|<i>|\$<b>", page)


def test_a_new_worksheet_loads_and_says_what_each_phase_lacks(hrc):
    assert hrc("mine.yaml", "--new")[0] == 0
    status, out, _ = hrc("mine.yaml", "--json")
    result = json.loads(out)
    assert (status, result["best"]) == (0, None)
    assert all(result["missing"].values())
    needed = {gap["key"] for gaps in result["missing"].values() for gap in gaps if gap["needed"]}
    assert needed >= {"analysis.steps", "planning.interaction.share", "planning.cobot.investment"}
    status, _, said = hrc("mine.yaml", "--new")
    assert (status, "exists" in said) == (2, True)


def test_there_is_no_verdict_while_one_robot_is_unknown(tmp_path):
    comparison = compare(edited(tmp_path, **NO_CELLS, planning__cobot__path_length=None))
    assert (comparison.best, list(comparison.results)) == (None, ["industrial"])
    needed = [gap.key for gap in comparison.gaps if gap.needed]
    assert needed == ["planning.cobot.cycle_times.collaborative"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "newer release"),
        ({"planning__cobot__investment": 105.125}, "Write 105125, or else 105.1250"),
        ({"planning__interest": 8}, "at most 1"),
        ({"analysis__production__labor_cost": None}, "nearest valid key is 'labour_cost'"),
        ({"concept__left_to_person": ["warp"]}, "the nearest is 'wrap'"),
        ({"planning__cobot__robot": "kr6"}, "is no cobot"),
        ({"planning__industrial__separation_distance": 0.5}, "slowed only from"),
        (
            {"planning__cobot__body_regions": ["face"], "planning__cobot__measured_speed": None},
            "never",
        ),
        ({"planning__industrial__recorded": {"bag": "none"}}, "none"),
    ],
)
def test_a_wrong_worksheet_is_refused_with_the_cause(hrc, tmp_path, changes, cause):
    status, _, said = hrc(edited(tmp_path, **changes))
    assert (status, cause in said, Path("runs").exists()) == (2, True, False)


def test_in_a_simulated_shift_the_cobot_goes_on_where_the_other_stops(tmp_path):
    shift = {
        "poses": [{"xyz": [0.55, y, 1.15], "rpy": [3.1416, 0, 3.1416]} for y in (-0.06, 0.06)],
        "dwell": 0,
        "away": 2.5,
        "route": [{"at": [5.0, 0.5]}, {"at": [2.4, 0.3], "stay": 2}],
        "walking_speed": 1.6,
    }
    slow = {"planning__cobot__measured_speed": 0.1, "planning__cobot__robot": "ur5"}
    comparison = compare(edited(tmp_path, "packing_simulated", planning__shift=shift, **slow))
    industrial, cobot = comparison.robots.values()
    length = 2.5 + 2 + 2 * math.dist((5, 0.5), (2.4, 0.3)) / 1.6
    for option in comparison.options.values():
        assert option.measured.duration == pytest.approx(length, abs=0.1)
    assert industrial.shares["stopped"] > 2 / length < cobot.shares["collaborative"]
    assert industrial.shares["collaborative"] == cobot.shares["stopped"] == 0
    # There and back at the measured speed takes 2.4 s at least.
    assert cobot.cycle_times["full_speed"] < 2.4 < cobot.cycle_times["collaborative"]
