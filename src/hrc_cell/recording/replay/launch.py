"""The launch arguments with which the viewers find a played bag's topics and frames."""

import re
from contextlib import suppress
from itertools import islice

from hrc_cell.cell.common import TOPIC
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.storage.base import load_yaml

_LONGEST, _MOST_CELLS = 100, 16


def launch_arguments(bag: Bag) -> list[str] | None:
    """As `key:=value`, or None unless the bag is of one cell. Each is safe to paste in a shell."""
    states = [t for t, kind in bag.topics.items() if kind == kinds.SAFETY_STATE]
    states = [t for t in states if t.endswith("/safety/state") and "/replay/" not in t]
    if len(states) != 1:
        return None
    found = {"namespace": states[0].removesuffix("/safety/state").strip("/")}
    with suppress(*kinds.MISFIT):
        found["robot"] = str(load_yaml(bag.cell_file or "")["arms"][0]["robot"])
    with suppress(*kinds.MISFIT):
        found["prefix"] = _prefix(bag, found["namespace"])
    return [
        f"{key}:={value}"
        for key, value in found.items()
        if len(value) <= _LONGEST and re.fullmatch(TOPIC, value)
    ]


def _prefix(bag: Bag, namespace: str) -> str:
    """/tf_static may have the frames of other cells too, and then only a like name tells."""
    prefixes = set()
    for _, _, message in islice(bag.messages({"/tf_static"} & bag.topics.keys()), _MOST_CELLS):
        frames = [str(transform.child_frame_id) for transform in message.transforms]
        prefixes |= {frame.removesuffix("/world") for frame in frames if frame.endswith("/world")}
    return prefixes.pop() if len(prefixes) == 1 else namespace * (namespace in prefixes)
