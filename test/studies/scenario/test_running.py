import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from hrc_cell.cli.main import main
from hrc_cell.errors import InputError
from hrc_cell.studies.scenario import load_scenario, pictures, run_scenario
from hrc_cell.studies.scenario.log import read_log
from hrc_cell.studies.scenario.schema import shipped_folder
from pages import blocks
from scenarios import SI, slider, written

TERMINAL = {"isatty": lambda _: True}
SLIDER = slider(
    '<MOTOR maxforce="100">M</MOTOR>',
    '<SENSOR label="A" type="acceleration" logged="false"/><SENSOR label="SECRET" type="slip"/>',
    patchbox="<OUTPUT>A</OUTPUT><INPUT>M</INPUT><OUTPUT>Q</OUTPUT>",
    head='<SIMULATION duration="0.2"/><CONTROLLER program="own.py" timeout="30"/>',
)
CONTROLLER = """import os, struct, subprocess, sys, time
from hrc_link import Link
link = Link()
for now, read in link:
    if now > 0.045:
        {}
    link.send({{"M": 0.1}})
"""


@pytest.fixture(scope="module")
def scara(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scara")
    assert run_scenario(load_scenario("scara"), folder).ending == "finished"
    return folder


@pytest.fixture
def hrc(tmp_path, monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["hrc", "sim", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def signals(folder):
    log = read_log(folder)
    return {"time": log.times} | {signal.label: values for signal, values in log.signals()}


def with_controller(folder, line):
    written(folder, CONTROLLER.format(line), "own.py")
    return written(folder, SLIDER)


def test_slip_tightens_the_grip_until_it_carries_the_block_which_then_falls_and_bounces(scara):
    read = signals(scara)
    height, needed = read["block.z"], 0.04 * 0.04 * 0.06 * 2700 * 9.81 / (2 * 0.5)
    assert read["FORCE1"][290] == pytest.approx(1.5, rel=0.05)
    assert needed < read["FORCE1"][640] < 4 * needed
    assert read["SLIP1"][:300].max() < 1e-4
    assert read["SLIP1"][300:450].max() > 0.005
    assert read["SLIP1"][600:640].max() < 1e-4
    assert read["P4"][640] == pytest.approx(-0.5, abs=0.01)
    assert height[640] - height[0] > 0.13
    assert read["SLIP1"][650:670].max() > 0.1
    landing = 650 + np.argmax(np.diff(height[650:]) > 1e-3)
    assert height[landing:].max() > height[-1] + 0.015


def test_without_slip_control_the_jaws_slide_off_and_their_sensors_tell_how(tmp_path):
    outcome = run_scenario(load_scenario("scara", {"controller.slip_gain": 0}), tmp_path)
    assert outcome.figures["block.z.max"] < 0.25
    read = signals(tmp_path)
    rising = slice(454, 460)
    assert read["SLIP1"][rising] == pytest.approx(0.1, rel=0.03)
    assert read["FORCE1"][rising] == pytest.approx(1.5, rel=0.03)


def test_the_manuals_example_lifts_a_heavier_block(capsys):
    (code,) = blocks("scenarios.md", "python")
    exec(code, {})
    ending, height = capsys.readouterr().out.split()
    assert (ending, float(height) > 0.35) == ("finished", True)


@pytest.mark.parametrize(("program", "tool"), [("scara.c", "cc"), ("scara.m", "octave-cli")])
def test_every_language_gives_the_same_run(scara, tmp_path, program, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    outcome = run_scenario(load_scenario("scara", {"controller.timeout": 60}), tmp_path, [program])
    assert outcome.ending == "finished", outcome.message
    assert read_log(tmp_path).rows[:650] == pytest.approx(read_log(scara).rows[:650], abs=1e-6)


def test_the_controller_sees_what_is_patched_in_that_order_and_may_finish(tmp_path):
    path = with_controller(
        tmp_path, "print(link.inputs, *read, round(read['A'], 2)); link.finish(); continue"
    )
    outcome = run_scenario(load_scenario(path), tmp_path / "run")
    assert (outcome.ending, outcome.figures["steps"]) == ("finished", 5)
    assert (tmp_path / "run" / "controller.txt").read_text() == "['M'] A Q 9.81\n"
    assert list(signals(tmp_path / "run")) == ["time", "Q", "V", "SECRET", "M"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 / 0", "exited with status 1. It last printed:"),
        ("os.kill(os.getpid(), 9)", "died of signal 9"),
        ("break", "exited with status 0"),
        ("link.send({'M': float('nan')})", "sent nan for M"),
        ("link.send({'M': -1e300})", "sent -1e+300 for M"),
        ("link._socket.send(struct.pack('<B3d', 0, now, 1, 2))", "more than an answer of 17 bytes"),
        ("link._socket.send(struct.pack('<B2d', 0, 0, 1))", "out of step"),
        ("link.send({'M': 0, 'N': 0})", "the patchbox's inputs are ['M'], not ['M', 'N']"),
        ("continue", "answer the readings at 0.05 s"),
    ],
)
def test_a_faulty_controller_ends_the_run_with_a_whole_log(hrc, tmp_path, line, words):
    if "send(" in line:
        line += "; link._file.read()"
    status, out, said = hrc("run", with_controller(tmp_path, line), "--json", "--yes")
    result = json.loads(out)
    assert (status, result["ending"]) == (1, "failed")
    assert f"at 0.05 s, the controller {words}" in said or words in result["error"]
    read = signals(Path(result["folder"]))
    assert read["time"] == pytest.approx(np.arange(6) / 100)
    assert read["M"].tolist() == [0.1] * 6
    assert json.loads(Path(result["folder"], "summary.json").read_text())["ending"] == "failed"


def test_a_program_that_only_the_file_names_starts_only_with_consent(hrc, tmp_path, monkeypatch):
    path, mark = with_controller(tmp_path, "open('started', 'w').close()"), Path("started")
    status, _, said = hrc("run", path)
    assert (status, "own.py" in said, "--yes" in said) == (2, True, True)
    assert "program: own.py" in hrc("check", path)[1]
    for answer in ("\n", "y\n"):
        assert not mark.exists()
        assert not Path("runs").exists()
        monkeypatch.setattr(sys, "stdin", type("Terminal", (io.StringIO,), TERMINAL)(answer))
        assert (hrc("run", path)[0] == 0) == (answer == "y\n")
    assert mark.exists()


def test_the_manuals_controller_moves_its_pendulum(hrc):
    written(Path(), blocks("scenarios.md", "xml")[0], "pendulum.xml")
    (code,) = blocks("scenarios.md", "py")
    written(Path(), code, "swing.py")
    written(Path(), f"#!{sys.executable}\n{code}", "swing").chmod(0o755)
    for controller in ("swing.py", "swing"):
        status, out, _ = hrc("run", "pendulum.xml", "--controller", controller, "--json")
        assert (status, json.loads(out)["figures"]["P0.final"]) == (0, pytest.approx(0.5, abs=1e-3))


def test_shapes_that_begin_inside_each_other_are_pointed_out(hrc):
    assert "inside" not in hrc("check", "scara")[2]
    assert (
        "block begins 20 mm inside bench" in hrc("check", "scara", "--set=block.position.z=210")[2]
    )


def test_a_controller_that_hangs_is_killed_with_its_children(tmp_path):
    line = "print(os.getpid(), subprocess.Popen(['sleep', '99']).pid); time.sleep(99)"
    scenario = load_scenario(with_controller(tmp_path, line), {"controller.timeout": 1})
    outcome = run_scenario(scenario, tmp_path / "run")
    assert outcome.message.startswith("at 0.05 s, the controller hangs: in 1 s it sent nothing")
    assert len(read_log(tmp_path / "run").rows) == 6
    for pid in map(int, (tmp_path / "run" / "controller.txt").read_text().split()):
        wait_for(lambda pid=pid: is_gone(pid))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_it_waits_for_a_controller_and_ctrl_c_leaves_a_whole_log(tmp_path):
    path, address = with_controller(tmp_path, "print(flush=True); time.sleep(99)"), tmp_path / "s"
    command = [
        sys.executable,
        "-m",
        "hrc_cell.cli",
        "sim",
        "run",
        path,
        "--socket",
        "s",
        "-o",
        "run",
    ]
    own = {"HRC_SOCKET": "s", "PYTHONPATH": str(shipped_folder() / "controllers")}
    with subprocess.Popen(command, cwd=tmp_path) as simulator:
        try:
            wait_for((tmp_path / "run").exists)
            assert address.stat().st_mode & 0o077 == 0
            with subprocess.Popen(
                [sys.executable, "-B", "own.py"],
                cwd=tmp_path,
                env=os.environ | own,
                stdout=subprocess.PIPE,
            ) as controller:
                controller.stdout.readline()
                simulator.send_signal(signal.SIGINT)
                status = simulator.wait()
                controller.kill()
        finally:
            simulator.kill()
    assert (status, len(read_log(tmp_path / "run").rows), address.exists()) == (130, 6, False)


def test_divergence_is_reported_and_not_logged(hrc, tmp_path):
    path = with_controller(tmp_path, "link.send({'M': 1e9}); continue")
    changes = "M.mode=force", "M.maxforce=1e9", "cube.box.mass=0.001"
    status, _, said = hrc("run", path, "--yes", "-o", "run", *(f"--set={c}" for c in changes))
    assert (status, "at 0.05 s, the physics has diverged" in said) == (1, True)
    assert len(read_log(Path("run")).rows) == 6
    assert pictures._title(read_log(Path("run"))) == "test, simulated (failed)"
    assert not Path("MUJOCO_LOG.TXT").exists()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--controller", "absent.py"], "absent.py is missing"),
        (["--controller", "absent"], "no program that can be run"),
        (["--controller", "'open"], "no command"),
        (["--socket", "mine"], "mine exists"),
        (["--socket", "s" * 120], "under 108 bytes"),
        (["-o", "."], "has files in it"),
        (["--set", "simulation.duration"], "has no value"),
        (["--set", "simulation.duration=86400"], "limit of 256 MiB"),
    ],
)
def test_a_run_that_cannot_begin_leaves_nothing(hrc, words, said):
    Path("mine").write_text("mine")
    status, _, message = hrc("run", "scara", *words)
    assert (status, said in message) == (2, True), message
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_named_robot_lifts_the_can_through_the_gate():
    outcome = run_scenario(load_scenario("ur5_pick"))
    assert outcome.ending == "finished", outcome.message
    assert outcome.figures["can.z.final"] - outcome.figures["can.z.min"] > 0.08


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("move_time=0.2", "would accelerate"),
        ("reach=1.5", "the hand would have no room to brake before bench"),
    ],
)
def test_the_gate_refuses_and_brakes(hrc, change, words):
    aside = "--set=can.position.y=0.15"
    status, _, said = hrc("run", "ur5_pick", "-o", "run", f"--set=controller.{change}", aside)
    read = signals(Path("run"))
    assert (status, words in said) == (3, True), said
    assert abs(read["elbow_joint.speed"][-1]) < 0.01
    assert not read["FORCE1"].any()


