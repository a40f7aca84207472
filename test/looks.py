"""A cell whose camera looks down at a bench from the arm's home, and a detector for its parts."""

import functools
import math
import tempfile
from pathlib import Path

import numpy as np

from detectors import quick_model
from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.robot.frames import inverse, rpy_of, transform
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.sim.camera import SimCamera
from hrc_cell.sim.placed import Placed
from hrc_cell.vision.detector import Example
from hrc_cell.vision.images import Box
from loose import BLOCK, PARALLEL, PIN, TOP, bench

BLUE, BRASS = [0.15, 0.3, 0.8, 1], [0.85, 0.7, 0.25, 1]
SHAPES = [BLOCK | {"colour": BLUE}, PIN | {"colour": BRASS}]
KINDS = [
    {"name": "block", "shapes": SHAPES},
    {"name": "shiny", "shapes": SHAPES, "shine": 0.6},
    {"name": "slab", "shapes": [BLOCK | {"size": [0.09, 0.07, 0.02], "colour": BLUE}]},
    {"name": "ball", "shapes": [{"radius": 0.015, "pose": {"xyz": [0, 0, 0.015]}, "colour": BLUE}]},
    {"name": "tag", "shapes": [{"size": [0.05, 0.03, 0.002], "colour": BLUE}]},
]
SIZES = [{"label": label, "size": [0.05, 0.03, 0.02]} for label in ("block", "shiny")]
HOME = [0, -0.95, 1.85, 0, math.pi / 2 - 0.9, 0]
MIDDLE = np.array([0.6, 0.0, TOP])
OVER = transform(np.add(MIDDLE, (0, 0, 0.35)), (math.pi, 0, 0.2))


def at(x=0.0, y=0.0, z=0.0, yaw=0.0, pitch=0.0):
    return transform(np.add(MIDDLE, (x, y, z)), (0, pitch, yaw))


def built(data):
    return build_cell(CellFile.model_validate(data), "the test's cell")


@functools.cache
def _mount():
    cell = built(bench(PARALLEL, home=HOME))
    flange = Kinematics(cell.urdf, cell.robot.joints).pose(cell.robot.home, "arm_tool")
    return inverse(flange) @ OVER


def content(gripper=PARALLEL, parts=(), camera=None, **vision):
    """The camera is fixed, unless `camera` has settings for one on the flange."""
    data = bench(gripper, parts=[{"kind": kind, "pose": as_pose(pose)} for kind, pose in parts])
    data["arms"][0]["home"] = HOME
    lens = {"depth": True, "width": 320, "height": 240, "field_of_view": 0.48}
    if camera is None:
        data["camera"] = lens | {"pose": as_pose(OVER)}
    else:
        data["arms"][0]["tools"][0]["camera"] = lens | {"pose": as_pose(_mount())} | camera
    data["sim"]["part_kinds"], data["vision"] = KINDS, {"parts": SIZES} | vision
    return data


def as_pose(matrix):
    return {"xyz": matrix[:3, 3].tolist(), "rpy": rpy_of(matrix).tolist()}


def rendered(cell, parts, seed=0):
    """The picture, and the simulator's boxes with errors like a detector's."""
    camera, random = SimCamera(cell, seed=seed), np.random.default_rng(seed)
    camera.place(OVER, [Placed(number, *part) for number, part in enumerate(parts)])
    boxes = [
        Box(one.part.kind, 0.9, tuple(np.add(one.box, random.uniform(-1, 1, 4)).tolist()))
        for one in camera.truth()
    ]
    return camera.picture(), boxes


@functools.cache
def _folder():
    cell, folder, examples = built(content()), tempfile.TemporaryDirectory(), []
    for seed in range(12):
        random = np.random.default_rng(seed)
        spots = [(x, 0) + random.uniform(-1, 1, 2) * (0.005, 0.03) for x in (-0.07, 0, 0.07)]
        parts = [("block", at(*spot, yaw=random.uniform(0, 6))) for spot in spots]
        picture, boxes = rendered(cell, parts, seed)
        examples.append(Example(picture.rgb, boxes))
    quick_model(examples, Path(folder.name, "blocks.model"))
    return folder


def blocks_model():
    """Trained once in a run. Do not change it."""
    return Path(_folder().name, "blocks.model")
