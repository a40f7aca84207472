"""The hand's model, its constraints, its gestures and its thimble."""

from pathlib import Path

import numpy as np
import pytest

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.mechanisms.hand import FINGERS, JOINTS, Hand, constrained, flexed, reconstruct
from hrc_cell.mechanisms.hand.anatomy import AT, SPANS
from hrc_cell.mechanisms.hand.constraints import DESCRIPTORS
from hrc_cell.mechanisms.hand.gestures import Gestures, held_out_accuracy, train
from hrc_cell.mechanisms.hand.postures import named_posture
from hrc_cell.mechanisms.hand.signing import simulated_examples
from hrc_cell.mechanisms.hand.thimble import Thimble, thimble_forces
from hrc_cell.robot.frames import transform
from hrc_cell.robot.urdf_reader import read_urdf

with pytest.MonkeyPatch.context() as patch:  # Left on the path, it would hide folders of tests.
    patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import _haptics_hand as bench

HAND = Hand()
ODD = Hand(0.14, breadth=0.09, index=(0.05, 0.02, 0.03, 0.02))


def named(q):
    return dict(zip(JOINTS, q, strict=True))


@pytest.mark.parametrize(
    ("finger", "lengths", "twists"),
    [
        (0, (0, 0.046, 0.032, 0.02), (np.pi / 2, 0, 0, 0)),
        (1, (0.067, 0, 0.04, 0.023, 0.014), (-np.pi / 2, np.pi / 2, 0, 0, 0)),
    ],
)
def test_a_finger_is_the_product_of_the_reports_table(finger, lengths, twists):
    q, pose = np.random.default_rng(0).uniform(Hand.lower, Hand.upper), HAND.roots[finger]
    for theta, a, alpha in zip(q[SPANS[finger]], lengths, twists, strict=True):
        pose = pose @ transform(rpy=(0, 0, theta)) @ transform((a, 0, 0), (alpha, 0, 0))
    assert HAND.tips(q)[finger] == pytest.approx(pose)


def test_it_has_its_length_and_scales_as_a_whole():
    big, q = Hand(0.37), flexed("middle", 0.7)
    assert big.tips(np.zeros(24))[2, 0, 3] + big.radii[2] == pytest.approx(0.37)
    assert big.tips(q)[:, :3, 3] == pytest.approx(2 * HAND.tips(q)[:, :3, 3])
    assert HAND.tips(q)[2, 2, 3] < -0.05
    trees = [read_urdf(hand.urdf()) for hand in (HAND, big)]
    assert {name for name, joint in trees[0].joints.items() if joint.moves} == set(JOINTS)
    small, large = (sum(k.inertial.mass for k in t.links.values() if k.inertial) for t in trees)
    assert 0.25 < small < 0.5
    assert large == pytest.approx(8 * small)


@pytest.mark.parametrize("hand", [HAND, ODD], ids=["usual", "odd"])
def test_every_pose_is_solved_and_the_jacobians_are_the_slopes(hand):
    random, judge = np.random.default_rng(5), bench.Judge(hand)
    postures = [bench.posture(kind, random) for _ in range(120) for kind in bench.KINDS]
    result = bench.solved(judge, postures, lambda n, at: hand.solve(FINGERS[n], at.homogeneous))
    assert result["failures"] == 0, result
    assert bench.jacobian_error(hand, judge, postures[:3]) < 1e-8


def test_of_several_solutions_it_takes_the_near_one():
    for joints in ([0.2, 0, 0.3, 0.5, 0.4], [0.1, 0.2, -0.4, -0.1, 0.2], [0.1, 0.2, -0.4, 0.1, 0]):
        q = np.concatenate([np.zeros(19), joints])
        assert HAND.solve("little", HAND.tips(q)[4], near=joints) == pytest.approx(joints)


def test_a_measured_pose_is_solved_if_its_noise_is_within_the_tolerance():
    random = np.random.default_rng(9)
    for kind in ("hyperextended", "at_limits") * 25:
        for number, pose in enumerate(HAND.tips(bench.posture(kind, random))):
            shift, turn = (way / np.linalg.norm(way) for way in random.normal(size=(2, 3)))
            measured, q = pose @ transform(3e-4 * shift, 3e-3 * turn), np.zeros(24)
            q[SPANS[number]] = HAND.solve(FINGERS[number], measured, tolerance=1e-3)
            off = HAND.tips(q)[number] - measured
            assert np.linalg.norm(off[:3, 3]) <= 1e-3
            assert np.linalg.norm(off[:3, 0]) <= 1e-2


