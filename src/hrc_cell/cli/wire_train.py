"""`hrc wire train`."""

import math
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

import typer

from hrc_cell import wire
from hrc_cell.cli.options import require_png
from hrc_cell.cli.output import JsonOption, print_json, progress
from hrc_cell.cli.wire_options import RingInnerMmOption, RingThicknessMmOption, WireMmOption
from hrc_cell.files import check_outputs, write_atomic
from hrc_cell.wire.game import TRAINING_WIRES, Game


def train(
    *,
    out: Annotated[Path, typer.Option(help="The table to write.")],
    wire_mm: WireMmOption,
    ring_inner_mm: RingInnerMmOption,
    ring_thickness_mm: RingThicknessMmOption,
    planner: Annotated[
        Literal["qlearning", "paper"], typer.Option(help="Whose table to train.")
    ] = "qlearning",
    wires: Annotated[int, typer.Option(help="How many made-up wires to learn.")] = TRAINING_WIRES,
    seed: Annotated[int, typer.Option(help="The same seed gives the same table.")] = 0,
    curve: Annotated[Path | None, typer.Option(help="Draw the learning curve (PNG).")] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a Q-table on made-up wires, for 'hrc wire plan --table'."""
    game = Game(wire_mm / 1e3, ring_inner_mm / 1e3, ring_thickness_mm / 1e3)
    check_outputs([out, curve])
    require_png(curve, "--curve")
    with progress() as report:
        table, lessons = wire.train_table(
            game, planner=planner, wires=wires, seed=seed, progress=report
        )
    table.write(out)
    if curve:
        from hrc_cell.wire.pictures import learning_curve

        write_atomic(curve, learning_curve(lessons))
    if as_json:
        points = [asdict(lesson) for lesson in lessons]
        print_json({"table": str(out), "planner": planner, "states": table.states, "curve": points})
        return
    typer.echo("Wires learnt   Share of each new wire played without training")
    group = math.ceil(wires / 10)
    for first in range(0, wires, group):
        shares = [lesson.success for lesson in lessons[first : first + group]]
        typer.echo(f"{first:>12}   {100 * fmean(shares):5.1f} %")
    typer.echo(f"Wrote {table.states} states to {out}")
