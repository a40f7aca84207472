"""Whether vision costs the servo any deadline: a live UR10e cell at 500 Hz, in alternate windows.

In one kind of window nothing asks for a picture. In the other, a subscriber keeps the camera and
the vision node looking at a tray as fast as they can. The arm holds the camera still all the while.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from vision_msgs.msg import Detection3DArray

from _live import columns_of, launched
from hrc_cell.cell.load import load_cell
from hrc_cell.client import Pose, connect
from hrc_cell.nodes.client import CellClient
from hrc_cell.recording.bag import read_bag
from servo import missed_fraction

_WINDOW, _SETTLING = 10.0, 1.5


def measure(model: Path, windows: int = 6) -> dict[str, Any]:
    """That many windows of each kind."""
    cell, namespace = load_cell("pick_place_ur10e"), f"bench_{os.getpid()}"
    data = yaml.safe_load(cell.to_yaml())
    data["vision"] |= {"model": str(model), "rate": 30}
    starts: dict[str, list[float]] = {"idle": [], "looking": []}
    seen: list[int] = []
    with tempfile.TemporaryDirectory() as name:
        (file := (folder := Path(name)) / "cell.yaml").write_text(yaml.safe_dump(data))
        arguments = f"cell:={file}", "record:=true", f"record_to:={folder}"
        with launched(namespace, *arguments, log=folder / "log"), CellClient(namespace) as client:
            client.reset_simulation()
            with connect(namespace) as running:
                running.arm().move(Pose((0.815, 0, 0.98), (np.pi, 0, np.pi)))
                running.look(30)
            for kind in list(starts) * windows:
                listener = kind == "looking" and client.node.create_subscription(
                    Detection3DArray,
                    "vision/detections",
                    lambda m: seen.append(len(m.detections)),
                    10,
                )
                time.sleep(_SETTLING)
                starts[kind].append(time.monotonic())
                time.sleep(_WINDOW)
                if listener:
                    client.node.destroy_subscription(listener)
            time.sleep(_SETTLING)
        log = columns_of([m for _, _, m in read_bag(min(folder.glob("bag_*")), ["arm/steps"])])
    period, lateness = cell.robot.period, log["done"] - log["due"]
    count, result = round(_WINDOW / period), {}
    for kind, times in starts.items():
        firsts = [int(log["slot"][np.flatnonzero(log["due"] >= at)[0]]) for at in times]
        shares = [missed_fraction(log["slot"], lateness, first, count, period) for first in firsts]
        result[f"missed_{kind}"] = [round(share * count) for share in shares]
    return result | {
        "slots_in_each_window": count,
        "looks_a_second": round(len(seen) / (windows * (_WINDOW + _SETTLING)), 1),
        "parts_in_a_look": float(np.median(seen)),
        "latched_after_the_start": bool(
            log["latched"][log["due"] >= starts["idle"][0]][:-2000].any()
        ),
    }
