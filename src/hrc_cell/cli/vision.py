"""`hrc vision`: take photos of parts, train a detector on them, and try it."""

import typer

from hrc_cell.cli import vision_capture, vision_check, vision_detect, vision_train

app = typer.Typer(help="Teach the camera your parts.", no_args_is_help=True)
app.add_typer(vision_check.app)
app.add_typer(vision_capture.app)
app.command()(vision_train.train)
app.command()(vision_detect.detect)
app.command("eval")(vision_train.evaluate)
app.command()(vision_detect.label)
