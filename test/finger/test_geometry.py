"""The finger's geometry, forces and judge, each against something written apart from it."""

import coal
import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial.transform import Rotation

from hrc_cell.mechanisms.finger import load_scenario
from hrc_cell.mechanisms.finger.anatomy import Anatomy, Postures, centres_of
from hrc_cell.mechanisms.finger.building import build
from hrc_cell.mechanisms.finger.distances import box_to_box, penetration, point_to_box
from hrc_cell.mechanisms.finger.loads import Loads, rise


def bent(name, seed=0):
    anatomy = Anatomy(load_scenario(name))
    world, places = build(anatomy)
    q = np.array(world.start)
    q[places.hinges] = np.random.default_rng(seed).uniform(-0.2, 0.45, anatomy.shape)
    lift = np.zeros(1)
    if places.lift is not None:
        q[places.lift] = lift[0] = 0.02
    return anatomy, world, places, q, Postures(q[places.hinges][None], lift, anatomy.start.ball)


def test_the_centres_are_where_the_paper_has_them():
    anatomy = Anatomy(load_scenario("paper"))
    centres = centres_of(anatomy.blocks, anatomy.frames(anatomy.start))[0, 0]
    # Its ground is at 1 cm, its y is our z, and its z is our x.
    assert 100 * centres[:, 2] + 1 == pytest.approx([2.5, 5.5])
    assert 100 * anatomy.ball_start + [0, 0, 1] == pytest.approx([1.5, 0, 1.5])


@pytest.mark.parametrize("name", ["long", "gripper"])
def test_the_frames_are_pinocchios(name):
    anatomy, world, _, q, postures = bent(name)
    pin.forwardKinematics(world.model, data := world.model.createData(), q)
    theirs = [data.oMi[world.model.getJointId(one)].homogeneous for one in anatomy.names]
    np.testing.assert_allclose(anatomy.frames(postures).reshape(-1, 4, 4), theirs, atol=1e-14)


@pytest.mark.parametrize("name", ["long", "gripper"])
def test_the_stretch_is_that_of_a_line_through_the_guides(name):
    anatomy, _, places, q, postures = bent(name)

    def length(moment):
        points = anatomy.guides(moment).reshape(anatomy.shape[0], -1, 3)
        return np.linalg.norm(np.diff(points, axis=1), axis=2).sum(axis=1)

    q[places.slider] = 0.003
    expected = length(postures) - length(anatomy.start) + 0.003
    np.testing.assert_allclose(Loads(anatomy, places).stretch(q), expected, atol=1e-15)


@pytest.mark.parametrize(("t", "stretch"), [(0.0, -0.01), (3.0, 4e-6)])
def test_the_tangents_are_the_derivatives_taut_and_slack(t, stretch):
    anatomy, world, places, q, _ = bent("gripper")
    loads, v = Loads(anatomy, places), np.zeros(world.model.nv)
    q[places.hinges] = q[places.hinges[0]]
    q[places.slider] = stretch - loads.stretch(q)[0]
    load = loads(t, q, v)
    for index, (dq, dv) in enumerate(zip(1e-6 * np.eye(len(q)), np.eye(len(v)), strict=False)):
        by_q = (loads(t, q - dq, v).force - loads(t, q + dq, v).force) / 2e-6
        np.testing.assert_allclose(load.stiffness[:, index], by_q, rtol=1e-6, atol=1e-4)
        by_v = load.force - loads(t, q, dv).force
        np.testing.assert_allclose(load.damping[:, index], by_v, atol=1e-9)


def test_the_palm_passes_its_keys_at_rest():
    keys = [(0.0, 0.0), (1.0, 0.0), (3.0, 0.1)]
    assert [rise(keys, t) for t in (0.0, 1.0, 3.0, 9.0)] == [(0, 0), (0, 0), (0.1, 0), (0.1, 0)]
    slope = (rise(keys, 1.7 + 1e-6)[0] - rise(keys, 1.7 - 1e-6)[0]) / 2e-6
    assert rise(keys, 1.7)[1] == pytest.approx(slope)


def test_the_distances_agree_with_the_collision_library():
    random, overlaps = np.random.default_rng(1), 0
    for _ in range(60):
        turns = Rotation.random(2, rng=random).as_matrix()
        centres, halves = random.uniform(-0.7, 0.7, (2, 3)), random.uniform(0.2, 0.7, (2, 3))
        ours = [(centres[i, None], turns[i, None], halves[i]) for i in range(2)]
        theirs = [
            (coal.Box(*2 * halves[i]), coal.Transform3s(turns[i], centres[i])) for i in (0, 1)
        ]
        ball = (coal.Sphere(0.1), theirs[1][1])
        to_box, to_ball = (
            coal.distance(*theirs[0], *other, coal.DistanceRequest(), coal.DistanceResult())
            for other in (theirs[1], ball)
        )
        assert point_to_box(centres[1:], ours[0])[0] - 0.1 == pytest.approx(to_ball, abs=1e-5)
        gap = box_to_box(*ours)[0]
        assert gap == pytest.approx(to_box, abs=1e-4) if to_box < 0 else 0 < gap < to_box + 1e-5
        overlaps += to_box < 0
    assert 10 < overlaps < 55


def test_the_judge_sees_a_nanometre_and_an_overbent_notch():
    anatomy = Anatomy(load_scenario("paper"))
    start = anatomy.start
    assert penetration(anatomy, start)[0] == 0
    for shift in ([0, 0, -1e-9], [-0.0025 - 1e-9, 0, 0.01]):
        depth = penetration(anatomy, start._replace(ball=start.ball + shift))[0]
        assert depth == pytest.approx(1e-9, rel=1e-6)
    for angles in (anatomy.limits * [0, 1], anatomy.limits * [-1, 0]):
        assert penetration(anatomy, start._replace(angles=angles[None, None]))[0] < 1e-16
        assert penetration(anatomy, start._replace(angles=1.001 * angles[None, None]))[0] > 1e-6
