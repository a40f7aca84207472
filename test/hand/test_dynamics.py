"""Dynamics and contact, against MuJoCo and against formulas."""

import math

import mujoco
import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial.transform import Rotation

from hrc_cell.cell.hand import Solid
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand import FINGERS, JOINTS, Hand, runs
from hrc_cell.mechanisms.hand.distances import DEPTH, NORMAL
from hrc_cell.mechanisms.hand.dynamics import Mechanism
from hrc_cell.mechanisms.hand.hand_file import HandFile, load_hand_file
from hrc_cell.mechanisms.hand.touching import Surroundings
from hrc_cell.settings import validate_settings
from hrc_cell.sim.arm_model import urdf_spec

HAND = Hand()
STILL = runs.Series(np.zeros(1), np.zeros((1, 24)))
SIZES = {"plane": [], "sphere": [0.03], "cylinder": [0.02, 0.06], "box": [0.03, 0.05, 0.04]}


def made(**keys):
    return Mechanism(validate_settings({"version": 1, **keys}, HandFile, "test"))


def far(**body):
    return {"name": "b", "pose": {"xyz": [0, 1, 0]}, **body}


def test_forward_dynamics_is_mujocos_and_inverse_undoes_it():
    random, mechanism, model = np.random.default_rng(0), made(damping=0), urdf_spec(HAND.urdf())
    model = model.compile()
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    data, at = mujoco.MjData(model), [model.joint(name).id for name in JOINTS]
    q, v, efforts = random.uniform(Hand.lower, Hand.upper), *random.normal(size=(2, 24))
    data.qpos[at], data.qvel[at], data.qfrc_applied[at] = q, v, 0.01 * efforts
    mujoco.mj_forward(model, data)
    a = mechanism.forward(q, v, 0.01 * efforts)
    assert a == pytest.approx(data.qacc[at], rel=1e-6)
    assert mechanism.inverse(q, v, a) == pytest.approx(0.01 * efforts)


@pytest.mark.parametrize("shape", SIZES)
def test_a_fingertips_distance_is_that_of_its_nearest_point(shape):
    """Against the support function: no plane that parts the two may be further from the finger."""
    random, size = np.random.default_rng(1), SIZES[shape]
    pose = {"xyz": [0.1, 0.2, 0.3], "rpy": [0.4, -0.7, 2.0]}
    around = Surroundings(HAND, [solid := Solid(shape=shape, size=size, pose=pose)])
    turn, centre = solid.pose.matrix[:3, :3], solid.pose.matrix[:3, 3]
    support = {
        "plane": lambda n: 0 if n[2] > 1 - 1e-12 else math.inf,
        "sphere": lambda n: size[0],
        "cylinder": lambda n: size[0] * math.hypot(*n[:2]) + size[1] / 2 * abs(n[2]),
        "box": lambda n: np.abs(n) @ size / 2,
    }[shape]
    apart = 0
    for _ in range(40):
        ends = random.uniform(-0.06, 0.06, (5, 1, 3)) + random.uniform(-0.015, 0.015, (5, 2, 3))
        found = around.touch(ends @ turn.T + centre, around.planes())[:, 0]
        for bone, radius, pair in zip(ends, HAND.radii, found, strict=True):
            if (gap := radius - pair[DEPTH]) > 1e-4:
                normal, point = pair[NORMAL] @ turn, (pair[4:] - centre) @ turn
                assert (bone @ normal).min() - support(normal) == pytest.approx(gap, abs=1e-9)
                assert point @ normal == pytest.approx(support(normal), abs=1e-9)
                apart += 1
    assert apart > 50


def test_a_finger_that_is_pushed_deep_into_a_thin_box_is_not_pulled_through():
    around = Surroundings(HAND, [Solid(shape="box", size=[0.1, 0.1, 0.01])])
    planes, bone = around.planes(), np.tile([[0, 0, 0.01], [0.01, 0, 0.0]], (5, 1, 1))
    for height in np.linspace(0.02, -0.012, 50):
        pair = around.touch(np.add(bone, (0, 0, height)), planes)[1, 0]
        assert pair[:4] == pytest.approx([0.013 - height, 0, 0, 1])


