"""Grasps whose answers are known by hand, and laws that hold for any."""

import math

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.grasping import Contact, Grasp, Transmission, quality
from hrc_cell.grasping.transmission import Ellipsoid


def ring(degrees, axes=3, radius=0.05, **contact):
    ways = [np.array([math.cos(a), math.sin(a), 0.0])[:axes] for a in np.radians(degrees)]
    return [Contact(radius * way, -way, **contact) for way in ways]


def on_a_ball(random, count, **contact):
    ways = random.normal(size=(count, 3))
    return [Contact(0.05 * way / np.linalg.norm(way), -way, **contact) for way in ways]


def test_the_grasp_map_sums_forces_and_their_moments():
    random = np.random.default_rng(0)
    contacts, centre = on_a_ball(random, 2) + on_a_ball(random, 1, torsion=0.01), (0.01, 0, -0.02)
    grasp, forces = Grasp(contacts, centre), random.normal(size=10)
    assert [one.basis.shape for one in contacts] == [(6, 3), (6, 3), (6, 4)]
    expected = np.zeros(6)
    for one, own in zip(contacts, np.split(forces, [3, 6]), strict=True):
        force = one.basis[:3] @ own
        assert (force @ one.normal, force @ force) == pytest.approx((own[2], own[:3] @ own[:3]))
        expected += [*force, *np.cross(one.position - centre, force) + own[3:].sum() * one.normal]
    assert grasp.map @ forces == pytest.approx(expected)
    assert grasp.internal_forces.shape == (10, 4)
    assert np.abs(grasp.map @ grasp.internal_forces).max() < 1e-12


@pytest.mark.parametrize(
    ("contacts", "closed"),
    [
        (ring([0, 180]), False),  # It spins about the line between them.
        (ring([0, 180], torsion=0.005), True),
        (ring([0, 120, 240]), True),
        (ring([0, 20, 40]), False),
        (ring([0, 90, 180, 270], 2, friction=0), False),  # A disc turns between any number.
        (ring([0, 180 - 53.0], 2), True),  # Each cone holds the line up to 2 atan(0.5) = 53.13.
        (ring([0, 180 - 53.3], 2), False),
        (ring([0], 2), False),
    ],
)
def test_force_closure(contacts, closed):
    measures = quality(Grasp(contacts))
    assert (measures.force_closure, measures.largest_ball > 0) == (closed, closed)


def test_four_pushes_with_no_friction_can_hold_a_square():
    sides = [((1, 0.5), (-1, 0)), ((-1, -0.5), (1, 0)), ((0.5, 1), (0, -1)), ((-0.5, -1), (0, 1))]
    assert Grasp([Contact(*side, friction=0) for side in sides]).force_closure


def test_the_largest_ball_is_the_weakest_direction():
    grasp, random = Grasp(ring([0, 100, 230], 2)), np.random.default_rng(1)
    count, reaches = grasp.wrenches.shape[1], []
    for way in random.normal(size=(150, 3)):
        needed = linprog(np.ones(count), A_eq=grasp.wrenches, b_eq=way / np.linalg.norm(way)).fun
        reaches.append(1 / needed)
    assert quality(grasp).largest_ball <= min(reaches) < 1.03 * quality(grasp).largest_ball


def test_closure_and_the_ball_agree_and_do_not_depend_on_frame_or_size():
    random, verdicts = np.random.default_rng(2), set()
    for _ in range(6):
        contacts, turn = on_a_ball(random, 3), Rotation.random(rng=random).as_matrix()
        moved = [Contact(7 * turn @ one.position + 1, turn @ one.normal) for one in contacts]
        a, b = quality(Grasp(contacts)), quality(Grasp(moved, (1, 1, 1)))
        assert a.force_closure == b.force_closure == (a.largest_ball > 0)
        assert a[1:5] == pytest.approx(b[1:5])
        assert (49 * a.polygon_area, 7 * a.centre_offset) == pytest.approx(b[5:7])
        assert a.largest_ball == pytest.approx(b.largest_ball, abs=0.01)
        verdicts.add(a.force_closure)
    assert verdicts == {False, True}


