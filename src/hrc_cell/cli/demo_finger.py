"""`hrc demo finger`: a soft finger or a gripper closes on a ball, with exact contact."""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.showing import (
    VIEW_PORT,
    FilmOption,
    RvizOption,
    ViewOption,
    ViewPortOption,
    check_showing,
    show_motion,
)
from hrc_cell.files import check_folder, new_folder


def finger(
    scenario: Annotated[
        str,
        typer.Argument(
            help="A YAML file, or paper, friction, slack, long, gripper, slippery, weak."
        ),
    ] = "paper",
    scheme: Annotated[
        Literal["alpha", "moreau"],
        typer.Option(help="Nonsmooth generalised-alpha, or Moreau-Jean for comparison."),
    ] = "alpha",
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: ViewOption = False,
    rviz: RvizOption = False,
    view_port: ViewPortOption = VIEW_PORT,
    film: FilmOption = None,
    as_json: JsonOption = False,
) -> None:
    """A cable closes a simulated soft finger, or a gripper, on a ball, with exact contact."""
    from hrc_cell.mechanisms.finger import load_scenario, simulate
    from hrc_cell.studies.finger.drawing import motion_of
    from hrc_cell.studies.finger.report import in_words, write_run
    from hrc_cell.studies.finger.verdict import judge

    settings = load_scenario(scenario)
    check_folder(out)
    check_showing(view, rviz, view_port, film)
    with progress() as show:
        show("simulating; the first run compiles for a while", 0.0)
        run = simulate(settings, scheme, lambda share: show("simulating", share))
    verdict, motion = judge(run), motion_of(run, settings.title or "A soft finger")
    folder = new_folder(out, time.strftime("finger_%Y%m%d_%H%M%S")).absolute()
    write_run(folder, verdict, motion)
    say("\n".join([in_words(verdict), *verdict.problems]))
    say(f"The report is {folder / 'report.html'}. To change the run, edit scenario.yaml beside it.")
    if as_json:
        print_json({"simulated": True, "folder": str(folder), **verdict.summary()})
    show_motion(folder, motion, view=view, rviz=rviz, view_port=view_port, film=film)
    raise typer.Exit(int(bool(verdict.problems)))
