"""The files, pictures and report of `hrc demo lean`."""

from hrc_cell.studies.lean.loading import load_scene
from hrc_cell.studies.lean.plan_file import load_plan, save_plan

__all__ = ["load_plan", "load_scene", "save_plan"]
