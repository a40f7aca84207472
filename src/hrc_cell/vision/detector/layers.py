"""Dense layers in NumPy, with their gradients and AdamW."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Weights = dict[str, Floats]

_DECAY = 0.05
_WARM_UP = 0.05


def new_layers(name: str, widths: list[int], rng: np.random.Generator) -> Weights:
    """Random weights for `forward`, from the width of the input to that of the output."""
    weights = {}
    for index, shape in enumerate(pairwise(widths)):
        spread = (0.2 if index == len(widths) - 2 else 1) / math.sqrt(shape[0])
        weights[f"{name}.{index}.weight"] = spread * rng.standard_normal(shape, np.float32)
        weights[f"{name}.{index}.bias"] = np.zeros(shape[1], np.float32)
    return weights


def new_standard(cells: NDArray[np.uint8]) -> Weights:
    """What `standardised` needs to give each channel of such cells a like spread about zero."""
    rows = cells.reshape(-1, cells.shape[-1])
    rows = rows[:: len(rows) // 20_000 | 1].astype(np.float32)
    spread = rows.std(axis=0)
    return {"mean": rows.mean(axis=0), "gain": 1 / (spread + 0.2 * spread.mean() + 1)}


def standardised(weights: Weights, cells: NDArray[np.uint8]) -> Floats:
    """Cells as floats, one in each row."""
    rows = cells.reshape(-1, cells.shape[-1]).astype(np.float32)
    rows -= weights["mean"]
    rows *= weights["gain"]
    return rows


def forward(weights: Weights, name: str, x: Floats) -> list[Floats]:
    """The input of each layer, and then the output. All layers but the last have a ReLU."""
    values = [x]
    while f"{(layer := f'{name}.{len(values) - 1}')}.weight" in weights:
        if len(values) > 1:
            np.maximum(values[-1], 0, out=values[-1])
        values.append(values[-1] @ weights[f"{layer}.weight"])
        values[-1] += weights[f"{layer}.bias"]
    return values


def backward(
    weights: Weights, name: str, values: list[Floats], slope: Floats, gradients: Weights
) -> Floats:
    """Fill in `gradients` from the loss's slope at the output. Gives that after the first layer."""
    for index in reversed(range(len(values) - 1)):
        gradients[f"{name}.{index}.weight"] = values[index].T @ slope
        gradients[f"{name}.{index}.bias"] = slope.sum(axis=0)
        if index:
            slope = (slope @ weights[f"{name}.{index}.weight"].T) * (values[index] > 0)
    return slope


def sigmoid(x: Floats) -> Floats:
    """Safe for any size of `x`."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x), np.float32)


def softmax(x: Floats) -> Floats:
    """Along each row."""
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True), np.float32)


class Adam:
    """AdamW for a set number of steps, with a warm-up and a cosine decay. It works on a copy."""

    def __init__(self, weights: Weights, rate: float, steps: int) -> None:
        self.weights = {name: value.copy() for name, value in weights.items()}
        self._rate, self._steps, self._done = rate, steps, 0
        self._moments = {name: np.zeros((2, *w.shape), np.float32) for name, w in weights.items()}

    def step(self, gradients: Weights) -> None:
        """Move the weights that have a gradient."""
        self._done += 1
        share = self._done / (self._steps + 1)
        rate = self._rate * min(1, share / _WARM_UP) * (1 + math.cos(math.pi * share)) / 2
        unbiased = rate * math.sqrt(1 - 0.99**self._done) / (1 - 0.9**self._done)
        for name, gradient in gradients.items():
            mean, square = self._moments[name]
            gradient += 1e-12  # noqa: PLW2901 - or a dead unit's moments become slow subnormals
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            self.weights[name] *= 1 - rate * _DECAY
            self.weights[name] -= unbiased * mean / (np.sqrt(square) + 1e-8)
