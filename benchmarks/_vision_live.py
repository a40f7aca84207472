"""Whether vision costs the servo any deadline: a live UR10e cell at 500 Hz, in alternate windows.

In one kind of window nothing asks for a picture. In the other, a subscriber keeps the camera and
the vision node looking at a tray as fast as they can. The arm holds the camera still all the while.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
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

_SETTLING = 2.0


def measure(model: Path, windows: int = 6, seconds: float = 10.0) -> dict[str, Any]:
    """That many windows of each kind, each so long."""
    cell, namespace = load_cell("pick_place_ur10e"), f"bench_{os.getpid()}"
    data = yaml.safe_load(cell.to_yaml())
    data["vision"] |= {"model": str(model), "rate": 30}
    starts: dict[str, list[float]] = {"idle": [], "looking": []}
    seen: list[tuple[float, int]] = []
    with tempfile.TemporaryDirectory() as name:
        (file := (folder := Path(name)) / "cell.yaml").write_text(yaml.safe_dump(data))
        arguments = f"cell:={file}", "record:=true", f"record_to:={folder}"
        with launched(namespace, *arguments, log=folder / "log"), CellClient(namespace) as client:
            client.reset_simulation()
            with connect(namespace) as running:
                running.arm().move(Pose((0.815, 0, 0.98), (np.pi, 0, np.pi)))
                running.look(30)
            for kind in list(starts) * windows:
                with _listening(namespace, seen) if kind == "looking" else nullcontext():
                    time.sleep(_SETTLING)
                    starts[kind].append(time.monotonic())
                    time.sleep(seconds)
            time.sleep(_SETTLING)
        log = columns_of([m for _, _, m in read_bag(min(folder.glob("bag_*")), ["arm/steps"])])
    period, lateness = cell.robot.period, log["done"] - log["due"]
    count, result = round(seconds / period), {}
    for kind, times in starts.items():
        firsts = [int(log["slot"][np.flatnonzero(log["due"] >= at)[0]]) for at in times]
        shares = [missed_fraction(log["slot"], lateness, first, count, period) for first in firsts]
        result[f"missed_{kind}"] = [round(share * count) for share in shares]
    looks = [n for at, n in seen if any(0 <= at - start < seconds for start in starts["looking"])]
    during = (log["due"] >= starts["idle"][0]) & (log["due"] < starts["looking"][-1] + seconds)
    return result | {
        "slots_in_each_window": count,
        "looks_a_second": round(len(looks) / (windows * seconds), 1),
        "parts_in_a_look": float(np.median(looks)),
        "latched": bool(log["latched"][during].any()),
    }


@contextmanager
def _listening(namespace: str, seen: list[tuple[float, int]]) -> Iterator[None]:
    """From the first result on. `seen` gets the time of each, and its number of parts."""

    def note(found: Any) -> None:
        seen.append((time.monotonic(), len(found.detections)))

    with CellClient(namespace) as client:
        client.watch(Detection3DArray, "vision/detections", then=note)
        client.wait(lambda: client.latest, "vision/detections", 30)
        yield
