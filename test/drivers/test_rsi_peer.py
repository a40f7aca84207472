"""The driver and the shipped Ethernet file, against rsipi's emulator."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from driver_rig import behind
from hrc_cell.drivers.hookup import hookup
from hrc_cell.drivers.kinds import make_driver
from hrc_cell.resources import config_dir

pytestmark = pytest.mark.live

START = np.array([10.0, -80.0, 95.0, -20.0, 60.0, 135.0])
TRAVEL = np.array([3.0, -2.0, 1.0, -4.0, 5.0, -6.0])


class Peer:
    def __init__(self, where, process):
        self._process, self._where, self._replied = process, where, False
        self.start_driver()

    def start_driver(self):
        self.driver = make_driver(self._where)
        assert self.driver.connect(0.0)
        reply = self.driver.feed.reply

        def noted(packet):
            self._replied = True
            reply(packet)

        self.driver.feed.reply = noted

    def cycle(self, command=None):
        print(30 * self._replied, file=self._process.stdin, flush=True)
        taken, self.faults, joints = json.loads(self._process.stdout.readline())
        assert bool(taken) == self._replied
        self.joints, self._replied = [joints[f"A{n}"] for n in range(1, 7)], False
        self.reading = self.driver.read(30.0)
        self.driver.write(self.reading.position if command is None else command)


@pytest.fixture(params=[4, 12])
def peer(request, tmp_path):
    cell = behind("rsi", "kr6", arms__0__rsi__period=request.param / 1000)
    where = hookup(cell, f"rsipi_{os.getpid()}_{request.param}")
    shipped = (config_dir() / "controllers/rsi/hrc_cell_ethernet.xml").read_text()
    (tmp_path / "ethernet.xml").write_text(shipped.replace("ADDRESS_OF_THE_PC", where.host_ip))
    script = Path(__file__).with_name("rsipi_emulator.py")
    command = [sys.executable, script, "ethernet.xml", where.robot_ip, request.param, *START]
    with subprocess.Popen(
        list(map(str, command)),
        cwd=tmp_path,
        env=os.environ | {"MPLCONFIGDIR": str(tmp_path), "MPLBACKEND": "Agg"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        peer = Peer(where, process)
        yield peer
        peer.driver.feed.close()


def test_each_axis_arrives_in_degrees_and_a_new_driver_makes_no_jump(peer):
    for _ in range(40):
        peer.cycle()
    assert peer.reading.fault == ""
    assert peer.reading.position == pytest.approx(np.radians(START))
    assert peer.joints == pytest.approx(START)
    for share in (1 - np.cos(np.linspace(0, np.pi, 200))) / 2:
        peer.cycle(np.radians(START + share * TRAVEL).tolist())
    peer.cycle()
    assert (peer.reading.fault, peer.driver.alarm, peer.faults) == ("", "", 0)
    assert peer.joints == pytest.approx(START + TRAVEL, abs=1e-5)
    assert peer.reading.position == pytest.approx(np.radians(START + TRAVEL))
    peer.driver.feed.close()
    peer.start_driver()
    # This emulator moves ASPos with the correction, so the origin is in doubt and nothing is sent.
    for _ in range(40):
        peer.cycle()
        assert "not where its correction" in peer.reading.fault
        assert peer.joints == pytest.approx(START + TRAVEL, abs=1e-5)
