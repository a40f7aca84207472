from functools import cache

import pytest

from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import node_environment
from hrc_cell.launching.hosts import on_this_host
from hrc_cell.launching.plan import plan


@cache
def whole(cell="wire_bench"):
    nodes = plan("cell", {"cell": cell})
    return (*nodes, nodes[0]._replace(executable="view", robot="", optional=True))


def split(here="", elsewhere="", nodes=None):
    kept = on_this_host(nodes or whole(), here, elsewhere)
    return {n.name: n.parameters.get("here") or n.parameters.get("elsewhere") for n in kept}


def test_two_launches_start_each_node_once_and_the_safety_node_expects_the_others():
    assert split(here="wire_loop, recorder") == {
        "host": "wire_loop,recorder",
        **dict.fromkeys(["wire_loop", "recorder", "view"]),
    }
    assert split(elsewhere="recorder,wire_loop") == {
        "safety": "wire_loop,recorder",
        **dict.fromkeys(["controller", "sim", "view"]),
    }
    assert split(here="view") == {"view": None}
    assert on_this_host(whole(), "", "") == list(whole())


def test_real_robots_can_have_a_host_each():
    real = [node for node in whole("two_arms") if node.executable != "sim"]
    assert list(split(here="ur_controller", nodes=real)) == ["host", "ur_controller", "view"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"here": "safety", "elsewhere": "sim"}, "Keep one"),
        ({"here": "safty"}, "names 'safty'. This launch's nodes are controller,wire_loop,safety"),
        ({"here": "safety,"}, "names ''"),
        ({"elsewhere": "sim"}, "controller and sim share a local socket"),
        ({"elsewhere": "controller,wire_loop,safety,sim,recorder"}, "leaves no node"),
    ],
)
def test_a_split_that_cannot_work_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        split(**arguments, nodes=whole()[:-1])


@pytest.mark.parametrize(("given", "used"), [("", "LOCALHOST"), ("SUBNET", "SUBNET")])
def test_only_a_value_opens_discovery(monkeypatch, given, used):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", given)
    assert node_environment()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == used
