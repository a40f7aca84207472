"""Grippers with a set gap and force, their limit, and their wires to the simulated fingers."""

from contextlib import closing

import pytest

from cells import changed
from driver_rig import Rig, behind
from hrc_cell.cell.grippers import Gripper
from hrc_cell.drivers.grippers import grip
from hrc_cell.errors import RefusedError
from hrc_cell.safety.check import check_cell
from hrc_cell.sim.loose.wiring import Wiring
from loose import DIGITAL, FINGERS, HAND, KINDS, PARALLEL, VACUUM
from yumi_rig import YumiRig


def commands(settings, *goals):
    """All that the fingers are told on the way to each gap and force."""
    gripper, told = Gripper(**settings), []
    wiring = Wiring({"arm": gripper}, "")

    def ask(*order):
        before, answer = wiring.commands["arm"], wiring.order(*order)
        told.extend({wiring.commands["arm"]} - {before})
        return answer

    for goal in goals:
        grip(gripper, "arm", *goal, ask, lambda _: None)
    return [(round(gap, 6), force) for gap, force in told]


def test_a_parallel_gripper_never_opens_less_or_presses_more_than_asked():
    goals = (0.0, 0), (0.033, 79), (0.044, 80), (0.06, 140)
    assert commands(PARALLEL, *goals) == [(0, 120), (0.036, 40), (0.044, 80), (0.06, 120)]


@pytest.mark.parametrize("settings", [DIGITAL, DIGITAL | {"release_output": "DO1"}, VACUUM])
def test_the_others_close_and_open(settings):
    settings = settings | {"sensor": "", "stroke": 0.06, "force": 40}
    assert commands(settings, (0.0, 0), (0.06, 0)) == [(0, 40), (0.06, 40)]


def test_a_gripper_above_the_limit_only_opens_and_fails_the_check():
    strong = DIGITAL | {"force": 141}
    with pytest.raises(RefusedError, match="closes with 141 N"):
        commands(strong, (0.0, 20))
    assert commands(strong, (0.06, 0)) == []
    (problem,) = check_cell(changed("stations", arms__0__tools__0__gripper=strong)).problems
    assert (problem.kind, "141 N" in problem.message) == ("grip_force", True)


@pytest.mark.parametrize(
    ("gripper", "words"),
    [
        (DIGITAL | {"kind": "parallel"}, "needs 'gap_outputs'"),
        (DIGITAL | {"gap_outputs": ["DO1"]}, "are for 'kind: parallel'"),
        (PARALLEL | {"force_outputs": ["DO1"]}, "signal of its own"),
        (VACUUM | {"fingers": FINGERS}, "has a 'cup_diameter'"),
        (HAND | {"force": 21}, "at most 20 N"),
    ],
)
def test_what_does_not_fit_its_kind_is_refused(gripper, words):
    with pytest.raises(ValueError, match=words):
        Gripper(**gripper)


def rig_with(driver, robot, gripper, **changes):
    tools = [{"tcp": {"xyz": [0, 0, 0.1]}, "gripper": gripper}]
    cell = behind(driver, robot, arms__0__tools=tools, sim__part_kinds=KINDS, **changes)
    return closing((YumiRig if robot == "yumi" else Rig)(cell))


def find_a_part(rig, arm):
    state = f"it.physics.wiring.feedback['{arm}']._replace(time=1e9, gap=0.03, holds=True)"
    rig.stand_in(f"it.physics.wiring.feedback.update({arm}={state})")
    rig.run(0.05)


@pytest.mark.parametrize(
    ("driver", "robot"), [("rtde", "ur10e"), ("rsi", "kr6"), ("fri", "iiwa14"), ("egm", "yumi")]
)
def test_a_stand_in_wires_its_signals_to_the_fingers(driver, robot):
    output, sensor = ("Flange.Close", "Flange.Part") if driver == "fri" else ("DO1", "DI1")
    wires = {"arms__0__fri": {"inputs": [sensor], "outputs": [output]}} if driver == "fri" else {}
    with rig_with(driver, robot, DIGITAL | {"output": output, "sensor": sensor}, **wires) as rig:
        rig.ready()
        arm = rig.cell.limbs[0].name
        assert rig.ask("set", output, [1.0]).error == ""
        assert rig.stand_in(f"tuple(it.physics.wiring.commands['{arm}'])") == (0, 40)
        assert list(rig.ask("get", sensor).values) == [0]
        find_a_part(rig, arm)
        assert list(rig.ask("get", sensor).values) == [1]


def test_a_stand_in_wires_its_hand_to_the_fingers():
    with rig_with("egm", "yumi", HAND) as rig:
        rig.ready()
        assert rig.ask("hand", "left", [0.0, 15.0]).error == ""
        assert rig.stand_in("tuple(it.physics.wiring.commands['left'])") == (0, 15)
        find_a_part(rig, "left")
        assert list(rig.ask("hand_state", "left").values) == pytest.approx([0.03, 0, 1])
