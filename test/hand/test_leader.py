"""The hand as the partner of a leader: in lock step, and once live."""

import json

import numpy as np
import pinocchio as pin
import pytest
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from hrc_cell.cell.hand import VirtualHand
from hrc_cell.cell.load import build_cell, load_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.cell.teleop import Teleop
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.mechanisms.hand import reconstruct
from hrc_cell.mechanisms.hand.constraints import DESCRIPTORS
from hrc_cell.mechanisms.hand.partner import HandPartner, HandState, shapes
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LOSSY
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.sim.haptics_rig import DeviceRig
from hrc_cell.sim.operator import Gesture, down
from hrc_cell.sim.teleop_cells import teleop_cell
from hrc_cell.sim.teleop_rig import TeleopRig
from live import PATIENCE, launched, patient

CELL = load_cell("hand")
HAND = CELL.settings.teleop.world.hand
CURLED = reconstruct(np.add(HAND.posture, [0, 0, 0.06, 0, 0.06, 0.06, 0.06, 0]), 2).tolist()
STRONG = HAND.model_copy(update={"finger_force": 5.0})
STILL = np.zeros(6)


def rig_with(hand=HAND):
    rig = DeviceRig(Teleop(leader={"device": "haptic"}, world={"hand": hand}))
    assert rig.engage() == ""
    return rig


def go(rig, start, end, seconds=1.0):
    for depth in np.linspace(start, end, round(seconds / rig.dt)):
        rig.step((0, 0, -depth))
    return HandState.of(rig.leader.report.figures.places)


def test_the_wrench_is_the_slope_of_the_springs_energy_wherever_the_leader_began():
    start, turn = np.array([3.0, -2, 1]), pin.exp3(np.array([2.0, 0.3, -1]))
    partner = HandPartner(HAND, 0.001)
    assert not partner.step(start, turn, STILL).any()

    def at(way):
        wrench = partner.step(start + way[:3], pin.exp3(way[3:]) @ turn, STILL)
        return wrench, partner.energy

    pressed = np.array([0.001, 0.001, -0.024, 0, 0, 0])
    slopes = [(at(pressed - d)[1] - at(pressed + d)[1]) / 2e-7 for d in 1e-7 * np.eye(6)]
    assert at(pressed)[0] == pytest.approx(slopes, abs=1e-5)
    assert np.linalg.norm(HandState.of(partner.places()).forces, axis=1).min() > 0.5


def test_a_restored_partner_goes_on_alike():
    first, second = HandPartner(STRONG, 0.002), HandPartner(STRONG, 0.002)
    ways = np.outer(np.linspace(0, 0.04, 60), (0, 0, -1))
    first.take(reconstruct(HAND.posture, 2))
    for way in ways[:50]:
        first.step(way, np.eye(3), STILL)
    first.take(CURLED)
    second.restore(json.loads(json.dumps(first.state())))
    for way in ways[50:]:
        assert (first.step(way, np.eye(3), STILL) == second.step(way, np.eye(3), STILL)).all()
    drawn = [shapes(HAND, places) for places in ([], np.reshape(first.places(), (-1, 3)))]
    assert [one.size for one in drawn[0]] == [one.size for one in drawn[1]]


def test_a_device_feels_the_fingertips_and_a_glove_until_that_falls_silent():
    rig = rig_with(STRONG)
    rig.leader.glove = reconstruct(HAND.posture, 2).tolist()
    go(rig, 0, 0.045)
    forces = go(rig, 0.045, 0.045).forces
    assert rig.force == pytest.approx(forces.sum(axis=0), abs=0.05)
    assert rig.force[2] > 5
    before, rig.leader.glove = rig.position[2], CURLED
    assert go(rig, 0.045, 0.045).q == pytest.approx(CURLED)
    assert rig.position[2] > before + 0.001
    rig.leader.glove = ()
    go(rig, 0.045, 0.045, 0.6)
    assert (rig.leader.session, "glove" in rig.leader.reason, rig.force.any()) == (0, True, False)


