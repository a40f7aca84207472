"""What this package's kernels are written with."""

from pathlib import Path

from hrc_cell import compiling

part = compiling.part
compiled = compiling.compiler(Path(__file__).parent, only=["chains", "distances"])
