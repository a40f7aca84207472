"""`hrc puppet`, and the plan of `hrc launch puppet`."""

import json
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from hrc_cell.cli.main import main
from hrc_cell.errors import InputError
from hrc_cell.launching.plan import plan
from hrc_cell.mechanisms.puppet import load_chain, puppet

PENDULUM = """<robot name="pendulum"><link name="base"/><link name="tool0"/>
<link name="bob"><inertial><origin xyz="0 0 -0.5"/><mass value="2"/>
  <inertia ixx="1e-6" iyy="1e-6" izz="1e-6" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="hinge" type="continuous"><parent link="base"/><child link="bob"/>
  <axis xyz="0 1 0"/></joint>
<joint name="end" type="fixed"><parent link="bob"/><child link="tool0"/><origin xyz="0 0 -0.5"/>
</joint>{}</robot>"""
TWIN = """<link name="twin"/><joint name="copy" type="continuous"><parent link="base"/>
<child link="twin"/><mimic joint="hinge"/></joint>"""


@pytest.fixture
def hrc(tmp_path, monkeypatch, capsys):
    def run(words):
        monkeypatch.setattr(sys, "argv", ["hrc", "puppet", *words.split(), "--json"])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    return run


def test_the_table_is_the_functions_to_the_last_bit(hrc, tmp_path):
    code, told = hrc(
        "--robot mr-ur5 --q0 -0.5,-1,0,0,0,0.1 --duration 1 --dt 0.01 --gravity 9.81 --damping 1 "
        "--stiffness 20 --spring-pos -0.1,0,1 --rest-length 0.2 --integrator euler --out a.csv"
    )
    start, loads = ([-0.5, -1, 0, 0, 0, 0.1], [0] * 6), (1, 20, (-0.1, 0, 1), 0.2)
    wanted, _ = puppet(*start, (0, 0, -9.81), *load_chain("mr-ur5"), 1, 0.01, *loads)
    assert (code, told["rows"], told["diverged"]) == (0, 101, False)
    assert np.array_equal(np.loadtxt("a.csv", delimiter=","), wanted)
    assert (tmp_path / "a.csv").read_text().startswith("-0.5,-1.0,0.0,0.0,0.0,0.1\n")
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]


def test_a_preset_has_a_table_a_plot_and_a_film(hrc):
    code, told = hrc("--preset part3b --duration 0.2")
    assert (code, told["csv"], told["settings"]["gravity"]) == (0, "runs/puppet/part3b.csv", 0)
    assert np.loadtxt(told["csv"], delimiter=",").shape == (21, 6)
    assert np.array(Image.open(told["plot"])).std() > 10
    assert cv2.VideoCapture(told["film"]).get(cv2.CAP_PROP_FRAME_COUNT) == 6


def test_a_users_pendulum_has_its_period(hrc, tmp_path):
    (tmp_path / "p.urdf").write_text(PENDULUM.format(""))
    assert hrc("--robot p.urdf --q0 0.001 --duration 2 --integrator rk4 --out a.csv")[0] == 0
    wanted = 0.001 * np.cos(np.sqrt(9.81 / 0.5) * np.linspace(0, 2, 201))
    assert np.loadtxt("a.csv") == pytest.approx(wanted, abs=1e-7)
    assert hrc("--robot p.urdf --duration 0.1 --film a.gif")[0] == 0
    assert hrc("--robot p.urdf --out p.urdf")[0] == 2
    (tmp_path / "p.urdf").write_text(PENDULUM.format(TWIN))
    assert "'copy' mimics 'hinge'" in hrc("--robot p.urdf --out a.csv")[1]["error"]


def test_a_start_that_looks_like_degrees_is_pointed_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for angle in ("-1.5", "-90"):
        words = f"hrc puppet --q0 0,{angle},0,0,0,0 --duration 0.1 --out a.csv"
        monkeypatch.setattr(sys, "argv", words.split())
        with pytest.raises(SystemExit):
            main()
        assert ("not in degrees" in capsys.readouterr().err) == (angle == "-90")


def test_either_of_yumis_arms(hrc):
    _, told = hrc("--robot yumi --arm right --duration 0.1 --integrator adaptive --out a.csv")
    assert [joint[-2:] for joint in told["joints"]] == ["_r"] * 7
    assert np.loadtxt("a.csv", delimiter=",").shape == (11, 7)


def test_whoever_takes_rk4_on_a_light_wrist_is_sent_to_the_integrator_that_keeps_the_energy(hrc):
    rough, fine = (hrc(f"--robot ur5 --integrator {n} --out a.csv")[1] for n in ("rk4", "adaptive"))
    assert rough["energy_error_percent"] > 0.1 > fine["energy_error_percent"]
    assert "--integrator adaptive" in rough["warning"]
    assert "warning" not in fine


def test_a_diverged_run_fails_and_does_not_pass_for_a_whole_one(hrc, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    code, told = hrc("--damping 50 --out a.csv --plot a.png")
    assert (code, told["diverged"], told["exit_status"]) == (1, True, 1)
    assert "diverged at" in told["error"]
    assert (tmp_path / "a.csv").read_text() == "old"
    assert len(np.loadtxt("a.diverged.csv", delimiter=",")) == told["rows"] < 20


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--q0 0,0", "2 values, and mr-ur5 has 6 joints"),
        ("--q0 0;0", "commas between"),
        ("--spring-pos 0,1", "--spring-pos must have 3"),
        ("--gravity -9.81", "downward magnitude"),
        ("--duration nan", "finite"),
        ("--duration 500", "name --out"),
        ("--robot ur6", "mr-ur5, ur10e"),
        ("--robot yumi --arm third", "left or right"),
        ("--preset all --out a.csv", "one run"),
        ("--out a.csv --film a.avi", ".mp4 or .gif"),
        ("--out nowhere/a.csv", "not an existing folder"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(hrc, tmp_path, words, said):
    code, told = hrc(words)
    assert code == 2
    assert said in told["error"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"driver": "rtde"}, "a simulation with no cell"),
        ({"stifness": "3"}, "nearest is 'stiffness'"),
        ({"damping": "-1"}, "from 0 to"),
        ({"gravity": "nan"}, "from 0 to"),
    ],
)
def test_the_launch_refuses(arguments, said):
    with pytest.raises(InputError, match=said):
        plan("puppet", arguments | {"view": "false"})
