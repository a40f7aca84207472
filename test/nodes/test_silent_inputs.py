"""The safety node alone, in a namespace, with the test as its sensors."""

import os

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import LaserScan

from hrc_cell.launching.plan import plan
from hrc_cell.launching.supervisor import Supervisor
from hrc_cell.msg import SafetyInputs
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATEST, LOG, RELIABLE
from live import PATIENCE

pytestmark = pytest.mark.live

NAMESPACE = f"/silent_{os.getpid()}"


@pytest.fixture(scope="module")
def heard():
    """A client, and a wait until the diagnostics name just these topics as silent."""
    planned, reports = plan("cell", {"namespace": NAMESPACE}), []
    nodes = [node for node in planned if node.executable == "safety"]

    def on_report(message):
        ours = (s for s in message.status if s.name == f"{NAMESPACE}/safety: interlock")
        reports.extend(one.value for s in ours for one in s.values if one.key == "silent_topics")

    def silent(*topics):
        reports.clear()
        names = ", ".join(f"{NAMESPACE}/{topic}" for topic in topics)
        client.wait(lambda: names in reports, f"silence of '{names}'", PATIENCE)

    with Supervisor(nodes, print), CellClient(NAMESPACE) as client:
        client.watch(DiagnosticArray, "/diagnostics", LOG, on_report)
        yield client, silent


@pytest.mark.parametrize("qos", [RELIABLE, LATEST], ids=["reliable", "best effort"])
def test_any_publisher_is_heard_and_each_silent_topic_is_named_in_full(heard, qos):
    client, silent = heard
    silent("scan", "safety/inputs")
    scans = client.node.create_publisher(LaserScan, "scan", qos)
    levels = client.node.create_publisher(SafetyInputs, "safety/inputs", qos)
    sent = [(scans, LaserScan()), (levels, SafetyInputs())]
    client.node.create_timer(0.05, lambda: [to.publish(message) for to, message in list(sent)])
    silent()
    sent.clear()
