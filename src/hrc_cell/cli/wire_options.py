"""The options that describe a photo's scale and the game, for every command that takes them."""

import re
from typing import Annotated

import typer

from hrc_cell.errors import InputError

MmPerPxOption = Annotated[
    float | None,
    typer.Option("--mm-per-px", help="The size of a pixel in the wire's plane, in mm."),
]
WireMmOption = Annotated[float, typer.Option("--wire-mm", help="The wire's diameter, in mm.")]
RingInnerMmOption = Annotated[
    float, typer.Option("--ring-inner-mm", help="The diameter of the ring's bore, in mm.")
]
RingThicknessMmOption = Annotated[
    float,
    typer.Option("--ring-thickness-mm", help="The diameter of the ring's round section, in mm."),
]


def whole_numbers(text: str, option: str, example: str) -> list[int]:
    """Numbers separated by commas or an x, as many as in `example`."""
    parts, wanted = (re.split(r"\s*[,xX]\s*", given.strip()) for given in (text, example))
    if len(parts) != len(wanted) or not all(re.fullmatch(r"[0-9]{1,9}", part) for part in parts):
        raise InputError(
            f"{option} is {text!r}. Give {len(wanted)} whole numbers, as in {example}."
        )
    return [int(part) for part in parts]
