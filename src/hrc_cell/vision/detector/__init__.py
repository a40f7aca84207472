"""A detector of the user's own parts, learnt from tens of photos on a frozen ResNet.

The finder marks whatever looks like a part. The judge then takes a close look at each, names its
class and tightens its box.
"""

from hrc_cell.vision.detector.model import Detector
from hrc_cell.vision.detector.model_file import load_model, save_model
from hrc_cell.vision.detector.scoring import ClassScore, Scores, score
from hrc_cell.vision.detector.training import Trained, train
from hrc_cell.vision.detector.views import Example
from hrc_cell.vision.images import Box

__all__ = [
    "Box",
    "ClassScore",
    "Detector",
    "Example",
    "Scores",
    "Trained",
    "load_model",
    "save_model",
    "score",
    "train",
]
