import json
import math

import numpy as np
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from cells import changed, hardest_path, move, shipped
from hrc_cell.drivers.base import Reading
from hrc_cell.errors import RefusedError
from hrc_cell.robot.trajectory import interpolate
from hrc_cell.safety.protocol import Permit
from hrc_cell.servo.core import ServoCore
from hrc_cell.servo.requests import Cancel, GoalEnded, Halt, Latched, Start
from hrc_cell.servo.room.preview import Preview
from hrc_cell.servo.room.rules import rules_of
from hrc_cell.servo.setup import servo_config

PAN = "shoulder_pan_joint"
COBOT = changed("open_floor", safety__power_and_force={"body_regions": ["chest"]})
PREVIEW = Preview(rules_of(COBOT))


class Rig:
    """A core, a robot that follows it exactly, and a safety node that answers every tenth cycle."""

    def __init__(self, cell=None):
        self.cell = cell or shipped()
        self.core = ServoCore(servo_config(self.cell), 7)
        self.now, self.events, self.log, self.acknowledged = 100.0, [], [], 0
        self.grant = {"speed_scale": 1.0}
        self.run(1)

    def permit(self, **fields):
        return Permit(1, 7, self.core.cycle, self.acknowledged, False, 0.0)._replace(
            **(self.grant or {}) | fields
        )

    def run(self, cycles, *requests, **reading):
        for _ in range(cycles):
            core, self.now = self.core, self.now + self.cell.robot.period
            position = core.gate.position if core.seeded else self.cell.robot.home.tolist()
            seen = Reading(0, self.now, position, core.gate.velocity)._replace(**reading)
            due = [self.permit()] if self.grant and core.cycle % 10 == 0 else []
            inputs, requests = (self.now, seen, [*requests, *due]), ()
            self.events += core.step(*inputs)
            self.log.append((inputs, core.gate.position))

    def reset(self):
        self.acknowledged = self.core.latch_count
        self.run(11)
        return not self.core.latched

    def goal(self, waypoints=None, number=1):
        start = np.array(self.core.gate.position)
        path = interpolate(
            waypoints or move([PAN], [start[0] + 1], times=[2]), start, self.cell.limits
        )
        return Start(number, self.core.latch_count, [], range(len(start)), path)


@pytest.fixture
def moving():
    rig = Rig()
    assert rig.reset()
    rig.run(300, rig.goal())
    assert rig.core.gate.moving
    return rig


def stays_stopped(rig, reason):
    """It latches for that reason, drops its goal, and does not move even after a reset."""
    rig.grant = {"speed_scale": 1.0}
    rig.run(600)
    assert rig.core.latched
    assert reason in rig.core.reason
    assert [type(event) for event in rig.events] == [Latched, GoalEnded]
    rest = rig.core.gate.position
    assert rig.reset()
    rig.run(200)
    assert rig.core.gate.position == rest


def test_it_starts_latched_at_the_measured_joints_and_refuses_goals():
    rig = Rig()
    rig.run(200, rig.goal())
    assert rig.core.gate.position == rig.cell.robot.home.tolist()
    assert rig.events == [GoalEnded(1, "the servo has just started")]


def test_a_goal_runs_to_its_end(moving):
    moving.run(800)
    assert moving.events == [GoalEnded(1, "")]
    assert moving.core.gate.position[0] == pytest.approx(moving.cell.robot.home[0] + 1, abs=1e-12)


def test_silence_latches_one_lease_after_the_echoed_cycle(moving):
    moving.grant, echoed = None, moving.now
    moving.run(20)
    moving.run(1, moving.permit(cycle=moving.core.cycle - 20, speed_scale=1.0))
    while not moving.core.latched:
        moving.run(1)
    assert moving.now - echoed == pytest.approx(0.1, abs=0.0021)
    stays_stopped(moving, "the permit ran out")


@pytest.mark.parametrize("fields", [{"cycle": 0}, {"cycle": 10**9}, {"servo_id": 8}])
def test_a_stale_invented_or_foreign_permit_renews_nothing(moving, fields):
    moving.grant |= fields
    moving.run(60)
    stays_stopped(moving, "the permit ran out")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"latch": True, "cycle": 0, "reason": "a trip"}, "a trip"),
        ({"speed_scale": math.nan}, "out of range"),
        ({"speed_scale": 1.5}, "out of range"),
        ({"link_speed": math.nan}, "out of range"),
        ({"issuer": 2}, "second publisher"),
    ],
)
def test_one_bad_permit_among_good_ones_latches(moving, fields, reason):
    moving.run(1, moving.permit(**fields), moving.permit())
    stays_stopped(moving, reason)


