"""From scans to an outline, and from the lifters' readings to a mass and a centre."""

import numpy as np
import pytest

from hrc_cell.cell.polygons import signed_area, signed_distance
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.lifter import Lifter
from hrc_cell.mechanisms.payload import (
    Obstacles,
    find_payload,
    guess_load,
    liftable_mass,
    place,
    place_anew,
    weigh,
)
from hrc_cell.studies.lift import cases

LIFTER, NOISE = Lifter(), 0.01
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
ROUND = [(2, 2, 0), (-2, 2, 1), (-2, -2, 2), (2, -2, 3)]


def weight_shares(contacts, mass, centre):
    """The N on each of equally stiff supports."""
    balance = np.vstack([np.ones(len(contacts)), (contacts - centre).T])
    return np.linalg.lstsq(balance, [9.81 * mass, 0, 0], rcond=None)[0]


def scans(scene, poses=ROUND, noise=NOISE):
    dice = np.random.default_rng(0)
    return [cases.scan_of(scene, pose, noise, dice) for pose in poses]


@pytest.mark.parametrize("kind", cases.KINDS)
def test_a_payload_among_unknown_things_is_found_weighed_and_held(kind):
    dice = np.random.default_rng(cases.KINDS.index(kind))
    true = cases.random_outline(kind, 5.0, dice)
    scene = [true, *cases.random_boxes(true, 3, 0.3, dice)]

    def look(pose):
        assert min(signed_distance(thing, pose[:2])[0] for thing in scene) > LIFTER.radius
        return cases.scan_of(scene, pose, NOISE, dice)

    sighting, taken = cases.look_round(look, (2.8, 0, 0), (0, 0), LIFTER, NOISE)
    assert sighting.complete
    assert len(taken) <= 7
    assert cases.outline_error(sighting.outline, true) < (0.04 if kind == "round" else 0.025)

    mass, centre = 12.0, guess_load(true).centre + 0.05
    trial = place(LIFTER, sighting.outline, guess_load(sighting.outline), 5, trial=True)
    assert liftable_mass(LIFTER, trial.contacts, trial.normals, centre) > mass
    readings = weight_shares(trial.contacts, mass, centre) + dice.normal(
        0, LIFTER.force_accuracy, 5
    )
    load = weigh(LIFTER, trial.contacts, readings)
    assert (load.mass, *load.centre) == pytest.approx((mass, *centre), rel=0.02, abs=0.01)
    assert place_anew(LIFTER, sighting.outline, load, trial.stances).moved == ()


def test_one_scan_leaves_the_back_unseen_and_inside_the_outline():
    sighting = find_payload(scans([SQUARE], [(2, 0, 0)]), (0, 0), LIFTER)
    assert not sighting.complete
    assert signed_distance(sighting.outline, SQUARE).max() < 0.03
    assert sighting.unseen[..., 0].max() < 0.5
    assert abs(sighting.views[0, 1]) > 1


def test_a_payload_that_is_hidden_is_looked_for():
    screen = SQUARE * [0.2, 1.2] + [1.6, 0]
    dice = np.random.default_rng(0)
    found, _ = cases.look_round(
        lambda pose: cases.scan_of([SQUARE, screen], pose, NOISE, dice),
        (2.5, 0, 0),
        (0, 0),
        LIFTER,
        NOISE,
    )
    assert found.complete
    assert cases.outline_error(found.outline, SQUARE) < 0.02


def test_the_side_against_a_known_wall_stays_unseen_and_is_not_gripped():
    wall = SQUARE * [0.2, 12] - [0.62, 0]
    seen = scans([SQUARE, wall], [(2, 0, 0), (0.3, 1.5, 0), (0.3, -1.5, 0)])
    sighting = find_payload(seen, (0, 0), LIFTER, known=Obstacles([wall]))
    assert cases.outline_error(sighting.outline, SQUARE) < 0.08
    assert sighting.unseen[..., 0].max() < -0.4
    assert not len(sighting.views)
    placing = place(
        LIFTER, sighting.outline, guess_load(SQUARE), 4, unseen=sighting.unseen, trial=True
    )
    assert placing.normals[:, 0].max() < 0.5


