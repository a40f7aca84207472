"""The shipped worksheets and sweeps, by name."""

import os
from pathlib import Path

from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded
from hrc_cell.resources import shipped_files


def file_or_example(name: str, folder: str, what: str) -> Path:
    """The file of that name, or else the example in that folder of `config/studies`."""
    path, shipped = home_expanded(name), shipped_files(f"studies/{folder}")
    if name in shipped and not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        return shipped[name]
    if not (path.suffix or os.path.lexists(path)):
        raise InputError(
            f"there is no {what} '{name[:200]}'. Give a file, or one of {', '.join(shipped)}."
        )
    return path
