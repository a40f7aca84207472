"""What the commands of `hrc hand` share."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.output import print_json, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs

if TYPE_CHECKING:
    from hrc_cell.mechanisms.hand.hand_file import HandFile

HandOption = Annotated[
    str, typer.Option("--hand", help="A hand file, or the shipped lift or keys.", metavar="FILE")
]
LengthOption = Annotated[
    float | None, typer.Option(help="From the wrist to the middle finger's end, in m.")
]
OutOption = Annotated[Path, typer.Option("--out", "-o", help="The file to write.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace a file that exists.")]
PosturesArgument = Annotated[
    Path, typer.Argument(help="A CSV file of all 24 joints, or of the 8 of a descriptor.")
]


def hand_file(name: str, length: float | None = None) -> "HandFile":
    """With `--length` in place of its own."""
    from hrc_cell.cell.hand import LONGEST, SHORTEST
    from hrc_cell.mechanisms.hand.hand_file import load_hand_file

    file = load_hand_file(name)
    if length is None:
        return file
    if not SHORTEST <= length <= LONGEST:
        raise InputError(f"--length is {length:g}. Give {SHORTEST:g} to {LONGEST:g} m.")
    return file.model_copy(update={"size": file.size.model_copy(update={"length": length})})


def check_files(
    outputs: list[Path | None], *inputs: Path | None, hand: str = "", overwrite: bool
) -> None:
    """Before any work."""
    from hrc_cell.mechanisms.hand.hand_file import hand_file_path

    check_outputs(outputs, [*inputs, hand_file_path(hand) if hand else None], overwrite=overwrite)


def finite(figures: Mapping[str, float]) -> dict[str, float | None]:
    """JSON has no infinity, so that is null."""
    return {name: value if math.isfinite(value) else None for name, value in figures.items()}


def finish(message: str, result: Mapping[str, object], *, as_json: bool) -> None:
    """The end of a command whose results are in files."""
    say(message)
    if as_json:
        print_json(result)
