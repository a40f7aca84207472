"""`hrc demo contact`: runs a scenario of rigid bodies in the contact solver."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any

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
from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, new_folder

_SHIPPED = "cylinders, ball, slope, sphere, linkage, humanoid"


def contact(
    scenario: Annotated[str, typer.Argument(help=f"{_SHIPPED}, or a .yaml file.")] = "cylinders",
    scheme: Annotated[str, typer.Option(help="alpha or moreau, in place of the file's.")] = "",
    step: Annotated[float | None, typer.Option(help="In s, in place of the file's.")] = None,
    duration: Annotated[float | None, typer.Option(help="Likewise.")] = None,
    compare: Annotated[bool, typer.Option(help="Run the other scheme beside it.")] = True,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: ViewOption = False,
    rviz: RvizOption = False,
    view_port: ViewPortOption = VIEW_PORT,
    film: FilmOption = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate impacts and friction with no penetration and no creep."""
    from hrc_cell.mechanisms.contact.solver import SCHEMES
    from hrc_cell.settings import validate_settings
    from hrc_cell.studies.contact import build, load_scenario
    from hrc_cell.studies.contact.report import SCHEME_NAMES, motion_of, write_report
    from hrc_cell.studies.contact.running import run

    settings = load_scenario(scenario)
    options = {"scheme": scheme or None, "step": step, "duration": duration}
    if given := {key: value for key, value in options.items() if value is not None}:
        source = f"{scenario} with {', '.join(f'--{key}' for key in given)}"
        settings = validate_settings(dict(settings) | given, type(settings), source)
    check_showing(view, rviz, view_port, film)
    check_folder(out)
    schemes = [
        settings.scheme,
        *(other for other in SCHEMES if compare and other != settings.scheme),
    ]
    with progress() as show:
        show("Starting; the first run compiles for half a minute", 0.0)
        try:
            scene = build(settings)
        except InputError as error:
            raise InputError(f"{scenario}: {error}") from error
        runs = [run(scene, one, partial(show, SCHEME_NAMES[one])) for one in schemes]
    folder = new_folder(out, time.strftime("contact_%Y%m%d_%H%M%S")).absolute()
    motion = motion_of(scene, runs[0])
    result = write_report(folder, scene, runs, motion)
    _tell(result)
    say(f"The report is {folder / 'report.html'}")
    if as_json:
        print_json(result)
    show_motion(folder, motion, view=view, rviz=rviz, view_port=view_port, film=film)
    raise typer.Exit(int(not result["completed"]))


def _tell(result: dict[str, Any]) -> None:
    for name, body in result["bodies"].items():
        end = f"ends at {body['end_speed']:.3g} m/s"
        if body["at_rest_from_s"] is not None:
            end = f"is at rest from {body['at_rest_from_s']:.3g} s"
        say(f"{name} has moved by {body['moved_m']:.3f} m, and {end}.")
    say(
        f"{result['steps'] - result['unconverged_steps']} of {result['steps']} simulated steps "
        f"converged. The deepest penetration was {result['penetration_m']:.1e} m."
    )
    for warning in result["warnings"]:
        say(warning)
