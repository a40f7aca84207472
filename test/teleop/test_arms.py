"""Arms and devices in lock step, judged by the simulator's truth."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.recording.replay.cells import Cells
from hrc_cell.recording.replay.servo import ServoReplay
from hrc_cell.recording.replay.track import Track
from hrc_cell.robot.frames import transform
from hrc_cell.servo.link import LOG_VERSION
from hrc_cell.servo.loop import Scribe
from hrc_cell.servo.setup import servo_setup
from hrc_cell.sim.operator import Gesture, HeldStylus, down, joy_for
from hrc_cell.sim.teleop_cells import GAP, teleop_cell
from hrc_cell.sim.teleop_rig import TeleopRig
from hrc_cell.teleop.stable import doubts
from hrc_cell.teleop.words import Flaws


def logged(robot):
    setup, core, batches = servo_setup(robot.cell, "/"), robot.servo, []
    scribe, step = Scribe(setup, core), core.step

    def logging(now, reading, requests):
        events = step(now, reading, requests)
        said = scribe.events(reading, [*requests, *events])
        said += [scribe.state()] if core.cycle % 100 == 0 else []
        row, texts = scribe.row(now, now, reading), list(map(json.dumps, said))
        batches.append(
            SimpleNamespace(version=LOG_VERSION, columns=setup.columns, values=row, events=texts)
        )
        return events

    core.step = logging
    return batches


def replays(robot, batches):
    track = Track(ServoReplay(Cells(robot.cell, None, {})), "arm/steps", goes_on=False)
    for batch in batches:
        if batch.values[0] % 100 != 99:  # A lost step before each state forces a restore.
            track.take(batch, 0.0)
    assert track.result.first_difference is None
    return track.result.compared > 0.6 * len(batches)


def stands(rig, role, seconds=0.3):
    gate = rig.arms[role].robot.servo.gate
    before = gate.position
    rig.run(seconds)
    return gate.position == before and not gate.torque


class Pad(TeleopRig):
    def __init__(self, follower="iiwa14", cell=None, **settings):
        super().__init__(cell or teleop_cell("gamepad", follower, **settings))
        self.pad, self.sticks, self.plugged = self.settings.gamepad, np.zeros(6), True
        self.buttons = [self.pad.deadman_button]
        self.work = lambda now: (
            self.plugged
            and self.inputs.take_joy(now, *joy_for(self.pad, self.sticks, self.buttons))
        )


def test_an_iiwa_leads_a_ur10e_into_a_wall_and_the_link_is_cut():
    rig = TeleopRig(teleop_cell(), Flaws(0.4, 0.04, 0.05))
    assert rig.engage() == ""
    rig.run(0.3)
    assert np.ptp(rig.trace.follower, axis=0).max() < 2e-4
    assert np.ptp(rig.trace.leader, axis=0).max() < 5e-4
    rig.perform([Gesture("", 2.5, down(0.06)), Gesture("", 2.5, down(0.06))])
    force, hand = rig.trace.force[-100:], -rig.trace.hand[-100:, 2]
    assert force.min() > 8
    assert force.std() < 0.05 * force.mean()
    assert hand.mean() == pytest.approx(force.mean(), rel=0.15)
    assert sum(end.report.figures.energies[0] for end in rig.bridge.ends.values()) > 0
    rig.bridge.cut = True
    rig.run(0.2)
    assert 0.2 * hand.mean() < rig.leader.report.figures.wrench[2] < hand.mean()
    rig.run(0.8)
    assert "silent" in rig.leader.reason
    assert rig.trace.force[-1] < 2
    rig.bridge.cut = False
    assert stands(rig, "follower", 0.6)
    assert stands(rig, "leader", 0.1)
    assert not any(robot.servo.latched for robot in rig.offline.robots)


def test_yumi_scales_turns_clutches_and_replays():
    coupling = {"motion_scale": 0.5, "rpy": (0, 0, np.pi / 2)}
    rig = TeleopRig(teleop_cell("yumi", "yumi", coupling=coupling))
    assert rig.engage() == ""
    batches, ahead = logged(rig.offline), (0.04, 0, 0, 0, 0, 0)
    rig.perform([Gesture("", 1.2, ahead)])
    assert replays(rig.offline, batches)
    rig.perform([Gesture("", 0.8, ahead)])
    led, followed = (way[-1] - way[0] for way in (rig.trace.leader, rig.trace.follower))
    assert led[0] > 0.025
    assert followed == pytest.approx(0.5 * np.array([-led[1], led[0], led[2]]), abs=2e-3)
    rig.perform([Gesture("", 1.0, down(0), clutch=True), Gesture("", 0.5, down(0), clutch=True)])
    rig.run(0.5)
    assert rig.leader.state == "engaged"
    assert rig.trace.leader[-1, 0] - rig.trace.leader[0, 0] < 0.012
    assert rig.trace.follower[-1] - rig.trace.follower[0] == pytest.approx(followed, abs=2e-3)
    rig.held = False
    rig.run(0.5)
    rig.held = True
    assert stands(rig, "leader")
    assert rig.leader.state == "idle"


def test_a_leader_touches_a_virtual_wall_and_replays():
    rig = TeleopRig(teleop_cell("iiwa14", "wall"))
    assert rig.engage() == ""
    batches = logged(rig.offline)
    rig.perform([Gesture("", 1.5, down(0.05)), Gesture("", 1.0, down(0.05))])
    depth = rig.trace.leader[0, 2] - GAP - rig.leader.report.figures.position[2]
    assert -rig.trace.hand[-1, 2] == pytest.approx(3000 * depth, rel=0.15)
    assert depth > 0.003
    assert replays(rig.offline, batches)


def test_a_haptic_device_pushes_the_soft_object_and_its_silence_ends_it():
    rig, stylus = TeleopRig(teleop_cell("haptic", "soft_object")), HeldStylus()

    def work(now):
        stylus.advance(rig.device.dt, rig.offset[:3], rig.device.wrench[:3])
        rig.inputs.take(now, "haptic", transform(stylus.position))

    rig.work = work
    assert rig.engage() == ""
    rig.perform([Gesture("", 1.5, down(0.06))])
    work_in, _, _, stored = rig.leader.report.figures.energies
    assert rig.leader.report.figures.places[2] < rig.settings.world.soft_objects[0].centre[2] - 0.01
    assert work_in > stored > 0
    rig.work = lambda _: None
    rig.run(0.6)
    assert "no usable pose" in rig.leader.reason
    assert not rig.device.wrench.any()


def test_a_gamepad_presses_within_the_bound_and_each_stop_needs_engaging_again():
    rig = Pad(sides={"max_force": 10.0})
    pad, devices = rig.pad, rig.offline.devices
    rig.buttons, rig.sticks[2] = [pad.deadman_button, pad.engage_button], -1.0
    rig.run(0.2)
    assert rig.leader.obstacle(rig.now) == "let go of the gamepad's sticks"
    rig.sticks[2] = 0.0
    assert stands(rig, "follower", 0.2)  # A button that is down already is no press.
    rig.buttons = [pad.deadman_button]
    rig.run(0.05)
    rig.buttons.append(pad.engage_button)
    assert rig.run(1.0, lambda: rig.leader.state == "engaged")
    rig.sticks[2] = -0.6
    rig.run(2.5)
    assert 7 < rig.trace.force[-1] < 10.5

    def pause(on):
        devices.force({"mat": False} if on else {})

    for stop, words in (
        (pause, "the interlock stopped the arm"),
        (lambda on: setattr(rig, "plugged", not on), "dead-man"),
        (lambda on: setattr(rig, "hung", on), ""),
    ):
        stop(True)
        rig.run(0.7)
        assert stands(rig, "follower", 0.1)
        assert rig.trace.force[-1] < 3
        stop(False)
        assert stands(rig, "follower", 0.3)
        assert rig.leader.state == "idle"
        assert words in rig.leader.reason
        rig.sticks[2] = 0.0
        assert rig.engage() == ""
        rig.sticks[2] = -0.6
        rig.run(0.7)
    devices.force({"emergency_stop": False})
    rig.run(0.7)
    assert stands(rig, "follower", 0.1)
    assert "emergency_stop" in rig.leader.engage(rig.now)


def test_the_leader_feels_a_fixture_that_the_follower_stands_short_of():
    data = teleop_cell("gamepad", "ur10e").settings.model_dump()
    x, y, z = data["sim"].pop("workpieces")[0]["pose"]["xyz"]
    data["fixtures"].append({"name": "crate", "size": [0.1] * 3, "pose": {"xyz": (x, y, z - 0.05)}})
    rig = Pad(cell=build_cell(CellFile(**data), "test"))
    assert rig.engage() == ""
    rig.sticks[2] = -1.0
    rig.run(2.5)
    assert rig.leader.report.figures.wrench[2] == pytest.approx(15.0, rel=0.1)
    assert rig.trace.follower[:, 2].min() > z
    assert (rig.leader.state, rig.offline.physics.collisions) == ("engaged", 0)


def test_a_leader_that_runs_ahead_is_let_go_and_nothing_catches_up():
    rig, place = TeleopRig(teleop_cell("haptic", "iiwa14", sides={"max_speed": 0.01})), np.zeros(3)

    def work(now):
        place[1] += 0.2 * rig.device.dt * (rig.leader.state == "engaged")
        rig.inputs.take(now, "haptic", transform(place))

    rig.work = work
    assert rig.engage() == ""
    rig.run(1.0)
    assert "it was held back" in rig.leader.reason
    assert np.ptp(rig.trace.follower[:, 1]) < 0.008
    assert stands(rig, "follower")


def test_an_axis_without_load_does_not_flutter():
    rig = Pad(sides={"max_speed": 0.01})
    assert rig.engage() == ""
    for rig.sticks[2], seconds in ((1.0, 3.0), (-1.0, 4.0)):
        rig.run(seconds)
    assert rig.leader.state == "engaged"
    assert abs(rig.bridge.follower.report.figures.wrench[1]) < 1


def test_settings_outside_the_map_are_warned_of():
    light, stiff = {"mass": (1, 0.01), "damping": (20, 0.3)}, {"stiffness": (5000, 100)}
    coupling = stiff | {"force_scale": 3, "damping": (20, 0.3)}
    cell = teleop_cell(sides=light | {"max_speed": 0.1}, coupling=coupling)
    assert len(doubts(cell.settings.teleop, 0.0)) == 8
    assert doubts(teleop_cell().settings.teleop, 1.0) == []


def test_an_arm_that_is_shaken_lets_go():
    rig = TeleopRig(teleop_cell("ur10e", "wall"))
    assert rig.engage() == ""
    rig.perform([Gesture("", 0.15, (0, way, 0, 0, 0, 0)) for way in (0.03, -0.03) * 6])
    rig.run(0.5)
    assert "oscillate" in rig.leader.reason
    assert stands(rig, "leader")
