"""What this package's kernels are written with."""

from pathlib import Path

from hrc_cell import compiling

Record = compiling.Record
Records = compiling.Records
layout, records, part = compiling.layout, compiling.records, compiling.part
compiled = compiling.compiler(Path(__file__).parent)
