"""Simulated examples of gestures, for trying the recogniser with no glove. No person made them."""

import numpy as np

from hrc_cell.mechanisms.hand.anatomy import LOWER, UPPER
from hrc_cell.mechanisms.hand.constraints import reconstruct
from hrc_cell.robot.frames import Array

SIGNS = {
    "flat": (0.0, 0.8, 0.0, 0.05, 0.0, 0.0, 0.0, -0.1),
    "spread": (-0.1, 0.8, -0.25, -0.35, -0.25, -0.25, -0.25, 0.4),
    "fist": (0.45, -0.3, 1.5, 0.0, 1.5, 1.5, 1.5, 0.0),
    "point": (0.4, -0.3, 0.0, 0.0, 1.4, 1.5, 1.5, 0.0),
    "victory": (0.4, -0.4, 0.0, -0.3, 0.2, 1.2, 1.4, 0.0),
    "thumb_up": (-0.1, 0.85, 1.5, 0.0, 1.5, 1.5, 1.5, 0.0),
    "pinch": (0.2, -0.1, 0.9, 0.0, 0.25, 0.15, 0.1, 0.15),
    "cup": (0.05, -0.4, 0.65, 0.0, 0.65, 0.65, 0.65, 0.0),
}
"""As second descriptors."""
_HABIT, _SENSORS = 0.08, 0.03
"""rad by which a gesture varies in each of those values, and then each of the 24 joints."""


def simulated_examples(each: int, seed: int, scatter: float = 1.0) -> tuple[Array, list[str]]:
    """So many postures of each sign, and their names. `scatter` multiplies the noise."""
    random = np.random.default_rng(seed)
    meant = np.repeat(list(SIGNS.values()), each, axis=0)
    postures = reconstruct(random.normal(meant, scatter * _HABIT), 2)
    labels = [name for name in SIGNS for _ in range(each)]
    return random.normal(postures, scatter * _SENSORS).clip(LOWER, UPPER), labels
