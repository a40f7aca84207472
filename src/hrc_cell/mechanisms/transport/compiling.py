"""What this package's kernels are written with. Each group is compiled and kept by itself."""

from pathlib import Path

from hrc_cell import compiling

_HERE = Path(__file__).parent
part = compiling.part
planning = compiling.compiler(_HERE, only=["plane", "cycles", "searches"], nogil=True)
steering = compiling.compiler(
    _HERE, only=["plane", "state", "laws", "driving", "gripping", "formation", "control", "lookout"]
)
simulating = compiling.compiler(
    _HERE, only=["plane", "state", "world", "bearing", "judging", "scanning", "physics"]
)
