"""Chooses a reader for each topic, and feeds them the bag."""

import json
import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, write_atomic
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.recording.report.page import page
from hrc_cell.recording.report.pick_place import Sorting
from hrc_cell.recording.report.sensors import Joints, Scans, ToolSpeed, Winches, Wrench
from hrc_cell.recording.report.servo import ServoSteps
from hrc_cell.recording.report.sheet import Figure, Reader, Sheet
from hrc_cell.recording.report.teleop import TeleopSide
from hrc_cell.recording.report.timeline import Faults, SafetyStates, States
from hrc_cell.recording.report.vision import ANNOTATED, Looks
from hrc_cell.recording.report.wire import Overlay, Truth, board_of
from hrc_cell.recording.survey import Survey, survey

_READERS: dict[str, type[Reader]] = {
    kinds.STEP_LOG: ServoSteps,
    kinds.JOINT_STATE: Joints,
    kinds.WRENCH: Wrench,
    kinds.SCAN: Scans,
    kinds.SIM_TRUTH: Truth,
    kinds.PICK_PLACE: Sorting,
    kinds.TELEOP_STATE: TeleopSide,
}


def write_report(bag: Path, out: Path) -> None:
    """Write the page about `bag` to `out`.

    Raises:
        InputError: The bag cannot be read, or `out` exists or cannot be written.
    """
    check_outputs([out])
    if out.exists():
        raise InputError(f"{out} exists. Choose another name for the report.")
    with Bag(bag) as opened:
        html, _, _ = report_on(opened)
    write_atomic(out, html.encode())


def report_on(
    bag: Bag, progress: Callable[[str, float], None] = lambda *_: None
) -> tuple[str, Survey, list[Figure]]:
    """The page, the extent of the bag, and the figures at the top of the page."""
    extent = survey(bag)
    sheet = Sheet(extent.duration, bag.warn)
    sheet.turns_only = _turns_only(bag, extent)
    readers, overlays = _readers(bag, extent, sheet), _overlays(bag, extent, sheet)
    topics = {*readers, *(topic for overlay in overlays for topic in overlay.takers)}
    total = sum(extent.counts[topic] for topic in topics)
    with np.errstate(all="ignore"):
        for number, (topic, received, message) in enumerate(bag.messages(topics)):
            if number % 1000 == 0:
                progress("reading", min(number / max(total, 1), 1.0))
            if received > extent.end:  # The bag is still being recorded.
                continue
            try:
                if topic in readers:
                    readers[topic].take(extent.seconds(received), received, message)
                for take in filter(None, (overlay.takers.get(topic) for overlay in overlays)):
                    take(message)
            except kinds.MISFIT:
                bag.warn(f"{topic}: messages that are not laid out as expected are left out")
        parts: list[Reader | Overlay] = [*readers.values(), *overlays]
        for part in parts:
            try:
                part.finish()
            except kinds.MISFIT:
                bag.warn("a topic is not laid out as expected, and its figures are left out")
        sheet.figures = [figure for figure in sheet.figures if math.isfinite(figure.value)]
        return page(bag, extent, sheet), extent, sheet.figures


def _readers(bag: Bag, extent: Survey, sheet: Sheet) -> dict[str, Reader]:
    """A topic is left out if the servo's steps hold the same values at full rate."""
    present = {topic: bag.topics[topic] for topic in sorted(extent.counts)}
    arms = {t.removesuffix("status") for t, kind in present.items() if kind == kinds.ARM_STATUS}
    logs = [t for t, k in present.items() if k == kinds.STEP_LOG and not t.endswith("safety/steps")]
    logged = {_cell_of(topic) for topic in logs if not topic.endswith("vision/steps")}
    doubled = {f"{cell}joint_states" for cell in logged}
    doubled |= {a + n for a in arms if _cell_of(a) in logged for n in ("wrench", "wrench_raw")}
    faults: dict[str, Faults] = defaultdict(Faults)
    readers: dict[str, Reader] = {}
    for topic, kind in present.items():
        if kind in (kinds.SAFETY_STATE, kinds.ARM_STATUS):
            states = SafetyStates if kind == kinds.SAFETY_STATE else States
            readers[topic] = states(sheet, topic, faults[_cell_of(topic)])
        elif kind == kinds.POSE and topic.removesuffix("pose") in arms:
            readers[topic] = ToolSpeed(sheet, topic)
        elif kind == kinds.JOINT_STATE and topic.endswith(("/cable/winches", "/cable/tensions")):
            readers[topic] = Winches(sheet, topic)
        elif topic.endswith(ANNOTATED):
            readers[topic] = Looks(sheet, topic)
        elif kind in _READERS and topic not in doubled and not topic.endswith("safety/steps"):
            readers[topic] = _READERS[kind](sheet, topic)
    return readers


def _cell_of(topic: str) -> str:
    """The namespace of a topic such as `arm/steps`, with its last slash."""
    return "".join(f"{part}/" for part in topic.split("/")[:-2])


def _overlays(bag: Bag, extent: Survey, sheet: Sheet) -> list[Overlay]:
    overlays = []
    for topic in (topic for topic in extent.counts if topic.endswith("/wire/path")):
        cell = _cell_of(topic)
        if (board := board_of(_cell_file(bag, cell))) is None:
            bag.warn(f"{topic} is not drawn, since the bag has no cell file to place the board")
            continue
        poses = [t for t in extent.counts if bag.topics[t] == kinds.POSE and _cell_of(t) == cell]
        truth = f"{cell}sim/truth"
        tracked = poses[0] if len(poses) == 1 and truth not in extent.counts else truth
        overlays.append(Overlay(sheet, topic, board, tracked))
    return overlays


def _cell_file(bag: Bag, cell: str) -> str | None:
    """Another recorder's bag has it only in the states that the interlock logs."""
    with suppress(*kinds.MISFIT):
        for _, _, log in bag.messages(() if bag.cell_file else [f"{cell}safety/steps"]):
            for event in map(json.loads, log.events):
                if isinstance(text := event.get("cell"), str):
                    return text
    return bag.cell_file


def _turns_only(bag: Bag, extent: Survey) -> bool:
    topics = [topic for topic in extent.counts if topic.endswith("robot_description")]
    with suppress(*kinds.MISFIT):
        for _, _, urdf in bag.messages(topics if len(topics) == 1 else ()):
            return "<joint" in urdf.data and "prismatic" not in urdf.data
    return False
