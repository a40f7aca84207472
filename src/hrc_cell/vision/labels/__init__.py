"""Photos' labels as labelling tools store them: CSV, Pascal VOC, YOLO and COCO."""

from hrc_cell.vision.labels.reading import Labels, read_labels
from hrc_cell.vision.labels.terms import Labelled
from hrc_cell.vision.labels.writing import write_labels

__all__ = ["Labelled", "Labels", "read_labels", "write_labels"]
