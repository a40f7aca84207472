"""The parameter services of a launched cell, asked as `ros2 param` asks them."""

import array
import json
import math
import signal

import cv2
import numpy as np
import pytest
import yaml
from rcl_interfaces.msg import Parameter as Message
from rclpy.parameter import (
    Parameter,
    get_parameter_value,
    parameter_dict_from_yaml_file,
    parameter_value_to_python,
)
from rclpy.parameter_client import AsyncParameterClient

from hrc_cell.action import PlayWire
from hrc_cell.launching.plan import plan
from hrc_cell.msg import StepLog
from hrc_cell.nodes.runtime import LATCHED
from hrc_cell.recording.replay import assert_replays
from hrc_cell.srv import GetCell
from live import launched

NODES = ["controller", "recorder", "safety", "sim", "wire_loop"]
FILE = """
/**:
  ros__parameters:
    wire: {speed: 1e-1, size: [1, 3e-1]}
    arms.arm.cartesian: false
safety:
  ros__parameters:
    safety.resume_delay: 7
"""
GIVEN = ("safety.resume_delay:=2", "safety.lease:=5e-1", "record:=true")


class Remote:
    """One node's services."""

    def __init__(self, live, name):
        self.live, self.name = live, f"{live.client.node.get_namespace()}/{name}"
        self.client = AsyncParameterClient(live.client.node, self.name)
        live.until(self.client.services_are_ready, name)

    def ask(self, verb, *arguments):
        for _ in range(30):  # An answer is lost if it outruns discovery.
            answer = getattr(self.client, verb)(*arguments)
            self.live.client.wait(answer.done, "", 2.0)
            if answer.done():
                return answer.result()
        raise AssertionError(f"{self.name} does not answer")

    def dump(self):
        names = self.ask("list_parameters").result.names
        values = map(parameter_value_to_python, self.ask("get_parameters", names).values)
        return dict(zip(names, values, strict=True))

    def set(self, name, typed):
        message = Message(name=name, value=get_parameter_value(typed))
        return self.ask("set_parameters", [message]).results[0]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")
    (folder / "params.yaml").write_text(FILE)
    with launched(folder, None, f"params_file:={folder / 'params.yaml'}", *GIVEN) as live:
        live.nodes = {name: Remote(live, name) for name in NODES}
        yield live


def test_every_node_that_ros_lists_has_parameters_and_describes_each(live):
    node = live.client.node
    listed = {n for n, at in node.get_node_names_and_namespaces() if at == node.get_namespace()}
    assert {name for name in listed if name[0] != "_"} <= {*NODES, node.get_name()}
    assert "use_sim_time" in Remote(live, node.get_name()).dump()
    described = {
        one.name: one
        for remote in live.nodes.values()
        for one in remote.ask("describe_parameters", list(remote.dump())).descriptors
    }
    assert [name for name, one in described.items() if not one.description] == []
    assert {n for n, one in described.items() if not one.read_only} == {
        "use_sim_time",
        "wire.speed",
    }
    (span,) = (lease := described["safety.lease"]).floating_point_range
    assert (span.from_value, span.to_value) == (0.05, 0.5)
    assert lease.additional_constraints == "unit: s; at least 0.05, at most 0.5"
    assert described["sim.seed"].integer_range


def test_arguments_come_before_the_file_and_both_reach_the_whole_cell(live):
    safety = live.nodes["safety"].dump()
    assert repr([safety["safety.resume_delay"], safety["safety.lease"]]) == "[2.0, 0.5]"
    assert live.nodes["wire_loop"].dump()["wire.size"] == [1.0, 0.3]
    service = live.client.node.create_client(GetCell, "cell/get")
    live.until(service.service_is_ready)
    answers = []
    while not any(answer.done() for answer in answers) and len(answers) < 30:
        answers.append(service.call_async(GetCell.Request()))
        live.client.wait(answers[-1].done, "", 2.0)
    settings = json.loads(next(a for a in answers if a.done()).result().settings)
    assert (settings["safety"]["resume_delay"], settings["wire"]["speed"]) == (2, 0.1)


