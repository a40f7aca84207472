"""`hrc plan`: what is worked out before a cell is built."""

import typer

from hrc_cell.cli.plan_economics import economics
from hrc_cell.cli.plan_lift import lift

app = typer.Typer(no_args_is_help=True, help="What is worked out before a cell is built.")
app.command()(economics)
app.command()(lift)
