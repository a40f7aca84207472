"""The shipped pick-and-place cells with plain parts, which a tiny detector can tell apart."""

import functools
import tempfile
from pathlib import Path

import yaml

from detectors import quick_model
from hrc_cell.cell.load import cell_path, load_cell
from hrc_cell.sim import studio
from hrc_cell.vision.detector import Example


def block(name, colour):
    shape = {"size": [0.05, 0.03, 0.02], "pose": {"xyz": [0, 0, 0.01]}, "colour": [*colour, 1]}
    return {"name": name, "mass": 0.06, "shapes": [shape]}


KINDS = [block("finished", (0.1, 0.3, 0.8)), block("faulty", (0.8, 0.15, 0.1))]


def content(name="pick_place", trays=4):
    data = yaml.safe_load(cell_path(name).read_text())
    data["sim"] |= {"part_kinds": KINDS, "parts": [], "round": data["sim"]["round"][:trays]}
    data["pick_place"] |= {"trays": data["pick_place"]["trays"][:trays], "least_score": 0.5}
    return data


def written(folder, data):
    (path := Path(folder, "picking.yaml")).write_text(yaml.safe_dump(data))
    return path


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    cell = load_cell(str(written(folder.name, content())))
    photos = (Example(*photo) for photo in studio.photos(cell, 24, 0))
    quick_model(photos, Path(folder.name, "blocks.model"), 0.25)
    return folder


def blocks_model():
    return Path(_folder().name, "blocks.model")
