import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError
from hrc_cell.passivity import ChannelSettings, Link, LinkSettings, Side
from hrc_cell.passivity.channel.layouts import PACKET, PACKET_SIZE

DT = 0.002
METHODS = pytest.mark.parametrize("method", ["tdpa", "waves"])
STILL = np.zeros(6)
INERTIA = np.repeat([1.0, 0.02], 3)


def spin(pose, vector):
    if (angle := math.hypot(*vector)) > 0:
        x, y, z = vector / angle
        k = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        pose[:3, :3] += (math.sin(angle) * k + (1 - math.cos(angle)) * k @ k) @ pose[:3, :3]


class Pair:
    """The leader moves as it is told. The follower is a mass, with a wall across x."""

    def __init__(self, round_trip=0.1, wall=math.inf, link=None, **chosen):
        link = link or LinkSettings(round_trip=round_trip)
        chosen = ChannelSettings(jitter=link.spread, **chosen)
        self.sides = Side("leader", chosen), Side("follower", chosen)
        self.leader, self.follower = self.sides
        self.links = Link(link, 1), Link(link, 2)
        self.poses, self.twists = np.array([np.eye(4)] * 2), np.zeros((2, 6))
        self.poses[1, 1:3, 3] = 0.7, -0.2
        spin(self.poses[1], np.array([3.0, 0.5, 0.0]))
        self.start, self.wall, self.count, self.work = self.poses.copy(), wall, 0, np.zeros(2)
        self.friction = 0.0
        self.engage(1)

    def engage(self, session):
        self.leader.engage(session)
        self.follower.engage(session + 1000)

    def run(self, seconds, x=0.0, turn=(0, 0, 0), **switches):
        wrenches = np.zeros((round(seconds / DT), 2, 6))
        self.twists[0] = x, 0, 0, *turn
        for row in wrenches:
            now, self.count = self.count * DT, self.count + 1
            for own, side in enumerate(self.sides):
                for packet in self.links[1 - own].arrivals(now):
                    side.receive(packet)
                row[own] = side.step(
                    self.poses[own], self.twists[own], DT, **({} if own else switches)
                )
                if self.count % 5 == 0:
                    self.links[own].send(side.send(), now)
            self.twists[1] += (row[1] / INERTIA - self.friction * self.twists[1]) * DT
            if self.poses[1, 0, 3] + self.twists[1, 0] * DT > self.wall:
                self.twists[1, 0] = (self.wall - self.poses[1, 0, 3]) / DT
            self.poses[:, :3, 3] += self.twists[:, :3] * DT
            for own in range(2):
                spin(self.poses[own], self.twists[own, 3:] * DT)
            self.work -= (row * self.twists).sum(axis=1) * DT
        return wrenches

    @property
    def x(self):
        return self.poses[:, 0, 3].copy()


def pressed(**chosen):
    pair = Pair(wall=0.05, **chosen)
    pair.run(0.4)
    pair.run(1.2, 0.05)
    return pair, pair.run(2.5)[-1]


def changed(packet, **fields):
    packet = packet.copy()
    for name, value in fields.items():
        packet.view(PACKET)[name] = value
    return packet