def test_a_contact_is_a_spring_whose_force_the_joints_must_bear():
    floor = {"shape": "plane", "stiffness": 500, "pose": {"xyz": [0, 0, -0.006]}}
    mechanism = made(gravity=[0, 0, 0], bodies=[{"name": "floor", "solid": floor}])
    q = np.eye(24)[0] * 0.9
    run = runs.needed(mechanism, runs.Series(np.zeros(1), q[None]))
    assert run.forces[0, 1:, 2] == pytest.approx(500 * (HAND.radii[1:] - 0.006))
    touches = mechanism.touches
    borne = sum(t.force @ HAND.jacobian(q, FINGERS[t.finger], t.point)[:3] for t in touches)
    assert run.torques[0] == pytest.approx(-borne)


def test_the_torques_for_a_motion_bring_that_motion_about():
    times = np.linspace(0, 0.3, 61)
    q = np.outer((1 - np.cos(np.pi * times / 0.3)) / 2, 0.4 * Hand.upper) + 0.1 * Hand.upper
    needed = runs.needed(Mechanism(load_hand_file(""), q[0]), runs.Series(times, q))
    torques = runs.Series(times, needed.torques)
    run = runs.simulate(Mechanism(load_hand_file(""), q[0]), 0.3, torques=torques, dt=0.0005)
    assert np.abs(run.q - q[::2]).max() < 0.01


@pytest.mark.parametrize(
    ("joint", "shifts", "turns"),
    [
        ("fixed", "", ""),
        ("translational", "z", ""),
        ("rotational", "", "z"),
        ("cylindrical", "z", "z"),
        ("universal", "", "xy"),
        ("spherical", "", "xyz"),
        ("free", "xyz", "xyz"),
    ],
)
def test_each_joint_leaves_its_own_freedoms(joint, shifts, turns):
    mechanism = made(bodies=[far(joint=joint)])
    jacobian = mechanism.locate("b")[1]
    assert "".join(np.array([*"xyzxyz"])[jacobian.any(axis=1)]) == shifts + turns
    assert np.linalg.matrix_rank(jacobian) == len(shifts + turns) == mechanism.model.nv - 24


def test_a_mass_on_a_spring_and_damper_rings_as_it_should():
    spring = {"between": ["world", "b"], "points": [[0, 1, 1], [0, 0, 0]], "stiffness": 40}
    mechanism = made(bodies=[far(joint="translational")], springs=[spring | {"damping": 0.8}])
    run = runs.simulate(mechanism, 0.4, STILL, dt=0.0005)
    t, rate = run.times, math.sqrt(400 - 16)
    left = np.exp(-4 * t) * (np.cos(rate * t) + 4 / rate * np.sin(rate * t))
    assert run.poses[:, 0, 2, 3] == pytest.approx(0.981 / 40 * (left - 1), abs=4e-4)


@pytest.mark.parametrize("length", [0.01, 0.2], ids=["stubby", "slender"])
def test_a_cantilever_sags_by_bending_and_by_shear(length):
    ends = {"between": ["world", "b"], "points": [[-length, 1, 0], [0, 0, 0]]}
    beam = ends | {"section": [0.005, 0.01], "damping": 0.01}
    run = runs.simulate(
        made(bodies=[far(joint="free", mass=1)], beams=[beam]), 0.2, STILL, dt=0.005
    )
    bending = length**3 / (3 * 2.1e11 * 0.005 * 0.01**3 / 12)
    shear = length / (0.85 * 2.1e11 / 2.6 * 0.005 * 0.01)
    assert run.poses[-1, 0, 2, 3] == pytest.approx(-9.81 * (bending + shear), rel=0.002)


def test_a_beams_forces_are_the_slopes_of_its_energy_and_sum_to_nothing():
    bodies = [far(joint="free"), far(name="c", joint="free", pose={"xyz": [0.1, 1.05, 0.02]})]
    beam = {"between": ["b", "c"], "points": [[0.01, 0, 0], [0, 0.01, 0]], "section": [0.002]}
    mechanism, random = made(bodies=bodies, beams=[beam]), np.random.default_rng(3)
    still, model = np.zeros(36), mechanism.model

    def energy(q):
        (load,) = mechanism.loads(q, still)
        return load.force @ np.linalg.solve(load.stiffness, load.force) / 2

    q = pin.integrate(model, mechanism.start, 0.01 * random.normal(size=36))
    way, (load,) = 1e-7 * random.normal(size=36), mechanism.loads(q, still)
    slope = (energy(pin.integrate(model, q, way)) - energy(pin.integrate(model, q, -way))) / 2
    assert load.force @ load.jacobian @ way == pytest.approx(-slope, rel=1e-5)
    both, turn = mechanism.start.copy(), Rotation.from_rotvec([0.3, 1, -2])
    for body in mechanism.file.bodies:
        at = mechanism.places[body.name].position
        both[at : at + 7] = [*turn.apply(body.pose.xyz) - body.pose.xyz, *turn.as_quat()]
    assert energy(both) < 1e-15


