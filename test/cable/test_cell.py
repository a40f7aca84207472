"""The shipped cell under the real interlock, and the commands."""

import json
import math
import sys

import numpy as np
import pytest
from PIL import Image

from cells import changed, shipped
from hrc_cell.cli.main import main
from hrc_cell.errors import NoPathError, RefusedError, StoppedError
from hrc_cell.mechanisms.cable import Rig, plan_move
from hrc_cell.mechanisms.cable.room import Room
from hrc_cell.safety.machine import State
from hrc_cell.sim.cable_cell import CableCell

NEAR = [{"name": "near", "xyz": [2.4, 1.6, 1.0]}, {"name": "door", "xyz": [2.5, 2.5, 1.0]}]


@pytest.fixture
def hrc(tmp_path, monkeypatch, capsys):
    def run(words):
        monkeypatch.setattr(sys, "argv", ["hrc", *words.split(), "--json"])
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        return end.value.code or 0, json.loads(out) if out else None, err

    monkeypatch.chdir(tmp_path)
    return run


def position(cell):
    return cell.loop.simulator.world_T_platform[:3, 3]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ((2.5, 2.95, 0.45), "the platform would .* the fixture 'table'"),
        ((3.5, 4.2, 0.9), "an arm's reach outside a station"),
    ],
)
def test_the_cell_is_in_the_way(target, words):
    rig = Rig.in_cell(cell := shipped("cable"))
    with pytest.raises(NoPathError, match=words):
        plan_move(rig, (2.3, 1.5, 1), target, room=Room(rig, cell))


def test_a_cable_meets_a_beam_on_the_way():
    beam = {"name": "beam", "size": [0.05, 0.05, 3], "pose": {"xyz": [1.0, 1.0, 1.5]}}
    rig = Rig.in_cell(cell := changed("cable", fixtures=[beam]))
    with pytest.raises(NoPathError, match=r"on the way.* cable 1 would meet the fixture 'beam'"):
        plan_move(rig, (3, 1.5, 1), (1.5, 2.7, 1), room=Room(rig, cell))


def test_a_stop_latches_and_neither_the_start_nor_a_reset_moves_it():
    cell = CableCell(shipped("cable"))
    with pytest.raises(RefusedError, match="Reset it"):
        cell.start("station")
    cell.reset()
    cell.wait(0.5)
    assert cell.loop.log().braked.all()
    trip = cell.start((1.5, 1.5, 1))
    assert cell.wait(5, lambda: cell.samples[-1].speed > 0.25)
    cell.offline.devices.force({"emergency_stop": False})
    assert cell.wait(1.6, lambda: trip.done)
    assert isinstance(trip.failure, StoppedError)
    assert position(cell)[1:] == pytest.approx((1.5, 1), abs=3e-3)
    cell.offline.devices.force({})
    there = position(cell)
    cell.reset()
    cell.wait(1)
    assert math.dist(there, position(cell)) < 2e-3
    cell.loop.dead = True
    assert cell.wait(1.5, lambda: cell.offline.interlock.decision.state == State.LATCHED)


def test_it_waits_at_the_door_while_the_arm_is_in_the_station():
    reaching = changed("cable", arms__0__base={"xyz": [2.5, 4.6, 0.2], "rpy": [0, 0, -1.57]})
    (cell := CableCell(reaching)).reset()
    trip = cell.start("station")
    assert cell.wait(8, lambda: trip.pace.time and cell.loop.pilot.state == "waiting")
    cell.wait(2)
    assert "waits for station" in cell.holder.reason
    assert (cell.loop.pilot.state, cell.holder.latched) == ("waiting", False)


def test_the_demo_in_lock_step(hrc, tmp_path):
    (tmp_path / "near.yaml").write_text(changed("cable", cable__places=NEAR).to_yaml())
    status, result, said = hrc("demo cable --offline --cell near.yaml")
    assert status == 0, said
    assert any("floor_mat" in reason for reason in result["delivery"]["stands"])
    assert max(result["delivery"]["arrival_errors_mm"]) < 1
    assert result["delivery"]["estimated_mass_kg"] == pytest.approx(25, abs=0.4)
    (folder,) = (tmp_path / "runs").iterdir()
    assert "floor_mat" in (folder / "report.html").read_text()
    assert np.loadtxt(folder / "b_modified.csv", delimiter=",", skiprows=1)[:, -2].max() == 35


def test_the_workspace_shrinks_with_height_and_load(hrc):
    def areas(options):
        _, result, _ = hrc(f"cable workspace --cells 14 --heights 1.5,2.2 --out w.png {options}")
        return [one["feasible_m2"] for one in result["slices"]]

    (low, high), (heavy, _) = areas(""), areas("--mass 55")
    assert 25 > low > max(high, heavy) > 0
    assert Image.open("w.png").width > 500


def test_check_plans_the_way_to_the_station(hrc):
    status, result, _ = hrc("cable check --from store --to station")
    assert (status, result["stations"]) == (0, ["station"])


@pytest.mark.parametrize(
    ("words", "expected", "message"),
    [
        ("check --from store --to 2.5,2.5,2.6", 3, "would need"),
        ("check --from store --to staton", 2, "'station'"),
        ("check --from store --to 2,5,2,1", 2, "decimal points"),
        ("check --from store --to 2,nan,1", 2, "Give metres"),
        ("check wire_bench --from store --to station", 2, "no cable robot"),
        ("workspace --mass nan", 2, "--mass"),
        ("workspace --out w.jpg", 2, "PNG"),
        ("workspace --cells 10 --heights 2.9", 3, "nowhere"),
    ],
)
def test_bad_requests(hrc, words, expected, message):
    status, _, said = hrc(f"cable {words}")
    assert status == expected
    assert message in said
