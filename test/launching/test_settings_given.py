"""Settings as launch arguments, and in a launch's parameter file."""

import pytest

from cells import changed, shipped
from hrc_cell.cell.load import shipped_cells
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import GROUPS
from hrc_cell.launching.overrides import as_text, overridden
from hrc_cell.launching.plan import plan
from hrc_cell.launching.setting_names import SettingNames
from pages import blocks


def refusal(work, *arguments):
    with pytest.raises(InputError) as error:
        work(*arguments)
    return str(error.value)


def test_the_launch_files_know_every_group():
    assert {"version", *GROUPS} == set(CellFile.model_fields)


@pytest.mark.parametrize("name", shipped_cells())
def test_every_setting_reads_back_as_it_is_shown(name):
    names = SettingNames((cell := shipped(name)).settings)
    assert overridden(cell, {key: as_text(one.value) for key, one in names.items()}) is cell
    assert all(one.field.description for one in names.values())


def test_one_setting_of_one_robot_changes_and_nothing_else():
    cell = shipped("two_arms")
    key = f"arms.{cell.others[0].arm.name}.servo.clearance"
    before, after = (SettingNames(c.settings) for c in (cell, overridden(cell, {key: "1e-2"})))
    assert {n: one.value for n, one in after.items() if one.value != before[n].value} == {key: 0.01}


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("safety.lease", "nan", "'safety.lease' (unit: s; at least 0.05, at most 0.5) is 'nan'"),
        ("safety.lease", "0,2", "a point for decimals"),
        ("safety.lease", "", "'safety.lease'"),
        ("safety.lease", "1" * 10_001, "longer than"),
        ("arms.arm.servo.clearance", "2", "'arms.arm.servo.clearance' (unit: m;"),
        ("arms.arm.base.xyz", "[0, 0, 1e3]", "'arms.arm.base.xyz[2]' (unit: m)"),
        ("wire.gap", "0.005", "the ring hits the board"),
        ("saftey.leese", "0.2", "nearest valid key is 'safety.lease' (unit: s"),
        ("lease", "0.2", "The nearest is 'safety.lease'"),
        ("arms[0].servo.clearance", "0.01", "nearest valid key is 'arms.arm.servo.clearance'"),
        ("arms.arm.force.limit", "50", "'arms.arm.force' is not in this cell"),
        ("arms.arm.rsi.port", "5000", "because the driver is sim"),
        ("arms.arm.driver", "rtde", "Change it with driver:="),
        ("fixtures.bench.size", "[1, 1, 1]", "Change it in the cell file"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_setting_is_refused_before_anything_starts(key, text, words):
    assert words in refusal(plan, "cell", {key: text})


def test_a_delay_that_the_driver_would_raise_is_refused():
    cell = changed(arms__0__driver="ros2_control", arms__0__stand_in=True)
    assert "this driver needs" in refusal(overridden, cell, {"arms.arm.servo.driver_delay": 0})


@pytest.mark.parametrize(
    ("key", "value"),
    [("safety.own_wiring", True), ("arms.arm.servo.clearance", 0.001), ("wire.gap", 0.1)],
)
def test_a_real_arms_safety_settings_come_from_its_file_alone(key, value):
    real = changed(arms__0__driver="rtde", arms__0__robot_ip="127.0.0.1")
    assert "from the cell file alone" in refusal(overridden, real, {key: value})
    assert overridden(real, {"wire.speed": 0.01}).settings.wire.speed == 0.01


@pytest.mark.parametrize("nodes", ["/**", "/left/*", "/**/safety", "left/safety", "safety"])
def test_a_files_settings_go_to_every_node_in_a_namespace(tmp_path, nodes):
    (path := tmp_path / "p.yaml").write_text(
        f"{nodes}: {{ros__parameters: {{safety.lease: 2e-1}}}}"
    )
    planned = plan("cell", {"params_file": str(path), "namespace": "left"})
    assert {node.parameters["safety.lease"] for node in planned} == {"0.2"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is a mapping"),
        ("safety: {lease: 0.2}", "'safety.lease' is no node's parameter"),
        ("/**: {ros_parameters: {wire.speed: 0.2}}", "two underscores"),
        ("saftey: {ros__parameters: {safety.lease: 0.2}}", "The nearest is '/safety'"),
        ("/**: {ros__parameters: {lease: 0.2}}", "nearest valid key is 'safety.lease'"),
        ("/**: {ros__parameters: {robot: kr6}}", "launch arguments"),
        ("/**: {ros__parameters: {use_sim_time: true}}", "launch arguments"),
        (
            "/**: {ros__parameters: {sim.seed: 1}}\nsim: {ros__parameters: {sim.seed: 2}}",
            "two values",
        ),
    ],
)
def test_nothing_in_a_file_is_ignored(tmp_path, text, words):
    (path := tmp_path / "p.yaml").write_text(text)
    assert words in refusal(plan, "cell", {"params_file": str(path)})


def test_the_manuals_file_is_taken(tmp_path):
    (path := tmp_path / "tuned.yaml").write_text(*blocks("ros-tools.md", "yaml"))
    assert plan("cell", {"params_file": str(path)})[0].parameters["wire.speed"] == "0.02"