@METHODS
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32),
    round_trip=st.floats(0, 0.3),
    jitter=st.floats(0, 1),
    loss=st.floats(0, 0.5),
    repeats=st.floats(0, 1),
    scales=st.tuples(st.floats(0.2, 3), st.floats(0.2, 3)),
)
def test_no_link_and_no_motion_gets_energy_out(
    method, seed, round_trip, jitter, loss, repeats, scales
):
    """Both bodies give way to every force and wander. Switches flip, and old packets return."""
    random = np.random.default_rng(seed)
    link = LinkSettings(round_trip=round_trip, jitter=jitter, loss=loss, repeats=repeats)
    chosen = ChannelSettings(
        method=method, jitter=link.spread + 0.2, motion_scale=scales[0], force_scale=scales[1]
    )
    sides = Side("leader", chosen), Side("follower", chosen)
    links, seen = (Link(link, seed), Link(link, seed + 1)), ([], [])
    poses, twists = np.array([np.eye(4)] * 2), np.zeros((2, 6))
    weights = np.array([np.array([scales[0], 1.0]) / scales[1], [1.0, 1.0]])
    energy, strongest = np.zeros(2), 0.0
    for own, side in enumerate(sides):
        side.engage(own + 1)
    for count in range(600):
        if count % 50 == 0:
            pushes = random.normal(0, 5, (2, 6)) * INERTIA * (1, 1, 1, 10, 10, 10)
            switches = {"held": random.random() < 0.9, "clutch": random.random() < 0.1}
        for own, side in enumerate(sides):
            for packet in links[1 - own].arrivals(count * DT):
                side.receive(packet)
                seen[own].append(packet)
            if seen[own] and count % 7 == 0:
                side.receive(seen[own][random.integers(len(seen[own]))])
            wrench = side.step(poses[own], twists[own], DT, **switches)
            if count % 5 == 0:
                links[own].send(side.send(), count * DT)
            change = ((wrench + pushes[own]) / INERTIA - 5 * twists[own]) * DT
            moved = (twists[own] + change / 2) * DT
            twists[own] += change
            poses[own, :3, 3] += moved[:3]
            spin(poses[own], moved[3:])
            energy -= weights[own] * (wrench * moved).reshape(2, 3).sum(axis=1)
            strongest = max(strongest, np.abs(wrench).max())
        assert energy.min() > -1e-6
    assert [side.phase for side in sides] == ["engaged"] * 2
    assert sum(side.refused for side in sides) == 0
    assert strongest > 0.5


def test_without_the_ledger_a_delayed_spring_gives_energy():
    totals = []
    for guarded in (True, False):
        pair = Pair(0.4, wall=0.0)
        for side in pair.sides:
            side.records["guarded"] = guarded
        pair.run(0.8)
        for speed, seconds in ((0.1, 0.2), (0, 0.5), (-0.1, 0.2), (0, 0.5)):
            pair.run(seconds, speed)
        totals.append(pair.work.sum())
    assert totals[0] >= 0
    assert totals[1] < -0.1


@METHODS
def test_a_wall_is_felt_with_the_followers_force(method):
    pair, (leader, follower) = pressed(method=method)
    assert follower[0] > 3
    assert -leader[0] == pytest.approx(follower[0], rel=0.03)
    assert pair.leader.round_trip == pytest.approx(0.1, abs=0.01)
    assert pair.leader.energies.sent == pytest.approx(pair.follower.energies.received, abs=0.1)
    assert pair.follower.offset[0] == pytest.approx(0.01, abs=1e-3)


def test_motion_and_force_are_scaled_and_limited():
    pair = Pair(wall=0.03, motion_scale=0.5, force_scale=2.0, force_limit=12.0)
    pair.run(0.4)
    pair.run(0.5, 0.1)
    pair.run(1.0)
    assert pair.x[1] == pytest.approx(0.025, abs=1e-4)
    pair.run(0.2, 0.1)
    leader, follower = pair.run(1.5)[-1]
    assert leader[0] == pytest.approx(-2 * follower[0], rel=0.02)
    assert follower[0] > 2
    assert np.linalg.norm(pair.run(1.0, 0.1)[..., :3], axis=2).max(axis=0) == pytest.approx(12.0)


def test_a_sluggish_follower_is_felt_and_catches_up():
    pair = Pair(0.4)
    pair.friction = 100.0
    pair.run(0.7)
    leader, follower = pair.run(5.0, 0.05)[-1]
    assert follower[0] == pytest.approx(5.0, rel=0.1)
    assert -leader[0] == pytest.approx(follower[0], rel=0.15)
    pair.run(2.0)
    assert pair.x[1] == pytest.approx(0.25, abs=1e-3)


def test_the_follower_does_not_slam_a_wall_that_the_operator_has_not_felt_yet():
    pair = Pair(0.6, wall=0.0)
    pair.run(1.0)
    pair.run(1.0, -0.3)
    pair.run(1.0, 0.3)
    pair.run(2.0)
    pair.run(0.1, 0.5)
    assert 10 <= pair.run(0.7)[-1, 1, 0] < 15  # The spring alone would give 50 N.
    assert pair.follower.offset[0] == pytest.approx(0.05, abs=1e-3)
    pair.run(1.0, -0.07)
    pair.run(3.0)
    assert pair.x[1] == pytest.approx(-0.02, abs=1e-4)


