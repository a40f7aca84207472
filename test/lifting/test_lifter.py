"""The lifter's closed forms, against its geometry and against statics worked out afresh."""

import math
import re

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pydantic import ValidationError

from hrc_cell.cell.polygons import signed_distance
from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.lifter import Lifter, design_lifter
from hrc_cell.mechanisms.lifter.checking import check_design
from hrc_cell.mechanisms.lifter.design import GRAVITY, landing_range, tipping_load, wheels

SHARES = np.linspace(0, 1, 401)


@st.composite
def designs(draw):
    radius = draw(st.floats(0.1, 1.0))

    def length(least, most):
        return radius * draw(st.floats(least, most))

    lifter = Lifter(
        radius=radius,
        height=length(0.1, 0.8),
        wheel_base=length(0.6, 1.0),
        track=length(1.0, 2.0),
        centre_ahead=length(0.05, 0.5),
        mount_length=length(0.5, 1.0),
        clearance_ahead=length(0.02, 0.3),
        clearance_above=length(0.02, 0.2),
        start_angle=draw(st.floats(0.02, 0.6)),
        pivot_spacing=length(0.05, 0.25),
        wheel_friction=draw(st.floats(0.2, 1.2)),
        plate_friction=draw(st.floats(0.2, 1.2)),
    )
    try:
        return design_lifter(lifter)
    except RefusedError:
        assume(False)


@given(designs())
def test_the_closed_form_agrees_with_the_geometry(design):
    assert [check for check in check_design(design) if not check.agrees] == []


@given(designs())
def test_the_path_passes_the_point_of_clearance(design):
    one = design.lifter
    clear = (one.radius + one.clearance_ahead, one.height + one.clearance_above)
    assert math.dist(design.centre, clear) == pytest.approx(design.bar)
    low = [ahead for ahead, up in map(design.plate, SHARES[:-1]) if up < one.height]
    assert min(low) > clear[0]


@given(designs())
def test_a_wrong_bar_would_be_noticed(design):
    wrong = type(design)(**vars(design) | {"bar": 1.001 * design.bar})
    assert not check_design(wrong)[0].agrees


@given(designs())
def test_at_full_push_no_wheel_slips_or_leaves_the_floor(design):
    one, push, reserves = design.lifter, design.push, []
    for ahead, up in map(design.plate, SHARES):
        for load in (0, design.capacity * GRAVITY):
            castor = (
                one.mass * GRAVITY * one.centre_ahead + load * ahead - push * up
            ) / one.wheel_base
            driven = one.mass * GRAVITY + load - castor
            reserves += [castor, one.wheel_friction * driven - push]
    assert min(reserves) == pytest.approx(0, abs=1e-4 * push)
    assert design.capacity < design.ideal_capacity


@given(designs())
def test_the_torque_is_the_work_that_the_plate_does(design):
    path = np.array([design.plate(share) for share in SHARES])
    rates = np.gradient(path, design.angle(SHARES), axis=0, edge_order=2)
    torques = rates @ [[design.push, design.push], [0, design.capacity * GRAVITY]]
    assert np.abs(torques).max() == pytest.approx(design.torque, rel=1e-3)


@given(designs(), st.floats(-math.pi, math.pi))
def test_the_tipping_load_puts_the_common_centre_on_the_supports_edge(design, turn):
    one, load = design.lifter, design.tipping_load(turn)
    assert load == math.inf or abs(turn) > math.pi / 2
    if load < 1e6:
        landed = design.tucked * np.array([math.cos(turn), math.sin(turn)])
        common = (one.mass * np.array([one.centre_ahead, 0]) + load * landed) / (one.mass + load)
        assert signed_distance(wheels(one), common)[0] == pytest.approx(0, abs=1e-9)


def test_the_papers_round_robot():
    paper = Lifter(
        wheel_base=0.18, track=0.36, mount_length=0.18, wheel_friction=0.5, plate_friction=0.5
    )
    assert landing_range(paper) == pytest.approx((0.18 - 0.18 / math.sqrt(2), 0.18))
    assert design_lifter(paper).ideal_capacity == paper.mass / 4
    assert tipping_load(paper, landing_range(paper)[0] - 0.001, math.pi / 4) < math.inf


def test_the_least_number_of_robots():
    design = design_lifter(Lifter())
    five = 5 * design.capacity / design.lifter.safety_factor
    assert [design.least_robots(mass) for mass in (0.1, five, five + 0.01)] == [3, 5, 6]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"mount_length": 0.3}, "Shorten 'mount_length' to 0.293"),
        ({"landing": 0.03}, "kg tips the robot"),
        ({"landing": 0.2}, "kg tips the robot"),
        ({"landing": 0.17, "mount_length": 0.2}, "the mount has no room"),
        ({"start_angle": 1.45}, "no circle"),
        ({"least_singularity_margin": 1.0}, "of flat"),
        ({"pivot_setback": 0.1}, "the pivots take"),
        ({"height": 0.9}, "sticks out"),
    ],
)
def test_a_lifter_that_cannot_exist_is_refused(settings, reason):
    with pytest.raises(RefusedError, match=reason):
        design_lifter(Lifter(**settings))


@pytest.mark.parametrize(
    "settings", [{"landing": 0.18}, {"pivot_setback": 0.1, "mount_length": 0.17}]
)
def test_a_refusal_names_a_landing_that_works(settings):
    with pytest.raises(RefusedError, match="sticks out") as refusal:
        design_lifter(Lifter(**settings))
    landing = float(re.search(r"set 'landing' to (\S+) m", str(refusal.value))[1])
    assert design_lifter(Lifter(**settings | {"landing": landing})).landing == landing


def test_a_linkage_beyond_the_papers_equation_27_never_comes_near_flat():
    design = design_lifter(Lifter())
    assert design.angle(0.5) > math.pi - design.end_angle
    a, b, _, d, _ = np.array([design.linkage(share) @ [1, 1j] for share in SHARES]).T
    assert np.sin(np.angle((d - a) / (b - a))).min() > 0.5


@pytest.mark.parametrize("key", ["wheel_base", "track", "plate_width", "centre_ahead"])
def test_parts_must_fit_the_body(key):
    with pytest.raises(ValidationError, match=key):
        Lifter(**{key: 0.5})
