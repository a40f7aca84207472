"""A contact support planner, after the ImmerSence project's deliverable D4.2.1."""

from hrc_cell.mechanisms.lean.plan import NoPlanError, Plan
from hrc_cell.mechanisms.lean.search import find_plan
from hrc_cell.mechanisms.lean.verifier import verify

__all__ = ["NoPlanError", "Plan", "find_plan", "verify"]
