"""The closed-form gaps against coal's distances, which share no code with them."""

from itertools import combinations_with_replacement

import coal
import numpy as np
import pinocchio as pin
import pytest
import trimesh

from hrc_cell.mechanisms.contact import Solver, World
from hrc_cell.mechanisms.contact.detection import Detector
from hrc_cell.mechanisms.contact.gaps import GAP, NORMAL
from hrc_cell.mechanisms.contact.solids import corners_of, inertial_of
from hrc_cell.robot.frames import transform
from hrc_cell.robot.tree import Inertial, Shape

HERE = np.eye(4)
SHAPES = {
    "box": ((0.3, 0.2, 0.1), coal.Box),
    "capsule": ((0.04, 0.3), coal.Capsule),
    "sphere": ((0.07,), coal.Sphere),
    "cylinder": ((0.06, 0.2), coal.Cylinder),
}


def distance(a, world_T_a, b, world_T_b):
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    request.gjk_tolerance = 1e-12
    first, second = (SHAPES[kind][1](*SHAPES[kind][0]) for kind in (a, b))
    at = [coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in (world_T_a, world_T_b)]
    return coal.distance(first, at[0], second, at[1], request, result), np.array(result.normal)


@pytest.mark.parametrize(("a", "b"), list(combinations_with_replacement(SHAPES, 2)))
def test_solids_that_just_touch(a, b):
    random, world = np.random.default_rng(1), World()
    for name, kind in (("a", a), ("b", b)):
        shape = Shape(kind, SHAPES[kind][0], HERE)
        world.add_solid(name, world.add_body(name, inertial_of(shape, 1), HERE), shape)
    detector, rounded = Detector(world), "cylinder" in (a, b)
    for _ in range(60):
        first, way = transform(rpy=random.uniform(-3, 3, 3)), random.normal(size=3)
        second = transform(0.5 * way / np.linalg.norm(way), random.uniform(-3, 3, 3))
        for _ in range(200):  # Straight towards the other, so that faces and edges are met too.
            gap, normal = distance(a, first, b, second)
            if gap < 1e-4:
                break
            second[:3, 3] -= 0.9 * gap * way / np.linalg.norm(way)
        second[:3, 3] -= (gap + 1e-7) * normal
        found = detector.find(np.array([HERE, first, second]))
        nearest = found[found[:, GAP].argmin()]
        assert nearest[GAP] == pytest.approx(-1e-7, abs=7e-4 if rounded else 1e-9)
        assert rounded or nearest[NORMAL : NORMAL + 3] @ normal > 0.999


def test_a_mesh_rests_on_its_hull(tmp_path):
    trimesh.creation.box((0.2, 0.1, 0.0625)).export(tmp_path / "brick.stl")
    world, shape = World(), Shape("mesh", (1, 1, 1), HERE, (tmp_path / "brick.stl").as_uri())
    world.add_solid("table", 0, Shape("box", (1, 0.08, 0.1), transform((0, 0, -0.05))))
    inertial, at = (
        Inertial(1, np.zeros(3), 2e-3 * np.eye(3)),
        transform((0, 0, 0.05), (0.1, 0.1, 0)),
    )
    world.add_solid("brick", world.add_body("brick", inertial, at), shape)
    last = Solver(world, 5e-3).run(0.3)[-1]
    assert last.converged
    assert last.q[2] == pytest.approx(0.03125, abs=1e-8)


@pytest.mark.parametrize(
    "shape", [Shape("prism", (0.1, 0.3, 5), HERE), Shape("capsule", (0.1, 0.3), HERE)]
)
def test_inertias_agree_with_other_libraries(shape):
    if shape.kind == "capsule":
        expected = pin.Inertia.FromCapsule(2.0, *shape.size).inertia
    else:
        hull = trimesh.convex.convex_hull(corners_of(shape))
        expected = 2 * hull.moment_inertia / hull.mass
    assert inertial_of(shape, 2.0).inertia == pytest.approx(expected, abs=1e-12)
