import csv
import json
import runpy
import shutil
import socket
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from hrc_cell.cli.main import main
from hrc_cell.client import simulate
from hrc_cell.resources import config_dir, shipped_files
from hrc_cell.studies.sweep import plots
from hrc_cell.studies.sweep.running import Sweep
from hrc_cell.studies.sweep.store import Store
from hrc_cell.studies.sweep.study import Range
from hrc_cell.studies.sweep.subjects import subject_of
from pages import blocks

CELL = """version: 1
arms:
  - {robot: kr6, base: {xyz: [0, 0, 0.75]}, cartesian: false, driver: rsi, robot_ip: 127.0.0.1}
fixtures:
  - {name: post, size: [0.1, 0.1, 0.7], pose: {xyz: [0, 0, 0.35]}}
safety: {own_wiring: true, emergency_stops: [{name: button}]}
"""
SCRIPT = """import os, signal, subprocess, time
from pathlib import Path
from hrc_cell.client import connect
from pauses import PAUSE

def run(cell, does, notes):
    if does == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if does == "hang":
        Path(notes).write_text(str(subprocess.Popen(["sleep", "600"], start_new_session=True).pid))
        time.sleep(600)
    if does == "connect":
        connect()
    if does == "press":
        cell.set_switch("button", False)
        cell.sleep(0.2)
        cell.arm().move("home")
    cell.sleep(PAUSE * does)
    post = cell.settings.fixtures[0].size[0]
    return {"simulated": cell.settings.arms[0].driver == "sim", "post": post}
"""
MISHAPS = [1, "crash", "=1+1", "connect", "press", 2]


def study(folder, does=MISHAPS, **changes):
    folder.mkdir(exist_ok=True)
    (folder / "cell.yaml").write_text(CELL)
    (folder / "task.py").write_text(SCRIPT)
    (folder / "pauses.py").write_text("PAUSE = 0.25\n")
    data = {
        "version": 1,
        "cell": "cell.yaml",
        "shift": {"script": "task.py", "arguments": {"notes": ""}, "away": 1},
        "fixed": {"fixtures.post.size": [0.2, 0.1, 0.7]},
        "vary": {"shift.arguments.does": does},
        "plot": ["cycle_time_s"],
    }
    (path := folder / "study.yaml").write_text(yaml.safe_dump(data | changes))
    return path


def rows(folder):
    with (folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def hrc(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hrc", "sim", "sweep", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    sweep = Sweep(study(folder / "in"), folder / "out")
    sweep.run(1)
    return sweep


def test_no_mishap_ends_the_sweep_and_no_run_reaches_a_robot(done):
    first, crashed, raised, connected, pressed, last = table = rows(done.folder)
    assert [row["status"] for row in table] == ["done", "crashed", *["failed"] * 3, "done"]
    assert " s: button" in pressed["message"]
    assert [float(row["cycle_time_s"]) for row in (first, last)] == pytest.approx([0.25, 0.5], 0.05)
    assert (first["script.simulated"], float(first["script.post"])) == ("1.0", pytest.approx(0.2))
    assert "signal 9" in crashed["message"]
    assert (raised["shift.arguments.does"], "task.py:" in raised["message"]) == ("'=1+1", True)
    assert "never connects" in connected["message"]
    assert done.plots[0].read_bytes().startswith(b"\x89PNG")


def test_a_dask_cluster_gives_the_same_table_without_the_files(done, tmp_path):
    distributed = pytest.importorskip("distributed")
    sweep = Sweep(study(tmp_path / "in"), tmp_path / "out")
    shutil.rmtree(tmp_path / "in")
    where = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    where["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **where) as cluster:
        sweep.run(cluster.scheduler_address)
        (worker,) = (psutil.Process(nanny.pid) for nanny in cluster.workers.values())
        assert worker.children() == []
        ends = [one.laddr.ip for p in (worker, worker.parent()) for one in p.net_connections("tcp")]
        assert set(ends) == {"127.0.0.1"}
    assert (sweep.folder / "results.csv").read_bytes() == (done.folder / "results.csv").read_bytes()


def test_an_interrupted_sweep_goes_on_and_a_hung_run_leaves_nothing(hrc, tmp_path):
    notes, out = tmp_path / "pid", tmp_path / "out"
    given = {"does": [1, "hang", 2], "fixed": {"shift.arguments.notes": str(notes)}}
    sweep = Sweep(study(tmp_path, **given), out)
    sweep.run(1, interrupted=lambda: notes.exists() and notes.read_text() and sweep.outcomes)
    assert [row["status"] for row in rows(out)] == ["done", "not_run", "not_run"]
    assert not psutil.pid_exists(int(notes.read_text()))
    first = (out / "runs" / "00001.json").stat().st_mtime_ns
    # The hung run goes alone, so that its short timeout is no limit on another's wall time.
    (out / "runs" / "00003.json").write_text(
        json.dumps(
            json.loads((out / "runs" / "00001.json").read_text()) | {"settings": sweep.runs[2]}
        )
    )
    status, said, _ = hrc(study(tmp_path, **given, timeout=0.5), "--out", out, "--json")
    assert (status, json.loads(said)["reused"]) == (1, 2)
    assert [row["status"] for row in rows(out)] == ["done", "timed_out", "done"]
    assert (out / "runs" / "00001.json").stat().st_mtime_ns == first


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("study.yaml", "- 2\n", "- 3\n", "'vary'"),
        ("study.yaml", "away: 1", "away: 2", "'shift'"),
        ("cell.yaml", "0.35", "0.36", "cell.yaml"),
        ("pauses.py", "0.25", "0.5", "pauses.py"),
    ],
)
def test_the_results_of_a_changed_study_are_not_mixed_in(
    hrc, done, tmp_path, file, old, new, named
):
    path, before = study(tmp_path), rows(done.folder)
    Path(file).write_text(Path(file).read_text().replace(old, new))
    status, _, said = hrc(path, "--out", done.folder)
    assert (status, f"changed since: {named}." in said, rows(done.folder)) == (2, True, before)


def test_a_folder_is_one_sweeps_and_a_damaged_run_is_run_again(hrc, done, tmp_path):
    shutil.copytree(done.folder, out := tmp_path / "out")
    (out / "runs" / "00002.json").write_text('{"version": 1, "sta')
    with Store(out, done.study, subject_of(done.study, done.path.parent).bundle) as store:
        assert list(store.outcomes()) == [0, 2, 3, 4, 5]
        assert "another sweep is at work" in hrc(done.path, "--out", out)[2]
    assert "has other files" in hrc(done.path, "--out", tmp_path)[2]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": 2}, "newer release"),
        ({"vary": {"safety.leese": [0.1]}}, "nearest valid key is 'safety.lease'"),
        ({"vary": {"arms.arm.driver": ["rsi"]}}, "always runs the simulator"),
        ({"vary": {"sim.seed": []}}, "at least 1 item"),
        ({"vary": {k: {"start": 0, "stop": 1, "count": 101} for k in "ab"}}, "10,201 runs"),
        ({"scenario": "scara"}, "either 'scenario' or 'cell'"),
        ({"files": ["absent.csv"]}, "No such file"),
    ],
)
def test_a_wrong_study_is_refused_before_any_run(hrc, tmp_path, changes, words):
    status, _, said = hrc(study(tmp_path, **changes))
    assert (status, words in said, Path("runs").exists()) == (2, True, False)


