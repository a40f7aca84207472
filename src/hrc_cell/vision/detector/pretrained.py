"""The weights of a pretrained ResNet, from Hugging Face or from a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load

from hrc_cell.errors import InputError
from hrc_cell.files import read_bytes

DEFAULT = "timm/resnet18.a1_in1k"
FILE = "model.safetensors"
MAX_BYTES = 512 * 2**20
STAGES = (1, 2, 3)
"""The fourth is too coarse to place a part, and is left out."""
GREY = 116
"""The level that the network takes for zero, and sees beyond the edge of a picture."""
_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = 255 * np.array([0.229, 0.224, 0.225], np.float32)

Tensors = dict[str, NDArray[Any]]


def blocks(tensors: Tensors, stage: int) -> Iterator[tuple[str, list[str]]]:
    """The name of each residual block of a stage, with those of its main convolutions."""
    index = 0
    while f"{(block := f'layer{stage}.{index}')}.conv1.weight" in tensors:
        names = (f"{block}.conv{number}" for number in (1, 2, 3))
        yield block, [name for name in names if f"{name}.weight" in tensors]
        index += 1


def read_backbone(source: str | Path) -> Tensors:
    """Each convolution's weight and bias, with batch norm and the scaling of pixels folded in."""
    path = _locate(source)
    data = read_bytes(path, MAX_BYTES, "backbone")
    try:
        given = load(data)
    except (SafetensorError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: the backbone is damaged, or its numbers are not 16- or 32-bit floats "
            f"({error}). Download it again."
        ) from error
    norms = {"conv1": "bn1"}
    for stage in STAGES:
        for block, convolutions in blocks(given, stage):
            norms |= {name: name.replace("conv", "bn") for name in convolutions}
            if f"{block}.downsample.1.weight" in given:
                norms[f"{block}.downsample.0"] = f"{block}.downsample.1"
    try:
        folded = {}
        for name, norm in norms.items():
            folded[f"{name}.weight"], folded[f"{name}.bias"] = _fold(given, name, norm)
        folded["conv1.weight"] /= _IMAGENET_STD[:, None, None]
        folded["conv1.bias"] += folded["conv1.weight"].sum(axis=(2, 3)) @ (GREY - _IMAGENET_MEAN)
        usable = "layer3.0.conv1" in norms and all(np.isfinite(t).all() for t in folded.values())
    except (KeyError, ValueError):
        usable = False
    if not usable:
        raise InputError(
            f"{source}: this is not a plain ResNet with timm's or torchvision's names for its "
            f"layers. Use one such as {DEFAULT}."
        )
    return folded


def _fold(given: Tensors, name: str, norm: str) -> tuple[NDArray[Any], NDArray[Any]]:
    gain, shift, mean, variance = (
        given[f"{norm}.{part}"].astype(np.float32)
        for part in ("weight", "bias", "running_mean", "running_var")
    )
    gain /= np.sqrt(np.abs(variance) + 1e-5)
    return given[f"{name}.weight"].astype(np.float32) * gain.reshape(
        -1, 1, 1, 1
    ), shift - gain * mean


def _locate(source: str | Path) -> Path:
    if os.path.exists(source):  # noqa: PTH110 - Path.exists raises for an overlong name
        return Path(source, FILE) if Path(source).is_dir() else Path(source)
    if isinstance(source, Path) or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
        raise InputError(
            f"{source}: there is no such backbone. Give a folder that holds {FILE}, or a name on "
            f"Hugging Face such as {DEFAULT}."
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(source, FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(source, FILE))
    except Exception as error:  # The hub's client lets those of its transports through.
        reason = str(error).strip().partition("\n")[0].partition(". ")[0]
        raise InputError(
            f"{source}: this is no folder, and Hugging Face did not supply it ({reason}). Check "
            f"the name and the network. Or, on another machine, download {FILE} from "
            f"huggingface.co/{source}, and give its folder as the backbone."
        ) from error
