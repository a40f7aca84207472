"""How long one side's six-axis cycle takes when it follows a sleep, as in the servo."""

import time

import numpy as np
from scipy.spatial.transform import Rotation

from _live import microseconds
from hrc_cell.passivity import ChannelSettings, Side
from hrc_cell.robot.frames import Array, transform

DT = 1e-3


def plain_coupling(pose: Array, twist: Array, goal: Array) -> Array:
    """The baseline: a six-axis spring and damper in numpy and scipy, with no passivity layer."""
    turn = Rotation.from_matrix(goal[:3, :3] @ pose[:3, :3].T).as_rotvec()
    return np.concatenate([1000 * (goal[:3, 3] - pose[:3, 3]), 20 * turn]) - 50 * twist


def cycles(method: str, count: int) -> Array:
    """Seconds, for the leader and the follower. Every tenth cycle receives and sends too."""
    settings = ChannelSettings(method=method)
    sides, packets = (Side("leader", settings), Side("follower", settings)), [None, None]
    seconds = np.zeros((count + 100, 2))
    for own, side in enumerate(sides):
        side.engage(own + 1)
        packets[own] = side.send()
    for now, row in enumerate(seconds):
        for own, side in enumerate(sides):
            swing, speed = np.sin(now * DT - 0.05 * own), np.cos(now * DT - 0.05 * own)
            pose = transform(np.full(3, 0.1 * swing), (0, 0, swing))
            twist = speed * np.array([0.1, 0.1, 0.1, 0, 0, 1])
            time.sleep(DT)
            start = time.perf_counter()
            if now % 10 == 0:
                side.receive(packets[1 - own])
            side.step(pose, twist, DT)
            if now % 10 == 0:
                packets[own] = side.send()
            row[own] = time.perf_counter() - start
    if not all(side.live for side in sides):
        raise SystemExit(f"the sides were not engaged: {[side.reason for side in sides]}")
    return seconds[100:]


def step_times(count: int) -> dict[str, object]:
    """The headline is the worst of the 99th percentiles."""
    times = {}
    for method in ("tdpa", "waves"):
        for role, seconds in zip(("leader", "follower"), cycles(method, count).T, strict=True):
            times[f"{method}_{role}"] = microseconds(seconds, "step")
    worst = max(row["step_p99_us"] for row in times.values())
    seconds, pose, goal = np.zeros(count), transform(rpy=(0, 0, 1)), transform(rpy=(0, 0.1, 1))
    for now in range(count):
        time.sleep(DT)
        start = time.perf_counter()
        plain_coupling(pose, np.zeros(6), goal)
        seconds[now] = time.perf_counter() - start
    return {"step_us": worst, "steps": times | {"plain_numpy": microseconds(seconds, "step")}}
