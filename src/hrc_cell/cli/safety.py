"""`hrc safety`: the interlock of a running cell."""

import typer

from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import say
from hrc_cell.cli.safety_check import check
from hrc_cell.cli.safety_distance import distance
from hrc_cell.cli.safety_stop_test import stop_test
from hrc_cell.cli.session import client_of
from hrc_cell.errors import RefusedError

app = typer.Typer(no_args_is_help=True, help="The interlock. Not a certified safety function.")

app.command()(distance)
app.command()(check)
app.command("stop-test")(stop_test)


@app.command()
def reset(namespace: NamespaceOption = "") -> None:
    """Clear a latched stop (safety/reset). This alone never moves the arm."""
    with client_of(namespace) as client:
        cleared, reason = client.trigger("safety/reset")
    if not cleared:
        raise RefusedError(f"still latched: {reason}")
    say(f"Not latched, but: {reason}" if reason else "The arm may move when it is given a goal.")


@app.command()
def stop(namespace: NamespaceOption = "") -> None:
    """Stop the arm on its path, discard its goal and latch (safety/stop)."""
    with client_of(namespace) as client:
        _, reason = client.trigger("safety/stop")
    say(f"Latched: {reason}")
