"""`hrc vision`: take photos of parts, train a detector on them, and try it."""

import typer

app = typer.Typer(help="Teach the camera your parts.", no_args_is_help=True)