@METHODS
def test_large_turns_about_changing_axes_leave_no_drift(method):
    link = LinkSettings(round_trip=0.04, jitter=0.5, loss=0.2)
    pair = Pair(link=link, method=method, torque_limit=20.0)
    pair.run(0.4)
    for turn in ((4, 0, 0), (0, 3, 2), (-2, 0, 4)):
        pair.run(1.0, turn=turn)
    pair.run(2.0 if method == "tdpa" else 16.0)
    turned = pair.poses[:, :3, :3] @ pair.start[:, :3, :3].transpose(0, 2, 1)
    assert Rotation.from_matrix(turned[0]).magnitude() > 1
    assert Rotation.from_matrix(turned[0] @ turned[1].T).magnitude() < 2e-3


@METHODS
def test_engaging_over_a_slow_link_waits_and_makes_no_jump(method):
    pair = Pair(link=LinkSettings(round_trip=1.0, jitter=0.5, loss=0.2), method=method)
    assert not pair.run(0.45, 0.3).any()
    assert pair.leader.phase == "waiting"
    assert not pair.run(1.5).any()
    assert pair.leader.live
    assert pair.follower.live


@METHODS
def test_the_clutch_frees_the_leader_and_keeps_the_followers_force(method):
    pair, (_, before) = pressed(method=method)
    pair.run(0.3, clutch=True)
    wrenches = pair.run(1.0, -0.2, clutch=True)
    assert not wrenches[:, 0].any()
    assert wrenches[:, 1, 0] == pytest.approx(before[0], rel=0.05)
    wrenches = pair.run(1.0)
    assert np.abs(np.diff(wrenches[:, 0, 0])).max() < 0.3
    assert -wrenches[-1, 0, 0] == pytest.approx(before[0], rel=0.1)


@METHODS
def test_the_dead_man_switch_stops_and_unloads_the_follower(method):
    pair, _ = pressed(method=method)
    pair.run(0.3, held=False)
    assert np.abs(pair.run(0.5, -0.2, held=False)).max() < 0.01
    assert np.abs(pair.run(1.0)).max() < 0.5
    assert pair.x[1] == pytest.approx(0.05, abs=1e-3)
    pair.run(0.5, -0.04)
    pair.run(3.0)
    assert pair.x[1] == pytest.approx(0.03, abs=2e-3)


@METHODS
@pytest.mark.parametrize("jitter", [0.0, 0.5])
def test_silence_ends_both_sides_until_they_engage_again(method, jitter):
    pair, (before, _) = pressed(method=method, link=LinkSettings(round_trip=0.1, jitter=jitter))
    pair.links[0].cut = pair.links[1].cut = True
    pair.run(0.06 + 0.1 * jitter)
    assert pair.follower.phase == "engaged"
    early = pair.run(0.044)
    assert [side.reason for side in pair.sides] == ["the link went silent"] * 2
    fading = np.concatenate([early, pair.run(0.2)])
    assert np.abs(np.diff(fading[:, 0, 0])).max() < 0.05 * abs(before[0])
    assert np.abs(fading[-1]).max() < 0.01
    pair.links[0].cut = pair.links[1].cut = False
    assert np.abs(pair.run(0.5, -0.2)).max() < 0.01
    pair.engage(2)
    assert np.abs(pair.run(0.5)).max() < 0.01
    assert pair.follower.live


def test_a_moving_follower_stops_and_the_leader_hears_of_it():
    pair = Pair()
    pair.run(0.4)
    pair.run(1.0, 0.2)
    pair.links[0].cut, before = True, pair.x[1]
    pair.run(0.6, 0.2)
    assert pair.x[1] - before < 0.015
    assert abs(pair.twists[1, 0]) < 1e-3
    assert pair.leader.reason == "the other side has ended"


def test_packets_of_an_earlier_engagement_or_a_restarted_peer_do_nothing():
    pair, old = Pair(0.0), []
    for _ in range(10):
        pair.run(0.02, 0.1)
        old.append(pair.leader.send())
    restarted = Side("leader")
    restarted.engage(77)
    restarted.receive(pair.follower.send())
    before = pair.follower.state()
    assert not pair.follower.receive(restarted.send())
    assert np.array_equal(pair.follower.state(), before)
    assert restarted.phase == "waiting"
    pair.follower.engage(5)
    assert not any(pair.follower.receive(packet) for packet in old)
    assert pair.follower.phase == "waiting"


