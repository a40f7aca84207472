"""Placings are judged by sampled geometry and by grasps in space, which the search does not use."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from hrc_cell.cell.polygons import convex_hull, signed_distance
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.grasping import Contact, Grasp
from hrc_cell.mechanisms.lifter import Lifter, design_lifter
from hrc_cell.mechanisms.lifter.design import GRAVITY
from hrc_cell.mechanisms.payload import (
    Load,
    Obstacles,
    guess_load,
    holding,
    kernels,
    liftable_mass,
    place,
    place_anew,
    stability_margin,
)
from hrc_cell.mechanisms.payload.sites import sites_at, spread
from hrc_cell.studies.lift.cases import KINDS, random_boxes, random_outline

LIFTER = Lifter()
DESIGN = design_lifter(LIFTER)


def box(left, bottom, right, top):
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], float)


BOX, LIGHT = box(-0.8, -0.5, 0.8, 0.5), Load(5.0, np.zeros(2))


def assert_holds(placing, load):
    """The one squeeze is balanced, within traction, and bears the load wherever its centre is."""
    points, normals = placing.contacts, placing.normals
    flat = Grasp(
        [Contact(*pair, LIFTER.plate_friction) for pair in zip(points, normals, strict=True)]
    )
    assert flat.force_closure
    assert flat.map @ np.ravel([placing.shear, placing.squeeze], "F") == pytest.approx(
        [0] * 3, abs=1e-4
    )
    wheel = placing.squeeze / 2 + np.abs(placing.shear) * DESIGN.reach / LIFTER.track
    assert np.hypot(wheel, placing.shear / 2).max() <= DESIGN.push / 2 + 1e-6
    bears = (
        np.sqrt(((LIFTER.plate_friction * placing.squeeze) ** 2 - placing.shear**2).clip(0)) + 1e-4
    )
    weight = LIFTER.safety_factor * (load.mass + 3 * load.mass_sigma) * GRAVITY
    for turn in np.exp(1j * np.arange(5) * 1.26):
        centre = load.centre + 3 * load.centre_sigma * np.array([turn.real, turn.imag])
        balance = np.vstack([np.ones(len(points)), (points - centre).T])
        limits = np.column_stack([-bears, bears])
        assert linprog(0 * bears, A_eq=balance, b_eq=[weight, 0, 0], bounds=limits).success
        assert signed_distance(convex_hull(points), centre)[0] <= -LIFTER.least_margin


def assert_fits(placing, outline, obstacles=()):
    room = LIFTER.radius + LIFTER.gap - 0.003
    lanes = [np.linspace(one.entry, one.carry, 40) for one in placing.stances]
    for first, second in combinations(lanes, 2):
        assert np.linalg.norm(first[:, None] - second, axis=2).min() > room + LIFTER.radius
    for one, lane in zip(placing.stances, lanes, strict=True):
        assert abs(signed_distance(outline, one.contact)[0]) < 1e-9
        assert signed_distance(outline, one.contact + 1e-3 * one.normal)[0] < 0
        assert signed_distance(convex_hull(outline), one.entry)[0] > room
        assert signed_distance(outline, np.linspace(one.entry, one.stand, 40)).min() > room
        assert all(signed_distance(obstacle, lane).min() > room for obstacle in obstacles)


@pytest.mark.parametrize("count", [3, 5, 8])
@pytest.mark.parametrize("kind", KINDS)
def test_any_shape_is_held_by_robots_that_fit(kind, count):
    dice = np.random.default_rng([KINDS.index(kind), count])
    outline = random_outline(kind, 0.8 * max(count, 5), dice)
    obstacles = random_boxes(outline, 1, 0.2, dice)
    load = Load(0.35 * count * DESIGN.capacity, guess_load(outline).centre + 0.03, 0.05, 0.005)
    placing = place(LIFTER, outline[::-1], load, count, obstacles=Obstacles(obstacles))
    assert len(placing.stances) == count
    assert_holds(placing, load)
    assert_fits(placing, outline, obstacles)
    assert placing.margin == pytest.approx(
        -signed_distance(convex_hull(placing.contacts), load.centre)[0]
    )


def test_the_known_optima():
    ring = np.exp(2j * np.pi * np.arange(120) / 120)
    disc = np.column_stack([ring.real, ring.imag])
    for count in (3, 4, 6):
        assert place(LIFTER, disc, LIGHT, count).margin == pytest.approx(
            np.cos(np.pi / count), abs=0.01
        )
    four = place(LIFTER, BOX, LIGHT, 4)
    assert (four.margin, four.capacity) == pytest.approx((0.5, 4 * DESIGN.capacity), rel=0.01)


def test_the_searchs_own_solver_agrees_with_highs():
    dice = np.random.default_rng(0)
    outline = random_outline("star", 5, dice)
    sites, _ = sites_at(DESIGN, outline, spread(outline, LIFTER.plate_width))
    grips = []
    for count in dice.integers(3, 17, 60):
        some = sites.where(dice.choice(len(sites.runs), count, replace=False))
        load = Load(1.0, np.zeros(2), 0.0, dice.choice([0, 0.01, 0.05]))
        problem = holding.problem_of(LIFTER, some.contacts, some.normals, load)
        own = kernels.grip_of(problem, np.arange(count), np.inf) * DESIGN.push / GRAVITY
        grips.append((own, holding.best_grip(LIFTER, some.contacts, some.normals, load).mass))
    own, highs = np.transpose(grips)
    assert own == pytest.approx(highs, abs=5e-3)
    assert 30 < np.count_nonzero(highs) < 60


def test_two_against_one_lift_what_two_would():
    contacts, normals = [(-0.4, -0.5), (0.4, -0.5), (0, 0.5)], [(0, 1), (0, 1), (0, -1)]
    assert liftable_mass(LIFTER, contacts, normals, (0, 0)) == pytest.approx(2 * DESIGN.capacity)
    assert liftable_mass(LIFTER, contacts[:2], normals[:2], (0, 0)) == 0
    assert stability_margin(contacts, (0, -0.6)) == pytest.approx(-0.1)


def test_restricted_unseen_and_blocked_stretches_are_left_alone():
    placing = place(
        LIFTER,
        BOX,
        LIGHT,
        4,
        restricted=[box(-1, 0.4, -0.3, 0.6)],
        unseen=[[(0.4, -0.5), (0.8, -0.5)]],
        obstacles=Obstacles(discs=[(1.2, 0, 0.3)]),
        allowed=lambda contacts, normals: normals[:, 0] < 0.5,
    )
    x, y = placing.contacts.T
    assert np.abs(y) == pytest.approx([0.5] * 4)
    assert x[y > 0].min() >= -0.3 + LIFTER.plate_width / 2
    assert x[y < 0].max() <= 0.4 - LIFTER.plate_width / 2


def test_a_restricted_area_that_rounding_has_put_just_inside_a_side_still_counts():
    placing = place(LIFTER, BOX, LIGHT, 4, restricted=[box(-0.799, -0.499, 0.799, -0.4)])
    assert placing.contacts[:, 1].min() > -0.4


@pytest.mark.parametrize(("half", "enters"), [(0.3, True), (0.2, False)])
def test_a_robot_enters_a_hollow_only_if_it_fits(half, enters):
    channel = [
        (-1, -0.5),
        (1, -0.5),
        (1, 1),
        (half, 1),
        (half, 0.3),
        (-half, 0.3),
        (-half, 1),
        (-1, 1),
    ]
    keep_off = [box(-2, 0.9, 2, 2), box(-2, -2, -0.9, 2), box(0.9, -2, 2, 2)]
    if enters:
        placing = place(LIFTER, channel, LIGHT, 3, restricted=keep_off)
        assert placing.contacts[:, 1].max() == pytest.approx(0.3)
        assert_fits(placing, np.array(channel))
    else:
        with pytest.raises(RefusedError, match="leaves a robot no way in"):
            place(LIFTER, channel, LIGHT, 3, restricted=keep_off)


WEDGE = [(-1, -0.5), (1, -0.5), (0, 0.5)]


@pytest.mark.parametrize(
    ("outline", "load", "count", "around", "reason"),
    [
        (BOX, LIGHT, 2, {}, "no fewer than 3"),
        (BOX, Load(30, (0, 0)), 4, {}, "at least 7 robots"),
        (BOX, Load(5, (0.79, 0)), 4, {}, "only 0.010 m inside"),
        (BOX, Load(5, (2, 0)), 4, {}, "outside"),
        (BOX / 4, LIGHT, 8, {}, "only 2 of the 8"),
        (BOX, Load(13, (0, 0)), 3, {}, "by friction"),
        (BOX, LIGHT, 4, {"restricted": [2 * BOX]}, "anywhere.* 100 % is restricted"),
        (BOX, LIGHT, 4, {"restricted": [box(-0.1, -1, 1, 1)]}, "lets the payload tip"),
        (WEDGE, LIGHT, 3, {"restricted": [box(-2, -1, 2, -0.49)]}, "no force closure"),
    ],
)
def test_the_impossible_is_refused_with_its_reason(outline, load, count, around, reason):
    with pytest.raises(RefusedError, match=reason):
        place(LIFTER, outline, load, count, **around)


@pytest.mark.parametrize(
    ("outline", "load", "count"),
    [
        (BOX[[0, 2, 1, 3]], LIGHT, 4),
        (BOX * [1, np.nan], LIGHT, 4),
        (BOX[:2], LIGHT, 4),
        (BOX, Load(np.nan, (0, 0)), 4),
        (BOX, Load(0, (0, 0)), 4),
        (BOX, Load(1, (0, 0), -1), 4),
        (BOX, LIGHT, 17),
    ],
)
def test_bad_input(outline, load, count):
    with pytest.raises(InputError):
        place(LIFTER, outline, load, count)


def test_a_guess_that_is_too_heavy_still_gets_a_trial():
    placing = place(LIFTER, BOX, guess_load(BOX, 100.0), 4, trial=True)
    assert liftable_mass(LIFTER, placing.contacts, placing.normals, (0, 0)) > 3.8 * DESIGN.capacity


def test_the_same_seed_places_alike():
    first, second = (place(LIFTER, BOX, LIGHT, 5, seed=3).contacts for _ in range(2))
    assert (first == second).all()


@pytest.mark.parametrize(
    ("count", "mass", "spares", "moves"), [(8, 5, 0, 0), (4, 8, 0, 1), (4, 8, 1, 1), (4, 13, 1, 2)]
)
def test_after_a_failure_as_few_move_as_can(count, mass, spares, moves):
    load = Load(mass, np.zeros(2))
    dead, *working = place(LIFTER, BOX, load, count).stances
    around = {"obstacles": Obstacles(discs=dead.footprint(LIFTER)), "spares": spares}
    anew = place_anew(LIFTER, BOX, load, working, **around)
    assert len(anew.moved) == moves
    assert_holds(anew, load)
    assert_fits(anew, BOX)
    for index, new in enumerate(anew.stances):
        stayed = index < len(working) and np.allclose(new.stand, working[index].stand)
        assert stayed == (index not in anew.moved)
        lane = np.linspace(new.entry, new.carry)
        assert np.linalg.norm(lane - dead.stand, axis=1).min() > 2 * LIFTER.radius
        assert (
            np.linalg.norm(lane - dead.contact, axis=1).min()
            > LIFTER.radius + LIFTER.plate_width / 2
        )


def test_robots_leave_what_has_become_restricted():
    before = place(LIFTER, BOX, LIGHT, 6)
    areas = [one.contact + box(-0.1, -0.1, 0.1, 0.1) for one in before.stances[1:3]]
    anew = place_anew(LIFTER, BOX, LIGHT, before.stances, restricted=areas)
    assert anew.moved == (1, 2)
    assert all(signed_distance(area, anew.contacts).min() > 0 for area in areas)


def test_too_few_are_left():
    with pytest.raises(RefusedError, match="no fewer than 3"):
        place_anew(LIFTER, BOX, LIGHT, place(LIFTER, BOX, LIGHT, 3).stances[1:])
