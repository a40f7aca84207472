"""The detector on real photos, through `hrc vision train` and `hrc vision eval`."""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from _vision_detector_baseline import baseline_map50
from hrc_cell.errors import HrcError
from hrc_cell.vision.annotating import read_rgb
from hrc_cell.vision.detector import load_model
from hrc_cell.vision.detector.pretrained import DEFAULT, read_backbone
from hrc_cell.vision.labels import read_labels

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "detection"
VISION = [sys.executable, "-m", "hrc_cell.cli", "vision"]


def measure(data: Path = DATA, effort: float = 1.0, seed: int = 0) -> dict[str, Any]:
    """`data` holds bolts_washers and cards. The figures of one that is absent are left out."""
    result: dict[str, Any] = {}
    for name, prefix in (("bolts_washers", ""), ("cards", "cards_")):
        if not (data / name).is_dir():
            continue
        read_backbone(DEFAULT)  # So that the download is not timed.
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model")
            figures = _train(data / name / "train", model, effort, seed)
            command = [*VISION, "eval", model, data / name / "test", "--json"]
            scores = json.loads(subprocess.check_output(command))
            figures["map50"] = round(scores["map50"], 3)
            figures["ap50"] = {k: round(v["ap50"], 3) for k, v in scores["classes"].items()}
            figures["baseline_map50"] = round(baseline_map50(data / name, effort, seed), 3)
            if not prefix:
                figures |= _time(model, data / name / "test")
        result |= {prefix + key: value for key, value in figures.items()}
    return result


def _train(photos: Path, model: Path, effort: float, seed: int) -> dict[str, Any]:
    options = ["--out", model, "--effort", str(effort), "--seed", str(seed), "--json"]
    began, kilobytes = time.perf_counter(), 0
    with subprocess.Popen([*VISION, "train", photos, *options], stdout=subprocess.PIPE) as child:
        while child.poll() is None:
            # The peak that wait4 reports would include this process's, from before the exec.
            with suppress(OSError):
                if peak := re.search(
                    r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()
                ):
                    kilobytes = int(peak[1])
            time.sleep(0.1)
        seconds, report = time.perf_counter() - began, json.loads(child.communicate()[0] or "{}")
    if child.returncode:
        raise HrcError(report.get("error", "hrc vision train failed."))
    return {
        "train_s": round(seconds, 1),
        "train_gb": round(kilobytes * 1024 / 1e9, 2),
        "held_out_map50": round(report["held_out"]["map50"], 3),
    }


def _time(model: Path, photos: Path) -> dict[str, float]:
    """On the crowded middle 640 x 480 pixels of each photo, which the model does not shrink."""
    pictures = []
    for path, (width, height), _ in read_labels(photos).photos:
        left, top = (width - 640) // 2, (height - 480) // 2
        pictures.append(read_rgb(path)[top : top + 480, left : left + 640].copy())
    figures = {}
    for threads, name in ((1, "detect_ms"), (2, "detect_two_threads_ms")):
        detector, times = load_model(model, threads), []
        for picture in pictures * 10:
            began = time.perf_counter()
            detector.detect(picture)
            times.append(1e3 * (time.perf_counter() - began))
        figures[name] = round(float(np.median(times)), 1)
        figures[name.replace("_ms", "_worst_ms")] = round(max(times), 1)
    return figures
