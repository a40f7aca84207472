"""`hrc demo`: the wire game in a simulated cell, from start to end."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import announce_view, check_view, demo_arguments, own_cell
from hrc_cell.cli.wire_options import (
    MmPerPxOption,
    RingInnerMmOption,
    RingThicknessMmOption,
    WireMmOption,
)
from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.launching.demo import Demo
    from hrc_cell.nodes.demo import GameReport

_WHOLE_WIRE = 0.98
"""The share of the true wire that must have passed through the ring."""
_JUDGED_AGAINST = {
    "simulated wire": "the simulated wire, which the planner saw only through the camera",
    "mask": "the wire in the mask, which the planner never saw",
    "traced wire": "the traced wire, not the real one: give --truth MASK for an independent check",
}


app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def demo(
    context: typer.Context,
    photo: Annotated[Path | None, typer.Option(help="Play the wire in this photo.")] = None,
    truth: Annotated[
        Path | None, typer.Option(help="Build the simulated wire from this mask of the photo.")
    ] = None,
    mm_per_px: MmPerPxOption = None,
    wire_mm: WireMmOption = 5.0,
    ring_inner_mm: RingInnerMmOption = 18.0,
    ring_thickness_mm: RingThicknessMmOption = 2.0,
    robot: Annotated[
        str,
        typer.Option(help="ur10e, ur5, kr6, iiwa14, yumi, or a file. By default, the driver's."),
    ] = "",
    driver: Annotated[
        str, typer.Option(help="sim, or rtde, rsi, fri, egm, rapid, ros2_control with a stand-in.")
    ] = "sim",
    robot_ip: Annotated[str, typer.Option(hidden=True)] = "",
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="For wire, noise and learner.")
    ] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: Annotated[bool, typer.Option("--view", help="Show the run in a browser.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    as_json: JsonOption = False,
) -> None:
    """A simulated arm photographs a wire, plans and plays it, and stops for a person."""
    if context.invoked_subcommand:
        _require_no_options(context)
        return
    from hrc_cell.cell.arms import usual_robot
    from hrc_cell.launching.demo import prepare
    from hrc_cell.recording.picture import draw_run
    from hrc_cell.recording.report import write_report
    from hrc_cell.wire import Game

    if robot_ip:
        raise InputError(
            "the demo runs a shipped example cell and resets it, so it never drives a real arm. "
            "Leave --robot-ip out to use a stand-in; or launch your own cell, and call wire/play."
        )
    check_folder(out)
    usual = usual_robot(driver)
    check_view(port := view_port if view else None)
    game = Game(wire_mm / 1e3, ring_inner_mm / 1e3, ring_thickness_mm / 1e3)
    setup = prepare(robot or usual, driver, game, seed, photo, truth, mm_per_px, say)
    folder = new_folder(out, time.strftime("demo_%Y%m%d_%H%M%S")).absolute()
    report = _run(setup, folder, port)
    result = _result(report, setup, folder)
    summary = _summary(result)
    draw_run(
        Path(result["bag"]),
        setup.cell,
        f"Simulated {setup.cell.robot.name}. {summary}",
        Path(result["picture"]),
    )
    write_report(Path(result["bag"]), Path(result["report"]))
    say(f"{summary}\nTouches were judged against {_JUDGED_AGAINST[setup.judged_against]}.")
    say(f"Bag:     {result['bag']}\nPicture: {result['picture']}\nReport:  {result['report']}")
    if as_json:
        print_json(result)
    raise typer.Exit(report.status or int(not result["completed"] or result["touches"] > 0))


def _require_no_options(context: typer.Context) -> None:
    for name in context.params:
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise InputError(f"give the options after 'hrc demo {context.invoked_subcommand}'.")


def _run(setup: "Demo", folder: Path, port: int | None) -> "GameReport":
    write_atomic(folder / "cell.yaml", setup.cell.to_yaml().encode())
    arguments = demo_arguments(folder, port) | {"driver": setup.cell.arm.driver}
    with own_cell(arguments, folder / "nodes.log") as client, progress() as show:
        from hrc_cell.nodes.demo import Director

        director = Director(client, say)
        director.get_ready(recorded=True, viewed=bool(port))
        announce_view(port)
        seed = setup.cell.settings.sim.seed
        return director.play(show, photo=setup.photo, mm_per_px=setup.mm_per_px, seed=seed)


def _result(report: "GameReport", setup: "Demo", folder: Path) -> dict[str, Any]:
    truth, message = report.truth, report.message
    if not message and truth.threaded_fraction < _WHOLE_WIRE:
        message = f"Only {truth.threaded_fraction:.0%} of the wire went through the ring."
    if not message and truth.collisions:
        message = "The arm hit a fixture or itself."
    return {
        "completed": not message,
        "driver": setup.cell.arm.driver,
        "touches": truth.touches,
        "safety_stops": report.safety_stops,
        "bag": str(min(folder.glob("bag_*"))),
        "picture": str(folder / "run.png"),
        "report": str(folder / "report.html"),
        "judged_against": setup.judged_against,
        "min_clearance_mm": round(1e3 * truth.min_clearance, 3),
        "planned_clearance_mm": round(1e3 * report.planned_clearance, 3) or None,
        "threaded_fraction": round(truth.threaded_fraction, 4),
        "collisions": truth.collisions,
        "message": message,
    }


def _summary(result: dict[str, Any]) -> str:
    counts = f"Touches: {result['touches']}. Safety stops: {result['safety_stops']}."
    if not result["completed"]:
        return f"Not completed. {result['message']} {counts}"
    return f"Played to the end. {counts} Least true clearance: {result['min_clearance_mm']:.1f} mm."
