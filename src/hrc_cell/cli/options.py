"""Options and checks on arguments that commands of several groups share."""

from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.errors import InputError

RUNS = Path("runs")
"""Where results go for which no place is given."""
NamespaceOption = Annotated[str, typer.Option(help="The cell's ROS namespace.")]


def require_png(path: Path | None, option: str) -> None:
    """Pictures are written as PNG, so the name must say so."""
    if path and path.suffix.lower() != ".png":
        raise InputError(f"{option} writes a PNG picture. Give a name that ends in .png.")
