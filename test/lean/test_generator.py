"""The posture generator's mathematics, against differences, coal and a linear programme."""

import numpy as np
import pytest
from scipy.optimize import linprog, nnls

from hrc_cell.mechanisms.lean.constraints import Demand, Point, cone
from hrc_cell.mechanisms.lean.least_squares import minimise
from hrc_cell.mechanisms.lean.postures import Generator
from hrc_cell.mechanisms.lean.scene import Contact
from hrc_cell.mechanisms.lean.skeleton import configurations
from hrc_cell.mechanisms.lean.witness import Witness
from hrc_cell.robot.frames import transform


def tumbled(generator, random, place):
    skeleton = generator.skeleton
    joints = random.uniform(skeleton.lower[6:], skeleton.upper[6:])
    return np.concatenate([place, random.uniform(-1, 1, 3), joints])


@pytest.mark.parametrize(("name", "place"), [("can", (0.85, 0, 0.7)), ("quadruped", (0.4, 0, 0.1))])
def test_derivatives_are_those_of_the_values(scene_of, name, place):
    generator, random = Generator(scene_of(name)), np.random.default_rng(1)
    feet = [Contact(foot, "floor", transform(rpy=(0.1, 0.2, 0.3))) for foot in generator.scene.feet]
    reach = Point(generator.skeleton.size - 1, np.full(3, 0.1), np.zeros(3))
    limits = generator.constraints(Demand(feet, reach=reach))
    x = random.normal(size=limits.size)
    x[: generator.skeleton.size] = tumbled(generator, random, place)
    change = 1e-7 * random.normal(size=limits.size)
    here, there = (limits.linearise(at, 0.05) for at in (x, x + change))
    assert len(here.room.values) > 5
    # A rectangle's angles have the derivative of the small ones that they end as.
    exact = [
        row for row in range(len(here.equal.values)) if name != "can" or row % 6 < 3 or row > 11
    ]
    for part, rows in (("equal", exact), ("room", ...), ("torques", ...)):
        a, b = getattr(here, part), getattr(there, part)
        assert (b.values - a.values)[rows] == pytest.approx((a.rows @ change)[rows], abs=2e-10)


@pytest.mark.parametrize("name", ["can", "quadruped"])
def test_no_gap_is_thought_wider_than_coal_finds_it(scene_of, name):
    generator, random = Generator(scene := scene_of(name)), np.random.default_rng(2)
    witness, skeleton, hits = Witness(scene), generator.skeleton, 0
    foot = Contact(scene.feet[0], "floor", np.eye(4))
    limits = generator.constraints(Demand([foot]))
    for _ in range(40):
        x = np.zeros(limits.size)
        x[: skeleton.size] = q = tumbled(generator, random, random.uniform(0.1, 1, 3))
        model = limits.linearise(x, 0.0)
        seen = {frozenset(skeleton.owners[i] for i in skeleton.pairs[p]) for p in model.pairs}
        witness.move(configurations(q[None])[0])
        close = (witness.distances()[0] < 0.0099) & ~witness.may_touch([foot])
        assert {frozenset(witness.owners[i] for i in pair) for pair in witness.pairs[close]} <= seen
        hits += close.sum()
    assert hits > 30


def test_the_wrench_cone_is_that_of_forces_at_the_corners():
    (x, y), mu, random = (0.11, 0.05), 0.7 / np.sqrt(2), np.random.default_rng(3)
    signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
    rays = [np.array([a * mu, b * mu, 1]) for a, b in signs]
    edges = np.array([[*f, *np.cross((a * x, b * y, 0), f)] for a, b in signs for f in rays])
    wrenches = random.uniform(-1, 1, (300, 6)) * (0.5, 0.5, 0, 0.055, 0.12, 0.05) + np.eye(6)[2]
    inside = (wrenches @ cone((x, y), 0.7, 1.0).T).min(axis=1) >= 0
    assert 50 < inside.sum() < 250
    assert inside.tolist() == [nnls(edges.T, wrench)[1] < 1e-9 for wrench in wrenches]


@pytest.mark.parametrize("seed", range(6))
def test_the_quadratic_programme_meets_the_optimality_conditions(seed):
    random = np.random.default_rng(seed)
    root, rows = random.normal(size=(12, 8)), random.normal(size=(10 + 6 * seed, 8))
    hessian, gradient, least = root.T @ root, random.normal(size=8), random.normal(size=len(rows))
    x = minimise(hessian, gradient, rows, least)
    assert (x is not None) == linprog(np.zeros(8), -rows, -least, bounds=(None, None)).success
    if x is not None:
        slack = rows @ x - least
        assert slack.min() > -1e-8
        assert nnls(rows[slack < 1e-7].T, hessian @ x + gradient)[1] < 1e-6
