"""Sessions, with arms that do nothing but answer."""

import itertools

import pytest

from hrc_cell.cell.teleop import Teleop
from hrc_cell.passivity import LinkSettings
from hrc_cell.teleop.bridge import Bridge
from hrc_cell.teleop.ends import Follower, Grip
from hrc_cell.teleop.words import PERIOD, Flaws, Order, Report

SETTINGS = Teleop(leader={"arm": "a"}, follower={"arm": "b"}, deadman="topic", jitter=0.1)


class Arm:
    def __init__(self):
        self.trouble = self.reason = ""
        self.last, self.sessions = Order(), set()

    def obstacle(self, now):
        return self.trouble

    def report(self, now):
        return Report(self.last.session, True, self.reason, [now])

    def order(self, now, order):
        self.last = order
        self.sessions |= {order.session} - {0}


class Pair:
    def __init__(self, *flaws):
        self.arms, self.nonce = {"leader": Arm(), "follower": Arm()}, itertools.count(1).__next__
        self.bridge = Bridge(SETTINGS, self.arms, self.nonce, Flaws(*flaws), simulated=True)
        self.leader, self.now, self.grip = self.bridge.leader, 1.0, Grip(held=True)
        self.run(1.5)

    def run(self, seconds):
        for _ in range(round(seconds / PERIOD)):
            self.now += PERIOD
            self.bridge.step(self.now, self.grip)
        return [end.state for end in self.bridge.ends.values()]

    def engaged(self):
        assert self.leader.engage(self.now) == ""
        assert self.run(1.0) == ["engaged"] * 2
        return self

    def replace_follower(self, settings=SETTINGS, simulated=True):
        follower = Follower(settings, self.arms["follower"], self.nonce, simulated=simulated)
        self.bridge.ends["follower"] = follower
        self.run(2.0)


def test_a_bad_link_holds_a_session_and_is_measured():
    pair = Pair(0.4, 0.1, 0.2)
    assert not pair.arms["follower"].sessions
    assert pair.engaged().run(60.0) == ["engaged"] * 2
    assert pair.leader.round_trip == pytest.approx(0.4, abs=0.05)


def test_a_link_that_grows_slow_without_falling_silent_ends_it():
    pair = Pair(1.0)
    pair.leader.engage(pair.now)
    states = pair.run(2.0)
    for round_trip in range(105, 180, 5):
        assert states == ["engaged"] * 2 or round_trip > 150
        for link in pair.bridge._links.values():
            link.settings = LinkSettings(round_trip=round_trip / 100)
        states = pair.run(0.5)
    assert states == ["idle"] * 2
    assert "max_round_trip" in pair.leader.engage(pair.now)


def test_silence_ends_it_in_time_and_for_good():
    pair = Pair(0.2).engaged()
    pair.bridge.cut = True
    assert pair.run(0.18) == ["engaged"] * 2
    assert pair.run(0.04) == ["idle"] * 2
    assert pair.arms["leader"].last.fading
    assert pair.arms["follower"].last.session == 0
    pair.bridge.cut = False
    assert pair.run(5.0) == ["idle"] * 2
    assert pair.leader.reason == "the link was silent for 200 ms"
    assert len(pair.engaged().arms["follower"].sessions) == 2


def test_the_dead_man_switch_stops_the_leader_at_once_and_holding_it_again_does_nothing():
    pair = Pair(0.2).engaged()
    pair.grip = Grip()
    pair.run(PERIOD)
    assert pair.arms["leader"].last.session == 0
    assert pair.leader.engage(pair.now)
    pair.grip = Grip(held=True)
    assert pair.run(2.0) == ["idle"] * 2
    assert "dead-man" in pair.bridge.follower.reason


def test_a_request_that_was_on_its_way_during_a_stop_is_void():
    pair = Pair(1.0)
    pair.leader.engage(pair.now)
    pair.arms["follower"].trouble = "latched"
    pair.run(0.1)
    pair.arms["follower"].trouble = ""
    assert pair.run(3.0) == ["idle"] * 2
    assert not pair.arms["follower"].sessions
    assert pair.leader.reason == "latched"


def test_a_follower_that_restarts_does_not_join_the_old_session():
    pair = Pair(0.2).engaged()
    pair.replace_follower()
    assert pair.run(1.0) == ["idle"] * 2
    assert len(pair.arms["follower"].sessions) == 1
    pair.engaged()


def test_the_leader_is_told_why_the_follower_stopped():
    pair = Pair(0.2).engaged()
    pair.arms["follower"].reason = "too far"
    assert pair.run(0.5) == ["idle"] * 2
    assert pair.leader.reason == "the follower stopped: too far"


def test_a_real_follower_takes_no_simulated_leader():
    pair = Pair()
    pair.replace_follower(simulated=False)
    assert "a real arm takes no simulated input" in pair.leader.engage(pair.now)
    assert not pair.leader.all_simulated


def test_both_sides_must_have_the_same_coupling():
    pair, data = Pair(), SETTINGS.model_dump(mode="json")
    pair.replace_follower(Teleop(**data))
    assert pair.leader.obstacle(pair.now) == ""
    pair.replace_follower(Teleop(**data | {"coupling": {"motion_scale": 2}}))
    assert "differ in 'teleop.coupling'" in pair.leader.engage(pair.now)
