"""The launched nodes."""

import signal
import subprocess

import pytest
import yaml
from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from cells import shipped
from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import NoAnswerError
from hrc_cell.nodes.cable_client import CableClient
from hrc_cell.nodes.runtime import side_node
from hrc_cell.nodes.survey import survey
from live import HRC, PATIENCE, launched, patient


def test_the_nodes_move_stop_on_ctrl_c_and_hold_when_the_controller_is_killed(tmp_path):
    data = patient(yaml.safe_load(shipped("cable").to_yaml()))
    data["arms"][0]["cartesian"] = False
    data["cable"]["timeout"] = data["cable"]["sim"]["watchdog"] = 0.5
    with launched(tmp_path, build_cell(CellFile.model_validate(data), "test")) as live:
        robot, namespace = CableClient(live.client), live.client.node.get_namespace()
        live.client.watch(JointState, "sim/cable/tensions")
        live.client.watch(MarkerArray, "cable/markers")
        robot.get_ready(PATIENCE)
        assert robot.move("station").status == 3
        live.client.reset_simulation()
        live.until(lambda: not robot.status["latched"])
        assert robot.move((2.5, 2.5, 2.6)).status == 3
        arrived = robot.move((2.2, 1.5, 1.0))
        assert (arrived.status, arrived.message, arrived.error < 2e-3) == (0, "", True)

        assert any(one.ns == "bodies/platform" for one in live.latest("cable/markers").markers)

        words = ["cable", "move", "--to", "1.3,1.5,1", "--namespace", namespace]
        with subprocess.Popen([*HRC, *words], cwd=tmp_path) as command:
            live.until(lambda: robot.status["fraction"] > 0.05)
            command.send_signal(signal.SIGINT)
            assert command.wait(PATIENCE) == 130
        live.until(lambda: robot.status["state"] == "braked")
        assert robot.status["position_m"][0] > 1.5
        assert not robot.status["latched"]

        rival, _ = side_node(live.client.node, "_rival")
        rival.create_publisher(JointState, "cable/winches", 1)
        live.until(lambda: "cable/winches has a second publisher" in robot.status["reason"])
        assert robot.move((1.3, 1.5, 1)).status == 3
        rival.destroy_node()
        live.client.reset_simulation(PATIENCE)
        live.until(lambda: not robot.status["latched"])
        assert not survey(live.client, PATIENCE).feeders["cable"].moving

        victims = [live.process("nodes.cable")]

        def kill():
            if victims and robot.status["fraction"] > 0.05:
                victims.pop().kill()

        with pytest.raises(NoAnswerError):
            robot.move((1.3, 1.5, 1), kill)
        live.state_is("latched")
        winches = live.fresh("sim/cable/tensions")
        assert winches.position[4] == 1
        assert sum(winches.effort) > 30 * 9.81
