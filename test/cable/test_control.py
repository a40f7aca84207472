"""The paper's cases, other robots, refusals and faults, in lock step."""

import math

import numpy as np
import pytest

from hrc_cell.cell.cable import CableRobot
from hrc_cell.errors import CancelledError, InputError, NoPathError, RefusedError, StoppedError
from hrc_cell.mechanisms.cable import LockStep, Rig, plan_move
from hrc_cell.mechanisms.cable.signals import Command, Pose
from hrc_cell.studies.cable import cases
from pages import blocks

START, TARGET = cases.START, cases.TARGET
OWN = {
    "uneven": (
        {
            "anchors": ((0, 0, 3), (0, 3.5, 3.3), (7, 4, 2.8), (6, -0.5, 3.1)),
            "attachments": (
                (-0.3, -0.1, 0.1),
                (-0.3, 0.2, 0.15),
                (0.2, 0.2, 0.1),
                (0.3, -0.2, 0.1),
            ),
        },
        (2, 1, 1),
        (3, 2, 1.3),
    ),
    "through the middle": ({}, (2, 2, 1), (3, 3, 1.5)),
    "load off centre": ({"sim": {"centre": (0.03, -0.02, -0.03), "mass": 42}}, START, TARGET),
    "slow winches": ({"sim": {"winch_lag": 0.04, "inertia_error": 0.4}}, START, TARGET),
}


def started(start=START, target=TARGET, **settings):
    loop = LockStep(rig := Rig.of(CableRobot(**settings)), start)
    loop.run(0.7)
    senses = loop.pilot.senses
    return loop, loop.pilot.start(
        plan_move(rig, senses.position, target, mass=senses.observer.mass)
    )


def at_speed():
    loop, trip = started()
    assert loop.run(5, lambda: np.linalg.norm(loop.simulator.state[3:6]) > 0.35)
    return loop, trip


def position(loop):
    return loop.simulator.world_T_platform[:3, 3]


def test_the_papers_cases():
    comparison = cases.compare()
    worst = cases.worst([comparison])
    assert worst["tension_violations"] == 0
    assert worst["error_mm"] <= 1
    assert worst["swing_ratio"] <= 0.2
    assert worst["mass_error_kg"] < 0.3
    assert worst["greatest_tension_rate_n_s"] <= 600.001 < worst["greatest_demanded_rate_n_s"]
    for runs in comparison.values():
        classical = runs["classical"].figures
        assert 0.5 < classical["swing_rad_s"] / classical["first_swing_rad_s"] < 1
        assert np.array_equal(runs["classical"].log.states[0], runs["modified"].log.states[0])
    assert comparison["model"]["modified"].log.estimated_masses[2] == 25


def test_a_demand_that_is_clipped_counts_as_a_violation():
    settings = CableRobot(max_tension=340)
    figures = cases.run_case(cases.CASES["model"], "modified", settings=settings).figures
    assert figures["tension_violations"] >= figures["tension_clips"] > 0


@pytest.mark.parametrize("name", OWN)
def test_other_robots_arrive(name):
    settings, start, target = OWN[name]
    loop, trip = started(start, target, **settings)
    assert loop.run(30, lambda: trip.done)
    assert (trip.failure, loop.simulator.braked) == (None, True)
    assert math.dist(position(loop), target) < 1e-3
    assert loop.pilot.law.clipped == loop.simulator.violations == 0


@pytest.mark.parametrize(
    ("start", "target", "options", "words"),
    [
        (TARGET, (2.5, 2.5, 2.5), {}, r"at the target .* would need \d+ N"),
        (TARGET, (6, 2, 1), {}, "at the target"),
        (TARGET, (2, 2, 0.2), {}, "the floor"),
        (START, TARGET, {"mass": 55}, "at the start .* would need"),
        ((0.7, 0.7, 2.25), (4.3, 0.7, 2.25), {}, "on the way"),
        (START, TARGET, {"duration": 3}, "too fast in 3 s: 'top_speed'"),
    ],
)
def test_refusals(start, target, options, words):
    with pytest.raises(NoPathError, match=words):
        plan_move(Rig.of(), start, target, **options)


@pytest.mark.parametrize("limit", [{"tension_rate": 50}, {"braking_time": 0.3, "max_tension": 245}])
def test_tensions_lengthen_a_move_that_speed_would_allow(limit):
    fast, down = {"top_speed": 2, "acceleration": 3}, (TARGET, (2, 2, 1))
    plan_move(Rig.of(CableRobot(**fast)), *down, duration=1.5)
    with pytest.raises(NoPathError, match="the tensions need"):
        plan_move(Rig.of(CableRobot(**fast, **limit)), *down, duration=1.5)


@pytest.mark.parametrize(("target", "duration"), [((math.nan, 2, 1), 0), (TARGET, math.inf)])
def test_numbers_that_are_not_finite(target, duration):
    with pytest.raises(InputError):
        plan_move(Rig.of(), START, target, duration=duration)


