"""The shipped rviz2 configurations, fitted to one cell or one motion."""

import copy
import math
from typing import Any

import numpy as np
import yaml

from hrc_cell.cell.load import Cell
from hrc_cell.recording.motion import Motion, framing
from hrc_cell.resources import config_dir
from hrc_cell.robot.frames import Array

FEEDER_TOPIC = "{}/markers"
_DISTANCE = 2.8
"""Radii from which rviz's lens, of 45 degrees, takes in a ball."""


def configuration(cell: Cell, prefix: str) -> dict[str, Any]:
    """One display for each scanner, wrench and feeder of the cell, and none for what it lacks."""
    document, feeders = _shipped("cell"), cell.settings.feeders
    manager = document["Visualization Manager"]
    feeling = [limb for view in cell.views if view.wrench_source for limb in view.limbs]
    topics = {
        "Scan": {f"Scan: {s.name}": s.topic for s in cell.settings.safety.scanners},
        "Wrench": {f"Wrench: {limb.name}": f"{limb.name}/wrench" for limb in feeling},
        "Feeder": {f"Feeder: {name}": FEEDER_TOPIC.format(name) for name in feeders},
        "Camera": {"Camera": cell.camera.topics.colour} if cell.camera else {},
    }
    present: dict[str, object] = {"Wire path": cell.settings.wire}
    present |= dict.fromkeys(("Annotated", "Segmented depth"), cell.settings.vision)
    displays = []
    for display in manager["Displays"]:
        if display["Name"] in topics:
            for name, topic in topics[display["Name"]].items():
                displays.append(copy.deepcopy(display) | {"Name": name})
                displays[-1]["Topic"]["Value"] = topic
        elif present.get(display["Name"], True):
            displays.append(display | {"TF Prefix": prefix} if "TF Prefix" in display else display)
    manager["Displays"] = displays
    if feeders:
        floor = np.vstack([cell.arm.base.xyz[:2], *(one.floor for one in feeders.values())])
        low = np.append(floor.min(axis=0), 0.0)
        high = np.append(floor.max(axis=0), max(one.height for one in feeders.values()))
        radius = max(float(np.linalg.norm(high - low)) / 2, 3.0)
        _aim(manager, (low + high) / 2, radius, 1.0, 0.0)
    return document


def for_motion(motion: Motion) -> dict[str, Any]:
    """With a camera and a grid that suit its size."""
    document, whole = _shipped("show"), framing(motion.sketches)
    manager = document["Visualization Manager"]
    _aim(manager, whole.centre, whole.radius, whole.pitch, whole.floor)
    manager["Views"]["Current"] |= {
        "Yaw": motion.azimuth % math.tau,
        "Pitch": min(max(motion.elevation, -1.56), 1.56),
        "Near Clip Distance": max(whole.radius / 50, 0.001),
    }
    return document


def _shipped(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((config_dir() / "rviz" / f"{name}.rviz").read_text()))


def _aim(manager: dict[str, Any], centre: Array, radius: float, pitch: float, floor: float) -> None:
    """Point the camera at a ball, and lay the grid below it."""
    manager["Views"]["Current"] |= {
        "Distance": _DISTANCE * radius,
        "Focal Point": dict(zip("XYZ", centre.tolist(), strict=True)),
    }
    x, y = (np.rint(centre[:2] / pitch) * pitch).tolist()
    (grid,) = (display for display in manager["Displays"] if display["Name"] == "Floor")
    grid |= {"Cell Size": pitch, "Offset": {"X": x, "Y": y, "Z": floor}}
    grid["Plane Cell Count"] = 2 * math.ceil(radius / pitch) + 2
