import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from cells import shipped
from hrc_cell.drivers import sim_protocol
from hrc_cell.drivers.hookup import hookup
from hrc_cell.nodes.sim_robots import ask
from hrc_cell.sim import live as physics_process
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.world import build_world
from live import ends

HELPER = """
from hrc_cell.processes import serve_parent

def run(_, link):
    link.setblocking(True)
    link.send(b"ready")
    link.recv(1)

serve_parent(run)
"""
PARENT = """
from hrc_cell.processes import Helper

helper = Helper("helper", None)
helper.receive()
print(helper.process.pid, flush=True)
helper.receive()
"""


def test_a_frozen_helper_ends_when_its_parent_is_killed(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text(HELPER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        helper = psutil.Process(int(parent.stdout.readline()))
        helper.send_signal(signal.SIGSTOP)
        parent.kill()
    assert ends(helper)


def test_a_new_simulator_waits_for_the_address_of_one_that_is_ending(tmp_path, monkeypatch):
    cell = shipped("open_floor")
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as old:
        old.bind(sim_protocol.address(str(tmp_path), cell.arm.name))
        physics = Physics(build_world(cell))
        monkeypatch.setattr(physics_process.time, "sleep", lambda _: old.close())
        physics_process.take_over(hookup(cell, str(tmp_path)), physics).close()
        assert old.fileno() == -1


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("opened(1); hang_up()", 129),
        ("opened(1); opened(2); closed(1); hang_up()", 129),
        ("opened(1); closed(1); hang_up()", -signal.SIGHUP),
        ("opened(1)\ntry: hang_up()\nfinally: hang_up(); os._exit(7)", 7),
        ("signal.signal(signal.SIGHUP, signal.SIG_IGN); opened(1); hang_up()", 0),
        ("opened(1); os.fork() or hang_up(); os._exit(os.WTERMSIG(os.wait()[1]))", signal.SIGHUP),
    ],
    ids=["open", "one of two", "closed", "twice", "nohup", "forked"],
)
def test_a_signal_lets_an_open_client_clean_up_and_is_otherwise_as_it_was(script, status):
    start = (
        "import os, signal; from hrc_cell.nodes.termination import closed, opened\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "def hang_up(): signal.raise_signal(signal.SIGHUP)\n"
    )
    assert subprocess.run([sys.executable, "-c", start + script], check=False).returncode == status


def test_the_servo_imports_no_ros_vision_or_learning():
    code = "import sys, hrc_cell.servo.loop; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "hrc_cell.servo.gate" in loaded
    assert not {"rclpy", "cv2", "onnxruntime", "hrc_cell.vision", "hrc_cell.wire"} & set(loaded)


def test_a_request_for_physics_that_has_ended_is_dropped():
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with ours, theirs:
        ask(SimpleNamespace(link=ours), b"early")
        ours.shutdown(socket.SHUT_WR)
        ask(SimpleNamespace(link=ours), b"late")
        assert [theirs.recv(9), theirs.recv(9)] == [b"early", b""]
