"""`hrc plan`: what is worked out before a cell is built."""

import typer

from hrc_cell.cli.plan_economics import economics

app = typer.Typer(no_args_is_help=True, help="What is worked out before a cell is built.")


@app.callback()
def _group() -> None:
    """Typer would make a lone command the group itself."""


app.command()(economics)
