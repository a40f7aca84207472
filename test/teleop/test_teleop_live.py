"""Live nodes: both sides in one cell, and one side on each of two hosts."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.cli.main import app
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.sim.teleop_cells import teleop_cell
from live import HRC, PATIENCE, launched, patient, until_it_holds
from network import CABLE, OPEN, two_hosts
from teleop_hosts import afresh, leads


def hrc(*arguments):
    """In this process: beside real-time servos, a new one can take a minute to start."""
    return CliRunner().invoke(app, list(map(str, arguments)))


def patient_cell(leader, follower):
    times = {"jitter": 1.0, "input_timeout": 0.5, "max_round_trip": 5.0}
    data = patient(teleop_cell(leader, follower, **times).settings.model_dump())
    data["safety"]["mats"][0]["timeout"] = 1.0
    data["arms"][0]["servo"]["stream_timeout"] = 0.5
    return build_cell(CellFile(**data), "test")


def test_yumi_leads_itself_and_the_report_has_the_energies(tmp_path):
    cell = patient_cell("yumi", "yumi")
    with launched(tmp_path, cell, "record:=true") as live:
        namespace = ["--namespace", live.client.node.get_namespace()]
        script = Script(live.client, cell)
        afresh(script)
        start = live.joints()

        def followed():
            state = live.client.latest["joint_states"]
            joints = zip(state.name, state.position, strict=True)
            way = max(abs(q - start[name]) for name, q in joints if name.endswith("_r"))
            return way > 0.02 and script.leader.energy_sent > 0

        until_it_holds(lambda: afresh(script), lambda: leads(script, -0.04, followed))
        script.let_go()
        assert script.wait(PATIENCE, lambda: script.leader.state == "idle")
        status = json.loads(hrc("teleop", "status", "--json", *namespace).stdout)["leader"]
        assert (status["state"], status["energy_sent_j"] > 0) == ("idle", True)
        assert "not engaged" in str(hrc("teleop", "engage", *namespace).exception)
    (bag,) = (tmp_path / "runs").glob("bag_*")
    assert hrc("bag", "report", bag, "--out", tmp_path / "report.html").exit_code == 0
    assert "work taken in" in (tmp_path / "report.html").read_text()


@pytest.fixture
def hosts():
    with two_hosts() as both:
        yield both


def test_two_hosts_and_a_cut_cable(tmp_path, hosts):
    (cell := tmp_path / "cell.yaml").write_text(patient_cell("gamepad", "iiwa14").to_yaml())
    options = {"env": os.environ | OPEN, "cwd": tmp_path}
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "nodes.log").open("wb"))
        for host, side in zip(hosts, ("leader", "follower"), strict=True):
            command = [*host, *HRC, "launch", "teleop", f"cell:={cell}", f"side:={side}"]
            launcher = subprocess.Popen(command, stdout=log, stderr=log, **options)
            stack.callback(launcher.wait)
            stack.callback(launcher.send_signal, signal.SIGINT)
        script = Path(__file__).parents[1] / "teleop_hosts.py"
        command = [*hosts[0], sys.executable, script, cell, CABLE]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    said = done.stderr + (tmp_path / "nodes.log").read_text()[-3000:]
    assert done.returncode == 0, said
    seen = json.loads(done.stdout)
    assert seen == {"ready": True, "states": ["idle", "idle"], "unloaded": True}, said
