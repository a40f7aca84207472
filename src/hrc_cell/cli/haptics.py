"""`hrc haptics`: recorded touch, blending and lessons."""

from typing import Annotated

import typer

from hrc_cell.cli import haptics_lesson, haptics_touch
from hrc_cell.cli.options import NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.session import client_of
from hrc_cell.errors import InputError
from hrc_cell.text import printable

app = typer.Typer(no_args_is_help=True, help="Haptics: record touch, blend it, and teach with it.")
app.command()(haptics_touch.probe)
app.command()(haptics_touch.register)
app.command("import")(haptics_touch.import_touch)
app.command()(haptics_lesson.record)
app.command()(haptics_lesson.lesson)


@app.command()
def alpha(
    values: Annotated[
        list[float] | None,
        typer.Argument(help="0 is real and 1 virtual: one for all, or for x, y and z. None: show."),
    ] = None,
    namespace: NamespaceOption = "",
    as_json: JsonOption = False,
) -> None:
    """Change the blend of a running cell. The force goes over to it gradually."""
    values = values or []
    if len(values) not in (0, 1, 3) or not all(0 <= value <= 1 for value in values):
        raise InputError("alpha is one number from 0 to 1, or three: for x, y and z.")
    from hrc_cell.nodes.haptics_client import SceneClient
    from hrc_cell.nodes.haptics_topics import values_of

    with client_of(namespace) as client:
        scene = SceneClient(client)
        if values:
            scene.set_alpha(values * (3 // len(values)))
        state = scene.state
    if len(set(values)) > 1:
        say("With a different alpha in each axis, the follower's share may not be passive.")
    now = values_of(state)
    wanted = [now[f"wanted_{axis}"] for axis in "xyz"]
    if as_json:
        print_json({"alpha": wanted, "now": [now[f"alpha_{axis}"] for axis in "xyz"]})
    elif values:
        typer.echo(f"Alpha goes to {', '.join(f'{value:g}' for value in values)}.")
    else:
        typer.echo(printable(state.message))
