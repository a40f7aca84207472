"""The command tree, and the mapping from errors to exit statuses."""

import io
import sys
from typing import Annotated, NoReturn

import typer

import hrc_cell
from hrc_cell.cli import (
    bag,
    cable,
    calibrate,
    cell,
    demo,
    demo_cable,
    demo_contact,
    demo_finger,
    demo_hand,
    demo_haptics,
    demo_lean,
    demo_pick_place,
    demo_teleop,
    demo_transport,
    doctor,
    export,
    force,
    hand,
    haptics,
    identify,
    jog,
    launch,
    pick_place,
    plan,
    puppet,
    robot,
    safety,
    sim,
    status,
    teach,
    teleop,
    transport,
    vision,
    wire,
)
from hrc_cell.cli.output import print_json, say
from hrc_cell.errors import HrcError, InputError

app = typer.Typer(
    name="hrc",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(launch.launch)
demo.app.command("pick-place")(demo_pick_place.pick_place)
demo.app.command()(demo_teleop.teleop)
demo.app.command()(demo_haptics.haptics)
demo.app.command()(demo_hand.hand)
demo.app.command()(demo_finger.finger)
demo.app.command()(demo_contact.contact)
demo.app.command()(demo_lean.lean)
demo.app.command()(demo_cable.cable)
demo.app.command()(demo_transport.transport)
app.add_typer(demo.app, name="demo")
app.command()(doctor.doctor)
app.add_typer(cell.app, name="cell")
app.add_typer(calibrate.app, name="calibrate")
app.command()(jog.jog)
app.command()(puppet.puppet)
app.add_typer(teach.app, name="teach")
app.add_typer(teleop.app, name="teleop")
app.add_typer(haptics.app, name="haptics")
app.add_typer(hand.app, name="hand")
app.add_typer(cable.app, name="cable")
app.add_typer(transport.app, name="transport")
app.add_typer(export.app, name="export")
app.add_typer(safety.app, name="safety")
app.add_typer(robot.app, name="robot")
app.add_typer(sim.app, name="sim")
app.add_typer(plan.app, name="plan")
app.add_typer(wire.app, name="wire")
app.add_typer(vision.app, name="vision")
app.add_typer(pick_place.app, name="pick-place")
app.add_typer(force.app, name="force")
app.add_typer(identify.app, name="identify")
app.add_typer(bag.app, name="bag")
app.add_typer(status.app)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hrc_cell {hrc_cell.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A work cell that people and robot arms share.

    Exit status: 0 done; 1 the job ran and failed; 2 bad usage or input; 3 refused, because no safe
    or possible result exists; 130 interrupted.
    """


def main() -> None:
    """Run `hrc`. With `--json`, a failure also prints one document, with `error` set."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For names that the locale lacks.
    try:
        app(prog_name="hrc")
    except HrcError as error:
        _fail(error)
    except OSError as error:
        if error.filename is None:
            raise
        _fail(
            InputError(f"{error.filename}: {error.strerror}. Check the path and its permissions.")
        )
    except SystemExit as end:
        # Typer shows a usage error itself, and exits while it handles it.
        if isinstance(usage := end.__context__, typer.TyperException):
            _report(usage.format_message(), usage.exit_code)
        raise


def _fail(error: HrcError) -> NoReturn:
    say(f"hrc: {error}")
    _report(str(error), error.exit_status)
    sys.exit(error.exit_status)


def _report(message: str, exit_status: int) -> None:
    if "--json" in sys.argv:
        print_json({"error": message, "exit_status": exit_status})
