"""`hrc demo cable`: the paper's cases, and a platform that feeds a station under the interlock."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import announce_view, demo_arguments, own_cell
from hrc_cell.cli.showing import FilmOption, check_showing, show_motion
from hrc_cell.errors import InputError
from hrc_cell.files import new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.mechanisms.cable.signals import Sample


def cable(
    cell: Annotated[
        str, typer.Option(help="A cell file of your own, which is simulated.")
    ] = "cable",
    offline: Annotated[
        bool, typer.Option("--offline", help="Run the cell in lock step, with no nodes.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For all noise.")] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: Annotated[
        bool, typer.Option("--view", help="Show the run in a browser; with --offline, afterwards.")
    ] = False,
    rviz: Annotated[bool, typer.Option("--rviz", help="Likewise in rviz2.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    film: FilmOption = None,
    as_json: JsonOption = False,
) -> None:
    """A platform on four cables: two control laws are compared, and then it feeds a station."""
    from hrc_cell.studies.cable import cases, report
    from hrc_cell.studies.cable.delivery import check_route

    check_showing(view, rviz, view_port, film)
    check_route(loaded := _simulated(cell, seed))
    folder = new_folder(out, time.strftime("cable_%Y%m%d_%H%M%S")).absolute()
    write_atomic(folder / "cell.yaml", loaded.to_yaml().encode())
    with progress() as show:
        comparison = cases.compare(seed, show=lambda share: show("The paper's cases", share))
    figures = cases.worst([comparison])
    say(
        "In the worst of the paper's cases, the modified law leaves {swing_ratio:.1%} of the "
        "classical law's swing, and an error of {error_mm:.2f} mm. Tension violations: "
        "{tension_violations}.".format(**figures)
    )
    if offline:
        samples, delivery = _in_lock_step(loaded)
    else:
        samples, delivery = _live(loaded, folder, view_port if view else None, rviz)
    delivery["live"], motion = not offline, report.motion_of(loaded, samples)
    report.write_report(folder, loaded, comparison, samples, motion, delivery)
    result = {
        "version": 1,
        "completed": delivery["completed"],
        "simulated": True,
        "folder": str(folder),
        "report": str(folder / "report.html"),
        **figures,
        "cases": {
            n: {law: run.figures for law, run in runs.items()} for n, runs in comparison.items()
        },
        "delivery": delivery,
    }
    write_atomic(folder / "summary.json", json.dumps(result, indent=1).encode())
    if not delivery["completed"]:
        say(f"Not completed: {delivery['message']}")
    say(f"Report: {result['report']}")
    if as_json:
        print_json(result)
    playing = {"view": view and offline, "rviz": rviz and offline}
    show_motion(folder, motion, view_port=view_port, film=film, **playing)
    raise typer.Exit(int(not delivery["completed"]))


def _simulated(name: str, seed: int) -> "Cell":
    from hrc_cell.cell.load import load_cell

    cell = load_cell(name, driver="sim")
    if (robot := cell.settings.cable) is None or cell.others or len(cell.settings.feeders) > 1:
        raise InputError(
            "the demo takes a cell with one arm, and a 'cable' group as its one feeder."
        )
    changes = {
        "cable": robot.model_copy(update={"driver": "sim"}),
        "sim": cell.settings.sim.model_copy(update={"seed": seed}),
    }
    return replace(cell, settings=cell.settings.model_copy(update=changes))


def _in_lock_step(cell: "Cell") -> tuple[list["Sample"], dict[str, Any]]:
    from hrc_cell.sim.cable_cell import CableCell
    from hrc_cell.studies.cable.delivery import deliver

    (stage := CableCell(cell)).reset()
    return stage.samples, deliver(cell, stage, say)


def _live(
    cell: "Cell", folder: Path, port: int | None, rviz: bool
) -> tuple[list["Sample"], dict[str, Any]]:
    from hrc_cell.studies.cable.delivery import deliver

    arguments = demo_arguments(folder, port) | {"rviz": str(rviz).lower()}
    with own_cell(arguments, folder / "nodes.log", "cable") as client:
        from hrc_cell.nodes.cable_demo import LiveStage

        (stage := LiveStage(client)).get_ready(["recorder", "view"] if port else ["recorder"])
        announce_view(port)
        delivery = deliver(cell, stage, say)
        return list(stage.samples), delivery
