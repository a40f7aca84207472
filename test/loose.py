"""A bench with loose parts under a gripper, for any robot."""

import math

import yaml

from hrc_cell.client import Pose, simulate

TOP = 0.75
FINGERS = {"length": 0.05, "width": 0.016, "thickness": 0.006}
DIGITAL = {"kind": "digital", "output": "DO0", "sensor": "DI0", "stroke": 0.06, "time": 0.2}
DIGITAL |= {"force": 40, "fingers": FINGERS}
PARALLEL = DIGITAL | {"kind": "parallel", "force": 160, "force_outputs": ["DO6", "DO7"]}
PARALLEL |= {"gap_outputs": ["DO1", "DO2", "DO3", "DO4"]}
VACUUM = {"kind": "vacuum", "output": "DO0", "sensor": "DI0", "time": 0.2, "cup_diameter": 0.015}
HAND = {"kind": "yumi_hand", "force": 20, "fingers": FINGERS}
BLOCK = {"size": [0.05, 0.03, 0.02], "pose": {"xyz": [0, 0, 0.01]}}
PIN = {"radius": 0.005, "length": 0.01, "pose": {"xyz": [0.017, 0, 0.025]}}
KINDS = [
    {"name": "block", "mass": 0.06, "shapes": [BLOCK | {"colour": [0.2, 0.4, 0.8, 1]}, PIN]},
    {"name": "ingot", "mass": 8, "shapes": [BLOCK]},
    {"name": "chip", "mass": 0.001, "shapes": [BLOCK]},
]


def bench(gripper, robot="kr6", parts=(), **arm):
    """A cell file's content."""
    tool = {"tcp": {"xyz": [0, 0, 0.12]}, "gripper": gripper}
    arm = {"robot": robot, "base": {"xyz": [0, 0, TOP]}, "cartesian": False, "tools": [tool]} | arm
    return {
        "version": 1,
        "arms": [arm],
        "fixtures": [{"name": "table", "size": [2, 2, TOP], "pose": {"xyz": [0, 0, TOP / 2]}}],
        "safety": {"own_wiring": True, "emergency_stops": [{"name": "emergency_stop"}]},
        "sim": {"part_kinds": KINDS, "parts": list(parts)},
    }


def simulated(folder, data):
    (folder / "cell.yaml").write_text(yaml.safe_dump(data))
    return simulate(folder / "cell.yaml")


def down(x, y, height, yaw=0.0):
    return Pose((x, y, TOP + height), (math.pi, 0, yaw))
