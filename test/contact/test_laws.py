"""The solver against mechanics that has a closed form."""

import math

import numpy as np
import pinocchio as pin
import pytest

from hrc_cell.errors import HrcError, InputError
from hrc_cell.mechanisms.contact import Load, Servo, Solver, Surface, World
from hrc_cell.mechanisms.contact.solids import inertial_of
from hrc_cell.robot.frames import transform
from hrc_cell.robot.tree import Inertial, Shape
from hrc_cell.robot.urdf_reader import read_urdf

G, HERE = 9.81, np.eye(4)
BALL, BRICK = Shape("sphere", (0.05,), HERE), Shape("box", (0.2, 0.1, 0.05), HERE)
PLANE, SLAB = Shape("plane", (1, 1), HERE), Shape("box", (4, 4, 1), transform((0, 0, -0.5)))
both = pytest.mark.parametrize("scheme", ["alpha", "moreau"])


def on_floor(shape, at, surface, v=None, *, gravity=(0, 0, -G), floor=PLANE, step=2e-3, **options):
    world = World(gravity)
    world.add_solid("floor", 0, floor, surface)
    world.add_solid("it", world.add_body("it", inertial_of(shape, 1.0), at), shape, surface)
    solver = Solver(world, step, **options)
    solver.reset(world.start, v)
    return solver


def run(solver, seconds):
    steps = solver.run(seconds)
    assert all(step.converged for step in steps)
    return steps


def rod(length=0.4):
    return Inertial(1.0, np.array([length, 0, 0]), 1e-3 * np.eye(3))


def test_a_ball_bounces_through_its_accumulation_point_and_never_sinks_in():
    solver = on_floor(BALL, transform((0, 0, 0.25)), Surface(restitution=0.5), step=5e-4)
    steps, fall = run(solver, 0.7), math.sqrt(0.4 / G)
    assert max(s.q[2] for s in steps if s.t > fall) == pytest.approx(0.1, abs=5e-4)
    assert max(s.t for s in steps if abs(s.v[2]) > 1e-9) == pytest.approx(3 * fall, rel=0.01)
    assert min(s.q[2] for s in steps) > 0.05 - 1e-11


def test_moreau_jean_sinks_in_and_says_by_how_much():
    last = run(on_floor(BALL, transform((0, 0, 0.25)), Surface(), scheme="moreau"), 0.3)[-1]
    assert last.penetration == pytest.approx(0.05 - last.q[2])
    assert last.penetration > 1e-5


@both
@pytest.mark.parametrize("heading", [0, 0.4, math.pi / 4])
@pytest.mark.parametrize("friction", [0.499, 0.501])
def test_the_friction_angle_is_the_same_in_every_direction(scheme, heading, friction):
    down = np.array([math.cos(heading), math.sin(heading), 0])
    at, gravity = transform((0, 0, 0.025)), 4 * down - (0, 0, 8)
    solver = on_floor(BRICK, at, Surface(friction), gravity=gravity, step=0.02, scheme=scheme)
    slid = max(0, 4 - 8 * friction) / 2 * down
    assert run(solver, 1)[-1].q[:3] == pytest.approx(slid + at[:3, 3], abs=1e-8)


@both
def test_a_sliding_sphere_rolls_on_at_five_sevenths(scheme):
    at = transform((0, 0, 0.05))
    last = run(on_floor(BALL, at, Surface(0.3), [1, 0, 0, 0, 0, 0], scheme=scheme), 0.5)[-1]
    assert np.linalg.norm(last.v[:3]) == pytest.approx(5 / 7, rel=1e-3)
    assert last.v[4] * 0.05 == pytest.approx(5 / 7, rel=1e-3)


def test_rolling_and_torsional_friction_stop_a_sphere_when_they_should():
    surface = Surface(1.0, rolling=0.005, torsion=0.002)
    rolled = run(on_floor(BALL, transform((0, 0, 0.05)), surface, [0.2, 0, 0, 0, 4, 0]), 0.4)[-1]
    assert rolled.q[0] == pytest.approx(0.2**2 / 2 / (G * 0.1 / 1.4), rel=0.01)
    assert np.abs(rolled.v).max() < 1e-8
    spun = run(on_floor(BALL, transform((0, 0, 0.05)), surface, [0, 0, 0, 0, 0, 5]), 0.1)[-1]
    assert spun.v[5] == pytest.approx(5 - 0.1 * 0.002 * G / 1e-3)
    assert spun.contacts.torques[0] == pytest.approx([0, 0, -0.002 * G])


