"""Dynamics, statics and the linear model, each against something independent."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hrc_cell.cell.cable import CableRobot
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.cable import Rig, equilibria
from hrc_cell.mechanisms.cable.gains import gains, linearised
from hrc_cell.mechanisms.cable.pace import Pace
from hrc_cell.mechanisms.cable.signals import Command
from hrc_cell.mechanisms.cable.simulator import Simulator
from hrc_cell.mechanisms.cable.statics import Verdict, verdicts
from hrc_cell.settings import validate_settings

PAPER = Rig.of()
EXACT = Rig.of(CableRobot(sim={"inertia_error": 0, "tension_error": 0}))


def drive(simulator, tensions, seconds):
    for _ in range(round(seconds / 0.05)):
        simulator.take(Command(tensions, False))
        simulator.advance(simulator.time + 0.05)
        yield simulator.state.copy()


def test_it_moves_as_mujocos_tendons_do():
    def words(numbers):
        return " ".join(map(str, numbers))

    def each(template, rows):
        return "".join(template.format(i=i, at=words(row)) for i, row in enumerate(rows))

    model = mujoco.MjModel.from_xml_string(
        '<mujoco><option timestep="0.001" integrator="RK4"/><worldbody>'
        + each('<site name="a{i}" pos="{at}"/>', EXACT.anchors)
        + '<body><freejoint/><geom type="box" size=".25 .25 .1" mass="30"/>'
        + each('<site name="b{i}" pos="{at}"/>', EXACT.attachments)
        + "</body></worldbody><tendon>"
        + each('<spatial name="t{i}"><site site="a{i}"/><site site="b{i}"/></spatial>', [()] * 4)
        + "</tendon><actuator>"
        + each('<motor tendon="t{i}" gear="-1"/>', [()] * 4)
        + "</actuator></mujoco>"
    )
    data, simulator = mujoco.MjData(model), Simulator(EXACT, (2, 0.5, 1.5))
    simulator.let_go([0.2, -0.1, 0.3])
    data.qpos = [*simulator.state[:3], *np.roll(simulator.state[6:10], 1)]
    data.ctrl = tensions = simulator.tensions.copy()
    *_, state = drive(simulator, tensions, 1.0)
    mujoco.mj_step(model, data, 1000)
    assert np.linalg.norm(state[10:]) > 1
    assert state[:3] == pytest.approx(data.qpos[:3], abs=1e-4)
    assert state[10:] == pytest.approx(data.qvel[3:], abs=5e-3)


def test_nothing_in_the_simulator_damps_the_swing():
    simulator = Simulator(EXACT, (2, 2, 1.5))
    simulator.let_go([0.035] * 3)
    tensions = simulator.tensions.copy()
    states = np.array(list(drive(simulator, tensions, 25)))
    lengths = EXACT.lengths(states[:, :3], Rotation.from_quat(states[:, 6:10]).as_matrix())
    kinetic = 15 * ((states[:, 3:6] ** 2).sum(axis=1) + states[:, 10:] ** 2 @ EXACT.inertia)
    assert np.ptp(kinetic + 30 * 9.81 * states[:, 2] + lengths @ tensions) < 1e-3 * kinetic.max()


def test_a_cable_does_not_push():
    simulator = Simulator(EXACT, (2, 2, 2))
    simulator.let_go()
    *_, before, after = drive(simulator, np.full(4, -200.0), 0.4)
    assert (after[3:6] - before[3:6]) / 0.05 == pytest.approx([0, 0, -9.81], abs=1e-6)


def test_the_papers_equilibria():
    hanging = equilibria(PAPER, [(2, 0.5, 1.5), (2.5, 2.5, 1.5)])
    assert np.degrees(hanging.tilts) == pytest.approx([30, 0], abs=0.5)
    by_hand = 9.81 / 4 * np.linalg.norm([2.25, 2.25, 1.3]) / 1.3
    assert hanging.shares[1] == pytest.approx([by_hand] * 4)


def test_a_platform_that_is_let_go_in_equilibrium_stays():
    for position in np.random.default_rng(0).uniform((1, 1, 0.5), (4, 4, 2), (5, 3)):
        (simulator := Simulator(EXACT, position)).let_go()
        *_, state = drive(simulator, simulator.tensions.copy(), 1.0)
        assert state[:3] == pytest.approx(position, abs=1e-6)


@pytest.mark.parametrize(
    ("position", "mass", "verdict"),
    [
        ((2, 2, 1.5), 30, Verdict.HELD),
        ((2, 2, 1.5), 60, Verdict.TOO_TAUT),
        ((2.5, 2.5, 2.5), 30, Verdict.TOO_TAUT),
        ((2, 0.5, 1.5), 5, Verdict.SLACK),
        ((2.5, 0.2, 0.6), 30, Verdict.TILTED),
    ],
)
def test_verdicts(position, mass, verdict):
    assert verdicts(PAPER, equilibria(PAPER, position), mass) == [verdict]


def test_nothing_is_held_outside_the_anchors():
    points = np.random.default_rng(1).uniform(-3, 8, (400, 3))
    outside = points[((points < 0) | (points > (5, 5, 3.4)))[:, :2].any(axis=1)]
    assert verdicts(PAPER, equilibria(PAPER, [*outside, *PAPER.anchors]), 30).all()


@pytest.mark.parametrize(("law", "undamped"), [("classical", 2), ("modified", 0)])
def test_only_the_modified_law_damps_every_mode_at_the_papers_target(law, undamped):
    there = [column[0] for column in equilibria(PAPER, (2, 2, 1.5))[:3]]
    A, B, *_ = linearised(PAPER, *there)
    poles = np.linalg.eigvals(A - B @ gains(PAPER, *there, 30, law))
    assert (poles.real > -0.05).sum() == 2 * undamped


@pytest.mark.parametrize("seed", range(20))
def test_the_pace_is_smooth_and_stops_in_the_stated_time(seed):
    random, pace, rows = np.random.default_rng(seed), Pace(100, 0.9), []
    pace.time = 40.0
    for wanted in random.choice([0, 0.3, 1], 8):
        for _ in range(random.integers(2, 100)):
            pace.advance(wanted, 0.01)
            rows.append(pace.pace)
    for _ in range(120):
        pace.advance(0.0, 0.01)
        rows.append(pace.pace)
    assert rows[-1] == 0 <= min(rows) <= max(rows) <= 1
    assert np.abs(np.diff(rows)).max() <= 0.01 * 1.5 / 0.9 + 1e-4
    assert np.abs(np.diff(rows, 2)).max() < 2.5e-3


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"anchors": [[0, 0, 3], [5, 5, 3], [0, 5, 3], [5, 0, 3]]}, "in order"),
        ({"anchors": [[0, 0, 3], [0, 5, 3], [1, 1, 3], [5, 0, 3]]}, "convex"),
        ({"anchors": [[0, 0, -3], [0, 5, -3], [5, 5, -3], [5, 0, -3]]}, "upwards"),
        ({"attachments": [[0, 0, 0.2]] * 4}, "one line"),
        ({"max_tension": 15}, "tension_reserve"),
        ({"clearance": 0.05}, "following_error"),
        ({"places": [{"name": "a", "xyz": [1, 1, 1]}] * 2}, "two places"),
    ],
)
def test_a_robot_that_cannot_work_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        validate_settings(given, CableRobot, "test")
