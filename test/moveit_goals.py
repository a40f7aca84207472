"""Straight moves, timed and sampled as MoveIt does it, right at the limits that we export."""

import numpy as np
import yaml

from hrc_cell.commissioning.moveit import moveit_files
from hrc_cell.robot.trajectory import Waypoints

_exported = {}


def time_optimal(cell, start, end, scaling=1.0, last_interval=None):
    """A point every 0.1 s and one at the end. Each has the speed of up to a millisecond later."""
    if (key := cell.robot.name) not in _exported:
        _exported[key] = yaml.safe_load(moveit_files(cell)["joint_limits.yaml"])["joint_limits"]
    rows, way = [_exported[key][name] for name in cell.robot.joints], end - start
    top, push = (
        1 / max(abs(way) / [row[f"max_{limit}"] for row in rows])
        for limit in ("velocity", "acceleration")
    )
    push *= scaling
    top = min(scaling * top, np.sqrt(push))
    duration = 1 / top + top / push
    times = np.append(np.arange(0, duration, 0.1 if scaling == 1 else 1.0), duration)
    if last_interval:
        times = np.append(times[times < duration - 0.05], [duration - last_interval, duration])

    def speed(time):
        return np.minimum(push * np.minimum(time, duration - time), top).clip(0)

    rising, falling = np.minimum(times, top / push), (times - duration + top / push).clip(0)
    along = push * (rising**2 - falling**2) / 2 + top * (times - rising)
    change = push * (1.0 * (times < top / push) - (falling > 0))
    state = (np.outer(values, way) for values in (along, speed(times + 1e-3), change))
    return Waypoints(cell.robot.joints, times, start + next(state), *state)
