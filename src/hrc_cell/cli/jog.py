"""`hrc jog`: move an arm while a key is held."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import console, say
from hrc_cell.cli.session import INTERRUPTED, client_of
from hrc_cell.errors import InputError

if TYPE_CHECKING:
    from hrc_cell.cli.jog_screen import Pendant
    from hrc_cell.nodes.jogger import Jogger

ArmOption = Annotated[str, typer.Option(help="The arm's name. Default: the first.")]
FileOption = Annotated[
    Path | None,
    typer.Option("--cell", help="The cell file to store in. Default: the running cell's own."),
]
_REDRAW, _SILENT_TERMINAL = 0.1, 2.0


def jog(
    arm: ArmOption = "",
    frame: Annotated[
        str, typer.Option(help="Begin with the tool, in these axes: world, tool or a work frame.")
    ] = "",
    speed: Annotated[float, typer.Option(help="m/s to begin with; at most 0.25.")] = 0.05,
    cell: FileOption = None,
    namespace: NamespaceOption = "",
) -> None:
    """Move a running cell's joints or tool while an arrow key is held, at up to 250 mm/s.

    Poses and paths can be stored on the way. It never resets the cell.
    """
    from hrc_cell.cli.terminal import require_terminal

    require_terminal()

    from hrc_cell.cell.jog import SPEEDS, TOP_SPEED
    from hrc_cell.cli.jog_screen import Pendant
    from hrc_cell.nodes.jogger import Jogger
    from hrc_cell.nodes.teaching import WatchedArm

    if not SPEEDS[0] <= speed <= TOP_SPEED:
        raise InputError(f"--speed is {speed:g}. Give {SPEEDS[0]:g} to {TOP_SPEED:g} m/s.")
    with client_of(namespace) as client:
        watched = WatchedArm(client, arm, cell)
        pendant, jogger = Pendant(watched, frame, speed), Jogger(client.node, [watched.name])
        client.wait(jogger.connected, f"{watched.name}/jog", 30.0)
        try:
            _session(pendant, jogger)
        finally:
            if pendant.unsaved:
                say("The recording was not stored.")


def _session(pendant: "Pendant", jogger: "Jogger") -> None:
    from rich.live import Live

    from hrc_cell.cell.jog import patience
    from hrc_cell.cli.terminal import Terminal
    from hrc_cell.processes import StopSignal

    terminal, stop, began, drawn = Terminal(), StopSignal(), time.monotonic(), 0.0
    keyboard, good_for = terminal.keyboard, patience(pendant.arm.cell)
    with terminal.opened(), Live(console=console, auto_refresh=False) as screen:
        try:
            while not (pendant.done or stop.received):
                for key in terminal.typed():
                    jogger.release()
                    pendant.key(key)
                if (hold := keyboard.hold) and (press := pendant.press(hold.sign)):
                    jogger.hold(hold.number, press, hold.since + good_for)
                else:
                    jogger.release()
                if (now := time.monotonic()) - drawn > _REDRAW:
                    drawn, silent = now, now - max(keyboard.answered, began) > _SILENT_TERMINAL
                    text = pendant.text(releases=keyboard.reports_releases, silent=silent)
                    screen.update(text, refresh=True)
        finally:
            jogger.release()
            stop.restore()
    if stop.received:
        raise typer.Exit(INTERRUPTED)
