"""The model file: safetensors, which holds numbers and a JSON header, and no code or graph."""

import hashlib
import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from hrc_cell.errors import InputError
from hrc_cell.files import read_bytes, write_atomic
from hrc_cell.settings import validate_settings
from hrc_cell.vision.detector.backbone import Backbone
from hrc_cell.vision.detector.finder import find
from hrc_cell.vision.detector.judge import judge
from hrc_cell.vision.detector.model import FORMAT, Detector, Header, checksum
from hrc_cell.vision.detector.pretrained import Tensors

MAX_BYTES = 64 * 2**20
MAX_THREADS = 64
_MAX_TENSORS = 1000
_MAX_WIDTH, _MAX_STEM = 2048, 128
_MAX_KERNEL = 7
_MAX_CROP_CELLS = 100


def save_model(path: Path | str, detector: Detector) -> None:
    """Replace `path` in one step. The backbone goes inside, so the file needs nothing else."""
    write_atomic(Path(path), detector.to_bytes())


def load_model(path: Path | str, threads: int = 1) -> Detector:
    """The detector in a file, run on `threads` threads. Raises InputError for a bad file."""
    check_threads(threads)
    data = read_bytes(Path(path), MAX_BYTES, "model")
    try:
        tensors = load(data)
        about = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
        fields = dict(json.loads(about[FORMAT]))
    except (SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: this is not a detector's model, or it is cut short. Give a file that "
            "'hrc vision train' wrote."
        ) from error
    stated = fields.pop("checksum", None)
    header = validate_settings(fields, Header, str(path))
    damaged = f"{path}: the model is damaged. Copy it again, or train it again."
    if stated != checksum(header, tensors) or not _within_limits(tensors):
        raise InputError(damaged)
    try:
        detector = _assemble(header, tensors, threads)
    except Exception as error:  # ONNX Runtime's errors have no base of their own.
        raise InputError(damaged) from error
    detector.digest = hashlib.sha256(data).hexdigest()
    return detector


def is_model(path: Path) -> bool:
    """Whether a file starts as a model does, or is empty: replacing it loses nothing else."""
    try:
        with path.open("rb") as file:
            start = file.read(100)
    except OSError:
        return False
    return not start or f'{{"__metadata__":{{"{FORMAT}"'.encode() in start


def check_threads(threads: int) -> None:
    """Refuse a number of threads that makes no sense."""
    if not 1 <= threads <= MAX_THREADS:
        raise InputError(f"{threads} threads were asked for. Give 1 to {MAX_THREADS}.")


def _within_limits(tensors: Tensors) -> bool:
    return (
        len(tensors) <= _MAX_TENSORS
        and len(np.atleast_1d(tensors.get("judge/place", []))) <= _MAX_CROP_CELLS
        and len(np.atleast_1d(tensors.get("backbone/conv1.weight", []))) <= _MAX_STEM
        and all(
            value.dtype in (np.float32, np.int8, np.int32)
            and 0 < min(value.shape, default=0) <= max(value.shape) <= _MAX_WIDTH
            and max(value.shape[2:], default=1) <= _MAX_KERNEL
            and np.isfinite(value).all()
            for value in tensors.values()
        )
    )


def _assemble(header: Header, tensors: Tensors, threads: int) -> Detector:
    """Both stages run once here, so that weights which do not fit fail now and not in a cell."""
    network, finding, judging = (
        {name.removeprefix(part): value for name, value in tensors.items() if name.startswith(part)}
        for part in ("backbone/", "finder/", "judge/")
    )
    backbone, blank = Backbone(network, threads), np.zeros((32, 32, 3), np.uint8)
    with np.errstate(over="raise", invalid="raise"):
        find(backbone, finding, blank, header.side, -1)
        _, chances, boxes = judge(backbone, judging, blank, np.array([[0.0, 0, 32, 32]]), 1)
    if chances.shape != (1, len(header.classes)) or boxes.shape != (1, 4):
        raise ValueError("the outputs do not fit the header")
    return Detector(header, backbone, finding, judging)