def test_a_touchable_bench_is_touched():
    changes = {"controller.reach": 1.5, "bench.touchable": True, "can.position.y": 0.15}
    outcome = run_scenario(load_scenario("ur5_pick", changes | {"simulation.duration": 1.2}))
    assert (outcome.ending, outcome.figures["FORCE1.max"] > 1) == ("finished", True)


@pytest.mark.parametrize("arm", ['"kr6"', '"iiwa14"', '"ur10e"', '"yumi" side="right"'])
def test_each_robot_stands_still_with_a_hand(tmp_path, arm):
    hand = '<HAND><SPHERE radius="0.01"><POSITION z="0.15"/></SPHERE></HAND>'
    text = f"""<TEST>{SI}<SIMULATION duration="0.04"/>
        <MANIPULATOR><ARM robot={arm}><POSITION z="0.5"/></ARM>{hand}</MANIPULATOR></TEST>"""
    controller = written(tmp_path, CONTROLLER.format("pass").replace('"M": 0.1', ""), "own.py")
    outcome = run_scenario(load_scenario(written(tmp_path, text)), None, [str(controller)])
    speeds = [abs(value) for name, value in outcome.figures.items() if ".speed." in name]
    assert (outcome.ending, max(speeds) < 0.01) == ("finished", True)


