"""`hrc teach`: named poses and paths, in the cell file."""

import select
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.jog import ArmOption, FileOption
from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.session import client_of
from hrc_cell.errors import InputError
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.nodes.teaching import WatchedArm

app = typer.Typer(no_args_is_help=True, help="Store named poses and paths in the cell file.")
Name = Annotated[str, typer.Argument(help="As a task will call it.")]
Replace = Annotated[bool, typer.Option("--replace", help="Replace the one that has this name.")]
Guide = Annotated[bool, typer.Option("--guide", help="Let the arm be guided by hand meanwhile.")]
CellFileArgument = Annotated[str, typer.Argument(help="The cell file.")]


class Kind(StrEnum):
    """What can be taught."""

    POSE = "pose"
    PATH = "path"


@contextmanager
def _watched(namespace: str, arm: str, cell: Path | None) -> Iterator["WatchedArm"]:
    from hrc_cell.nodes.teaching import WatchedArm

    # As Ctrl-C does, so that a closed terminal does not leave the arm in hand guiding.
    endings = signal.SIGTERM, signal.SIGHUP
    before = {number: signal.signal(number, signal.default_int_handler) for number in endings}
    try:
        with client_of(namespace) as client:
            yield WatchedArm(client, arm, cell)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _until_enter(watched: "WatchedArm", *, guided: bool) -> None:
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        if watched.cut:
            return
        if guided and (status := watched.status()) and status.state == "latched":
            say(f"Hand guiding has ended: {printable(status.reason)}. Enter still stores.")
            guided = False
    if not sys.stdin.buffer.readline(4096):
        raise InputError("standard input ended before Enter was pressed, so nothing is stored.")


@app.command()
def pose(
    name: Name,
    arm: ArmOption = "",
    guide: Guide = False,
    replace: Replace = False,
    cell: FileOption = None,
    namespace: NamespaceOption = "",
    as_json: JsonOption = False,
) -> None:
    """Store where a running cell's arm stands."""
    with _watched(namespace, arm, cell) as watched:
        watched.teacher.check("poses", name, replace=replace)
        if guide:
            with watched.guided():
                say("Hold the enabling switch and guide the arm. Then press Enter.")
                _until_enter(watched, guided=True)
        entry = watched.teacher.store_pose(name, watched.resting(), replace=replace)
    say(f"Stored the pose '{name}' in {watched.teacher.path}.")
    if as_json:
        print_json({"file": str(watched.teacher.path), "pose": entry})


@app.command()
def path(
    name: Name,
    arm: ArmOption = "",
    guide: Guide = False,
    seconds: Annotated[float, typer.Option(help="Record for this long, not until Enter.")] = 0,
    tolerance: Annotated[float, typer.Option(help="m that the tool point may be off.")] = 0.001,
    replace: Replace = False,
    cell: FileOption = None,
    namespace: NamespaceOption = "",
    as_json: JsonOption = False,
) -> None:
    """Record the way that a running cell's arm goes, whatever moves it, and store it thinned."""
    if not 0 <= seconds <= 600:
        raise InputError(f"--seconds is {seconds:g}. Give up to 600.")
    if not 1e-4 <= tolerance <= 0.05:
        raise InputError(f"--tolerance is {tolerance:g}. Give 0.0001 to 0.05 m.")
    with _watched(namespace, arm, cell) as watched:
        watched.teacher.check("paths", name, replace=replace)
        with watched.guided() if guide else nullcontext():
            watched.record()
            how = "Hold the enabling switch and guide the arm" if guide else "Move the arm"
            say(f"Recording. {how}{'' if seconds else ', and then press Enter'}.")
            if seconds:
                time.sleep(seconds)
            else:
                _until_enter(watched, guided=guide)
            samples, cut = watched.recorded()
    if cut:
        say(cut)
    points, kept = watched.teacher.fitting(samples, tolerance)
    entry = watched.teacher.store_path(name, points, replace=replace)
    say(
        f"Stored the path '{name}' in {watched.teacher.path}: {len(points)} of {len(samples)} "
        f"points, within {1e3 * kept:g} mm."
    )
    if as_json:
        facts = {"samples": len(samples), "tolerance": kept, "cut_short": cut}
        print_json({"file": str(watched.teacher.path), "path": entry, **facts})
    raise typer.Exit(int(bool(cut)))


@app.command("list")
def show(cell: CellFileArgument, as_json: JsonOption = False) -> None:
    """List a cell file's poses and paths, with the tool point's place in the world."""
    from hrc_cell.cell.load import load_cell
    from hrc_cell.commissioning.teaching import summary

    rows = summary(load_cell(cell))
    if as_json:
        print_json({"taught": [row._asdict() for row in rows]})
        return
    width = max((len(row.name) for row in rows), default=0)
    for row in rows:
        places = " to ".join("({:.3f}, {:.3f}, {:.3f}) m".format(*xyz) for xyz in row.places)
        count = f", {row.points} points" * (row.kind == "path")
        line = f"{row.kind}  {row.name:<{width}}  {row.arm}  {row.problem or places + count}"
        typer.echo(printable(line))
    if not rows:
        say("Nothing has been taught.")


@app.command()
def remove(
    cell: CellFileArgument,
    kind: Annotated[Kind, typer.Argument(help="pose or path.")],
    name: Name,
) -> None:
    """Take a pose or a path out of a cell file."""
    from hrc_cell.cell.load import cell_path
    from hrc_cell.commissioning.editing import remove_entry

    remove_entry(file := cell_path(cell), f"{kind}s", name)
    say(f"Removed the {kind} '{name}' from {file}.")
