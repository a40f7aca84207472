"""The shipped rviz2 configuration, fitted to one cell."""

import copy
from typing import Any

import yaml

from hrc_cell.cell.load import Cell
from hrc_cell.resources import config_dir


def configuration(cell: Cell, prefix: str) -> dict[str, Any]:
    """One display for each of the cell's scanners and wrenches, and none for what it lacks."""
    document: dict[str, Any] = yaml.safe_load((config_dir() / "rviz" / "cell.rviz").read_text())
    manager = document["Visualization Manager"]
    feeling = [limb for view in cell.views if view.wrench_source for limb in view.limbs]
    topics = {
        "Scan": {f"Scan: {s.name}": s.topic for s in cell.settings.safety.scanners},
        "Wrench": {f"Wrench: {limb.name}": f"{limb.name}/wrench" for limb in feeling},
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
    return document