@METHODS
def test_absurd_packets_change_nothing_but_a_count(method):
    pair, _ = pressed(method=method)
    good = pair.leader.send()
    bad = [good[:-1], [], "text", None, [[1], [2, 3]], pair.follower.send()]
    before = pair.follower.state()
    for index in range(PACKET_SIZE):
        for value in (math.nan, math.inf, -1e300):
            bad.append(good.copy())
            bad[-1][index] = value
    bad += [changed(good, **{name: 1e9}) for name in ("sequence", "clock", "echo", "sent")]
    bad += [changed(good, **{name: 1e9}) for name in ("twist", "effort", "received", "loose")]
    bad += [changed(good, pose=(50, 0, 0, 0, 0, 0, 1)), changed(good, pose=0)]
    bad += [changed(good, version=2), changed(good, sent=-1)]
    assert not any(pair.follower.receive(packet) for packet in bad)
    assert pair.follower.refused == len(bad)
    assert (pair.follower.state() != before).sum() == 1
    assert pair.follower.receive(good)
    assert not pair.follower.receive(good)


def test_sides_with_other_terms_do_not_engage_and_say_why():
    leader, follower = Side("leader"), Side("follower", ChannelSettings(stiffness=500))
    leader.engage(1)
    follower.engage(2)
    for _ in range(3):
        follower.receive(leader.send())
        leader.receive(follower.send())
    assert leader.phase == follower.phase == "waiting"
    assert "stiffness" in leader.reason


@pytest.mark.parametrize(
    ("pose", "twist", "dt"),
    [
        (np.full((4, 4), math.nan), STILL, DT),
        (np.zeros((4, 4)), STILL, DT),
        (np.eye(4), STILL + math.inf, DT),
        (np.eye(4), STILL, 0.0),
        (np.eye(4), STILL, math.nan),
    ],
)
def test_a_bad_reading_ends_the_engagement_with_no_force(pose, twist, dt):
    pair = Pair(0.0)
    pair.run(0.4, 0.1)
    assert not pair.follower.step(pose, twist, dt).any()
    assert pair.follower.phase == "ended"
    assert np.isfinite(pair.run(0.1)).all()
    assert pair.leader.phase == "ended"


def test_bad_arguments_are_named():
    side = Side("leader")
    with pytest.raises(InputError, match="4x4"):
        side.step(np.eye(3), STILL, DT)
    with pytest.raises(InputError, match="session"):
        side.engage(0)
    with pytest.raises(InputError, match="finite numbers"):
        side.restore([1.0])
    with pytest.raises(InputError, match="role"):
        Side("master")


@METHODS
def test_a_restored_side_goes_on_bit_for_bit(method):
    pair = Pair(wall=0.02, method=method)
    pair.run(0.9, 0.05, (0.3, 0, 0))
    for role, side, other in (("leader", *pair.sides), ("follower", *pair.sides[::-1])):
        twin = Side(role, side.settings)
        twin.restore(json.loads(json.dumps(side.state().tolist())))
        packet, pose = other.send(), pair.poses[int(role == "follower")]
        outputs = [
            np.concatenate([[s.receive(packet)], s.step(pose, STILL, DT), s.send(), s.state()])
            for s in (side, twin)
        ]
        assert outputs[0][1:7].any()
        assert np.array_equal(*outputs)


def test_the_link_delays_loses_repeats_and_reorders_as_set():
    def carried(seed):
        link = Link(LinkSettings(round_trip=0.4, jitter=0.5, loss=0.2, repeats=0.1), seed)
        arrived = []
        for count in range(2100):
            if count < 2000:
                link.send(count, count / 100)
            arrived += [(sent, count - sent) for sent in link.arrivals(count / 100)]
        return np.array(arrived).T

    sent, delay = carried(1)
    assert len(set(sent)) == pytest.approx(1600, abs=60)
    assert len(sent) - len(set(sent)) == pytest.approx(160, abs=40)
    assert (delay.min(), delay.max()) == (11, 30)
    assert (np.diff(sent) < 0).any()
    assert np.array_equal(carried(1)[0], sent)
