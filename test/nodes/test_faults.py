"""What the soak benchmark has found, each with as few nodes as it takes."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticArray

from clocks import settable_clock
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LOG
from live import PATIENCE, ends

pytestmark = pytest.mark.live

LAUNCHER = """
import sys
from hrc_cell.launching.arguments import NodePlan
from hrc_cell.launching.supervisor import Supervisor

with Supervisor([NodePlan("recorder", sys.argv[1], {"record": "false"})], print):
    sys.stdin.read()
"""


def test_a_node_outlives_a_clock_that_is_set_back_and_when_frozen_not_its_launcher(tmp_path):
    namespace, (clock, jump), stamps = f"/faults_{os.getpid()}", settable_clock(tmp_path), []
    command, environment = [sys.executable, "-c", LAUNCHER, namespace], os.environ | clock

    def on_report(report):
        if report.status[0].name.startswith(namespace):
            stamps.append(report.header.stamp.sec)

    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, cwd=tmp_path, env=environment) as launcher,
        CellClient(namespace) as client,
    ):
        client.watch(DiagnosticArray, "/diagnostics", LOG, on_report)
        client.wait(lambda: stamps, "the recorder", PATIENCE)
        client.wait(lambda: False, "", 0.05)  # So that the jump finds it waiting.
        jump(-3600)
        client.wait(lambda: stamps[-1] < stamps[0], "the recorder, after the jump", PATIENCE)
        (node,) = psutil.Process(launcher.pid).children()
        node.send_signal(signal.SIGSTOP)
        launcher.kill()
    assert ends(node)
