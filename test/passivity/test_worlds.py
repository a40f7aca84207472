import json
import math

import numpy as np
import pytest

from hrc_cell.errors import InputError
from hrc_cell.passivity import SoftObject, Wall, World

DT = 1e-3
SLOPE = np.array([2.0, -1, 2]) / 3


def scene(delay=0):
    return World([Wall((0, 0, -0.02), SLOPE), SoftObject((0.05, 0.05, 0.05))], DT, delay=delay)


def wander(seed, steps):
    rng = np.random.default_rng(seed)
    rates, phases = rng.uniform(2, 25, (4, 3)), rng.uniform(0, 7, (4, 3))
    return 0.015 * np.sin(DT * np.arange(steps)[:, None, None] * rates + phases).sum(axis=1)


@pytest.mark.parametrize("delay", [0, 2, 12])
@pytest.mark.parametrize("seed", range(3))
def test_a_world_gives_back_no_more_than_it_took_and_the_error_that_it_shows(seed, delay):
    world, path, forces, work = scene(delay), wander(seed, 3000), [np.zeros(3)] * (delay + 1), 0.0
    for before, position in zip([path[0], *path], path, strict=False):
        work -= forces[-1 - delay] @ (position - before)
        held, errors = world.energy, world.energy_errors()
        forces.append(world.step(position))
        errors["pcdc"] = world.energy_errors()["pcdc"]
        assert held <= work + sum(errors.values()) + 1e-9
    assert np.abs(forces).max() > 10


@pytest.mark.parametrize(("delay", "most"), [(0, 0.02), (2, 0.25), (12, 1.5), (31, 3)])
def test_a_late_force_runs_up_no_growing_debt(delay, most):
    """Under the thesis's bound this motion makes 7 J with 12 samples of delay."""
    world = scene(delay)
    for position in wander(0, 30_000):
        world.step(position)
        assert world.energy_error < most


def test_a_wall_pushes_along_its_normal_and_only_in_contact():
    world = World([Wall((1, 2, 3), 5 * SLOPE)], DT)
    for _ in range(3):
        for depth in 0.0025 - 0.0075 * np.cos(np.linspace(0, 2 * np.pi, 1001)):
            force = world.step((1, 2, 3) - depth * SLOPE)
            assert force == pytest.approx(3000 * max(depth, 0) * SLOPE, abs=1.5)
            assert depth > -1e-4 or not force.any()


def test_a_point_that_begins_inside_feels_no_jump():
    world = scene()
    for inside in ((0, 0, -0.5), (0.05, 0.05, 0.05)):
        world.reset()
        assert not np.any([world.step(inside) for _ in range(10)])


def test_the_soft_object_gives_way_to_a_stylus_and_comes_back():
    world = World([SoftObject((0.08, 0, 0))], DT)
    position, velocity = np.array([-0.001, 0, 0]), np.zeros(3)

    def push(force):
        for _ in range(8000):
            contact = world.step(position)
            velocity[:] += DT * (contact + force - 20 * velocity)
            position[:] += DT * velocity
        return contact

    assert push((2, 0, 0)) == pytest.approx([-2, 0, 0], abs=0.01)
    (shape,) = world.shapes().values()
    assert (shape.kind, shape.size) == ("sphere", (0.08,))
    assert shape.link_T_shape[:3, 3] == pytest.approx([0.08 + 2 / 40, 0, 0], abs=5e-4)
    push((-1, 0, 0))
    assert world.shapes()["soft_object"].link_T_shape[0, 3] == pytest.approx(0.08, abs=1e-4)


def test_a_wall_is_drawn_with_its_face_on_the_plane():
    shape = scene().shapes()["wall"]
    assert shape.link_T_shape @ (0, 0, shape.size[2] / 2, 1) == pytest.approx([0, 0, -0.02, 1])
    assert shape.link_T_shape[:3, 2] == pytest.approx(SLOPE)
    assert np.linalg.det(shape.link_T_shape) == pytest.approx(1)


def test_a_restored_world_goes_on_alike():
    world, other, path = scene(2), scene(2), wander(0, 2000)
    for position in path[:1000]:
        world.step(position)
    other.restore(json.loads(json.dumps(world.state())))
    for bad in ((0, math.nan, 0), (0, 0), (0, 0, 1e200)):
        with pytest.raises(InputError, match="position"):
            other.step(bad)
    forces = [[one.step(position) for position in path[1000:]] for one in (world, other)]
    assert np.array_equal(*forces)
    assert np.any(forces)


@pytest.mark.parametrize(
    ("things", "message"),
    [
        ([], "number of things"),
        ([(0, 0, 0)], "Wall"),
        (Wall((0, 0, 0)), "Wall"),
        ([Wall((0, 0, 0)), Wall((1, 0, 0))], "name"),
        ([Wall((0, 0, 0), (0, 0, 0))], "normal"),
        ([Wall((0, 0))], "point"),
        ([Wall((0, 0, 0), stiffness=-1)], "stiffness"),
        ([SoftObject((0, 0, 0), radius=0)], "radius"),
        ([SoftObject((0, 0, 0), mass=0.01)], "more mass"),
    ],
)
def test_a_bad_world_is_refused(things, message):
    with pytest.raises(InputError, match=message):
        World(things, DT)
