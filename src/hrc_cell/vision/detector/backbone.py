"""The frozen ResNet, run in 8-bit integers by ONNX Runtime.

Each channel has its own step, folded into the weights around it, so that every tensor of the graph
has a scale of 1. The branches of a residual sum are signed: they have twice the step, about 128.
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from hrc_cell.errors import InputError
from hrc_cell.vision.detector.pretrained import GREY, STAGES, Tensors, blocks
from hrc_cell.vision.images import Rgb

_LARGEST_WEIGHT = 63
"""With more than 7 bits, sums of products saturate on x86 processors that lack VNNI."""
_HEADROOM = 1.2

Features = NDArray[np.uint8]
"""Pictures, rows, columns and channels. Cell (i, j) is centred on pixel stride * (i, j)."""


class Backbone:
    """The features of three stages side by side. Several threads may call it at once."""

    def __init__(self, tensors: Tensors, threads: int = 1) -> None:
        self.tensors = tensors
        graph = _Graph(tensors, integers=True)
        fine, middle, coarse = graph.stages
        fine = graph.pool(fine)
        outputs = [fine, middle, coarse, graph.pool(fine), graph.pool(middle)]
        self._outputs = [graph.add("Transpose", [name], perm=[0, 2, 3, 1]) for name in outputs]
        self._session = graph.session(self._outputs, threads)

    def fine(self, pictures: Rgb) -> Features:
        """At a stride of 8 pixels."""
        fine, middle, coarse = self._session.run(self._outputs[:3], {"rgb": pictures})
        coarse = _doubled(_doubled(coarse, 1, middle.shape[1]), 2, middle.shape[2])
        return np.concatenate([fine, middle, coarse], axis=3)

    def coarse(self, pictures: Rgb) -> Features:
        """At a stride of 16 pixels."""
        features: Features = np.concatenate(
            self._session.run(self._outputs[2:], {"rgb": pictures}), axis=3
        )
        return features


def _doubled(cells: Features, axis: int, length: int) -> Features:
    at = np.arange(length)
    after = np.minimum((at + 1) // 2, cells.shape[axis] - 1)
    doubled: Features = (cells.take(at // 2, axis) >> 1) + (cells.take(after, axis) >> 1)
    return doubled


def quantise(floats: Tensors, samples: Sequence[Rgb]) -> Tensors:
    """The network in integers, with steps that suit pictures like `samples`."""
    peaks = _peaks(floats, samples)

    def step_for(names: list[str]) -> NDArray[Any]:
        peak = np.max([peaks[name] for name in names], axis=0)
        step: NDArray[Any] = np.maximum(peak, 0.3 * peak.mean() + 1e-6) * _HEADROOM / 255
        return step

    def convert(name: str, before: NDArray[Any], after: NDArray[Any]) -> None:
        weight = floats[f"{name}.weight"] * before[:, None, None] / after[:, None, None, None]
        bias = floats[f"{name}.bias"] / after
        largest = np.abs(weight).max(axis=(1, 2, 3))
        scale = np.maximum(largest / _LARGEST_WEIGHT, np.abs(bias) / 2**30 + 1e-12)
        tensors[f"{name}.weight"] = _rounded(weight / scale[:, None, None, None])
        tensors[f"{name}.bias"] = np.rint(bias / scale).astype(np.int32)
        tensors[f"{name}.scale"] = scale.astype(np.float32)

    tensors: Tensors = {}
    step = stem = step_for(["conv1"])
    for stage in STAGES:
        names = [block for block, _ in blocks(floats, stage)]
        shortcut = f"{names[0]}.downsample.0"
        projected = shortcut in peaks
        summed = step_for([*names, shortcut if projected else "conv1"])
        if projected:
            convert(shortcut, step, 2 * summed)
        else:
            step = stem = summed
        for _, (*inner, last) in blocks(floats, stage):
            for name in inner:
                convert(name, step, step := step_for([name]))
            convert(last, step, 2 * summed)
            step = summed
    convert("conv1", np.ones(3), stem)
    return tensors


def _rounded(weight: NDArray[Any]) -> NDArray[np.int8]:
    """Each tap passes its rounding error to the next, so that an edge filter still sums to zero."""
    totals = np.rint(weight.reshape(*weight.shape[:2], -1).cumsum(axis=2))
    return np.asarray(np.diff(totals, axis=2, prepend=0).reshape(weight.shape), np.int8)


def _peaks(floats: Tensors, samples: Sequence[Rgb]) -> Tensors:
    """The largest value in each channel of each layer."""
    try:
        graph = _Graph(floats, integers=False)
        session = graph.session(list(graph.layers.values()), 1)
        peaks = [
            [np.abs(layer).max(axis=(0, 2, 3)) for layer in session.run(None, {"rgb": rgb[None]})]
            for rgb in samples
        ]
    except Exception as error:  # ONNX Runtime's errors have no base of their own.
        raise InputError(
            "The backbone's layers do not fit together as those of a plain ResNet do. Use one "
            "such as timm/resnet18.a1_in1k."
        ) from error
    layers = zip(graph.layers, zip(*peaks, strict=True), strict=True)
    return {name: np.max(each, axis=0) for name, each in layers}


class _Graph:
    """An ONNX graph of the network, built here: a file only ever supplies numbers."""

    def __init__(self, tensors: Tensors, *, integers: bool) -> None:
        self._tensors, self._integers = tensors, integers
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.layers: dict[str, str] = {}
        self.stages: list[str] = []
        x = self.add("Transpose", ["rgb"], perm=[0, 3, 1, 2])
        if not integers:
            x = self.add("Sub", [self.add("Cast", [x], to=TensorProto.FLOAT), np.float32(GREY)])
        x = self.layers["conv1"] = self.pool(self._convolve(x, "conv1", 2, signed=False))
        for stage in STAGES:
            for index, (block, names) in enumerate(blocks(tensors, stage)):
                x = self._block(x, block, names, 2 if stage > 1 and index == 0 else 1)
            self.stages.append(x)

    def add(self, operation: str, inputs: list[Any], **attributes: Any) -> str:
        """Append a node, whose inputs are names or arrays, and return the name of its output."""
        names = []
        for given in inputs:
            names.append(given if isinstance(given, str) else f"c{len(self._constants)}")
            if not isinstance(given, str):
                self._constants.append(numpy_helper.from_array(np.asarray(given), names[-1]))
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def pool(self, x: str) -> str:
        """Halve the rows and columns."""
        return self.add("MaxPool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def session(self, outputs: list[str], threads: int) -> Any:
        """An ONNX Runtime session from `rgb` to `outputs`."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read when the library loads.
        import onnxruntime

        kind = TensorProto.UINT8 if self._integers else TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            "backbone",
            [helper.make_tensor_value_info("rgb", TensorProto.UINT8, ["n", "h", "w", 3])],
            [helper.make_tensor_value_info(name, kind, None) for name in outputs],
            self._constants,
        )
        versions = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, ir_version=8, opset_imports=versions)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It would keep a plan for each number of crops.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )

    def _block(self, x: str, block: str, names: list[str], stride: int) -> str:
        y = x
        for name in names:
            y = self._convolve(
                y, name, stride if name == names[-2] else 1, signed=name == names[-1]
            )
        projected = f"{block}.downsample.0.weight" in self._tensors
        if projected:
            x = self._convolve(x, f"{block}.downsample.0", stride, signed=True)
        if self._integers:
            terms = [x, *_coding(signed=projected, step=1 + projected), y]
            terms += [*_coding(signed=True, step=2), *_coding(signed=False)]
            return self.add("QLinearAdd", terms, domain="com.microsoft")
        self.layers[block] = self.add("Relu", [self.add("Add", [x, y])])
        return self.layers[block]

    def _convolve(self, x: str, name: str, stride: int, *, signed: bool) -> str:
        weight, bias = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
        shape = {"strides": [stride] * 2, "pads": [weight.shape[-1] // 2] * 4}
        if self._integers:
            coded = [weight, self._tensors[f"{name}.scale"], np.zeros(len(weight), np.int8)]
            zero = np.uint8(GREY if name == "conv1" else 0)
            inputs = [x, np.float32(1), zero, *coded, *_coding(signed=signed), bias]
            return self.add("QLinearConv", inputs, **shape)
        y = self.add("Conv", [x, weight, bias], **shape)
        self.layers[name] = y if signed else self.add("Relu", [y])
        return self.layers[name]


def _coding(*, signed: bool, step: int = 1) -> list[Any]:
    """A tensor's scale and zero point."""
    return [np.float32(step), np.uint8(128 * signed)]
