"""The generated types are the standard ones, and they cross DDS."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from ament_index_python import get_package_share_path
from rosbags.typesys import Stores, get_typestore

# From control_msgs 6.8.0, Kilted's series. An action's hash covers every type within it.
UPSTREAM_HASHES = {
    "GripperCommand": ("RIHS01_e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84"),
    "FollowJointTrajectory": (
        "RIHS01_ff29901b2693f5deb847e96084a1c2cdb26e70b7c847be21859b70a55fb29cf0"
    ),
}


def installed_hash(name):
    package, _, path = name.partition("/")
    description = json.loads((get_package_share_path(package) / f"{path}.json").read_text())
    return {row["type_name"]: row["hash_string"] for row in description["type_hashes"]}[name]


def test_tf_has_the_hash_that_rosbags_computes_for_the_standard_type():
    name = "tf2_msgs/msg/TFMessage"
    assert installed_hash(name) == get_typestore(Stores.ROS2_JAZZY).hash_rihs01(name)


@pytest.mark.skipif("/.venv-" in sys.prefix, reason="the hashes are those of the Kilted wheels")
@pytest.mark.parametrize("action", UPSTREAM_HASHES)
def test_the_control_actions_have_upstreams_hashes(action):
    assert installed_hash(f"control_msgs/action/{action}") == UPSTREAM_HASHES[action]


def test_messages_and_actions_make_a_round_trip():
    variables = {"ROS_DOMAIN_ID": "85", **os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    command = [sys.executable, Path(__file__).with_name("round_trip.py")]
    output = subprocess.check_output(command, env=variables, text=True, timeout=60)
    assert output.split() == [str(2**40), "tool", "7", "0.25"]
