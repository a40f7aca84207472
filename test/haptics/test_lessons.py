"""Each kind of help does what its name says, and none moves the hand unasked."""

import numpy as np
import pytest

from cells import changed
from hrc_cell.cell.teleop import Teleop
from hrc_cell.errors import RefusedError
from hrc_cell.haptics.maze import maze_of
from hrc_cell.haptics.terms import COMPLETED, RESTING, RUNNING, TIMED_OUT, stages_of
from hrc_cell.haptics.track import read_track
from hrc_cell.sim.haptics_rig import DeviceRig
from hrc_cell.sim.haptics_trainee import simulated_trials
from hrc_cell.sim.teleop_rig import TeleopRig
from hrc_cell.teleop.dials import split

LEADER = {"device": "haptic", "device_rate": 100}


@pytest.fixture
def line(tmp_path):
    rows = "".join(f"{n / 10},{1 + n / 500},2,3\n" for n in range(31))
    (path := tmp_path / "line.csv").write_text(f"t_s,x_m,y_m,z_m\n{rows}")
    return path


def begun(method, **lesson):
    rig = DeviceRig(Teleop(leader=LEADER, haptics={"lesson": lesson}))
    assert rig.engage() == ""
    run(rig, method, 1.0, np.zeros(3))
    assert rig.readout.phase == RUNNING
    return rig


def run(rig, method, seconds, aim=None, trial=1):
    """With no aim, the hand is limp. Returns the last force."""
    for _ in range(round(seconds / rig.dt)):
        if method:
            rig.panel.ask(rig.now, trial, method)
        rig.step(rig.offset if aim is None else aim)
    return rig.force


@pytest.mark.parametrize(
    ("method", "goes", "near", "far"),
    [
        ("driven", True, True, True),
        ("pulled", True, True, True),
        ("when_lost", False, False, True),
        ("fixture", False, False, True),
        ("correction", False, True, True),
        ("none", False, False, False),
    ],
)
def test_who_leads_and_when_it_helps(line, method, goes, near, far):
    rig = begun(method, kind="path", path=line)
    assert (run(rig, method, 0.6, np.array([0, 0.002, 0]))[1] < -0.1) == near
    force = run(rig, method, 0.8, np.array([0, 0.03, 0]))
    assert (force[1] < -2) == far
    assert np.linalg.norm(force) <= 8.001
    run(rig, method, 4.0)
    assert (rig.readout.phase == COMPLETED) == goes


def test_the_pull_holds_back_a_trainee_who_is_faster_than_the_lesson(line):
    rig = begun("pulled", kind="path", path=line, speed=0.005)
    assert -8 <= run(rig, "pulled", 1.0, np.array([0.04, 0, 0]))[0] < -2


def test_help_for_the_lost_ends_once_they_are_back(line):
    rig = begun("when_lost", kind="path", path=line)
    assert run(rig, "when_lost", 0.6, np.array([0.01, 0.015, 0])).any()
    assert run(rig, "when_lost", 0.6, np.array([0.01, 0.005, 0])).any()
    run(rig, "when_lost", 0.6, np.array([0.01, 0, 0]))
    assert not run(rig, "when_lost", 0.6, np.array([0.01, 0.005, 0])).any()


def test_a_held_trainee_has_nothing_to_catch_up_and_the_measures_are_true(line):
    rig = begun("driven", kind="path", path=line, time_limit=6)
    run(rig, "driven", 4.0, np.zeros(3))
    before, start, impulse, speeds = rig.readout, rig.offset, 0.0, []
    for _ in range(100):
        last = rig.offset
        impulse += np.linalg.norm(run(rig, "driven", rig.dt, rig.offset)) * rig.dt
        speeds.append(np.linalg.norm(rig.offset - last) / rig.dt)
    assert rig.offset[0] - start[0] < 0.01 + 0.02
    assert rig.readout.time_s - before.time_s == pytest.approx(1.0)
    assert rig.readout.impulse_n_s - before.impulse_n_s == pytest.approx(impulse, rel=0.1)
    way = rig.readout.distance_m - before.distance_m
    assert way == pytest.approx(sum(speeds) * rig.dt, abs=1e-3)
    assert not run(rig, "driven", 1.2, rig.offset).any()
    assert rig.readout.phase == TIMED_OUT