def test_a_log_becomes_a_table_a_plot_a_page_and_a_film(hrc, scara):
    files = "--csv", "a.csv", "--plot", "a.png", "--report", "a.html", "--film", "a.gif"
    assert hrc("export", scara, *files, "--speed", 50)[0] == 0
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [float(row["block.z (m)"]) for row in rows] == pytest.approx(
        signals(scara)["block.z"], abs=1e-6
    )
    assert {"time (s)", "SLIP1 (m/s)", "GRIP (N)", "M4 (rad/s)"} <= rows[0].keys()
    assert "ACC1" in Path("a.html").read_text()
    with Image.open("a.gif") as film, Image.open("a.png") as plot:
        assert (film.n_frames, plot.height) == (5, 660)
    assert "exists" in hrc("export", scara, "--csv", "a.csv")[2]
    assert "nearest is 'SLIP1'" in hrc("export", scara, "--csv", "b.csv", "--signal", "slipp1")[2]


def test_a_log_that_is_cut_off_is_read_as_far_as_it_goes_and_others_are_refused(scara, tmp_path):
    data, path = (scara / "signals.log").read_bytes(), tmp_path / "log"
    path.write_bytes(data[:-5])
    assert len(read_log(path).rows) == 800
    newer, shifted = (
        data.replace(b'"version": 1', b'"version": 2'),
        data.replace(b"}\n", b"}\n ", 1),
    )
    for content, words in (
        (b"", "no log"),
        (b"[]\n", "no log"),
        (newer, "newer"),
        (shifted, "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=words):
            read_log(path)


def test_the_copied_examples_can_be_joined_wired_and_checked(hrc):
    assert hrc("example", "mine")[0] == 0
    assert hrc("example", "mine")[0] == 2
    assert hrc("join", "mine/scara.xml", "ur5_pick", "-o", "mine/both.xml")[0] == 0
    swapped = load_scenario("mine/both.xml", {"controller.program": "", "simulation.duration": 0.1})
    written(
        Path(),
        "from hrc_link import Link\nlink = Link()\n"
        "for _ in link: link.send(dict.fromkeys(link.inputs, 0))",
        "still.py",
    )
    assert run_scenario(swapped, None, ["still.py"]).figures["FORCE1.max"] == 0
    assert hrc("patch", "mine/scara.xml", "-o", "mine/scara.xml", "--overwrite")[0] == 0
    assert "ACC1 (m/s^2)" in hrc("check", "mine/scara.xml")[1]
    assert (
        json.loads(hrc("check", "mine/both.xml", "--json")[1])["settings"]["jaw1.position.y"]
        == "40"
    )
