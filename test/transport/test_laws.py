"""Geometry, limit cycles and routes, against what they must be."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hrc_cell.cell import polygons
from hrc_cell.mechanisms.transport import cycles, hauling, searches
from hrc_cell.mechanisms.transport.chart import fitted, placed
from hrc_cell.mechanisms.transport.legs import poses_on
from hrc_cell.mechanisms.transport.routes import Router
from hrc_cell.studies.transport.scenes import scene


def level(ellipse, points):
    local = placed(np.array([0, 0, -ellipse[4]]), points - ellipse[:2])
    return ((local / ellipse[2:4]) ** 2).sum(axis=-1)


@pytest.mark.parametrize("sense", [1, -1])
@pytest.mark.parametrize("start", [(1.1, 2.05), (4.0, -1.0)])
def test_the_cycle_attracts_from_inside_and_outside(sense, start):
    ellipse, at = np.array([1, 2, 1.2, 0.5, 0.7]), np.array(start)
    for _ in range(4000):
        heading = cycles.cycle_heading.py_func(ellipse, *at, sense)
        at = at + 0.003 * (step := np.array([np.cos(heading), np.sin(heading)]))
    assert level(ellipse, at) == pytest.approx(1, abs=0.03)
    x, y = at - ellipse[:2]
    assert np.sign(x * step[1] - y * step[0]) == -sense


def test_an_ellipse_surrounds_its_polygon_and_touches_it():
    for corners in scene(1).fixtures:
        assert level(cycles.surrounding(corners), corners).max() == pytest.approx(1)


def test_the_chart_has_the_distance_to_the_nearest_fixture():
    site = scene(1)
    points = np.random.default_rng(0).uniform((1, 1), (12, 8), (500, 2))
    exact = np.min([polygons.signed_distance(one, points) for one in site.fixtures], axis=0)
    near = (exact > 0.1) & (exact < 0.5)
    found = site.bare.room(points[near]) + site.settings.lifter.radius
    assert near.sum() > 50
    assert (found - exact[near]).max() < 0.004
    assert np.median(np.abs(found - exact[near])) < 0.001


def test_a_pose_is_fitted_back():
    local, pose = np.random.default_rng(0).normal(size=(5, 2)), np.array([1, -2, 2.5])
    assert fitted(local, placed(pose, local)) == pytest.approx(pose)


def test_a_screw_joins_its_poses_about_one_centre():
    chart, body, screw = scene(1).bare, np.zeros((1, 3)), np.zeros(6)
    start, end = np.array([2.0, 3, 0.4]), np.array([5.0, 4, 1.5])
    searches.sweeps_free(chart.field, body, start, end, -9.0, screw)
    poses = poses_on(screw, np.linspace(0, 1, 9))
    assert poses[-1] == pytest.approx(end)
    centre = np.array([-screw[4], screw[3]]) / screw[5]
    assert np.ptp([placed(pose, centre) for pose in poses], axis=0) == pytest.approx(0, abs=1e-9)


def test_a_long_load_is_turned_to_pass_a_door():
    site = scene(1)
    wall = np.array([(6, 0), (6.1, 0), (6.1, 4.1), (6, 4.1)])
    chart = type(site)(site.settings, [wall, np.add(wall, (0, 4.9))], {}).chart()
    plank = np.array([(-0.2, -1), (0.2, -1), (0.2, 1), (-0.2, 1)])
    rim = np.vstack([np.linspace(*edge, 41) for edge in zip(*polygons.edges(plank), strict=True)])
    body, start, goal = np.insert(rim, 2, 0, axis=1), np.array([3.0, 3, 0]), np.array([9.0, 6, 0])
    screws = hauling.haul(chart, body, plank, start, goal)
    poses = np.vstack([poses_on(screw, np.linspace(0, 1, 100)) for screw in screws])
    assert poses[-1, :2] == pytest.approx(goal[:2])
    assert hauling.rooms_of(chart, body, poses).min() > 0.05
    assert hauling.haul(chart.plus([np.add(wall, (0, 2))]), body, plank, start, goal) is None


def test_a_hidden_target_is_reached_by_a_limit_cycle_round_payload_and_robot():
    site = scene(1)
    payload = np.array([(5, 4), (7, 4), (7, 5), (5, 5)], float)
    router = Router(type(site)(site.settings, [], {}).chart(), payload)
    places, goal = {0: np.array([5.5, 1.0]), 1: np.array([4.8, 2.6])}, np.array([6, 5.55, -1.571])
    (route,), left = router.routes(places, {0: goal})
    assert (route.kind, left) == ("cycle", [])
    assert route.points[-1] == pytest.approx(goal[:2])
    assert polygons.signed_distance(payload, route.points).min() > 0.18 + 0.07
    assert cdist(route.points, [places[1]]).min() > 0.36 + 0.07