def test_a_rival_issuer_cannot_clear_the_latch_that_it_causes(moving):
    for _ in range(700):
        moving.run(1, moving.permit(issuer=2, acknowledged_latch=moving.core.latch_count))
        assert moving.core.latched


@pytest.mark.parametrize(
    ("reading", "reason"),
    [
        ({"position": [math.nan] * 6}, "not finite"),
        ({"velocity": [math.inf] * 6}, "not finite"),
        ({"position": [1.0] * 6}, "from its command"),
        ({"fault": "protective stop"}, "protective stop"),
    ],
)
def test_bad_data_from_the_robot_latches(moving, reading, reason):
    moving.run(1, **reading)
    stays_stopped(moving, reason)


def test_a_long_overrun_latches_and_makes_no_jump(moving):
    before, moving.now = moving.core.gate.position, moving.now + 0.07
    moving.run(1)
    assert moving.core.gate.position == before
    stays_stopped(moving, "did not run for 72 ms")


def test_after_being_jogged_away_it_starts_from_where_the_arm_is(moving):
    elsewhere = [0.3] * 6
    moving.run(5, fault="protective stop", position=elsewhere)
    assert not moving.reset() or moving.core.gate.position == elsewhere
    assert moving.core.gate.position == elsewhere


def test_a_reset_is_refused_while_braking_and_a_goal_from_before_the_latch_never_runs(moving):
    moving.run(1, Halt("stop"))
    assert not moving.reset()
    moving.run(500)
    late = moving.goal(number=2)._replace(latch_count=1)
    assert moving.reset()
    moving.run(50, late)
    assert not moving.core.gate.moving
    assert moving.events[-1] == GoalEnded(2, "the arm was stopped after this goal was sent")


def test_a_new_goal_after_a_stop_sets_out_from_rest(moving):
    moving.run(600, Halt("stop"))
    assert moving.reset()
    first = len(moving.log) - 2
    moving.run(300, moving.goal(number=2))
    speeds = np.diff([command[0] for _, command in moving.log[first:]]) / moving.cell.robot.period
    assert speeds[0] == 0 < speeds[-1]
    assert np.diff(speeds).max() <= moving.cell.limits.acceleration[0] * moving.cell.robot.period


def test_one_source_commands_at_a_time(moving):
    moving.run(1, moving.goal(number=2))
    moving.run(400, Cancel(1))
    assert moving.events == [
        GoalEnded(2, "another goal holds these joints"),
        GoalEnded(1, "cancelled"),
    ]
    assert not moving.core.latched


def random_run(seed):
    rig, random = Rig(COBOT), np.random.default_rng(seed)
    rig.reset()
    home = rig.cell.robot.home
    goal = rig.goal(hardest_path(rig.cell.limits, home, seed, 2.0))
    try:
        goal = goal._replace(slow=PREVIEW.slow_stretches(goal.trajectory, goal.joints, home))
    except RefusedError:
        reject()
    for spell in range(4):
        scale = random.choice([0.0, 0.02, 0.1, 0.15, 0.5, 0.95, 1.0])
        rig.grant = {"speed_scale": scale, "link_speed": random.choice([0, 0, 0.1, 0.4])}
        rig.run(int(random.choice([15, 100, 450])), *[goal][spell:])
    return rig, goal


@given(st.integers(0, 9999))
def test_any_path_keeps_to_any_run_of_permits_without_the_gate_stepping_in(seed):
    rig, _ = random_run(seed)
    assert not rig.core.latched, rig.core.reason


def test_a_logged_state_and_the_inputs_after_it_give_the_same_commands(moving):
    state, first = json.loads(json.dumps(moving.core.state())), len(moving.log)
    path = moving.core.movers.paths[1].follower.trajectory
    for scale in (0.0, 0.1, 1.0):
        moving.grant = {"speed_scale": scale}
        moving.run(150)
    moving.grant = None
    moving.run(300)
    again = ServoCore(servo_config(moving.cell), 0)
    again.restore(state, {1: path})
    for inputs, command in moving.log[first:]:
        again.step(*inputs)
        assert again.gate.position == command
    assert again.reason == moving.core.reason != ""
