"""Grasps are ranked by the measures of grasp analysis."""

import math

import numpy as np
import pytest

from hrc_cell.errors import InputError
from hrc_cell.vision import log
from hrc_cell.vision.grasping.jaws import DOWN
from hrc_cell.vision.grasping.ranking import merit
from hrc_cell.vision.grasping.survey import Surveyor
from hrc_cell.vision.grasping.terms import Hold
from looks import BLUE, KINDS, OVER, at, built, content, rendered


def hold(along=0.0, slants=(0, 0)):
    contacts = (along, -0.6), (along, 0.6)
    return Hold(
        DOWN, 0.04, 0.03, 0.004, 1.0, abs(along), contacts, slants=tuple(np.radians(slants))
    )


def test_parallel_sides_are_ranked_as_stored_bags_have_them():
    for along in (0, -0.3, 0.3, 0.6):
        assert merit(hold(along)) == 1.0 + 0.8 - abs(along) - 5 * 0.03


def test_a_wedge_is_worse_the_more_it_tapers_and_last_once_it_would_slip():
    merits = [merit(hold(slants=(-angle, angle))) for angle in (0, 10, 20, 26, 27)]
    assert merits == sorted(merits, reverse=True)
    assert merits[3] - merits[4] > 5


def test_a_picture_that_was_logged_with_the_first_ranking_keeps_its_order():
    data = content()
    ball = {"radius": 0.02, "pose": {"xyz": [0, 0, 0.02]}, "colour": BLUE}
    data["sim"]["part_kinds"] = [*KINDS, {"name": "big", "shapes": [ball]}]
    surveyor = Surveyor(cell := built(data))
    picture, boxes = rendered(cell, [("big", at())])
    event = log.consumed(0, picture, OVER, "a.model", "0")
    assert log.ranking_of(event) == surveyor.ranking == 2
    with pytest.raises(InputError, match="release that recorded"):
        log.ranking_of(event | {"ranking": 3})
    (today,) = surveyor.survey(picture, boxes, OVER).found
    del event["ranking"]
    surveyor.ranking = log.ranking_of(event)
    (one,) = surveyor.survey(picture, boxes, OVER).found
    assert log.given(0, [one]) != log.given(0, [today])
    merits = [merit(hold, 1) for hold in one.holds]
    assert merits == sorted(merits, reverse=True)
    slipping = hold(0.3, slants=(-40, 40))._replace(contacts=((0.3, -0.1), (0.3, 0.9)))
    assert merit(slipping, 1) == 1.0 + 0.8 - 0.3 - 5 * 0.03


def test_the_slant_of_a_round_parts_sides_is_measured():
    data, radius = content(), 0.02
    ball = {"radius": radius, "pose": {"xyz": [0, 0, radius]}, "colour": BLUE}
    data["sim"]["part_kinds"] = [*KINDS, {"name": "big", "shapes": [ball]}]
    (one,) = Surveyor(cell := built(data)).survey(*rendered(cell, [("big", at())]), OVER).found
    assert np.abs(one.holds[0].slants).max() < 0.1
    aside = [hold for hold in one.holds if abs(hold.contacts[0][0]) == 0.3]
    assert aside
    for hold in aside:
        outwards = np.multiply(hold.slants, (1, -1)) * np.sign(hold.contacts[0][0])
        assert ((outwards > 0.1) & (outwards < math.asin(0.3))).all()