def test_only_a_new_request_moves_the_hand_and_only_while_it_lasts(line):
    rig = DeviceRig(Teleop(leader=LEADER, haptics={"lesson": {"kind": "path", "path": line}}))
    run(rig, "driven", 0.2)
    assert rig.engage() == ""
    run(rig, "driven", 1.5)
    assert not rig.offset.any()
    run(rig, "driven", 1.2, trial=2)
    assert rig.offset[0] > 0.005
    assert not run(rig, "", 1.4).any()
    assert not run(rig, "driven", 1.0, trial=2).any()
    assert rig.readout.phase == RESTING


@pytest.mark.parametrize("seed", range(3))
def test_a_maze_has_one_way_and_its_walls_hold(seed):
    maze, proxy = maze_of(5, 0.01, seed), np.zeros(3)
    assert maze.free.sum() == 25 + 24
    for point in np.random.default_rng(seed).uniform(-0.1, 0.2, (200, 3)):
        maze.move(proxy, point)
        assert maze.free[tuple(np.floor(proxy[:2] / 0.01 + 1.5).astype(int))]
    proxy[:] = 0
    for room in maze.solution:
        maze.move(proxy, room)
    assert proxy.tolist() == [0.08, 0.08, 0]


def test_the_load_has_weight_and_the_partner_pulls_harder_with_emphasis(line):
    pulls = []
    for emphasis in (1, 2):
        rig = begun("none", kind="carry", path=line, emphasis=emphasis)
        pulls.append(run(rig, "none", 2.0, np.zeros(3)))
    assert pulls[1][0] > 1.3 * pulls[0][0] > 1.5
    assert pulls[0][2] < -1.5


@pytest.mark.parametrize("kind", ["maze", "path", "carry"])
def test_a_scripted_trainee_gets_through_the_three_stages_and_the_test(line, kind):
    lesson = {"kind": kind} | ({"rooms": 2} if kind == "maze" else {"path": line})
    settings = Teleop(leader=LEADER, haptics={"lesson": lesson | {"rpy": (0, 0, 1)}})
    trials = list(simulated_trials(settings, stages_of("fading", 1), seed=0))
    assert [t.method for t in trials if t.completed] == ["driven", "pulled", "when_lost", "none"]


def test_an_arm_is_driven_by_its_servo(line):
    haptics = {"lesson": {"kind": "path", "path": line}}
    rig = TeleopRig(changed("teleop_world", teleop__world=None, teleop__haptics=haptics), grip=10)
    assert rig.engage() == ""

    def done():
        rig.panel.ask(rig.now, 1, "driven")
        return split(rig.leader.report.figures)[1].phase == COMPLETED

    assert rig.run(6.0, done)
    assert rig.trace.leader[-1] - rig.trace.leader[0] == pytest.approx([0.054, 0, 0], abs=0.003)


def test_a_planned_wire_is_a_path_and_no_path_is_faster_than_allowed(tmp_path):
    rows = "".join(f"{n / 50},{100 + n},{50 + n},0.7\n" for n in range(40))
    (path := tmp_path / "wire.csv").write_text(f"t_s,x_mm,y_mm,heading_rad\n{rows}")
    track = read_track(path, 0.03)
    assert track.points[-1] == pytest.approx([0.039, -0.039, 0])
    assert track.times[-1] == pytest.approx(track.length / 0.03)
    path.write_text("t,x,y,z\n0,0,0,0\n1,0.001,0,0\n")
    with pytest.raises(RefusedError, match=r"0\.001 m long"):
        read_track(path, 0.03)
