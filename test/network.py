"""Two network namespaces of our own, joined by a cable and by nothing else."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

CABLE = "cable"
OPEN = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
"""The namespaces have no other interface, so this reaches nothing but the other one."""


@contextmanager
def two_hosts():
    """For each, the words that run a command on it."""
    if not shutil.which("ip"):
        pytest.skip("needs ip, from iproute2")
    names = [f"hrc_{os.getpid()}_{letter}" for letter in "ab"]

    def ip(*words):
        done = subprocess.run(["ip", *words], capture_output=True, text=True, check=False)
        if done.returncode:
            pytest.skip(f"needs the right to make network namespaces: {done.stderr.strip()}")

    with ExitStack() as stack:
        for name in names:
            ip("netns", "add", name)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name], check=False)
        peer = "peer", "name", CABLE, "netns", names[1]
        ip("-n", names[0], "link", "add", "name", CABLE, "type", "veth", *peer)
        for number, name in enumerate(names, 1):
            ip("netns", "exec", name, "true")
            ip("-n", name, "address", "add", f"192.0.2.{number}/30", "dev", CABLE)
            for device in ("lo", CABLE):
                ip("-n", name, "link", "set", device, "up")
        yield [["ip", "netns", "exec", name] for name in names]
