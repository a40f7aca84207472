"""What a node makes of `--ros-args`."""

import sys

import pytest
import rclpy
import yaml

from cells import shipped
from hrc_cell.errors import InputError
from hrc_cell.nodes.runtime import CellNode, start_ros


@pytest.fixture
def start(tmp_path, monkeypatch):
    nodes = []

    def start(kind, arguments, file=None):
        (path := tmp_path / "params.yaml").write_text(f"/**: {{ros__parameters: {file}}}")
        words = [*arguments.split(), *["--ros-args", "--params-file", str(path)] * bool(file)]
        monkeypatch.setattr(sys, "argv", [kind, *words, "--ros-args", "-r", "__ns:=/command_line"])
        rclpy.try_shutdown()
        start_ros()
        nodes.append(CellNode(kind))
        return nodes[-1]

    yield start
    for node in nodes:
        node.destroy_node()
    rclpy.try_shutdown()


@pytest.mark.parametrize("typed", ["2", "2.0", "1e-3"])
def test_a_float_is_taken_however_it_is_written(start, typed):
    arguments = f"--ros-args -p safety.resume_delay:={typed} -p stand_in:=false"
    node = start("safety", arguments, f"{{arms: {{arm: {{tools_0: {{mass: {typed}}}}}}}}}")
    assert repr(node.get_parameter("safety.resume_delay").value) == repr(float(typed))
    assert node.cell.settings.safety.resume_delay == node.cell.arm.tools[0].mass == float(typed)


def test_a_dump_starts_the_same_node(start):
    first = start("safety", "--ros-args -p cell:=stations")
    dump = {name: one.value for name, one in first.get_parameters_by_prefix("").items()}
    again = start("safety", "", yaml.dump(dump, default_flow_style=True, width=10**6))
    assert again.cell.settings == shipped("stations").settings


def test_the_rate_of_looks_changes_live_and_a_whole_number_does_for_it(start):
    node = start("vision", "--ros-args -p cell:=pick_place")
    assert node.set_parameters_atomically([rclpy.Parameter("vision.rate", value=5)]).successful
    assert repr(node.get_parameter("vision.rate").value) == "5.0"
    assert node.cell.settings.vision.rate == 5


def test_the_simulated_link_has_numbers_with_ranges(start):
    node = start("teleop", "--ros-args -p cell:=teleop_pair -p loss:=1e-3 -p round_trip_ms:=2")
    assert [node.get_parameter(key).value for key in ("loss", "round_trip_ms")] == [0.001, 2]
    assert node.describe_parameter("loss").floating_point_range[0].to_value == 0.5


@pytest.mark.parametrize(
    ("arguments", "file", "words"),
    [
        ("--ros-args -p safety.leese:=0.2", None, "nearest valid key is 'safety.lease' (unit: s"),
        ("--ros-args -p robt:=ur5", None, "nearest valid key is 'robot'"),
        ("--ros-args -p safety.lease:=.nan", None, "'safety.lease' (unit: s; at least 0.05"),
        ("--ros-args -p use_sim_time:=1", None, "Give true or false"),
        ("", "{safety: {lease: 2}}", "'safety.lease' (unit: s; at least 0.05, at most 0.5) is 2"),
        ("", "{arms.arm.tools_0.camera.serial: 0189}", "put it in quotes"),
        ("", "{wire.size: [1, 0.3]}", "put the list in quotes"),
        ("--ros-args --params-file nowhere.yaml", None, "nowhere.yaml"),
        ("robot:=ur5", None, "--ros-args -p NAME:=VALUE"),
    ],
)
def test_a_node_does_not_start_with_what_is_wrong_or_would_be_ignored(
    start, arguments, file, words
):
    with pytest.raises(InputError) as refusal:
        start("safety", arguments, file)
    assert words in str(refusal.value)