@pytest.mark.parametrize("typed", ["0.2", "1e-3", "2.5E-1", ".05"])
def test_a_live_setting_takes_a_number_however_it_is_written(live, typed):
    assert live.nodes["wire_loop"].set("wire.speed", typed).successful
    assert live.nodes["wire_loop"].dump()["wire.speed"] == float(typed)


@pytest.mark.parametrize(
    ("node", "name", "typed", "words"),
    [
        ("wire_loop", "wire.speed", "2", "(unit: m/s; at least 0.001, at most 0.25) is 2: should"),
        ("wire_loop", "wire.speed", ".nan", "'wire.speed' (unit: m/s"),
        ("wire_loop", "wire.speed", "nan", "finite"),
        ("wire_loop", "wire.speed", "true", "expected a number"),
        ("wire_loop", "wire.speed", "[]", "'wire.speed'"),
        ("wire_loop", "wire.sped", "0.1", "nearest valid key is 'wire.speed' (unit: m/s"),
        ("wire_loop", "safety.lease", "0.2", "the safety node"),
        ("safety", "safety.lease", "0.2", "cannot change while the cell runs"),
        ("safety", "safety.resume_delay", "true", "cannot change"),
        ("safety", "safety.own_wiring", "true", "cannot change"),
        ("controller", "arms.arm.servo.clearance", "1e-3", "cannot change"),
        ("controller", "full_speed", "true", "cannot change"),
        ("recorder", "fodler", "x", "nearest valid key is 'folder'"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(live, node, name, typed, words):
    before = live.nodes[node].dump()
    result = live.nodes[node].set(name, typed)
    assert (result.successful, words in result.reason) == (False, True), result.reason
    assert live.nodes[node].dump() == before


def test_an_atomic_change_is_all_or_nothing(live):
    remote = live.nodes["wire_loop"]
    before = remote.dump()
    asked = [Parameter("wire.speed", value=0.0123), Parameter("wire.margin", value=math.inf)]
    assert not remote.ask("set_parameters_atomically", asked).result.successful
    assert remote.dump() == before


@pytest.mark.parametrize("name", NODES)
def test_a_dump_loads_into_the_node_and_into_a_launch(live, tmp_path, name):
    remote = live.nodes[name]
    (path := tmp_path / "dump.yaml").write_text(
        yaml.dump({"/**": {"ros__parameters": remote.dump()}})
    )
    loaded = list(parameter_dict_from_yaml_file(str(path), use_wildcard=True).values())
    assert [
        r.reason for r in remote.ask("set_parameters", loaded).results if not r.successful
    ] == []
    path.write_text(path.read_text().replace("/**", name))
    recording = {"record": "true", "record_to": str(live.log.parent / "runs")}
    assert plan("cell", {"params_file": str(path), **recording})


def test_a_changed_speed_times_the_next_plan_and_is_replayed(live):
    photo = np.zeros((100, 200), np.uint8)
    cv2.line(photo, (40, 50), (160, 50), 255, 9, cv2.LINE_AA)  # 60 mm
    goal = PlayWire.Goal(mm_per_px=0.5, preview_only=True)
    goal.photo.data = array.array("B", cv2.imencode(".png", photo)[1].tobytes())
    game = live.client.action(PlayWire, "wire/play")
    live.client.watch(StepLog, "wire/steps", LATCHED)
    live.until(game.server_is_ready)
    live.until(lambda: live.client.node.count_subscribers("wire/steps") == 2, "the recorder")
    assert live.nodes["wire_loop"].set("wire.speed", "1e-2").successful
    sent = game.send_goal_async(goal)
    live.until(sent.done)
    result = live.result(sent.result())[1]
    assert (result.message, result.duration > 0.06 / 0.01) == ("", True)
    live.latest("wire/steps")
    live.launcher.send_signal(signal.SIGINT)  # So this is the last test of the launched cell.
    live.launcher.wait()
    (bag,) = (live.log.parent / "runs").glob("bag_*")
    assert_replays(bag, only=["wire"])
