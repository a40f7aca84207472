"""A feeder and the interlock, with an arm and a platform that go where they are put."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cells import changed, walk
from hrc_cell.client import simulate
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.safety import log
from hrc_cell.safety.check import check_cell
from hrc_cell.safety.interlock import Interlock, Reset
from hrc_cell.safety.machine import State
from hrc_cell.safety.permit_holder import PermitHolder
from hrc_cell.safety.protocol import Heartbeat
from hrc_cell.safety.signals import Levels
from hrc_cell.safety.stopping import stopping_time
from hrc_cell.sim.offline import OfflineCell
from hrc_cell.view.status import Arm, Safety, explain

SQUARE = [[2, -1], [3, -1], [3, 1], [2, 1]]
CELL = changed(
    "stations",
    cable={},
    stations=[{"name": "dock", "area": [[0.5, -1], [3, -1], [3, 1], [0.5, 1]]}],
    safety__curtains=[],
    safety__emergency_stops=[],
    safety__reset_buttons=[],
    safety__mats=[
        {"name": name, "area": SQUARE, "channels": 1, "station": station}
        for name, station in (("mat", ""), ("dock_mat", "dock"))
    ],
    safety__enabling_switches=[{"name": "enable", "channels": 1}],
)
IN_DOCK, FOLDED = [0.785, -0.3, 0.8, 0, 1.071, 0], [0.785, -2.0, 2.3, 0, 1.271, 0]
AWAY, DOCKED = [[4.0, 4.0, 1.5, 0.4]], [[2.0, 0.0, 1.5, 0.4]]
DT = 0.02
INTERLOCK = Interlock(CELL, 1)
START = json.dumps(INTERLOCK.state())


class Rig:
    def __init__(self, arm=FOLDED, balls=AWAY):
        INTERLOCK.restore(json.loads(START))
        self.holder = PermitHolder("cable", CELL.settings.safety.lease, 9)
        self.arm, self.balls, self.moving, self.trouble = arm, balls, False, ""
        self.levels = {"mat": True, "dock_mat": True, "enable": False}
        self.lost, self.now, self.latched, self.count, self.inputs = set(), 0.0, True, 1, []
        self.run(0.1)
        self.reset()

    def reset(self):
        self.tell(Reset())
        self.run(0.1)

    def tell(self, event):
        self.inputs.append((self.now, event))
        INTERLOCK.step(self.now, event)

    def run(self, seconds):
        for _ in range(round(seconds / DT)):
            self.now += DT
            self.tell(Levels("test", 0.0, list(self.levels), list(self.levels.values())))
            if "arm" not in self.lost:
                self.tell(Heartbeat("arm", 7, 0, self.count, self.latched, False, self.arm))
            permit = INTERLOCK.permit("arm")
            self.count += permit.latch and not self.latched
            self.latched = permit.latch or permit.acknowledged_latch != self.count
            self.holder.tick(self.now, moving=self.moving, trouble=self.trouble)
            if "heartbeat" not in self.lost:
                self.tell(self.holder.heartbeat(self.balls))
            if "permit" not in self.lost:
                self.holder.take(INTERLOCK.permit("cable"))
        return self.holder.allowed(1.0)

    @property
    def closed_to_the_arm(self):
        return bool(INTERLOCK.permit("arm").closed_stations)


def test_it_starts_latched_and_one_reset_frees_it_with_the_arm():
    holder = PermitHolder("cable", 0.1, 1)
    holder.tick(0.0, moving=False)
    assert (holder.latched, holder.allowed(1.0)) == (True, 0.0)
    rig = Rig()
    assert (rig.run(1.0), rig.latched, rig.closed_to_the_arm) == (1.0, False, False)


@pytest.mark.parametrize("lost", ["permit", "heartbeat"])
def test_silence_stops_it_within_the_lease_and_latches_the_cell(lost):
    rig = Rig()
    rig.lost = {lost}
    assert rig.run(0.12) == 0.0
    assert "the permit ran out" in rig.holder.reason
    rig.run(0.6)
    assert rig.latched
    rig.lost = set()
    assert rig.run(1.0) == 0.0
    rig.reset()
    assert rig.run(0.1) == 1.0


def test_its_trouble_latches_the_cell_and_bars_a_reset():
    rig = Rig()
    rig.trouble = "a winch is silent"
    rig.run(0.1)
    rig.reset()
    assert (rig.run(0.1), rig.latched) == (0.0, True)
    assert "cable: a winch is silent" in INTERLOCK.decision.reason


def test_no_reset_while_it_is_stopping():
    rig = Rig()
    rig.moving = True
    rig.holder.latch("told to")
    rig.run(0.1)
    rig.reset()
    assert "cable is still stopping" in INTERLOCK.decision.reason


@pytest.mark.parametrize("balls", [[], [[0, 0, np.nan, 1]], [[4, 4, 1, -1]], [1, 2, 3]])
def test_an_unknown_place_latches(balls):
    rig = Rig()
    rig.balls = balls
    assert rig.run(0.04) == 0.0
    assert "its place is not known" in INTERLOCK.decision.reason


def test_a_permit_that_waited_frees_nothing():
    rig = Rig()
    old = INTERLOCK.permit("cable")
    rig.levels["mat"] = False
    assert rig.run(0.2) == 0.0
    rig.holder.take(old)
    assert rig.holder.allowed(1.0) == 0.0


def test_a_second_issuer_latches():
    rig = Rig()
    rig.holder.take(INTERLOCK.permit("cable")._replace(issuer=2))
    rig.run(0.1)
    rig.reset()
    assert (rig.run(0.1), rig.latched) == (0.0, True)


def test_the_permits_speeds_are_its_limits():
    rig = Rig()
    rig.holder.take(INTERLOCK.permit("cable")._replace(speed_scale=0.5, link_speed=0.25))
    assert (rig.holder.allowed(0.1), rig.holder.allowed(1.0)) == (0.5, 0.25)


@pytest.mark.parametrize(("device", "level"), [("mat", False), ("enable", True)])
def test_it_pauses_for_a_person_and_for_hand_guiding(device, level):
    rig = Rig()
    rig.levels[device] = level
    assert (rig.run(DT), rig.run(1.0), rig.holder.latched) == (0.0, 0.0, False)
    rig.levels[device] = not level
    assert rig.run(1.0) == 1.0


@pytest.mark.parametrize(
    ("device", "level", "when"),
    [("mat", False, "a monitored stop"), ("enable", True, "hand guiding")],
)
def test_moving_beside_a_person_latches(device, level, when):
    rig = Rig()
    rig.levels[device] = level
    rig.run(CELL.settings.cable.stopping_time / 2)
    rig.balls = np.add(AWAY, (0.3, 0, 0, 0))
    rig.run(CELL.settings.cable.stopping_time / 2 + 0.3)
    assert not rig.latched
    INTERLOCK.restore(json.loads(json.dumps(INTERLOCK.state())))
    rig.balls = np.add(rig.balls, (0.06, 0, 0, 0))
    rig.run(DT)
    assert f"cable moved during {when}" in INTERLOCK.decision.reason


@pytest.mark.parametrize(
    ("astray", "words"),
    [([5.1, 4.0, 1.5, 0.4], "left the floor"), ([0.1, 0.3, 1.0, 0.1], "an arm's reach outside")],
)
def test_going_out_of_bounds_latches_once_so_that_it_can_come_back(astray, words):
    rig = Rig()
    rig.balls = [astray]
    assert (rig.run(0.1), rig.latched) == (0.0, True)
    assert words in INTERLOCK.decision.reason
    rig.reset()
    assert rig.run(0.5) == 1.0


def test_it_takes_turns_with_the_arm():
    rig = Rig(arm=IN_DOCK)
    rig.holder.want([0])
    assert rig.holder.allowed(1.0) == 0.0
    assert (rig.run(3.0), rig.closed_to_the_arm) == (0.0, False)
    assert "waits for dock" in rig.holder.reason
    rig.arm = FOLDED
    assert (rig.run(stopping_time(CELL)), rig.closed_to_the_arm) == (0.0, True)
    assert rig.run(0.2) == 1.0
    rig.balls, rig.moving = DOCKED, True
    rig.run(DT)
    rig.holder.want([])
    assert (rig.run(3.0), rig.closed_to_the_arm) == (1.0, True)
    rig.balls = AWAY
    assert (rig.run(3.0), rig.closed_to_the_arm) == (1.0, False)


def test_an_arm_that_cannot_stop_short_keeps_the_station():
    rig = Rig()
    rig.holder.want([0])
    rig.run(0.1)
    rig.arm = IN_DOCK
    assert (rig.run(DT), rig.closed_to_the_arm, rig.run(2.0)) == (0.0, False, 0.0)


def test_an_arm_that_gets_into_a_granted_station_holds_it_back():
    rig = Rig()
    rig.holder.want([0])
    assert rig.run(2.0) == 1.0
    rig.arm = IN_DOCK
    assert (rig.run(DT), rig.run(1.0), rig.closed_to_the_arm) == (0.0, 0.0, True)
    rig.arm = FOLDED
    assert rig.run(DT) == 1.0


def test_a_silent_arm_does_not_count_as_out():
    rig = Rig()
    rig.holder.want([0])
    rig.run(0.1)
    rig.lost = {"arm"}
    assert max(rig.run(DT) for _ in range(50)) == 0.0


def test_entering_unasked_latches():
    rig = Rig()
    rig.balls, rig.moving = DOCKED, True
    assert rig.run(DT) == 0.0
    assert "cable moves in dock, which it has not been granted" in INTERLOCK.decision.reason


def test_one_that_starts_in_a_station_has_it_and_a_person_there_stops_all():
    rig = Rig(balls=DOCKED)
    assert (rig.run(2.0), rig.closed_to_the_arm) == (1.0, True)
    rig.levels["dock_mat"] = False
    assert (rig.run(DT), INTERLOCK.permit("arm").speed_scale) == (0.0, 0.0)
    assert INTERLOCK.decision.reason == "somebody is in dock with cable"


def test_a_person_in_a_station_holds_back_only_a_feeder_that_asks_for_it():
    rig = Rig()
    rig.levels["dock_mat"] = False
    assert rig.run(0.1) == 1.0
    rig.holder.want([0])
    assert (rig.run(2.0), INTERLOCK.permit("arm").speed_scale) == (0.0, 1.0)


def test_both_in_one_station_stand():
    rig = Rig(arm=IN_DOCK, balls=DOCKED)
    assert (rig.run(2.0), INTERLOCK.decision.state) == (0.0, State.MONITORED_STOP)


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(1, 40)), max_size=8))
def test_a_station_is_never_open_to_both_and_the_log_replays(stages):
    rig, closed_for = Rig(), 0.0
    before, first = json.dumps(INTERLOCK.state()), len(rig.inputs)
    for wants, arm_tries, steps in stages:
        rig.holder.want([0] * wants)
        for _ in range(steps):
            stopped = closed_for > CELL.settings.safety.lease + stopping_time(CELL)
            rig.arm = IN_DOCK if arm_tries and not stopped else FOLDED
            allowed = rig.run(DT)
            closed_for = (closed_for + DT) * rig.closed_to_the_arm
            assert not (allowed and wants) or (rig.closed_to_the_arm and rig.arm is FOLDED)
    after = json.dumps(INTERLOCK.state())
    INTERLOCK.restore(json.loads(before))
    for now, event in rig.inputs[first:]:
        (entry,) = json.loads(json.dumps(log.describe(0, event)))
        INTERLOCK.step(now, type(event)(*entry["input"]))
    assert json.dumps(INTERLOCK.state()) == after


def test_with_separation_it_stands_for_anybody_whom_the_scanners_see():
    cell = changed("open_floor", cable={})
    holder = PermitHolder("cable", cell.settings.safety.lease, 9)
    offline = OfflineCell(cell, feeders=[holder])

    def step(*events, balls=AWAY):
        offline.run(DT)
        holder.tick(offline.time, moving=False)
        for event in (holder.heartbeat(balls), *events):
            offline.tell(event)
        return holder.allowed(1.0), offline.interlock.decision.speed_scale

    assert any(step(Reset()) == (1.0, 1.0) for _ in range(250))
    offline.physics.walk("visitor", walk((5.4, 0), (4.4, 0), stay=0.5))
    shares = [step() for _ in range(200)]
    assert any(feeder == 0.0 < arm for feeder, arm in shares)
    assert all(feeder == 0.0 for feeder, arm in shares if arm < 1.0)
    assert shares[-1] == (1.0, 1.0)
    offline.physics.walk("visitor", walk((5.4, 0), (4.4, 0), stay=5.0))
    assert any(step(balls=np.add(AWAY, (0, -0.004 * k, 0, 0)))[1] == 0.0 for k in range(200))
    assert "cable moved while somebody was in the area" in offline.interlock.decision.reason


def test_the_layout_check_counts_its_floor():
    assert check_cell(changed("stations")).passed
    report = check_cell(changed("stations", cable={}))
    assert "way_round" in {problem.kind for problem in report.problems}
    assert report.stopping_time == max(stopping_time(CELL), CELL.settings.cable.stopping_time)


def test_the_advice_does_not_forget_the_feeder():
    (problem,) = check_cell(changed("cable", cable__braking_time=1.1)).problems
    assert "a feeder's floor" in problem.message
    assert "speed_share" not in problem.message
    stop, arms = Safety("monitored_stop", "somebody is on mat"), {"arm": Arm("idle")}
    assert "cable has a goal, it then goes on" in explain(stop, arms, "", ["cable"]).next


def test_real_drives_are_refused_beside_a_simulated_interlock(tmp_path):
    (path := tmp_path / "cell.yaml").write_text(CELL.to_yaml())
    names = [node.name for node in plan("cell", {"cell": str(path)})]
    assert names.index("cable") < names.index("safety") < names.index("cable_sim")
    with pytest.raises(InputError, match="would not guard it"):
        plan("cable", {"cell": str(path), "cable.driver": "topics"})


def test_two_feeders_need_a_floor_each():
    with pytest.raises(ValueError, match="neither avoids the other"):
        changed("transport", cable={})
    anchors = [(x - 20, y, z) for x, y, z in CELL.settings.cable.anchors]
    both = changed("transport", cable={"anchors": anchors})
    assert list(Interlock(both, 1).arms.feeders) == ["cable", "transport"]


@pytest.mark.parametrize("name", ["cable", "transport"])
def test_a_script_for_the_arm_is_simulated_without_the_feeders(name):
    with simulate(name) as cell:
        start = cell.arm().pose()
        cell.arm().move(start.shifted(z=0.02))
        assert cell.arm().pose().xyz[2] - start.xyz[2] == pytest.approx(0.02, abs=0.002)