def test_a_robot_in_view_is_no_part_of_it():
    robot = SQUARE * 0.25 + [0.66, 0]
    first = scans([SQUARE, robot], [(2, 0.2, 0)])[0]._replace(others=[(0.66, 0, 0.18)])
    sighting = find_payload([first, *scans([SQUARE])], (0, 0), LIFTER)
    assert cases.outline_error(sighting.outline, SQUARE) < 0.01


@pytest.mark.parametrize("noise", [0.0, 0.03])
def test_beams_that_are_lost_or_wrong_and_poses_that_are_off(noise):
    dice, spoilt = np.random.default_rng(1), []
    for scan in scans([SQUARE], noise=noise):
        ranges = scan.ranges.copy()
        for value in (np.nan, np.inf, 0.7):
            ranges[dice.random(len(ranges)) < 0.01] = value
        spoilt.append(
            scan._replace(ranges=ranges, pose=scan.pose + dice.normal(0, noise / 5, 3) * [1, 1, 0])
        )
    sighting = find_payload(spoilt, (0.2, 0.1), LIFTER, noise=noise)
    assert sighting.complete
    assert cases.outline_error(sighting.outline, SQUARE) < 0.01 + noise


def test_a_thin_handle_is_inside_the_outline():
    handle = SQUARE * [0.4, 0.015] + [0.7, 0]
    sighting = find_payload(scans([SQUARE, handle]), (0, 0), LIFTER)
    assert signed_distance(sighting.outline, handle).max() < 0.04


def test_a_blind_scan_sees_nothing_free():
    blind = scans([SQUARE])[0]._replace(ranges=np.full(540, np.nan))
    sighting = find_payload([blind], (0, 0), LIFTER)
    assert not sighting.complete
    assert signed_area(sighting.outline) > 11
    assert not len(sighting.views)


def test_nothing_or_two_things_are_refused():
    with pytest.raises(RefusedError, match="no payload"):
        find_payload(scans([SQUARE / 10]), (0, 0), LIFTER)
    pair = [SQUARE / 2 + [0.8, 0], SQUARE / 2 - [0.8, 0]]
    with pytest.raises(RefusedError, match="two things"):
        find_payload(scans(pair), (0, 0), LIFTER)
    assert find_payload(scans(pair), (0.7, 0), LIFTER).outline[:, 0].min() > 0.5


@pytest.mark.parametrize(
    "change", [{"ranges": [1.0]}, {"pose": (0, np.nan, 0)}, {"max_range": 0}, {"ranges": ["far"]}]
)
def test_a_bad_scan(change):
    with pytest.raises(InputError):
        find_payload([scans([SQUARE])[0]._replace(**change)], (0, 0), LIFTER)


def test_the_guess_is_an_even_slab():
    ell = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]) + 50
    guess = guess_load(ell[::-1], 4.0)
    assert (guess.mass, *guess.centre) == pytest.approx((12, 50 + 5 / 6, 50 + 5 / 6))


def test_the_stated_doubt_is_the_scatter_of_many_weighings():
    dice, centre = np.random.default_rng(0), np.array([0.1, -0.2])
    contacts = SQUARE * [2, 1]

    def weighed():
        true = weight_shares(contacts + dice.normal(0, 0.005, (4, 2)), 6.0, centre)
        return weigh(LIFTER, contacts, true + dice.normal(0, 0.3, 4) + dice.normal(0, 2, (50, 4)))

    loads = [weighed() for _ in range(400)]
    masses, centres = np.array([one.mass for one in loads]), np.array([one.centre for one in loads])
    assert (masses.mean(), *centres.mean(axis=0)) == pytest.approx((6, *centre), abs=0.01)
    assert masses.std() == pytest.approx(np.mean([one.mass_sigma for one in loads]), rel=0.1)
    assert centres[:, 0].std() == pytest.approx(
        np.mean([one.centre_sigma for one in loads]), rel=0.1
    )


def test_no_weight_and_bad_readings():
    with pytest.raises(RefusedError, match="slipped"):
        weigh(LIFTER, SQUARE, [0.1, 0, 0.2, 0])
    with pytest.raises(InputError, match="finite"):
        weigh(LIFTER, SQUARE, [10, 10, np.nan, 10])
