"""The decorator for this package's compiled functions."""

from pathlib import Path

from hrc_cell.compiling import compiler

compiled = compiler(Path(__file__).parent, only=("dynamics", "observer", "law", "plant"))