def test_a_pose_beyond_a_finger_is_refused():
    straight = HAND.tips(np.zeros(24))
    beyond = HAND.tips(np.eye(24)[AT["index_mcp"]] * 2.5)[1]
    for finger, pose in (
        ("index", straight[1] @ transform((3e-6, 0, 0))),
        ("index", straight[1] @ transform(rpy=(0.01, 0, 0))),
        ("index", beyond),
        ("thumb", straight[0] @ transform((0, 0, 1e-4))),
        ("ring", np.eye(4)),
    ):
        with pytest.raises(RefusedError, match="cannot take"):
            HAND.solve(finger, pose)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Hand(185), "at most 0.5"),
        (lambda: Hand(pinky=1), "unknown key"),
        (lambda: HAND.tips(np.zeros(23)), "length 24"),
        (lambda: HAND.solve("toe", np.eye(4)), "no finger"),
        (lambda: HAND.solve("index", np.eye(3)), "4 x 4"),
        (lambda: HAND.solve("index", np.full((4, 4), np.nan)), "finite"),
        (lambda: HAND.solve("index", np.diag([1, 1, -1, 1])), "rigid"),
        (lambda: reconstruct(np.zeros(7), 1), "8 values"),
        (lambda: reconstruct(np.zeros(8), 3), "descriptor"),
        (lambda: flexed("ring", 60), "flexes to"),
        (lambda: named_posture(JOINTS[1:], np.zeros(23)), "thumb_tmc_abd is missing"),
        (lambda: named_posture(JOINTS, np.zeros(8)), "a position for each"),
        (lambda: named_posture(DESCRIPTORS[2], np.full(8, np.nan)), "thumb_ip is nan"),
        (lambda: named_posture(DESCRIPTORS[1], np.full(8, 30)), "degrees"),
    ],
)
def test_what_makes_no_sense_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_both_descriptors_give_back_a_posture_that_keeps_the_constraints():
    q = reconstruct([0.25, -0.2, 0.3, 0.1, 0.35, 0.4, 0.2, 0.15], 1)
    joints = named(q)
    assert [joints[f"thumb_{j}"] for j in ("tmc", "mcp", "ip")] == pytest.approx([0.4, 0.5, 0.25])
    assert [joints[f"ring_{j}"] for j in ("mcp", "pip", "dip")] == pytest.approx([0.8, 0.6, 0.4])
    assert (joints["middle_mcp_abd"], joints["ring_mcp_abd"]) == (0, 0.15)
    assert constrained(q) == pytest.approx(q)
    for number, names in DESCRIPTORS.items():
        assert reconstruct([joints[name] for name in names], number) == pytest.approx(q)
        assert named_posture(names[::-1], [joints[n] for n in names[::-1]]) == pytest.approx(q)


def test_hyperextension_and_far_values_stay_within_the_ranges():
    back = reconstruct([0, 0, -0.5, 0, 0, 0, 0, 0], 2)
    for q in back, constrained(back):
        assert q[SPANS[1]][2:] == pytest.approx([-0.5, *np.radians([-10, -20 / 3])])
    random = np.random.default_rng(0)
    kept = constrained(random.uniform(-3, 3, (50, 24)))
    for q in (kept, *(reconstruct(random.uniform(-3, 3, (50, 8)), n) for n in (1, 2))):
        assert ((q >= Hand.lower) & (q <= Hand.upper)).all()
    assert constrained(kept) == pytest.approx(kept)
    assert (kept[:, AT["ring_mcp"]] - kept[:, AT["middle_mcp"]]).max() <= np.radians(60) + 1e-12


@pytest.mark.parametrize(
    ("finger", "flexions"),
    [
        ("index", (84, 84 / 5, 0, 0)),
        ("middle", (0, 84, 84, 34)),
        ("ring", (0, 34, 84, 34)),
        ("little", (0, 73.5, 49, 84)),
        ("thumb", (0, 0, 0, 0)),
    ],
)
def test_a_finger_drags_its_neighbours(finger, flexions):
    joints = named(np.degrees(flexed(finger, np.radians(40 if finger == "thumb" else 84))))
    assert [joints[f"{one}_mcp"] for one in FINGERS[1:]] == pytest.approx(flexions)


def test_gestures_are_recognised_from_a_stored_model_and_others_are_not(tmp_path):
    q, labels = simulated_examples(40, 0)
    odd = {"flat": "1e3", "fist": "no", "cup": "é: [x"}
    train(q, [odd.get(label, label) for label in labels]).save(tmp_path / "model.yaml")
    model, (unseen, truth) = Gestures.load(tmp_path / "model.yaml"), simulated_examples(40, 1)
    assert len(model.components) < 12
    assert np.equal(model.recognise(unseen)[0], [odd.get(t, t) for t in truth]).mean() > 0.98
    strays = [
        flexed("middle", 1.5),
        *np.random.default_rng(0).uniform(Hand.lower, Hand.upper, (9, 24)),
    ]
    assert set(model.recognise(np.array(strays))[0]) == {""}
    assert held_out_accuracy(q, labels) > 0.95
    assert held_out_accuracy(q, list(np.random.default_rng(0).permutation(labels))) < 0.3
    with pytest.raises(RefusedError, match="has 2 examples"):
        train(q[:42], labels[:42])


def test_a_thimbles_side_sensors_cancel_their_preload():
    thimble = Thimble(gains=(10, 5, 5), zeros=(0.1, 0.2, 0.2), friction=0.5, max_force=50)
    forces = thimble_forces([[0.5, 0.8, 0.6], [0.1, 1, 1], [0.2, 0.2, 0.4], [5, 0, 0]], thimble)
    assert forces.normal[:3] == pytest.approx([4, 0, 1])
    assert forces.lateral[:3] == pytest.approx([1, 0, -1])
    assert forces.margin[:3] == pytest.approx([0.5, 0, -1])
    assert forces.torque[0] == pytest.approx(np.cross((0, -0.008, 0), (0, 0, 1))[0])
    assert forces.saturated.tolist() == [False, False, False, True]