def closing(hand, *, caught_up):
    """The greatest forces, just above the solids and with a glove that is a fist."""
    partner, fist = HandPartner(hand, 0.005), reconstruct([0.4, -0.3, 1.5, 0, 1.5, 1.5, 1.5, 0], 2)
    most, supplied = np.zeros(5), 0.0
    partner.step(np.array([0, 0, 0.016]), np.eye(3), STILL)
    for q in [reconstruct(hand.posture, 2)] * caught_up + [fist] * 150:
        partner.take(q)
        partner.step(np.zeros(3), np.eye(3), STILL)
        state, supplied = HandState.of(partner.places()), supplied + partner.supplied
        most = np.maximum(most, np.linalg.norm(state.forces, axis=1))
    assert (state.q - reconstruct(hand.posture, 2))[6::5].min() > 0
    assert supplied >= partner.energy - 1e-12
    return most


def test_a_glove_presses_only_if_it_is_allowed_to_and_has_been_caught_up_with():
    assert not closing(HAND, caught_up=True).any()
    assert not closing(STRONG, caught_up=False).any()
    assert 4 < closing(STRONG, caught_up=True).max() <= 5


def test_solids_that_are_too_stiff_for_the_rate_give_out_no_energy():
    solids = [one.model_copy(update={"stiffness": 2e4}) for one in HAND.solids]
    rig, given, most = rig_with(HAND.model_copy(update={"solids": solids})), 0.0, 0.0
    for depth in 0.015 * (1 - np.cos(np.linspace(0, 6 * np.pi, 800))):
        before, force = rig.position, rig.force
        rig.step((0, 0, -depth))
        given, most = given + force @ (rig.position - before), max(most, force[2])
        assert given < 0.01
    assert most > 3


def test_an_arm_feels_them_in_its_servo():
    rig = TeleopRig(CELL)
    assert rig.engage() == ""
    rig.perform([Gesture("down", 1.5, down(0.045)), Gesture("pressing", 1.0, down(0.045))])
    forces = HandState.of(rig.leader.report.figures.places).forces
    assert forces[:, 2].sum() > 4
    assert -rig.trace.hand[-1, 2] == pytest.approx(forces[:, 2].sum(), rel=0.25)


def test_what_is_launched_and_what_is_refused(tmp_path):
    assert [node.name for node in plan("hand", {})][:2] == ["teleop_operator", "teleop"]
    with pytest.raises(InputError, match="has no hand"):
        plan("hand", {"cell": "teleop_world"})
    with pytest.raises(InputError, match=r"would begin .* mm deep in 'solids\[0\]'"):
        plan("hand", {"teleop.world.hand.pose.xyz": "[-1.03, 0, 0.5]"})
    with pytest.raises(ValueError, match="solids"):
        VirtualHand(solids=[])


def test_live_a_glove_moves_the_fingers_and_a_bad_message_ends_the_session(tmp_path):
    world = {"walls": [], "hand": STRONG.model_dump()}
    data = teleop_cell("haptic", "wall", world=world, input_timeout=0.5).settings.model_dump()
    cell = build_cell(CellFile(**patient(data)), "test")
    with launched(tmp_path, cell) as live:
        client, script, posture = live.client, Script(live.client, cell), list(HAND.posture)
        client.watch(WrenchStamped, topic := "teleop/hand/index/wrench")
        glove = client.node.create_publisher(JointState, "teleop/hand/glove", LOSSY)
        script.each_tick = lambda: glove.publish(JointState(name=DESCRIPTORS[2], position=posture))

        def pushed():
            return (
                topic in client.latest and convert.xyz(client.latest[topic].wrench.force)[1] < -0.5
            )

        script.get_ready()
        script.engage()
        assert script.perform([Gesture("near", 1.0, down(0.017))]), script.leader.reason
        posture[2] += 0.15
        assert script.wait(PATIENCE, pushed), script.leader.reason
        posture[2] = float("nan")
        assert script.wait(PATIENCE, lambda: script.leader.state == "idle" and not pushed())
        assert "glove" in script.leader.reason
