"""Moved."""

from hrc_cell.files import check_outputs

__all__ = ["check_outputs"]
