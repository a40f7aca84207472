import os
import subprocess
import sys

import pytest
import yaml

from drivers.plc_server import HEARTBEAT, Server, until
from hrc_cell.cell.load import cell_path
from hrc_cell.msg import SafetyInputs
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import RELIABLE

pytestmark = pytest.mark.live

NODE = [sys.executable, "-m", "hrc_cell.nodes.plc"]


@pytest.fixture(autouse=True)
def private_ros(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(86 + os.getpid() % 4))


@pytest.fixture
def running(tmp_path):
    server, namespace = Server(tmp_path), f"/plc_{os.getpid()}"
    cell = yaml.safe_load(cell_path("wire_bench").read_text())
    cell["safety"]["plc"] = {
        "host": "127.0.0.1",
        "port": server.port,
        "heartbeat": HEARTBEAT,
        "signals": {"emergency_stop/a": {"address": 0}, "emergency_stop/b": {"address": 1}},
    }
    (tmp_path / "cell.yaml").write_text(yaml.safe_dump(cell))
    arguments = ["--ros-args", "-p", f"cell:={tmp_path / 'cell.yaml'}", "-r", f"__ns:={namespace}"]
    node = subprocess.Popen([*NODE, *arguments])
    try:
        with CellClient(namespace) as client:
            yield server, node, client
    finally:
        node.kill()
        node.wait()
        server.kill()


def test_the_node_publishes_levels_or_a_fault(running):
    server, node, client = running
    heard = []
    client.watch(SafetyInputs, "safety/inputs", RELIABLE, heard.append)

    def hear(values=(), fault=""):
        first = len(heard)
        until(
            lambda: any(fault in m.fault and list(m.values) == [*values] for m in heard[first:]), 60
        )

    server.set(discrete_input={0: 1, 1: 1})
    hear([True, True])
    server.set(discrete_input={0: 1})
    hear([True, False])
    server.set(stuck=True)
    hear(fault="heartbeat")
    server.set(stuck=False)
    server.kill()
    hear(fault="unreachable")
    server.start()
    hear([True, False])
    server.freeze()
    hear(fault="no usable answer")
    node.terminate()
    assert node.wait(30) == 0

    assert {message.source for message in heard} == {"plc"}
    for message in heard:
        assert message.names == ([] if message.fault else ["emergency_stop/a", "emergency_stop/b"])
    stamps = [(message.header.stamp.sec, message.header.stamp.nanosec) for message in heard]
    assert stamps == sorted(set(stamps))


def test_a_cell_without_a_plc_is_bad_input():
    result = subprocess.run(NODE, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode == 2
    assert "no 'safety.plc'" in result.stderr