def test_it_keeps_to_its_share_of_the_top_speed_and_pauses_on_its_line():
    loop, trip = at_speed()
    loop.run(1.2, allowed=0.3)
    assert 0.05 < np.linalg.norm(loop.simulator.state[3:6]) < 0.3 * 0.5
    loop.run(1.5)
    assert loop.run(CableRobot().stopping_time, lambda: loop.simulator.braked, allowed=0)
    there = position(loop)
    loop.run(2, allowed=0)
    assert (loop.pilot.state, math.dist(there, position(loop)) < 2e-3) == ("waiting", True)
    assert loop.run(15, lambda: trip.done)
    assert trip.failure is None
    assert np.abs(loop.log().states[:, [0, 2]] - (2, 1.5)).max() < 5e-3
    assert loop.pilot.law.clipped == loop.simulator.violations == 0


def test_a_load_that_is_too_heavy_after_a_pause_ends_the_move():
    loop, trip = at_speed()
    loop.run(2, allowed=0)
    loop.simulator.mass = 58
    loop.run(2, allowed=0)
    loop.run(0.1)
    assert trip.done
    assert "kg that it has now" in str(trip.failure)
    assert loop.log().braked[-200:].all()


def test_cancelling():
    loop, trip = at_speed()
    with pytest.raises(RefusedError, match="under way"):
        loop.pilot.start(trip.move)
    trip.cancel()
    assert loop.run(CableRobot().stopping_time, lambda: trip.done)
    assert isinstance(trip.failure, CancelledError)
    assert loop.simulator.braked


@pytest.mark.parametrize(
    ("mishap", "words"),
    [
        ("pose_lost", "no pose younger"),
        ("pose_frozen", "than the pose implies|strayed"),
        ("pose_jumps", "jumped"),
        ("winches_lost", "no state younger"),
    ],
)
def test_a_failed_sensor_brakes_and_the_next_move_works(mishap, words):
    loop, trip = at_speed()
    loop.simulator.mishap, there = mishap, position(loop)
    assert loop.run(0.5, lambda: loop.simulator.braked)
    loop.run(1.0)
    with pytest.raises(StoppedError, match=words):
        raise trip.failure
    assert math.dist(there, position(loop)) < 0.2
    assert loop.pilot.trouble
    loop.simulator.mishap = ""
    loop.run(2)
    assert (loop.pilot.trouble, loop.pilot.state) == ("", "braked")
    trip = loop.pilot.start(plan_move(Rig.of(), loop.pilot.senses.position, TARGET))
    assert loop.run(20, lambda: trip.done)
    assert trip.failure is None


def test_a_pose_that_is_not_a_number_brakes():
    loop, trip = at_speed()
    loop.pilot.senses.take_pose(Pose(loop.time, np.full(7, np.nan)))
    assert loop.run(0.1, lambda: trip.done)
    assert "not finite" in str(trip.failure)
    assert np.isfinite(loop.log().commands).all()


def test_a_load_that_the_cables_cannot_lift_is_caught_by_the_brakes():
    loop, trip = at_speed()
    loop.simulator.mass = 75
    assert loop.run(1, lambda: trip.done)
    loop.run(2)
    assert "strayed" in str(trip.failure)
    assert position(loop)[2] > 1.2


def test_a_load_that_falls_off_is_caught_early():
    loop, trip = started(TARGET, TARGET)
    loop.run(0.5)
    loop.simulator.mass = 15
    loop.run(2)
    assert "strayed" in str(trip.failure)
    assert np.linalg.norm(loop.log().states[:, :3] - TARGET, axis=1).max() < 0.18


def test_the_brakes_stay_set_while_it_swings():
    loop = LockStep(rig := Rig.of(), middle := (2.5, 2.5, 1.5))
    loop.run(0.7)
    loop.simulator.state[12] = 2.5
    loop.run(0.1)
    assert not loop.pilot.trouble
    trip = loop.pilot.start(plan_move(rig, middle, TARGET))
    loop.run(0.3)
    assert isinstance(trip.failure, RefusedError)
    assert loop.log().braked.all()


def test_the_brakes_stay_set_if_a_load_cell_is_wrong():
    loop = LockStep(rig := Rig.of(), TARGET)
    loop.simulator._cells[0] = 0.6
    loop.run(1.5)
    trip = loop.pilot.start(plan_move(rig, TARGET, START))
    loop.run(0.3)
    assert "check the load cells" in str(trip.failure)
    assert loop.log().braked.all()


def test_the_watchdog_holds_the_platform_and_a_late_command_opens_nothing():
    loop, trip = at_speed()
    loop.dead, there = True, position(loop)
    assert loop.run(0.16, lambda: loop.simulator.braked)
    for _ in range(100):
        loop.simulator.take(Command(np.full(4, 200.0), False))
        loop.step()
    loop.dead = False
    loop.run(1)
    assert loop.log().braked[-200:].all()
    assert isinstance(trip.failure, StoppedError)
    assert math.dist(there, position(loop)) < 0.1


def test_the_example_in_the_manual():
    (example,) = blocks("cable.md", "python")
    exec(example, names := {})
    assert names["log"].states[-1, :3] == pytest.approx(TARGET, abs=1e-3)
