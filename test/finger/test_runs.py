"""Whole runs, against laws that are worked out with no simulation."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.finger import Scenario, load_scenario, simulate
from hrc_cell.resources import shipped_files
from hrc_cell.studies.finger.plots import phalanx_speeds
from hrc_cell.studies.finger.rating import friction_of, friction_used, pressure
from hrc_cell.studies.finger.report import in_words
from hrc_cell.studies.finger.statics import imbalance
from hrc_cell.studies.finger.verdict import MOST_EVENTS, judge

pytestmark = pytest.mark.xdist_group("finger")


@cache
def shipped(name):
    return judge(simulate(load_scenario(name)))


def changed(name, scheme="alpha", **changes):
    data = load_scenario(name).model_dump()
    for key, value in changes.items():
        data[key] = data[key] | value if isinstance(value, dict) else value
    return judge(simulate(Scenario.model_validate(data), scheme))


@pytest.mark.parametrize("name", shipped_files("finger"))
def test_a_shipped_scenario_ends_as_it_says_in_balance_with_no_penetration(name):
    verdict = shipped(name)
    scenario = verdict.run.anatomy.scenario
    assert verdict.outcome == scenario.expect
    assert not verdict.problems
    assert scenario.step == 0.01
    assert verdict.penetration.max() <= 1e-8
    assert imbalance(verdict.run) < 1e-6
    if verdict.held:  # A ball that is let go may roll for ever.
        assert verdict.rest_speed <= 1e-8
    for touch in verdict.run.touches[-1]:
        assert pressure(touch) > 0
        assert friction_used(touch) <= friction_of(scenario, touch) + 1e-6


def test_the_papers_finger_jumps_three_times_and_first_at_its_own_notch():
    verdict = shipped("paper")
    assert [event.what for event in verdict.events] == [
        "the notch before phalanx 2 closes",
        "ball meets phalanx 1",
        "ball meets phalanx 2",
    ]
    speeds = np.column_stack([phalanx_speeds(verdict.run)[:, 0], verdict.run.rates.ball[:, 0]])
    jumps = np.flatnonzero(np.abs(np.diff(speeds, axis=0)).max(axis=1) > 1e-3) + 1
    assert jumps.tolist() == [event.row for event in verdict.events]
    assert speeds[jumps[-1] :].max() <= 1e-8


@pytest.mark.parametrize("changes", [{}, {"step": 0.05, "duration": 8}, {"gravity": 9.81}])
def test_the_rest_is_the_closed_form(changes):
    solved, simulated = (changed("paper", **changes) if changes else shipped("paper")).pinches
    assert simulated[:3] == pytest.approx(solved[:3], rel=1e-8)
    assert simulated[3:] == pytest.approx(solved[3:], rel=1e-7)


def lightly_damped(damping, ramp, duration):
    phalanges = load_scenario("paper").model_dump()["finger"]["phalanges"]
    return changed(
        "paper",
        duration=duration,
        finger={"phalanges": [one | {"damping": damping} for one in phalanges]},
        cable={"pull": [(0, 0), (ramp, 120)], "slider_damping": 0},
    )


def test_with_no_damping_at_all_the_impacts_bring_the_same_rest():
    verdict = lightly_damped(0, ramp=0.5, duration=0.65)
    assert (verdict.problems, verdict.outcome) == ([], "held")
    assert verdict.rest_speed <= 1e-8
    assert verdict.pinches[1] == pytest.approx(verdict.pinches[0], rel=1e-6)
    assert "too quick for steps of 0.01 s, so they were 0.0005 s" in in_words(verdict)


def test_a_snatch_is_taken_in_steps_shorter_than_the_balls_radius():
    verdict = lightly_damped(0.01, ramp=0.01, duration=0.2)
    assert verdict.pinches[1] == pytest.approx(verdict.pinches[0], rel=1e-6)
    strides = np.abs(np.diff(verdict.run.postures.angles[:, 0], axis=0)) @ [0.0525, 0.0225]
    assert 0.001 < strides.max() <= 0.005


def test_a_finger_that_would_need_too_many_steps_is_refused():
    with pytest.raises(RefusedError, match=r"at most 60000 steps.*more 'damping'"):
        lightly_damped(0, ramp=2, duration=100)


def test_a_ball_on_the_ground_is_not_held_even_if_the_ground_bears_nothing():
    run = shipped("gripper").run
    lying = run.postures.ball.copy()
    lying[-1, 2] = 0.025
    assert not judge(replace(run, postures=run.postures._replace(ball=lying))).held


def test_events_that_are_left_out_are_counted():
    run = shipped("paper").run
    rattling = [run.touches[-1] if row % 2 else [] for row in range(len(run.times))]
    events = judge(replace(run, touches=rattling)).events
    assert len(events) == MOST_EVENTS + 1
    assert events[-1].what == f"{2 * 599 + 1 - MOST_EVENTS} more events, not listed"


def test_moreau_jean_comes_near_that_rest_but_sinks_in():
    verdict = changed("paper", "moreau")
    assert verdict.pinches[1] == pytest.approx(verdict.pinches[0], rel=0.05)
    assert verdict.penetration[-1] > 1e-6


def test_the_ball_jams_at_twice_the_friction_angle():
    run = shipped("friction").run
    wedge = math.pi / 2 - run.postures.angles[-1, 0, 0]
    one_step = 0.01 * run.rates.angles[:, 0, 0].max()
    assert wedge == pytest.approx(2 * math.atan(0.55), abs=one_step)


def test_a_slack_cable_leaves_the_finger_to_its_springs():
    run = shipped("slack").run
    assert run.tension.min() == 0
    assert (run.slack[280:400] > 1e-3).all()
    assert (run.tension[280:400] == 0).all()
    # Stiffness over damping is 0.5 per second. The tip's weight is 0.4 % of its spring's torque.
    assert run.postures.angles[400, 0, 1] / run.postures.angles[300, 0, 1] == pytest.approx(
        math.exp(-0.5), rel=0.01
    )


def test_the_papers_cable_would_push_instead():
    run = changed("slack", duration=4, cable={"slackens": False}).run
    assert run.tension.min() < -0.5
    assert not run.slack.any()


def test_the_gripper_carries_the_whole_weight_by_friction():
    verdict = shipped("gripper")
    touches, rating = verdict.run.touches[-1], verdict.rating
    assert verdict.run.postures.ball[-1, 2] == pytest.approx(0.025 + 0.05, abs=1e-3)
    assert sum(one.force for one in touches) == pytest.approx([0, 0, 0.981], abs=1e-6)
    assert all(one.normal[2] < 0 for one in touches)
    assert (rating.contacts, rating.quality.force_closure) == (3, True)
    assert rating.quality.largest_ball > 0.1
    assert rating.needed < rating.squeeze / 2


def test_the_grasp_analysis_and_the_solver_agree_on_when_the_ball_slips():
    weak, slippery = shipped("weak"), shipped("slippery")
    assert weak.run.postures.ball[:, 2].max() > 0.07
    assert weak.rating.needed == pytest.approx(weak.rating.squeeze, rel=0.06)
    assert slippery.run.postures.ball[:, 2].max() < 0.025 + 1e-6
    assert slippery.rating.needed > 2 * slippery.rating.squeeze


def test_the_balance_notices_a_force_that_is_off_by_a_hundredth():
    run = changed("gripper", duration=2.5, step=0.02).run
    before, touch = imbalance(run), run.touches[-1][0]
    run.touches[-1][0] = touch._replace(force=1.01 * touch.force)
    assert before < 2e-3
    assert imbalance(run) > 0.01


@pytest.mark.parametrize("count", [1, 12])
def test_any_number_of_phalanges_bends_as_its_springs_say(count):
    phalanx = {"notch": 0.8, "stiffness": 0.5, "damping": 0.07, "cable_offset": 0.004}
    verdict = changed(
        "paper",
        duration=3,
        step=0.02,
        finger={"phalanges": [phalanx] * count},
        cable={"pull": [(0, 0), (0.5, 20)]},
        ball={"at": (-0.1, 0)},
    )
    setback = 0.0075 * math.tan(0.4)
    for angle in verdict.run.postures.angles[-1, 0]:
        arm = 0.004 * math.cos(angle / 2) + setback * math.sin(angle / 2)
        assert 0.5 * angle == pytest.approx(20 * arm, rel=1e-5)
    assert (verdict.outcome, verdict.rating) == ("lost", None)