def test_a_prism_loses_at_each_edge_what_its_angular_momentum_says():
    turn, shape = math.tau / 18, Shape("prism", (0.1, 0.2, 18), HERE)
    at = transform((0, 0, 0.1), (math.pi / 2, turn / 2, 0))
    v = np.append(np.array([0.4, 0, 0]) @ at[:3, :3], np.array([0, 4, 0]) @ at[:3, :3])
    spins = np.abs([s.v[5] for s in run(on_floor(shape, at, Surface(1.0), v, step=2e-4), 0.06)])
    own = (2 + math.cos(turn)) / 6
    assert min(spins[1:] / spins[:-1]) == pytest.approx(
        (own + math.cos(turn)) / (own + 1), abs=1e-3
    )


@pytest.mark.parametrize("floor", [PLANE, SLAB], ids=["plane", "box"])
@pytest.mark.parametrize(
    ("kind", "size", "height"),
    [
        ("box", (0.2, 0.1, 0.05), 0.025),
        ("capsule", (0.03, 0.1), 0.03),
        ("cylinder", (0.05, 0.04), 0.02),
        ("prism", (0.05, 0.04, 6), 0.02),
    ],
)
def test_what_is_dropped_comes_to_rest_on_several_points(floor, kind, size, height):
    at, surface = transform((0, 0, 0.1), (0.3, 0.2, 0.1)), Surface(0.5, 0.1, 0.002, 0.002)
    last = run(on_floor(Shape(kind, size, HERE), at, surface, floor=floor, step=5e-3), 0.8)[-1]
    assert last.q[2] == pytest.approx(height, abs=1e-8)
    assert np.abs(last.v).max() < 1e-7
    assert len(last.contacts.gaps) >= (2 if kind == "capsule" else 3)
    assert last.contacts.forces.sum(axis=0) == pytest.approx([0, 0, G], abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "rpy", "height"),
    [
        (Shape("cylinder", (0.05, 0.04), HERE), (0.05, 0.03, 0), 0.02),
        (Shape("cylinder", (0.02, 0.2), HERE), (1.6, 0, 0.1), 0.02),
        (Shape("prism", (0.05, 0.04, 6), HERE), (0.05, 0.03, 0), 0.02),
    ],
)
def test_what_overhangs_a_beam_rests_on_coals_patch(shape, rpy, height):
    beam, surface = Shape("box", (1, 0.06, 0.1), transform((0, 0, -0.05))), Surface(rolling=0.002)
    solver = on_floor(shape, transform((0, 0, 0.03), rpy), surface, floor=beam, step=5e-3)
    last = run(solver, 0.4)[-1]
    assert last.q[2] == pytest.approx(height, abs=1e-8)
    assert np.abs(last.v).max() < 1e-7


def test_an_oblique_impact_keeps_momentum_and_obeys_newton():
    world = World((0, 0, 0))
    for name, mass, at in (("a", 1.0, (0, 0, 0)), ("b", 3.0, (0.1, 0.05, 0))):
        joint = world.add_body(name, inertial_of(BALL, mass), transform(at))
        world.add_solid(name, joint, BALL, Surface(0.0, 0.8))
    solver = Solver(world, 1e-3)
    solver.reset(world.start, np.eye(12)[0])
    hit = next(step for step in run(solver, 0.03) if len(step.contacts.gaps))
    normal = hit.contacts.normals[0]
    assert hit.v[:3] + 3 * hit.v[6:9] == pytest.approx([1, 0, 0], abs=1e-9)
    assert (hit.v[6:9] - hit.v[:3]) @ normal == pytest.approx(0.8 * normal[0])


