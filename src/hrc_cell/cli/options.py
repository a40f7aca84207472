"""Options and checks on arguments that commands of several groups share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.output import say
from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, check_outputs

RUNS = Path("runs")
"""Where results go for which no place is given."""
NamespaceOption = Annotated[str, typer.Option(help="The cell's ROS namespace.")]


def require_png(path: Path | None, option: str) -> None:
    """Pictures are written as PNG, so the name must say so."""
    if path and path.suffix.lower() != ".png":
        raise InputError(f"{option} writes a PNG picture. Give a name that ends in .png.")


def check_page(out: Path | None, plot: Path | None, source: Path, *, overwrite: bool) -> None:
    """Refuse, before any work, an `--out` page or a `--plot` that could not be written."""
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError("--out writes a web page. Give a name that ends in .html.")
    require_png(plot, "--plot")
    check_outputs([out, plot], [source], overwrite=overwrite)
    if out is None:
        check_folder(RUNS)


def ask_to_start(who: str, program: str, otherwise: str = "") -> None:
    """Nobody who is sent an XML file expects it to run code."""
    what = f"{who} would start {program}, with all of your rights."
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"{what} If you trust it, add --yes{otherwise}.")
    say(f"{what} --yes skips this question.")
    typer.confirm("Start it?", abort=True, err=True)
