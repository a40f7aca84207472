"""The puppet against the textbook's package, closed forms and the laws of energy."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.puppet import DivergedError, integrators, load_chain, puppet
from hrc_cell.mechanisms.puppet.chain import spatial_inertia
from hrc_cell.mechanisms.puppet.dynamics import Dynamics
from hrc_cell.mechanisms.puppet.live import LivePuppet
from hrc_cell.mechanisms.puppet.robots import load_marionette
from hrc_cell.robot.description import ROBOTS, load_robot
from hrc_cell.robot.dynamics import ArmModel
from hrc_cell.robot.frames import transform
from hrc_cell.studies.puppet.cases import PRESETS, Case
from pages import blocks

by_the_book = runpy.run_path(Path(__file__).parents[2] / "benchmarks/_studies_puppet.py")[
    "by_the_book"
]
marionette = cache(load_marionette)
SLIDER = {
    "thetalist": [0.3],
    "dthetalist": [0.0],
    "g": (0, 0, 0),
    "Mlist": [np.eye(4)] * 2,
    "Slist": [0, 0, 0, 1, 0, 0],
    "Glist": [2 * np.eye(6)],
    "t": 1.0,
    "dt": 0.01,
    "damping": 0.0,
    "stiffness": 8.0,
    "springPos": (0, 0, 0),
    "restLength": 0.5,
}


def run(case):
    return case.run(marionette(case.robot))


def random_chain(random, kinds):
    """Turning, sliding and helical joints, and frames that are not at the centres of mass."""
    screws = []
    for kind in kinds:
        axis = random.normal(size=3)
        axis /= np.linalg.norm(axis)
        v = np.cross(random.normal(size=3) / 3, axis) + 0.1 * (kind == "h") * axis
        screws.append([0, 0, 0, *axis] if kind == "p" else [*axis, *v])
    frames = [transform(*random.normal(size=(2, 3)) / 3) for _ in range(len(kinds) + 1)]
    bodies = [
        (1 + random.random(), random.normal(size=3) / 9, np.diag([2, 3, 4]) / 9) for _ in kinds
    ]
    return frames, np.transpose(screws), [spatial_inertia(*body) for body in bodies]


@pytest.mark.parametrize("kinds", ["", "r", "p", "hpr", "rrprhrr"])
def test_euler_is_the_textbooks(kinds):
    random = np.random.default_rng(len(kinds))
    chain = random_chain(random, kinds) if kinds else marionette("mr-ur5").chain
    start, (g, end) = random.normal(size=(2, len(kinds) or 6)), random.normal(size=(2, 3))
    arguments = (*start, 5 * g, *chain, 0.15, 0.01, 0.7, 30.0, end, 0.4)
    for ours, theirs in zip(puppet(*arguments), by_the_book(*arguments), strict=True):
        assert ours.shape == (16, len(start[0]))
        assert ours == pytest.approx(theirs, abs=1e-10)


@pytest.mark.parametrize("integrator", ["rk4", "adaptive"])
def test_a_short_spring_pushes_and_the_mass_swings_about_the_rest_length(integrator):
    positions, rates = puppet(**SLIDER, integrator=integrator)
    phase = 2 * np.linspace(0, 1, 101)
    assert positions[:, 0] == pytest.approx(0.5 - 0.2 * np.cos(phase), abs=1e-8)
    assert rates[:, 0] == pytest.approx(0.4 * np.sin(phase), abs=1e-8)


def test_a_spring_of_no_length_has_no_force():
    assert not puppet(**SLIDER | {"thetalist": 0.0})[0].any()


@pytest.mark.parametrize(("t", "dt", "rows"), [(0.3, 0.1, 4), (0.39, 0.1, 4), (0.1, 0.1, 2)])
def test_there_is_a_row_for_the_start_and_each_whole_step(t, dt, rows):
    assert len(puppet(**SLIDER | {"t": t, "dt": dt})[0]) == rows


@pytest.mark.parametrize("integrator", ["rk4", "adaptive"])
def test_a_fall_keeps_its_energy_to_a_thousandth(integrator):
    fall = run(Case(integrator=integrator))
    total = fall.energies.sum(axis=1)
    assert len(total) == 501
    assert fall.energies[:, 0].max() > 50
    assert np.abs(total / total[0] - 1).max() < 1e-3


@pytest.mark.parametrize("name", ROBOTS)
def test_a_shipped_robot_has_the_dynamics_of_its_urdf_and_keeps_its_energy(name):
    robot, case = load_robot(name), Case(name, integrator="adaptive")
    arm, ours = robot.chains[0], Dynamics(marionette(name).chain, Case().loads())
    theirs = ArmModel(robot.urdf, robot.limits.select(arm.joints), arm.flange)
    q, rate = np.random.default_rng(0).normal(size=(2, len(arm.joints)))
    acceleration = ours.rate(0.0, np.array([*q, *rate, 0.0]))[len(q) : -1]
    assert theirs.torque(q, rate, acceleration) == pytest.approx(0, abs=1e-8)
    assert ours.placed(q)[1] == pytest.approx(theirs.locate(q)[0])
    assert run(case).energy_error < 1e-6


def test_the_textbooks_arm_has_the_geometry_of_the_ur5_whose_shapes_it_borrows():
    book, ours = load_chain("mr-ur5"), load_chain("ur5")
    assert book.Slist == pytest.approx(ours.Slist, abs=1e-6)
    tools = [np.linalg.multi_dot(list(chain.Mlist))[:3, 3] for chain in (book, ours)]
    assert tools[0] == pytest.approx(tools[1], abs=1e-6)


def test_each_preset_shows_what_its_part_asks_for():
    runs = {name: run(case) for name, case in PRESETS.items()}
    assert not any(one.divergence for one in runs.values())
    assert runs["part1a"].energy_error < 0.04
    assert runs["part1b"].energy_error > 0.3
    for name in ("part2a", "part3b"):
        kinetic = runs[name].energies[:, 0]
        assert 0 < kinetic[-100:].max() < 0.1 * kinetic.max()
    gaining = runs["part2b"]
    assert gaining.expected[-1] > gaining.expected[0] + 20
    assert gaining.energies[-1].sum() > runs["part1b"].energies[-1].sum()
    spring = runs["part3a"].energies[:, 2]
    assert np.count_nonzero(np.diff(spring > spring[0] / 2)) >= 4


def test_heavy_damping_makes_euler_diverge_and_the_advice_cures_it():
    wrong = run(Case(damping=10.0))
    assert len(wrong.states) < 100
    assert np.isfinite(wrong.states).all()
    longest = float(wrong.divergence.partition("dt above ")[2].split()[0])
    assert not run(Case(damping=10.0, dt=0.9 * longest)).divergence
    assert run(Case(damping=1e4, integrator="adaptive")).energy_error < 1e-4


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"stiffness": 1e3, "restLength": 0}, "times the energy in play"),
        ({"damping": -50.0, "integrator": "adaptive"}, "Negative damping"),
        ({"stiffness": 1e9, "integrator": "rk4"}, "diverged at 0.01 s"),
    ],
)
def test_a_divergence_is_raised_with_the_rows_until_then(changes, said):
    with pytest.raises(DivergedError, match=said) as caught:
        puppet(**SLIDER | changes)
    assert 0 < len(caught.value.thetamat) == len(caught.value.dthetamat) < 101
    assert np.isfinite(caught.value.dthetamat).all()


def test_rest_is_no_divergence():
    assert run(Case(q0=(0, np.pi / 2, 0, -np.pi / 2, 0, 0))).energy_error < 1e-3


def test_the_adaptive_integrator_has_a_limit(monkeypatch):
    monkeypatch.setattr(integrators, "MAX_INNER_STEPS", 200)
    with pytest.raises(RefusedError, match="limit of 200 steps"):
        puppet(**SLIDER | {"stiffness": 1e6}, integrator="adaptive")


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"thetalist": [0, 0]}, "thetalist must have 1 numbers, and has 2"),
        ({"dthetalist": [np.nan]}, "dthetalist must be finite"),
        ({"g": "down"}, "real numbers"),
        ({"Slist": np.eye(6)[:1]}, "Give 6 rows"),
        ({"Slist": [0, 0, 2, 0, 0, 0]}, "no unit screw"),
        ({"Mlist": [np.eye(4)]}, "Mlist must have 2 x 4 x 4"),
        ({"Mlist": [np.eye(4), transform((1, 0, 0)).T]}, r"Mlist\[1\] is no rigid"),
        ({"Glist": [np.diag([2, 2, 2, 0.1, 0.2, 0.3])]}, "no rigid body's"),
        ({"Glist": [np.zeros((6, 6))]}, "moves no mass"),
        ({"dt": 0}, "dt above 0"),
        ({"dt": 1e-7}, "limit of 1000000 steps"),
        ({"stiffness": -1}, "0 or more"),
        ({"integrator": "verlet"}, "euler, rk4, adaptive"),
    ],
)
def test_wrong_arguments_are_named(changes, said):
    with pytest.raises(InputError, match=said):
        puppet(**SLIDER | changes)


@pytest.mark.parametrize("name", ["mr-ur5", *ROBOTS])
def test_a_live_puppet_rests_until_it_is_dragged_and_then_follows_in_real_time(name):
    live = LivePuppet(marionette(name))
    live.advance(0.1)
    assert np.array_equal(live.positions, live.marionette.bent)
    live.drag(0.8 * live.tool + (0, 0.05, 0.1))
    assert {live.advance(1 / 30) for _ in range(120)} == {1.0}
    assert live.tool == pytest.approx(live.spring_end, abs=0.02)
    live.drag((1e9, 0, 0))
    assert live.spring_end[0] == pytest.approx(3 * live.length)
    live.adjust({"stiffness": 1e6, "damping": 0})
    assert live.advance(0.1) != 1.0
    assert np.isfinite(live.moves).all()


def test_a_live_puppet_that_falls_behind_is_where_the_true_motion_is_by_then():
    live = LivePuppet(arm := marionette("mr-ur5"))
    live.adjust({"stiffness": 1e6, "damping": 0})
    live.drag(live.tool + 1e-4)
    t = live.advance(1.0)
    assert 0 < t < 1
    loads = 0, 1e6, live.spring_end, 0
    true, _ = puppet(arm.bent, [0] * 6, [0] * 3, *arm.chain, t, t, *loads, integrator="adaptive")
    assert live.positions == pytest.approx(true[-1], abs=2e-5)


def test_the_manuals_example():
    names = {}
    for block in blocks("puppet.md", "python"):
        exec(block, names)
    assert names["thetamat"].shape == names["dthetamat"].shape == (1001, 6)
