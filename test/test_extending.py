"""Plug-ins, from a package that is made of the manual's examples and some bad ones."""

import os
import sys
import tomllib
from contextlib import suppress

import numpy as np
import pytest
import yaml

from cells import shipped
from hrc_cell.cell import plugins
from hrc_cell.cell.load import load_cell
from hrc_cell.client import connect, simulate
from hrc_cell.errors import InputError, StoppedError
from hrc_cell.launching.overrides import overridden
from live import PATIENCE, launched, patient
from pages import blocks, write_files

BAD = """
from hrc_cell import extend

class Faulty(extend.Controller):
    class Settings(extend.Settings):
        then: str

    def step(self, state):
        return [0, 0.05, 0, 0, 0, 0] if state.time < 0.3 else eval(self.settings.then)

class Half(extend.Driver):
    def connect(self, timeout): ...
"""
OTHERS = {
    "hrc_cell.controllers": {
        "faulty": "my_lab.bad:Faulty",
        "gone": "my_lab.nowhere:Law",
        "plain": "json:JSONDecoder",
    },
    "hrc_cell.drivers": {"half": "my_lab.bad:Half", "bare": "my_lab.acme:Acme"},
}


@pytest.fixture(scope="module", autouse=True)
def package(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    write_files("extending.md", site)
    (site / "my_lab" / "bad.py").write_text(BAD)
    (info := site / "my_lab-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my_lab\nVersion: 1.0\n")
    groups = tomllib.loads(blocks("extending.md", "toml")[0])["project"]["entry-points"]
    lines = []
    for group, points in groups.items():
        lines += [f"[{group}]", *map(" = ".join, (points | OTHERS.get(group, {})).items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        yield
    plugins.load.cache_clear()
    for name in [name for name in sys.modules if name.startswith("my_lab")]:
        del sys.modules[name]


def cell_file(folder, **arm):
    data = yaml.safe_load(shipped("force_bench").to_yaml())
    data["arms"][0] |= {"force": None} | arm
    (file := folder / "lab.yaml").write_text(yaml.safe_dump(patient(data)))
    return str(file)


@pytest.mark.parametrize(
    ("arm", "words"),
    [
        ({"driver": "acne"}, "no driver 'acne'. Use sim, .* acme"),
        ({"driver": "half"}, "lacks close, read, stop, write"),
        ({"driver": "bare", "stand_in": True}, "no stand-in"),
        ({"driver": "acme", "drivers": {"acme": {"prot": 1}}}, "nearest valid key is 'port'"),
        ({"controllers": {"square": {}}}, "no controller 'square'"),
        ({"controllers": {"gone": {}}}, "does not load: ModuleNotFoundError"),
        ({"controllers": {"plain": {}}}, "subclass of hrc_cell.extend.Controller"),
        ({"controllers": {"circle": {"radius": 2}}}, r"'radius' \(unit: m; .* at most 0.1\)"),
        ({"controllers": {"twist": {}}}, "built in"),
    ],
)
def test_a_plug_in_that_is_missing_or_broken_is_named(tmp_path, arm, words):
    with pytest.raises(InputError, match=words):
        load_cell(cell_file(tmp_path, **arm))


def test_a_controllers_settings_are_parameters(tmp_path):
    cell = load_cell(cell_file(tmp_path, controllers={"circle": {}}))
    tuned = overridden(cell, {"arms.arm.controllers.circle.radius": "2e-2"})
    assert tuned.arm.controllers == {"circle": {"radius": 0.02}}
    with pytest.raises(InputError, match=r"nearest valid key is '.*circle.radius' \(unit: m"):
        overridden(cell, {"arms.arm.controllers.circle.raduis": 0.02})


def test_a_controller_runs_as_a_mode_and_within_its_limits(tmp_path):
    with simulate(cell_file(tmp_path, controllers={"circle": {"period": 3}})) as cell:
        centre, end, way = cell.truth().pose.shifted(y=0.01).xyz, cell.time + 3, []
        cell.arm().set_mode("circle")
        cell.wait_until(lambda: way.append(cell.truth().pose.xyz) or cell.time > end)
        assert np.linalg.norm(way - centre, axis=1) == pytest.approx(0.01, abs=1e-3)
        assert np.ptp(way, axis=0) == pytest.approx([0.02, 0.02, 0], abs=1e-3)
        cell.arm().set_mode("circle", max_speed=0.005)
        cell.sleep(0.5)
        assert cell.truth().speed == pytest.approx(0.005, abs=5e-4)


@pytest.mark.parametrize(
    ("then", "words"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("None", "returned a NoneType"),
        ("[float('nan')] * 6", "returned the twist nan"),
        ("[1e9] * 6", "returned the twist 1e"),
    ],
)
def test_a_law_that_goes_wrong_stops_the_arm_and_latches(tmp_path, then, words):
    with simulate(cell_file(tmp_path, controllers={"faulty": {"then": then}})) as cell:
        start = cell.truth().pose.xyz
        cell.arm().set_mode("faulty")
        cell.sleep(0.8)
        assert (cell.safety().state, cell.truth().speed < 1e-3) == ("latched", True)
        assert cell.truth().pose.xyz - start == pytest.approx([0, 0.014, 0], abs=3e-3)
        with pytest.raises(StoppedError, match=f"the controller faulty {words}"):
            cell.arm().move("home")


@pytest.mark.timeout(600)
def test_a_driver_its_stand_in_and_a_controller_run_in_a_live_cell(tmp_path):
    (arm,) = yaml.safe_load(blocks("extending.md", "yaml")[0])["arms"]
    arm["controllers"]["faulty"] = {"then": "1 / 0"}
    with launched(tmp_path, None, f"cell:={cell_file(tmp_path, **arm)}") as live:
        live.client.reset_simulation(300)
        with connect(live.client.node.get_namespace(), PATIENCE) as cell:
            cell.wait_for_reset(PATIENCE)
            cell.arm().set_mode("circle")
            live.moves()
            assert cell.arm().status().mode == "circle"
            cell.arm().set_mode("joint_trajectory")
            with suppress(StoppedError):  # On a busy machine, the fault can precede the answer.
                cell.arm().set_mode("faulty")
            live.until(lambda: "faulty raised ZeroDivisionError" in cell.arm().status().reason)
            live.state_is("latched")
            live.stands()
