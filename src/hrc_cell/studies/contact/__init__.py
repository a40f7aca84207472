"""Scenarios for the contact solver: their files, runs, pictures and reports."""

from hrc_cell.studies.contact.building import build
from hrc_cell.studies.contact.drawing import Drawing
from hrc_cell.studies.contact.scenario import load_scenario

__all__ = ["Drawing", "build", "load_scenario"]