def test_actuators_enforce_a_motion_or_give_an_effort():
    lift = far(joint="translational", mass=2, motion=[[0, 0.1], [0.2, 0.2]])
    wheel = far(name="c", joint="rotational", effort=0.002, damping=0.001)
    run = runs.simulate(made(bodies=[lift, wheel]), 0.1, STILL, dt=0.002)
    assert run.poses[:, 0, 2, 3] == pytest.approx(0.1 + 0.5 * run.times)
    assert run.efforts[-1] == pytest.approx([2 * 9.81, 0.002])
    assert np.arcsin(run.poses[-1, 1, 1, 0]) == pytest.approx(0.2, rel=0.02)


@pytest.mark.parametrize(
    ("shape", "rpy", "share"),
    [("box", 0, 0), ("cylinder", 0, 0), ("sphere", 0, 5 / 7), ("cylinder", math.pi / 2, 2 / 3)],
)
def test_on_a_slope_a_free_body_stands_or_rolls(shape, rpy, share):
    height = 0.03 if shape != "box" and not rpy else 0.02
    body = far(joint="free", solid={"shape": shape, "size": SIZES[shape]})
    body["pose"] = {"xyz": [0, 1, height - 0.5], "rpy": [rpy, 0, 0]}
    floor = {"shape": "plane", "stiffness": 2e4, "pose": {"xyz": [0, 0, -0.5]}}
    mechanism = made(gravity=[1, 0, -9.81], bodies=[body, {"name": "floor", "solid": floor}])
    x, _, z = runs.simulate(mechanism, 0.3, STILL, dt=0.002).poses[-1, 0, :3, 3]
    assert (x, z) == pytest.approx((share * 0.3**2 / 2, height - 0.5), abs=5e-4)


def test_a_limp_hand_hangs_at_its_limits():
    run = runs.simulate(made(gravity=[0, 0, 50], damping=0.002), 0.5, dt=0.005)
    assert (run.q > Hand.lower - 0.01).all()
    assert run.q[-1, JOINTS.index("middle_mcp")] == pytest.approx(-math.pi / 6, abs=0.001)


@pytest.mark.parametrize(("friction", "lifted"), [(0.8, True), (0.02, False)])
def test_the_ball_is_lifted_by_friction_and_the_analysis_agrees(friction, lifted):
    data = load_hand_file("lift").model_dump()
    data["bodies"][1]["friction"] = friction
    motion = runs.motion_of(file := HandFile(**data))
    mechanism = Mechanism(file, motion.values[0])
    run = runs.simulate(mechanism, 2.5, motion, dt=0.005)
    grasp, transmission = runs.grasps(mechanism).get("ball", (None, None))
    assert bool(run.poses[-1, 1, 2, 3] - run.poses[0, 1, 2, 3] > 0.04) == lifted
    assert bool(grasp and grasp.force_closure) == lifted
    if lifted:
        assert transmission.dexterity.least_singular_value > 0
        for touch in mechanism.touches:
            pushing = touch.force @ touch.normal
            assert np.linalg.norm(touch.force - pushing * touch.normal) <= friction * pushing + 1e-9


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"bodies": [far(), far()]}, "'b' is taken"),
        ({"bodies": [far(parent="index_top")]}, "nearest is 'index_tip'"),
        ({"parent": "b", "bodies": [far(parent="palm")]}, "go round"),
        ({"bodies": [far(joint="free", effort=1)]}, "has an actuator"),
        ({"bodies": [far(solid={"shape": "box", "size": [1]})]}, r"\[x, y, z\]"),
        ({"bodies": [far(joint="rotational", motion=[[1, 0], [1, 1]])]}, "must rise"),
        ({"beams": [{"between": ["world", "palm"], "section": [0.01]}]}, "no length"),
        ({"springs": [{"between": ["palm", "palm"], "stiffness": 1}]}, "two different"),
        ({"version": 2}, "newer release"),
    ],
)
def test_a_wrong_file_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        made(**keys)
