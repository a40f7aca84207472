"""Devices that lead, against a virtual wall."""

import numpy as np
import pytest

from hrc_cell.cell.teleop import Teleop
from hrc_cell.robot.frames import transform
from hrc_cell.teleop.devices import DevicePort
from hrc_cell.teleop.inputs import Inputs
from hrc_cell.teleop.words import Order


class Device:
    def __init__(self, kind):
        settings = Teleop(leader={"device": kind}, world={"walls": [{"point": (0, 0, -0.01)}]})
        self.kind, self.inputs, self.now = kind, Inputs(settings), 1.0
        self.port = DevicePort(settings, self.inputs)
        self.move([0.0])
        self.port.order(self.now, Order(1))

    def move(self, heights):
        for height in heights:
            self.now += self.port.dt
            self.inputs.take(self.now, self.kind, transform((0, 0, height)))
            self.port.advance(self.now)
        return self.port.wrench[2]


def test_a_fading_force_does_not_chase_a_hand_that_has_left_the_wall():
    device = Device("haptic")
    assert device.move(np.linspace(0, -0.015, 200)) > 10
    device.port.order(device.now, Order(1, fading=True))
    assert device.move(np.linspace(-0.015, 0, 10)) == 0


def test_one_drag_of_the_handle_is_not_followed_twice():
    device = Device("browser")
    device.move([0.02] * 300)
    assert device.port.report(device.now).figures.position[2] == pytest.approx(0.02, abs=1e-3)
    device.port.order(device.now, Order())
    device.move([0.02] * 100)
    assert device.port.obstacle(device.now) == "let go of the handle, and take it again"
    device.now += 0.2
    device.move([0.0])
    assert device.port.obstacle(device.now) == ""


def test_a_follower_s_file_takes_no_dead_man_switch_that_it_would_ignore():
    with pytest.raises(ValueError, match="only in the leader's cell file"):
        Teleop(follower={"arm": "b"}, deadman="enabling_switch")


def test_every_input_of_the_operator_runs_out():
    settings = Teleop(leader={"device": "haptic"}, world={"walls": [{"point": (0, 0, -0.01)}]})
    inputs, streams = Inputs(settings), ("topic", "clutch", "gamepad", "browser", "haptic")
    for stream in streams:
        inputs.take(1.0, stream, (None, True, False) if stream == "gamepad" else True)
    assert all(inputs.fresh(1.14, stream) for stream in streams)
    assert inputs.grip(1.14) == (True, True, "")
    assert not any(inputs.fresh(1.16, stream) for stream in streams)
    assert inputs.grip(1.16)[:2] == (False, False)
    assert "teleop/clutch fell silent" in inputs.grip(1.16).fault
