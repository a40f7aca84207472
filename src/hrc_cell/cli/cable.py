"""`hrc cable`: where the cable robot can go, and its moves in a running cell."""

import math
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from hrc_cell.cli.options import RUNS, NamespaceOption, require_png
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import INTERRUPTED, client_of
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_folder, check_outputs, new_file, write_atomic
from hrc_cell.processes import StopSignal
from hrc_cell.text import printable

app = typer.Typer(no_args_is_help=True, help="The four-cable robot that feeds a cell.")
_TIME_TO_FIND, _MOST_HEIGHTS = 10.0, 12
_Cell = Annotated[str, typer.Argument(help="A cell file with a 'cable' group, or a shipped cell.")]
_To = Annotated[str, typer.Option(help="One of cable.places, or x,y,z in metres.")]
_Duration = Annotated[float, typer.Option(help="In s. 0: as fast as the limits allow.")]
_Mass = Annotated[float | None, typer.Option(help="In kg, with the load. By default, the file's.")]


@app.command()
def workspace(
    cell: _Cell = "cable",
    heights: Annotated[str, typer.Option(help="Of the slices, in metres: 0.8,1.5")] = "",
    mass: _Mass = None,
    cells: Annotated[int, typer.Option(min=10, max=200, help="Tiles along each side.")] = 60,
    out: Annotated[
        Path | None, typer.Option(help="The PNG. By default, a new one in runs/.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Plot where the tensions can hold the platform. The exit status is 3 if nowhere."""
    from hrc_cell.cell.load import cell_path, load_cell
    from hrc_cell.mechanisms.cable.rig import Rig
    from hrc_cell.studies.cable.plots import png
    from hrc_cell.studies.cable.workspace import picture, survey

    levels = _numbers(heights, "--heights", "0.8,1.5") if heights else []
    if len(levels) > _MOST_HEIGHTS:
        raise InputError(f"--heights has {len(levels)} numbers. Give up to {_MOST_HEIGHTS}.")
    _check_mass(mass)
    require_png(out, "--out")
    check_outputs([out], [cell_path(cell)]) if out else check_folder(RUNS)
    loaded = load_cell(cell, driver="sim")
    with progress() as show:
        space = survey(
            Rig.in_cell(loaded), loaded, levels, mass, cells, lambda f: show("Solving", f)
        )
    data = png(picture(space))
    if out:
        write_atomic(out, data)
    path = out or new_file(RUNS, time.strftime("workspace_%Y%m%d_%H%M%S"), ".png", data)
    result: dict[str, Any] = space.summary() | {"picture": str(path)}
    if as_json:
        print_json(result)
    for one in () if as_json else result["slices"]:
        typer.echo(f"z = {one['height_m']:g} m: {one['feasible_m2']:.1f} m^2 are feasible")
    say(f"The picture is {path}")
    if not any(one["feasible_m2"] for one in result["slices"]):
        say("The platform can hang nowhere at these heights. The picture says why.")
        raise typer.Exit(RefusedError.exit_status)


@app.command()
def check(
    to: _To,
    start: Annotated[str, typer.Option("--from", help="Likewise.")],
    cell: _Cell = "cable",
    duration: _Duration = 0.0,
    mass: _Mass = None,
    as_json: JsonOption = False,
) -> None:
    """Plan a move with no cell running. The exit status is 3 if it would be refused."""
    from hrc_cell.cell.load import load_cell
    from hrc_cell.mechanisms.cable.planning import place_of, plan_move
    from hrc_cell.mechanisms.cable.rig import Rig
    from hrc_cell.mechanisms.cable.room import Room
    from hrc_cell.robot.frames import rpy_of

    _check_mass(mass)
    targets = _target(start, "--from"), _target(to, "--to")
    rig = Rig.in_cell(loaded := load_cell(cell, driver="sim"))
    first, last = (place_of(rig, one) if isinstance(one, str) else one for one in targets)
    mass = mass or rig.settings.mass
    move = plan_move(rig, first, last, duration=duration, mass=mass, room=Room(rig, loaded))
    entered = zip(loaded.settings.stations, move.stations.T, strict=True)
    result = _plan(move.duration, *(mass * share for share in move.shares)) | {
        "greatest_tilt_rad": float(move.hanging.tilts.max()),
        "stations": [station.name for station, inside in entered if inside.any()],
        "target_rpy_rad": rpy_of(move.hanging.rotations[-1]).tolist(),
        "target_tensions_n": (mass * move.hanging.shares[-1]).tolist(),
    }
    print_json(result) if as_json else typer.echo(_table(result))


@app.command()
def move(
    to: _To,
    duration: _Duration = 0.0,
    check_only: Annotated[
        bool, typer.Option("--check-only", help="Plan it with the present load; move nothing.")
    ] = False,
    namespace: NamespaceOption = "",
    as_json: JsonOption = False,
) -> None:
    """Move the platform along a straight line, and brake there. Ctrl-C stops it on that line."""
    from hrc_cell.nodes.cable_client import CableClient

    target, said = _target(to, "--to"), [""]
    with client_of(namespace) as client, progress() as show:
        (robot := CableClient(client)).get_ready(_TIME_TO_FIND)
        stop = StopSignal()

        def meanwhile() -> bool:
            if (status := robot.status)["state"] != "braked":
                show("Moving", status["fraction"])
                if status["reason"] not in ("", said[0]):
                    say(status["reason"])
                said[0] = status["reason"]
            return bool(stop.received)

        answer = robot.move(target, meanwhile, duration=duration, check_only=check_only)
    result: dict[str, Any] = {"completed": not answer.status, "message": answer.message}
    if answer.duration:
        result |= _plan(answer.duration, answer.least_tension, answer.greatest_tension)
        result |= {} if check_only else {"error_m": answer.error}
    done = f"Arrived within {1e3 * answer.error:.1f} mm, as measured. The brakes are set."
    say(answer.message or (f"It would take {answer.duration:.1f} s." if check_only else done))
    if as_json:
        print_json(result)
    raise typer.Exit(INTERRUPTED if stop.received and answer.status else answer.status)


@app.command()
def status(namespace: NamespaceOption = "", as_json: JsonOption = False) -> None:
    """Say where the platform is, what it carries, and why it stands. It only listens."""
    from hrc_cell.nodes.cable_client import CableClient

    with client_of(namespace) as client:
        (robot := CableClient(client)).get_ready(_TIME_TO_FIND)
        result = robot.status
    print_json(result) if as_json else typer.echo(_table(result))


def _plan(duration: float, least: float, greatest: float) -> dict[str, Any]:
    return {"duration_s": duration, "least_tension_n": least, "greatest_tension_n": greatest}


def _table(result: dict[str, Any]) -> str:
    def text(value: object) -> str:
        if isinstance(value, list):
            return ", ".join(map(text, value))
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{round(value, 4) + 0.0:.4g}" if isinstance(value, float) else printable(str(value))

    width = 2 + max(map(len, result))
    return "\n".join(f"{key:<{width}}{text(value) or '-'}" for key, value in result.items())


def _numbers(text: str, option: str, example: str) -> list[float]:
    try:
        numbers = [float(word) for word in text.split(",")]
    except ValueError:
        numbers = [math.nan]
    if not all(abs(number) <= 100 for number in numbers):
        raise InputError(
            f"{option} is '{text[:80]}'. Give metres up to 100, with commas between, as {example}."
        )
    return numbers


def _target(text: str, option: str) -> str | list[float]:
    if text.isidentifier():
        return text
    if len(numbers := _numbers(text, option, "2,2,1.5")) != 3:
        raise InputError(f"{option} has {len(numbers)} numbers. Give x,y,z with decimal points.")
    return numbers


def _check_mass(mass: float | None) -> None:
    if mass is not None and not 0.5 <= mass <= 5000:
        raise InputError(f"--mass is {mass:g}. Give 0.5 to 5000 kg.")