def test_the_polygon():
    even, skewed = (quality(Grasp(ring(at, 2))) for at in ([0, 240, 120], [0, 90, 180]))
    assert (even.polygon_shape, even.centre_offset) == pytest.approx((0, 0))
    assert even.polygon_area == pytest.approx(3 * 3**0.5 / 4 * 0.05**2)
    assert skewed.polygon_shape == pytest.approx((30 + 15 + 15) / 240)
    assert skewed.centre_offset == pytest.approx(0.05 / 3)
    assert quality(Grasp(ring([0, 180])))[4:6] == (1.0, 0.0)


def test_the_forces_for_a_weight_are_in_their_cones_and_no_greater_than_needed():
    grasp, weight = Grasp(ring([0, 180], torsion=0.005)), np.array([0, 0, -2.0, 0, 0, 0])
    forces = grasp.forces(weight)
    assert grasp.map @ np.concatenate(forces) == pytest.approx(-weight, abs=1e-7)
    assert [force[2] for force in forces] == pytest.approx([2.0, 2.0], rel=0.02)
    assert all(one.holds(force) for one, force in zip(grasp.contacts, forces, strict=True))
    assert not grasp.contacts[0].holds(forces[0] * (1, 1, 0.97, 1))
    twisted = grasp.forces([0, 0, 0, 0.02, 0, 0])
    assert [force[2] for force in twisted] == pytest.approx([2.0, 2.0])
    assert grasp.forces(weight, least=5)[0][2] == pytest.approx(5)
    with pytest.raises(RefusedError, match="cannot bear"):
        Grasp(ring([0, 180])).forces([0, 0, 0, 0.02, 0, 0])


def test_the_transmission_follows_the_object_and_its_ellipsoids_are_reciprocal():
    """Three robots in the plane, each of which drives its contact along x and y."""
    grasp, twist = Grasp(ring([0, 100, 230], 2)), np.array([0.3, -0.2, 4.0])
    jacobians = [np.vstack([np.eye(6)[2 * n : 2 * n + 2], np.zeros(6)]) for n in range(3)]
    transmission = Transmission(grasp, jacobians)
    speeds = np.ravel([twist[:2] + twist[2] * np.array([-y, x]) for x, y in grasp.positions])
    assert transmission.hand_jacobian @ speeds == pytest.approx(grasp.map.T @ twist)
    assert transmission.matrix @ speeds == pytest.approx(twist)
    velocity, force = transmission.velocity_ellipsoid, transmission.force_ellipsoid
    assert velocity.radii * force.radii == pytest.approx(1)
    assert velocity.reach(twist / grasp.weights) == pytest.approx(
        np.linalg.norm(twist / grasp.weights) / np.linalg.norm(speeds)
    )
    assert transmission.dexterity.condition_number == velocity.radii[0] / velocity.radii[2]
    best = velocity.axes[:, 0]
    assert transmission.compatibility(twists=[best]) == pytest.approx(velocity.radii[0] ** 2)
    assert transmission.compatibility(wrenches=[best]) == pytest.approx(velocity.radii[0] ** -2)


def test_a_hand_that_cannot_move_the_object_some_way_is_singular():
    only_x = [np.outer([1, 0, 0], np.eye(2)[n]) for n in range(2)]
    transmission = Transmission(Grasp(ring([0, 180], 2)), only_x)
    assert transmission.dexterity == (0, 0, math.inf)
    assert transmission.velocity_ellipsoid.reach((0, 1, 0)) == 0
    assert transmission.force_ellipsoid.reach((0, 1, 0)) == math.inf
    assert Transmission.joint_deviation([0, 3], [-1, 1], [1, 3]) == 0.5


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Contact((0, 0, 0), (0, 0, 0)), "normal's length"),
        (lambda: Contact((0, np.nan), (0, 1)), "finite"),
        (lambda: Contact((0, 0), (0, 0, 1)), "length 2"),
        (lambda: Contact((0, 0), (0, 1), torsion=0.1), "three axes"),
        (lambda: Contact((0, 0), (0, 1), -1), "friction"),
        (lambda: Grasp([]), "number of contacts"),
        (lambda: Grasp(ring([0], 2) + ring([0])), "all in the plane"),
        (lambda: Grasp(ring([0])).forces([1, 2, 3]), "length 6"),
        (lambda: Transmission(Grasp(ring([0])), [np.zeros((3, 4))]), "6 rows"),
        (lambda: Ellipsoid(np.eye(2), np.ones(2)).reach((0, 0)), "zero"),
    ],
)
def test_what_makes_no_sense_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()
