"""The drivers in launched cells: behind their stand-ins, and as a real arm on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from action_msgs.msg import GoalStatus
from sensor_msgs.msg import LaserScan

from cells import changed, move
from hrc_cell.cell.arms import usual_robot
from hrc_cell.launching.plan import plan
from hrc_cell.launching.supervisor import Supervisor
from hrc_cell.msg import ArmStatus
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED
from live import HRC, PATIENCE, PATIENT, hrc, launched, until_it_holds

WIRED = """
version: 1
arms:
  - robot: kr6
    cartesian: false
    servo: {{longest_gap: 0.1}}
    robot_ip: {net}.1
    host_ip: {net}.2
    driver: rsi
    tools: [{{gripper: {{kind: digital, output: DO1, sensor: DI1, time: 0.1}}}}]
safety:
  own_wiring: true
  lease: 0.5
"""
NET = f"127.255.{os.getpid() % 250}"


def sets_out(live, change):
    """The future result of a slow goal, once the arm moves; None if it ended before that."""
    joint, now = next(iter(live.joints().items()))
    handle = live.send(move([joint], [now + change], times=[10]))
    done = handle.get_result_async()
    live.until(lambda: done.done() or live.latest("sim/truth").ring_speed > 0.01, "a moving arm")
    return None if done.done() else done


@pytest.mark.parametrize("driver", ["rtde", "rsi", "fri", "egm", "rapid"])
def test_a_servo_that_is_killed_or_frozen_leaves_a_latched_arm_at_rest(tmp_path, driver):
    cell = changed("open_floor", robot=usual_robot(driver), **PATIENT)
    with launched(tmp_path, cell, f"driver:={driver}", "stand_in:=true") as live:
        for mishap, change in ((signal.SIGSTOP, 0.8), (signal.SIGKILL, -0.8)):
            done = until_it_holds(live.client.reset_simulation, partial(sets_out, live, change))
            (servo := live.process("servo.loop")).send_signal(mishap)
            try:
                live.state_is("latched")
                live.stands(5)
            finally:
                if mishap == signal.SIGSTOP:
                    servo.resume()
            if mishap == signal.SIGSTOP:
                live.until(done.done, "the goal's end")
                assert done.result().status == GoalStatus.STATUS_ABORTED
            live.state_is("latched")
            live.stands()
        live.client.reset_simulation()
        live.stands()


@contextmanager
def controller(cell):
    command = [*HRC, "sim", "controller", "rsi", "--cell", cell]
    addresses = ["--ip", f"{NET}.1", "--host-ip", f"{NET}.2"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *addresses], **pipes) as process:
        try:
            assert "speaks rsi" in process.stderr.readline()
            yield lambda word: print(word, file=process.stdin, flush=True)
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture
def wired(tmp_path):
    (path := tmp_path / "wired.yaml").write_text(WIRED.format(net=NET))
    return path


def test_a_first_day_with_a_real_arm(tmp_path, wired):
    with controller(wired) as type_in, launched(tmp_path, None, f"cell:={wired}") as live:
        client = live.client
        here = "--namespace", client.node.get_namespace()
        client.watch(ArmStatus, "arm/status", LATCHED)
        live.state_is("latched", "call safety/reset")
        assert not live.latest("arm/status").simulated
        services = dict(client.node.get_service_names_and_types())
        assert not [name for name in services if name.startswith(f"{here[1]}/sim/")]
        refused = hrc("robot", "io", "DO1", "on", *here)
        assert (refused.returncode, "the cell is stopped" in refused.stderr) == (1, True)
        live.until(lambda: hrc("robot", "start", *here).returncode == 0, "a start")

        def reset():
            live.until(lambda: client.trigger("safety/reset", PATIENCE)[0], "a reset")

        def answer(*command):
            def attempt():
                return json.loads(hrc("robot", *command, "--json", *here).stdout)

            return until_it_holds(reset, lambda: "error" not in (said := attempt()) and said)

        def arrives():
            status, _ = live.result(live.send(move(["joint_a1"], [0.1], times=[1])))
            return status == GoalStatus.STATUS_SUCCEEDED

        until_it_holds(reset, lambda: "250 mm/s" in live.fresh("safety/state").reason)
        assert answer("grip", 0)["holds"]
        assert answer("io", "DI1")["value"]
        assert "Give 0 to 50 mm" in hrc("robot", "grip", 80, *here).stderr
        until_it_holds(reset, arrives)
        live.until(lambda: abs(live.joints()["joint_a1"] - 0.1) < 2e-3, "the goal's pose")

        type_in("pulled")
        live.state_is("latched", "silent")
        type_in("mend")
        live.state_is("latched", "call safety/reset")
        live.until(lambda: hrc("robot", "stop", *here).returncode == 0, "a stop")
    assert "Traceback" not in live.log.read_text()


@pytest.mark.parametrize(
    ("node", "parameter", "words"),
    [
        ("controller", "use_sim_time:=true", "use_sim_time"),
        ("safety", "use_sim_time:=true", "use_sim_time"),
        ("sim", "use_sim_time:=false", "no simulated inputs"),
    ],
)
def test_a_node_started_by_hand_refuses_too(wired, node, parameter, words):
    command = [sys.executable, "-m", f"hrc_cell.nodes.{node}", "--ros-args", "-p", parameter]
    done = subprocess.run(
        [*command, "-p", f"cell:={wired}"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_players_scan_latches_a_real_arm(tmp_path, wired):
    field = "[[1, -1], [3, -1], [3, 1], [1, 1]]"
    scanner = "scanners: [{name: scanner, pose: {xyz: [1, 0, 0.3]}}]"
    with wired.open("a") as file:
        file.write(f"  area: {field}\n  protective_field: {field}\n  {scanner}\n")
    with launched(tmp_path, None, f"cell:={wired}") as live:
        with CellClient(live.client.node.get_namespace(), name="rosbag2_player") as player:
            player.node.create_publisher(LaserScan, "scan", 1)
            live.state_is("latched", "no simulated or replayed input")
            assert not live.client.trigger("safety/reset", PATIENCE)[0]
        live.state_is("latched", "scanner")


def test_a_simulated_cells_interlock_cannot_free_a_real_arm(wired):
    arguments = {"cell": str(wired), "namespace": f"mixed_{os.getpid()}"}
    nodes = [plan("cell", arguments)[0], plan("cell", {**arguments, "driver": "sim"})[1]]
    with controller(wired), Supervisor(nodes, print), CellClient(arguments["namespace"]) as client:
        client.watch(ArmStatus, "arm/status", LATCHED)
        client.wait(
            lambda: "interlock of a simulated cell" in client.trigger("sim/reset", PATIENCE)[1],
            "a refusal",
            PATIENCE,
        )
        client.wait(lambda: "arm/status" in client.latest, "the status", PATIENCE)
        assert client.latest["arm/status"].state == "latched"


def test_the_demo_takes_no_real_arm(tmp_path):
    done = hrc("demo", "--driver", "rsi", "--robot-ip", f"{NET}.1", cwd=tmp_path)
    assert (done.returncode, "never drives a real arm" in done.stderr) == (2, True)
    assert not list(tmp_path.glob("runs"))


def test_a_stand_in_keeps_to_loopback():
    done = hrc("sim", "controller", "rsi", "--ip", "")
    assert (done.returncode, "keeps to loopback" in done.stderr) == (2, True)