def test_a_cluster_needs_its_address_and_dask(hrc, monkeypatch, done):
    assert "tcp://HOST:PORT" in hrc(done.path, "--scheduler", "")[2]
    monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.create_server(("127.0.0.1", 0)) as own:
        status, _, said = hrc(done.path, "--scheduler", f"tcp://127.0.0.1:{own.getsockname()[1]}")
    assert (status, "extra 'dask'" in said) == (2, True)


def test_a_range_has_round_values():
    assert Range(start=-0.1, stop=0.3, count=5).values == [-0.1, 0, 0.1, 0.2, 0.3]
    assert Range(start=0.1, stop=10, count=3, log=True).values == [0.1, 1, 10]


def test_the_figures_that_vary_are_those_to_plot(done):
    assert plots.varying_figures(done.outcomes)[:2] == ["cycle_time_s", "cycles_per_hour"]
    assert "collisions" not in plots.varying_figures(done.outcomes)


def test_a_scenario_is_swept_and_a_bad_value_fails_alone(hrc, tmp_path):
    data = {"version": 1, "scenario": "scara", "vary": {"simulation.duration": [0.1, -1, 0.2]}}
    Path("s.yaml").write_text(yaml.safe_dump(data | {"plot": ["time"]}))
    assert hrc("s.yaml", "--workers", 1)[0] == 1
    first, bad, last = rows(Path("runs/sweep_s"))
    assert [float(row["time"]) for row in (first, last)] == pytest.approx([0.1, 0.2])
    assert (bad["status"], "duration" in bad["message"]) == ("failed", True)


def test_a_scenarios_own_controller_is_taken_along_and_not_the_shipped_one(hrc, tmp_path):
    text = (config_dir() / "scenarios" / "scara.xml").read_text()
    (tmp_path / "mine.xml").write_text(text.replace("controllers/scara.py", "scara.py"))
    (tmp_path / "controllers").mkdir()
    (tmp_path / "controllers" / "scara.py").write_text("raise SystemExit('my own')")
    data = {"version": 1, "scenario": "mine.xml", "vary": {"simulation.duration": [0.1]}}
    (path := tmp_path / "s.yaml").write_text(yaml.safe_dump(data))
    status, _, said = hrc(path)
    assert (status, "add --yes" in said, Path("runs").exists()) == (2, True, False)
    status, _, said = hrc(path, "--yes")
    assert (status, "my own" in said) == (1, True)


def test_a_c_controller_beside_the_sweep_file_drives_a_shipped_scenario(hrc, tmp_path):
    shutil.copy(config_dir() / "scenarios" / "controllers" / "scara.c", "mine.c")
    data = {"version": 1, "scenario": "scara", "fixed": {"simulation.duration": 0.3}}
    data |= {"vary": {"controller.program": ["controllers/scara.py", "mine.c"]}, "plot": ["P0.min"]}
    Path("s.yaml").write_text(yaml.safe_dump(data))
    assert "mine.c, with all of your rights" in hrc("s.yaml")[2]
    assert hrc("s.yaml", "--yes", "--workers", 1)[0] == 0
    shipped, own = (float(row["P0.min"]) for row in rows(Path("runs/sweep_s")))
    assert own == pytest.approx(shipped, rel=1e-6)
    assert own < -1e-5


@pytest.mark.parametrize("name", shipped_files("studies/sweeps"))
def test_the_shipped_sweeps_name_settings_that_exist(name, tmp_path):
    assert len(Sweep(shipped_files("studies/sweeps")[name], tmp_path).runs) > 4


def test_the_manuals_examples_are_sweeps_and_its_task_runs(tmp_path):
    (tmp_path / "lift.py").write_text(*blocks("sweeps.md", "python"))
    for block in blocks("sweeps.md", "yaml"):
        (path := tmp_path / "s.yaml").write_text(block)
        assert Sweep(path, tmp_path).runs
    with simulate("open_floor", robot="kr6") as cell:
        returned = runpy.run_path(str(tmp_path / "lift.py"))["run"](cell, 0.05, 0.5)
    assert returned == {"reached_m": pytest.approx(0.05, abs=1e-3)}