def test_a_heavy_box_rests_on_a_light_one():
    world = World()
    world.add_solid("floor", 0, PLANE)
    for level, mass in enumerate((0.01, 1.0, 1000.0)):
        at = transform((0, 0, 0.025 + 0.05 * level), (0, 0, 0.5 * (level // 2)))
        world.add_solid(f"{level}", world.add_body(f"{level}", inertial_of(BRICK, mass), at), BRICK)
    last = run(Solver(world, 0.01, tolerance=1e-9), 0.3)[-1]
    assert last.q == pytest.approx(world.start, abs=1e-8)
    floor = last.contacts.solids[:, 0] == 0
    assert last.contacts.forces[floor, 2].sum() == pytest.approx(1001.01 * G)


def test_a_brick_slides_over_the_seam_of_two_tables():
    world = World()
    for x in (-0.5, 0.5):
        world.add_solid(
            f"{x}", 0, Shape("box", (1, 1, 0.1), transform((x, 0, -0.05))), Surface(0.1)
        )
    joint = world.add_body("it", inertial_of(BRICK, 1), transform((-0.15, 0, 0.025)))
    world.add_solid("it", joint, BRICK)
    solver = Solver(world, 2e-3)
    solver.reset(world.start, np.eye(6)[0])
    assert run(solver, 0.4)[-1].v[0] == pytest.approx(1 - 0.04 * G)


def parallelogram():
    world, none = World(), Inertial(1e-9, np.zeros(3), 1e-12 * np.eye(3))
    first = world.add_joint("first", 0, HERE, (0, 1, 0), rod())
    bar = world.add_joint("bar", first, transform((0.4, 0, 0)), (0, 1, 0), none)
    second = world.add_joint("second", 0, transform((0, 0, -0.2)), (0, 1, 0), rod())
    world.add_loop(bar, (0, 0, -0.2), second, (0.4, 0, 0))
    return world


def pendulum(**options):
    world = World()
    world.add_joint("arm", 0, HERE, (0, 1, 0), rod(), **options)
    return world


def spring(t, q, v):
    return Load(-3 * q - 0.2 * v + math.sin(5 * t))


@pytest.mark.parametrize(("world", "forces"), [(pendulum, spring), (parallelogram, None)])
def test_second_order_with_no_contact(world, forces):
    ends = [run(Solver(world(), step, forces), 0.2)[-1] for step in (0.01, 0.005, 0.0025)]
    for a, b, c in zip(*([end.q[0], end.v[0]] for end in ends), strict=True):
        assert math.log2((a - b) / (b - c)) == pytest.approx(2, abs=0.2)


def test_a_loop_is_closed_in_position_and_speed():
    last, single = (run(Solver(world(), 2e-3), 0.2)[-1] for world in (parallelogram, pendulum))
    assert last.q == pytest.approx(last.q[0] * np.array([1, -1, 1]), abs=1e-10)
    assert last.v == pytest.approx(last.v[0] * np.array([1, -1, 1]), abs=1e-8)
    assert last.q[0] == pytest.approx(single.q[0], abs=1e-4)


@both
@pytest.mark.parametrize("damping", [10.0, 1e4])
def test_a_stiff_servo_presses_on_a_limit_with_the_static_torque(scheme, damping):
    world = pendulum(limits=(-1, 0.1))
    servo = Servo(world.model, 1e5, damping, np.array([0.2]))
    last = run(Solver(world, 0.01, servo, scheme=scheme), 1)[-1]
    torque = 1e5 * (0.2 - last.q[0]) + 0.4 * G * math.cos(last.q[0])
    assert last.limit_forces == pytest.approx([-torque])
    assert abs(last.v[0]) < 1e-9
    assert scheme == "moreau" or last.q[0] == pytest.approx(0.1, abs=1e-11)


def test_a_light_link_that_presses_hard_stays_on_its_stop():
    """With no stop, it would swing round many times in a step."""
    world, light = World((0, 0, 0)), Inertial(1e-3, np.zeros(3), 1e-7 * np.eye(3))
    world.add_joint("link", 0, HERE, (0, 1, 0), light, limits=(-1, 0))

    def pull(t, q, v):
        return Load(min(t, 0.2) * 50 * np.cos(q))

    steps = run(Solver(world, 0.01, pull), 0.3)
    assert max(abs(s.q[0]) + abs(s.v[0]) for s in steps) < 1e-8
    assert [s.limit_forces[0] for s in steps] == pytest.approx([-50 * min(s.t, 0.2) for s in steps])


def test_a_step_that_swings_a_link_too_far_is_split_or_reported():
    def pushed(torque):
        return Solver(pendulum(), 0.1, lambda *_: Load(np.array([torque]))).step()

    assert pushed(100.0).converged
    assert pushed(100.0).parts > 1
    assert not pushed(1e6).converged


def test_a_stack_of_logs_rests():
    world, log = World(), Shape("cylinder", (0.04, 0.3), HERE)
    world.add_solid("floor", 0, PLANE)
    for i, place in enumerate(((0, 0, 0.04), (0.0801, 0, 0.04), (0.04005, 0, 0.1095))):
        at = transform(place, (math.pi / 2, 0, 0))
        world.add_solid(f"{i}", world.add_body(f"{i}", inertial_of(log, 1), at), log)
    assert np.abs(run(Solver(world, 5e-3), 0.3)[-1].v).max() < 1e-8


def lift(path):
    world = World()
    joint = world.add_joint("lift", 0, HERE, (0, 0, 1), inertial_of(BRICK, 2), kind="prismatic")
    world.add_solid("lift", joint, BRICK)
    world.add_drive(joint, path)
    return world


def test_a_driven_lift_carries_a_ball():
    world = lift(lambda t: (t**2, 2 * t))
    world.add_solid(
        "ball", world.add_body("b", inertial_of(BALL, 1), transform((0, 0, 0.075))), BALL
    )
    last = run(Solver(world, 0.01), 0.5)[-1]
    assert last.q[[0, 3]] == pytest.approx([0.25, 0.325])
    assert last.drive_forces[0] == pytest.approx(3 * (G + 2))


def test_a_jam_is_reported_as_not_converged():
    world = lift(lambda t: (-t, -1.0))
    world.add_solid("floor", 0, Shape("plane", (1, 1), transform((0, 0, -0.05))))
    assert [s.converged for s in Solver(world, 0.01).run(0.04)] == [True, True, False, False]


def test_a_mimic_joint_follows():
    tree = read_urdf(
        """<robot><link name="base"/><link name="a"/><link name="b"/>
        <joint name="one" type="prismatic"><parent link="base"/><child link="a"/>
        <axis xyz="0 0 1"/><limit lower="-1" upper="1"/></joint>
        <joint name="two" type="prismatic"><parent link="base"/><child link="b"/>
        <axis xyz="0 0 1"/><limit lower="-1" upper="1"/><mimic joint="one" multiplier="-2"/></joint>
        </robot>"""
    )
    world = World()
    world.add_robot(tree, HERE, floating=False)
    rise = G / 5 * 0.2**2 / 2
    assert run(Solver(world, 0.01), 0.2)[-1].q == pytest.approx([rise, -2 * rise])


def test_a_pile_obeys_the_cone_at_every_step():
    random, world = np.random.default_rng(0), World()
    world.add_solid("floor", 0, PLANE)
    for i, shape in enumerate((BRICK, Shape("capsule", (0.03, 0.1), HERE), BRICK, BALL)):
        at = transform((0, 0, 0.1 + 0.22 * i), random.uniform(-0.5, 0.5, 3))
        world.add_solid(f"{i}", world.add_body(f"{i}", inertial_of(shape, 1 + i), at), shape)
    steps, data = run(Solver(world, 4e-3, tolerance=1e-9), 0.8), world.model.createData()
    for step in steps:
        forces, normals = step.contacts.forces, step.contacts.normals
        pressing = (forces * normals).sum(axis=1)
        assert (np.linalg.norm(np.cross(forces, normals), axis=1) <= 0.5 * pressing + 1e-5).all()
    energies = [pin.computeMechanicalEnergy(world.model, data, s.q, s.v) for s in steps]
    assert max(energies) < energies[0] + 1e-6
    assert energies[-1] < energies[0] / 3


def test_forces_that_are_no_numbers_end_the_run():
    with pytest.raises(HrcError, match="without bound"):
        Solver(pendulum(limits=(-1, 1)), 0.01, lambda t, q, v: Load(q * math.nan)).step()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Solver(World(), 0.01), "Nothing"),
        (lambda: Solver(pendulum(), math.nan), "step"),
        (lambda: Solver(pendulum(), 0.01, scheme="euler"), "alpha or moreau"),
        (lambda: Solver(pendulum(), 0.01).reset([0, 0]), "1 finite"),
        (lambda: Solver(pendulum(), 0.01, lambda *_: Load(np.zeros(2))), "shape"),
        (lambda: pendulum().add_solid("floor", 1, PLANE), "cannot move"),
        (lambda: parallelogram().add_joint("late", 1, HERE, (0, 1, 0), rod()), "right after"),
        (lambda: Surface(restitution=1.1), "restitution"),
    ],
)
def test_bad_arguments(make, words):
    with pytest.raises(InputError, match=words):
        make()
